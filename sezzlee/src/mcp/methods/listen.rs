//! Telling clients that the catalog or a resource has changed.

use std::{
    future::{pending, ready},
    ops::Not,
    sync::Arc,
};

use axum::http::StatusCode;
use futures_util::{Stream, StreamExt, stream};
use serde::Serialize;
use sezzlee_runtime::invoke::Lease;

use super::{
    call::CallContext,
    render::refusal_of,
    session_list::{SessionWatch, too_many},
    watch::{FirstRead, Watcher, are_too_many, can_be_watched, may_subscribe},
};
use crate::{
    access::Requester,
    jsonrpc::{self, Code, Error, Id},
    mcp::{
        Mcp, Transport,
        cancel::Watch,
        wire::{
            outbound::{Messages, Outbound},
            params::WantedNotices,
            results::{COMPLETE, ResultMeta},
            session::Session,
        },
    },
};

const UPDATED: &str = "notifications/resources/updated";

#[derive(Clone, Copy, Serialize)]
struct NoticeMeta<'a> {
    #[serde(rename = "io.modelcontextprotocol/subscriptionId")]
    subscription: &'a Id<'a>,
}

#[derive(Serialize)]
struct NoticeParams<'a> {
    #[serde(rename = "_meta", skip_serializing_if = "Option::is_none")]
    meta: Option<NoticeMeta<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    uri: Option<&'a str>,
}

/// The lists whose changes a stream is told of. A reload may change what any of them shows.
#[derive(Clone, Copy, Serialize)]
struct Lists {
    #[serde(rename = "toolsListChanged", skip_serializing_if = "Not::not")]
    tools: bool,
    #[serde(rename = "resourcesListChanged", skip_serializing_if = "Not::not")]
    resources: bool,
    #[serde(rename = "promptsListChanged", skip_serializing_if = "Not::not")]
    prompts: bool,
}

impl Lists {
    fn changes(self) -> impl Iterator<Item = Change> {
        let all = [
            (self.tools, "notifications/tools/list_changed"),
            (self.resources, "notifications/resources/list_changed"),
            (self.prompts, "notifications/prompts/list_changed"),
        ];
        all.into_iter().filter(|&(is_wanted, _)| is_wanted).map(|(_, method)| Change::List(method))
    }
}

enum Change {
    /// With the method of its notice.
    List(&'static str),
    Resource(String),
}

impl Change {
    fn notice(&self, subscription: Option<&Id<'_>>) -> Outbound {
        let meta = subscription.map(|subscription| NoticeMeta { subscription });
        match self {
            Self::List(method) => notification(method, NoticeParams { meta, uri: None }),
            Self::Resource(uri) => notification(UPDATED, NoticeParams { meta, uri: Some(uri) }),
        }
    }
}

#[derive(Serialize)]
struct Acknowledged<'a> {
    #[serde(rename = "_meta")]
    meta: NoticeMeta<'a>,
    notifications: Honoured<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Honoured<'a> {
    #[serde(flatten)]
    lists: Lists,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    resource_subscriptions: &'a [String],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ListenResult<'a> {
    result_type: &'static str,
    #[serde(rename = "_meta")]
    meta: ResultMeta<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct StreamEnded<'a> {
    #[serde(rename = "_meta")]
    meta: NoticeMeta<'a>,
    request_id: &'a Id<'a>,
}

impl Mcp {
    /// The change notices of the handshake revisions.
    pub(in crate::mcp) fn session_changes(
        self: &Arc<Self>,
        requester: &Requester,
    ) -> Result<Messages, Error> {
        let lists = self.lists();
        let of_resources = match Session::of_request(&requester.head).key {
            Some(session) if lists.resources => {
                let watch = Box::new(SessionWatch::new(self, session, requester));
                stream::unfold(watch, |mut watch| async { Some((watch.next().await, watch)) })
                    .boxed()
            }
            _ => stream::empty().boxed(),
        };
        Ok(self
            .changes(self.stream_slot(requester)?, requester, lists, of_resources)
            .map(|change| change.notice(None))
            .boxed())
    }

