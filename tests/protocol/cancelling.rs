//! `notifications/cancelled` over HTTP, which the handshake revisions have.

use reqwest::RequestBuilder;
use serde_json::{Value, json};

use crate::{app::App, wire::*};

fn read(site: &Site) -> RequestBuilder {
    site.mcp(HANDSHAKE, "tools/call", json!({ "name": "long_read" }))
}

fn cancel(site: &Site, id: Value) -> RequestBuilder {
    site.post("/mcp", cancellation(id))
}

fn from(request: RequestBuilder, user: &str, session: Option<&str>) -> RequestBuilder {
    let request = request.bearer_auth(format!("token-{user}"));
    session.into_iter().fold(request, |request, id| request.header("mcp-session-id", id))
}

#[tokio::test]
async fn a_cancelled_read_stops_is_recorded_so_and_gets_no_answer() {
    for session in [None, Some("s-1")] {
        let app = App::new();
        let noting = app.clone();
        let site = serve(app.guarded().on_call(move |call| noting.note(call.outcome))).await;
        let running = tokio::spawn(from(read(&site), "ann", session).answer());
        app.reached("read began").await;
        assert_eq!(from(cancel(&site, json!(1)), "ann", session).answer().await.status, 202);
        assert_eq!(running.await.unwrap().body, "");
        assert_eq!(app.steps(), ["read began", "read ended", "cancelled"]);
    }
}

#[tokio::test]
async fn a_read_that_reports_progress_or_stands_in_a_batch_stops_too() {
    let with_progress = json!({ "name": "long_read", "_meta": { "progressToken": 1 } });
    let in_batch = json!([message(HANDSHAKE, "tools/call", json!({ "name": "long_read" }))]);
    for body in [message(HANDSHAKE, "tools/call", with_progress), in_batch] {
        let app = App::new();
        let site = serve(app.open()).await;
        let running = tokio::spawn(site.post("/mcp", body).answer());
        app.reached("read began").await;
        cancel(&site, json!(1)).answer().await;
        assert_eq!(running.await.unwrap().body, "");
    }
}

#[tokio::test]
async fn only_its_own_caller_and_session_can_cancel_a_request() {
    let app = App::new();
    let site = serve(app.guarded().allow_anonymous()).await;
    let running = tokio::spawn(from(read(&site), "ann", Some("s-1")).answer());
    app.reached("read began").await;
    for notice in [
        from(cancel(&site, json!(1)), "bob", Some("s-1")),
        from(cancel(&site, json!(1)), "ann", Some("s-2")),
        from(cancel(&site, json!(1)), "ann", None),
        from(cancel(&site, json!("1")), "ann", Some("s-1")),
        cancel(&site, json!(1)).header("mcp-session-id", "s-1"),
    ] {
        assert_eq!(notice.answer().await.status, 202);
    }
    app.open_gate();
    assert!(running.await.unwrap().text().contains("succeeded"));
}

#[tokio::test]
async fn two_requests_that_cannot_be_told_apart_are_both_left_running() {
    let app = App::new();
    let site = serve(app.open()).await;
    let write = site.mcp(HANDSHAKE, "tools/call", json!({ "name": "transfer" }));
    let running = [tokio::spawn(read(&site).answer()), tokio::spawn(write.answer())];
    app.reached("read began").await;
    app.reached("debited").await;
    cancel(&site, json!(1)).answer().await;
    app.open_gate();
    for call in running {
        assert!(call.await.unwrap().text().contains("succeeded"));
    }
}

#[tokio::test]
async fn a_cancelled_write_runs_to_its_end() {
    let app = App::new();
    let site = serve(app.open()).await;
    let write = site.mcp(HANDSHAKE, "tools/call", json!({ "name": "transfer" }));
    let running = tokio::spawn(write.answer());
    app.reached("debited").await;
    cancel(&site, json!(1)).answer().await;
    assert_eq!(running.await.unwrap().body, "");
    app.open_gate();
    soon(site.server.calls_finished()).await;
    assert_eq!(app.steps(), ["debited", "credited"]);
}
