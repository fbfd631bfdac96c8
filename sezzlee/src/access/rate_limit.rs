//! How often one caller may make the server work.

use std::{hash::Hash, num::NonZeroU32, sync::Arc, time::Duration};

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter, clock::Clock};
use quick_cache::sync::Cache;
use sezzlee_runtime::{ErrorCode, errors::Failure, invoke::Party, questions::MAX_ROUNDS};

use super::Work;
use crate::ServerBuilder;

/// Beyond this many, those who call least are forgotten. governor's own keyed store has no bound.
const REMEMBERED_CALLERS: usize = 65_536;

/// governor counts nanoseconds in 64 bits, and panics on what does not fit.
const LONGEST_PERIOD: Duration = Duration::from_secs(366 * 24 * 60 * 60);

pub(crate) struct RateLimit<Key = Party> {
    quota: Quota,
    allowances: Cache<(Work, Key), Arc<DefaultDirectRateLimiter>>,
}

impl ServerBuilder {
    /// Lets each caller make `calls` calls in each `period`. All may come at once, and the allowance
    /// fills again evenly. Beyond it a call gets `rate_limited`, with `retryAfterSeconds`.
    ///
    /// A caller is known by id, and an anonymous one by address. Each replica counts for itself.
    ///
    /// ```standalone_crate
    /// use std::time::Duration;
    /// use sezzlee::{ErrorCode, Router, Server, routing::get, testing::Client};
    ///
    /// /// Answers.
    /// #[sezzlee::tool(read_only)]
    /// async fn ping() {}
    ///
    /// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
    /// let server = Server::builder(Router::new().route("/ping", get(ping)))
    ///     .allow_anonymous()
    ///     .rate_limit(1, Duration::from_secs(60))
    ///     .build()
    ///     .await?;
    ///
    /// let (client, no_arguments) = (Client::new(&server), serde_json::json!({}));
    /// assert!(!client.call("ping", &no_arguments).await?.is_error());
    /// let second = client.call("ping", &no_arguments).await?;
    /// assert_eq!(second.error_code(), Some(ErrorCode::RateLimited));
    /// # Ok(()) }
    /// ```
    pub fn rate_limit(mut self, calls: u32, period: Duration) -> Self {
        let Some(quota) = quota(calls, period) else {
            let message = "give at least one call, and a period above zero and of at most a year";
            self.note("rate_limit", Err(message.into()));
            return self;
        };
        if self.access.rate_limit.replace(RateLimit::new(quota)).is_some() {
            self.note("rate_limit", Err("it is given twice; a server has one limit".into()));
        }
        self
    }
}

fn quota(calls: u32, period: Duration) -> Option<Quota> {
    let burst = NonZeroU32::new(calls)?;
    if period > LONGEST_PERIOD {
        return None;
    }
    Some(Quota::with_period(period / calls)?.allow_burst(burst))
}

impl<Key: Clone + Eq + Hash> RateLimit<Key> {
    fn new(quota: Quota) -> Self {
        Self { quota, allowances: Cache::new(REMEMBERED_CALLERS) }
    }

    fn quota_of(&self, work: Work) -> Quota {
        const ROUNDS: NonZeroU32 = NonZeroU32::new(MAX_ROUNDS as u32).unwrap();
        match work {
            Work::New => self.quota,
            Work::Answer => Quota::with_period(self.quota.replenish_interval() / ROUNDS.get())
                .unwrap_or(self.quota)
                .allow_burst(self.quota.burst_size().saturating_mul(ROUNDS)),
        }
    }

    pub(super) fn count(&self, work: Work, party: Key) -> Result<(), Failure> {
        let allowance = self.allowances.get_or_insert_with(&(work, party), || {
            Ok::<_, Failure>(Arc::new(RateLimiter::direct(self.quota_of(work))))
        })?;
        let Err(too_soon) = allowance.check() else { return Ok(()) };

        let wait = too_soon.wait_time_from(allowance.clock().now());
        // Rounded up, so that whoever waits this long is let through.
        let seconds = (wait.as_secs_f64().ceil() as u64).max(1);
        let message = format!("Too many calls, so this one did not run. Try again in {seconds} s.");
        let mut failure = Failure::new(ErrorCode::RateLimited, message);
        failure.retry_after_seconds = Some(seconds);
        Err(failure)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crowd_of_callers_neither_grows_the_memory_nor_frees_a_busy_caller() {
        let limit = RateLimit::new(quota(1, LONGEST_PERIOD).unwrap());
        assert!(limit.count(Work::New, 0).is_ok());
        for caller in 1..3 * REMEMBERED_CALLERS {
            assert!(limit.count(Work::New, caller).is_ok());
            if caller % 100 == 0 {
                assert!(limit.count(Work::New, 0).is_err());
            }
        }
        assert!(limit.allowances.len() <= REMEMBERED_CALLERS);
    }
}