    /// `subscriptions/listen`
    pub(in crate::mcp) async fn listen(
        &self,
        wanted: WantedNotices,
        CallContext { id, requester, transport, .. }: CallContext<'_>,
        watch: Option<Watch>,
    ) -> Result<Messages, Outbound> {
        let offered = self.lists();
        let lists = Lists {
            tools: wanted.tools_list_changed == Some(true),
            resources: wanted.resources_list_changed == Some(true) && offered.resources,
            prompts: wanted.prompts_list_changed == Some(true) && offered.prompts,
        };
        let mut uris = wanted.resource_subscriptions.unwrap_or_default();
        if are_too_many(&uris) {
            return Err(Outbound::error(StatusCode::OK, id, &too_many()));
        }
        uris.retain(|uri| can_be_watched(&self.toolbox, uri, requester));
        if !uris.is_empty() {
            may_subscribe(&self.toolbox, &uris, requester)
                .map_err(|failure| refusal_of(&failure, id))?;
        }
        let slot = (self.stream_slot(requester))
            .map_err(|error| Outbound::error(StatusCode::SERVICE_UNAVAILABLE, id, &error))?;
        let of_resources = if uris.is_empty() {
            stream::empty().boxed()
        } else {
            let mut watcher = Box::new(Watcher::new(&self.toolbox, requester));
            watcher.follow(&uris, FirstRead::Made).await;
            let next = |mut watcher: Box<Watcher>| async {
                let index = watcher.changed().await;
                Some((watcher.disclose(index).await, watcher))
            };
            stream::unfold(watcher, next).filter_map(ready).boxed()
        };
        let changes = self.changes(slot, requester, lists, of_resources);

        let meta = NoticeMeta { subscription: id };
        let notifications = Honoured { lists, resource_subscriptions: &uris };
        let acknowledgement = notification(
            "notifications/subscriptions/acknowledged",
            Acknowledged { meta, notifications },
        );
        let subscription = id.clone().into_owned();
        let notices = changes.map(move |change| change.notice(Some(&subscription)));

        let result_meta =
            ResultMeta { server_info: &self.results.server_info, subscription: Some(id) };
        let result = ListenResult { result_type: COMPLETE, meta: result_meta };
        let mut ending = vec![jsonrpc::response(id, result)];
        if transport != Transport::Http {
            // Without a stream of its own to close, the server must say that the subscription is over.
            let ended = StreamEnded { meta, request_id: id };
            ending.push(jsonrpc::notification("notifications/cancelled", ended));
        }

        let cancelled = async move {
            match watch {
                Some(mut watch) => watch.stopped(false).await,
                None => pending().await,
            }
        };
        let ending = stream::iter(ending).map(Outbound::new);
        Ok(stream::iter([acknowledgement])
            .chain(notices)
            .chain(ending)
            .take_until(cancelled)
            .boxed())
    }

    /// Those that the server has.
    fn lists(&self) -> Lists {
        let catalog = self.toolbox.catalog.handle();
        Lists {
            tools: true,
            resources: !catalog.resources().is_empty(),
            prompts: !catalog.prompts().is_empty(),
        }
    }

    fn stream_slot(&self, requester: &Requester) -> Result<Lease, Error> {
        let slot = self.toolbox.invoker.capacity().streams.take(requester.party, 1);
        slot.ok_or_else(|| {
            Error::new(Code::INTERNAL_ERROR, "Too many streams are open; try again later.")
        })
    }

    /// Yields on each commit of the catalog and for each of `uris`, until shutdown or the end of
    /// the requester's token.
    fn changes(
        &self,
        slot: Lease,
        requester: &Requester,
        lists: Lists,
        uris: stream::BoxStream<'static, String>,
    ) -> impl Stream<Item = Change> + Send + use<> {
        let state = (self.toolbox.catalog.subscribe(), slot);
        let commits = stream::unfold(state, |(mut commits, slot)| async move {
            commits.changed().await.ok()?;
            Some(((), (commits, slot)))
        });
        let commits = commits.flat_map(move |()| stream::iter(lists.changes()));
        stream::select(commits, uris.map(Change::Resource))
            .take_until(self.shutting_down())
            .take_until(Box::pin(requester.expired()))
    }
}

fn notification(method: &str, params: impl Serialize) -> Outbound {
    Outbound::new(jsonrpc::notification(method, params))
}
