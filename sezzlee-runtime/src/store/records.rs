//! What sezzlee writes into a store: a label with the format and the owner, a line break, and the
//! content.

use std::{borrow::Cow, fmt, panic::AssertUnwindSafe, time::Duration};

use axum::body::Bytes;
use futures_util::FutureExt;
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, DeserializeOwned},
};
use uuid::Uuid;
use xxhash_rust::xxh3::xxh3_128;

use super::{AnyStore, StoreError, memory::MemoryStore};
use crate::{
    handler::Caller,
    json::push_json,
    limits::{Limits, Party, describe_panic},
};

/// Raise it when a record changes so that an older replica would misread it. A record of any other
/// format counts as absent.
const FORMAT: u32 = 1;

/// The unguessable name of a record, as an agent may be given it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key(Uuid);

impl Key {
    /// One that nobody can guess.
    pub fn random() -> Self {
        Self(Uuid::new_v4())
    }

    /// The one key of a name that every replica knows. It is no secret.
    pub fn of(name: &str) -> Self {
        Self(Uuid::from_u128(xxh3_128(name.as_bytes())))
    }

    /// Which of `count` equal groups it falls in.
    pub fn shard(self, count: usize) -> usize {
        (self.halves().1 % count as u64) as usize
    }

    pub(crate) fn halves(self) -> (u64, u64) {
        self.0.as_u64_pair()
    }

    /// Gives `None` for a text that no key is written as.
    pub fn parse(text: &str) -> Option<Self> {
        Uuid::try_parse(text.trim()).ok().map(Self)
    }

    fn in_store(self, kind: &str) -> String {
        format!("sezzlee:{kind}:{self}")
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.simple().fmt(f)
    }
}

impl Serialize for Key {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?)
            .ok_or_else(|| de::Error::custom("not a key"))
    }
}

/// Whose a record is. Among anonymous callers, it belongs to whoever knows its key.
#[derive(Clone)]
pub struct Owner {
    /// Who alone may read it.
    pub caller: Option<Caller>,
    /// Whose share of the store it counts against.
    pub party: Party,
}

#[derive(Serialize, Deserialize, PartialEq)]
struct Label<'a> {
    format: u32,
    caller: Option<Cow<'a, str>>,
}

impl Owner {
    /// Of the records that are the server's own.
    pub(super) const NOBODY: Self = Self { caller: None, party: Party::EVERYONE };

    fn label(&self) -> Label<'_> {
        Label { format: FORMAT, caller: self.caller.as_ref().map(|caller| caller.id().into()) }
    }

    /// Gives `None` for a record that is someone else's, or in another format.
    fn content_of(&self, record: Bytes) -> Option<Bytes> {
        let end = record.iter().position(|byte| *byte == b'\n')?;
        let label: Label<'_> = serde_json::from_slice(&record[..end]).ok()?;
        (label == self.label()).then(|| record.slice(end + 1..))
    }
}

/// A server's store, as sezzlee uses it. A `kind` keeps the keys of different records apart.
pub struct Records {
    backing: Backing,
    timeout: Duration,
}

enum Backing {
    Memory(MemoryStore),
    Given(AnyStore),
}

impl Records {
    /// Without a `store`, records are kept in memory.
    pub fn new(store: Option<AnyStore>, limits: &Limits) -> Self {
        let backing = match store {
            Some(store) => Backing::Given(store),
            None => Backing::Memory(MemoryStore::new(limits)),
        };
        Self { backing, timeout: limits.store_timeout }
    }

    /// Whether other processes may use the same store.
    pub fn is_shared(&self) -> bool {
        matches!(self.backing, Backing::Given(_))
    }

    /// As [`put`](Self::put), for a value that is written as JSON.
    pub async fn put_json(
        &self,
        kind: &str,
        key: Key,
        owner: &Owner,
        content: &impl Serialize,
        lifetime: Duration,
    ) -> Result<(), StoreError> {
        let mut json = Vec::new();
        push_json(&mut json, content);
        self.put(kind, key, owner, &json, lifetime).await
    }

