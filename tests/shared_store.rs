//! A store that several servers of one test share, as replicas would.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use axum::body::Bytes;
use sezzlee::{Store, StoreError};
use tokio::time::Instant;

#[derive(Clone, Default)]
pub struct Shared {
    entries: Arc<Mutex<HashMap<String, (Bytes, Instant)>>>,
    is_cut_off: Arc<AtomicBool>,
}

impl Shared {
    /// The same data over a connection of its own.
    pub fn connection(&self) -> Self {
        Self { entries: Arc::clone(&self.entries), ..Self::default() }
    }

    pub fn cut_off(&self, is_cut_off: bool) {
        self.is_cut_off.store(is_cut_off, Relaxed);
    }

    /// The values whose keys hold `part`.
    pub fn values(&self, part: &str) -> Vec<String> {
        let entries = self.entries.lock().unwrap();
        let found = entries.iter().filter(|(key, _)| key.contains(part));
        found.map(|(_, (value, _))| String::from_utf8_lossy(value).into()).collect()
    }

    /// Other requests get their turn first, as they would over a network.
    async fn reach(&self) -> Result<(), StoreError> {
        tokio::task::yield_now().await;
        if self.is_cut_off.load(Relaxed) {
            Err(StoreError::Unavailable("cut off".into()))
        } else {
            Ok(())
        }
    }
}

fn if_alive((value, ends_at): (Bytes, Instant)) -> Option<Bytes> {
    (Instant::now() < ends_at).then_some(value)
}

impl Store for Shared {
    async fn put(&self, key: &str, value: Bytes, lifetime: Duration) -> Result<(), StoreError> {
        self.reach().await?;
        self.entries.lock().unwrap().insert(key.to_owned(), (value, Instant::now() + lifetime));
        Ok(())
    }

    async fn get(&self, key: &str) -> Result<Option<Bytes>, StoreError> {
        self.reach().await?;
        Ok(self.entries.lock().unwrap().get(key).cloned().and_then(if_alive))
    }

    async fn take(&self, key: &str) -> Result<Option<Bytes>, StoreError> {
        self.reach().await?;
        Ok(self.entries.lock().unwrap().remove(key).and_then(if_alive))
    }
}
