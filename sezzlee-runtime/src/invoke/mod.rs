//! Calling one tool: arguments in, a request to the backend, an outcome back.

mod abandoned;
mod backend;
mod exchange;
mod forward;
mod outcome;
mod report;
mod responding;

use std::{panic::AssertUnwindSafe, pin::pin, sync::Arc, time::Duration};

use axum::{
    extract::Request,
    http::{StatusCode, request::Parts},
};
pub use backend::Backend;
pub use forward::{Forwarding, TraceContext};
use futures_util::FutureExt;
pub use outcome::Outcome;
pub use report::{CallEnding, CallObserver, CallRecord};
use tokio::time::{Instant, timeout};
use tracing::{Instrument, Span};

use self::{exchange::Exchange, report::Report};
pub use crate::{
    arguments::TypedArguments,
    handler::{Block, ProgressUpdate, progress_channel},
    limits::{Capacity, Lease, Party, Pool},
    results::{
        Delivery, Head, Payload, ReadRequest, Reading, ResultStore, Select, Selection, Structured,
        Success, Terms,
    },
};
use crate::{
    errors::{ErrorCode, Failure},
    handler::{Caller, Progress},
    limits::{Effort, Limits, Unfinished, within},
    request,
    results::{Reader, Verdict},
    store::{AnyStore, Owner, Records},
    tool::Tool,
};

/// One call, as a front end received it. The caller has been let in and may see the tool.
pub struct Call<'a> {
    pub tool: &'a Arc<Tool>,
    /// The arguments as JSON text.
    pub arguments: Option<&'a str>,
    pub caller: Option<&'a Caller>,
    pub party: Party,
    /// The agent's own request, from which headers and extensions are forwarded.
    pub origin: &'a Parts,
    pub options: CallOptions<'a>,
    /// Gets the fields `sezzlee.outcome`, `sezzlee.duration_ms`, `error.type` and
    /// `otel.status_code`.
    pub span: Span,
}

#[derive(Default)]
pub struct CallOptions<'a> {
    pub terms: Terms,
    /// A front end's own reason not to run the tool. The call is still traced and recorded.
    pub refusal: Option<Failure>,
    pub progress: Option<Progress>,
    pub trace: TraceContext<'a>,
}

pub struct Invoker {
    backend: Backend,
    limits: Limits,
    forwarding: Forwarding,
    capacity: Arc<Capacity>,
    results: Arc<ResultStore>,
    observer: Option<CallObserver>,
}

impl Invoker {
    pub fn new(
        backend: Backend,
        limits: Limits,
        forwarding: Forwarding,
        observer: Option<CallObserver>,
        store: Option<AnyStore>,
    ) -> Self {
        let capacity = Arc::new(Capacity::new(&limits));
        let results =
            ResultStore::new(Arc::new(Records::new(store, &limits)), Arc::clone(&capacity), limits);
        Self { backend, limits, forwarding, capacity, results: Arc::new(results), observer }
    }

    pub fn results(&self) -> &ResultStore {
        &self.results
    }

    pub fn forwarding(&self) -> &Forwarding {
        &self.forwarding
    }

    pub fn capacity(&self) -> &Capacity {
        &self.capacity
    }

    /// How deep arguments may nest.
    pub fn max_nesting(&self) -> usize {
        self.limits.max_nesting()
    }

    /// Waits until no handler is running, those whose caller has gone included.
    pub async fn idle(&self) {
        self.capacity.calls.emptied().await;
    }

    /// Dropping the future stops a read-only tool; any other runs to its end once it has begun.
    pub async fn invoke(&self, mut call: Call<'_>) -> Outcome {
        let report = Report::start(&call, self.observer.as_ref());
        let span = std::mem::replace(&mut call.span, Span::none());
        let deadline = call.tool.timeout().unwrap_or(self.limits.call_timeout);
        let leases = match self.admit(&mut call) {
            Ok(leases) => leases,
            Err(failure) => return report.refused(failure),
        };

        let (prepared, time_left) = match span.in_scope(|| self.prepare_inline(&call)) {
            Some(prepared) => (prepared, deadline),
            None => {
                let started = Instant::now();
                let preparing = self.prepare_off_worker(&call).instrument(span.clone());
                // Boxed, because every call would otherwise carry room for this.
                let prepared = Box::pin(timeout(deadline, preparing)).await;
                let prepared = prepared.unwrap_or_else(|_| Err(unchecked_in_time(deadline)));
                (prepared, deadline.saturating_sub(started.elapsed()))
            }
        };
        let mut exchange = match prepared {
            Ok(mut request) => {
                self.hand_over(&mut call, &mut request);
                Exchange::begin(self, call.tool, request, leases, report)
            }
            Err(failure) => return report.refused(failure),
        };

        let terms = std::mem::take(&mut call.options.terms);
        let reader = Reader::new(Arc::clone(call.tool), terms, &self.limits);
        let result = {
            // Pinned first, so that its wrappers hold a pointer and not a copy.
            let running = pin!(exchange.run(&reader, call.party));
            let contained = AssertUnwindSafe(running).catch_unwind().instrument(span);
            within(time_left, pin!(contained)).await
        };

        // Only these two touch the store. They are boxed, so that a plain call has no room for them.
        let owner = || Owner { caller: call.caller.cloned(), party: call.party };
        match result.map(|attempt| exchange.finish(attempt)) {
            Some(Ok(Verdict::Delivered(success))) => Outcome::Done(success),
            Some(Ok(Verdict::Held(held))) => {
                Outcome::Failed(Box::pin(self.results.keep(*held, call.tool, &owner())).await)
            }
            Some(Err(failure)) => Outcome::Failed(failure),
            None => Outcome::Failed(Box::pin(exchange.time_out(deadline, reader, owner())).await),
        }
    }

