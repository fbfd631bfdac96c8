//! The default store, which serves one process.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use axum::body::Bytes;
use tokio::time::Instant;

use super::{Expiry, StoreError};
use crate::limits::{Lease, Limits, Party, Pool};

/// What an entry takes beside its value: its key, its slot and its timer.
const ENTRY_BYTES: usize = 1024;

/// Enough to say how something ended, though not with which result.
const SHORT_BYTES: usize = 8 * 1024;

type StoredValues = Mutex<HashMap<String, StoredValue>>;

/// When it is full it refuses, rather than break the promise of an earlier handle.
pub(super) struct MemoryStore {
    entries: Arc<StoredValues>,
    room: Pool,
    /// As much again, for what has been promised.
    overdraft: Pool,
    max_bytes: usize,
}

struct StoredValue {
    value: Bytes,
    stored_at: Instant,
    lifetime: Duration,
    _room: Lease,
    _expiry: Expiry,
}

impl StoredValue {
    fn is_alive(&self) -> bool {
        self.stored_at.elapsed() < self.lifetime
    }
}

impl MemoryStore {
    pub(super) fn new(limits: &Limits) -> Self {
        let room = Pool::new(limits.store_bytes, limits.caller_share_percent, 0);
        let overdraft = Pool::new(limits.store_bytes, limits.caller_share_percent, 0);
        Self { entries: Arc::default(), room, overdraft, max_bytes: limits.store_bytes }
    }

    pub(super) fn put(
        &self,
        key: &str,
        value: Bytes,
        lifetime: Duration,
        party: Party,
        is_owed: bool,
    ) -> Result<(), StoreError> {
        let size = value.len() + ENTRY_BYTES;
        let mut entries = lock(&self.entries);
        // A record that says "pending" must be able to say how things ended.
        let is_owed = is_owed || entries.contains_key(key);
        let room = match self.room.take(party, size) {
            _ if size > self.max_bytes => None,
            None if is_owed && size <= SHORT_BYTES => Some(self.overdraft.take_anyway(party, size)),
            None if is_owed => self.overdraft.take(party, size),
            room => room,
        };
        let room = room.ok_or(StoreError::Full)?;

        let stored_at = Instant::now();
        let (all, own_key) = (Arc::downgrade(&self.entries), key.to_owned());
        let expiry = Expiry::after(lifetime, move || {
            let Some(all) = all.upgrade() else { return };
            let mut entries = lock(&all);
            if entries.get(&own_key).is_some_and(|entry| !entry.is_alive()) {
                entries.remove(&own_key);
            }
        });
        let entry = StoredValue { value, stored_at, lifetime, _room: room, _expiry: expiry };
        entries.insert(key.to_owned(), entry);
        Ok(())
    }

    pub(super) fn get(&self, key: &str) -> Option<Bytes> {
        let entries = lock(&self.entries);
        entries.get(key).filter(|entry| entry.is_alive()).map(|entry| entry.value.clone())
    }

    pub(super) fn take(&self, key: &str) -> Option<Bytes> {
        lock(&self.entries).remove(key).filter(StoredValue::is_alive).map(|entry| entry.value)
    }
}

fn lock(entries: &StoredValues) -> MutexGuard<'_, HashMap<String, StoredValue>> {
    entries.lock().unwrap_or_else(PoisonError::into_inner)
}
