//! `completion/complete`.

use std::sync::Arc;

use serde::Serialize;
use sezzlee_runtime::{ErrorCode, Tool, ToolKind, errors::Failure};

use super::{
    call::{CallContext, unknown_prompt},
    render::{refusal_of, resource_not_found},
};
use crate::{
    access::Work,
    jsonrpc::Error,
    mcp::{
        Mcp,
        wire::{outbound::Outbound, request::CompleteRequest},
    },
};

/// The specification's limit.
const MAX_SUGGESTIONS: usize = 100;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Suggestions<'a> {
    values: &'a [String],
    total: usize,
    has_more: bool,
}

impl Mcp {
    pub(in crate::mcp) async fn complete(
        &self,
        CompleteRequest { kind, subject, argument, mut typed }: CompleteRequest,
        CallContext { id, revision, requester, .. }: CallContext<'_>,
    ) -> Result<Outbound, Error> {
        let toolbox = &self.toolbox;
        let view = if kind == ToolKind::Prompt {
            toolbox.prompt(&subject, requester).ok_or_else(|| unknown_prompt(&subject))?
        } else {
            let is_it = |own: &&Arc<Tool>| {
                own.uri() == Some(&subject) && toolbox.access.shows(own, requester)
            };
            let by_template = toolbox.catalog.handle().resources().iter().find(is_it);
            by_template
                .or_else(|| Some(toolbox.resource_at(&subject, requester)?.0))
                .ok_or_else(|| resource_not_found(&subject, revision))?
        };

        typed.caller = requester.caller.clone();
        let suggesting = async {
            toolbox.access.throttle(Work::New, requester)?;
            toolbox.access.authorize(view, requester)?;
            let Some(_slot) = toolbox.invoker.capacity().calls.take(requester.party, 1) else {
                return Err(Failure::new(ErrorCode::RateLimited, "Too many calls are in flight.")
                    .retry_soon());
            };
            toolbox.catalog.complete(view, &argument, typed, toolbox.limits.call_timeout).await
        };
        let values = match suggesting.await {
            Ok(values) => values,
            Err(failure) => return Ok(refusal_of(&failure, id)),
        };
        let shown = &values[..values.len().min(MAX_SUGGESTIONS)];
        let suggestions = Suggestions {
            values: shown,
            total: values.len(),
            has_more: shown.len() < values.len(),
        };
        Ok(Outbound::new(
            self.results.spliced(id, revision, |result| result.value("completion", &suggestions)),
        ))
    }
}
