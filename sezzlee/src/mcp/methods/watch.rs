//! Following resources for one subscriber, who hears only of those that they may read.
//!
//! Whether they may is the app's to say, so a resource is read in their name when they subscribe and
//! whenever it changes.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use futures_util::future::select_all;
use sezzlee_runtime::{
    ErrorCode,
    catalog::topic_of,
    errors::Failure,
    invoke::{CallOptions, Outcome},
    store::Listener,
};
use tokio::time::{Instant, sleep_until};

use crate::{
    access::{Requester, Work},
    front::{Toolbox, span::RpcRequest},
    jsonrpc::Id,
    mcp::wire::params::READ_RESOURCE,
};

/// How many resources one stream may follow, and how long their URIs may be together.
pub(super) const MAX_WATCHED: usize = 64;
pub(super) const MAX_WATCHED_BYTES: usize = 16 * 1024;

/// Each notice costs a read, so a resource that changes all the time is told of only so often.
const QUIET: Duration = Duration::from_secs(1);

/// A resource that needs approval cannot be read in a subscriber's name.
pub(super) fn can_be_watched(toolbox: &Toolbox, uri: &str, requester: &Requester) -> bool {
    matches!(toolbox.resource_at(uri, requester), Some((resource, Ok(_))) if !resource.needs_approval())
}

/// Refuses a request that lacks the scopes of any resource, so that its client can ask for them. It
/// counts once against the rate limit.
pub(super) fn may_subscribe(
    toolbox: &Toolbox,
    uris: &[impl AsRef<str>],
    requester: &Requester,
) -> Result<(), Failure> {
    for (resource, _) in uris.iter().filter_map(|uri| toolbox.resource_at(uri.as_ref(), requester))
    {
        toolbox.access.authorize(resource, requester)?;
    }
    toolbox.access.throttle(Work::New, requester)
}

pub(super) fn are_too_many(uris: &[String]) -> bool {
    uris.len() > MAX_WATCHED || uris.iter().map(String::len).sum::<usize>() > MAX_WATCHED_BYTES
}

pub(super) struct Watcher {
    toolbox: Arc<Toolbox>,
    requester: Requester,
    watched: VecDeque<Watched>,
}

struct Watched {
    uri: String,
    changes: Listener,
    was_readable: bool,
    /// Changes until then are told as one.
    quiet_until: Instant,
}

/// Whether a resource is read as soon as it is followed. Without that, its subscriber does not hear
/// of a first change that removes it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FirstRead {
    Made,
    Skipped,
}

#[derive(PartialEq, Eq)]
enum Readability {
    Readable,
    Missing,
    Denied,
    /// The app was busy, or failed.
    Unknown,
}

impl Watcher {
    pub(super) fn new(toolbox: &Arc<Toolbox>, requester: &Requester) -> Self {
        Self {
            toolbox: Arc::clone(toolbox),
            requester: requester.clone(),
            watched: VecDeque::new(),
        }
    }

    /// Follows these URIs from now on, and no others.
    pub(super) async fn follow(&mut self, uris: &[String], first_read: FirstRead) {
        self.watched.retain(|watched| uris.contains(&watched.uri));
        for uri in uris {
            if self.watched.iter().all(|watched| watched.uri != *uri) {
                let changes = self.toolbox.invoker.signals().listen(topic_of(uri));
                let was_readable =
                    first_read == FirstRead::Made && self.probe(uri).await == Readability::Readable;
                self.watched.push_back(Watched {
                    uri: uri.clone(),
                    changes,
                    was_readable,
                    quiet_until: Instant::now(),
                });
            }
        }
    }

    /// Counts a stream that takes up the subscriptions of an earlier one.
    pub(super) fn resume(&self) -> FirstRead {
        match self.toolbox.access.throttle(Work::New, &self.requester) {
            Ok(()) => FirstRead::Made,
            Err(_) => FirstRead::Skipped,
        }
    }

    /// Waits for the next change. Nothing is lost if the future is dropped.
    pub(super) async fn changed(&mut self) -> usize {
        if self.watched.is_empty() {
            return std::future::pending().await;
        }
        let all = self.watched.iter_mut().map(|watched| {
            Box::pin(async {
                sleep_until(watched.quiet_until).await;
                watched.changes.raised().await;
            })
        });
        select_all(all).await.1
    }

    /// The URI of what has [`changed`](Self::changed), if the subscriber may know. They learn that a
    /// resource is gone only if they could read it before.
    pub(super) async fn disclose(&mut self, index: usize) -> Option<String> {
        // It goes to the back, so that a busy resource cannot drown the others.
        let mut watched = self.watched.remove(index)?;
        let may_know = match self.probe(&watched.uri).await {
            Readability::Readable => {
                watched.was_readable = true;
                true
            }
            Readability::Missing => std::mem::take(&mut watched.was_readable),
            Readability::Denied => {
                watched.was_readable = false;
                false
            }
            Readability::Unknown => watched.was_readable,
        };
        watched.quiet_until = Instant::now() + QUIET;
        let uri = may_know.then(|| watched.uri.clone());
        self.watched.push_back(watched);
        uri
    }

    async fn probe(&self, uri: &str) -> Readability {
        let Some((tool, Ok(arguments))) = self.toolbox.resource_at(uri, &self.requester) else {
            return Readability::Denied;
        };
        let no_request = Id::of_server();
        let rpc = RpcRequest { method: READ_RESOURCE, id: &no_request, mcp_revision: None };
        let options = CallOptions::default();
        let reading =
            self.toolbox.call_unthrottled(tool, Some(&arguments), options, &self.requester, &rpc);
        let failure = match Box::pin(reading).await {
            Outcome::Done(_) => return Readability::Readable,
            Outcome::NeedsInput(_) => return Readability::Denied,
            Outcome::Failed(failure) => failure,
        };
        match failure.code {
            ErrorCode::ResponseTooLarge => Readability::Readable,
            ErrorCode::NotFound => Readability::Missing,
            ErrorCode::RateLimited
            | ErrorCode::InvokeTimeout
            | ErrorCode::BackendUnavailable
            | ErrorCode::BackendError => Readability::Unknown,
            _ => Readability::Denied,
        }
    }
}
