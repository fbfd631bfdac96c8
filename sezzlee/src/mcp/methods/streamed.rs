//! A call that sends messages before its answer: its progress, or a question for an older client.

use std::{
    future::poll_fn,
    pin::pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use axum::http::StatusCode;
use futures_util::{
    StreamExt,
    future::{Either, select},
    stream,
};
use serde::Serialize;
use sezzlee_runtime::{
    ErrorCode, Progress,
    errors::Failure,
    invoke::{CallOptions, ProgressUpdate, progress_channel},
    questions::Inquiry,
};
use tokio::{
    sync::mpsc,
    task::JoinSet,
    time::{Instant, timeout_at},
};
use tracing::Instrument;

use super::{
    call::{Attempt, CallContext},
    detached::DetachedCall,
    render::Ended,
};
use crate::{
    jsonrpc::{self, Code, Error, Id},
    mcp::{
        Mcp, Transport,
        cancel::Watch,
        transports::http::RequestKey,
        wire::{
            call::CallRequest,
            elicitation,
            outbound::{Outbound, Reply},
        },
    },
};

/// How long the first notices wait before an event stream opens, and how many of them do. A call
/// that ends meanwhile can still be answered with a challenge, or with more than an event holds.
const HOLD_BACK: Duration = Duration::from_millis(100);
const HELD_BACK_NOTICES: usize = 256;

/// What an event adds to its message, at the most.
const EVENT_FRAMING_BYTES: usize = 16;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ProgressNotice<'a> {
    progress_token: &'a Id<'a>,
    progress: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    total: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
}

/// A call on a task of its own, so that a client that stops reading cannot stall a handler.
struct StreamedCall {
    call: Arc<DetachedCall>,
    /// Dropping it stops the call.
    task: JoinSet<Option<Outbound>>,
    updates: mpsc::Receiver<ProgressUpdate>,
    questions: mpsc::UnboundedReceiver<Outbound>,
    last_progress: f64,
}

enum StreamEvent {
    Notice(Outbound),
    Question(Outbound),
    /// It has no answer if it was cancelled.
    End(Option<Outbound>),
}

impl Mcp {
    /// Streams only once there is something to tell. Until then the call can still be answered as
    /// plain JSON, or with a challenge. `asked` is how it has ended once already.
    pub(super) async fn call_on_stream(
        self: &Arc<Self>,
        call: CallRequest<'_>,
        asked: Option<Inquiry>,
        context: CallContext<'_>,
        watch: Option<Watch>,
    ) -> Reply {
        let mut call = StreamedCall::start(DetachedCall::new(self, call, context), asked, watch);
        let (mut messages, mut opens_at) = (Vec::new(), None);
        while messages.len() < HELD_BACK_NOTICES {
            let step = match opens_at {
                None => call.next().await,
                Some(_) if context.transport != Transport::Http => break,
                Some(opens_at) => match timeout_at(opens_at, call.next()).await {
                    Ok(step) => step,
                    Err(_) => break,
                },
            };
            match step {
                StreamEvent::Notice(notice) => messages.push(notice),
                StreamEvent::Question(question) => {
                    messages.push(question);
                    break;
                }
                StreamEvent::End(None) if messages.is_empty() => return Reply::Cancelled,
                StreamEvent::End(Some(answer))
                    if messages.is_empty() || !call.may_follow_events(&answer) =>
                {
                    return answer.into();
                }
                StreamEvent::End(answer) => {
                    messages.extend(answer);
                    return Reply::Stream(stream::iter(messages).boxed());
                }
            }
            opens_at.get_or_insert_with(|| Instant::now() + HOLD_BACK);
        }

        let rest = stream::unfold(Some(call), |call| async move {
            let mut call = call?;
            match call.next().await {
                StreamEvent::Notice(message) | StreamEvent::Question(message) => {
                    Some((message, Some(call)))
                }
                StreamEvent::End(answer) => Some((call.as_event(answer?)?, None)),
            }
        });
        Reply::Stream(stream::iter(messages).chain(rest).boxed())
    }
}

impl StreamedCall {
    fn start(call: DetachedCall, asked: Option<Inquiry>, watch: Option<Watch>) -> Self {
        let ((progress, updates), (asker, questions)) =
            (progress_channel(), mpsc::unbounded_channel());
        let (call, mut task) = (Arc::new(call), JoinSet::new());
        let progress = call.call.progress_token.is_some().then_some(progress);
        task.spawn(converse(Arc::clone(&call), asked, progress, asker, watch).in_current_span());
        Self { call, task, updates, questions, last_progress: f64::NEG_INFINITY }
    }

