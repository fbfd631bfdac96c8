//! Where a tool's request goes.

use std::{convert::Infallible, sync::Arc};

use axum::{Router, extract::Request, http::Uri, response::Response};
use futures_util::{FutureExt, future::BoxFuture};
use tower::{Service, ServiceExt};

use crate::routes::Routes;

pub(super) type BackendFuture = BoxFuture<'static, Result<Response, Infallible>>;
type LeadsTo = dyn Fn(&Uri, &str) -> bool + Send + Sync;

/// A tower service, and the guard that says where a target would lead in it.
pub struct Backend {
    send: Box<dyn Fn(Request) -> BackendFuture + Send + Sync>,
    pub(super) guard: Arc<LeadsTo>,
}

impl Backend {
    /// `guard` says whether a target leads to the route with this template, and to no other.
    fn new<S>(service: S, guard: impl Fn(&Uri, &str) -> bool + Send + Sync + 'static) -> Self
    where
        S: Service<Request, Response = Response, Error = Infallible, Future: Send>,
        S: Clone + Send + Sync + 'static,
    {
        let send = move |request| service.clone().oneshot(request).boxed();
        Self { send: Box::new(send), guard: Arc::new(guard) }
    }

    /// The app's own router, in this process.
    pub fn of_router(routes: Arc<Routes>) -> Self {
        Self::new(routes.app().clone(), move |uri, template| routes.leads_to(uri, template))
    }

    /// A service whose paths `routes` knows, such as a client of a remote API.
    pub fn of_remote(service: Router, routes: Arc<Routes>) -> Self {
        Self::new(service, move |uri, template| routes.leads_to(uri, template))
    }

    /// None of the service's code runs until the future is polled.
    pub(super) fn send(&self, request: Request) -> BackendFuture {
        (self.send)(request)
    }
}
