//! One request to the backend and its response.
//!
//! The handler is polled in the caller's own task, which costs no spawn. Only when that task gives
//! up on an unfinished write does the work move to a task of its own.

use std::{
    future::poll_fn, panic::AssertUnwindSafe, pin::pin, sync::Arc, task::Poll, time::Duration,
};

use axum::extract::Request;
use futures_util::FutureExt;
use tokio::{runtime::Handle, sync::oneshot};
use tracing::{Instrument, Span};

use super::{
    Call, Invoker, Outcome,
    abandoned::{AbandonedCall, Collection},
    consult::blame,
    report::Report,
    responding::Responding,
};
use crate::{
    errors::{ErrorCode, Failure},
    limits::{Lease, Party, describe_panic, within},
    questions::OpenRound,
    results::{Reader, Verdict, offer_outcome},
    store::{Key, Owner},
    tool::Tool,
};

pub(super) struct Exchange<'a> {
    invoker: &'a Invoker,
    tool: &'a Arc<Tool>,
    responding: Responding,
    /// How long it may run on once nobody waits. A plain read may not.
    grace: Option<Duration>,
    // Before the leases, so that the record is made by the time that the server is idle.
    report: Report,
    leases: [Lease; 2],
}

pub(super) enum Ending {
    Finished(Result<Verdict, Failure>),
    /// The handler has asked the user something, and was stopped.
    Questioned,
    Late,
}

impl<'a> Exchange<'a> {
    pub(super) fn begin(
        invoker: &'a Invoker,
        call: &Call<'a>,
        request: Request,
        leases: [Lease; 2],
        report: Report,
    ) -> Self {
        let (tool, limits) = (call.tool, &invoker.limits);
        let grace = if tool.may_be_deferred() && !call.options.is_deferred {
            Some(limits.task_timeout)
        } else if tool.hints().is_read_only() {
            None
        } else {
            Some(limits.abandoned_write_timeout)
        };
        let responding = Responding::new(invoker.backend.send(request));
        Self { invoker, tool, responding, grace, report, leases }
    }

    #[inline]
    pub(super) async fn run(
        &mut self,
        reader: &Reader,
        round: &OpenRound,
        party: Party,
        deadline: Duration,
        span: Span,
    ) -> Ending {
        let attempt = {
            // Pinned first, so that its wrappers hold a pointer and not a copy.
            let running =
                pin!(self.responding.run(self.tool, reader, &self.invoker.capacity, party));
            let mut contained = pin!(AssertUnwindSafe(running).catch_unwind().instrument(span));
            let until_questioned = poll_fn(|task| match contained.as_mut().poll(task) {
                Poll::Pending if round.has_questions(task) => Poll::Ready(None),
                polled => polled.map(Some),
            });
            within(deadline, pin!(until_questioned)).await
        };
        let mut result = match attempt {
            Some(Some(Ok(result))) => result,
            Some(Some(Err(panic))) => {
                Err(self.responding.fault(self.tool, &describe_panic(&*panic)))
            }
            Some(None) => {
                self.responding.end();
                return Ending::Questioned;
            }
            None => return Ending::Late,
        };
        if let Err(failure) = &mut result
            && let Some(unanswered) = round.unanswered()
        {
            blame(failure, unanswered);
        }
        self.responding.end();
        self.report.finish(&result);
        Ending::Finished(result)
    }

    pub(super) fn ended(&mut self, outcome: Outcome) -> Outcome {
        std::mem::take(&mut self.report).ended(outcome)
    }

    /// A write or a long read goes on, and its outcome can be collected if the front end reads stored results.
    pub(super) async fn time_out(
        &mut self,
        deadline: Duration,
        reader: Reader,
        owner: Owner,
    ) -> Failure {
        let hints = self.tool.hints();
        let goes_on = self.grace.is_some() && reader.reading_tool().is_some();
        let consequence = if hints.is_read_only() && goes_on {
            "It is still running."
        } else if hints.is_read_only() {
            "It was stopped; ask for less, or try again."
        } else if self.responding.was_applied(self.tool) {
            "The call was applied, but its result has not arrived in full; do not repeat it."
        } else {
            "It is still running and may have been applied; check before repeating it."
        };
        let message = format!("The call did not finish within {deadline:?}. {consequence}");
        let mut failure = Failure::new(ErrorCode::InvokeTimeout, message);
        failure.retryable = hints.is_safe_to_repeat();
        self.report.fail(&failure);

        if let Some(grace) = self.grace
            && let Some(reading_tool) = reader.reading_tool()
        {
            let (key, (announced, announcement)) = (Key::random(), oneshot::channel());
            let collection = Collection {
                results: Arc::clone(&self.invoker.results),
                capacity: Arc::clone(&self.invoker.capacity),
                reader: reader.for_the_store(),
                key,
                owner,
            };
            let span = self.report.span();
            tokio::spawn(self.abandon(grace).collect(collection, announced).instrument(span));
            if let Ok(announcement) = announcement.await {
                offer_outcome(&mut failure, reading_tool, key, announcement);
            }
        }
        failure
    }

    fn abandon(&mut self, grace: Duration) -> AbandonedCall {
        AbandonedCall {
            tool: Arc::clone(self.tool),
            limits: self.invoker.limits,
            grace,
            responding: std::mem::take(&mut self.responding),
            report: std::mem::take(&mut self.report),
            _leases: std::mem::take(&mut self.leases),
        }
    }
}

impl Drop for Exchange<'_> {
    fn drop(&mut self) {
        if self.responding.is_over() || self.tool.hints().is_read_only() {
            return;
        }
        let (Some(grace), Ok(runtime)) = (self.grace, Handle::try_current()) else { return };
        let span = self.report.span();
        runtime.spawn(self.abandon(grace).finish().instrument(span));
    }
}
