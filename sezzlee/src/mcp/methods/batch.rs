//! The batches of revision 2025-03-26.

use axum::http::StatusCode;
use sezzlee_runtime::invoke::{CallOptions, Lease};

use super::call::CallContext;
use crate::{
    access::Requester,
    jsonrpc::{Code, Error, Id, splice},
    mcp::{
        Mcp, Transport,
        wire::{
            outbound::{Outbound, Reply},
            request::{Incoming, Method, Request},
        },
    },
};

impl Mcp {
    /// Answers in order, one message at a time, so that writes happen as they were listed.
    pub(in crate::mcp) async fn reply_to_batch(
        &self,
        batch: Vec<Incoming<'_>>,
        requester: &Requester,
        transport: Transport,
    ) -> Reply {
        let (mut texts, mut denials) = (Vec::new(), Vec::new());
        let (mut size, mut lease) = (0, Lease::default());
        let (mut is_full, mut has_cancelled) = (false, false);
        let mut has_room = |size| self.toolbox.bytes().grow(&mut lease, requester.party, size);
        for message in batch {
            let mut answer = match message {
                Incoming::Notification(notification) => {
                    self.note(notification, requester).await;
                    continue;
                }
                Incoming::Refused(answer) => answer,
                Incoming::Request(request) if is_full => not_run(&request.id),
                Incoming::Request(request) => {
                    // Each request may use all the work that a worker can spare at once.
                    tokio::task::yield_now().await;
                    let id = request.id.clone();
                    let Some(mut answer) =
                        self.answer_in_batch(request, requester, transport).await
                    else {
                        has_cancelled = true;
                        continue;
                    };
                    // From here on it counts as a part of the batch.
                    answer.lease = Lease::default();
                    is_full = !has_room(size + answer.len());
                    if is_full && !answer.tool_has_run { not_run(&id) } else { answer }
                }
            };
            size += answer.len();
            is_full |= size > self.toolbox.limits.response_read_bytes;
            denials.push(answer.denial.take());
            texts.push(answer.into_text());
        }
        if texts.is_empty() {
            return if has_cancelled { Reply::Cancelled } else { Reply::Nothing };
        }

        let mut answer = Outbound::new(splice::array(texts.iter().map(Vec::as_slice)));
        // A challenge makes the client send the whole batch again, so nothing in it may have run.
        if !has_cancelled && denials.iter().all(Option::is_some) {
            answer.denial = denials.swap_remove(0);
        }
        self.kept(answer, requester).into()
    }

    /// A batch has no stream, and so nobody can be asked. Gives `None` if the request is cancelled.
    async fn answer_in_batch(
        &self,
        Request { id, revision, method, mut watch }: Request<'_>,
        requester: &Requester,
        transport: Transport,
    ) -> Option<Outbound> {
        let context = CallContext { id: &id, revision, requester, transport };
        match method {
            Method::Call(call) => {
                let attempt =
                    self.attempt(&call, CallOptions::default(), context, &mut watch).await;
                self.answer(attempt, &call, context)
            }
            Method::Other(other) => match self.reply_to_other(*other, context, watch).await {
                Reply::Answer(answer) => Some(answer),
                _ => None,
            },
        }
    }
}

fn not_run(id: &Id<'_>) -> Outbound {
    let reason =
        "The batch's answers are too large, so this request did not run. Send it on its own.";
    Outbound::error(StatusCode::OK, id, &Error::new(Code::INTERNAL_ERROR, reason))
}
