//! Telling the span and the app's observer how a call ended, exactly once.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::{Duration, Instant},
};

use axum::http::StatusCode;
use tracing::Span;

use super::{Call, Outcome};
use crate::{
    errors::{ErrorCode, Failure},
    handler::Caller,
    results::Verdict,
    tool::Tool,
};

/// The app's hook for finished calls.
#[derive(Clone)]
pub struct CallObserver {
    /// Runs once for each call, when that ends.
    pub hook: Arc<dyn Fn(&CallRecord<'_>) + Send + Sync>,
    /// Whether its records have the arguments.
    pub sees_arguments: bool,
}

impl CallObserver {
    /// One that runs both hooks, each with what it has asked for.
    pub fn and(self, next: Self) -> Self {
        let sees_arguments = self.sees_arguments || next.sees_arguments;
        let hook = move |record: &CallRecord<'_>| {
            for observer in [&self, &next] {
                let arguments = record.arguments.filter(|_| observer.sees_arguments);
                (observer.hook)(&CallRecord { arguments, ..*record });
            }
        };
        Self { hook: Arc::new(hook), sees_arguments }
    }
}

/// A finished call, for audit and metrics. It holds no results or credentials.
///
/// ```
/// /// Says whether the service is up.
/// #[sezzlee::tool(read_only)]
/// async fn health() {}
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// # use sezzlee::routing::*;
/// # let api = sezzlee::Router::new().route("/health", get(health));
/// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
/// let (audit, trail) = std::sync::mpsc::channel();
/// let builder = builder.on_call(move |call| {
///     audit.send((call.tool.name().to_owned(), call.status)).unwrap();
/// });
///
/// let client = sezzlee::testing::Client::new(&builder.build().await?);
/// client.call("health", serde_json::json!({})).await?;
/// assert_eq!(trail.try_recv()?, ("health".into(), Some(200)));
/// # Ok(()) }
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct CallRecord<'a> {
    /// The tool that was called, directly or through a built-in tool.
    pub tool: &'a Tool,
    /// Who called it, unless they were anonymous.
    pub caller: Option<&'a Caller>,
    /// How the call ended.
    pub ending: CallEnding,
    /// The same for a log: `success`, the error's code, `input_required` or `cancelled`.
    pub outcome: &'static str,
    /// What a person decided about it, if they were asked to approve it.
    pub approval: Option<Approval>,
    /// The arguments as the agent sent them, in JSON. Only the hook of `on_call_with_arguments` gets
    /// them.
    pub arguments: Option<&'a str>,
    /// The HTTP status of the handler's response, if there was one.
    pub status: Option<u16>,
    /// The time from the arguments' arrival to the outcome.
    pub duration: Duration,
}

impl CallRecord<'_> {
    /// [`status`](Self::status) as a type.
    pub fn status_code(&self) -> Option<StatusCode> {
        StatusCode::from_u16(self.status?).ok()
    }
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CallEnding {
    /// The handler answered with a success.
    Success,
    /// The call was refused, or its handler failed.
    Failure(ErrorCode),
    /// It put a question to the user. Their answer comes with a call of its own.
    InputRequired,
    /// It was stopped before it had an outcome.
    Cancelled,
}

impl CallEnding {
    fn as_str(self) -> &'static str {
        match self {
            Self::Success => "success",
            Self::Failure(code) => code.as_str(),
            Self::InputRequired => "input_required",
            Self::Cancelled => "cancelled",
        }
    }
}

/// A person's decision on a call of a tool with `confirm`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Approval {
    /// They approved it.
    Given,
    /// They declined, or dismissed the question.
    Refused,
}

/// `None` if nobody listens.
#[derive(Default)]
pub(super) struct Report(Option<Box<Listened>>);

struct Listened {
    tool: Arc<Tool>,
    caller: Option<Caller>,
    span: Span,
    observer: Option<CallObserver>,
    approval: Option<Approval>,
    arguments: Option<String>,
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
                approval: None,
                arguments: observer
                    .is_some_and(|observer| observer.sees_arguments)
                    .then(|| call.arguments.unwrap_or("{}").to_owned()),
                started: Instant::now(),
                is_made: false,
            })
        }))
    }

    pub(super) fn span(&self) -> Span {
        self.0.as_ref().map_or_else(Span::none, |report| report.span.clone())
    }

    pub(super) fn note(&mut self, approval: Approval) {
        if let Some(report) = &mut self.0 {
            report.approval = Some(approval);
        }
    }

    /// Ends a call that has no response from the backend.
    pub(super) fn ended(mut self, outcome: Outcome) -> Outcome {
        match (&outcome, &mut self.0) {
            (Outcome::Failed(failure), _) => self.fail(failure),
            (_, Some(report)) => report.make(CallEnding::InputRequired, None),
            (_, None) => {}
        }
        outcome
    }

    pub(super) fn finish(&mut self, result: &Result<Verdict, Failure>) {
        match result {
            Ok(Verdict::Delivered(success)) => {
                self.end(None, StatusCode::from_u16(success.head.status).ok());
            }
            Ok(Verdict::Held(held)) => self.fail(held.failure()),
            Err(failure) => self.fail(failure),
        }
    }

    pub(super) fn fail(&mut self, failure: &Failure) {
        let status = failure.status.and_then(|status| StatusCode::from_u16(status).ok());
        self.end(Some(failure.code), status);
    }

    pub(super) fn end(&mut self, error: Option<ErrorCode>, status: Option<StatusCode>) {
        let Some(report) = &mut self.0 else { return };
        let ending = error.map_or(CallEnding::Success, CallEnding::Failure);
        let status = status.map(|status| status.as_u16());
        if report.is_made {
            let outcome = ending.as_str();
            tracing::info!(parent: &report.span, outcome, status, "a call finished after its deadline");
        }
        report.make(ending, status);
    }
}

impl Listened {
    fn make(&mut self, ending: CallEnding, status: Option<u16>) {
        if std::mem::replace(&mut self.is_made, true) {
            return;
        }
        let (outcome, duration) = (ending.as_str(), self.started.elapsed());
        self.span
            .record("sezzlee.outcome", outcome)
            .record("sezzlee.duration_ms", duration.as_secs_f64() * 1e3);
        if !matches!(ending, CallEnding::Success | CallEnding::InputRequired) {
            self.span.record("error.type", outcome).record("otel.status_code", "ERROR");
        }
        if let Some(observer) = &self.observer {
            let record = CallRecord {
                tool: &self.tool,
                caller: self.caller.as_ref(),
                ending,
                outcome,
                approval: self.approval,
                arguments: self.arguments.as_deref(),
                status,
                duration,
            };
            // The handler has run, so the agent must still learn the outcome.
            if catch_unwind(AssertUnwindSafe(|| (observer.hook)(&record))).is_err() {
                tracing::error!(parent: &self.span, "the `on_call` hook panicked");
            }
        }
    }
}

impl Drop for Listened {
    fn drop(&mut self) {
        self.make(CallEnding::Cancelled, None);
    }
}
