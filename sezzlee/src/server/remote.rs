//! A server whose tools are on another machine.

use axum::{
    BoxError,
    body::{Body, Bytes, HttpBody},
    extract::Request,
    http::{Response, StatusCode, header::WWW_AUTHENTICATE},
    response::IntoResponse,
};
use tower::{Service, ServiceExt, service_fn};

use super::{Server, builder::ServerBuilder};

impl Server {
    /// Starts a server whose calls go to `service`, such as a client of a remote API, and not to a
    /// router. Its tools are the operations of a document, or `ToolSpec`s.
    ///
    /// A request's URI is a path and a query. It has nothing of the agent's own request but what
    /// [`forward_header`](ServerBuilder::forward_header) names. A path value that would name
    /// another operation is refused, and an error of the service is `backend_unavailable`.
    ///
    /// ```
    /// use axum::{extract::Request, response::Response};
    /// use sezzlee::{Server, ToolSpec, testing::Client};
    ///
    /// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
    /// // Any tower service will do; a gateway's is an HTTP client.
    /// let upstream = tower::service_fn(async |request: Request| {
    ///     Ok::<_, axum::BoxError>(Response::new(format!("got {}", request.uri())))
    /// });
    /// let status = ToolSpec::route("GET /status", "status", "Reads the status.");
    /// let builder = Server::remote(upstream).tool(status).allow_anonymous();
    /// # let builder = builder.allow_unrouted_tools();
    ///
    /// let client = Client::new(&builder.build().await?);
    /// assert_eq!(client.call("status", serde_json::json!({})).await?.text(), "got /status");
    /// # Ok(()) }
    /// ```
    pub fn remote<S, B>(service: S) -> ServerBuilder
    where
        S: Service<Request, Response = Response<B>, Error: Into<BoxError>, Future: Send>,
        S: Clone + Send + Sync + 'static,
        B: HttpBody<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
    {
        let send = service_fn(move |request: Request| {
            let sending = service.clone().oneshot(request);
            async move {
                let mut response = match sending.await {
                    Ok(response) => response.map(Body::new),
                    Err(error) => {
                        (StatusCode::BAD_GATEWAY, error.into().to_string()).into_response()
                    }
                };
                // It is about this server's credential, which the agent cannot renew.
                response.headers_mut().remove(WWW_AUTHENTICATE);
                Ok(response)
            }
        });
        let mut builder = Self::builder(axum::Router::new());
        builder.remote = Some(axum::Router::new().fallback_service(send));
        builder.forwarding.is_remote = true;
        builder
    }
}
