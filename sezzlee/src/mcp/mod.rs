//! The Model Context Protocol, for a server that keeps no session.
//!
//! A transport hands the bytes of a message to `wire`, which reads them into a request. [`Mcp::reply`]
//! runs its method, and gives a [`Reply`] for the transport to carry back.
//!
//! The `async fn`s on a call's path are `#[inline]`. Each future is then built in place, and not
//! copied into that of its caller.

mod cancel;
mod methods;
mod tasks;
pub(crate) mod transports;
mod wire;

use std::sync::Arc;

use axum::http::StatusCode;
use serde::Serialize;
use tokio::sync::watch;

pub(crate) use self::wire::headers::MIRROR_KEYWORD;
use self::{
    cancel::{Cancellations, Watch},
    methods::{call::CallContext, list::ListCache, session_list::ListLocks},
    wire::{
        outbound::{Outbound, Reply},
        params::ListKind,
        request::{Inbound, Incoming, Method, Notification, Other, Request},
        results::Results,
    },
};
use crate::{
    access::{Requester, challenge::Scheme},
    builtin::{BuiltIns, Listing},
    front::{Toolbox, owner_of},
    jsonrpc::Id,
};

/// The name and version by which clients know the server.
#[derive(Clone, Serialize)]
pub(crate) struct ServerInfo {
    pub(crate) name: String,
    pub(crate) version: String,
}

pub(crate) struct Mcp {
    pub(crate) toolbox: Arc<Toolbox>,
    /// Turns true when open streams are to end.
    pub(crate) shutdown: watch::Sender<bool>,
    scheme: Scheme,
    results: Results,
    instructions: Option<String>,
    built_ins: Arc<BuiltIns>,
    list: ListCache,
    list_locks: ListLocks,
    /// The calls over HTTP that a notification can cancel.
    cancellations: Arc<Cancellations>,
}

/// What a message came over.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Transport {
    Http,
    #[cfg(feature = "stdio")]
    Stdio,
}

impl Mcp {
    pub(crate) fn new(
        toolbox: Arc<Toolbox>,
        scheme: Scheme,
        server_info: ServerInfo,
        instructions: Option<String>,
        listing: Listing,
    ) -> Self {
        toolbox.catalog.signal_through(toolbox.invoker.signals());
        Self {
            toolbox,
            shutdown: watch::Sender::new(false),
            scheme,
            results: Results::new(server_info),
            instructions,
            built_ins: Arc::new(BuiltIns::new(listing)),
            list: ListCache::default(),
            list_locks: ListLocks::default(),
            cancellations: Arc::default(),
        }
    }

    /// The transport has already acted on the cancellations.
    #[inline]
    async fn reply(
        self: &Arc<Self>,
        inbound: Inbound<'_>,
        requester: &Requester,
        transport: Transport,
    ) -> Reply {
        // The rarer futures are boxed, so that a plain call's need not have room for them.
        match inbound {
            Inbound::Batch(batch) => {
                Box::pin(self.reply_to_batch(batch, requester, transport)).await
            }
            Inbound::One(Incoming::Notification(notification)) => {
                Box::pin(self.note(notification, requester)).await;
                Reply::Nothing
            }
            Inbound::One(Incoming::Refused(answer)) => self.kept(answer, requester).into(),
            Inbound::One(Incoming::Request(Request { id, revision, method, watch })) => {
                let context = CallContext { id: &id, revision, requester, transport };
                match method {
                    Method::Call(call) => self.reply_to_call(call, context, watch).await,
                    Method::Other(other) => {
                        Box::pin(self.reply_to_other(*other, context, watch)).await
                    }
                }
            }
        }
    }

    /// Passes the user's answer on to the replica that holds its call.
    async fn note(&self, notification: Notification, requester: &Requester) {
        if let Notification::Answered(question, reply) = notification {
            let (questions, owner) = (self.toolbox.invoker.questions(), owner_of(requester));
            // Where the store fails, the call ends as if nobody had answered.
            _ = questions.deliver(question.inquiry, question.index, &owner, &reply).await;
        }
    }

    async fn reply_to_other(
        &self,
        method: Other,
        context: CallContext<'_>,
        watch: Option<Watch>,
    ) -> Reply {
        let CallContext { id, revision, requester, .. } = context;
        let answer = match method {
            Other::Listen(wanted) => match self.listen(wanted, context, watch).await {
                Ok(messages) => return Reply::Stream(messages),
                Err(refusal) => Ok(refusal),
            },
            Other::List(ListKind::Tools) => Ok(self.list_tools(id, revision, requester)),
            Other::List(list) => Ok(self.list_views(list, context)),
            Other::Complete(request) => self.complete(request, context).await,
            Other::Subscribe { uri, is_wanted } => self.subscribe(&uri, is_wanted, context).await,
            Other::Task { method, id, replies } => {
                self.serve_task(method, &id, replies, context).await
            }
            Other::Discover => Ok(self.discover(context)),
            Other::Initialize { agreed, session } => Ok(self.initialize(id, agreed, session)),
            Other::Ping => Ok(Outbound::new(self.results.spliced(id, revision, |_| {}))),
        };
        let answer = answer.unwrap_or_else(|error| Outbound::error(StatusCode::OK, id, &error));
        self.held(answer, id, requester).into()
    }

    /// Counts an answer among the bytes in flight, or refuses it if asking again does no harm.
    fn held(&self, mut answer: Outbound, id: &Id<'_>, requester: &Requester) -> Outbound {
        if answer.tool_has_run {
            return self.kept(answer, requester);
        }
        match self.toolbox.bytes().take(requester.party, answer.own_bytes()) {
            Some(lease) => {
                answer.lease = lease;
                answer
            }
            None => self.kept(Outbound::no_room(id), requester),
        }
    }

    fn kept(&self, mut answer: Outbound, requester: &Requester) -> Outbound {
        answer.lease = self.toolbox.bytes().take_anyway(requester.party, answer.own_bytes());
        answer
    }

    fn shutting_down(&self) -> impl Future<Output = ()> + Send + use<> {
        let mut shutdown = self.shutdown.subscribe();
        async move {
            // A stream may outlive the server's last handle, which is no signal to end it.
            if shutdown.wait_for(|is_due| *is_due).await.is_err() {
                std::future::pending().await
            }
        }
    }
}
