//! The span of a call, after OpenTelemetry's conventions for MCP.

use sezzlee_runtime::{Caller, Tool, ToolKind, invoke::TraceContext, support::excerpt};
use tracing::{Span, field::Empty};

use crate::jsonrpc::Id;

/// The message that asked for a call.
pub(crate) struct RpcRequest<'a> {
    pub(crate) method: &'static str,
    pub(crate) id: &'a Id<'a>,
    /// `None` for a protocol other than MCP.
    pub(crate) mcp_revision: Option<&'static str>,
}

pub(super) fn of_call(
    tool: &Tool,
    caller: Option<&Caller>,
    rpc: &RpcRequest<'_>,
    trace: &TraceContext<'_>,
) -> Span {
    let parent = trace.traceparent.and_then(Traceparent::parse);
    let span = tracing::info_span!(
        "tool_call",
        otel.name = format_args!("{} {}", rpc.method, tool.name()),
        otel.kind = "server",
        otel.status_code = Empty,
        mcp.method.name = rpc.mcp_revision.is_some().then_some(rpc.method),
        mcp.protocol.version = rpc.mcp_revision,
        jsonrpc.request.id = &*excerpt(rpc.id.as_json().trim_matches('"')),
        gen_ai.operation.name = (tool.kind() == ToolKind::Tool).then_some("execute_tool"),
        gen_ai.tool.name = tool.name(),
        enduser.id = caller.map(Caller::id),
        "error.type" = Empty,
        sezzlee.traceparent = parent.map(tracing::field::display),
        sezzlee.outcome = Empty,
        sezzlee.duration_ms = Empty,
    );
    #[cfg(feature = "opentelemetry")]
    if let Some(parent) = parent {
        parent.adopt(&span, trace.tracestate);
    }
    span
}

/// A valid `traceparent` of W3C Trace Context.
#[derive(Clone, Copy)]
struct Traceparent {
    trace_id: u128,
    span_id: u64,
    flags: u8,
}

impl Traceparent {
    fn parse(text: &str) -> Option<Self> {
        let mut fields = text.split('-');
        let mut hex = |digits: usize| {
            let field = fields.next()?;
            let is_digit = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
            if field.len() != digits || !field.bytes().all(is_digit) {
                return None;
            }
            u128::from_str_radix(field, 16).ok()
        };
        let (version, trace_id, span_id, flags) = (hex(2)?, hex(32)?, hex(16)?, hex(2)?);
        // Only a later version may have further fields.
        let is_known = version != 0xff && (version > 0 || fields.next().is_none());
        let parent =
            Self { trace_id, span_id: span_id.try_into().ok()?, flags: flags.try_into().ok()? };
        (is_known && trace_id != 0 && span_id != 0).then_some(parent)
    }

    /// Makes this the parent of `span`, and links the span that would have been.
    #[cfg(feature = "opentelemetry")]
    fn adopt(self, span: &Span, state: Option<&str>) {
        use opentelemetry::{
            Context,
            trace::{SpanContext, TraceContextExt, TraceFlags},
        };
        use tracing_opentelemetry::OpenTelemetrySpanExt;

        /// W3C Trace Context lets a longer state be dropped.
        const STATE_BYTES: usize = 512;

        let state = state.filter(|state| state.len() <= STATE_BYTES);
        let remote = SpanContext::new(
            self.trace_id.into(),
            self.span_id.into(),
            TraceFlags::new(self.flags) & TraceFlags::SAMPLED,
            true,
            state.and_then(|state| state.parse().ok()).unwrap_or_default(),
        );
        // It fails only where the span is not exported.
        if span.set_parent(Context::new().with_remote_span_context(remote)).is_ok() {
            span.add_link(Span::current().context().span().span_context().clone());
        }
    }
}

impl std::fmt::Display for Traceparent {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "00-{:032x}-{:016x}-{:02x}", self.trace_id, self.span_id, self.flags)
    }
}