    /// A record that is no `T` counts as absent.
    pub async fn get_json<T: DeserializeOwned>(
        &self,
        kind: &str,
        key: Key,
        owner: &Owner,
    ) -> Result<Option<T>, StoreError> {
        let json = self.get(kind, key, owner).await?;
        Ok(json.and_then(|json| serde_json::from_slice(&json).ok()))
    }

    /// Keeps a value under its owner and the number of its format.
    pub async fn put(
        &self,
        kind: &str,
        key: Key,
        owner: &Owner,
        content: &[u8],
        lifetime: Duration,
    ) -> Result<(), StoreError> {
        self.write(key.in_store(kind), owner, content, lifetime, false).await
    }

    /// For the one reply or cancellation that another record waits for. A full store in memory still
    /// takes it.
    pub async fn put_awaited(
        &self,
        kind: &str,
        key: Key,
        owner: &Owner,
        content: &[u8],
        lifetime: Duration,
    ) -> Result<(), StoreError> {
        self.write(key.in_store(kind), owner, content, lifetime, true).await
    }

    async fn write(
        &self,
        key: String,
        owner: &Owner,
        content: &[u8],
        lifetime: Duration,
        is_owed: bool,
    ) -> Result<(), StoreError> {
        let mut label = Vec::new();
        push_json(&mut label, &owner.label());
        let record = [&label, &b"\n"[..], content].concat().into();
        self.guarded(async {
            match &self.backing {
                Backing::Memory(store) => store.put(&key, record, lifetime, owner.party, is_owed),
                Backing::Given(store) => store.0.put(&key, record, lifetime).await,
            }
        })
        .await
    }

    /// Gives nothing for a record of another owner, or of another format.
    pub async fn get(
        &self,
        kind: &str,
        key: Key,
        owner: &Owner,
    ) -> Result<Option<Bytes>, StoreError> {
        let key = key.in_store(kind);
        let record = match &self.backing {
            Backing::Memory(store) => store.get(&key),
            Backing::Given(store) => self.guarded(async { store.0.get(&key).await }).await?,
        };
        Ok(record.and_then(|record| owner.content_of(record)))
    }

    /// Someone else's attempt leaves the record where it is.
    pub async fn take(
        &self,
        kind: &str,
        key: Key,
        owner: &Owner,
    ) -> Result<Option<Bytes>, StoreError> {
        if self.get(kind, key, owner).await?.is_none() {
            return Ok(None);
        }
        let key = key.in_store(kind);
        let record = match &self.backing {
            Backing::Memory(store) => store.take(&key),
            Backing::Given(store) => self.guarded(async { store.0.take(&key).await }).await?,
        };
        Ok(record.and_then(|record| owner.content_of(record)))
    }

    /// An app's store may hang or panic, and neither may lose the answer to a write.
    async fn guarded<T>(
        &self,
        work: impl Future<Output = Result<T, StoreError>>,
    ) -> Result<T, StoreError> {
        let unavailable = |cause: String| Err(StoreError::Unavailable(cause.into()));
        let attempt = tokio::time::timeout(self.timeout, AssertUnwindSafe(work).catch_unwind());
        let outcome = match attempt.await {
            Ok(Ok(outcome)) => outcome,
            Ok(Err(panic)) => unavailable(describe_panic(&*panic)),
            Err(_) => unavailable(format!("no answer within {:?}", self.timeout)),
        };
        if let Err(error) = &outcome {
            tracing::warn!(error = ?error.to_string(), "the store did not serve a request");
        }
        outcome
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_is_taken_once_and_only_by_its_owner() {
        let owner = |id| Owner { caller: Some(Caller::new(id)), party: Party::EVERYONE };
        let (records, key) = (Records::new(None, &Limits::default()), Key::random());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        runtime.block_on(async {
            records.put("note", key, &owner("ann"), b"a\nb", Duration::MAX).await.unwrap();
            assert_eq!(records.take("note", key, &owner("bob")).await.unwrap(), None);
            assert_eq!(records.take("other", key, &owner("ann")).await.unwrap(), None);
            assert_eq!(records.take("note", key, &owner("ann")).await.unwrap().unwrap(), "a\nb");
            assert_eq!(records.take("note", key, &owner("ann")).await.unwrap(), None);
        });
    }
}
