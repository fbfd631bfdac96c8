//! A write, or a read with `task`, that goes on after its deadline, or after its caller has gone.

use std::{panic::AssertUnwindSafe, pin::pin, sync::Arc, time::Duration};

use futures_util::{
    FutureExt,
    future::{Either, join, select},
};
use tokio::{sync::oneshot, time::timeout};

use super::{report::Report, responding::Responding};
use crate::{
    errors::{ErrorCode, Failure},
    limits::{Capacity, Lease, Limits, describe_panic, discard_body},
    results::{Reader, ResultStore},
    store::{Key, Owner, StoreError},
    tool::Tool,
};

pub(super) struct AbandonedCall {
    pub(super) tool: Arc<Tool>,
    pub(super) limits: Limits,
    /// How long it may run on.
    pub(super) grace: Duration,
    pub(super) responding: Responding,
    pub(super) report: Report,
    pub(super) _leases: [Lease; 2],
}

/// Where the outcome is to be left, and for whom.
pub(super) struct Collection {
    pub(super) results: Arc<ResultStore>,
    pub(super) capacity: Arc<Capacity>,
    pub(super) reader: Reader,
    pub(super) key: Key,
    pub(super) owner: Owner,
}

impl AbandonedCall {
    /// Runs it to its end for nobody.
    pub(super) async fn finish(mut self) {
        let handling = AssertUnwindSafe(self.responding.await_head()).catch_unwind();
        match timeout(self.grace, handling).await {
            Ok(Ok(())) => {}
            Ok(Err(panic)) => {
                return self
                    .report
                    .fail(&self.responding.fault(&self.tool, &describe_panic(&*panic)));
            }
            Err(_) => return self.log_dropped(),
        }
        // A body may still do work as it is read, but nobody will take it, and it may have no end.
        if let Some(mut body) = self.responding.take_body() {
            let rest = AssertUnwindSafe(discard_body(&mut body, self.limits.response_read_bytes));
            _ = timeout(self.limits.abandoned_body_timeout, rest.catch_unwind()).await;
        }
        if let Some(answered) = self.responding.answered {
            self.report.end(answered.error_code(), Some(answered.status));
        }
    }

    /// Runs it to its end, and stores the outcome. `announced` learns whether the handle is good.
    pub(super) async fn collect(
        mut self,
        Collection { results, capacity, reader, key, owner }: Collection,
        announced: oneshot::Sender<Result<(), StoreError>>,
    ) {
        let (finished, mut has_finished) = oneshot::channel::<()>();
        let announcing = async {
            let announcement = results.announce(key, &self.tool, &owner).await;
            let is_announced = announcement.is_ok();
            let is_awaited = announced.send(announcement).is_ok() && is_announced;
            // A task may run for longer than one announcement lasts.
            let period = self.limits.abandoned_write_timeout.max(Duration::from_secs(1));
            while is_awaited && timeout(period, &mut has_finished).await.is_err() {
                _ = results.announce(key, &self.tool, &owner).await;
            }
            is_awaited
        };
        let running = async {
            let _until_finished = finished;
            let running = self.responding.run(&self.tool, &reader, &capacity, owner.party);
            let running = pin!(timeout(self.grace, AssertUnwindSafe(running).catch_unwind()));
            if !self.tool.hints().is_read_only() {
                return running.await.ok();
            }
            match select(running, pin!(capacity.departure(owner.party))).await {
                Either::Left((attempt, _)) => attempt.ok(),
                Either::Right(_) => None,
            }
        };
        // The handler does not wait for the store, and may hold a lock.
        let (is_awaited, attempt) = join(announcing, running).await;

        let result = match attempt {
            Some(Ok(result)) => result,
            Some(Err(panic)) => Err(self.responding.fault(&self.tool, &describe_panic(&*panic))),
            None => Err(self.dropped()),
        };
        self.responding.end();
        self.report.finish(&result);
        if is_awaited {
            results.settle(key, &self.tool, &owner, result).await;
        }
    }

    fn dropped(&self) -> Failure {
        if self.tool.hints().is_read_only() {
            return Failure::new(
                ErrorCode::InvokeTimeout,
                "The call was stopped before it finished. It changed nothing.",
            );
        }
        self.log_dropped();
        let consequence = if self.responding.was_applied(&self.tool) {
            "It was applied, but its result did not arrive in full; do not repeat it."
        } else {
            "It may have been applied; check before repeating it."
        };
        let grace = self.grace;
        let message = format!("The call was stopped {grace:?} after its deadline. {consequence}");
        Failure::new(ErrorCode::InvokeTimeout, message)
    }

    fn log_dropped(&self) {
        let (tool, grace) = (self.tool.name(), self.grace);
        tracing::error!(
            tool,
            "a write still ran {grace:?} after its caller had gone, and was dropped"
        );
    }
}
