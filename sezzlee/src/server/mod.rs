//! The app's routes and the agent endpoints, as one service.

mod assemble;
mod audit;
pub(crate) mod builder;
pub(crate) mod future;
mod remote;
mod tools;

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
    routing::IntoMakeService,
    serve::{IncomingStream, Listener},
};
use futures_util::future::Either;
use sezzlee_runtime::{catalog::Catalog, invoke::Party};
use tower::Service;

use self::future::ResponseFuture;
#[cfg(feature = "stdio")]
use crate::mcp::transports::stdio::Stdio;
use crate::{front::service::PathService, mcp::Mcp};

/// An app's REST routes, unchanged, beside its agent endpoints. It is cheap to clone.
///
/// It is a tower service, but has no `layer` method: a layer added here would not see tool calls.
/// Put layers on the router, or use [`ServerBuilder::endpoint_layer`](crate::ServerBuilder::endpoint_layer).
///
/// ```
/// use sezzlee::{Router, Server, routing::get};
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// let api = Router::new().route("/health", get(async || "ok"));
/// let builder = Server::builder(api).allow_anonymous();
/// # let builder = builder.allow_unrouted_tools();
/// let server = builder.build().await?;
///
/// let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
/// # let stop = async {};
/// axum::serve(listener, server.clone()).with_graceful_shutdown(stop).await?;
/// server.calls_finished().await;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Server {
    router: axum::Router,
    pub(crate) parts: Arc<ServerParts>,
}

pub(crate) struct ServerParts {
    mcp: Arc<Mcp>,
    pub(crate) mcp_path: String,
    agent_router: axum::Router,
    /// The endpoints that have a literal path and no layer, and so need not pay for routing.
    shortcuts: Vec<(String, PathService)>,
}

impl Server {
    /// A handle on the tools, with which to reload or inspect them.
    pub fn catalog(&self) -> Catalog {
        self.parts.mcp.toolbox.catalog.handle().clone()
    }

    /// The agent endpoints without the REST routes, for serving on a port of their own.
    pub fn agent_router(&self) -> axum::Router {
        self.parts.agent_router.clone()
    }

    /// Prepares to serve MCP over standard input and output. Every call is made as `caller`, and
    /// `authenticate` is not asked.
    #[cfg(feature = "stdio")]
    pub fn stdio(&self, caller: sezzlee_runtime::Caller) -> Stdio {
        Stdio::new(Arc::clone(&self.parts.mcp), caller)
    }

    /// Waits until no tool's handler is running.
    ///
    /// axum's graceful shutdown waits for connections, and a write outlives its connection if the
    /// client hangs up. Await this after `axum::serve` returns, on a clone of the server. Once
    /// [`shutdown_on`](crate::ServerBuilder::shutdown_on) has fired, it cancels the tasks first.
    pub async fn calls_finished(&self) {
        let Mcp { toolbox, shutdown, .. } = &*self.parts.mcp;
        if *shutdown.borrow() {
            toolbox.invoker.capacity().depart(Party::EVERYONE);
        }
        toolbox.invoker.idle().await;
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
        self.parts.mcp.toolbox.invoker.forwarding().set_connect_info::<C>();
        ServiceExt::<Request>::into_make_service_with_connect_info(self)
    }
}

impl<B: HttpBody<Data = Bytes, Error: Into<BoxError>> + Send + 'static> Service<Request<B>>
    for Server
{
    type Response = Response;
    type Error = Infallible;
    type Future = ResponseFuture;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let inner = match self.parts.shortcuts.iter().find(|(path, _)| path == request.uri().path())
        {
            Some((_, service)) => Either::Right(service.respond(request.map(Body::new))),
            None => Either::Left(self.router.call(request)),
        };
        ResponseFuture { inner }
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
