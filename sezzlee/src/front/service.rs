use std::{
    convert::Infallible,
    sync::Arc,
    task::{Context, Poll},
};

use axum::{body::Body, extract::Request, response::Response};
use futures_util::future::BoxFuture;
use tower::Service;

use crate::access::Requester;

pub(crate) type PathFuture = BoxFuture<'static, Result<Response, Infallible>>;

/// What answers at one path. It is a plain service, which spares it the cost of axum's extractors.
#[derive(Clone)]
pub(crate) struct PathService(Arc<dyn Fn(Request) -> PathFuture + Send + Sync>);

impl PathService {
    /// `serve` gets a requester who is not yet identified.
    pub(crate) fn new<State, F>(
        state: &Arc<State>,
        serve: impl Fn(Arc<State>, Requester, Body) -> F + Send + Sync + 'static,
    ) -> Self
    where
        State: Send + Sync + 'static,
        F: Future<Output = Result<Response, Infallible>> + Send + 'static,
    {
        let state = Arc::clone(state);
        Self(Arc::new(move |request: Request| {
            let (head, body) = request.into_parts();
            Box::pin(serve(Arc::clone(&state), Requester::unidentified(head), body))
        }))
    }

    pub(crate) fn respond(&self, request: Request) -> PathFuture {
        (self.0)(request)
    }
}

impl Service<Request> for PathService {
    type Response = Response;
    type Error = Infallible;
    type Future = PathFuture;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request) -> PathFuture {
        self.respond(request)
    }
}
