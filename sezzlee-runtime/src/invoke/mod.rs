//! Calling one tool: arguments in, a request to the backend, an outcome back.

mod abandoned;
mod backend;
mod consult;
mod exchange;
mod forward;
mod outcome;
mod report;
mod responding;

use std::{ops::ControlFlow, sync::Arc, time::Duration};

use axum::{
    extract::Request,
    http::{StatusCode, request::Parts},
};
pub use backend::Backend;
pub use forward::{Forwarding, TraceContext};
pub use outcome::Outcome;
pub use report::{Approval, CallEnding, CallObserver, CallRecord};
use tokio::time::{Instant, timeout};
use tracing::{Instrument, Span};

use self::{
    exchange::{Ending, Exchange},
    report::Report,
};
pub use crate::{
    arguments::TypedArguments,
    handler::{Block, ProgressUpdate, Role, progress_channel},
    limits::{Capacity, Lease, Party, Pool},
    results::{
        Delivery, Head, Payload, ReadRequest, Reading, ResultStore, Select, Selection, Structured,
        Success, Terms,
    },
    tool::redaction_of,
};
use crate::{
    errors::{ErrorCode, Failure},
    handler::{Caller, Progress},
    limits::{Effort, Limits, Unfinished},
    questions::{Abilities, OpenRound, Questions, Replies, Transcript},
    request,
    results::{Reader, Verdict},
    store::{AnyStore, Owner, Records, Signals},
    tool::Tool,
};

/// One call, as a front end received it. The caller has been let in and may see the tool.
pub struct Call<'a> {
    /// Access to it has been checked.
    pub tool: &'a Arc<Tool>,
    /// The arguments as JSON text.
    pub arguments: Option<&'a str>,
    /// `None` is an anonymous caller.
    pub caller: Option<&'a Caller>,
    /// Whose share of the limits it counts against.
    pub party: Party,
    /// The agent's own request, from which headers and extensions are forwarded.
    pub origin: &'a Parts,
    /// What differs between front ends and requests.
    pub options: CallOptions<'a>,
    /// Gets the fields `sezzlee.outcome`, `sezzlee.duration_ms`, `error.type` and
    /// `otel.status_code`.
    pub span: Span,
}

impl Call<'_> {
    fn owner(&self) -> Owner {
        Owner { caller: self.caller.cloned(), party: self.party }
    }
}

/// How a front end wants one call made.
#[derive(Default)]
pub struct CallOptions<'a> {
    /// The size and form in which it takes the result.
    pub terms: Terms,
    /// A front end's own reason not to run the tool. The call is still traced and recorded.
    pub refusal: Option<Failure>,
    /// Present if the client asked for progress.
    pub progress: Option<Progress>,
    /// The trace that the message names.
    pub trace: TraceContext<'a>,
    /// How the client can reach its user.
    pub abilities: Abilities,
    /// What that user has said to the questions of an earlier call.
    pub replies: Option<Box<Replies>>,
    /// Whether no request waits for it, so that it may take as long as a task.
    pub is_deferred: bool,
}

/// Runs the calls of one server, and holds all that they share.
pub struct Invoker {
    backend: Backend,
    limits: Limits,
    forwarding: Forwarding,
    capacity: Arc<Capacity>,
    records: Arc<Records>,
    signals: Arc<Signals>,
    results: Arc<ResultStore>,
    questions: Questions,
    observer: Option<CallObserver>,
}

impl Invoker {
    /// Made once, when the server is built.
    pub fn new(
        backend: Backend,
        limits: Limits,
        forwarding: Forwarding,
        observer: Option<CallObserver>,
        store: Option<AnyStore>,
    ) -> Self {
        let capacity = Arc::new(Capacity::new(&limits));
        let records = Arc::new(Records::new(store, &limits));
        let signals = Arc::new(Signals::new(Arc::clone(&records)));
        let results =
            Arc::new(ResultStore::new(Arc::clone(&records), Arc::clone(&capacity), limits));
        let questions = Questions::new(Arc::clone(&records), Arc::clone(&signals), &limits);
        Self {
            backend,
            limits,
            forwarding,
            capacity,
            records,
            signals,
            results,
            questions,
            observer,
        }
    }

