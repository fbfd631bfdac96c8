//! The store that replicas share.

use std::{fmt, time::Duration};

use axum::body::Bytes;
use redis::{
    Client, Cmd, FromRedisValue, RedisError,
    aio::{ConnectionManager, ConnectionManagerConfig},
    cmd,
};

use super::{Store, StoreError};

const CONNECTION_TIMEOUT: Duration = Duration::from_secs(3);

/// Redis refuses a lifetime that overflows its clock.
const MAX_LIFETIME_MS: u128 = 1 << 60;

/// A [`Store`] on Redis 6.2 or later. It connects again by itself after an outage.
///
/// ```no_run
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// # let api = sezzlee::Router::new();
/// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
/// let store = sezzlee::RedisStore::connect("redis://127.0.0.1:6379").await?;
/// let server = builder.store(store).build().await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct RedisStore(ConnectionManager);

impl RedisStore {
    /// Connects to a URL such as `redis://user:password@host:6379/0`.
    ///
    /// # Errors
    ///
    /// If the URL is malformed, or the server cannot be reached or refuses the credentials.
    pub async fn connect(url: impl AsRef<str>) -> Result<Self, StoreError> {
        // With retries, each request would wait out their pauses while Redis is down.
        let config = ConnectionManagerConfig::new()
            .set_number_of_retries(0)
            .set_connection_timeout(Some(CONNECTION_TIMEOUT))
            .set_response_timeout(None);
        let client = Client::open(url.as_ref()).map_err(store_error)?;
        let connection = ConnectionManager::new_with_config(client, config).await;
        let store = Self(connection.map_err(store_error)?);
        // A server that wants a password says so only to a command.
        store.run::<()>(&cmd("PING")).await?;
        Ok(store)
    }

    /// A connection is found to be dead only by using it, and the next use gets a new one.
    async fn run<T: FromRedisValue>(&self, command: &Cmd) -> Result<T, StoreError> {
        let mut connection = self.0.clone();
        match command.query_async(&mut connection).await {
            Err(error) if error.is_io_error() => command.query_async(&mut connection).await,
            answer => answer,
        }
        .map_err(store_error)
    }
}

impl Store for RedisStore {
    async fn put(&self, key: &str, value: Bytes, lifetime: Duration) -> Result<(), StoreError> {
        let lifetime_ms = lifetime.as_millis().clamp(1, MAX_LIFETIME_MS) as u64;
        let mut command = cmd("SET");
        command.arg(key).arg(&value[..]).arg("PX").arg(lifetime_ms);
        drop(value);
        self.run(&command).await
    }

    async fn get(&self, key: &str) -> Result<Option<Bytes>, StoreError> {
        self.run(cmd("GET").arg(key)).await
    }

    async fn take(&self, key: &str) -> Result<Option<Bytes>, StoreError> {
        self.run(cmd("GETDEL").arg(key)).await
    }
}

fn store_error(error: RedisError) -> StoreError {
    if error.code() == Some("OOM") {
        StoreError::Full
    } else {
        StoreError::Unavailable(format!("Redis: {error}").into())
    }
}

// The URL may hold a password.
impl fmt::Debug for RedisStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RedisStore").finish_non_exhaustive()
    }
}
