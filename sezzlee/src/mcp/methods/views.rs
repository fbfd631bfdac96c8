//! The lists of resources and prompts.

use std::sync::Arc;

use sezzlee_runtime::{
    Tool,
    catalog::{ViewArgument, arguments_of},
};

use super::call::CallContext;
use crate::{
    jsonrpc::splice::ObjectWriter,
    mcp::{
        Mcp,
        wire::{outbound::Outbound, params::ListKind, results::write_caching},
    },
};

impl Mcp {
    pub(in crate::mcp) fn list_views(&self, list: ListKind, context: CallContext<'_>) -> Outbound {
        let catalog = self.toolbox.catalog.handle();
        let (field, views) = match list {
            ListKind::Resources => ("resources", catalog.resources()),
            ListKind::ResourceTemplates => ("resourceTemplates", catalog.resources()),
            ListKind::Prompts | ListKind::Tools => ("prompts", catalog.prompts()),
        };
        let is_listed = |view: &&Arc<Tool>| {
            is_template(view) == (list == ListKind::ResourceTemplates)
                && self.toolbox.access.shows(view, context.requester)
        };
        let mut listed: Vec<_> = views.iter().filter(is_listed).collect();
        listed.sort_by_key(|view| (view.name(), view.uri()));
        Outbound::new(self.results.spliced(context.id, context.revision, |result| {
            write_caching(result, context.revision, self.cache_scope(context.requester));
            result.list(field, |items| {
                listed.iter().for_each(|view| items.object(|item| describe(item, view)));
            });
        }))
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

fn describe_argument(fields: &mut ObjectWriter<'_>, argument: &ViewArgument) {
    fields.text("name", &argument.name);
    if let Some(description) = &argument.description {
        fields.text("description", description);
    }
    fields.value("required", &argument.is_required);
}
