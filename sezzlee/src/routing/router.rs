//! [`axum::Router`], but able to say where its handlers are.

use std::{
    any::Any,
    convert::Infallible,
    future::{Ready, ready},
    task::{Context, Poll},
};

use axum::{
    BoxError,
    body::{Bytes, HttpBody},
    extract::{Request, connect_info::IntoMakeServiceWithConnectInfo},
    handler::Handler,
    response::{IntoResponse, Response},
    routing::{IntoMakeService, Route, RouterAsService, RouterIntoService, future::RouteFuture},
    serve::{IncomingStream, Listener},
};
use sezzlee_runtime::routes::Mount;
use tower::{Layer, Service};

use super::method_router::MethodRouter;

/// A drop-in [`axum::Router`] that notes the method and path of each handler, so that a tool's
/// route is written once.
///
/// Its methods are axum's. [`route`](Self::route), [`nest`](Self::nest) and [`merge`](Self::merge)
/// also take plain axum values; a tool inside one of those needs `route = ".."`.
///
/// ```
/// use axum::extract::Path;
/// use sezzlee::{Router, Server, routing::get, testing::Client};
///
/// /// Reads one shelf of a warehouse.
/// #[sezzlee::tool(read_only)]
/// async fn read_shelf(Path((site, shelf)): Path<(String, u32)>) -> String {
///     format!("shelf {shelf} in {site}")
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// let shelves = Router::new().route("/shelves/{shelf}", get(read_shelf));
/// let builder = Server::builder(Router::new().nest("/v1/{site}", shelves)).allow_anonymous();
/// # let builder = builder.allow_unrouted_tools();
///
/// let client = Client::new(&builder.build().await?);
/// let result = client.call("read_shelf", serde_json::json!({ "site": "Oslo", "shelf": 4 })).await?;
/// assert_eq!(result.text(), "shelf 4 in Oslo");
/// # Ok(()) }
/// ```
#[must_use]
pub struct Router<S = ()> {
    pub(crate) inner: axum::Router<S>,
    pub(crate) mounts: Vec<Mount>,
}

impl<S: Clone + Send + Sync + 'static> Router<S> {
    /// A router without routes.
    pub fn new() -> Self {
        axum::Router::new().into()
    }

    /// See [`axum::Router::route`].
    #[track_caller]
    pub fn route(mut self, path: &str, method_router: impl Into<MethodRouter<S>>) -> Self {
        let MethodRouter { inner, handlers } = method_router.into();
        self.mounts.extend(handlers.into_iter().map(|(method, handler)| Mount {
            handler,
            method,
            path: path.to_owned(),
        }));
        Self { inner: self.inner.route(path, inner), ..self }
    }

    /// See [`axum::Router::nest`].
    #[track_caller]
    pub fn nest(mut self, path: &str, router: impl Into<Self>) -> Self {
        let Self { inner, mounts } = router.into();
        self.mounts.extend(
            mounts.into_iter().map(|mount| Mount { path: nested_path(path, &mount.path), ..mount }),
        );
        Self { inner: self.inner.nest(path, inner), ..self }
    }

    /// See [`axum::Router::merge`].
    #[track_caller]
    pub fn merge(mut self, other: impl Into<Self>) -> Self {
        let Self { inner, mounts } = other.into();
        self.mounts.extend(mounts);
        Self { inner: self.inner.merge(inner), ..self }
    }

    /// See [`axum::Router::route_service`].
    #[track_caller]
    pub fn route_service<T>(self, path: &str, service: T) -> Self
    where
        T: Service<Request, Error = Infallible, Response: IntoResponse, Future: Send + 'static>
            + Clone
            + Send
            + Sync
            + 'static,
    {
        Self { inner: self.inner.route_service(path, service), ..self }
    }

    /// See [`axum::Router::nest_service`]. Unless `service` is a [`Router`], a tool inside it needs
    /// `route = ".."`.
    #[track_caller]
    pub fn nest_service<T>(mut self, path: &str, service: T) -> Self
    where
        T: Service<Request, Error = Infallible, Response: IntoResponse, Future: Send + 'static>
            + Clone
            + Send
            + Sync
            + 'static,
    {
        if let Some(Router { mounts, .. }) = (&service as &dyn Any).downcast_ref::<Router>() {
            let nested =
                |mount: &Mount| Mount { path: nested_path(path, &mount.path), ..mount.clone() };
            self.mounts.extend(mounts.iter().map(nested));
        } else if (&service as &dyn Any).is::<axum::routing::MethodRouter>() {
            self.mounts.push(Mount::of_leaf_service::<T>(path));
        }
        Self { inner: self.inner.nest_service(path, service), ..self }
    }

    /// See [`axum::Router::layer`]. The layer sees tool calls as it does REST requests.
    pub fn layer<L>(self, layer: L) -> Self
    where
        L: Layer<Route> + Clone + Send + Sync + 'static,
        L::Service: Service<
                Request,
                Response: IntoResponse + 'static,
                Error: Into<Infallible> + 'static,
                Future: Send + 'static,
            >,
        L::Service: Clone + Send + Sync + 'static,
    {
        Self { inner: self.inner.layer(layer), ..self }
    }

    /// See [`axum::Router::route_layer`].
    #[track_caller]
    pub fn route_layer<L>(self, layer: L) -> Self
    where
        L: Layer<Route> + Clone + Send + Sync + 'static,
        L::Service: Service<
                Request,
                Response: IntoResponse + 'static,
                Error: Into<Infallible> + 'static,
                Future: Send + 'static,
            >,
        L::Service: Clone + Send + Sync + 'static,
    {
        Self { inner: self.inner.route_layer(layer), ..self }
    }

    /// See [`axum::Router::fallback`].
    #[track_caller]
    pub fn fallback<H: Handler<T, S>, T: 'static>(self, handler: H) -> Self {
        Self { inner: self.inner.fallback(handler), ..self }
    }

    /// See [`axum::Router::fallback_service`].
    pub fn fallback_service<T>(self, service: T) -> Self
    where
        T: Service<Request, Error = Infallible, Response: IntoResponse, Future: Send + 'static>
            + Clone
            + Send
            + Sync
            + 'static,
    {
        Self { inner: self.inner.fallback_service(service), ..self }
    }

    /// See [`axum::Router::method_not_allowed_fallback`].
    pub fn method_not_allowed_fallback<H: Handler<T, S>, T: 'static>(self, handler: H) -> Self {
        Self { inner: self.inner.method_not_allowed_fallback(handler), ..self }
    }

    /// See [`axum::Router::reset_fallback`].
    pub fn reset_fallback(self) -> Self {
        Self { inner: self.inner.reset_fallback(), ..self }
    }

    /// See [`axum::Router::without_v07_checks`].
    pub fn without_v07_checks(self) -> Self {
        Self { inner: self.inner.without_v07_checks(), ..self }
    }

    /// See [`axum::Router::has_routes`].
    pub fn has_routes(&self) -> bool {
        self.inner.has_routes()
    }

    /// See [`axum::Router::with_state`].
    pub fn with_state<S2>(self, state: S) -> Router<S2> {
        Router { inner: self.inner.with_state(state), mounts: self.mounts }
    }

    /// See [`axum::Router::as_service`].
    pub fn as_service<B>(&mut self) -> RouterAsService<'_, B, S> {
        self.inner.as_service()
    }

    /// See [`axum::Router::into_service`].
    pub fn into_service<B>(self) -> RouterIntoService<B, S> {
        self.inner.into_service()
    }
}

