//! Batches, which revision 2025-03-26 alone has.

use serde_json::{Value, json};

use crate::{app::App, wire::*};

fn call(id: u32, name: &str, arguments: Value) -> Value {
    let params = json!({ "name": name, "arguments": arguments });
    json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params })
}

fn notification() -> Value {
    json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })
}

#[tokio::test]
async fn each_request_of_a_batch_is_answered_in_order() {
    let site = serve(App::new().open()).await;
    let list = json!({ "jsonrpc": "2.0", "id": 3, "method": "tools/list" });
    let batch = json!([
        call(1, "audit", json!({})),
        notification(),
        call(2, "nothing", json!({})),
        list,
        []
    ]);
    let answers = site.post("/mcp", batch).answer().await.json;
    assert_eq!(answers.as_array().unwrap().len(), 4);
    assert_eq!(answers[0]["result"]["content"][0]["text"], "audited");
    assert_eq!((&answers[1]["id"], &answers[1]["error"]["code"]), (&json!(2), &json!(-32602)));
    assert_eq!(answers[2]["result"]["tools"][0]["name"], "audit");
    assert_eq!(answers[3]["error"]["code"], -32600);
}

#[tokio::test]
async fn a_batch_of_notifications_is_accepted_without_a_body() {
    let site = serve(App::new().open()).await;
    let answer = site.post("/mcp", json!([notification(), notification()])).answer().await;
    assert_eq!((answer.status, &*answer.body), (202, ""));
}

#[tokio::test]
async fn a_batch_that_is_out_of_place_is_refused_before_any_of_it_runs() {
    let app = App::new();
    let site = serve(app.open()).await;
    let write = call(9, "transfer", json!({}));
    for (revision, batch) in [
        ("2025-06-18", json!([write])),
        (STATELESS, json!([write])),
        ("2025-03-26", json!([])),
        ("2025-03-26", json!(vec![&write; 65])),
        ("2025-03-26", json!([write, message(HANDSHAKE, "initialize", json!({}))])),
        ("2025-03-26", json!([write, message(STATELESS, "tools/list", json!({}))])),
    ] {
        let request = site.post("/mcp", batch).header("mcp-protocol-version", revision);
        assert_eq!(request.answer().await.error(), (400, -32600));
    }
    assert!(app.steps().is_empty());
}

#[tokio::test]
async fn a_batch_is_challenged_only_if_sending_it_again_repeats_nothing() {
    let site = serve(App::new().open()).await;
    let refused = |id| call(id, "refuse", json!({ "status": 401 }));
    let all = site.post("/mcp", json!([refused(1), refused(2)])).answer().await;
    assert_eq!((all.status, all.header("www-authenticate").is_some()), (401, true));

    let some = site.post("/mcp", json!([refused(1), call(2, "audit", json!({})), refused(3)]));
    let some = some.answer().await;
    assert_eq!((some.status, &some.json[0]["result"]["isError"]), (200, &json!(true)));
}

#[tokio::test]
async fn a_batch_stops_running_once_its_answers_are_too_large() {
    let limits = sezzlee::Limits { response_read_bytes: 100, ..Default::default() };
    let site = serve(App::new().open().limits(limits)).await;
    let batch =
        json!([{ "jsonrpc": "2.0", "id": 1, "method": "tools/list" }, call(2, "audit", json!({}))]);
    let answers = site.post("/mcp", batch).answer().await.json;
    assert!(answers[0]["result"]["tools"].is_array());
    assert_eq!((&answers[1]["id"], &answers[1]["error"]["code"]), (&json!(2), &json!(-32603)));
}
