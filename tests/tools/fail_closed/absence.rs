//! Empty, `null` and absent mean three things, and none silently becomes another.

use std::collections::BTreeMap;

use axum::{Json, http::HeaderMap};
use axum_extra::extract::{Form, Query};
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};
use sezzlee::{
    Router,
    routing::{delete, patch, put},
};

use super::{assert_fails, assert_refused};
use crate::app::{App, Table, assert_mentions, member_with};

#[tokio::test]
async fn an_empty_list_that_a_query_or_form_cannot_carry_is_refused() {
    fn everything() -> Vec<u64> {
        vec![1, 2, 3]
    }
    inputs! {
        struct Optional { ids: Option<Vec<u64>> }
        struct Defaulted { #[serde(default = "everything")] ids: Vec<u64> }
    }
    echo!(optional_ids(query: Query<Optional>));
    echo!(defaulted_ids(query: Query<Defaulted>));
    echo!(form_ids(form: Form<Optional>));
    let router = posts!(form_ids).route("/optional", delete(optional_ids));
    let app = App::new(router.route("/defaulted", delete(defaulted_ids))).await;
    for tool in app.tool_names() {
        for arguments in
            [r#"{"ids":[]}"#, r#"{"ids":"[]"}"#, r#"{"ids":[null]}"#, r#"{"ids":[""]}"#]
        {
            assert_refused(&app, &tool, arguments).await;
        }
        assert_mentions(app.text(&tool, r#"{"ids":[4]}"#).await, &["[4]"]);
    }
    assert_eq!(app.text("optional_ids", "{}").await, "Optional { ids: None }");
}

#[tokio::test]
async fn a_list_of_one_empty_text_is_not_sent_as_no_list() {
    inputs! { struct Tags { tags: Option<Vec<String>> } }
    echo!(tags_in_query(query: Query<Tags>));
    echo!(tags_in_form(form: Form<Tags>));
    let app = App::new(posts!(tags_in_query, tags_in_form)).await;
    for tool in ["tags_in_query", "tags_in_form"] {
        assert_refused(&app, tool, r#"{"tags":[""]}"#).await;
    }
}

#[tokio::test]
async fn an_empty_list_arrives_where_absence_means_empty_or_the_body_is_json() {
    inputs! {
        struct Empty { #[serde(default)] ids: Vec<u64> }
        struct Optional { ids: Option<Vec<u64>> }
    }
    echo!(empty_by_default(query: Query<Empty>));
    echo!(ids_in_json(body: Json<Optional>));
    let app = App::new(posts!(empty_by_default, ids_in_json)).await;
    assert_eq!(app.text("empty_by_default", r#"{"ids":[]}"#).await, "Empty { ids: [] }");
    assert_eq!(app.text("ids_in_json", r#"{"ids":[]}"#).await, "Optional { ids: Some([]) }");
}

fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    input: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(input).map(Some)
}

inputs! {
    struct Address { city: Option<String>, tenant: Option<String> }
    struct Change { name: Option<String>, #[serde(default, deserialize_with = "present")] address: Option<Option<Address>> }
}

#[tokio::test]
async fn an_update_that_leaves_out_or_clears_the_object_around_a_fill_is_refused() {
    echo!(#[tool(fill(tenant = "own"))] update(body: Json<Change>));
    for method_router in [patch(update), put(update)] {
        let app = App::new(Router::new().route("/update", method_router)).await;
        for arguments in [r#"{"name":"a"}"#, r#"{"address":null}"#] {
            let problems = app.invalid("update", arguments).await;
            assert!(
                matches!(&problems[..], [only] if only.starts_with("address: ")),
                "{problems:?}"
            );
        }
        let text = app.text("update", r#"{"address":{"city":"Rome"}}"#).await;
        assert_mentions(text, &[r#"city: Some("Rome"), tenant: Some("own")"#]);
    }
}

#[tokio::test]
async fn an_update_that_is_scoped_elsewhere_may_leave_out_or_clear_the_object() {
    inputs! {
        struct Scope { tenant: String }
    }
    echo!(#[tool(fill(tenant = "own"))] scoped_update(query: Query<Scope>, body: Json<Change>));
    let app = App::new(Router::new().route("/update", patch(scoped_update))).await;
    let text = app.text("scoped_update", r#"{"name":"a"}"#).await;
    assert_mentions(text, &[r#"tenant: "own""#, "address: None"]);
    assert_mentions(
        app.text("scoped_update", r#"{"address":null}"#).await,
        &["address: Some(None)"],
    );
}

#[tokio::test]
async fn a_null_or_an_empty_list_that_would_dodge_a_fill_is_refused() {
    inputs! {
        struct Rule { field: String, tenant: Option<String> }
        struct ByRule { rule: Option<Rule> }
        struct ByAny { any_of: Vec<Address> }
    }
    echo!(#[tool(fill(tenant = "own"))] by_address(body: Json<Change>));
    echo!(#[tool(fill(tenant = "own"))] by_rule(body: Json<ByRule>));
    echo!(#[tool(fill(tenant = "own"))] by_any(body: Json<ByAny>));
    let app = App::new(posts!(by_address, by_rule, by_any)).await;
    assert_refused(&app, "by_address", r#"{"address":null}"#).await;
    assert_refused(&app, "by_rule", "{}").await;
    assert_refused(&app, "by_any", r#"{"any_of":[]}"#).await;
    for (tool, arguments) in [
        ("by_address", "{}"),
        ("by_rule", r#"{"rule":{"field":"a"}}"#),
        ("by_any", r#"{"any_of":[{}]}"#),
    ] {
        assert_mentions(app.text(tool, arguments).await, &[r#"tenant: Some("own")"#]);
    }
}

#[tokio::test]
async fn no_entry_of_a_map_vanishes() {
    inputs! {
        #[derive(PartialEq, Eq, PartialOrd, Ord)]
        enum Grade { A, B }
        struct Maps {
            labels: Option<BTreeMap<String, String>>,
            counts: Option<BTreeMap<Grade, u8>>,
            flags: Option<BTreeMap<u8, bool>>,
            notes: Option<BTreeMap<String, Option<u8>>>,
        }
    }
    echo!(with_maps(body: Json<Maps>));
    echo!(root_map(body: Json<BTreeMap<String, u8>>));
    let app = App::new(posts!(with_maps, root_map)).await;
    for arguments in [
        r#"{"labels":{"a":null}}"#,
        r#"{"counts":{"A":""}}"#,
        r#"{"counts":{"A":null,"B":1}}"#,
        r#"{"flags":{"1":""}}"#,
        r#"{"notes":{"a":""}}"#,
    ] {
        assert_refused(&app, "with_maps", arguments).await;
    }
    for arguments in [r#"{"a":null}"#, r#"{"a":""}"#] {
        assert_refused(&app, "root_map", arguments).await;
    }
    let text = app.text("with_maps", r#"{"labels":{"a":""},"notes":{"a":null}}"#).await;
    assert_mentions(text, &[r#"labels: Some({"a": ""})"#, r#"notes: Some({"a": None})"#]);
}

#[tokio::test]
async fn no_entry_of_a_members_map_vanishes() {
    let maps: [Value; 2] = [
        json!({ "type": "object", "additionalProperties": { "type": "integer" } }),
        json!({ "type": "object", "patternProperties": { "^a": { "type": "integer" } } }),
    ];
    for map in maps {
        let schema = json!({ "type": "object", "properties": { "counts": map } });
        let app = Table::new([member_with("count", schema)]).serve().await;
        assert_refused(&app, "count", r#"{"counts":{"a":null}}"#).await;
        assert_refused(&app, "count", r#"{"counts":{"a":""}}"#).await;
        assert_mentions(app.text("count", r#"{"counts":{"a":1}}"#).await, &[r#"{"a":1}"#]);
    }
}

#[tokio::test]
async fn an_empty_string_for_an_optional_that_cannot_be_empty_is_absent() {
    inputs! {
        struct Contact {
            #[schemars(email)] email: Option<String>,
            #[schemars(url)] site: Option<String>,
            address: Option<std::net::IpAddr>,
            gateway: Option<std::net::Ipv4Addr>,
            note: Option<String>,
        }
        struct Needed { #[schemars(email)] email: String }
    }
    echo!(contact(body: Json<Contact>));
    echo!(needed_contact(body: Json<Needed>));
    let app = App::new(posts!(contact, needed_contact)).await;
    assert_eq!(
        app.text("contact", r#"{"email":"","site":"","address":"","gateway":"","note":""}"#).await,
        r#"Contact { email: None, site: None, address: None, gateway: None, note: Some("") }"#
    );
    assert_refused(&app, "needed_contact", r#"{"email":""}"#).await;
}

#[tokio::test]
async fn an_empty_string_sends_no_header() {
    /// Shows a header.
    #[sezzlee::tool(header("If-Match"))]
    async fn conditional(headers: HeaderMap) -> String {
        format!("{:?}", headers.get("if-match"))
    }
    let app = App::new(posts!(conditional)).await;
    assert_eq!(app.text("conditional", r#"{"If-Match":""}"#).await, "None");
    assert_eq!(app.text("conditional", r#"{"If-Match":"v1"}"#).await, r#"Some("v1")"#);
}

#[tokio::test]
async fn an_empty_literal_for_a_query_fails_the_build() {
    inputs! { struct Scope { tenant: String } }
    echo!(#[tool(fill(tenant = ""))] empty_literal(query: axum::extract::Query<Scope>));
    assert_fails(posts!(empty_literal), "argument_unresolved", &["does not fit"]).await;
}
