//! What every agent protocol shares: who is let in, what they see, and how a tool is called.

mod access;
mod endpoint;
mod http;
mod oauth;
mod origin;

use std::sync::Arc;

pub(crate) use access::{Access, Authenticated, Visit};
pub(crate) use endpoint::{Endpoint, Responding};
pub(crate) use http::{Challenge, Refusal, json_response};
pub use oauth::ResourceMetadata;
pub(crate) use origin::{Origins, SESSION_ID};
use sezzlee_runtime::{
    Limits, Tool,
    catalog::Catalog,
    excerpt,
    invoke::{Call, CallOptions, Invoker, Outcome},
};
use tracing::field::Empty;

use crate::jsonrpc::Id;

pub(crate) struct Agent {
    pub(crate) catalog: Catalog,
    pub(crate) invoker: Invoker,
    pub(crate) access: Access,
    pub(crate) limits: Limits,
}

/// The message that asked for a call, as its span names it.
#[derive(Clone, Copy)]
pub(crate) struct Occasion<'a> {
    pub(crate) method: &'static str,
    pub(crate) id: Id<'a>,
    /// `None` for a protocol other than MCP.
    pub(crate) mcp_revision: Option<&'static str>,
}

impl Agent {
    /// A hidden tool is not found, exactly as one that never existed.
    pub(crate) fn find(&self, name: &str, visit: &Visit) -> Option<Arc<Tool>> {
        self.catalog.tool(name).filter(|tool| self.access.shows(tool, visit))
    }

    pub(crate) async fn call(
        &self,
        tool: &Arc<Tool>,
        arguments: Option<&str>,
        options: CallOptions<'_>,
        visit: &Visit,
        occasion: Occasion<'_>,
    ) -> Outcome {
        let caller = visit.caller.as_ref();
        let span = tracing::info_span!(
            "tool_call",
            otel.name = format_args!("{} {}", occasion.method, tool.name()),
            otel.kind = "server",
            mcp.method.name = occasion.mcp_revision.map(|_| occasion.method),
            mcp.protocol.version = occasion.mcp_revision,
            jsonrpc.request.id = &*excerpt(occasion.id.as_json().trim_matches('"')),
            gen_ai.operation.name = "execute_tool",
            gen_ai.tool.name = tool.name(),
            enduser.id = caller.map(|caller| caller.id()),
            "error.type" = Empty,
            sezzlee.outcome = Empty,
            sezzlee.duration_ms = Empty,
        );
        self.invoker
            .invoke(Call { tool, arguments, caller, origin: &visit.request, options, span })
            .await
    }
}
