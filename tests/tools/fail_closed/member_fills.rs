//! `hide` and `fill` on a family, whose schemas are data.

use axum::extract::Path;
use serde_json::{Value, json};
use sezzlee::{Member, Router, routing::post};

use super::assert_refused;
use crate::app::{App, Table, assert_mentions, member_with};

/// Declares a dispatcher that answers with the body that it got, and gives its router.
macro_rules! family {
    ($($key:tt)*) => {{
        /// Dispatches.
        #[sezzlee::tool($($key)*)]
        #[sezzlee::family("key", source = "methods")]
        async fn scoped_dispatch(Path(_key): Path<String>, body: String) -> String {
            body
        }
        Router::new().route("/scoped/{key}", post(scoped_dispatch))
    }};
}

fn with_text_field(name: &str, field: &str) -> Member {
    member_with(name, json!({ "type": "object", "properties": { field: { "type": "string" } } }))
}

async fn received(app: &App, tool: &str, arguments: Value) -> Value {
    serde_json::from_str(&app.text(tool, &arguments.to_string()).await).unwrap()
}

async fn filling_tenant(members: impl IntoIterator<Item = Member>) -> App {
    App::built(Table::new(members).behind(family!(fill(tenant = "own")))).await
}

#[tokio::test]
async fn a_family_publishes_nothing_until_some_member_has_the_name() {
    for router in [family!(fill(tennant = "own")), family!(hide(tennant))] {
        let table = Table::new([with_text_field("list", "tenant")]);
        let app = App::built(table.behind(router)).await;
        assert_eq!(app.tool_names(), [""; 0]);
        assert_mentions(app.diagnostics().join("\n"), &["tennant", "unchecked_names"]);

        table.set([with_text_field("list", "tenant"), with_text_field("other", "tennant")]);
        app.server.catalog().reload().await.unwrap();
        assert_eq!(app.tool_names(), ["list", "other"]);
    }
}

