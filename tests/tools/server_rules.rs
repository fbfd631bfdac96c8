//! `hide`, `fill` and `hide_output` on the builder, where they hold for every tool.

use axum::{Json, extract::Query};
use serde_json::{Value, json};
use sezzlee::{Caller, claim};

use crate::app::{App, assert_mentions, build_error, builder};

inputs! {
    struct Scoped { tenant: String, #[serde(default)] is_admin: bool }
}

#[derive(serde::Serialize, schemars::JsonSchema)]
struct User {
    nickname: &'static str,
    password_hash: &'static str,
}

echo!(scoped(query: Query<Scoped>));
echo!(#[tool(fill(tenant = "own"))] scoped_by_itself(body: Json<Scoped>));
echo!(#[tool(unchecked_names)] unscoped(body: Json<Value>));

/// Gives a user.
#[sezzlee::tool]
async fn typed_user() -> Json<User> {
    Json(User { nickname: "ada", password_hash: "hunter2" })
}

/// Gives one without a type.
#[sezzlee::tool]
async fn untyped_user() -> Json<Value> {
    Json(json!(typed_user().await.0))
}

/// Gives a file.
#[sezzlee::tool]
async fn some_file() -> Vec<u8> {
    vec![0, 159, 146, 150]
}

#[tokio::test]
async fn the_servers_rules_hold_for_every_tool_that_has_the_field() {
    let router = || posts!(scoped, scoped_by_itself, unscoped, typed_user, untyped_user, some_file);
    let rules = builder(router())
        .hide("is_admin")
        .fill("tenant", claim("tenant"))
        .hide_output("password_hash");
    let stranger = App::built(rules).await;
    stranger.error("scoped", "{}", "claim_missing").await;
    assert_eq!(
        stranger.text("scoped_by_itself", "{}").await,
        r#"Scoped { tenant: "own", is_admin: false }"#
    );
    assert_mentions(stranger.text("unscoped", r#"{"body":{"a":1}}"#).await, &["\"a\""]);
    assert!(!stranger.call("some_file", "{}").await.is_error());

    let app = stranger.as_caller(Caller::new("clerk").with_claim("tenant", "north"));
    assert_eq!(app.text("scoped", "{}").await, r#"Scoped { tenant: "north", is_admin: false }"#);
    app.error("scoped", r#"{"is_admin":true}"#, "unknown_argument").await;
    app.error("unscoped", r#"{"body":{"a":{"tenant":"south"}}}"#, "unknown_argument").await;
    for tool in ["typed_user", "untyped_user"] {
        assert_eq!(app.text(tool, "{}").await, r#"{"nickname":"ada"}"#);
    }

    for misspelt in [
        builder(router()).hide("is_admn"),
        builder(router()).fill("tennant", 1),
        builder(router()).hide_output("pasword"),
    ] {
        assert_mentions(
            build_error(misspelt).await,
            &["argument_unresolved", "no tool's schema has it"],
        );
    }
}

#[tokio::test]
async fn search_reads_the_names_of_result_fields_but_not_of_hidden_ones() {
    let app = App::built(builder(posts!(typed_user, scoped)).hide_output("password_hash")).await;
    assert_mentions(app.text("search_tools", r#"{"query":"nickname"}"#).await, &["typed_user"]);
    assert!(!app.text("search_tools", r#"{"query":"password"}"#).await.contains("typed_user"));
}
