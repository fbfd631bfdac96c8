use std::{
    convert::Infallible,
    pin::Pin,
    task::{Context, Poll},
};

use axum::{response::Response, routing::future::RouteFuture};
use futures_util::future::Either;

use crate::front::service::PathFuture;

pin_project_lite::pin_project! {
    /// The response of a [`Server`](crate::Server) to one request.
    #[must_use]
    pub struct ResponseFuture {
        #[pin]
        pub(super) inner: Either<RouteFuture<Infallible>, PathFuture>,
    }
}

impl Future for ResponseFuture {
    type Output = Result<Response, Infallible>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.project().inner.poll(context)
    }
}

impl std::fmt::Debug for ResponseFuture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ResponseFuture").finish_non_exhaustive()
    }
}
