//! Which handler serves which method.

use std::{
    convert::Infallible,
    future::{Ready, ready},
    task::{Context, Poll},
};

use axum::{
    BoxError,
    body::{Bytes, HttpBody},
    error_handling::HandleError,
    extract::{Request, connect_info::IntoMakeServiceWithConnectInfo},
    handler::Handler,
    http::Method,
    response::{IntoResponse, Response},
    routing::{IntoMakeService, MethodFilter, Route, future::RouteFuture},
    serve::{IncomingStream, Listener},
};
use sezzlee_runtime::routes::HandlerId;
use tower::{Layer, Service};

/// [`axum::routing::MethodRouter`], with a record of its handlers.
#[must_use]
pub struct MethodRouter<S = (), E = Infallible> {
    pub(super) inner: axum::routing::MethodRouter<S, E>,
    /// The method is `None` for [`any`].
    pub(super) handlers: Vec<(Option<Method>, HandlerId)>,
}

macro_rules! methods {
    ($($name:ident $service:ident $method:ident,)*) => {
        const METHODS: &[(MethodFilter, Method)] = &[$((MethodFilter::$method, Method::$method)),*];

        $(
            #[doc = concat!("Routes `", stringify!($method), "` requests to a handler.")]
            pub fn $name<H: Handler<T, S>, T: 'static, S: Clone + Send + Sync + 'static>(handler: H) -> MethodRouter<S> {
                on(MethodFilter::$method, handler)
            }
        )*

        impl<S: Clone + Send + Sync + 'static> MethodRouter<S> {$(
            #[doc = concat!("Also routes `", stringify!($method), "` requests to a handler.")]
            #[track_caller]
            pub fn $name<H: Handler<T, S>, T: 'static>(self, handler: H) -> Self {
                self.on(MethodFilter::$method, handler)
            }
        )*}

        impl<S: Clone, E> MethodRouter<S, E> {$(
            #[doc = concat!("Also routes `", stringify!($method), "` requests to a service.")]
            #[track_caller]
            pub fn $service<T>(self, service: T) -> Self
            where
                T: Service<Request, Error = E, Response: IntoResponse + 'static, Future: Send + 'static>,
                T: Clone + Send + Sync + 'static,
            {
                self.on_service(MethodFilter::$method, service)
            }
        )*}
    };
}

methods! {
    connect connect_service CONNECT,
    delete delete_service DELETE,
    get get_service GET,
    head head_service HEAD,
    options options_service OPTIONS,
    patch patch_service PATCH,
    post post_service POST,
    put put_service PUT,
    trace trace_service TRACE,
}

/// Routes the methods of `filter` to a handler.
pub fn on<H: Handler<T, S>, T: 'static, S: Clone + Send + Sync + 'static>(
    filter: MethodFilter,
    handler: H,
) -> MethodRouter<S> {
    MethodRouter::new().on(filter, handler)
}

/// Routes every method to a handler. As a tool it is called with `POST` if it has a body, and
/// otherwise with `GET`.
pub fn any<H: Handler<T, S>, T: 'static, S: Clone + Send + Sync + 'static>(
    handler: H,
) -> MethodRouter<S> {
    MethodRouter {
        inner: axum::routing::any(handler),
        handlers: vec![(None, HandlerId::of::<H, T>())],
    }
}

impl<S: Clone + Send + Sync + 'static> MethodRouter<S> {
    /// Also routes the methods of `filter` to a handler.
    #[track_caller]
    pub fn on<H: Handler<T, S>, T: 'static>(mut self, filter: MethodFilter, handler: H) -> Self {
        record_handler(&mut self.handlers, filter, HandlerId::of::<H, T>());
        Self { inner: self.inner.on(filter, handler), ..self }
    }

    /// See [`axum::routing::MethodRouter::fallback`].
    pub fn fallback<H: Handler<T, S>, T: 'static>(self, handler: H) -> Self {
        Self { inner: self.inner.fallback(handler), ..self }
    }
}

fn record_handler(
    handlers: &mut Vec<(Option<Method>, HandlerId)>,
    filter: MethodFilter,
    handler: HandlerId,
) {
    let includes = |other: MethodFilter| filter.or(other) == filter;
    // `HEAD` beside `GET` is not a second route: axum serves it so anyway.
    let methods = METHODS.iter().filter(|(own, method)| {
        includes(*own) && !(method == Method::HEAD && includes(MethodFilter::GET))
    });
    handlers.extend(methods.map(|(_, method)| (Some(method.clone()), handler)));
}

impl<S: Clone, E> MethodRouter<S, E> {
    /// A method router that answers everything with 405.
    pub fn new() -> Self {
        axum::routing::MethodRouter::new().into()
    }

    /// See [`axum::routing::MethodRouter::on_service`].
    #[track_caller]
    pub fn on_service<T>(self, filter: MethodFilter, service: T) -> Self
    where
        T: Service<Request, Error = E, Response: IntoResponse + 'static, Future: Send + 'static>,
        T: Clone + Send + Sync + 'static,
    {
        Self { inner: self.inner.on_service(filter, service), ..self }
    }

