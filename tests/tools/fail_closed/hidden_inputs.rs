//! `hide` and `fill` on Rust types: the build fails, or the handler sees the fill and nothing of
//! the agent's in a hidden field.

use std::collections::BTreeMap;

use axum::{Form, Json, extract::Path};
use axum_extra::extract::Query;
use serde_json::{Value, json};
use sezzlee::routing::post;

use super::{assert_fails, assert_refused, of_tenant};
use crate::app::{App, assert_mentions};

inputs! {
    struct User { name: String, #[serde(default, alias = "admin")] is_admin: bool }
    struct Scoped { key: String, tenant: Option<String> }
    struct Holding<T> { value: T }
}

#[tokio::test]
async fn a_fill_is_written_in_the_branch_that_serde_takes() {
    inputs! {
        #[serde(untagged)]
        enum Lookup { ById { key: u64 }, ByName { key: String, tenant: Option<String> } }
    }
    echo!(#[tool(fill(tenant = "own"))] by_either(body: Json<Holding<Lookup>>));
    let app = App::new(posts!(by_either)).await;
    for key in ["a", "7"] {
        let text = app.text("by_either", &json!({ "value": { "key": key } }).to_string()).await;
        assert_mentions(text, &["ByName", r#"tenant: Some("own")"#]);
    }
    assert_mentions(app.text("by_either", r#"{"value":{"key":7}}"#).await, &["ById { key: 7 }"]);
}

#[tokio::test]
async fn a_fill_is_not_dodged_through_a_branch_that_serde_reads_as_another() {
    inputs! {
        #[serde(untagged)]
        enum Wider { Scoped(Scoped), Paged { key: String, page: u8 } }
        #[serde(untagged)]
        enum Listed { Scoped(Scoped), Words(Vec<String>) }
        #[serde(untagged)]
        enum Mapped { Scoped(Scoped), Labels(BTreeMap<String, String>) }
        #[serde(untagged)]
        enum Narrow { Small { key: u8 }, Large { key: u64, tenant: Option<String> } }
    }
    echo!(#[tool(fill(tenant = "own"))] or_wider(body: Json<Holding<Wider>>));
    echo!(#[tool(fill(tenant = "own"))] or_listed(body: Json<Holding<Listed>>));
    echo!(#[tool(fill(tenant = "own"))] or_mapped(body: Json<Holding<Mapped>>));
    echo!(#[tool(fill(tenant = "own"))] or_narrow(body: Json<Holding<Narrow>>));
    assert_fails(posts!(or_listed), "argument_unresolved", &["`tenant`", "another branch"]).await;
    assert_fails(posts!(or_narrow), "argument_unresolved", &["may drop the filled `tenant`"]).await;

    let app = App::new(posts!(or_wider, or_mapped)).await;
    for (tool, of_other_branch) in [
        ("or_wider", r#"{"value":{"key":"a","page":1}}"#),
        ("or_mapped", r#"{"value":{"key":"a","other":"b"}}"#),
    ] {
        for arguments in [r#"{"value":{"key":"a"}}"#, of_other_branch] {
            assert_mentions(app.text(tool, arguments).await, &[r#"tenant: Some("own")"#]);
        }
        assert_refused(&app, tool, r#"{"value":["a","theirs"]}"#).await;
    }
}

#[tokio::test]
async fn a_fill_reaches_one_or_many() {
    inputs! {
        #[serde(untagged)]
        enum OneOrMany { One(Scoped), Many(Vec<Scoped>) }
    }
    echo!(#[tool(fill(tenant = "own"))] one_or_many(body: Json<Holding<OneOrMany>>));
    let app = App::new(posts!(one_or_many)).await;
    for (value, count) in [(json!({ "key": "a" }), 1), (json!([{ "key": "a" }, { "key": "b" }]), 2)]
    {
        let text = app.text("one_or_many", &json!({ "value": value }).to_string()).await;
        assert_eq!(text.matches(r#"tenant: Some("own")"#).count(), count, "{text}");
    }
    assert_refused(&app, "one_or_many", r#"{"value":["a","theirs"]}"#).await;
}

#[tokio::test]
async fn a_hidden_field_that_another_branch_could_set_fails_the_build() {
    inputs! {
        #[serde(untagged)]
        enum OrRaw { Typed(User), Raw(Value) }
        #[serde(untagged)]
        enum OrPair { Typed(User), Pair(String, bool) }
        #[serde(untagged)]
        enum OrLookalike { Typed(User), Other { name: String, admin: bool } }
        #[serde(untagged)]
        enum OrDeep { Typed(Vec<User>), Raw(Vec<Vec<Value>>) }
    }
    echo!(#[tool(hide(is_admin))] or_raw(body: Json<Holding<OrRaw>>));
    echo!(#[tool(hide(is_admin))] or_pair(body: Json<Holding<OrPair>>));
    echo!(#[tool(hide(is_admin))] or_lookalike(body: Json<Holding<OrLookalike>>));
    echo!(#[tool(hide(is_admin))] or_deep(body: Json<Holding<OrDeep>>));
    for router in [posts!(or_raw), posts!(or_pair), posts!(or_lookalike), posts!(or_deep)] {
        assert_fails(router, "argument_unresolved", &["`is_admin`", "untagged enum"]).await;
    }
}

#[tokio::test]
async fn a_flattened_map_needs_unchecked_names_since_it_lets_in_fields_that_no_schema_shows() {
    inputs! {
        struct Skipping {
            #[serde(default)] #[schemars(skip)] internal: bool,
            #[serde(flatten)] rest: BTreeMap<String, Value>,
        }
        struct Aliased {
            #[serde(alias = "n")] #[schemars(length(max = 3))] name: Option<String>,
            #[serde(flatten)] rest: BTreeMap<String, String>,
        }
        struct Valued { #[serde(flatten)] user: User, #[serde(flatten)] rest: Value }
    }
    echo!(open_skipping(body: Json<Skipping>));
    echo!(open_nested(body: Json<Holding<Vec<Aliased>>>));
    echo!(open_valued(body: Json<Valued>));
    echo!(open_query(query: Query<Aliased>));
    echo!(open_form(form: Form<Aliased>));
    for router in [
        posts!(open_skipping),
        posts!(open_nested),
        posts!(open_valued),
        posts!(open_query),
        posts!(open_form),
    ] {
        assert_fails(router, "argument_unresolved", &["unchecked_names"]).await;
    }

    echo!(#[tool(unchecked_names)] open_admitted(body: Json<Aliased>));
    echo!(plain_map(body: Json<BTreeMap<String, u8>>));
    let app = App::new(posts!(open_admitted, plain_map)).await;
    assert_mentions(app.text("open_admitted", r#"{"name":"a","b":"c"}"#).await, &[r#"{"b": "c"}"#]);
    assert_eq!(app.text("plain_map", r#"{"a":1}"#).await, r#"{"a": 1}"#);
}

#[tokio::test]
async fn an_untyped_part_does_not_excuse_a_misspelt_input_name() {
    inputs! {
        struct Annotated { tenant: Option<String>, meta: Value }
    }
    echo!(#[tool(fill(tennant = "own"))] misspelt_fill(body: Json<Annotated>));
    echo!(#[tool(hide(tennant))] misspelt_hide(body: Json<Annotated>));
    for router in [posts!(misspelt_fill), posts!(misspelt_hide)] {
        assert_fails(router, "argument_unresolved", &["tennant"]).await;
    }
}

#[tokio::test]
async fn a_fill_under_a_flattened_option_fails_since_serde_may_drop_it() {
    inputs! {
        struct Lookup { #[serde(flatten)] scoped: Option<Scoped> }
    }
    echo!(#[tool(fill(tenant = "own"))] maybe_scoped(body: Json<Lookup>));
    assert_fails(posts!(maybe_scoped), "argument_unresolved", &["tenant"]).await;
}

#[tokio::test]
async fn a_claim_that_would_not_reach_the_handler_is_missing() {
    inputs! {
        struct Many { tenant: Option<Vec<String>> }
        struct One { tenant: Option<String> }
    }
    echo!(#[tool(fill(tenant = claim("tenant")))] many_tenants(query: Query<Many>));
    echo!(#[tool(fill(tenant = claim("tenant")))] one_tenant(query: Query<One>));
    echo!(#[tool(fill(tenant = claim("tenant")))] form_tenant(form: Form<One>));
    echo!(#[tool(fill(tenant = claim("tenant")))] body_tenant(body: Json<One>));
    echo!(#[tool(fill(tenant = claim("tenant")))] path_tenant(path: Path<String>));
    let router = posts!(many_tenants, one_tenant, form_tenant, body_tenant);
    let app = App::new(router.route("/t/{tenant}", post(path_tenant))).await;

    for (tool, claim) in [
        ("many_tenants", json!([])),
        ("many_tenants", json!([null])),
        ("many_tenants", json!([{ "id": 1 }])),
        ("one_tenant", json!({ "id": 1 })),
        ("one_tenant", json!([])),
        ("one_tenant", json!(["a", "b"])),
        // axum-extra reads an empty value as `None`.
        ("one_tenant", json!("")),
        ("form_tenant", json!({})),
        ("body_tenant", json!({ "id": 1 })),
        ("path_tenant", json!([])),
        ("path_tenant", json!("")),
        ("path_tenant", json!("..")),
    ] {
        let result = of_tenant(&app, claim.clone()).call(tool, "{}").await;
        assert_eq!(result.json()["error"], "claim_missing", "{tool} {claim}: {}", result.text());
    }

    let text = of_tenant(&app, json!(["a", "b"])).text("many_tenants", "{}").await;
    assert_eq!(text, r#"Many { tenant: Some(["a", "b"]) }"#);
    let text = of_tenant(&app, json!("a")).text("one_tenant", "{}").await;
    assert_eq!(text, r#"One { tenant: Some("a") }"#);
}
