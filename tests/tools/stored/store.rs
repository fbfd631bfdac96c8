//! Whose a handle is, how long it lasts, and what happens when the store fails.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use axum::routing::post;
use serde_json::{Value, json};
use sezzlee::{Caller, Limits, Listing, Store, ToolSpec};
use tokio::time::sleep;

use super::{JSON, Scripted, TEXT, handle_of, rows};
use crate::{
    app::{App, assert_mentions, builder},
    shared_store::{Health, SharedStore},
};

impl Scripted {
    fn as_caller(&self, id: &str) -> Self {
        Self { app: self.app.as_caller(Caller::new(id)), script: self.script.clone() }
    }
}

#[tokio::test]
async fn the_notice_has_the_headers_an_outline_a_sample_and_a_call_that_works() {
    for listing in [Listing::Direct, Listing::Search] {
        let server = Scripted::with(|builder| builder.listing(listing)).await;
        let body = json!({ "count": 5000, "rows": rows(5000) });
        server.answer(([("content-type", JSON), ("link", "</2>; rel=next")], body.to_string()));
        let notice = server.app.error("change", "{}", "response_too_large").await;
        assert_mentions(&notice["message"], &["was applied"]);
        assert_eq!(notice["headers"], json!({ "link": "</2>; rel=next" }));
        assert_eq!(notice["body"]["rows"][0], "5000 items like");
        assert_eq!(notice["sample"]["rows"][0], body["rows"][0]);

        let next = &notice["next"];
        let page = server
            .app
            .client
            .call(next["name"].as_str().unwrap(), &next["arguments"])
            .await
            .unwrap()
            .json();
        assert_eq!((&page["body"][0], &page["total"]), (&body["rows"][0], &json!(5000)));
        assert_eq!(page["nextOffset"], page["body"].as_array().unwrap().len());
    }
}

#[tokio::test]
async fn headers_that_are_too_long_for_the_notice_come_with_the_pages() {
    let (server, link) = (Scripted::new().await, format!("</{}>", "a".repeat(6000)));
    server.answer(([("content-type", JSON), ("link", &link)], rows(5000).to_string()));
    let result = server.app.call("fetch", "{}").await;
    assert!(result.text().len() <= 4000);
    assert_eq!(server.read(&result.handle().unwrap(), json!({})).await["link"], link);
}

#[tokio::test(start_paused = true)]
async fn a_handle_is_good_for_its_caller_while_the_tool_is_visible_for_fifteen_minutes() {
    let is_visible = Arc::new(AtomicBool::new(true));
    let switch = Arc::clone(&is_visible);
    let anonymous =
        Scripted::with(|builder| builder.visibility(move |_, _, _| switch.load(Relaxed))).await;
    let (ann, bob) = (anonymous.as_caller("ann"), anonymous.as_caller("bob"));
    let handle = ann.store(JSON, rows(5000)).await;
    let unknown = ann.read(&"0".repeat(32), Value::Null).await;
    assert_eq!(unknown["error"], "result_unavailable");

    sleep(Duration::from_secs(899)).await;
    assert_eq!(ann.read(&handle, Value::Null).await["total"], 5000);
    assert_eq!(bob.read(&handle, Value::Null).await, unknown);
    assert_eq!(anonymous.read(&handle, Value::Null).await, unknown);
    assert_eq!(ann.read("../body", Value::Null).await, unknown);
    is_visible.store(false, Relaxed);
    assert_eq!(ann.read(&handle, Value::Null).await, unknown);
    is_visible.store(true, Relaxed);
    sleep(Duration::from_secs(2)).await;
    assert_eq!(ann.read(&handle, Value::Null).await, unknown);
}

#[tokio::test(start_paused = true)]
async fn a_full_store_says_so_keeps_its_promises_and_leaves_room_for_others() {
    let limits = Limits { store_bytes: 1_000_000, ..Limits::default() };
    let server = Scripted::with(|builder| builder.limits(limits)).await;
    let (ann, bob, text) = (server.as_caller("ann"), server.as_caller("bob"), "x".repeat(100_000));
    let mut handles = Vec::new();
    for _ in 0..7 {
        handles.push(ann.store(TEXT, &text).await);
    }
    let refused = ann.notice("change", TEXT, &text).await;
    assert_mentions(&refused["message"], &["was applied", "store is full"]);
    assert!(
        refused["sample"].is_string() && refused["handle"].is_null() && refused["next"].is_null()
    );
    assert!(ann.app.client.follow(&handles[0]).await.unwrap() == text);
    bob.store(TEXT, &text).await;

    sleep(Duration::from_secs(901)).await;
    assert!(ann.notice("fetch", TEXT, text.repeat(11)).await["handle"].is_null());
    ann.store(TEXT, text.repeat(7)).await;
}

