//! Keeping an issuer's keys current, at a rate that no caller can raise.

use std::{sync::Arc, time::Duration};

use arc_swap::ArcSwapOption;
use tokio::{
    sync::{Mutex, OwnedMutexGuard},
    task::JoinHandle,
    time::{Instant, timeout},
};

use super::{discovery::Issuer, keys::KeySet};

/// From this age on keys are fetched in the background, so that a busy server never waits for them.
const RENEW_AFTER: Duration = Duration::from_secs(4 * 60);
/// How long a withdrawn key can go on working.
const MAX_AGE: Duration = Duration::from_secs(5 * 60);
/// The same while the issuer does not answer, so that a short outage of its own is not ours too.
const MAX_AGE_IN_OUTAGE: Duration = Duration::from_secs(60 * 60);
/// After this, a failed fetch no longer shows that the issuer is down.
const OUTAGE_PRESUMED_FOR: Duration = Duration::from_secs(30);

/// For discovery and keys together.
const FETCH_TIMEOUT: Duration = Duration::from_secs(5);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);
/// Anybody can make up a token that no known key has signed.
const PAUSE_BETWEEN_SEARCHES: Duration = Duration::from_secs(5);

pub(super) struct KeyCache {
    pub(super) issuer: Issuer,
    known: ArcSwapOption<KeySet>,
    /// When and why the last fetch failed, if it did.
    failure: ArcSwapOption<(Instant, String)>,
    /// Held for a whole fetch, which is what makes them one at a time.
    history: Arc<Mutex<History>>,
}

#[derive(Default)]
struct History {
    /// When a token last caused a fetch by fitting no key.
    last_search: Option<Instant>,
}

impl KeyCache {
    pub(super) fn new(issuer: Issuer) -> Arc<Self> {
        Arc::new(Self {
            issuer,
            known: ArcSwapOption::empty(),
            failure: ArcSwapOption::empty(),
            history: Arc::default(),
        })
    }

    /// Reads the keys, if they can be trusted without asking the issuer first.
    pub(super) fn with_trusted<T>(
        self: &Arc<Self>,
        read: impl FnOnce(&Arc<KeySet>) -> T,
    ) -> Option<T> {
        let known = self.known.load();
        let keys = known.as_ref()?;
        let age = keys.fetched.elapsed();
        if age >= RENEW_AFTER
            && let Ok(history) = Arc::clone(&self.history).try_lock_owned()
            && !self.has_failed_within(PAUSE_AFTER_FAILURE)
        {
            self.start_fetch(history);
        }
        let is_trusted =
            age < MAX_AGE || age < MAX_AGE_IN_OUTAGE && self.has_failed_within(OUTAGE_PRESUMED_FOR);
        is_trusted.then(|| read(keys))
    }

    /// The keys, fetched if need be.
    pub(super) async fn current(self: &Arc<Self>) -> Result<Arc<KeySet>, String> {
        if let Some(keys) = self.with_trusted(Arc::clone) {
            return Ok(keys);
        }
        let history = Arc::clone(&self.history).lock_owned().await;
        // The fetch that we have waited for may have brought them.
        if let Some(keys) = self.with_trusted(Arc::clone) {
            return Ok(keys);
        }
        let outcome = self.fetch_unless_just_failed(history).await;
        self.with_trusted(Arc::clone).ok_or_else(|| outcome.err().unwrap_or_default())
    }

    /// The keys once more, for a token that fits none of `tried`, as after a rotation. It fails
    /// while the issuer does, since nobody can then tell whether the token is good.
    pub(super) async fn search(
        self: &Arc<Self>,
        tried: &Arc<KeySet>,
    ) -> Result<Arc<KeySet>, String> {
        let mut history = Arc::clone(&self.history).lock_owned().await;
        if let Some(keys) = self.known.load_full()
            && !Arc::ptr_eq(&keys, tried)
        {
            return Ok(keys);
        }
        let is_too_soon =
            history.last_search.is_some_and(|at| at.elapsed() < PAUSE_BETWEEN_SEARCHES);
        if is_too_soon {
            self.last_outcome()?;
        } else {
            history.last_search = Some(Instant::now());
            self.fetch_unless_just_failed(history).await?;
        }
        Ok(self.known.load_full().unwrap_or_else(|| Arc::clone(tried)))
    }

    async fn fetch_unless_just_failed(
        self: &Arc<Self>,
        history: OwnedMutexGuard<History>,
    ) -> Result<(), String> {
        if self.has_failed_within(PAUSE_AFTER_FAILURE) {
            return self.last_outcome();
        }
        self.start_fetch(history).await.map_err(|error| error.to_string())?
    }

    /// In a task of its own, or a caller who hangs up could start one fetch after another.
    fn start_fetch(
        self: &Arc<Self>,
        history: OwnedMutexGuard<History>,
    ) -> JoinHandle<Result<(), String>> {
        let cache = Arc::clone(self);
        tokio::spawn(async move {
            let _held = history;
            let outcome = cache.fetch().await.map_err(|fault| {
                tracing::warn!(issuer = cache.issuer.name, ?fault, "the keys could not be fetched");
                format!("the issuer's keys could not be fetched: {fault}")
            });
            let failure = outcome.clone().err().map(|fault| Arc::new((Instant::now(), fault)));
            cache.failure.store(failure);
            outcome
        })
    }

    fn has_failed_within(&self, period: Duration) -> bool {
        self.failure.load().as_deref().is_some_and(|(at, _)| at.elapsed() < period)
    }

    fn last_outcome(&self) -> Result<(), String> {
        self.failure.load().as_deref().map_or(Ok(()), |(_, fault)| Err(fault.clone()))
    }

    async fn fetch(&self) -> Result<(), String> {
        let Ok(jwks) = timeout(FETCH_TIMEOUT, self.issuer.fetch_keys()).await else {
            return Err(format!("no answer within {FETCH_TIMEOUT:?}"));
        };
        let keys = KeySet::read(jwks?, self.known.load().as_deref());
        if keys.is_empty() {
            tracing::warn!(
                issuer = self.issuer.name,
                "it has no RSA, P-256, P-384 or Ed25519 key for signatures, so every token is refused"
            );
        }
        self.known.store(Some(Arc::new(keys)));
        Ok(())
    }
}