impl Router {
    /// Serves the REST routes alone. See [`axum::Router::into_make_service`].
    pub fn into_make_service(self) -> IntoMakeService<axum::Router> {
        self.inner.into_make_service()
    }

    /// Serves the REST routes alone. See [`axum::Router::into_make_service_with_connect_info`].
    pub fn into_make_service_with_connect_info<C>(
        self,
    ) -> IntoMakeServiceWithConnectInfo<axum::Router, C> {
        self.inner.into_make_service_with_connect_info()
    }
}

/// Joins two paths as axum's `nest` does.
fn nested_path(prefix: &str, path: &str) -> String {
    match path {
        _ if prefix.ends_with('/') => format!("{prefix}{}", path.trim_start_matches('/')),
        "/" => prefix.to_owned(),
        _ => format!("{prefix}{path}"),
    }
}

impl<S> From<axum::Router<S>> for Router<S> {
    fn from(inner: axum::Router<S>) -> Self {
        Self { inner, mounts: Vec::new() }
    }
}

/// Forgets where the handlers are.
impl<S> From<Router<S>> for axum::Router<S> {
    fn from(router: Router<S>) -> Self {
        router.inner
    }
}

impl<B: HttpBody<Data = Bytes, Error: Into<BoxError>> + Send + 'static> Service<Request<B>>
    for Router
{
    type Response = Response;
    type Error = Infallible;
    type Future = RouteFuture<Infallible>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        self.inner.call(request)
    }
}

/// Lets `axum::serve` take a router directly, which serves the REST routes alone.
impl<L: Listener> Service<IncomingStream<'_, L>> for Router {
    type Response = axum::Router;
    type Error = Infallible;
    type Future = Ready<Result<axum::Router, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: IncomingStream<'_, L>) -> Self::Future {
        // This builds the handlers' layers once for the connection, not for each request.
        ready(Ok(self.inner.clone().with_state(())))
    }
}

impl<S> Clone for Router<S> {
    fn clone(&self) -> Self {
        Self { inner: self.inner.clone(), mounts: self.mounts.clone() }
    }
}

impl<S: Clone + Send + Sync + 'static> Default for Router<S> {
    fn default() -> Self {
        Self::new()
    }
}

impl<S> std::fmt::Debug for Router<S> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.inner.fmt(f)
    }
}