    /// The store, with each value's owner.
    pub fn records(&self) -> &Records {
        &self.records
    }

    /// Wakes whoever waits on a record, on any replica.
    pub fn signals(&self) -> &Arc<Signals> {
        &self.signals
    }

    /// The calls that wait for a person.
    pub fn questions(&self) -> &Questions {
        &self.questions
    }

    /// The results that were too large or too late.
    pub fn results(&self) -> &ResultStore {
        &self.results
    }

    /// What a call takes over from the agent's request.
    pub fn forwarding(&self) -> &Forwarding {
        &self.forwarding
    }

    /// What is left of the limits.
    pub fn capacity(&self) -> &Capacity {
        &self.capacity
    }

    /// How deep arguments may nest.
    pub fn max_nesting(&self) -> usize {
        self.limits.max_nesting()
    }

    /// Waits until no task or handler is running, those whose caller has gone included.
    pub async fn idle(&self) {
        self.capacity.tasks.emptied().await;
        self.capacity.calls.emptied().await;
    }

    /// Dropping the future stops a read-only tool; any other runs to its end once it has begun.
    #[inline]
    pub async fn invoke(&self, mut call: Call<'_>) -> Outcome {
        let mut report = Report::start(&call, self.observer.as_ref());
        let span = std::mem::replace(&mut call.span, Span::none());
        let deadline = if call.options.is_deferred {
            self.limits.task_timeout
        } else {
            call.tool.timeout().unwrap_or(self.limits.call_timeout)
        };
        let leases = match self.admit(&mut call) {
            Ok(leases) => leases,
            Err(failure) => return report.ended(Outcome::Failed(failure)),
        };

        // Every rare step is boxed, because each call would otherwise carry room for it.
        let (prepared, time_left) = match span.in_scope(|| self.prepare_inline(&call)) {
            Some(prepared) => (prepared, deadline),
            None => {
                let started = Instant::now();
                let preparing = self.prepare_off_worker(&call).instrument(span.clone());
                let prepared = Box::pin(timeout(deadline, preparing)).await;
                let prepared = prepared.unwrap_or_else(|_| Err(unchecked_in_time(deadline)));
                (prepared, deadline.saturating_sub(started.elapsed()))
            }
        };
        let mut request = match prepared {
            Ok(request) => request,
            Err(failure) => return report.ended(Outcome::Failed(failure)),
        };
        let mut transcript = Transcript::default();
        if call.tool.needs_approval() || call.options.replies.is_some() {
            match Box::pin(self.consult(&mut call, &mut report)).await {
                ControlFlow::Continue(heard) => transcript = heard,
                ControlFlow::Break(outcome) => return report.ended(outcome),
            }
        }

        let round = OpenRound::new(transcript, call.options.abilities);
        request.extensions_mut().insert(round.share());
        self.hand_over(&mut call, &mut request);
        let mut exchange = Exchange::begin(self, &call, request, leases, report);
        let terms = std::mem::take(&mut call.options.terms);
        let reader = Reader::new(Arc::clone(call.tool), terms, &self.limits);
        match exchange.run(&reader, &round, call.party, time_left, span).await {
            Ending::Finished(Ok(Verdict::Delivered(success))) => Outcome::Done(success),
            Ending::Finished(Ok(Verdict::Held(held))) => {
                Outcome::Failed(Box::pin(self.results.keep(*held, call.tool, &call.owner())).await)
            }
            Ending::Finished(Err(failure)) => Outcome::Failed(failure),
            Ending::Late => {
                drop(round);
                Outcome::Failed(Box::pin(exchange.time_out(deadline, reader, call.owner())).await)
            }
            Ending::Questioned => {
                let (questions, transcript) = round.into_questions();
                let asked = Box::pin(self.inquire(&call, questions, transcript, false)).await;
                exchange.ended(asked.unwrap_or_else(Outcome::Failed))
            }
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
    Failure::new(ErrorCode::RateLimited, message).retry_soon()
}

fn unchecked_in_time(deadline: Duration) -> Failure {
    let message = format!(
        "The arguments were not checked within {deadline:?}, so the call did not run. Send less, or try again."
    );
    let mut failure = Failure::new(ErrorCode::InvokeTimeout, message);
    failure.retryable = true;
    failure
}
