//! The span of a call, and the `on_call` hook.

use serde_json::json;
use sezzlee::{Listing, ServerBuilder};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use crate::{app::App, log, wire::*};

/// Each record as `tool caller outcome status`.
async fn observed(builder: ServerBuilder) -> (Site, UnboundedReceiver<String>) {
    let (sender, records) = unbounded_channel();
    let builder = builder.on_call(move |call| {
        let caller = call.caller.map_or("-", |caller| caller.id());
        _ = sender.send(format!(
            "{} {caller} {} {:?}",
            call.tool.name(),
            call.outcome,
            call.status
        ));
    });
    (serve(builder).await, records)
}

fn closed_span(log: &str) -> &str {
    let closed: Vec<_> = log.lines().filter(|line| line.contains("close time.busy")).collect();
    assert_eq!(closed.len(), 1, "{log}");
    closed[0]
}

#[tokio::test]
async fn a_call_has_one_span_with_the_conventional_fields_around_its_handler() {
    let site = serve(App::new().guarded()).await;
    site.greet().bearer_auth("token-user").answer().await;
    let log = log::take();
    let span = closed_span(&log);
    for field in [
        "otel.name=tools/call greet",
        r#"mcp.method.name="tools/call""#,
        r#"mcp.protocol.version="2026-07-28""#,
        r#"jsonrpc.request.id="1""#,
        r#"gen_ai.tool.name="greet""#,
        r#"enduser.id="user""#,
        r#"sezzlee.outcome="success""#,
        "sezzlee.duration_ms=",
    ] {
        assert!(span.contains(field), "{field} is not in {span}");
    }
    assert!(!span.contains("error.type"));
    assert!(log.lines().any(|line| line.contains("tool_call{") && line.ends_with("greeting")));
}

#[tokio::test]
async fn a_span_names_the_error_and_never_arguments_or_credentials() {
    let site = serve(App::new().guarded()).await;
    for (name, arguments, expected) in [
        ("greet", json!({ "name": "private" }), r#"sezzlee.outcome="success""#),
        ("refuse", json!({ "status": "private" }), r#"error.type="validation_failed""#),
        ("greet", json!({ "private": 1 }), r#"error.type="unknown_argument""#),
    ] {
        site.call(name, arguments).bearer_auth("token-user").answer().await;
        let log = log::take();
        assert!(closed_span(&log).contains(expected), "{log}");
        assert!(!log.contains("private") && !log.contains("token-"), "{log}");
    }
}

#[tokio::test]
async fn the_hook_sees_each_call_once_whether_it_ran_or_was_refused() {
    let (site, mut records) = observed(App::new().guarded().listing(Listing::Search)).await;
    for (name, arguments, record) in [
        ("greet", json!({ "name": "you" }), "greet user success Some(200)"),
        ("invoke_tool", json!({ "name": "pretty" }), "pretty user success Some(200)"),
        ("refuse", json!({ "status": 409 }), "refuse user conflict Some(409)"),
        ("greet", json!({}), "greet user validation_failed None"),
        (
            "invoke_read_only_tool",
            json!({ "name": "transfer" }),
            "transfer user not_read_only None",
        ),
    ] {
        site.call(name, arguments).bearer_auth("token-user").answer().await;
        assert_eq!(records.try_recv().unwrap(), record);
    }
    site.get("/audit").answer().await;
    assert!(records.is_empty());
}

#[tokio::test]
async fn a_write_that_outlives_its_deadline_finishes_and_is_recorded_once() {
    let app = App::new();
    let (site, mut records) = observed(app.open()).await;
    let failure = site.call("late_transfer", json!({})).answer().await.text_as_json();
    assert_eq!(
        (&failure["error"], &failure["retryable"]),
        (&json!("invoke_timeout"), &json!(false))
    );
    app.open_gate();
    soon(site.server.calls_finished()).await;
    assert_eq!(app.steps(), ["debited", "credited"]);
    assert_eq!(records.try_recv().unwrap(), "late_transfer - invoke_timeout None");
    assert!(records.is_empty());
}

#[tokio::test]
async fn an_abandoned_read_is_recorded_as_cancelled_and_a_write_as_it_ended() {
    for (name, step, record) in [
        ("long_read", "read began", "long_read - cancelled None"),
        ("transfer", "debited", "transfer - success Some(200)"),
    ] {
        let app = App::new();
        let (site, mut records) = observed(crate::hanging_up::watched(&app)).await;
        crate::hanging_up::hang_up(&site, &app, name, step).await;
        app.open_gate();
        assert_eq!(soon(records.recv()).await.unwrap(), record);
        soon(site.server.calls_finished()).await;
        assert!(records.is_empty());
    }
}

#[tokio::test]
async fn a_hook_that_panics_does_not_cost_the_agent_its_answer() {
    let site = serve(App::new().open().on_call(|_| panic!("a bug"))).await;
    assert_eq!(site.greet().answer().await.text(), "Hello, you!");
}

#[tokio::test]
async fn a_span_has_the_status_error_exactly_if_its_call_failed() {
    let site = serve(App::new().open()).await;
    for (request, has_failed) in [
        (site.greet(), false),
        (site.call("greet", json!({})), true),
        (site.call("refuse", json!({ "status": 500 })), true),
    ] {
        request.answer().await;
        assert_eq!(closed_span(&log::take()).contains(r#"otel.status_code="ERROR""#), has_failed);
    }
}

#[tokio::test]
async fn several_hooks_all_run_and_each_sees_only_what_it_asked_for() {
    let (sender, seen) = std::sync::mpsc::channel();
    let hook = || {
        let sender = sender.clone();
        move |call: &sezzlee::CallRecord<'_>| sender.send(call.arguments.is_some()).unwrap()
    };
    let builder = crate::access::shop::Shop::default().trusting();
    let site = serve(builder.on_call(hook()).on_call_with_arguments(hook()).on_call(hook())).await;
    site.call("who", json!({})).answer().await;
    assert_eq!(Vec::from_iter(seen.try_iter()), [false, true, false]);
}
