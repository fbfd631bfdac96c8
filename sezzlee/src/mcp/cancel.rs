//! Finding a running request again when a notification cancels it.

use std::{
    collections::HashMap,
    hash::{BuildHasher, Hash, RandomState},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use tokio::sync::watch;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Signal {
    #[default]
    GoOn,
    #[cfg_attr(not(feature = "stdio"), expect(dead_code))]
    StopIfReading,
    Stop,
}

/// The requests that can be cancelled, each by a keyed hash of whatever identifies it.
#[derive(Default)]
pub(super) struct Cancellations {
    hasher: RandomState,
    running: Mutex<HashMap<u64, watch::Sender<Signal>>>,
}

/// One request's end of its entry.
pub(super) struct Watch {
    // Dropped first, so that the registration sees whether anybody else still listens.
    signal: watch::Receiver<Signal>,
    _registration: CancelGuard,
}

struct CancelGuard {
    among: Arc<Cancellations>,
    key: u64,
}

impl Cancellations {
    pub(super) fn watch(self: &Arc<Self>, request: impl Hash) -> Watch {
        let key = self.hasher.hash_one(request);
        let signal = self.running().entry(key).or_default().subscribe();
        Watch { signal, _registration: CancelGuard { among: Arc::clone(self), key } }
    }

    /// Where two requests cannot be told apart, neither is cancelled.
    pub(super) fn cancel(&self, request: impl Hash) {
        let (key, mut running) = (self.hasher.hash_one(request), self.running());
        if running.get(&key).is_some_and(|signal| signal.receiver_count() == 1)
            && let Some(signal) = running.remove(&key)
        {
            signal.send_replace(Signal::Stop);
        }
    }

    #[cfg(feature = "stdio")]
    pub(super) fn stop_reads(&self) {
        for signal in self.running().values() {
            signal.send_replace(Signal::StopIfReading);
        }
    }

    fn running(&self) -> MutexGuard<'_, HashMap<u64, watch::Sender<Signal>>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Watch {
    pub(super) fn is_cancelled(&self) -> bool {
        *self.signal.borrow() == Signal::Stop
    }

    pub(super) async fn stopped(&mut self, is_read: bool) {
        let applies = |signal: &Signal| match signal {
            Signal::GoOn => false,
            Signal::Stop => true,
            Signal::StopIfReading => is_read,
        };
        if self.signal.wait_for(applies).await.is_err() {
            std::future::pending().await
        }
    }
}

impl Drop for CancelGuard {
    fn drop(&mut self) {
        let mut running = self.among.running();
        if running.get(&self.key).is_some_and(watch::Sender::is_closed) {
            running.remove(&self.key);
        }
    }
}
