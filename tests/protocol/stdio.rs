//! The same server over a pair of byte streams.

use std::time::Duration;

use rmcp::{ClientServiceExt, model::CallToolRequestParams};
use serde_json::{Value, json};
use sezzlee::Limits;
use tokio::{io::AsyncWriteExt, sync::oneshot};

use crate::{app::App, pipe::Pipe, revisions::lifecycles, wire::*};

fn call(name: &str) -> Value {
    message(STATELESS, "tools/call", json!({ "name": name }))
}

fn subscription() -> Value {
    message(
        STATELESS,
        "subscriptions/listen",
        json!({ "notifications": { "toolsListChanged": true } }),
    )
}

#[tokio::test]
async fn the_official_client_calls_as_the_given_caller_in_both_generations() {
    for lifecycle in lifecycles() {
        let Pipe { stream, serving, .. } = Pipe::to(App::new().guarded()).await;
        let client = soon(().serve_with_lifecycle(stream.into_inner(), lifecycle)).await.unwrap();
        let tools = soon(client.list_all_tools()).await.unwrap();
        assert!(!tools.is_empty() && tools.iter().all(|tool| tool.name != "audit"));

        let result = soon(client.call_tool(CallToolRequestParams::new("inspect"))).await.unwrap();
        let seen: Value = serde_json::from_str(&result.content[0].as_text().unwrap().text).unwrap();
        assert_eq!(seen["caller"], "desktop");
        assert_eq!(seen["headers"]["authorization"], "Bearer local");
        soon(client.cancel()).await.unwrap();
        soon(serving).await.unwrap().unwrap();
    }
}

#[tokio::test]
async fn a_pretty_printed_result_stays_on_one_line() {
    let mut pipe = Pipe::to(App::new().open()).await;
    pipe.send(call("pretty")).await;
    let result = pipe.receive().await["result"].take();
    assert_eq!(result["structuredContent"], json!({ "text": "two\nlines" }));
    assert!(pipe.close().await.is_empty());
}

#[tokio::test]
async fn a_cancelled_read_stops_and_is_not_answered() {
    for notice in [cancellation(1), json!([cancellation(1)])] {
        let app = App::new();
        let mut pipe = Pipe::to(app.open()).await;
        pipe.send(call("long_read")).await;
        app.reached("read began").await;
        pipe.send(notice).await;
        app.reached("read ended").await;
        assert!(pipe.close().await.is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn a_cancelled_write_finishes_before_serving_ends_and_is_not_answered() {
    let app = App::new();
    let mut pipe = Pipe::to(app.open()).await;
    pipe.send(call("transfer")).await;
    app.reached("debited").await;
    pipe.send(cancellation(1)).await;
    pipe.ping().await;
    let close = async {
        assert!(pipe.close().await.is_empty());
        app.note("closed");
    };
    let release = async {
        // Longer than the second that reads get after the end of input.
        tokio::time::sleep(Duration::from_secs(5)).await;
        app.open_gate();
    };
    tokio::join!(close, release);
    assert_eq!(app.steps(), ["debited", "credited", "closed"]);
}

#[tokio::test]
async fn a_bad_line_is_refused_and_the_next_is_served() {
    let limits = Limits { request_bytes: 1000, ..Limits::default() };
    let mut pipe = Pipe::to(App::new().open().limits(limits)).await;
    for (line, code) in [("x".repeat(1_000_000), -32600), ("{oops".into(), -32700)] {
        pipe.send(line).await;
        assert_eq!(pipe.receive().await["error"]["code"], code);
        pipe.send(" \r").await;
        pipe.ping().await;
    }
}

#[tokio::test]
async fn the_end_of_input_answers_what_was_asked_and_ends_subscriptions() {
    let app = App::new();
    let mut pipe = Pipe::to(app.open()).await;
    pipe.send(subscription()).await;
    pipe.receive().await;
    let last = json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": { "name": "transfer" } });
    pipe.stream.write_all(last.to_string().as_bytes()).await.unwrap();
    let release = async {
        app.reached("debited").await;
        app.open_gate();
    };
    let (rest, ()) = tokio::join!(pipe.close(), release);
    assert_eq!(rest.iter().map(|answer| &answer["id"]).collect::<Vec<_>>(), [2]);
}

#[tokio::test]
async fn change_notices_come_in_both_generations() {
    let mut pipe = Pipe::to(App::new().open()).await;
    pipe.send(subscription()).await;
    pipe.receive().await;
    pipe.server.catalog().reload().await.unwrap();
    assert_eq!(
        pipe.receive().await["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"],
        1
    );

    pipe.send(cancellation(1)).await;
    pipe.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })).await;
    pipe.ping().await;
    pipe.server.catalog().reload().await.unwrap();
    let notice =
        json!({ "jsonrpc": "2.0", "method": "notifications/tools/list_changed", "params": {} });
    assert_eq!(pipe.receive().await, notice);
    assert!(pipe.close().await.is_empty());
}

