//! The lists of resources and prompts, and `completion/complete` for their arguments.

use std::sync::Arc;

use serde::Serialize;
use sezzlee_runtime::{
    ErrorCode, Tool, ToolKind,
    catalog::{Argument, arguments_of},
    errors::Failure,
};

use super::{
    call::{CallContext, unknown_prompt},
    render::{error_of, resource_not_found},
};
use crate::{
    access::challenge::Denial,
    jsonrpc::{Error, splice::ObjectWriter},
    mcp::{
        Mcp,
        wire::{outbound::Outbound, params::List, request::Complete, results::write_caching},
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
    pub(in crate::mcp) fn list_views(&self, list: List, context: CallContext<'_>) -> Outbound {
        let catalog = self.toolbox.catalog.handle();
        let (field, views) = match list {
            List::Resources => ("resources", catalog.resources()),
            List::ResourceTemplates => ("resourceTemplates", catalog.resources()),
            List::Prompts | List::Tools => ("prompts", catalog.prompts()),
        };
        let is_listed = |view: &&Arc<Tool>| {
            is_template(view) == (list == List::ResourceTemplates)
                && self.toolbox.access.shows(view, context.requester)
        };
        let mut listed: Vec<_> = views.iter().filter(is_listed).collect();
        listed.sort_by_key(|view| (view.name(), view.uri()));
        Outbound::new(self.results.spliced(context.id, context.revision, |result| {
            write_caching(result, context.revision, self.cache_scope());
            result.list(field, |items| {
                listed.iter().for_each(|view| items.object(|item| describe(item, view)));
            });
        }))
    }

    pub(in crate::mcp) async fn complete(
        &self,
        Complete { kind, subject, argument, mut typed }: Complete,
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
            toolbox.access.throttle(requester)?;
            toolbox.access.authorize(view, requester)?;
            let Some(_slot) = toolbox.invoker.capacity().calls.take(requester.party, 1) else {
                return Err(Failure::new(ErrorCode::RateLimited, "Too many calls are in flight.")
                    .retry_soon());
            };
            toolbox.catalog.complete(view, &argument, typed, toolbox.limits.call_timeout).await
        };
        let values = match suggesting.await {
            Ok(values) => values,
            Err(failure) => {
                let mut refusal = Outbound::new(error_of(&failure).to_response(id));
                refusal.denial = Denial::of(&failure);
                return Ok(refusal);
            }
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

pub(super) fn is_template(view: &Tool) -> bool {
    view.uri().is_some_and(|uri| uri.contains('{'))
}

fn describe(item: &mut ObjectWriter<'_>, view: &Tool) {
    item.text("name", view.name());
    if let Some(title) = view.title() {
        item.text("title", title);
    }
    item.text("description", view.description());
    let Some(uri) = view.uri() else {
        return item.list("arguments", |all| {
            for argument in arguments_of(view) {
                all.object(|fields| describe_argument(fields, &argument));
            }
        });
    };
    item.text(if is_template(view) { "uriTemplate" } else { "uri" }, uri);
    if let Some(media_type) = view.media_type() {
        item.text("mimeType", media_type);
    }
}

fn describe_argument(fields: &mut ObjectWriter<'_>, argument: &Argument) {
    fields.text("name", &argument.name);
    if let Some(description) = &argument.description {
        fields.text("description", description);
    }
    fields.value("required", &argument.is_required);
}
