//! Families whose members are the variants of a tagged enum.

use axum::{Json, extract::Path};
use serde_json::json;
use sezzlee::{Router, routing::post};

use crate::app::{App, assert_mentions, builder};

inputs! {
    /// A command.
    #[serde(tag = "kind", rename_all = "snake_case")]
    enum Command {
        /// Puts an order on hold.
        Hold { days: u8, #[serde(default)] by: String },
        /// Refunds an order.
        Refund(Refund),
        /// Reads the status.
        Status,
        Undocumented,
    }
    /// The type's own doc.
    struct Refund { cents: u32 }
    #[serde(tag = "op", content = "args", rename_all = "snake_case")]
    enum Operation {
        /// Moves.
        Move { x: i8, op: String },
        /// Renames.
        Rename(String),
        /// Stops.
        Stop,
    }
}

/// Runs a command.
#[sezzlee::tool(idempotent, fill(by = "agent"))]
#[sezzlee::family("kind", variants(refund(destructive, name = "refund_order"), status(read_only)))]
async fn command(Path(order): Path<u8>, Json(command): Json<Command>) -> String {
    format!("{order} {command:?}")
}

/// Runs an operation.
#[sezzlee::family("op", variants, prefix = "robot_")]
#[sezzlee::tool]
async fn operate(Json(operation): Json<Operation>) -> String {
    format!("{operation:?}")
}

#[tokio::test]
async fn each_documented_variant_of_an_internally_tagged_enum_is_a_tool() {
    let app = App::new(Router::new().route("/orders/{order}", post(command))).await;
    assert_eq!(app.tool_names(), ["hold", "refund_order", "status"]);
    assert_mentions(
        app.diagnostics().concat(),
        &["family_member_rejected: `undocumented`", "no description"],
    );

    let refund = app.load("refund_order").await;
    assert_eq!(
        (&refund["description"], &refund["annotations"]),
        (&json!("Refunds an order."), &json!({ "destructiveHint": true, "idempotentHint": true }))
    );
    assert_eq!(app.argument_names("hold").await, ["days", "order"]);
    assert_eq!(
        app.text("hold", r#"{"order":1,"days":"2"}"#).await,
        r#"1 Hold { days: 2, by: "agent" }"#
    );
    assert_eq!(
        app.text("refund_order", r#"{"order":1,"cents":5}"#).await,
        "1 Refund(Refund { cents: 5 })"
    );
    assert_eq!(app.text("status", r#"{"order":1}"#).await, "1 Status");
    app.error("status", r#"{"order":1,"kind":"refund"}"#, "unknown_argument").await;
}

#[tokio::test]
async fn the_content_of_an_adjacently_tagged_variant_is_its_arguments() {
    let app = App::new(posts!(operate)).await;
    assert_eq!(
        app.text("robot_move", r#"{"x":-1,"op":"stop"}"#).await,
        r#"Move { x: -1, op: "stop" }"#
    );
    assert_eq!(app.text("robot_rename", r#"{"args":"r2"}"#).await, r#"Rename("r2")"#);
    assert_eq!(app.text("robot_stop", "{}").await, "Stop");
    assert_eq!(app.server.catalog().tools()[0].family(), Some("operate"));
}

#[tokio::test]
async fn a_wrong_tag_a_struct_or_an_unknown_variant_fails_the_build() {
    /// Names the wrong tag.
    #[sezzlee::tool]
    #[sezzlee::family("type", variants)]
    async fn wrong_tag(Json(_): Json<Command>) {}

    /// Takes no enum.
    #[sezzlee::tool]
    #[sezzlee::family("cents", variants)]
    async fn no_enum(Json(_): Json<Refund>) {}

    /// Uses the Rust name.
    #[sezzlee::tool]
    #[sezzlee::family("op", variants(Stop(destructive)))]
    async fn unknown_variant(Json(_): Json<Operation>) {}

    let error = builder(posts!(wrong_tag, no_enum, unknown_variant)).build().await.unwrap_err();
    assert!(
        error.diagnostics().iter().all(|found| found.code() == "family_parameter_unresolved"),
        "{error}"
    );
    assert_mentions(
        error,
        &["`wrong_tag`", "`no_enum`", "names `Stop`, and its enum's tags are move, rename, stop"],
    );
}
