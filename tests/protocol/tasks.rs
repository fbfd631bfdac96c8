//! Tasks: calls that run on after their answer.

use std::time::Duration;

use axum::{
    extract::{Path, State},
    http::StatusCode,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use sezzlee::{
    Ask, AskError, Caller, ErrorCode, Limits, Listing, Progress, Router, ServerBuilder, Store,
    routing::post,
    testing::{Answer, Client, Task},
};
use tokio::time::sleep;

use crate::{
    app::App,
    shared_store::{Health, SharedStore},
    wire::{Exchange, HANDSHAKE, STATELESS, serve},
};

#[derive(Deserialize, JsonSchema)]
struct Word {
    word: String,
}

/// Works for ten minutes, and then as its script says.
#[sezzlee::tool(task)]
#[sezzlee::tool(task, read_only, name = "reading_job")]
#[sezzlee::tool(task, confirm, name = "approved_job")]
#[sezzlee::tool(task, tags("admin"), name = "admin_job")]
#[sezzlee::tool(task, fill(script = claim("script")), name = "filled_job")]
#[sezzlee::tool(task = "required", name = "required_job")]
async fn job(
    State(app): State<App>,
    ask: Ask,
    progress: Progress,
    Path(script): Path<String>,
) -> Result<(StatusCode, String), AskError> {
    progress.report_with_message(1.0, None, "halfway");
    sleep(Duration::from_secs(600)).await;
    let text = match script.as_str() {
        "asking" => {
            ask.form::<Word>("a", "A?").await?.word + &ask.form::<Word>("a", "A?").await?.word
        }
        "large" => "x".repeat(100_000),
        "failing" => return Ok((StatusCode::CONFLICT, "no".into())),
        "crashing" => panic!("a bug"),
        _ => format!("cancelled: {}", progress.is_cancelled()),
    };
    app.note("finished");
    Ok((StatusCode::OK, text))
}

fn builder(app: &App) -> ServerBuilder {
    app.guarding(Router::new().route("/job/{script}", post(job)).with_state(app.clone()))
}

async fn ann(builder: ServerBuilder) -> Client {
    Client::new(&builder.build().await.unwrap()).caller(Caller::new("ann"))
}

fn script(script: &str) -> Value {
    json!({ "script": script })
}

async fn after(seconds: u64, task: &Task) -> Value {
    sleep(Duration::from_secs(seconds)).await;
    task.get().await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_task_outlives_the_deadline_of_a_call_and_any_replica_tells_its_own_caller_of_it() {
    let (app, store) = (App::new(), SharedStore::default());
    let (one, other) =
        (ann(builder(&app).store(store.clone())).await, ann(builder(&app).store(store)).await);
    let task = other.task(one.start_task("job", script("plain")).await.unwrap().id());
    let working = after(300, &task).await;
    assert_eq!(
        (&working["status"], &working["statusMessage"]),
        (&json!("working"), &json!("halfway"))
    );

    let stranger = other.clone().caller(Caller::new("bob")).task(task.id());
    assert_eq!(
        stranger.get().await.unwrap_err(),
        other.task(&"0".repeat(32)).get().await.unwrap_err()
    );
    assert_eq!(stranger.cancel().await.unwrap_err().code(), Some(-32602));

    assert_eq!(after(301, &task).await["result"]["content"][0]["text"], "cancelled: false");
    assert_eq!(after(890, &task).await["status"], "completed");
    sleep(Duration::from_secs(20)).await;
    assert_eq!(task.get().await.unwrap_err().code(), Some(-32602));
}

#[tokio::test(start_paused = true)]
async fn an_error_completes_a_task_and_only_a_panic_fails_it() {
    let client = ann(builder(&App::new()).listing(Listing::Search)).await;
    let invocation = json!({ "name": "job", "arguments": script("failing") });
    let failing = client.start_task("invoke_tool", invocation).await.unwrap();
    let crashing = client.start_task("job", script("crashing")).await.unwrap();
    let large = client.start_task("job", script("large")).await.unwrap();

    let crashed = after(601, &crashing).await;
    assert_eq!((&crashed["status"], &crashed["error"]["code"]), (&json!("failed"), &json!(-32603)));
    assert!(
        !crashed.to_string().contains("a bug")
            && crashed.to_string().contains("may have been applied")
    );
    assert_eq!(failing.result().await.unwrap().error_code(), Some(ErrorCode::Conflict));
    let handle = large.result().await.unwrap().handle().unwrap();
    assert_eq!(client.follow(&handle).await.unwrap(), "x".repeat(100_000));
}

#[tokio::test(start_paused = true)]
async fn a_cancellation_stops_a_read_or_a_wait_and_is_only_told_to_a_write() {
    let (app, store) = (App::new(), SharedStore::default());
    let one = ann(builder(&app).store(store.clone())).await.answering(|_| Answer::Decline);
    let other = ann(builder(&app).store(store)).await;
    let start =
        async |tool, name| other.task(one.start_task(tool, script(name)).await.unwrap().id());
    let (read, write, asking) = (
        start("reading_job", "plain").await,
        start("job", "plain").await,
        start("job", "asking").await,
    );
    read.cancel().await.unwrap();
    write.cancel().await.unwrap();
    assert_eq!(after(2, &read).await["status"], "cancelled");
    assert_eq!(after(0, &write).await["status"], "working");

    assert_eq!(after(600, &asking).await["status"], "input_required");
    asking.cancel().await.unwrap();
    assert_eq!(after(2, &asking).await["status"], "cancelled");
    assert_eq!(write.result().await.unwrap().text(), "cancelled: true");
    assert_eq!(app.steps(), ["finished"]);
}

#[tokio::test(start_paused = true)]
async fn a_task_is_approved_before_it_begins_and_answered_on_another_replica() {
    let (app, store) = (App::new(), SharedStore::default());
    let approving = ann(builder(&app).store(store.clone())).await.answering(|_| Answer::Approve);
    let filling =
        ann(builder(&app).store(store)).await.answering(|_| Answer::Accept(json!({ "word": "w" })));
    let refused = approving
        .clone()
        .answering(|_| Answer::Decline)
        .start_task("approved_job", script("asking"))
        .await;
    assert!(refused.unwrap_err().body().contains("declined"));

    let task =
        filling.task(approving.start_task("approved_job", script("asking")).await.unwrap().id());
    assert_eq!(after(601, &task).await["inputRequests"].as_object().unwrap().len(), 1);
    assert_eq!(task.result().await.unwrap().text(), "ww");
    assert_eq!(app.steps(), ["finished"]);
}

#[tokio::test(start_paused = true)]
async fn a_task_whose_replica_falls_silent_fails_and_says_whether_it_may_have_written() {
    let (app, store) = (App::new(), SharedStore::default());
    let dying = store.connection();
    let (one, other) =
        (ann(builder(&app).store(dying.clone())).await, ann(builder(&app).store(store)).await);
    let write = other.task(one.start_task("job", script("plain")).await.unwrap().id());
    let read = other.task(one.start_task("reading_job", script("plain")).await.unwrap().id());
    dying.set(Health::Down);
    let failed = after(16, &write).await;
    assert_eq!(failed["status"], "failed");
    assert!(failed["error"]["message"].as_str().unwrap().contains("may have been applied"));
    assert!(after(0, &read).await["statusMessage"].as_str().unwrap().contains("changed nothing"));

    let refused = one.start_task("job", script("plain")).await.unwrap_err();
    assert!(refused.body().contains("did not start"), "{refused}");
}

#[tokio::test(start_paused = true)]
async fn bad_arguments_and_too_many_tasks_begin_none() {
    let app = App::new();
    let server = builder(&app)
        .limits(Limits { running_tasks: 1, ..Limits::default() })
        .build()
        .await
        .unwrap();
    let client = Client::new(&server).caller(Caller::new("ann"));
    assert!(
        client.start_task("job", json!({})).await.unwrap_err().body().contains("validation_failed")
    );
    let task = client.start_task("job", script("plain")).await.unwrap();
    assert!(
        client
            .start_task("job", script("plain"))
            .await
            .unwrap_err()
            .body()
            .contains("rate_limited")
    );
    server.calls_finished().await;
    assert_eq!(task.get().await.unwrap()["status"], "completed");
}

#[tokio::test(start_paused = true)]
async fn without_the_extension_the_call_gives_a_handle_even_for_a_read() {
    let client = ann(builder(&App::new())).await;
    for tool in ["job", "reading_job"] {
        let late = client.call(tool, script("plain")).await.unwrap();
        assert_eq!(late.error_code(), Some(ErrorCode::InvokeTimeout));
        assert_eq!(client.follow(&late.handle().unwrap()).await.unwrap(), "cancelled: false");
    }
}

#[tokio::test]
async fn the_extension_is_declared_and_demanded_only_where_it_is_needed() {
    let app = App::new();
    let discover = async |builder| {
        let request = serve(builder).await.mcp(STATELESS, "server/discover", json!({}));
        request.bearer_auth("token-ann").answer().await.result()["capabilities"].clone()
    };
    assert_eq!(discover(app.guarded()).await, json!({ "tools": { "listChanged": true } }));
    assert_eq!(
        discover(builder(&app)).await["extensions"],
        json!({ "io.modelcontextprotocol/tasks": {} })
    );

    let site = serve(builder(&app)).await;
    let send = |revision, method, params| {
        site.mcp(revision, method, params).bearer_auth("token-ann").answer()
    };
    let required = json!({ "name": "required_job", "arguments": script("plain") });
    assert_eq!(send(STATELESS, "tools/call", required.clone()).await.error(), (400, -32021));
    assert!(send(HANDSHAKE, "tools/call", required).await.text().contains("only as a task"));
    assert_eq!(send(STATELESS, "tasks/get", json!({ "taskId": "1" })).await.error(), (400, -32021));
    assert_eq!(send(HANDSHAKE, "tasks/get", json!({ "taskId": "1" })).await.error(), (200, -32601));
}

#[tokio::test]
async fn a_saved_task_of_the_first_format_is_read_while_its_tool_is_visible() {
    const ID: &str = "0123456789abcdef0123456789abcdef";
    let store = SharedStore::default();
    let client = ann(builder(&App::new()).store(store.clone())).await;
    for (tool, is_visible) in [("job", true), ("admin_job", false)] {
        let saved = format!(
            "{}\n{{\"tool\":\"{tool}\",{}}}",
            r#"{"format":1,"caller":"ann"}"#,
            r#""redaction":"2d06800538d394c2","setting":"bd318f753121fa8d1b5a27c9b963c7ea","is_read_only":false,"created_at":0,"updated_at":1500,"state":{"completed":{"content":[]}}"#
        );
        store
            .put(&format!("sezzlee:task:{ID}"), saved.into(), Duration::from_secs(60))
            .await
            .unwrap();
        let updated_at = client.task(ID).get().await.ok().map(|task| task["lastUpdatedAt"].clone());
        assert_eq!(updated_at, is_visible.then(|| json!("1970-01-01T00:00:01.500Z")));
    }
}

#[tokio::test(start_paused = true)]
async fn a_task_is_unknown_to_its_caller_under_another_tenants_claim() {
    let client = ann(builder(&App::new())).await;
    let under = |claim| client.clone().caller(Caller::new("ann").with_claim("script", claim));
    let task = under("north").start_task("filled_job", json!({})).await.unwrap();
    assert_eq!(under("south").task(task.id()).get().await.unwrap_err().code(), Some(-32602));
    assert_eq!(task.get().await.unwrap()["status"], "working");
}

#[tokio::test(start_paused = true)]
async fn a_task_can_be_answered_and_cancelled_while_the_store_is_full() {
    let limits = Limits { store_bytes: 64 << 10, caller_share_percent: 100, ..Limits::default() };
    let client = ann(builder(&App::new()).limits(limits)).await.answering(|_| Answer::Decline);
    let asking = client.start_task("job", script("asking")).await.unwrap();
    assert_eq!(after(601, &asking).await["status"], "input_required");
    let mut reads = Vec::new();
    while let Ok(read) = client.start_task("reading_job", script("plain")).await {
        reads.push(read);
    }
    for read in &reads {
        read.cancel().await.unwrap();
    }
    assert_eq!(after(2, reads.last().unwrap()).await["status"], "cancelled");
    assert_eq!(asking.result().await.unwrap().error_code(), Some(ErrorCode::Declined));
}

#[tokio::test(start_paused = true)]
async fn a_shutdown_stops_long_reads_and_tells_writes() {
    let (app, (stop, stopped)) = (App::new(), tokio::sync::oneshot::channel::<()>());
    let server = builder(&app).shutdown_on(stopped).build().await.unwrap();
    let client = Client::new(&server).caller(Caller::new("ann"));
    let read = client.start_task("reading_job", script("plain")).await.unwrap();
    let write = client.start_task("job", script("plain")).await.unwrap();
    assert!(client.call("reading_job", script("plain")).await.unwrap().handle().is_some());
    stop.send(()).unwrap();
    sleep(Duration::from_secs(1)).await;
    server.calls_finished().await;
    assert_eq!(read.get().await.unwrap()["status"], "cancelled");
    assert_eq!(write.result().await.unwrap().text(), "cancelled: true");
    assert_eq!(app.steps(), ["finished"]);
}

#[tokio::test]
async fn stdio_ends_with_its_input_though_a_task_is_reading() {
    let mut pipe = crate::pipe::Pipe::to(builder(&App::new())).await;
    let tasks = json!({ "extensions": { "io.modelcontextprotocol/tasks": {} } });
    let meta = json!({ "io.modelcontextprotocol/clientCapabilities": tasks });
    let call = json!({ "name": "reading_job", "arguments": script("plain"), "_meta": meta });
    pipe.send(crate::wire::message(STATELESS, "tools/call", call)).await;
    assert_eq!(pipe.receive().await["result"]["resultType"], "task");
    assert!(pipe.close().await.is_empty());
}

/// Holds its thread until it is cancelled.
#[sezzlee::tool(task)]
async fn blocking_job(progress: Progress) -> &'static str {
    let began = std::time::Instant::now();
    while !progress.is_cancelled() && began.elapsed().as_secs() < 30 {
        tokio::task::block_in_place(|| std::thread::sleep(Duration::from_millis(10)));
    }
    if progress.is_cancelled() { "told" } else { "never told" }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_handler_that_blocks_still_gets_its_task_and_its_cancellation() {
    let client = ann(App::new().guarding(Router::new().route("/block", post(blocking_job)))).await;
    let task = client.start_task("blocking_job", json!({})).await.unwrap();
    task.cancel().await.unwrap();
    assert_eq!(task.result().await.unwrap().text(), "told");
}

#[tokio::test]
async fn the_time_of_a_tasks_last_update_never_goes_back() {
    let site = serve(builder(&App::new())).await;
    let send = async |method, mut params: Value| {
        params["_meta"]["io.modelcontextprotocol/clientCapabilities"] =
            json!({ "extensions": { "io.modelcontextprotocol/tasks": {} } });
        site.mcp(STATELESS, method, params).bearer_auth("token-ann").answer().await.result().clone()
    };
    let created = send("tools/call", json!({ "name": "job", "arguments": script("plain") })).await;
    let polled = send("tasks/get", json!({ "taskId": created["taskId"] })).await;
    assert!(
        created["lastUpdatedAt"].as_str().unwrap() <= polled["lastUpdatedAt"].as_str().unwrap()
    );
}
