//! Keeping a write alive after its caller has gone.
//!
//! The handler is polled in the caller's own task, which costs no spawn. Only when that task gives
//! up on an unfinished write does the work move to a task of its own.

use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::{runtime::Handle, time::timeout};

use super::{outcome::Outcome, report::Report};
use crate::{ErrorCode, Failure, Tool, within};

pub(super) struct Running<'a> {
    pub(super) tool: &'a Tool,
    /// `None` once it has finished.
    pub(super) work: Option<BoxFuture<'static, Outcome>>,
    pub(super) report: Report,
    /// How long a write may go on alone.
    pub(super) grace: Duration,
}

impl Running<'_> {
    pub(super) async fn within(&mut self, deadline: Duration) -> Outcome {
        let finished = match &mut self.work {
            Some(work) => within(deadline, work.as_mut()).await,
            None => None,
        };
        self.work.take_if(|_| finished.is_some());
        let outcome = finished.unwrap_or_else(|| Err(timed_out(self.tool, deadline)));
        self.report.finish(&outcome);
        outcome
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        let Some(work) = self.work.take().filter(|_| !self.tool.hints().is_read_only()) else {
            return;
        };
        let Ok(runtime) = Handle::try_current() else { return };
        let (tool, grace, mut report) =
            (self.tool.name().to_owned(), self.grace, std::mem::take(&mut self.report));
        runtime.spawn(async move {
            match timeout(grace, work).await {
                Ok(outcome) => report.finish(&outcome),
                Err(_) => tracing::error!(
                    tool,
                    "a write still ran {grace:?} after its caller had gone, and was dropped"
                ),
            }
        });
    }
}

fn timed_out(tool: &Tool, deadline: Duration) -> Failure {
    let consequence = if tool.hints().is_read_only() {
        "It was stopped; ask for less, or try again."
    } else {
        "It is still running and may have been applied; check before repeating it."
    };
    let mut failure = Failure::new(
        ErrorCode::InvokeTimeout,
        format!("The call did not finish within {deadline:?}. {consequence}"),
    );
    failure.retryable = tool.hints().is_safe_to_repeat();
    failure
}
