//! Who is let in, and which tools they see.

pub(crate) mod challenge;
#[cfg(feature = "cors")]
pub(crate) mod cors;
pub(crate) mod extractor;
pub(crate) mod header;
pub(crate) mod narrowing;
pub(crate) mod oauth;
pub(crate) mod origin;
#[cfg(feature = "rate-limit")]
mod rate_limit;
pub(crate) mod scopes;

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    pin::pin,
    sync::Arc,
    time::{Duration, UNIX_EPOCH},
};

use axum::{BoxError, http::request::Parts};
use futures_util::{FutureExt, future::BoxFuture};
use sezzlee_runtime::{
    Caller, Tool,
    errors::Failure,
    invoke::Party,
    support::{describe_panic, within},
};

use self::{
    challenge::Scheme,
    narrowing::Narrowing,
    origin::Origins,
    scopes::{Hierarchy, ReadersCache},
};

type Authenticate =
    dyn Fn(Parts) -> BoxFuture<'static, Result<Option<Caller>, BoxError>> + Send + Sync;
type Visibility = dyn Fn(&Tool, Option<&Caller>, &Parts) -> bool + Send + Sync;

/// What tells who is calling.
pub(crate) enum Authenticator {
    Function(Box<Authenticate>),
    #[cfg(feature = "oauth")]
    OAuth(Arc<oauth::Verifier>),
}

#[derive(Default)]
pub(crate) struct Access {
    pub(crate) authenticate: Option<Authenticator>,
    pub(crate) allows_anonymous: bool,
    pub(crate) visibility: Option<Box<Visibility>>,
    pub(crate) origins: Origins,
    hierarchy: Hierarchy,
    /// What stands before a scope's name where a client asks for it.
    scope_prefix: String,
    readers: ReadersCache,
    #[cfg(feature = "rate-limit")]
    rate_limit: Option<rate_limit::RateLimit>,
}

/// Who made a request, and its head.
#[derive(Clone)]
pub(crate) struct Requester {
    pub(crate) caller: Option<Caller>,
    /// Whose share of the limits it counts against.
    pub(crate) party: Party,
    pub(crate) head: Parts,
    /// What its URL leaves out.
    pub(crate) narrowing: Option<Arc<Narrowing>>,
}

impl Requester {
    pub(crate) fn unidentified(head: Parts) -> Self {
        Self { caller: None, party: Party::EVERYONE, head, narrowing: None }
    }

    /// Reads the query of its URL, or says what is wrong with it.
    pub(crate) fn narrow(&mut self) -> Result<(), String> {
        if let Some(query) = self.head.uri.query() {
            self.narrowing = Some(Arc::new(Narrowing::of_query(query)?));
        }
        Ok(())
    }

    /// Completes at the caller's claim `exp`, and never without one.
    pub(crate) fn expired(&self) -> impl Future<Output = ()> + Send + use<> {
        let expiry = self.caller.as_ref().and_then(|caller| caller.claim("exp")?.as_f64());
        async move {
            let Some(expiry) = expiry else { return std::future::pending().await };
            let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
            let left = Duration::try_from_secs_f64((expiry - now).max(0.0));
            tokio::time::sleep(left.unwrap_or(Duration::MAX)).await;
        }
    }

    /// The size to which this connection has asked that texts be held.
    pub(crate) fn text_cap(&self) -> Option<usize> {
        self.narrowing.as_ref()?.max_result_bytes
    }
}

/// What a request is to the rate limit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Work {
    New,
    /// A call that brings a person's answer. It was counted when it asked, so it has an allowance of
    /// its own, which only stops made-up answers from being checked without end.
    Answer,
}

/// A request extension with which in-process clients stand in for `authenticate`. No request from
/// a socket can carry it.
#[derive(Clone)]
pub(crate) struct Authenticated(pub(crate) Caller);

impl Access {
    /// Fails if the app's own function or the issuer does, which says nothing about the caller.
    #[cfg_attr(not(feature = "oauth"), expect(unused_variables))]
    pub(crate) async fn identify(
        &self,
        head: &Parts,
        scheme: &Scheme,
        deadline: Duration,
    ) -> Result<Option<Caller>, BoxError> {
        if let Some(Authenticated(caller)) = head.extensions.get() {
            return Ok(Some(caller.clone()));
        }
        let authenticate = match &self.authenticate {
            None => return Ok(None),
            Some(Authenticator::Function(authenticate)) => authenticate,
            // It has a deadline of its own, so a known token costs no timer.
            #[cfg(feature = "oauth")]
            Some(Authenticator::OAuth(verifier)) => {
                let is_ours = |audience: &str| scheme.has_audience(audience, head);
                return verifier.caller(&head.headers, is_ours).await;
            }
        };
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

    /// A resource or a prompt is no way around the tool that its handler is as well.
    pub(crate) fn shows(&self, tool: &Tool, requester: &Requester) -> bool {
        let mut views = std::iter::once(tool).chain(tool.tools_beside());
        views.all(|view| self.passes_filters(view, requester))
    }

    /// A filter that panics hides the tool.
    fn passes_filters(&self, tool: &Tool, requester: &Requester) -> bool {
        if requester.narrowing.as_ref().is_some_and(|narrowing| !narrowing.keeps(tool)) {
            return false;
        }
        let Some(is_visible) = &self.visibility else { return true };
        let ask = || is_visible(tool, requester.caller.as_ref(), &requester.head);
        catch_unwind(AssertUnwindSafe(ask)).unwrap_or(false)
    }

    /// Whether [`shows`](Self::shows) may hide anything from this requester.
    pub(crate) fn may_hide(&self, requester: &Requester) -> bool {
        self.visibility.is_some() || requester.narrowing.as_deref().is_some_and(Narrowing::may_hide)
    }

    /// Counts one request that makes the server work, and refuses it beyond the rate limit.
    #[cfg_attr(not(feature = "rate-limit"), expect(unused_variables))]
    pub(crate) fn throttle(&self, work: Work, requester: &Requester) -> Result<(), Failure> {
        #[cfg(feature = "rate-limit")]
        if let Some(limit) = &self.rate_limit {
            return limit.count(work, requester.party);
        }
        Ok(())
    }

    /// Whether a shared cache may hand this requester's list to anybody else.
    pub(crate) fn is_same_for_all(&self, requester: &Requester) -> bool {
        self.allows_anonymous && !self.may_hide(requester)
    }
}
