//! The parent of a call's span, as OpenTelemetry sees it.

use opentelemetry::trace::{TraceContextExt, TraceId};
use serde_json::json;
use sezzlee::{Router, routing::get};
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::prelude::*;

use crate::{app::App, wire::*};

const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";

/// Tells the trace in which it runs.
#[sezzlee::tool(read_only)]
async fn own_trace() -> String {
    let context = tracing::Span::current().context();
    let span = context.span().span_context().clone();
    format!("{} {}", span.trace_id(), span.trace_state().header())
}

/// The trace id and the trace state that a handler sees, given this parent and the state `a=1`.
async fn trace_under(parent: &str) -> (String, String) {
    let router = Router::new().route("/trace", get(own_trace));
    let site = serve(App::new().builder(router).allow_anonymous()).await;
    let _exporting =
        tracing_subscriber::registry().with(tracing_opentelemetry::layer()).set_default();
    let meta = json!({ "traceparent": parent, "tracestate": "a=1" });
    let call = site.mcp(STATELESS, "tools/call", json!({ "name": "own_trace", "_meta": meta }));
    let answer = call.answer().await;
    assert_eq!(answer.result().get("isError"), None, "{answer:?}");
    let (id, state) = answer.text().split_once(' ').unwrap();
    (id.to_owned(), state.to_owned())
}

#[tokio::test]
async fn a_valid_traceparent_in_the_message_is_the_parent_of_the_calls_span() {
    let (id, state) = trace_under(&format!("00-{TRACE}-b7ad6b7169203331-01")).await;
    assert_eq!((&*id, &*state), (TRACE, "a=1"));
}

#[tokio::test]
async fn an_invalid_traceparent_is_ignored_with_its_state_and_the_call_runs() {
    for parent in
        [format!("00-{TRACE}-0000000000000000-01"), format!("ff-{TRACE}-b7ad6b7169203331-01")]
    {
        let (id, state) = trace_under(&parent).await;
        // The layer's default tracer makes no ids, so a span without a parent has none.
        assert_eq!((id, &*state), (TraceId::INVALID.to_string(), ""), "{parent}");
    }
}
