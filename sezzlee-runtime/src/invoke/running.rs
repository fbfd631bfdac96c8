//! Keeping a write alive after its caller has gone.
//!
//! The handler is polled in the caller's own task, which costs no spawn. Only when that task gives
//! up on an unfinished write does the work move to a task of its own.

use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::{runtime::Handle, time::timeout};

use super::{Outcome, report::Report};
use crate::Failure;

pub(super) struct Running(Option<Unfinished>);

struct Unfinished {
    work: BoxFuture<'static, Outcome>,
    report: Report,
    /// How long the work may go on alone; `None` if it stops with its caller.
    runs_on: Option<Duration>,
}

impl Running {
    pub(super) fn new(
        work: BoxFuture<'static, Outcome>,
        report: Report,
        runs_on: Option<Duration>,
    ) -> Self {
        Self(Some(Unfinished { work, report, runs_on }))
    }

    pub(super) async fn within(
        mut self,
        deadline: Duration,
        overrun: impl FnOnce() -> Failure,
    ) -> Outcome {
        let Some(unfinished) = &mut self.0 else { return Err(overrun()) };
        let Ok(outcome) = timeout(deadline, &mut unfinished.work).await else {
            return unfinished.report.finish(Err(overrun()));
        };
        let outcome = unfinished.report.finish(outcome);
        self.0 = None;
        outcome
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let Some(Unfinished { work, mut report, runs_on: Some(limit) }) = self.0.take() else {
            return;
        };
        if let Ok(runtime) = Handle::try_current() {
            runtime.spawn(async move {
                match timeout(limit, work).await {
                    Ok(outcome) => drop(report.finish(outcome)),
                    Err(_) => tracing::error!(
                        tool = report.tool().name(),
                        "a write still ran {limit:?} after its caller had gone, and was dropped"
                    ),
                }
            });
        }
    }
}