#[tokio::test(start_paused = true)]
async fn a_store_that_fails_costs_no_plain_call_and_loses_no_word_of_a_write() {
    let store = SharedStore::default();
    let server = Scripted::with(|builder| builder.store(store.clone())).await;
    let handle = server.store(JSON, rows(5000)).await;
    for health in [Health::Down, Health::Hanging, Health::Panicking] {
        store.set(health);
        let requests = store.requests.load(Relaxed);
        server.answer("plain");
        assert_eq!(server.app.text("change", "{}").await, "plain");
        let part = server.select("fetch", JSON, rows(5000), json!({ "limit": 1 })).await;
        assert_eq!((&part["body"], store.requests.load(Relaxed)), (&rows(1), requests));

        let notice = server.notice("change", JSON, rows(5000)).await;
        assert_mentions(&notice["message"], &["was applied", "store is unavailable"]);
        assert!(notice["sample"][0]["id"] == 0 && notice["handle"].is_null());
        let refusal = server.read(&handle, Value::Null).await;
        assert_eq!(
            (&refusal["error"], &refusal["retryable"]),
            (&json!("backend_unavailable"), &json!(true))
        );
        assert!(!format!("{notice}{refusal}").contains("hunter2"));
    }
    store.set(Health::Up);
    assert_eq!(server.read(&handle, Value::Null).await["total"], 5000);
}

#[tokio::test]
async fn another_replica_reads_a_handle_unless_it_hides_other_fields() {
    let store = SharedStore::default();
    let replica = async |spec: fn(ToolSpec) -> ToolSpec| {
        let router =
            axum::Router::new().route("/stored/rows", post(async || axum::Json(rows(5000))));
        let tool = ToolSpec::route("POST /stored/rows", "stored_rows", "Lists rows.");
        App::built(builder(router).store(store.clone()).tool(spec(tool))).await
    };
    let handle = replica(|spec| spec).await.call("stored_rows", "{}").await.handle().unwrap();
    assert!(replica(|spec| spec).await.client.follow(&handle).await.unwrap() == rows(5000));
    let stricter = replica(|spec| spec.hide_output("name").unchecked_names(true)).await;
    assert_mentions(stricter.client.follow(&handle).await.unwrap_err(), &["result_unavailable"]);
}

/// Replicas of two releases share a store during a deploy, so these bytes must stay readable.
#[tokio::test]
async fn records_of_format_one_are_written_and_read_as_saved() {
    const LABEL: &str = "{\"format\":1,\"caller\":\"ann\"}\n";
    let record = |state| {
        format!(r#"{LABEL}{{"tool":"fetch","redaction":"2d06800538d394c2","state":{state}}}"#)
    };
    let store = SharedStore::default();
    let server = Scripted::with(|builder| builder.store(store.clone())).await.as_caller("ann");

    let text = "x".repeat(40_000);
    let handle = handle_of(&server.notice("fetch", TEXT, &text).await);
    assert_eq!(
        store.values(&format!("sezzlee:result:{handle}")),
        [record(r#"{"ready":{"form":"text","bytes":40000,"head":null}}"#)]
    );
    assert!(store.values(&format!("sezzlee:body:{handle}")) == [format!("{LABEL}{text}")]);

    let ready = record(r#"{"ready":{"form":"json","bytes":3,"head":{"status":201,"etag":"v1"}}}"#);
    let saved = [
        (ready.clone(), "", json!({ "status": 201, "etag": "v1", "body": [7], "total": 1 })),
        (record(r#""pending""#), "/error", json!("result_pending")),
        (record(r#"{"failed":{"error":"conflict"}}"#), "", json!({ "error": "conflict" })),
        (ready.replace("\"format\":1", "\"format\":2"), "/error", json!("result_unavailable")),
        (format!("{LABEL}{{"), "/error", json!("result_unavailable")),
    ];
    for (index, (record, pointer, expected)) in saved.into_iter().enumerate() {
        let handle = format!("{index:032}");
        for (kind, saved) in [("result", record), ("body", format!("{LABEL}[7]"))] {
            let key = format!("sezzlee:{kind}:{handle}");
            store.put(&key, saved.into(), Duration::from_secs(60)).await.unwrap();
        }
        assert_eq!(server.read(&handle, Value::Null).await.pointer(pointer), Some(&expected));
    }
}

#[tokio::test]
async fn no_tool_of_the_app_can_take_the_name_read_result() {
    let router = axum::Router::new().route("/stored/own", post(async || ""));
    let own = ToolSpec::route("POST /stored/own", "read_result", "Reads a result.");
    let error = builder(router).listing(Listing::Direct).tool(own).build().await.unwrap_err();
    assert_mentions(error, &["name_collision", "read_result", "rename"]);
}
