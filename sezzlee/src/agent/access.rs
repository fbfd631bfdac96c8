//! Who is let in, and which tools they see.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    pin::pin,
    time::Duration,
};

use axum::{
    BoxError,
    http::{header::AUTHORIZATION, request::Parts},
};
use futures_util::{FutureExt, future::BoxFuture};
use sezzlee_runtime::{Caller, Tool, describe_panic, within};

use super::{Origins, ResourceMetadata};

type Authenticate =
    dyn Fn(Parts) -> BoxFuture<'static, Result<Option<Caller>, BoxError>> + Send + Sync;
type Visibility = dyn Fn(&Tool, Option<&Caller>, &Parts) -> bool + Send + Sync;

#[derive(Default)]
pub(crate) struct Access {
    pub(crate) authenticate: Option<Box<Authenticate>>,
    pub(crate) allows_anonymous: bool,
    pub(crate) visibility: Option<Box<Visibility>>,
    pub(crate) origins: Origins,
    pub(crate) resource_metadata: Option<ResourceMetadata>,
}

/// One request of an agent, and who made it.
#[derive(Clone)]
pub(crate) struct Visit {
    pub(crate) caller: Option<Caller>,
    pub(crate) request: Parts,
}

/// A request extension with which in-process clients stand in for `authenticate`. No request from
/// a socket can carry it.
#[derive(Clone)]
pub(crate) struct Authenticated(pub(crate) Caller);

impl Access {
    /// Fails if the app's own function does, which says nothing about the caller.
    pub(crate) async fn identify(
        &self,
        visit: &mut Visit,
        deadline: Duration,
    ) -> Result<(), String> {
        let request = &visit.request;
        visit.caller = match (request.extensions.get::<Authenticated>(), &self.authenticate) {
            (Some(Authenticated(caller)), _) => Some(caller.clone()),
            (None, None) => None,
            (None, Some(authenticate)) => {
                let attempt = pin!(
                    AssertUnwindSafe(async { authenticate(request.clone()).await }).catch_unwind()
                );
                let answer = within(deadline, attempt)
                    .await
                    .ok_or_else(|| format!("no answer within {deadline:?}"))?;
                answer
                    .map_err(|panic| describe_panic(&*panic))?
                    .map_err(|error| error.to_string())?
            }
        };
        Ok(())
    }

    pub(crate) fn lets_in(&self, visit: &Visit) -> bool {
        visit.caller.is_some() || (self.allows_anonymous && !self.has_refused_token(visit))
    }

    /// An OAuth client renews an expired token only on a 401, so it must not pass as anonymous.
    fn has_refused_token(&self, visit: &Visit) -> bool {
        self.resource_metadata.is_some()
            && self.authenticate.is_some()
            && visit.request.headers.contains_key(AUTHORIZATION)
    }

    /// A filter that panics hides the tool.
    pub(crate) fn shows(&self, tool: &Tool, visit: &Visit) -> bool {
        self.visibility.as_ref().is_none_or(|is_visible| {
            catch_unwind(AssertUnwindSafe(|| {
                is_visible(tool, visit.caller.as_ref(), &visit.request)
            }))
            .unwrap_or(false)
        })
    }

    /// Whether a shared cache may hand one caller's list to anybody else.
    pub(crate) fn is_same_for_all(&self) -> bool {
        self.allows_anonymous && self.visibility.is_none()
    }
}
