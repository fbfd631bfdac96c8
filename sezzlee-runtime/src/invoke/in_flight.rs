//! Counting the handlers that are running.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use tokio::sync::Notify;

#[derive(Default)]
pub(super) struct InFlight {
    count: AtomicUsize,
    emptied: Notify,
}

/// One running handler's place.
pub(super) struct Slot(Arc<InFlight>);

impl InFlight {
    pub(super) fn enter(self: &Arc<Self>, limit: usize) -> Option<Slot> {
        let entered =
            self.count.try_update(SeqCst, SeqCst, |count| (count < limit).then_some(count + 1));
        entered.ok().map(|_| Slot(Arc::clone(self)))
    }

    pub(super) async fn idle(&self) {
        let emptied = self.emptied.notified();
        if self.count.load(SeqCst) > 0 {
            emptied.await;
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        if self.0.count.fetch_sub(1, SeqCst) == 1 {
            self.0.emptied.notify_waiters();
        }
    }
}
