//! Slow handlers, on tokio's paused clock.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{
    body::Body,
    extract::{Path, State},
};
use sezzlee::{Limits, Router, routing::post};
use tokio::time::{sleep, timeout};

use crate::app::{App, assert_mentions, builder};

#[derive(Clone, Default)]
struct Steps(Arc<Mutex<Vec<&'static str>>>);

impl Steps {
    async fn two(&self, seconds: u64) {
        self.0.lock().unwrap().push("first");
        sleep(Duration::from_secs(seconds)).await;
        self.0.lock().unwrap().push("second");
    }

    fn taken(&self) -> Vec<&'static str> {
        self.0.lock().unwrap().clone()
    }
}

/// Reads in two steps.
#[sezzlee::tool(read_only, timeout_ms = 500)]
async fn slow_read(State(steps): State<Steps>, Path(seconds): Path<u64>) {
    steps.two(seconds).await;
}

/// Writes in two steps.
#[sezzlee::tool]
async fn slow_write(State(steps): State<Steps>, Path(seconds): Path<u64>) {
    steps.two(seconds).await;
}

/// Sends its head and then nothing.
#[sezzlee::tool(read_only)]
async fn stalled_body() -> Body {
    Body::from_stream(futures_util::stream::pending::<Result<String, std::io::Error>>())
}

/// Writes, and then sends a line each second for ever.
#[sezzlee::tool]
async fn endless_write() -> Body {
    Body::from_stream(futures_util::stream::unfold((), async |()| {
        sleep(Duration::from_secs(1)).await;
        Some((Ok::<_, std::io::Error>("tick\n"), ()))
    }))
}

async fn app(limits: Limits) -> (App, Steps) {
    let steps = Steps::default();
    let router: Router<Steps> = posts!(stalled_body, endless_write)
        .route("/r/{seconds}", post(slow_read))
        .route("/w/{seconds}", post(slow_write));
    (App::built(builder(router.with_state(steps.clone())).limits(limits)).await, steps)
}

#[tokio::test(start_paused = true)]
async fn a_deadline_stops_a_read_and_covers_its_body() {
    let (app, steps) = app(Limits::default()).await;
    assert_eq!(
        app.error("slow_read", r#"{"seconds":1}"#, "invoke_timeout").await["retryable"],
        true
    );
    sleep(Duration::from_secs(10)).await;
    assert_eq!(steps.taken(), ["first"]);
    assert_mentions(&app.error("stalled_body", "{}", "invoke_timeout").await["message"], &["30s"]);
}

#[tokio::test(start_paused = true)]
async fn a_write_runs_on_after_its_deadline_and_keeps_its_slot() {
    let (app, steps) = app(Limits { calls_in_flight: 1, ..Limits::default() }).await;
    let error = app.error("slow_write", r#"{"seconds":60}"#, "invoke_timeout").await;
    assert_mentions(&error["message"], &["may have been applied"]);
    assert_eq!(error["retryable"], false);
    assert_eq!(app.error("slow_read", r#"{"seconds":0}"#, "rate_limited").await["retryable"], true);

    app.server.calls_finished().await;
    assert_eq!(steps.taken(), ["first", "second"]);
    app.text("slow_read", r#"{"seconds":0}"#).await;
}

#[tokio::test(start_paused = true)]
async fn an_abandoned_write_finishes_unless_it_takes_five_more_minutes() {
    for (seconds, expected) in [(290, &["first", "second"][..]), (310, &["first"])] {
        let (app, steps) = app(Limits::default()).await;
        timeout(
            Duration::from_secs(1),
            app.call("slow_write", &format!(r#"{{"seconds":{seconds}}}"#)),
        )
        .await
        .unwrap_err();
        app.server.calls_finished().await;
        assert_eq!(steps.taken(), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn the_endless_bodies_of_abandoned_writes_do_not_keep_their_slots() {
    let (app, _) = app(Limits::default()).await;
    let calls = (0..1100).map(|_| timeout(Duration::from_secs(1), app.call("endless_write", "{}")));
    futures_util::future::join_all(calls).await;
    timeout(Duration::from_secs(10), app.server.calls_finished()).await.unwrap();
    app.text("slow_read", r#"{"seconds":0}"#).await;
}

#[tokio::test(start_paused = true)]
async fn a_write_that_has_answered_by_its_deadline_says_that_it_was_applied() {
    let (app, _) = app(Limits::default()).await;
    let error = app.error("endless_write", "{}", "invoke_timeout").await;
    assert_mentions(&error["message"], &["was applied", "do not repeat"]);
}
