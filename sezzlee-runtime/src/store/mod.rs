//! The one place for what outlives a request.

mod expiry;
mod memory;
mod records;
#[cfg(feature = "redis")]
mod redis;
mod signals;

use std::time::Duration;

use axum::{BoxError, body::Bytes};
pub(crate) use expiry::Expiry;
use futures_util::{FutureExt, future::BoxFuture};
pub use records::{Key, Owner, Records};
pub use signals::{Listener, Signals};

#[cfg(feature = "redis")]
pub use self::redis::RedisStore;

/// Keeps bytes under a key for a while. Replicas that share a store can serve each other's handles.
///
/// A plain call never touches it. Each method is given `Limits::store_timeout` to finish.
///
/// ```
/// use std::time::Duration;
///
/// use axum::body::Bytes;
/// use sezzlee::{Store, StoreError};
///
/// /// Keeps nothing, for a service whose results may never be at rest.
/// struct NoStore;
///
/// impl Store for NoStore {
///     async fn put(&self, _: &str, _: Bytes, _: Duration) -> Result<(), StoreError> {
///         Err(StoreError::Full)
///     }
///
///     async fn get(&self, _: &str) -> Result<Option<Bytes>, StoreError> {
///         Ok(None)
///     }
///
///     async fn take(&self, _: &str) -> Result<Option<Bytes>, StoreError> {
///         Ok(None)
///     }
/// }
///
/// # /// Dumps the ledger.
/// # #[sezzlee::tool(read_only)]
/// # async fn dump_ledger() -> String { "entry\n".repeat(10_000) }
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// # use sezzlee::routing::*;
/// # let api = sezzlee::Router::new().route("/ledger", get(dump_ledger));
/// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
/// let server = builder.store(NoStore).build().await?;
///
/// # let client = sezzlee::testing::Client::new(&server);
/// let too_large = client.call("dump_ledger", serde_json::json!({})).await?;
/// assert!(too_large.is_error() && too_large.handle().is_none());
/// # Ok(()) }
/// ```
pub trait Store: Send + Sync + 'static {
    /// Keeps `value` for `lifetime`, in place of whatever `key` holds.
    fn put(
        &self,
        key: &str,
        value: Bytes,
        lifetime: Duration,
    ) -> impl Future<Output = Result<(), StoreError>> + Send;

    /// Gives what `key` holds, unless its lifetime is over.
    fn get(&self, key: &str) -> impl Future<Output = Result<Option<Bytes>, StoreError>> + Send;

    /// Gives what `key` holds and removes it. Of several who take one key at once, only one gets it.
    fn take(&self, key: &str) -> impl Future<Output = Result<Option<Bytes>, StoreError>> + Send;
}

/// Why a [`Store`] did not do as it was asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// It has no room for the value.
    #[error("the store is full")]
    Full,
    /// It cannot be reached, or has failed. The cause is logged, and never shown to an agent.
    #[error("the store is unavailable: {0}")]
    Unavailable(BoxError),
}

/// Waits out a short outage, for what exists nowhere else. A full store is not waited for.
pub async fn persistently<F>(put: impl Fn() -> F) -> Result<(), StoreError>
where
    F: Future<Output = Result<(), StoreError>>,
{
    for seconds in [1, 2, 4, 8, 15] {
        match put().await {
            Err(StoreError::Unavailable(_)) => {}
            outcome => return outcome,
        }
        tokio::time::sleep(Duration::from_secs(seconds)).await;
    }
    put().await
}

/// An app's store, whatever its type.
pub struct AnyStore(Box<dyn BoxedStore>);

impl AnyStore {
    /// Boxes it.
    pub fn new(store: impl Store) -> Self {
        Self(Box::new(store))
    }
}

type StoreFuture<'a, T> = BoxFuture<'a, Result<T, StoreError>>;

trait BoxedStore: Send + Sync {
    fn put<'a>(&'a self, key: &'a str, value: Bytes, lifetime: Duration) -> StoreFuture<'a, ()>;
    fn get<'a>(&'a self, key: &'a str) -> StoreFuture<'a, Option<Bytes>>;
    fn take<'a>(&'a self, key: &'a str) -> StoreFuture<'a, Option<Bytes>>;
}

impl<S: Store> BoxedStore for S {
    fn put<'a>(&'a self, key: &'a str, value: Bytes, lifetime: Duration) -> StoreFuture<'a, ()> {
        Store::put(self, key, value, lifetime).boxed()
    }

    fn get<'a>(&'a self, key: &'a str) -> StoreFuture<'a, Option<Bytes>> {
        Store::get(self, key).boxed()
    }

    fn take<'a>(&'a self, key: &'a str) -> StoreFuture<'a, Option<Bytes>> {
        Store::take(self, key).boxed()
    }
}
