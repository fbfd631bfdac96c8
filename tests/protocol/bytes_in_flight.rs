//! One limit on all the requests, responses and unsent answers that are held at once.

use axum::{
    Json,
    body::{Body, Bytes, to_bytes},
    extract::Path,
    http::Request,
    response::Response,
};
use futures_util::{FutureExt, StreamExt, stream};
use serde_json::{Value, json};
use sezzlee::{Limits, Router, Server, routing::post};
use tower::ServiceExt;

use crate::{a2a_client::agent, app::App, wire::*};

const KIB: usize = 1024;

/// Answers with this many KiB.
#[sezzlee::tool(read_only, skill, max_result_bytes = 262_144)]
async fn fetch_text(Path(kib): Path<usize>) -> String {
    "x".repeat(kib * KIB)
}

/// Writes, and answers with this many KiB.
#[sezzlee::tool(max_result_bytes = 262_144)]
async fn store_text(kib: Path<usize>) -> String {
    fetch_text(kib).await
}

/// Sends this many KiB, and then nothing.
#[sezzlee::tool(read_only)]
async fn stall_text(kib: Path<usize>) -> Body {
    let first = stream::iter([Ok::<_, std::io::Error>(fetch_text(kib).await)]);
    Body::from_stream(first.chain(stream::pending()))
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Note {
    text: String,
}

/// Takes a text.
#[sezzlee::tool]
async fn measure(Json(note): Json<Note>) -> String {
    note.text.len().to_string()
}

fn builder() -> sezzlee::ServerBuilder {
    let router = Router::new()
        .route("/fetch/{kib}", post(fetch_text))
        .route("/store/{kib}", post(store_text))
        .route("/stall/{kib}", post(stall_text))
        .route("/measure", post(measure));
    App::new().builder(router).allow_anonymous().a2a(agent())
}

/// It has room for 2 MiB.
fn small() -> sezzlee::ServerBuilder {
    builder().limits(Limits {
        bytes_in_flight: 2048 * KIB,
        request_bytes: 256 * KIB,
        response_read_bytes: 512 * KIB,
        ..Limits::default()
    })
}

fn kib(name: &str, kib: usize) -> Value {
    call_message(name, json!({ "kib": kib }))
}

fn request(path: &str, body: impl Into<Body>) -> Request<Body> {
    let request = Request::post(path).header("content-type", "application/json");
    request.header("a2a-version", "1.0").body(body.into()).unwrap()
}

/// A response whose body nobody has read yet.
async fn unread(server: &Server, message: &Value) -> Response {
    let path = if message["method"] == "SendMessage" { "/a2a" } else { "/mcp" };
    soon(server.clone().oneshot(request(path, message.to_string()))).await.unwrap()
}

async fn answer(server: &Server, message: &Value) -> String {
    let body = to_bytes(unread(server, message).await.into_body(), usize::MAX).await;
    String::from_utf8(body.unwrap().into()).unwrap()
}

async fn assert_only_small_calls_pass(server: &Server) {
    assert!(answer(server, &kib("fetch_text", 250)).await.contains("rate_limited"));
    let write = answer(server, &kib("store_text", 250)).await;
    assert!(write.contains("isError") && write.contains("was applied"), "{write:.300}");
    assert!(!answer(server, &kib("fetch_text", 1)).await.contains("isError"));
}

async fn assert_large_calls_pass(server: &Server) {
    assert!(!answer(server, &kib("fetch_text", 250)).await.contains("isError"));
}

#[tokio::test]
async fn answers_count_until_the_client_has_taken_them() {
    let parts = json!([{ "data": { "kib": 250 } }]);
    let over_a2a = message(HANDSHAKE, "SendMessage", json!({ "message": { "parts": parts } }));
    for message in [kib("fetch_text", 250), json!(vec![kib("fetch_text", 10); 25]), over_a2a] {
        let server = small().build().await.unwrap();
        let mut held = Vec::new();
        for _ in 0..12 {
            held.push(unread(&server, &message).await);
        }
        assert_only_small_calls_pass(&server).await;
        drop(held);
        assert_large_calls_pass(&server).await;
    }
}

#[tokio::test]
async fn responses_count_while_they_are_read() {
    let server = small().build().await.unwrap();
    let message = kib("stall_text", 500);
    let mut held: Vec<_> = (0..4).map(|_| Box::pin(unread(&server, &message))).collect();
    assert!(held.iter_mut().all(|call| call.now_or_never().is_none()));
    assert_only_small_calls_pass(&server).await;
    drop(held);
    assert_large_calls_pass(&server).await;
}

#[tokio::test]
async fn requests_count_as_they_arrive_and_one_too_many_gets_503() {
    let server = small().build().await.unwrap();
    let begin = |_| {
        let first = stream::iter([Ok::<_, std::io::Error>(Bytes::from(vec![b' '; 250 * KIB]))]);
        let body = Body::from_stream(first.chain(stream::pending()));
        Box::pin(server.clone().oneshot(request("/mcp", body)))
    };
    let mut held: Vec<_> = (0..8).map(begin).collect();
    assert!(held.iter_mut().all(|call| call.now_or_never().is_none()));

    let large = call_message("measure", json!({ "text": "x".repeat(200 * KIB) }));
    let refusal = unread(&server, &large).await;
    assert_eq!((refusal.status().as_u16(), &refusal.headers()["retry-after"]), (503, &1.into()));
    assert_only_small_calls_pass(&server).await;
    drop(held);
    assert!(answer(&server, &large).await.contains("204800"));
}

#[tokio::test]
async fn a_batch_stops_running_when_there_is_no_room_for_its_answers() {
    let server = small().build().await.unwrap();
    let mut held = Vec::new();
    for _ in 0..8 {
        held.push(unread(&server, &kib("fetch_text", 250)).await);
    }
    let batch = answer(&server, &json!(vec![kib("fetch_text", 10); 20])).await;
    let batch: Vec<Value> = serde_json::from_str(&batch).unwrap();
    assert!(batch[0]["result"].is_object());
    assert!(batch[19]["error"]["message"].as_str().unwrap().contains("did not run"));
}

#[tokio::test]
async fn one_caller_cannot_hold_all_the_bytes() {
    let by_header = small().authenticate(async |request| {
        Ok(request.headers.contains_key("x-ann").then(|| sezzlee::Caller::new("ann")))
    });
    let server = by_header.build().await.unwrap();
    let mut held = Vec::new();
    for _ in 0..12 {
        let mut request = request("/mcp", kib("fetch_text", 250).to_string());
        request.headers_mut().insert("x-ann", 1.into());
        held.push(server.clone().oneshot(request).await.unwrap());
    }
    assert_large_calls_pass(&server).await;
}

#[tokio::test]
async fn the_default_limit_holds_unread_answers_to_128_mib() {
    let server = builder().build().await.unwrap();
    let mut held = Vec::new();
    let mut hold_mib = async |mib| {
        for _ in 0..4 * mib {
            held.push(unread(&server, &kib("fetch_text", 256)).await);
        }
    };
    hold_mib(127).await;
    assert_large_calls_pass(&server).await;
    hold_mib(1).await;
    assert_only_small_calls_pass(&server).await;
}

#[tokio::test]
async fn a_low_limit_does_not_forbid_what_the_other_limits_allow() {
    let server = builder().limits(Limits { bytes_in_flight: 1, ..Limits::default() });
    let large = call_message("measure", json!({ "text": "x".repeat(1024 * KIB) }));
    assert!(answer(&server.build().await.unwrap(), &large).await.contains("1048576"));
}