    /// See [`axum::routing::MethodRouter::fallback_service`].
    pub fn fallback_service<T>(self, service: T) -> Self
    where
        T: Service<Request, Error = E, Response: IntoResponse + 'static, Future: Send + 'static>,
        T: Clone + Send + Sync + 'static,
    {
        Self { inner: self.inner.fallback_service(service), ..self }
    }

    /// See [`axum::routing::MethodRouter::with_state`].
    pub fn with_state<S2>(self, state: S) -> MethodRouter<S2, E> {
        MethodRouter { inner: self.inner.with_state(state), handlers: self.handlers }
    }

    /// See [`axum::routing::MethodRouter::layer`].
    pub fn layer<L, NewError: 'static>(self, layer: L) -> MethodRouter<S, NewError>
    where
        L: Layer<Route<E>> + Clone + Send + Sync + 'static,
        L::Service: Service<
                Request,
                Response: IntoResponse + 'static,
                Error: Into<NewError> + 'static,
                Future: Send + 'static,
            >,
        L::Service: Clone + Send + Sync + 'static,
        E: 'static,
        S: 'static,
    {
        MethodRouter { inner: self.inner.layer(layer), handlers: self.handlers }
    }

    /// See [`axum::routing::MethodRouter::route_layer`].
    #[track_caller]
    pub fn route_layer<L>(self, layer: L) -> Self
    where
        L: Layer<Route<E>> + Clone + Send + Sync + 'static,
        L::Service:
            Service<Request, Error = E, Response: IntoResponse + 'static, Future: Send + 'static>,
        L::Service: Clone + Send + Sync + 'static,
        E: 'static,
        S: 'static,
    {
        Self { inner: self.inner.route_layer(layer), ..self }
    }

    /// See [`axum::routing::MethodRouter::merge`]. `other` may be axum's own.
    #[track_caller]
    pub fn merge(mut self, other: impl Into<Self>) -> Self {
        let other = other.into();
        self.handlers.extend(other.handlers);
        Self { inner: self.inner.merge(other.inner), ..self }
    }

    /// See [`axum::routing::MethodRouter::handle_error`].
    pub fn handle_error<F, T: 'static>(self, handle: F) -> MethodRouter<S>
    where
        F: Clone + Send + Sync + 'static,
        HandleError<Route<E>, F, T>:
            Service<Request, Error = Infallible, Response: IntoResponse + Send, Future: Send>,
        E: 'static,
        S: 'static,
    {
        MethodRouter { inner: self.inner.handle_error(handle), handlers: self.handlers }
    }
}

impl<S, E> From<axum::routing::MethodRouter<S, E>> for MethodRouter<S, E> {
    fn from(inner: axum::routing::MethodRouter<S, E>) -> Self {
        Self { inner, handlers: Vec::new() }
    }
}

/// Forgets which handlers it has.
impl<S, E> From<MethodRouter<S, E>> for axum::routing::MethodRouter<S, E> {
    fn from(router: MethodRouter<S, E>) -> Self {
        router.inner
    }
}

impl MethodRouter {
    /// See [`axum::routing::MethodRouter::into_make_service`].
    pub fn into_make_service(self) -> IntoMakeService<axum::routing::MethodRouter> {
        self.inner.into_make_service()
    }

    /// See [`axum::routing::MethodRouter::into_make_service_with_connect_info`].
    pub fn into_make_service_with_connect_info<C>(
        self,
    ) -> IntoMakeServiceWithConnectInfo<axum::routing::MethodRouter, C> {
        self.inner.into_make_service_with_connect_info()
    }
}

impl<B, E> Service<Request<B>> for MethodRouter<(), E>
where
    B: HttpBody<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
{
    type Response = Response;
    type Error = E;
    type Future = RouteFuture<E>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), E>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        Service::call(&mut self.inner, request)
    }
}

/// Lets `axum::serve` take a method router directly.
impl<L: Listener> Service<IncomingStream<'_, L>> for MethodRouter {
    type Response = axum::routing::MethodRouter;
    type Error = Infallible;
    type Future = Ready<Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: IncomingStream<'_, L>) -> Self::Future {
        ready(Ok(self.inner.clone().with_state(())))
    }
}

/// Lets a method router stand where a handler does, as in `fallback(get(page))`.
impl<S: Clone + 'static> Handler<(), S> for MethodRouter<S> {
    type Future = <axum::routing::MethodRouter<S> as Handler<(), S>>::Future;

    fn call(self, request: Request, state: S) -> Self::Future {
        Handler::call(self.inner, request, state)
    }
}

impl<S, E> Clone for MethodRouter<S, E> {
    fn clone(&self) -> Self {
        Self { inner: self.inner.clone(), handlers: self.handlers.clone() }
    }
}

impl<S: Clone, E> Default for MethodRouter<S, E> {
    fn default() -> Self {
        Self::new()
    }
}

impl<S, E> std::fmt::Debug for MethodRouter<S, E> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.inner.fmt(f)
    }
}