#[tokio::test]
async fn a_reload_after_which_no_member_has_the_name_is_refused() {
    let table = Table::new([with_text_field("list", "tenant")]);
    let app = App::built(table.behind(family!(fill(tenant = "own")))).await;
    table.set([with_text_field("list", "tenantId")]);
    assert_mentions(app.server.catalog().reload().await.unwrap_err(), &["tenant"]);
    assert_eq!(received(&app, "list", json!({})).await, json!({ "tenant": "own" }));
    assert_refused(&app, "list", r#"{"tenantId":"theirs"}"#).await;
}

#[tokio::test]
async fn a_fill_that_a_member_leaves_out_is_written_at_the_root_of_its_body() {
    let checked = Table::new([with_text_field("list", "tenant"), with_text_field("find", "text")])
        .behind(family!(fill(tenant = "own")));
    let unchecked = Table::new([with_text_field("find", "text")])
        .behind(family!(fill(tenant = "own"), unchecked_names));
    for builder in [checked, unchecked] {
        let app = App::built(builder).await;
        let body = received(&app, "find", json!({ "text": "a" })).await;
        assert_eq!(body, json!({ "text": "a", "tenant": "own" }));
        assert_eq!(received(&app, "find", json!({})).await, json!({ "tenant": "own" }));
        assert_refused(&app, "find", r#"{"tenant":"theirs"}"#).await;
    }
}

#[tokio::test]
async fn a_fill_is_written_whichever_branch_of_a_members_union_is_taken() {
    let by_id = json!({ "type": "object", "properties": { "key": { "type": "integer" } }, "required": ["key"] });
    let by_name = json!({
        "type": "object",
        "properties": { "key": { "type": "string" }, "tenant": { "type": "string" } },
        "required": ["key"],
    });
    for keyword in ["oneOf", "anyOf"] {
        for branches in [[&by_id, &by_name], [&by_name, &by_id]] {
            let schema = json!({ "type": "object", "properties": { "by": { keyword: branches } }, "required": ["by"] });
            let members = [member_with("find", schema), with_text_field("list", "tenant")];
            let app = filling_tenant(members).await;
            for key in ["a", "7"] {
                let body = received(&app, "find", json!({ "by": { "key": key } })).await;
                assert_eq!(body["by"], json!({ "key": key, "tenant": "own" }), "{keyword}");
            }
            assert_refused(&app, "find", r#"{"by":{"key":7,"tenant":"theirs"}}"#).await;
        }
    }
}

/// A family whose member `find` has a `filter` of this shape, with a field `text` of its own.
async fn with_filter(mut filter: Value) -> App {
    filter["properties"] = json!({ "text": { "type": "string" } });
    let schema = json!({ "type": "object", "properties": { "filter": filter } });
    filling_tenant([member_with("find", schema), with_text_field("list", "tenant")]).await
}

#[tokio::test]
async fn a_fill_is_written_in_a_field_that_only_all_of_declares() {
    let scoped = json!({ "type": "object", "properties": { "tenant": { "type": "string" } } });
    let app = with_filter(json!({ "type": "object", "allOf": [scoped] })).await;
    let body = received(&app, "find", json!({ "filter": { "text": "a" } })).await;
    assert_eq!(body["filter"], json!({ "text": "a", "tenant": "own" }));
    assert_refused(&app, "find", r#"{"filter":{"text":"a","tenant":"theirs"}}"#).await;
}

#[tokio::test]
async fn a_member_whose_filled_field_exists_only_under_a_condition_is_left_out() {
    let scoped = json!({ "type": "object", "properties": { "tenant": { "type": "string" } } });
    for filter in [
        json!({ "type": "object", "if": { "type": "object" }, "then": scoped }),
        json!({ "type": "object", "dependentSchemas": { "text": scoped } }),
    ] {
        let app = with_filter(filter).await;
        assert_eq!(app.tool_names(), ["list"]);
        assert_mentions(
            app.diagnostics().concat(),
            &["family_member_rejected", "`find`", "`tenant`", "condition"],
        );
    }
}

#[tokio::test]
async fn a_fill_is_not_dodged_by_a_null_that_only_an_open_branch_admits() {
    let account = json!({
        "type": "object",
        "properties": { "holder": { "type": "string" }, "tenant": { "type": "string" } },
        "required": ["holder"],
    });
    let schema = json!({ "properties": { "by": { "anyOf": [{ "type": "object" }, account] } } });
    let app = filling_tenant([member_with("find", schema)]).await;
    let result = app.call("find", r#"{"by":{"holder":null}}"#).await;
    assert!(result.is_error() || result.text().contains("own\""), "{}", result.text());
}

#[tokio::test]
async fn a_typed_member_whose_fill_could_be_dropped_is_left_out() {
    inputs! {
        struct Scope { tenant: String, region: String }
        struct MaybeScoped { #[serde(flatten)] scope: Option<Scope> }
    }
    let members = [
        Member::typed::<MaybeScoped>(1, "maybe", "Runs."),
        Member::typed::<Scope>(2, "sure", "Runs."),
    ];
    let app = filling_tenant(members).await;
    assert_eq!(app.tool_names(), ["sure"]);
    assert_mentions(app.diagnostics().concat(), &["`maybe`", "flatten"]);
}

#[tokio::test]
async fn an_object_that_loses_a_field_cannot_be_sent_as_an_array() {
    let schema =
        json!({ "properties": { "by": { "properties": { "tenant": { "type": "string" } } } } });
    let app = filling_tenant([member_with("find", schema)]).await;
    for arguments in [r#"{"by":["other"]}"#, r#"{"by":"other"}"#, r#"{"by":null}"#] {
        assert_refused(&app, "find", arguments).await;
    }
    assert_eq!(app.text("find", r#"{"by":{}}"#).await, r#"{"by":{"tenant":"own"}}"#);
}
