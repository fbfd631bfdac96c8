//! `initialize` and `server/discover`.

use serde::Serialize;
use serde_json::{Value, json};

use super::{call::CallContext, views::is_template};
use crate::{
    access::Requester,
    builtin,
    jsonrpc::{self, Id, splice::ObjectWriter},
    mcp::{
        Mcp,
        wire::{
            capabilities::TASKS,
            outbound::Outbound,
            results::{CacheScope, write_caching},
            revision::Revision,
            session::Session,
        },
    },
};

/// Each but `tools` is declared only by an app that has such things.
#[derive(Serialize)]
struct Capabilities {
    tools: ListCapability,
    #[serde(skip_serializing_if = "Option::is_none")]
    resources: Option<Resources>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompts: Option<ListCapability>,
    #[serde(skip_serializing_if = "Option::is_none")]
    completions: Option<Supported>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extensions: Option<Value>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ListCapability {
    list_changed: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Resources {
    list_changed: bool,
    subscribe: bool,
}

#[derive(Serialize)]
struct Supported {}

impl Mcp {
    pub(in crate::mcp) fn initialize(
        &self,
        id: &Id<'_>,
        agreed: Revision,
        session: Session,
    ) -> Outbound {
        let mut answer = Outbound::new(jsonrpc::spliced_response(id, |result| {
            result.value("protocolVersion", &agreed);
            result.value("serverInfo", &self.results.server_info);
            self.write_offer(result, agreed);
        }));
        answer.session = Some(session);
        answer
    }

    pub(in crate::mcp) fn discover(
        &self,
        CallContext { id, revision, requester, .. }: CallContext<'_>,
    ) -> Outbound {
        Outbound::new(self.results.spliced(id, revision, |result| {
            result.value("supportedVersions", &Revision::OFFERED);
            write_caching(result, revision, self.cache_scope(requester));
            self.write_offer(result, revision);
        }))
    }

    pub(super) fn cache_scope(&self, requester: &Requester) -> CacheScope {
        if self.toolbox.access.is_same_for_all(requester) {
            CacheScope::Public
        } else {
            CacheScope::Private
        }
    }

    fn write_offer(&self, result: &mut ObjectWriter<'_>, revision: Revision) {
        let catalog = &self.toolbox.catalog;
        let (resources, prompts) = (catalog.handle().resources(), catalog.handle().prompts());
        let has_arguments =
            !prompts.is_empty() || resources.iter().any(|resource| is_template(resource));
        let capabilities = Capabilities {
            tools: ListCapability { list_changed: true },
            resources: (!resources.is_empty())
                .then_some(Resources { list_changed: true, subscribe: true }),
            prompts: (!prompts.is_empty()).then_some(ListCapability { list_changed: true }),
            completions: has_arguments.then_some(Supported {}),
            extensions: (catalog.has_tasks() && revision.is_stateless())
                .then(|| json!({ TASKS: {} })),
        };
        result.value("capabilities", &capabilities);

        let about_search = self.built_ins.listing.is_search().then_some(builtin::INSTRUCTIONS);
        let paragraphs: Vec<&str> =
            self.instructions.as_deref().into_iter().chain(about_search).collect();
        let instructions = paragraphs.join("\n\n");
        if !instructions.is_empty() {
            result.text("instructions", &instructions);
        }
    }
}
