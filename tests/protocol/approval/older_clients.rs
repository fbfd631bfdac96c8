//! The handshake revisions get the question on the call's stream, and answer it anywhere.

use std::time::Duration;

use axum::extract::Path;
use sezzlee::Limits;
use tokio::time::sleep;

use super::*;
use crate::{pipe::Pipe, shared_store::SharedStore};

fn call() -> Value {
    json!({ "name": "refund", "arguments": order() })
}

fn response(question: &Value, action: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": question["id"], "result": { "action": action } })
}

fn text_of(answer: &Value) -> &str {
    answer["result"]["content"][0]["text"].as_str().unwrap()
}

impl Site {
    /// The stream of ann's call, and the question that it begins with.
    async fn asked(&self, session: &str) -> (Events, Value) {
        let request = self.mcp(HANDSHAKE, "tools/call", call()).bearer_auth("token-ann");
        let mut events = request.header("mcp-session-id", session).events().await;
        let question = events.next().await.unwrap();
        assert_eq!(question["method"], "elicitation/create");
        (events, question)
    }

    async fn send_as(&self, caller: &str, session: &str, message: Value) {
        let request = self.post("/mcp", message).bearer_auth(format!("token-{caller}"));
        assert_eq!(request.header("mcp-session-id", session).answer().await.status, 202);
    }
}

#[tokio::test]
async fn the_callers_own_answer_counts_on_any_replica() {
    let (app, store) = (App::new(), SharedStore::default());
    let one = serve(builder(&app).store(store.clone())).await;
    let other = serve(builder(&app).store(store)).await;
    let session = other.session(json!({ "elicitation": {} })).await;

    let (events, question) = one.asked(&session).await;
    other.send_as("bob", &session, response(&question, "accept")).await;
    other.send_as("ann", &session, response(&question, "decline")).await;
    other.send_as("ann", &session, response(&question, "accept")).await;
    assert!(text_of(&events.rest().await[0]).contains("declined"));

    let (events, question) = one.asked(&session).await;
    let error =
        json!({ "jsonrpc": "2.0", "id": question["id"], "error": { "code": -1, "message": "no" } });
    other.send_as("ann", &session, error).await;
    assert!(text_of(&events.rest().await[0]).contains("declined"));

    let (events, question) = one.asked(&session).await;
    other.send_as("ann", &session, response(&question, "accept")).await;
    assert_eq!(text_of(&events.rest().await[0]), "refunded");
    assert_eq!(app.steps(), ["refunded"]);
}

#[tokio::test]
async fn waiting_does_not_take_the_calls_slot() {
    let limits = Limits { calls_in_flight: 1, ..Limits::default() };
    let site = serve(builder(&App::new()).limits(limits)).await;
    let session = site.session(json!({ "elicitation": {} })).await;
    let (events, question) = site.asked(&session).await;
    assert_eq!(site.greet().bearer_auth("token-ann").answer().await.text(), "Hello, you!");
    site.send_as("ann", &session, response(&question, "accept")).await;
    assert_eq!(text_of(&events.rest().await[0]), "refunded");
}

#[tokio::test(start_paused = true)]
async fn the_calls_deadline_begins_when_the_waiting_ends() {
    /// Takes this long. A handler that is ready at once would meet any deadline.
    #[sezzlee::tool(confirm)]
    async fn slow_refund(Path(millis): Path<u64>) -> &'static str {
        sleep(Duration::from_millis(millis)).await;
        "refunded"
    }

    let call_timeout = Duration::from_millis(50);
    let router = Router::new().route("/slow-refund/{millis}", post(slow_refund));
    let limits = Limits { call_timeout, ..Limits::default() };
    let mut pipe = Pipe::to(App::new().guarding(router).limits(limits)).await;
    let hello = json!({ "protocolVersion": HANDSHAKE, "capabilities": { "elicitation": {} } });
    pipe.send(message(HANDSHAKE, "initialize", hello)).await;
    pipe.receive().await;

    let mut approve_late = async |millis: u64| {
        pipe.send(call_message("slow_refund", json!({ "millis": millis }))).await;
        let question = pipe.receive().await;
        assert_eq!(question["method"], "elicitation/create");
        sleep(call_timeout * 2).await;
        pipe.send(response(&question, "accept")).await;
        pipe.receive().await
    };
    assert_eq!(text_of(&approve_late(10).await), "refunded");
    let too_slow = approve_late(60).await;
    assert!(text_of(&too_slow).contains("invoke_timeout"), "{too_slow}");
}

#[tokio::test]
async fn silence_a_cancellation_and_a_shutdown_each_end_the_wait_without_a_run() {
    let app = App::new();
    let brief = Limits { question_lifetime: Duration::from_millis(50), ..Limits::default() };
    let site = serve(builder(&app).limits(brief)).await;
    let session = site.session(json!({ "elicitation": {} })).await;
    let (events, question) = site.asked(&session).await;
    let rest = events.rest().await;
    assert_eq!(rest[0]["params"]["requestId"], question["id"], "the question is withdrawn");
    assert!(text_of(&rest[1]).contains("did not answer"));

    let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
    let site = serve(builder(&app).shutdown_on(stopped)).await;
    let (events, question) = site.asked(&session).await;
    site.send_as("ann", &session, cancellation(1)).await;
    assert!(events.rest().await.is_empty());
    site.send_as("ann", &session, response(&question, "accept")).await;

    let (events, _) = site.asked(&session).await;
    stop.send(()).unwrap();
    assert!(text_of(&events.rest().await[1]).contains("The server stopped"));
    assert!(app.steps().is_empty());
}

#[tokio::test]
async fn a_client_that_declared_nothing_or_takes_no_stream_is_not_asked() {
    let site = serve(builder(&App::new())).await;
    for (capabilities, accepts) in
        [(json!({}), "text/event-stream"), (json!({ "elicitation": {} }), "application/json")]
    {
        let session = site.session(capabilities).await;
        let request = site.http(reqwest::Method::POST, "/mcp").json(&message(
            HANDSHAKE,
            "tools/call",
            call(),
        ));
        let request = request
            .bearer_auth("token-ann")
            .header("mcp-session-id", session)
            .header("accept", accepts);
        assert_eq!(request.answer().await.text_as_json()["error"], "cannot_ask");
    }
}

#[tokio::test]
async fn stdio_asks_in_both_generations_and_ends_with_a_question_open() {
    let app = App::new();
    let mut pipe = Pipe::to(builder(&app)).await;
    pipe.send(message(STATELESS, "tools/call", asking("refund", order()))).await;
    let asked = pipe.receive().await;
    let retry =
        approved(asking("refund", order()), asked["result"]["requestState"].as_str().unwrap());
    pipe.send(message(STATELESS, "tools/call", retry)).await;
    assert_eq!(text_of(&pipe.receive().await), "refunded");

    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": { "elicitation": {} } });
    pipe.send(message(HANDSHAKE, "initialize", hello)).await;
    pipe.receive().await;
    pipe.send(message(HANDSHAKE, "tools/call", call())).await;
    let question = pipe.receive().await;
    assert_eq!(question["params"].get("mode"), None, "this revision has no modes");
    pipe.send(response(&question, "accept")).await;
    assert_eq!(text_of(&pipe.receive().await), "refunded");

    pipe.send(message(HANDSHAKE, "tools/call", call())).await;
    pipe.receive().await;
    assert!(pipe.close().await.is_empty());
    assert_eq!(app.steps(), ["refunded"; 2]);
}
