//! `resources/subscribe` and `resources/unsubscribe` of the handshake revisions.
//!
//! They may reach another replica than the one that holds the client's stream, so a session's URIs
//! are in the store, and the stream is signalled when they change.

use std::{pin::pin, sync::Arc, time::Duration};

use futures_util::future::{Either, select};

use sezzlee_runtime::store::{Key, Listener, Owner, StoreError};
use tokio::{
    sync::Mutex,
    time::{Instant, timeout_at},
};

use super::{
    call::CallContext,
    render::{error_of, refusal_of, resource_not_found},
    watch::{
        FirstRead, MAX_WATCHED, MAX_WATCHED_BYTES, Watcher, are_too_many, can_be_watched,
        may_subscribe,
    },
};
use crate::{
    access::Requester,
    front::owner_of,
    jsonrpc::{Code, Error},
    mcp::{
        Mcp,
        wire::{outbound::Outbound, session::Session},
    },
};

const SUBSCRIPTIONS: &str = "subscriptions";

/// A store cannot change a value in one step, so another replica's write may undo ours. That shows
/// within this time, and ours is then made again.
const SETTLING: Duration = Duration::from_millis(30);
const MAX_WRITES: usize = 8;

const MAX_RENEWAL: Duration = Duration::from_secs(5 * 60);

/// Keeps this replica's changes of one list apart.
#[derive(Default)]
pub(crate) struct ListLocks([Mutex<()>; 16]);

impl Mcp {
    pub(in crate::mcp) async fn subscribe(
        &self,
        uri: &str,
        is_wanted: bool,
        CallContext { id, revision, requester, .. }: CallContext<'_>,
    ) -> Result<Outbound, Error> {
        let Some(session) = Session::of_request(&requester.head).key else {
            return Err(Error::invalid_request(
                "A subscription belongs to a session; send the `Mcp-Session-Id` that `initialize` gave.",
            ));
        };
        if is_wanted {
            if let Err(failure) = may_subscribe(&self.toolbox, &[uri], requester) {
                return Ok(refusal_of(&failure, id));
            }
            let (_, arguments) = self
                .toolbox
                .resource_at(uri, requester)
                .ok_or_else(|| resource_not_found(uri, revision))?;
            arguments.map_err(|failure| error_of(&failure))?;
            if !can_be_watched(&self.toolbox, uri, requester) {
                return Err(Error::invalid_params(
                    "A resource that needs approval has no subscriptions.",
                ));
            }
        }

        let owner = owner_of(requester);
        for _ in 0..MAX_WRITES {
            if !self.write_subscription(session, &owner, uri, is_wanted).await? {
                self.toolbox.invoker.signals().raise(session);
                return Ok(Outbound::new(self.results.spliced(id, revision, |_| {})));
            }
            if self.toolbox.invoker.records().is_shared() {
                tokio::time::sleep(SETTLING).await;
            }
        }
        Err(Error::new(Code::INTERNAL_ERROR, "The subscriptions keep changing; try again."))
    }

    /// Says whether the list had to change.
    async fn write_subscription(
        &self,
        session: Key,
        owner: &Owner,
        uri: &str,
        is_wanted: bool,
    ) -> Result<bool, Error> {
        let _alone = self.list_locks.of(session).lock().await;
        let mut uris =
            self.subscriptions(session, owner).await.map_err(store_down)?.unwrap_or_default();
        if uris.iter().any(|own| own == uri) == is_wanted {
            return Ok(false);
        }
        uris.retain(|own| own != uri);
        uris.extend(is_wanted.then(|| uri.to_owned()));
        if are_too_many(&uris) {
            return Err(too_many());
        }
        self.keep_subscriptions(session, owner, &uris).await.map_err(store_down)?;
        Ok(true)
    }

    async fn subscriptions(
        &self,
        session: Key,
        owner: &Owner,
    ) -> Result<Option<Vec<String>>, StoreError> {
        self.toolbox
            .invoker
            .records()
            .get_json(SUBSCRIPTIONS, list_key(session, owner), owner)
            .await
    }