    /// Takes the call's slot, and room for its arguments.
    fn admit(&self, call: &mut Call<'_>) -> Result<[Lease; 2], Failure> {
        if let Some(refusal) = call.options.refusal.take() {
            return Err(refusal);
        }
        let Capacity { calls, bytes, .. } = &*self.capacity;
        let slot = calls
            .take(call.party, 1)
            .ok_or_else(|| busy("Too many calls are in flight, so this one did not run."))?;
        let room = bytes
            .take(call.party, call.arguments.map_or(0, str::len))
            .ok_or_else(|| busy("Too much data is in flight, so this call did not run."))?;
        Ok([slot, room])
    }

    /// Gives the request what a handler may know of the agent's own.
    fn hand_over(&self, call: &mut Call<'_>, request: &mut Request) {
        self.forwarding.apply(call.origin, &call.options.trace, request);
        if let Some(caller) = call.caller {
            request.extensions_mut().insert(caller.clone());
        }
        if let Some(progress) = call.options.progress.take() {
            request.extensions_mut().insert(progress);
        }
    }

    /// Gives `None` if it is too much work for an async worker.
    fn prepare_inline(&self, call: &Call<'_>) -> Option<Result<Request, Failure>> {
        let (effort, guard) = (Effort::inline(), &*self.backend.guard);
        let prepared =
            request::prepare(call.tool, call.arguments, call.caller, &self.limits, guard, &effort);
        (!effort.gave_up()).then_some(prepared)
    }

    async fn prepare_off_worker(&self, call: &Call<'_>) -> Result<Request, Failure> {
        let (tool, guard) = (Arc::clone(call.tool), Arc::clone(&self.backend.guard));
        let (caller, limits) = (call.caller.cloned(), self.limits);
        let job = move |arguments: Option<&str>, effort: &Effort| {
            request::prepare(&tool, arguments, caller.as_ref(), &limits, &*guard, effort)
        };
        self.off_worker(call.tool.name(), call.party, call.arguments, job).await
    }

    /// Runs a front end's own check of large arguments as a tool's would be run.
    pub async fn check_off_worker<T: Send + 'static>(
        &self,
        party: Party,
        arguments: &str,
        check: impl FnOnce(&str) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let job = |arguments: Option<&str>, _: &Effort| check(arguments.unwrap_or_default());
        let deadline = self.limits.call_timeout;
        let checking = self.off_worker("a built-in tool", party, Some(arguments), job);
        timeout(deadline, checking).await.map_err(|_| unchecked_in_time(deadline))?
    }

    async fn off_worker<T: Send + 'static>(
        &self,
        tool: &str,
        party: Party,
        arguments: Option<&str>,
        job: impl FnOnce(Option<&str>, &Effort) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let fault =
            |detail: String| Failure::internal(tool, StatusCode::INTERNAL_SERVER_ERROR, &detail);
        let size = arguments.map_or(0, str::len);
        let turn = self.capacity.offload.turn(party, size).await.map_err(fault)?;
        // Copied only now, so that the jobs that wait hold no more than they did.
        let arguments = arguments.map(str::to_owned);
        match turn.run(move |effort| job(arguments.as_deref(), effort)).await {
            Ok(checked) => checked,
            Err(Unfinished::GaveUp) => Err(Failure::new(
                ErrorCode::ValidationFailed,
                "The arguments take too much work to check, so the call did not run. Send shorter or simpler values.",
            )),
            Err(Unfinished::Broke(detail)) => Err(fault(detail)),
        }
    }
}

fn busy(message: &str) -> Failure {
    let mut failure = Failure::new(ErrorCode::RateLimited, message);
    failure.retry_after_seconds = Some(1);
    failure
}

fn unchecked_in_time(deadline: Duration) -> Failure {
    let message = format!(
        "The arguments were not checked within {deadline:?}, so the call did not run. Send less, or try again."
    );
    let mut failure = Failure::new(ErrorCode::InvokeTimeout, message);
    failure.retryable = true;
    failure
}
