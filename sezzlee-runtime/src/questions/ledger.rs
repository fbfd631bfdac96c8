//! Which inquiries this process has opened, so that one caller cannot open them without end.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use crate::{
    limits::Party,
    store::{Expiry, Key},
};

type Open = Mutex<HashMap<Party, Vec<(Key, Expiry)>>>;

pub(super) struct Ledger {
    open: Arc<Open>,
    lifetime: Duration,
}

impl Ledger {
    pub(super) fn new(lifetime: Duration) -> Self {
        Self { open: Arc::default(), lifetime }
    }

    /// Says whether the party had room for it.
    pub(super) fn add(&self, party: Party, key: Key, limit: usize) -> bool {
        let mut open = lock(&self.open);
        if open.get(&party).map_or(0, Vec::len) >= limit {
            return false;
        }
        let all = Arc::downgrade(&self.open);
        let expiry = Expiry::after(self.lifetime, move || {
            if let Some(all) = all.upgrade() {
                remove(&all, party, key);
            }
        });
        open.entry(party).or_default().push((key, expiry));
        true
    }

    pub(super) fn remove(&self, party: Party, key: Key) {
        remove(&self.open, party, key);
    }

    pub(super) fn keys_of(&self, party: Party) -> Vec<Key> {
        lock(&self.open).get(&party).into_iter().flatten().map(|(key, _)| *key).collect()
    }
}

fn remove(open: &Open, party: Party, key: Key) {
    let mut open = lock(open);
    let Some(own) = open.get_mut(&party) else { return };
    own.retain(|(other, _)| *other != key);
    if own.is_empty() {
        open.remove(&party);
    }
}

fn lock(open: &Open) -> MutexGuard<'_, HashMap<Party, Vec<(Key, Expiry)>>> {
    open.lock().unwrap_or_else(PoisonError::into_inner)
}
