//! Collecting a write that outlives its deadline, on tokio's paused clock.

use std::time::Duration;

use axum::{Json, body::Body, http::StatusCode};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{Scripted, handle_of, rows};
use crate::{
    app::assert_mentions,
    shared_store::{Health, SharedStore},
};

async fn wait(seconds: u64) {
    sleep(Duration::from_secs(seconds)).await;
}

impl Scripted {
    async fn time_out(&self, tool: &str) -> String {
        handle_of(&self.app.error(tool, "{}", "invoke_timeout").await)
    }
}

#[tokio::test(start_paused = true)]
async fn its_handle_gives_pending_and_later_the_outcome() {
    let server = Scripted::new().await;
    let made = Json(json!({ "id": 7, "secret": "hunter2" }));
    server.answer((StatusCode::CREATED, [("location", "/jobs/7")], made));
    let handle = server.time_out("change_slowly").await;
    let pending = server.read(&handle, Value::Null).await;
    assert_eq!(
        (&pending["error"], &pending["retryable"]),
        (&json!("result_pending"), &json!(true))
    );
    wait(31).await;
    let outcome = json!({ "status": 201, "location": "/jobs/7", "body": { "id": 7 } });
    assert_eq!(server.read(&handle, Value::Null).await, outcome);
    wait(890).await;
    assert_eq!(server.read(&handle, Value::Null).await, outcome);
}

#[tokio::test(start_paused = true)]
async fn the_outcome_may_be_large_empty_a_picture_or_an_error() {
    let server = Scripted::new().await;
    let outcome = async || {
        let handle = server.time_out("change_slowly").await;
        server.app.server.calls_finished().await;
        (server.app.client.read_result(&handle, ()).await.unwrap(), handle)
    };
    server.answer(Json(rows(5000)));
    assert!(server.app.client.follow(&outcome().await.1).await.unwrap() == rows(5000));
    server.answer(StatusCode::NO_CONTENT);
    assert_eq!(outcome().await.0.text(), r#"{"status":204,"body":null}"#);
    server.answer(([("content-type", "image/png")], "hi"));
    assert_eq!(outcome().await.0.content()[1]["data"], "aGk=");
    server.answer((StatusCode::CONFLICT, Json(json!({ "why": "stale", "secret": 1 }))));
    let (conflict, _) = outcome().await;
    assert_eq!(conflict.error_code(), Some(sezzlee::ErrorCode::Conflict));
    assert_eq!(conflict.json()["body"], json!({ "why": "stale" }));
    // Without a script, the handler panics.
    assert!(outcome().await.0.json()["reference"].is_string());
}

#[tokio::test(start_paused = true)]
async fn a_body_that_the_deadline_cuts_in_two_is_collected_whole() {
    let server = Scripted::new().await;
    let slowly = |lines: usize| {
        Body::from_stream(stream::iter(0..lines).then(async |line| {
            wait(20).await;
            Ok::<_, std::io::Error>(format!("{line}\n"))
        }))
    };
    server.answer(slowly(4));
    let handle = server.time_out("change").await;
    assert_eq!(server.app.client.follow(&handle).await.unwrap(), "0\n1\n2\n3\n");

    server.answer(slowly(usize::MAX));
    let handle = server.time_out("change").await;
    wait(301).await;
    assert_mentions(server.read(&handle, Value::Null).await, &["invoke_timeout", "was applied"]);
}

#[tokio::test(start_paused = true)]
async fn the_outcome_waits_out_a_short_outage_and_no_handle_is_given_during_one() {
    let store = SharedStore::default();
    let server = Scripted::with(|builder| builder.store(store.clone())).await;
    server.answer("done");
    let handle = server.time_out("change_slowly").await;
    store.set(Health::Down);
    wait(40).await;
    store.set(Health::Up);
    assert_eq!(server.app.client.follow(&handle).await.unwrap(), "done");

    store.set(Health::Down);
    server.answer("done");
    let error = server.app.error("change_slowly", "{}", "invoke_timeout").await;
    assert_mentions(&error["message"], &["may have been applied", "store is unavailable"]);
    assert!(error["handle"].is_null());
    server.app.server.calls_finished().await;
    assert!(server.script.0.lock().unwrap().is_none(), "the write has run to its end");
}
