//! The app's routes and the agent endpoints, as one service.

use std::{
    convert::Infallible,
    future::{Ready, ready},
    sync::Arc,
    task::{Context, Poll},
};

use axum::{
    BoxError, ServiceExt,
    body::{Body, Bytes, HttpBody},
    extract::{Request, connect_info::IntoMakeServiceWithConnectInfo},
    response::Response,
    routing::{IntoMakeService, future::RouteFuture},
    serve::{IncomingStream, Listener},
};
use futures_util::future::Either;
use sezzlee_runtime::{Caller, catalog::Catalog};
use tower::Service;

use crate::{
    Stdio,
    agent::{Endpoint, Responding},
    mcp::Mcp,
};

/// An app's REST routes, unchanged, beside its agent endpoints. It is cheap to clone.
///
/// It is a tower service, but has no `layer` method: a layer added here would not see tool calls.
/// Put layers on the router, or use [`ServerBuilder::endpoint_layer`](crate::ServerBuilder::endpoint_layer).
#[derive(Clone)]
pub struct Server {
    pub(crate) router: axum::Router,
    pub(crate) parts: Arc<ServerParts>,
}

pub(crate) struct ServerParts {
    pub(crate) mcp: Arc<Mcp>,
    pub(crate) mcp_path: String,
    pub(crate) agent_router: axum::Router,
    /// The endpoints that have a literal path and no layer, and so need not pay for routing.
    pub(crate) shortcuts: Vec<(String, Endpoint)>,
}

impl Server {
    /// A handle on the tools, with which to reload or inspect them.
    pub fn catalog(&self) -> Catalog {
        self.parts.mcp.agent.catalog.clone()
    }

    /// The agent endpoints without the REST routes, for serving on a port of their own.
    pub fn agent_router(&self) -> axum::Router {
        self.parts.agent_router.clone()
    }

    /// Prepares to serve MCP over standard input and output. Every call is made as `caller`, and
    /// `authenticate` is not asked.
    pub fn stdio(&self, caller: Caller) -> Stdio {
        Stdio::new(Arc::clone(&self.parts.mcp), caller)
    }

    /// Waits until no tool's handler is running.
    ///
    /// axum's graceful shutdown waits for connections, and a write outlives its connection if the
    /// client hangs up. Await this after `axum::serve` returns, on a clone of the server.
    pub async fn calls_finished(&self) {
        self.parts.mcp.agent.invoker.idle().await;
    }

    /// See [`axum::Router::into_make_service`].
    pub fn into_make_service(self) -> IntoMakeService<Self> {
        ServiceExt::<Request>::into_make_service(self)
    }

    /// See [`axum::Router::into_make_service_with_connect_info`]. A tool's handler gets the
    /// `ConnectInfo<C>` of the agent's connection.
    pub fn into_make_service_with_connect_info<C: Clone + Send + Sync + 'static>(
        self,
    ) -> IntoMakeServiceWithConnectInfo<Self, C> {
        self.parts.mcp.agent.invoker.forwarding().set_connect_info::<C>();
        ServiceExt::<Request>::into_make_service_with_connect_info(self)
    }
}

impl<B: HttpBody<Data = Bytes, Error: Into<BoxError>> + Send + 'static> Service<Request<B>>
    for Server
{
    type Response = Response;
    type Error = Infallible;
    type Future = Either<RouteFuture<Infallible>, Responding>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        match self.parts.shortcuts.iter().find(|(path, _)| path == request.uri().path()) {
            Some((_, endpoint)) => Either::Right(endpoint.respond(request.map(Body::new))),
            None => Either::Left(self.router.call(request)),
        }
    }
}

/// Lets `axum::serve` take a `Server` directly.
impl<L: Listener> Service<IncomingStream<'_, L>> for Server {
    type Response = Self;
    type Error = Infallible;
    type Future = Ready<Result<Self, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: IncomingStream<'_, L>) -> Self::Future {
        ready(Ok(self.clone()))
    }
}

impl std::fmt::Debug for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Server")
            .field("path", &self.parts.mcp_path)
            .field("catalog", &self.catalog())
            .finish_non_exhaustive()
    }
}