#[tokio::test]
async fn progress_comes_before_the_answer() {
    let app = App::new();
    let mut pipe = Pipe::to(app.open()).await;
    let params = json!({ "name": "count", "_meta": { "progressToken": 5 } });
    pipe.send(message(STATELESS, "tools/call", params)).await;
    assert_eq!(pipe.receive().await["params"]["progressToken"], 5);
    app.open_gate();
    assert_eq!(pipe.close().await.last().unwrap()["result"]["content"][0]["text"], "counted");
}

#[tokio::test]
async fn shutdown_completes_a_subscription_and_says_that_it_is_over() {
    let (stop, stopped) = oneshot::channel();
    let mut pipe = Pipe::to(App::new().open().shutdown_on(stopped)).await;
    pipe.send(subscription()).await;
    pipe.receive().await;
    stop.send(()).unwrap();
    assert_eq!(pipe.receive().await["result"]["resultType"], "complete");
    let notice = pipe.receive().await;
    assert_eq!(notice["method"], "notifications/cancelled");
    assert_eq!(notice["params"]["requestId"], 1);
    soon(pipe.serving).await.unwrap().unwrap();
}

#[tokio::test]
async fn a_notification_is_never_answered_however_odd_its_parameters() {
    let mut pipe = Pipe::to(App::new().open()).await;
    let deep = "[".repeat(1000) + &"]".repeat(1000);
    for params in [r#"{"name":5}"#, "[1]", "7", r#"{"_meta":5}"#, &deep] {
        for method in ["notifications/cancelled", "notifications/progress", "tools/call"] {
            pipe.send(format!(r#"{{"jsonrpc":"2.0","method":"{method}","params":{params}}}"#))
                .await;
        }
    }
    assert_eq!(pipe.close().await, [Value::Null; 0]);
}

#[tokio::test(start_paused = true)]
async fn the_end_of_input_stops_a_slow_read_and_waits_for_a_slow_write() {
    let app = App::new();
    let mut pipe = Pipe::to(app.open()).await;
    pipe.send(call("long_read")).await;
    pipe.send(json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": { "name": "transfer" } })).await;
    app.reached("read began").await;
    let release = async {
        app.reached("read ended").await;
        app.open_gate();
    };
    let (rest, ()) = tokio::join!(pipe.close(), release);
    let [write] = rest.as_slice() else { panic!("{rest:?}") };
    assert_eq!((&write["id"], write["result"].get("isError")), (&json!(2), None));
    assert!(!app.steps().contains(&"read finished"));
}

#[tokio::test]
async fn a_request_of_a_batch_can_be_cancelled_before_its_turn() {
    let app = App::new();
    let mut pipe = Pipe::to(app.open()).await;
    let call = |id, name| json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": { "name": name } });
    pipe.send(json!([call(2, "long_read"), call(1, "transfer")])).await;
    pipe.send(cancellation(1)).await;
    pipe.ping().await;
    app.open_gate();
    assert_eq!(pipe.receive().await.as_array().unwrap().len(), 1);
    assert!(!app.steps().contains(&"debited"));
}

#[tokio::test]
async fn a_parse_error_has_an_id_where_the_agreed_revision_requires_one() {
    let mut pipe = Pipe::to(App::new().open()).await;
    pipe.send(message(HANDSHAKE, "initialize", json!({ "protocolVersion": "2025-06-18" }))).await;
    pipe.receive().await;
    pipe.send("{oops").await;
    assert_eq!(pipe.receive().await["id"], "");
}

#[tokio::test]
async fn a_large_result_is_read_by_its_handle() {
    /// Counts far.
    #[sezzlee::tool(read_only)]
    async fn count_far() -> axum::Json<Vec<u32>> {
        axum::Json((0..20_000).collect())
    }

    let router = sezzlee::Router::new().route("/count-far", sezzlee::routing::get(count_far));
    let mut pipe = Pipe::to(App::new().builder(router).allow_anonymous()).await;
    let mut call = async |params: Value| {
        pipe.send(message(STATELESS, "tools/call", params)).await;
        let answer = pipe.receive().await;
        serde_json::from_str::<Value>(answer["result"]["content"][0]["text"].as_str().unwrap())
            .unwrap()
    };
    let mut next = call(json!({ "name": "count_far" })).await["next"].take();
    next["arguments"]["select"] = json!({ "offset": 19_999 });
    assert_eq!(call(next).await, json!({ "body": [19_999], "total": 20_000 }));
}

#[tokio::test]
async fn gemini_cli_gets_a_word_before_an_error() {
    let mut pipe = Pipe::to(App::new().open()).await;
    let hello =
        json!({ "protocolVersion": HANDSHAKE, "clientInfo": { "name": "gemini-cli-mcp-client" } });
    pipe.send(message(HANDSHAKE, "initialize", hello)).await;
    pipe.receive().await;
    pipe.send(message(HANDSHAKE, "tools/call", json!({ "name": "greet" }))).await;
    let answer = pipe.receive().await;
    assert!(answer["result"]["content"][0]["text"].as_str().unwrap().starts_with("Error: {"));
}
