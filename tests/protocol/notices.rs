//! Change notices and progress.

use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::{app::App, wire::*};

const SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";

#[tokio::test]
async fn a_subscription_is_acknowledged_and_then_told_of_each_reload() {
    let app = App::new();
    let site = serve(app.open()).await;
    let mut events = site.listen(STATELESS).events().await;
    let first = events.next().await.unwrap();
    assert_eq!(first["method"], "notifications/subscriptions/acknowledged");
    assert_eq!(
        first["params"],
        json!({ "_meta": { SUBSCRIPTION: 1 }, "notifications": { "toolsListChanged": true } })
    );

    for name in ["first", "second"] {
        assert!(!site.list().answer().await.tool_names().contains(&name));
        app.add_member(name, json!({ "type": "object" }));
        site.server.catalog().reload().await.unwrap();
        let notice = events.next().await.unwrap();
        assert_eq!(notice["method"], "notifications/tools/list_changed");
        assert_eq!(notice["params"]["_meta"][SUBSCRIPTION], 1);
        assert!(site.list().answer().await.tool_names().contains(&name));
    }
}

#[tokio::test]
async fn every_get_stream_of_the_handshake_revisions_is_told_of_a_reload() {
    let site = serve(App::new().open()).await;
    let streams = [site.listen(HANDSHAKE).events().await, site.listen("2025-03-26").events().await];
    site.server.catalog().reload().await.unwrap();
    for mut events in streams {
        assert_eq!(events.next().await.unwrap()["method"], "notifications/tools/list_changed");
    }
}

#[tokio::test]
async fn a_subscription_hears_nothing_that_it_did_not_ask_for() {
    let (stop, stopped) = oneshot::channel();
    let site = serve(App::new().open().shutdown_on(stopped)).await;
    let filter = json!({ "notifications": { "promptsListChanged": true } });
    let mut events = site.mcp(STATELESS, "subscriptions/listen", filter).events().await;
    assert_eq!(events.next().await.unwrap()["params"]["notifications"], json!({}));

    // Once a stream that did ask has heard, the other has had its chance.
    let mut witness = site.listen(HANDSHAKE).events().await;
    site.server.catalog().reload().await.unwrap();
    witness.next().await.unwrap();
    stop.send(()).unwrap();
    let [end] = <[Value; 1]>::try_from(events.rest().await).unwrap();
    assert_eq!(end["result"]["resultType"], "complete");
    assert_eq!(end["result"]["_meta"][SUBSCRIPTION], 1);
    assert_eq!(end["result"]["_meta"]["io.modelcontextprotocol/serverInfo"]["name"], "sezzlee");
}

fn with_token(name: &str, arguments: Value) -> Value {
    json!({ "name": name, "arguments": arguments, "_meta": { "progressToken": "t" } })
}

#[tokio::test]
async fn progress_arrives_while_the_handler_runs_and_only_grows() {
    for revision in BOTH {
        let app = App::new();
        let site = serve(app.open()).await;
        let mut events =
            site.mcp(revision, "tools/call", with_token("count", json!({}))).events().await;
        let first = events.next().await.unwrap();
        assert_eq!(first["method"], "notifications/progress");
        assert_eq!(first["params"], json!({ "progressToken": "t", "progress": 1.0, "total": 2.0 }));

        app.open_gate();
        let [second, answer] = <[Value; 2]>::try_from(events.rest().await).unwrap();
        assert_eq!(
            second["params"],
            json!({ "progressToken": "t", "progress": 2.0, "message": "all\nof it" })
        );
        assert_eq!(answer["result"]["content"][0]["text"], "counted");
    }
}

#[tokio::test]
async fn streams_that_are_open_at_once_each_carry_their_own_call() {
    let app = App::new();
    let site = serve(app.open()).await;
    let mut streams = Vec::new();
    for token in 0..3 {
        let params = json!({ "name": "count", "_meta": { "progressToken": token } });
        streams.push(site.mcp(HANDSHAKE, "tools/call", params).events().await);
    }
    app.open_gate();
    for (token, events) in streams.into_iter().enumerate() {
        let [first, second, answer] = <[Value; 3]>::try_from(events.rest().await).unwrap();
        assert!([first, second].iter().all(|notice| notice["params"]["progressToken"] == token));
        assert_eq!(answer["result"]["content"][0]["text"], "counted");
    }
}

#[tokio::test]
async fn progress_does_nothing_on_rest_without_a_token_or_without_event_streams() {
    let app = App::new();
    app.open_gate();
    let site = serve(app.open()).await;
    assert_eq!(
        site.get("/count").header("accept", "text/event-stream").answer().await.body,
        "counted"
    );
    assert_eq!(site.call("count", json!({})).answer().await.text(), "counted");
    let request = message(HANDSHAKE, "tools/call", with_token("count", json!({})));
    let json_only = site.http(reqwest::Method::POST, "/mcp").json(&request);
    assert_eq!(json_only.answer().await.text(), "counted");
}

#[tokio::test]
async fn a_call_that_asks_for_progress_and_has_none_can_still_be_challenged() {
    let site = serve(App::new().open()).await;
    let request = site.mcp(STATELESS, "tools/call", with_token("refuse", json!({ "status": 403 })));
    assert_eq!(request.answer().await.status, 403);
}