    async fn next(&mut self) -> StreamEvent {
        poll_fn(|task| self.poll_step(task)).await
    }

    /// What is waiting to be sent goes before the answer.
    fn poll_step(&mut self, task: &mut Context<'_>) -> Poll<StreamEvent> {
        while let Poll::Ready(Some(update)) = self.updates.poll_recv(task) {
            // The protocol demands that progress grows.
            if let Some(token) = &self.call.call.progress_token
                && update.done > self.last_progress
            {
                self.last_progress = update.done;
                return Poll::Ready(StreamEvent::Notice(notice(token, update)));
            }
        }
        if let Poll::Ready(Some(question)) = self.questions.poll_recv(task) {
            return Poll::Ready(StreamEvent::Question(question));
        }
        Poll::Ready(StreamEvent::End(match ready!(self.task.poll_join_next(task)) {
            Some(Ok(answer)) => answer,
            Some(Err(_)) | None => {
                let error = Error::new(Code::INTERNAL_ERROR, "Internal error");
                Some(Outbound::error(StatusCode::INTERNAL_SERVER_ERROR, &self.call.id, &error))
            }
        }))
    }

    /// An answer that needs a status or a header of its own cannot.
    fn may_follow_events(&self, answer: &Outbound) -> bool {
        answer.denial.is_none() && answer.status == StatusCode::OK && self.fits(answer)
    }

    fn fits(&self, answer: &Outbound) -> bool {
        let limit = self.call.mcp.toolbox.limits.event_bytes.saturating_sub(EVENT_FRAMING_BYTES);
        self.call.context().transport != Transport::Http || answer.len() <= limit
    }

    /// A client drops an event that is too long for it without a word, so an error stands in.
    fn as_event(&self, answer: Outbound) -> Option<Outbound> {
        if self.fits(&answer) {
            return Some(answer);
        }
        let (size, limit) = (answer.len(), self.call.mcp.toolbox.limits.event_bytes);
        tracing::warn!(
            size,
            limit,
            "an answer that follows progress is beyond `Limits::event_bytes`"
        );
        let advice = if answer.was_applied {
            "The call was applied; do not repeat it."
        } else {
            "Ask for less, or call it without a progress token."
        };
        let message = format!(
            "The answer is {size} bytes, and the limit for one that follows progress notices or a question is {limit}. {advice}"
        );
        let failure = Failure::new(ErrorCode::ResponseTooLarge, message);
        self.call.answer(Attempt::Ended(Ended::Failed(failure)))
    }
}

/// Runs the call, and for a client of the handshake revisions again after each round of questions.
async fn converse(
    call: Arc<DetachedCall>,
    mut asked: Option<Inquiry>,
    progress: Option<Progress>,
    asker: mpsc::UnboundedSender<Outbound>,
    mut watch: Option<Watch>,
) -> Option<Outbound> {
    let context = call.context();
    loop {
        let mut options = CallOptions { progress: progress.clone(), ..call.options() };
        if let Some(inquiry) = asked.take() {
            let watch = watch.get_or_insert_with(|| {
                call.mcp.cancellations.watch(RequestKey::new(context.requester, context.id))
            });
            for request in elicitation::requests(&inquiry, context.revision) {
                _ = asker.send(Outbound::new(request));
            }
            match select(pin!(watch.stopped(true)), pin!(call.hear(&inquiry, &mut options))).await {
                Either::Left(_) => return None,
                Either::Right(_) => {}
            }
            if options.refusal.is_some() {
                elicitation::withdrawals(&inquiry)
                    .for_each(|notice| _ = asker.send(Outbound::new(notice)));
            }
        }
        match call.attempt(options, &mut watch).await {
            Attempt::NeedsInput(inquiry) if !context.revision.is_stateless() => {
                asked = Some(inquiry)
            }
            Attempt::Deferrable(tool) => {
                return Some(call.mcp.start_task(call.call.clone(), tool, context).await);
            }
            attempt => return call.answer(attempt),
        }
    }
}

fn notice(progress_token: &Id<'_>, update: ProgressUpdate) -> Outbound {
    let ProgressUpdate { done: progress, total, message } = update;
    let params = ProgressNotice { progress_token, progress, total, message };
    Outbound::new(jsonrpc::notification("notifications/progress", params))
}
