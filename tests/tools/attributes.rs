//! Several `#[tool]` attributes on one handler, and the keys `describe` and `require`.

use axum::{Json, extract::Path, http::HeaderMap};
use serde_json::json;
use sezzlee::{Router, ToolSpec, routing::post};

use crate::app::{App, assert_mentions, build_error, builder};

inputs! {
    struct Transition { state: String, note: Option<String> }
}

#[tokio::test]
async fn each_tool_of_a_handler_has_its_own_name_fills_and_hints() {
    /// Changes a ticket's state.
    ///
    /// # Errors
    ///
    /// ```
    /// # Hidden
    /// ```
    /// ## More
    ///
    /// # Notes
    /// Kept.
    ///
    /// # Examples
    /// Gone.
    #[sezzlee::tool(name = "close", fill(state = "closed"), destructive, require(note))]
    #[sezzlee::tool(name = "reopen", fill(state = "open"), description = "Reopens.")]
    async fn transition(Json(change): Json<Transition>) -> String {
        format!("{change:?}")
    }
    let app = App::new(posts!(transition)).await;
    assert_eq!(app.text("reopen", "{}").await, r#"Transition { state: "open", note: None }"#);
    assert_eq!(
        app.text("close", r#"{"note":"n"}"#).await,
        r#"Transition { state: "closed", note: Some("n") }"#
    );
    app.invalid("close", r#"{"note":null}"#).await;

    let [close, reopen] = ["close", "reopen"].map(|name| app.server.catalog().tool(name).unwrap());
    assert_eq!((close.hints().destructive, reopen.hints().destructive), (Some(true), None));
    assert_eq!(
        (close.description(), reopen.description()),
        ("Changes a ticket's state.\n\n# Notes\nKept.", "Reopens.")
    );
}

#[tokio::test]
async fn describe_and_require_reach_any_argument() {
    /// Pays.
    #[sezzlee::tool(
        header("Idempotency-Key"),
        require("idempotency-key"),
        describe(id = "The bill's number.")
    )]
    async fn pay(Path(id): Path<u8>, headers: HeaderMap) -> String {
        format!("{id} {:?}", headers["idempotency-key"])
    }
    let router = || Router::new().route("/pay/{id}", post(pay));
    let app = App::new(router()).await;
    let schema = app.schema("pay").await;
    assert_eq!(schema["required"], json!(["id", "Idempotency-Key"]));
    assert_eq!(schema["properties"]["id"]["description"], "The bill's number.");
    assert_eq!(app.text("pay", r#"{"id":1,"Idempotency-Key":"k"}"#).await, r#"1 "k""#);
    for arguments in [r#"{"id":1}"#, r#"{"id":1,"Idempotency-Key":" "}"#] {
        assert_mentions(app.invalid("pay", arguments).await.concat(), &["Idempotency-Key"]);
    }

    let misspelt =
        ToolSpec::route("POST /pay/{id}", "misspelt", "Pays.").describe("bill", "Its number.");
    assert_mentions(
        build_error(builder(router()).tool(misspelt)).await,
        &["`bill`", "arguments are: id"],
    );
}
