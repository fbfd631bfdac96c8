//! Running a task on the replica that took its call.

use std::{future::ready, pin::pin, sync::Arc, time::Duration};

use axum::http::StatusCode;
use futures_util::{
    FutureExt,
    future::{Either, select},
};
use serde_json::value::RawValue;
use sezzlee_runtime::{
    ErrorCode, Progress, Tool,
    errors::Failure,
    invoke::{CallOptions, Lease, ProgressUpdate, progress_channel, redaction_of},
    questions::binding_of,
    store::{Key, Owner, Records, StoreError, persistently},
};
use tokio::{
    sync::{mpsc, oneshot, watch},
    task::JoinSet,
    time::timeout,
};
use tracing::Instrument;

use super::{
    methods::caution,
    record::{CANCELLATION, PULSE, TASK, TaskRecord, TaskState, now},
};
use crate::{
    front::owner_of,
    jsonrpc::{self, Code, Error, splice},
    mcp::{
        Mcp,
        methods::{
            call::{Attempt, CallContext},
            detached::DetachedCall,
            render::{Ended, error_of},
        },
        wire::{call::CallRequest, outbound::Outbound, results::COMPLETE},
    },
};

/// How long a call has to ask, or to be refused, within its own request. Only there can a client
/// act on a challenge.
const HOLD_BACK: Duration = Duration::from_millis(200);

const PULSE_PERIOD: Duration = Duration::from_secs(1);
/// A runner that has been silent for this long has died.
const PULSE_LIFETIME: Duration = Duration::from_secs(15);

struct RunningTask {
    key: Key,
    call: DetachedCall,
    owner: Owner,
    tool: Arc<Tool>,
    created_at: u64,
    _slot: Lease,
}

impl Mcp {
    pub(in crate::mcp) async fn start_task(
        self: &Arc<Self>,
        call: CallRequest<'_>,
        tool: Arc<Tool>,
        context: CallContext<'_>,
    ) -> Outbound {
        let owner = owner_of(context.requester);
        let Some(slot) = self.toolbox.invoker.capacity().tasks.take(owner.party, 1) else {
            let message = "Too many tasks are running, so this one did not start.";
            let failure = Failure::new(ErrorCode::RateLimited, message).retry_soon();
            return self.render(Ended::Failed(failure), &call, context);
        };
        let call = DetachedCall::new(self, call, context);
        let task = Arc::new(RunningTask {
            key: Key::random(),
            call,
            owner,
            tool,
            created_at: now(),
            _slot: slot,
        });
        // On a task of its own from the start, since the request may be dropped at any point.
        let (answer, answered) = oneshot::channel();
        tokio::spawn(task.live(move |outbound| _ = answer.send(outbound)).in_current_span());
        answered.await.unwrap_or_else(|_| {
            let error = Error::new(Code::INTERNAL_ERROR, "Internal error");
            Outbound::error(StatusCode::INTERNAL_SERVER_ERROR, context.id, &error)
        })
    }
}

impl RunningTask {
    async fn live(self: Arc<Self>, answer: impl FnOnce(Outbound)) {
        let departure = self.call.mcp.toolbox.invoker.capacity().departure(self.owner.party);
        let (progress, mut updates) = progress_channel();
        let mut options = self.options(&progress);
        let announcing = async { self.pulse("").await.and(self.save(TaskState::Working).await) };
        if announcing.await.is_err() {
            let message = "The store that keeps tasks is full or unavailable, so this one did not start. Try again.";
            options.refusal =
                Some(Failure::new(ErrorCode::BackendUnavailable, message).retry_soon());
        }
        let is_refused = options.refusal.is_some();

        let mut first = Box::pin(self.attempt(options));
        let patience = if is_refused { Duration::MAX } else { HOLD_BACK };
        let first = match timeout(patience, &mut first).await {
            Ok(attempt) if is_refused || needs_no_task(&attempt) => {
                if let Some(outbound) = self.call.answer(attempt) {
                    answer(outbound);
                }
                for kind in [TASK, PULSE] {
                    _ = self.records().take(kind, self.key, &self.owner).await;
                }
                return;
            }
            Ok(attempt) => Either::Left(ready(attempt)),
            Err(_) => Either::Right(first),
        };
        answer(self.created());

        let (cancel, cancelled) = watch::channel(false);
        let working = async {
            let state = self.work(first, &progress, cancelled).await;
            self.finish(state).await;
        };
        select(pin!(working), pin!(self.keep_watch(&mut updates, cancel, departure))).await;
    }

