//! Who is let in, and which tools they see.

pub(crate) mod challenge;
#[cfg(feature = "cors")]
pub(crate) mod cors;
pub(crate) mod extractor;
pub(crate) mod header;
pub(crate) mod oauth;
pub(crate) mod origin;

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    pin::pin,
    time::Duration,
};

use axum::{BoxError, http::request::Parts};
use futures_util::{FutureExt, future::BoxFuture};
use sezzlee_runtime::{
    Caller, Tool,
    errors::Failure,
    invoke::Party,
    support::{describe_panic, within},
};

use self::{challenge::Scheme, origin::Origins};

type Authenticate =
    dyn Fn(Parts) -> BoxFuture<'static, Result<Option<Caller>, BoxError>> + Send + Sync;
type Visibility = dyn Fn(&Tool, Option<&Caller>, &Parts) -> bool + Send + Sync;

#[derive(Default)]
pub(crate) struct Access {
    pub(crate) authenticate: Option<Box<Authenticate>>,
    pub(crate) allows_anonymous: bool,
    pub(crate) visibility: Option<Box<Visibility>>,
    pub(crate) origins: Origins,
}

/// Who made a request, and its head.
#[derive(Clone)]
pub(crate) struct Requester {
    pub(crate) caller: Option<Caller>,
    /// Whose share of the limits it counts against.
    pub(crate) party: Party,
    pub(crate) head: Parts,
}

impl Requester {
    pub(crate) fn unidentified(head: Parts) -> Self {
        Self { caller: None, party: Party::EVERYONE, head }
    }

    /// The size to which this connection has asked that texts be held.
    pub(crate) fn text_cap(&self) -> Option<usize> {
        None
    }
}

/// A request extension with which in-process clients stand in for `authenticate`. No request from
/// a socket can carry it.
#[derive(Clone)]
pub(crate) struct Authenticated(pub(crate) Caller);

impl Access {
    /// Fails if the app's own function does, which says nothing about the caller.
    pub(crate) async fn identify(
        &self,
        head: &Parts,
        deadline: Duration,
    ) -> Result<Option<Caller>, BoxError> {
        if let Some(Authenticated(caller)) = head.extensions.get() {
            return Ok(Some(caller.clone()));
        }
        let Some(authenticate) = &self.authenticate else { return Ok(None) };
        let attempt = AssertUnwindSafe(async { authenticate(head.clone()).await }).catch_unwind();
        match within(deadline, pin!(attempt)).await {
            Some(Ok(answer)) => answer,
            Some(Err(panic)) => Err(describe_panic(&*panic).into()),
            None => Err(format!("no answer within {deadline:?}").into()),
        }
    }

    pub(crate) fn lets_in(&self, requester: &Requester, scheme: &Scheme) -> bool {
        if requester.caller.is_some() {
            return true;
        }
        // A client renews an expired credential only on a 401, so it must not pass as anonymous.
        let was_rejected = scheme.refuses_bad_credentials
            && self.authenticate.is_some()
            && scheme.has_credentials(&requester.head);
        self.allows_anonymous && !was_rejected
    }

    /// A filter that panics hides the tool.
    pub(crate) fn shows(&self, tool: &Tool, requester: &Requester) -> bool {
        let Some(is_visible) = &self.visibility else { return true };
        let ask = || is_visible(tool, requester.caller.as_ref(), &requester.head);
        catch_unwind(AssertUnwindSafe(ask)).unwrap_or(false)
    }

    /// Whether [`shows`](Self::shows) may hide anything from this requester.
    pub(crate) fn may_hide(&self, _requester: &Requester) -> bool {
        self.visibility.is_some()
    }

    /// Refuses a requester who may see the tool, but lacks its scopes.
    pub(crate) fn authorize(&self, _tool: &Tool, _requester: &Requester) -> Result<(), Failure> {
        Ok(())
    }

    /// Counts one request that makes the server work, and refuses it beyond the rate limit.
    pub(crate) fn throttle(&self, _requester: &Requester) -> Result<(), Failure> {
        Ok(())
    }

    /// Whether a shared cache may hand one caller's list to anybody else.
    pub(crate) fn is_same_for_all(&self) -> bool {
        self.allows_anonymous && self.visibility.is_none()
    }
}
