//! Telling the span and the app's observer how a call ended, exactly once.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::{Duration, Instant},
};

use tracing::Span;

use super::{Call, Outcome};
use crate::{Caller, Tool};

const SUCCESS: &str = "success";
const CANCELLED: &str = "cancelled";

pub type CallObserver = Arc<dyn Fn(&CallRecord<'_>) + Send + Sync>;

/// A finished call, for audit and metrics. It holds no arguments, results or credentials.
#[derive(Debug)]
#[non_exhaustive]
pub struct CallRecord<'a> {
    /// The tool that was called, directly or through `invoke_tool`.
    pub tool: &'a Tool,
    /// Who called it, unless they were anonymous.
    pub caller: Option<&'a Caller>,
    /// `success`, the error code that the agent got, or `cancelled` if the handler was stopped.
    pub outcome: &'static str,
    /// The HTTP status of the handler's response, if there was one.
    pub status: Option<u16>,
    /// The time from the arguments' arrival to the outcome.
    pub duration: Duration,
}

/// `None` if nobody listens.
#[derive(Default)]
pub(super) struct Report(Option<Box<Listened>>);

struct Listened {
    tool: Arc<Tool>,
    caller: Option<Caller>,
    span: Span,
    observer: Option<CallObserver>,
    started: Instant,
    is_made: bool,
}

impl Report {
    pub(super) fn start(call: &Call<'_>, observer: Option<&CallObserver>) -> Self {
        Self((observer.is_some() || !call.span.is_disabled()).then(|| {
            Box::new(Listened {
                tool: Arc::clone(call.tool),
                caller: call.caller.cloned(),
                span: call.span.clone(),
                observer: observer.cloned(),
                started: Instant::now(),
                is_made: false,
            })
        }))
    }

    pub(super) fn finish(&mut self, outcome: &Outcome) {
        let Some(report) = &mut self.0 else { return };
        let (name, status) = match outcome {
            Ok(success) => (SUCCESS, Some(success.head.status)),
            Err(failure) => (failure.code.as_str(), failure.status),
        };
        if report.is_made {
            tracing::info!(parent: &report.span, outcome = name, status, "a write finished after its deadline");
        }
        report.make(name, status);
    }
}

impl Listened {
    fn make(&mut self, outcome: &'static str, status: Option<u16>) {
        if std::mem::replace(&mut self.is_made, true) {
            return;
        }
        let duration = self.started.elapsed();
        self.span
            .record("sezzlee.outcome", outcome)
            .record("sezzlee.duration_ms", duration.as_secs_f64() * 1e3);
        if outcome != SUCCESS {
            self.span.record("error.type", outcome);
        }
        if let Some(observer) = &self.observer {
            let record = CallRecord {
                tool: &self.tool,
                caller: self.caller.as_ref(),
                outcome,
                status,
                duration,
            };
            // The handler has run, so the agent must still learn the outcome.
            if catch_unwind(AssertUnwindSafe(|| observer(&record))).is_err() {
                tracing::error!(parent: &self.span, "the `on_call` hook panicked");
            }
        }
    }
}

impl Drop for Listened {
    fn drop(&mut self) {
        self.make(CANCELLED, None);
    }
}