    fn options(&self, progress: &Progress) -> CallOptions<'static> {
        CallOptions { is_deferred: true, progress: Some(progress.clone()), ..self.call.options() }
    }

    /// Runs the handler apart from the pulse, which one that blocks would otherwise stop.
    async fn attempt(self: &Arc<Self>, options: CallOptions<'static>) -> Attempt {
        let (task, mut running) = (Arc::clone(self), JoinSet::new());
        running.spawn(async move { task.call.attempt(options, &mut None).await }.in_current_span());
        running.join_next().await.and_then(Result::ok).unwrap_or(Attempt::Cancelled)
    }

    fn created(&self) -> Outbound {
        let mcp = &self.call.mcp;
        Outbound::new(jsonrpc::spliced_response(&self.call.id, |result| {
            mcp.results.begin(result, "task");
            // No later than the stored record, which the next `tasks/get` shows.
            let record =
                TaskRecord { updated_at: self.created_at, ..self.record(TaskState::Working) };
            record.write(result, self.key, mcp.toolbox.limits.result_lifetime);
        }))
    }

    /// A cancellation stops a read, or a wait for the user. A write that has begun runs to its end.
    async fn work(
        self: &Arc<Self>,
        first: impl Future<Output = Attempt>,
        progress: &Progress,
        mut cancelled: watch::Receiver<bool>,
    ) -> TaskState {
        let is_read = self.tool.hints().is_read_only();
        let mut attempt = unless_cancelled(first, is_read, &mut cancelled).await;
        loop {
            let inquiry = match attempt {
                Some(Attempt::NeedsInput(inquiry)) => inquiry,
                Some(Attempt::Ended(ended)) => return self.state_of(ended),
                Some(Attempt::Deferrable(_) | Attempt::Cancelled) | None => {
                    return TaskState::Cancelled;
                }
            };
            let mut options = self.options(progress);
            let asking = async {
                _ = persistently(|| self.save(TaskState::InputRequired(inquiry.clone()))).await;
                self.call.hear(&inquiry, &mut options).await;
                _ = self.save(TaskState::Working).await;
            };
            if unless_cancelled(asking, true, &mut cancelled).await.is_none() {
                _ = self.call.mcp.toolbox.invoker.questions().close(inquiry.key, &self.owner).await;
                return TaskState::Cancelled;
            }
            attempt = unless_cancelled(self.attempt(options), is_read, &mut cancelled).await;
        }
    }

    fn state_of(&self, mut ended: Ended) -> TaskState {
        let (call, context) = (&self.call.call, self.call.context());
        if let Ended::Failed(failure) = &mut ended
            && failure.is_crash
        {
            failure.message.extend([" ", caution(self.tool.hints().is_read_only())]);
            return TaskState::Failed(error_of(failure));
        }
        let ended = match ended.or_error(call, context.revision) {
            Ok(ended) => ended,
            Err((_, error)) => return TaskState::Failed(error),
        };
        let mut json = Vec::new();
        splice::object(&mut json, |result| {
            result.word("resultType", COMPLETE);
            ended.write(result, call, context);
        });
        match String::from_utf8(json).map(RawValue::from_string) {
            Ok(Ok(result)) => TaskState::Completed(result),
            _ => TaskState::Failed(self.lost("cannot be written")),
        }
    }

    /// The outcome of a write exists nowhere else, so a short outage is waited out.
    async fn finish(&self, state: TaskState) {
        let (record, lifetime) = (self.record(state), self.call.mcp.toolbox.limits.result_lifetime);
        let put = || self.records().put_json(TASK, self.key, &self.owner, &record, lifetime);
        if persistently(put).await.is_err() {
            tracing::error!(tool = self.tool.name(), "the outcome of a task could not be stored");
            _ = self.save(TaskState::Failed(self.lost("could not be stored"))).await;
        }
    }

    fn lost(&self, why: &str) -> Error {
        let caution = caution(self.tool.hints().is_read_only());
        Error::new(
            Code::INTERNAL_ERROR,
            format!("The task has ended, and its result {why}. {caution}"),
        )
    }

    /// Tells the other replicas that the task lives and how far it is, and looks for its cancellation.
    async fn keep_watch(
        &self,
        updates: &mut mpsc::Receiver<ProgressUpdate>,
        cancel: watch::Sender<bool>,
        departure: impl Future<Output = ()>,
    ) {
        let mut departure = pin!(departure.fuse());
        let mut signal = self.call.mcp.toolbox.invoker.signals().listen(self.key);
        let mut report = String::new();
        loop {
            let cancellation = self.records().get(CANCELLATION, self.key, &self.owner).await;
            if matches!(cancellation, Ok(Some(_))) || departure.as_mut().now_or_never().is_some() {
                updates.close();
                cancel.send_replace(true);
            }
            let listening = async {
                while let Some(update) = updates.recv().await {
                    report = describe(update);
                }
                std::future::pending::<()>().await
            };
            _ = timeout(PULSE_PERIOD, select(pin!(signal.raised()), pin!(listening))).await;
            _ = self.pulse(&report).await;
        }
    }

    async fn pulse(&self, report: &str) -> Result<(), StoreError> {
        self.records().put(PULSE, self.key, &self.owner, report.as_bytes(), PULSE_LIFETIME).await
    }

    async fn save(&self, state: TaskState) -> Result<(), StoreError> {
        let limits = &self.call.mcp.toolbox.limits;
        let until_next = limits.task_timeout.max(limits.question_lifetime);
        let lifetime = until_next.saturating_add(limits.result_lifetime);
        self.records().put_json(TASK, self.key, &self.owner, &self.record(state), lifetime).await
    }

    fn record(&self, state: TaskState) -> TaskRecord {
        TaskRecord {
            tool: self.tool.name().to_owned(),
            redaction: redaction_of(&self.tool),
            setting: binding_of(
                &self.tool,
                self.owner.caller.as_ref(),
                &self.call.context().requester.head,
            ),
            is_read_only: self.tool.hints().is_read_only(),
            created_at: self.created_at,
            updated_at: now(),
            state,
        }
    }

    fn records(&self) -> &Records {
        self.call.mcp.toolbox.invoker.records()
    }
}

/// Whether it has a question first, never reached its handler, or was turned away there.
fn needs_no_task(attempt: &Attempt) -> bool {
    match attempt {
        Attempt::Ended(Ended::Done { .. }) => false,
        Attempt::Ended(ended @ Ended::Failed(failure)) => {
            failure.status.is_none() || failure.lacks.is_some() || ended.denial().is_some()
        }
        _ => true,
    }
}

async fn unless_cancelled<T>(
    work: impl Future<Output = T>,
    may_stop: bool,
    cancelled: &mut watch::Receiver<bool>,
) -> Option<T> {
    match select(pin!(cancelled.wait_for(|&is_cancelled| is_cancelled && may_stop)), pin!(work))
        .await
    {
        Either::Left(_) => None,
        Either::Right((output, _)) => Some(output),
    }
}

fn describe(ProgressUpdate { done, total, message }: ProgressUpdate) -> String {
    match (message, total) {
        (Some(message), _) => message,
        (None, Some(total)) => format!("{done} of {total}"),
        (None, None) => format!("{done} done"),
    }
}
