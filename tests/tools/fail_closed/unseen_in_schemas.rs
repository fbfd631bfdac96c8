//! What serde does that no schema shows: flattened options, aliases and defaults.

use std::{collections::BTreeMap, net::SocketAddr};

use axum::{
    Json,
    extract::{Query, RawQuery},
    routing::post,
};
use sezzlee::ToolSpec;

use super::assert_fails;
use crate::app::{App, assert_mentions, build_error, builder};

inputs! {
    struct Scope { tenant: String, region: String }
    struct MaybeScoped { #[serde(flatten)] scope: Option<Scope> }
    struct Paging { page: u32 }
    struct MaybePaged { #[serde(flatten)] paging: Option<Paging> }
    struct Aliased { #[serde(default, alias = "admin")] is_admin: bool }
    struct Publishing { admin: Option<bool> }
}

#[tokio::test]
async fn a_sibling_that_refuses_its_sample_does_not_prove_that_a_fill_holds() {
    inputs! {
        struct Masked { peer: SocketAddr, #[serde(flatten)] scope: Option<Scope> }
        struct Plain { peer: SocketAddr, scope: Scope }
        struct Flat { peer: SocketAddr, tenant: String }
    }
    echo!(#[tool(fill(tenant = "own"))] masked_in_body(body: Json<Masked>));
    echo!(#[tool(fill(tenant = "own"))] masked_in_query(query: Query<Masked>));
    echo!(#[tool(fill(tenant = "own"))] beside_a_peer(query: Query<Flat>, body: Json<Plain>));
    for router in [posts!(masked_in_body), posts!(masked_in_query)] {
        assert_fails(router, "argument_unresolved", &["may drop the filled `tenant`"]).await;
    }
    assert_eq!(App::new(posts!(beside_a_peer)).await.tool_names(), ["beside_a_peer"]);
}

#[tokio::test]
async fn a_flattened_option_is_found_in_a_type_that_is_only_named() {
    /// Lists.
    #[sezzlee::tool(query = MaybePaged)]
    async fn named_query(_: RawQuery) {}
    assert_fails(posts!(named_query), "unsupported_query_shape", &["`page`"]).await;

    let spec = || ToolSpec::route("POST /named", "named", "Lists.");
    for spec in [spec().query::<MaybePaged>(), spec().body::<MaybeScoped>().fill("tenant", "own")] {
        let router = axum::Router::new().route("/named", post(""));
        assert_mentions(build_error(builder(router).tool(spec)).await, &["flatten", ".input::<"]);
    }
}

#[tokio::test]
async fn a_published_name_cannot_be_the_alias_of_a_hidden_field() {
    inputs! {
        struct Both { #[serde(default, alias = "admin")] is_admin: bool, #[serde(flatten)] rest: Publishing }
    }
    echo!(#[tool(hide(is_admin))] alias_in_body(body: Json<Both>));
    echo!(#[tool(hide(is_admin))] alias_in_query(own: Query<Aliased>, other: Query<Publishing>));
    for router in [posts!(alias_in_body), posts!(alias_in_query)] {
        assert_fails(router, "argument_unresolved", &["`admin`", "`is_admin`", "alias"]).await;
    }
}

#[tokio::test]
async fn an_open_query_beside_a_struct_is_a_flattened_map() {
    echo!(beside_any_query(own: Query<Aliased>, all: Query<BTreeMap<String, String>>));
    assert_fails(posts!(beside_any_query), "argument_unresolved", &["unchecked_names"]).await;
}

#[tokio::test]
async fn an_object_is_not_added_over_a_default_that_says_something() {
    #[derive(Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
    struct Filter {
        status: Option<String>,
        tenant: Option<String>,
    }
    fn drafts() -> Filter {
        Filter { status: Some("draft".into()), tenant: None }
    }
    inputs! { struct Purge { #[serde(default = "drafts")] filter: Filter } }
    echo!(#[tool(fill(tenant = "own"))] purge_drafts(body: Json<Purge>));
    let app = App::new(posts!(purge_drafts)).await;
    assert_mentions(app.invalid("purge_drafts", "{}").await.concat(), &["filter: is required"]);
}
