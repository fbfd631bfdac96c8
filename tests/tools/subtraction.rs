//! `hide`, `fill`, `hide_output` and skipped fields: what an agent can neither see nor set.

use axum::{
    Json,
    extract::{Path, Query},
    http::StatusCode,
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use sezzlee::{Caller, Router, SchemaStyle, routing::post};

use crate::{
    app::{App, Table, assert_mentions, builder, member_with},
    fail_closed::assert_refused,
};

inputs! {
    struct Signup {
        name: String,
        #[serde(default, alias = "admin")] is_admin: bool,
        #[serde(default)] #[schemars(skip)] internal: bool,
        user: Option<Person>,
        owner: Option<Person>,
        #[serde(default)] meta: Value,
    }
    struct Person { role: Option<String>, #[serde(default)] is_admin: bool, boss: Option<Box<Person>> }
    struct Flags { is_admin: Option<bool> }
    struct Scope { tenant_id: String }
    struct Batch { tenant_id: u32, channel: String, priority: i8, lines: Vec<Entry> }
    struct Entry { tenant_id: u32, sku: String }
    struct Profile { id: u8 }
}

echo!(#[tool(hide(is_admin, "user.role"))] sign_up(query: Query<Flags>, body: Json<Signup>));
echo!(
    #[tool(fill(tenant_id = claim("tenant"), channel = "agent \"x\"", priority = -1))]
    import(path: Path<u32>, query: Query<Scope>, body: Json<Batch>)
);

#[tokio::test]
async fn a_hidden_field_is_published_in_neither_style() {
    for style in [SchemaStyle::Portable, SchemaStyle::Exact] {
        let app = App::built(builder(posts!(sign_up)).schema_style(style)).await;
        let schema = app.schema("sign_up").await.to_string();
        assert!(!schema.contains("admin") && !schema.contains("internal"), "{schema}");
        assert_eq!(app.client.search("admin").await.unwrap(), [""; 0]);
    }
    let fields = &App::new(posts!(sign_up)).await.schema("sign_up").await["properties"];
    assert_eq!(
        (fields["user"]["properties"].get("role"), &fields["owner"]["properties"]["role"]["type"]),
        (None, &json!("string"))
    );
}

#[tokio::test]
async fn no_spelling_sets_a_hidden_field() {
    let app = App::new(posts!(sign_up)).await;
    let spellings = [
        r#""is_admin":true"#,
        r#""admin":true"#,
        r#""is_\u0061dmin":true"#,
        r#""query_is_admin":true"#,
        r#""internal":true"#,
        r#""body":{"is_admin":true}"#,
        r#""user":{"role":"root"}"#,
        r#""user":"{\"role\":\"root\"}""#,
        r#""user.role":"root""#,
        r#""user":{},"user":{"role":"root"}"#,
        r#""user":[null,true]"#,
        r#""owner":{"boss":{"boss":{"is_admin":true}}}"#,
        r#""meta":[{"is_admin":true}]"#,
    ];
    for spelling in spellings {
        assert_refused(&app, "sign_up", &format!(r#"{{"name":"a",{spelling}}}"#)).await;
    }
    assert_mentions(
        app.text("sign_up", r#"{"name":"a","owner":{"role":"clerk"}}"#).await,
        &["is_admin: false", r#"Some("clerk")"#],
    );
}

#[tokio::test]
async fn a_fill_is_written_in_every_location_with_the_type_of_each() {
    let app = App::new(Router::new().route("/t/{tenant_id}", post(import))).await;
    assert_eq!(app.argument_names("import").await, ["lines"]);
    for claim in [json!(7), json!("7")] {
        let caller = app.as_caller(Caller::new("a").with_claim("tenant", claim));
        assert_eq!(
            caller.text("import", r#"{"lines":[{"sku":"s"}]}"#).await,
            r#"7 Scope { tenant_id: "7" } Batch { tenant_id: 7, channel: "agent \"x\"", priority: -1, lines: [Entry { tenant_id: 7, sku: "s" }] }"#
        );
        caller.error("import", r#"{"lines":[],"tenant_id":8}"#, "unknown_argument").await;
        caller
            .error("import", r#"{"lines":[{"sku":"s","tenant_id":8}]}"#, "unknown_argument")
            .await;
    }
}

#[tokio::test]
async fn a_fill_is_not_dodged_by_leaving_out_the_object_around_it() {
    inputs! {
        struct Lookup { filter: Option<Filter>, shipping: Option<Entry> }
        struct Filter { tenant_id: Option<u32>, and: Option<Box<Filter>> }
    }

    /// Searches within one tenant.
    #[sezzlee::tool(fill(tenant_id = 7))]
    async fn look_up(body: Option<Json<Lookup>>) -> String {
        format!("{:?}", body.map(|Json(body)| body))
    }

    let app = App::new(posts!(look_up)).await;
    for arguments in ["{}", r#"{"body":null}"#, r#"{"body":{}}"#, r#"{"body":{"filter":{}}}"#] {
        let expected = "Some(Lookup { filter: Some(Filter { tenant_id: Some(7), and: None }), shipping: None })";
        assert_eq!(app.text("look_up", arguments).await, expected, "{arguments}");
    }
    app.error("look_up", r#"{"body":{"filter":null}}"#, "validation_failed").await;
}

#[tokio::test]
async fn a_missing_claim_refuses_the_call() {
    let app = App::new(Router::new().route("/t/{tenant_id}", post(import))).await;
    app.error("import", r#"{"lines":[]}"#, "claim_missing").await;
    let without = app.as_caller(Caller::new("a").with_claim("tenant", None::<u32>));
    assert_mentions(
        &without.error("import", r#"{"lines":[]}"#, "claim_missing").await["message"],
        &["`tenant`"],
    );
}

#[tokio::test]
async fn a_location_before_the_name_narrows_a_fill_to_it() {
    echo!(#[tool(fill("path.id" = claim("user")))] own_profile(id: Path<String>, body: Json<Profile>));
    let app = App::new(Router::new().route("/users/{id}", post(own_profile))).await;
    let caller = app.as_caller(Caller::new("a").with_claim("user", "a/b"));
    assert_eq!(caller.text("own_profile", r#"{"id":2}"#).await, r#""a/b" Profile { id: 2 }"#);
}

#[tokio::test]
async fn hide_and_fill_cover_the_bodies_of_members() {
    /// Dispatches.
    #[sezzlee::tool(hide(is_admin), fill(tenant = claim("tenant")))]
    #[sezzlee::family("key", source = "methods")]
    async fn guarded(Path(_key): Path<String>, body: String) -> String {
        body
    }

    let fields = json!({ "tenant": { "type": "string" }, "is_admin": { "type": "boolean" }, "more": { "type": "object" } });
    let table = Table::new([
        member_with(
            "closed",
            json!({ "type": "object", "properties": fields, "required": ["tenant"] }),
        ),
        member_with(
            "open",
            json!({ "type": "object", "properties": fields, "additionalProperties": true }),
        ),
        member_with("plain", json!({ "type": "object" })),
    ]);
    let app = App::built(table.behind(Router::new().route("/g/{key}", post(guarded)))).await;
    let app = app.as_caller(Caller::new("a").with_claim("tenant", "t1"));

    assert_eq!(app.tool_names(), ["closed", "plain"]);
    assert_mentions(
        &app.diagnostics()[0],
        &["family_member_rejected", "`open`", "takes any field"],
    );
    assert_eq!(app.argument_names("closed").await, ["more"]);
    assert_eq!(
        [app.text("closed", "{}").await, app.text("plain", "{}").await],
        [r#"{"tenant":"t1"}"#; 2]
    );
    app.error("closed", r#"{"more":{"is_admin":true}}"#, "unknown_argument").await;
}

#[derive(Serialize, JsonSchema)]
struct Session {
    user: Holder,
    others: Vec<Holder>,
    total: u128,
}

#[derive(Serialize, JsonSchema)]
struct Holder {
    token: &'static str,
    hash: &'static str,
}

#[tokio::test]
async fn hidden_output_leaves_the_schema_and_every_form_of_the_result() {
    /// Opens a session.
    #[sezzlee::tool(read_only, hide_output("user.token", hash))]
    async fn session(Path(status): Path<u16>) -> (StatusCode, Json<Session>) {
        let holder = |token| Holder { token, hash: "secret" };
        (
            status.try_into().unwrap(),
            Json(Session {
                user: holder("secret"),
                others: vec![holder("public")],
                total: u128::MAX,
            }),
        )
    }

    let app = App::new(Router::new().route("/s/{status}", post(session))).await;
    let schema = app.load("session").await["outputSchema"].take();
    assert_eq!(schema["properties"]["user"]["properties"], json!({}));
    assert_eq!(schema["properties"]["others"]["items"]["required"], json!(["token"]));

    let expected =
        format!(r#"{{"user":{{}},"others":[{{"token":"public"}}],"total":{}}}"#, u128::MAX);
    let direct = app.call("session", r#"{"status":200}"#).await;
    assert_eq!(
        (direct.text(), &direct.structured().unwrap()["user"]),
        (expected.as_str(), &json!({}))
    );
    assert_mentions(app.invoke("session", r#"{"status":200}"#).await.text(), &[&expected]);
    assert_mentions(app.call("session", r#"{"status":409}"#).await.text(), &[&expected]);
    let selected = app
        .call(
            "invoke_tool",
            r#"{"name":"session","arguments":{"status":200},"select":{"pointer":"/user/token"}}"#,
        )
        .await;
    assert!(selected.is_error() && !selected.text().contains("secret"));
}

#[tokio::test]
async fn hidden_output_holds_for_untyped_and_broken_json_too() {
    /// Answers with the given text, labelled as JSON or not.
    #[sezzlee::tool(hide_output(token), unchecked_names)]
    async fn relay(
        Path(media_type): Path<String>,
        body: String,
    ) -> impl axum::response::IntoResponse {
        ([("content-type", media_type)], body)
    }

    let app = App::new(Router::new().route("/relay/{type}", post(relay))).await;
    for media_type in ["application/json", "text/plain"] {
        let arguments = json!({ "type": media_type, "body": r#"{"token":1,"a":[{"tok\u0065n":2}],"token":3}"# });
        assert_eq!(app.text("relay", &arguments.to_string()).await, r#"{"a":[{}]}"#);
    }
    let lines =
        json!({ "type": "application/x-ndjson", "body": "{\"token\":1,\"a\":1}\n{\"token\":2}\n" });
    assert_eq!(app.text("relay", &lines.to_string()).await, "{\"a\":1}\n{}\n");
    let broken = json!({ "type": "application/json", "body": r#"{"token":"secret","# }).to_string();
    assert!(!app.error("relay", &broken, "backend_error").await.to_string().contains("secret"));
}