    /// A list lasts as long as its stream renews it.
    async fn renew_subscriptions(&self, session: Key, owner: &Owner, known: &[String]) {
        let _alone = self.list_locks.of(session).lock().await;
        let Ok(stored) = self.subscriptions(session, owner).await else { return };
        let uris = stored.as_deref().unwrap_or(known);
        if !uris.is_empty() {
            _ = self.keep_subscriptions(session, owner, uris).await;
        }
    }

    async fn keep_subscriptions(
        &self,
        session: Key,
        owner: &Owner,
        uris: &[String],
    ) -> Result<(), StoreError> {
        let (records, lifetime) =
            (self.toolbox.invoker.records(), self.toolbox.limits.result_lifetime);
        records.put_json(SUBSCRIPTIONS, list_key(session, owner), owner, &uris, lifetime).await
    }
}

/// Follows whatever a session has subscribed to.
pub(super) struct SessionWatch {
    mcp: Arc<Mcp>,
    session: Key,
    owner: Owner,
    watcher: Watcher,
    uris: Vec<String>,
    list_changes: Listener,
    is_opening: bool,
    is_list_stale: bool,
    renews_at: Instant,
}

impl SessionWatch {
    pub(super) fn new(mcp: &Arc<Mcp>, session: Key, requester: &Requester) -> Self {
        Self {
            mcp: Arc::clone(mcp),
            session,
            owner: owner_of(requester),
            watcher: Watcher::new(&mcp.toolbox, requester),
            uris: Vec::new(),
            list_changes: mcp.toolbox.invoker.signals().listen(session),
            is_opening: true,
            is_list_stale: true,
            renews_at: Instant::now(),
        }
    }

    /// What is added while the stream is open has been counted by its `resources/subscribe`.
    async fn follow_list(&mut self) {
        let is_opening = std::mem::take(&mut self.is_opening);
        let Ok(Some(uris)) = self.mcp.subscriptions(self.session, &self.owner).await else {
            return;
        };
        let is_resuming = is_opening && !uris.is_empty();
        let first_read = if is_resuming { self.watcher.resume() } else { FirstRead::Made };
        self.watcher.follow(&uris, first_read).await;
        self.uris = uris;
    }

    /// The URI of the next change.
    pub(super) async fn next(&mut self) -> String {
        loop {
            if std::mem::take(&mut self.is_list_stale) {
                self.follow_list().await;
            }
            let index = {
                let (of_list, of_resource) =
                    (pin!(self.list_changes.raised()), pin!(self.watcher.changed()));
                match timeout_at(self.renews_at, select(of_list, of_resource)).await {
                    Ok(Either::Right((index, _))) => Some(index),
                    Ok(Either::Left(_)) | Err(_) => None,
                }
            };
            if self.renews_at <= Instant::now() {
                self.mcp.renew_subscriptions(self.session, &self.owner, &self.uris).await;
                self.renews_at =
                    Instant::now() + (self.mcp.toolbox.limits.result_lifetime / 3).min(MAX_RENEWAL);
            }
            match index {
                Some(index) if let Some(uri) = self.watcher.disclose(index).await => return uri,
                Some(_) => {}
                None => self.is_list_stale = true,
            }
        }
    }
}

/// A client chooses its session id, so another caller with the same one must not replace its list.
fn list_key(session: Key, owner: &Owner) -> Key {
    Key::of(&format!("{session} {:?}", owner.caller.as_ref().map(|caller| caller.id())))
}

impl ListLocks {
    fn of(&self, session: Key) -> &Mutex<()> {
        &self.0[session.shard(self.0.len())]
    }
}

pub(super) fn too_many() -> Error {
    Error::invalid_params(format!(
        "One stream follows at most {MAX_WATCHED} resources, with {MAX_WATCHED_BYTES} bytes of URIs."
    ))
}

fn store_down(_: StoreError) -> Error {
    Error::new(
        Code::INTERNAL_ERROR,
        "The store that keeps subscriptions is full or unavailable; try again.",
    )
}
