//! What one client can make the transport do.

use std::time::Duration;

use axum::{body::Body, http::Request};
use serde_json::json;
use sezzlee::Limits;
use tokio::{io::AsyncWriteExt, net::TcpStream};
use tower::ServiceExt;

use crate::{a2a_client::agent, app::App, wire::*};

const MEGABYTE: usize = 1 << 20;
const ENDPOINTS: [&str; 2] = ["/mcp", "/a2a"];

async fn limited(limits: Limits) -> Site {
    serve(App::new().open().a2a(agent()).limits(limits)).await
}

/// Sends `piece` up to `times` times. Gives the response, and how many the server let through.
async fn feed(
    mut socket: TcpStream,
    piece: &[u8],
    times: usize,
    pause: Duration,
) -> (String, usize) {
    let (input, mut output) = socket.split();
    let send = async {
        let mut sent = 0;
        while sent < times && output.write_all(piece).await.is_ok() {
            sent += 1;
            tokio::time::sleep(pause).await;
        }
        sent
    };
    tokio::join!(read_all(input), soon(send))
}

#[tokio::test]
async fn a_body_that_announces_50_megabytes_is_refused_before_it_is_sent() {
    let site = limited(Limits::default()).await;
    for path in ENDPOINTS {
        let socket = site.begin_post(path, &format!("content-length: {}\r\n", 50 * MEGABYTE)).await;
        let response = read_all(socket).await;
        assert!(
            response.starts_with("HTTP/1.1 413") && response.contains("4194304 bytes"),
            "{response}"
        );
    }
}

#[tokio::test]
async fn a_body_of_50_megabytes_without_a_length_is_cut_off() {
    let site = limited(Limits::default()).await;
    let chunk = format!("{MEGABYTE:x}\r\n{}\r\n", " ".repeat(MEGABYTE));
    for path in ENDPOINTS {
        let socket = site.begin_post(path, "transfer-encoding: chunked\r\n").await;
        let (response, sent) = feed(socket, chunk.as_bytes(), 50, Duration::ZERO).await;
        assert!(response.starts_with("HTTP/1.1 413"), "{response}");
        assert!(sent < 50);
    }
}

#[tokio::test]
async fn a_body_of_exactly_the_limit_is_served() {
    let site = limited(Limits { request_bytes: 100, ..Limits::default() }).await;
    let ping = message(HANDSHAKE, "ping", json!({})).to_string();
    assert_eq!(site.post("/mcp", format!("{ping:100}")).answer().await.status, 200);
    assert_eq!(site.post("/mcp", format!("{ping:101}")).answer().await.status, 413);
}

#[tokio::test]
async fn a_body_that_trickles_is_refused_though_it_never_pauses_for_long() {
    let site =
        limited(Limits { request_timeout: Duration::from_millis(50), ..Limits::default() }).await;
    for path in ENDPOINTS {
        let socket = site.begin_post(path, "content-length: 100000\r\n").await;
        let (response, _) = feed(socket, b" ", 100_000, Duration::from_millis(5)).await;
        assert!(response.starts_with("HTTP/1.1 408"), "{response}");
    }
}

#[tokio::test]
async fn nesting_100_000_deep_is_refused_wherever_it_stands() {
    let site = limited(Limits::default()).await;
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    let within = |field| {
        format!(
            r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"greet","{field}":{deep}}}}}"#
        )
    };
    for body in [deep.clone(), within("arguments"), within("_meta"), within("unheard-of")] {
        for path in ENDPOINTS {
            let answer = site.post(path, &body).answer().await;
            assert_eq!(answer.error().1, -32600);
            assert!(answer.body.contains("nested too deeply"));
        }
    }
}

#[tokio::test]
async fn brackets_inside_a_string_are_not_nesting() {
    let site = limited(Limits::default()).await;
    let name = format!("\"{}", "[{".repeat(200));
    assert_eq!(
        site.call("greet", json!({ "name": name })).answer().await.text(),
        format!("Hello, {name}!")
    );
}

#[tokio::test]
async fn open_streams_leave_the_places_of_calls_free() {
    let site = limited(Limits { calls_in_flight: 1, open_streams: 100, ..Limits::default() }).await;
    let mut streams = Vec::new();
    for revision in BOTH.repeat(50) {
        streams.push(site.listen(revision).events().await);
    }
    assert_eq!(site.greet().answer().await.text(), "Hello, you!");
}

#[tokio::test]
async fn a_stream_beyond_the_limit_gets_503_until_another_closes() {
    let site = limited(Limits { open_streams: 1, ..Limits::default() }).await;
    let first = site.listen(STATELESS).events().await;
    for revision in BOTH {
        let answer = site.listen(revision).answer().await;
        assert_eq!((answer.status, answer.header("retry-after")), (503, Some("1")));
    }
    drop(first);
    soon(async { while site.listen(HANDSHAKE).send().await.unwrap().status() != 200 {} }).await;
}

#[tokio::test]
async fn a_client_that_stops_reading_holds_up_neither_reloads_nor_other_clients() {
    let site = limited(Limits::default()).await;
    // A body that is never polled is a socket whose buffers are full from the start.
    let request = Request::get("/mcp").header("accept", "text/event-stream").body(Body::empty());
    let stalled = site.server.clone().oneshot(request.unwrap()).await.unwrap();
    assert_eq!(stalled.status(), 200);

    let mut reader = site.listen(HANDSHAKE).events().await;
    for _ in 0..200 {
        soon(site.server.catalog().reload()).await.unwrap();
        reader.next().await.unwrap();
    }
    assert_eq!(site.server.catalog().generation(), 201);
}

#[tokio::test]
async fn large_arguments_pass_through_invoke_tool_unchanged() {
    let app = App::new();
    app.add_member(
        "echo",
        json!({ "type": "object", "properties": { "text": { "type": "string" } } }),
    );
    let site = serve(
        app.open()
            .listing(sezzlee::Listing::Search)
            .limits(Limits { result_text_bytes: 2 * MEGABYTE, ..Limits::default() }),
    )
    .await;
    let arguments = json!({ "text": "x".repeat(MEGABYTE) });
    let call = site.call("invoke_tool", json!({ "name": "echo", "arguments": arguments }));
    assert!(call.answer().await.text_as_json()["body"] == arguments);
}
