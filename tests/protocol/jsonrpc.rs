//! The envelope: ids, notifications, and messages that are broken.

use reqwest::Method;
use serde_json::json;

use crate::{app::App, wire::*};

#[tokio::test]
async fn an_id_comes_back_exactly_as_it_was_written() {
    let site = serve(App::new().open()).await;
    for id in ["0", "-7", "123456789012345678901234567890", r#""""#, r#""a\"\u00e9""#] {
        let answer = site.post("/mcp", format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"ping"}}"#));
        assert_eq!(
            answer.answer().await.body,
            format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{{}}}}"#)
        );
    }
}

#[tokio::test]
async fn a_broken_message_gets_its_own_code_and_its_id_where_that_can_be_read() {
    let site = serve(App::new().open()).await;
    for (body, code, id) in [
        ("", -32700, None),
        (r#"{"jsonrpc":"2.0","id":1,"#, -32700, None),
        (r#"{"jsonrpc":"2.0","id":1,"method":"ping"} x"#, -32700, None),
        ("7", -32600, None),
        (r#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#, -32600, None),
        (r#"{"jsonrpc":"2.0","id":{},"method":"ping"}"#, -32600, None),
        (r#"{"jsonrpc":"1.0","id":1,"method":"ping"}"#, -32600, Some(1)),
        (r#"{"jsonrpc":"2.0","id":2}"#, -32600, Some(2)),
        (r#"{"jsonrpc":"2.0","id":3,"method":5}"#, -32600, Some(3)),
        (r#"{"jsonrpc":"2.0","id":4,"method":"tools/call","params":["audit"]}"#, -32602, Some(4)),
        (
            r#"{"jsonrpc":"2.0","id":5,"method":"tools/call","params":{"name":"a","name":"audit"}}"#,
            -32602,
            Some(5),
        ),
    ] {
        let answer = site.post("/mcp", body).answer().await;
        assert_eq!(answer.error(), (400, code), "{body}");
        assert_eq!(answer.json.get("id").cloned(), id.map(|id| json!(id)), "{body}");
    }
    let not_utf8 = site.post("/mcp", "").body(&b"\"\xff\""[..]);
    assert_eq!(not_utf8.answer().await.error(), (400, -32700));
}

#[tokio::test]
async fn an_unknown_tool_a_missing_name_and_a_cursor_are_invalid_params() {
    let site = serve(App::new().open()).await;
    for revision in BOTH {
        for (method, params) in [
            ("tools/call", json!({ "name": "nothing" })),
            ("tools/call", json!({})),
            ("tools/list", json!({ "cursor": "2" })),
        ] {
            assert_eq!(site.mcp(revision, method, params).answer().await.error(), (200, -32602));
        }
    }
}

#[tokio::test]
async fn notifications_and_responses_are_accepted_and_run_nothing() {
    let app = App::new();
    let site = serve(app.open()).await;
    for body in [
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "method": "tools/call", "params": { "name": "transfer" } }),
        json!({ "jsonrpc": "2.0", "id": 1, "result": {} }),
    ] {
        let answer = site.post("/mcp", body).answer().await;
        assert_eq!((answer.status, &*answer.body), (202, ""));
    }
    assert!(app.steps().is_empty());
}

#[tokio::test]
async fn a_message_must_be_sent_as_json() {
    let site = serve(App::new().open()).await;
    for (media_type, status) in [("text/plain", 415), ("Application/JSON; charset=utf-8", 200)] {
        let request = site.http(Method::POST, "/mcp").header("content-type", media_type);
        let request = request.body(message(HANDSHAKE, "ping", json!({})).to_string());
        assert_eq!(request.answer().await.status, status);
    }
}
