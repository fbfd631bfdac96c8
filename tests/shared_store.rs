//! A store that several servers share, as replicas would, and that a test can look into and break.

#![allow(dead_code, reason = "each of the two test binaries uses a part")]

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use axum::body::Bytes;
use sezzlee::{Store, StoreError};
use tokio::time::Instant;

#[derive(Clone, Default)]
pub struct SharedStore {
    entries: Arc<Mutex<HashMap<String, (Bytes, Instant)>>>,
    health: Arc<Mutex<Health>>,
    pub requests: Arc<AtomicUsize>,
    pub bytes_given: Arc<AtomicUsize>,
}

#[derive(Clone, Copy, Default)]
pub enum Health {
    #[default]
    Up,
    Down,
    Hanging,
    Panicking,
}

impl SharedStore {
    /// The same data over a connection of its own.
    pub fn connection(&self) -> Self {
        Self { entries: Arc::clone(&self.entries), ..Self::default() }
    }

    pub fn set(&self, health: Health) {
        *self.health.lock().unwrap() = health;
    }

    /// The values whose keys hold `part`.
    pub fn values(&self, part: &str) -> Vec<String> {
        let entries = self.entries.lock().unwrap();
        let found = entries.iter().filter(|(key, _)| key.contains(part));
        found.map(|(_, (value, _))| String::from_utf8_lossy(value).into()).collect()
    }

    /// Other requests get their turn first, as they would over a network.
    async fn reach(&self) -> Result<(), StoreError> {
        self.requests.fetch_add(1, Relaxed);
        tokio::task::yield_now().await;
        let health = *self.health.lock().unwrap();
        match health {
            Health::Up => Ok(()),
            Health::Down => Err(StoreError::Unavailable("password=hunter2".into())),
            Health::Hanging => std::future::pending().await,
            Health::Panicking => panic!("a bug"),
        }
    }
}

fn if_alive((value, ends_at): (Bytes, Instant)) -> Option<Bytes> {
    (Instant::now() < ends_at).then_some(value)
}

impl Store for SharedStore {
    async fn put(&self, key: &str, value: Bytes, lifetime: Duration) -> Result<(), StoreError> {
        self.reach().await?;
        self.entries.lock().unwrap().insert(key.to_owned(), (value, Instant::now() + lifetime));
        Ok(())
    }

    async fn get(&self, key: &str) -> Result<Option<Bytes>, StoreError> {
        self.reach().await?;
        let value = self.entries.lock().unwrap().get(key).cloned().and_then(if_alive);
        self.bytes_given.fetch_add(value.as_ref().map_or(0, Bytes::len), Relaxed);
        Ok(value)
    }

    async fn take(&self, key: &str) -> Result<Option<Bytes>, StoreError> {
        self.reach().await?;
        Ok(self.entries.lock().unwrap().remove(key).and_then(if_alive))
    }
}
