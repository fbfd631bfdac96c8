//! The messages that the server sends unasked: changes to the catalog, and a call's progress.

use std::{future::ready, sync::Arc};

use axum::http::StatusCode;
use futures_util::{
    Stream, StreamExt,
    stream::{self, BoxStream},
};
use serde::Serialize;
use serde_json::value::RawValue;
use sezzlee_runtime::{Progress, ProgressUpdate};
use tokio_util::task::AbortOnDropHandle;

use super::{Answer, Mcp, Reply, Transport, message::Request};
use crate::{
    agent::Visit,
    jsonrpc::{self, Error, INTERNAL_ERROR, Id, Object},
};

const LIST_CHANGED: &str = "notifications/tools/list_changed";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ProgressNotice<'a> {
    progress_token: &'a RawValue,
    progress: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    total: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
}

impl Mcp {
    /// The change notices of the handshake revisions.
    pub(crate) fn list_changes(&self) -> Result<BoxStream<'static, Vec<u8>>, Error> {
        Ok(self.changes()?.map(|()| jsonrpc::notification(LIST_CHANGED, "")).boxed())
    }

    /// `subscriptions/listen`
    pub(super) fn listen(&self, request: &Request<'_>, transport: Transport<'_>) -> Reply {
        /// Each open stream keeps its id.
        const MAX_ID_BYTES: usize = 256;
        if request.id.as_json().len() > MAX_ID_BYTES {
            let error = Error::new(
                jsonrpc::INVALID_REQUEST,
                format!("A subscription's id has at most {MAX_ID_BYTES} bytes."),
            );
            return Answer::error(StatusCode::BAD_REQUEST, request.id, &error).into();
        }
        let changes = match self.changes() {
            Ok(changes) => changes,
            Err(error) => {
                return Answer::error(StatusCode::SERVICE_UNAVAILABLE, request.id, &error).into();
            }
        };
        let wanted = request
            .params
            .notifications
            .as_ref()
            .is_some_and(|Object(filter)| filter.tools_list_changed == Some(true));
        let subscription =
            format!(r#""io.modelcontextprotocol/subscriptionId":{}"#, request.id.as_json());
        let meta = format!(r#""_meta":{{{subscription}}}"#);
        let honoured = if wanted { r#"{"toolsListChanged":true}"# } else { "{}" };

        let acknowledgement = jsonrpc::notification(
            "notifications/subscriptions/acknowledged",
            &format!(r#"{meta},"notifications":{honoured}"#),
        );
        let mut end = jsonrpc::begin_result(request.id);
        // The stateless fields end in `_meta`, which the subscription's id joins.
        let fields = self.stateless_fields.strip_suffix('}').unwrap_or_default();
        end.extend(format!("{{{fields},{subscription}}}}}}}").bytes());
        end.shrink_to_fit();
        // Without a stream of its own to close, the server must say that the subscription is over.
        let cancelled = transport.headers.is_none().then(|| {
            let fields = format!(r#"{meta},"requestId":{}"#, request.id.as_json());
            jsonrpc::notification("notifications/cancelled", &fields)
        });
        let ending = stream::iter([end].into_iter().chain(cancelled));
        let notices = changes
            .filter(move |()| ready(wanted))
            .map(move |()| jsonrpc::notification(LIST_CHANGED, &meta));
        Reply::Stream(stream::iter([acknowledgement]).chain(notices).chain(ending).boxed())
    }

    /// Yields on each commit of the catalog, until shutdown. It counts as an open stream.
    fn changes(&self) -> Result<impl Stream<Item = ()> + Send + use<>, Error> {
        let slot = Arc::clone(&self.stream_slots).try_acquire_owned();
        let slot = slot.map_err(|_| {
            Error::new(INTERNAL_ERROR, "Too many streams are open; try again later.")
        })?;
        let commits = stream::unfold(
            (self.agent.catalog.subscribe(), slot),
            |(mut commits, slot)| async move {
                commits.changed().await.ok().map(|()| ((), (commits, slot)))
            },
        );
        Ok(commits.take_until(self.shutdown.clone().cancelled_owned()))
    }

    /// Streams only once there is progress to tell. Until then the call can still be answered as
    /// plain JSON, or with a challenge.
    pub(super) async fn call_with_progress(
        self: &Arc<Self>,
        text: &str,
        token: &RawValue,
        visit: &Visit,
        transport: Transport<'_>,
    ) -> Reply {
        let (progress, mut updates) = Progress::channel();
        let (mcp, text, visit, has_headers) =
            (Arc::clone(self), text.to_owned(), visit.clone(), transport.headers.is_some());
        // A task of its own, so that a client that stops reading cannot stall a handler.
        let mut call = AbortOnDropHandle::new(tokio::spawn(tracing::Instrument::in_current_span(
            async move {
                let headers = has_headers.then_some(&visit.request.headers);
                let request = Request::read(&text, headers).ok().flatten()?;
                Some(mcp.call(&request, &visit, headers, Some(progress)).await)
            },
        )));
        let answer_of = |joined: Result<Option<Answer>, _>| {
            let failed = || {
                Answer::error(
                    StatusCode::INTERNAL_SERVER_ERROR,
                    Id::UNKNOWN,
                    &Error::new(INTERNAL_ERROR, "Internal error"),
                )
            };
            joined.ok().flatten().unwrap_or_else(failed)
        };

        let first = tokio::select! {
            biased;
            Some(update) = updates.recv() => update,
            joined = &mut call => return answer_of(joined).into(),
        };
        let rest = stream::unfold(Some((updates, call)), move |state| async move {
            let (mut updates, mut call) = state?;
            tokio::select! {
                biased;
                Some(update) = updates.recv() => Some((Event::Progress(update), Some((updates, call)))),
                joined = &mut call => Some((Event::Answer(answer_of(joined)), None)),
            }
        });

        let (token, mut last) = (token.to_owned(), f64::NEG_INFINITY);
        let messages =
            stream::iter([Event::Progress(first)]).chain(rest).filter_map(move |event| {
                ready(match event {
                    Event::Answer(answer) => Some(answer.into_bytes()),
                    // The protocol demands that progress grows.
                    Event::Progress(update) if update.done <= last => None,
                    Event::Progress(update) => {
                        last = update.done;
                        Some(progress_notice(&token, update))
                    }
                })
            });
        Reply::Stream(messages.boxed())
    }
}

enum Event {
    Progress(ProgressUpdate),
    Answer(Answer),
}

fn progress_notice(progress_token: &RawValue, update: ProgressUpdate) -> Vec<u8> {
    let notice = super::result::to_text(&ProgressNotice {
        progress_token,
        progress: update.done,
        total: update.total,
        message: update.message,
    });
    jsonrpc::notification("notifications/progress", &notice[1..notice.len() - 1])
}
