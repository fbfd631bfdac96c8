//! Each form of key reaches the tool as written.

use axum::{Json, extract::Path};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sezzlee::{Router, routing::post};

use super::Tools;

#[tokio::test]
async fn a_hint_is_true_false_or_absent() {
    /// Has hints.
    #[sezzlee::tool(name = "v1/hinted.tool", read_only = false, destructive, idempotent = true)]
    async fn hinted() {}

    let tools = Tools::of(Router::new().route("/", post(hinted))).await;
    let hints = json!({ "readOnlyHint": false, "destructiveHint": true, "idempotentHint": true });
    assert_eq!(tools.get("v1/hinted.tool")["annotations"], hints);
}

#[tokio::test]
async fn rust_literals_are_filled_in_as_json() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Settings {
        r#type: String,
        on: bool,
        offset: i32,
        mask: u32,
        ratio: f64,
        secret: Option<u8>,
    }

    /// Has every argument filled.
    #[sezzlee::tool(
        fill(r#type = "a \"b\"", on = true, offset = -1_000, "mask" = 0xff_u32, ratio = -01.5),
        hide(secret),
        hide_output(secret),
        header("If-Match"),
        cookie("locale"),
    )]
    async fn filled(settings: Json<Settings>) -> Json<Settings> {
        settings
    }

    let tools = Tools::of(Router::new().route("/", post(filled))).await;
    assert_eq!(tools.arguments("filled"), ["If-Match", "locale"]);
    let result: Value = tools.call("filled", json!({})).await.parse().unwrap();
    let written =
        json!({ "type": "a \"b\"", "on": true, "offset": -1000, "mask": 255, "ratio": -1.5 });
    assert_eq!(result, written);
}

#[tokio::test]
async fn a_written_route_finds_a_handler_on_a_plain_router() {
    /// Has a nested route with a wildcard.
    #[sezzlee::tool(route = "post /plain/{org}/files/{*rest}")]
    async fn on_plain(Path((org, rest)): Path<(u32, String)>) -> String {
        format!("{org} {rest}")
    }

    let files = axum::Router::new().route("/files/{*rest}", axum::routing::post(on_plain));
    let tools = Tools::of(axum::Router::new().nest("/plain/{org}", files)).await;
    assert_eq!(tools.call("on_plain", json!({ "org": 1, "rest": "a/b" })).await, "1 a/b");
}

#[tokio::test]
async fn variants_take_hints_and_a_prefix_or_a_whole_name() {
    #[derive(Debug, Deserialize, JsonSchema)]
    #[serde(tag = "kind", rename_all = "kebab-case")]
    enum Command {
        /// Holds.
        Hold,
        /// Cancels.
        CancelAll,
    }

    /// Runs a command.
    #[sezzlee::tool]
    #[sezzlee::family("kind", prefix = "v2_", variants("cancel-all"(destructive, name = "cancel")))]
    async fn run(Json(command): Json<Command>) -> String {
        format!("{command:?}")
    }

    let tools = Tools::of(Router::new().route("/", post(run))).await;
    assert_eq!(tools.names(), ["cancel", "v2_hold"]);
    assert_eq!(tools.get("cancel")["annotations"], json!({ "destructiveHint": true }));
    assert_eq!(tools.call("cancel", json!({})).await, "CancelAll");
}
