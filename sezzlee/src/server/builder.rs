//! The settings of a server.

use std::{convert::Infallible, time::Duration};

use axum::{
    BoxError, extract::Request, http::request::Parts, response::IntoResponse, routing::Route,
};
use futures_util::{FutureExt, future::BoxFuture};
use sezzlee_runtime::{
    Caller, Diagnostic, DiagnosticCode, Limits, Member, SchemaStyle, Tool,
    catalog::{Settings, Source},
    errors::Mistake,
    invoke::{CallObserver, Forwarding},
    store::{AnyStore, Store},
};
use tower::{Layer, Service};

use super::Server;
use crate::{
    access::{Access, Authenticator, header, oauth::ResourceMetadata},
    builtin::Listing,
    mcp::ServerInfo,
    routing::Router,
};

type Wrap = Box<dyn FnOnce(axum::Router) -> axum::Router + Send>;

/// Collects the settings of a [`Server`]. Made by [`Server::builder`].
///
/// [`authenticate`](Self::authenticate), `oauth` or [`allow_anonymous`](Self::allow_anonymous) is
/// required.
///
/// ```standalone_crate
/// use sezzlee::{Caller, Listing, Router, Server, testing::Client};
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// let server = Server::builder(Router::new())
///     .authenticate(async |request| {
///         let is_known = request.headers.get("x-api-key").is_some_and(|key| key == "secret");
///         Ok(is_known.then(|| Caller::new("ops")))
///     })
///     .listing(Listing::Search)
///     .build()
///     .await?;
///
/// let listed = Client::new(&server).header("x-api-key", "secret").list().await?;
/// assert_eq!(listed.len(), 5);
/// # Ok(()) }
/// ```
#[must_use]
pub struct ServerBuilder {
    pub(super) router: Router,
    pub(super) route_prefix: String,
    /// Where calls go in place of the router.
    pub(super) remote: Option<axum::Router>,
    pub(crate) access: Access,
    pub(super) catalog: Settings,
    pub(super) forwarding: Forwarding,
    pub(super) limits: Limits,
    pub(super) listing: Listing,
    pub(crate) path: String,
    pub(super) server_info: ServerInfo,
    pub(super) instructions: Option<String>,
    pub(crate) resource_metadata: Option<ResourceMetadata>,
    #[cfg(feature = "oauth")]
    pub(crate) oauth: Option<crate::access::oauth::OAuth>,
    pub(super) endpoint_layers: Vec<Wrap>,
    pub(super) observer: Option<CallObserver>,
    pub(super) store: Option<AnyStore>,
    pub(super) shutdown: Option<BoxFuture<'static, ()>>,
    #[cfg(feature = "a2a")]
    pub(crate) a2a: Option<crate::a2a::A2a>,
    /// Reported by `build`, together with all the others.
    pub(super) mistakes: Vec<Diagnostic>,
}

impl Server {
    /// Starts a server for an app whose state is already provided. `router` is a [`Router`], or a
    /// plain `axum::Router` if the tools say `route = ".."`.
    pub fn builder(router: impl Into<Router>) -> ServerBuilder {
        ServerBuilder {
            router: router.into(),
            route_prefix: String::new(),
            remote: None,
            access: Access::default(),
            catalog: Settings::default(),
            forwarding: Forwarding::default(),
            limits: Limits::default(),
            listing: Listing::default(),
            path: "/mcp".into(),
            server_info: ServerInfo {
                name: "sezzlee".into(),
                version: env!("CARGO_PKG_VERSION").into(),
            },
            instructions: None,
            resource_metadata: None,
            #[cfg(feature = "oauth")]
            oauth: None,
            endpoint_layers: Vec::new(),
            observer: None,
            store: None,
            shutdown: None,
            #[cfg(feature = "a2a")]
            a2a: None,
            mistakes: Vec::new(),
        }
    }
}

impl ServerBuilder {
    /// Identifies the caller of each request to an agent endpoint.
    ///
    /// `Ok(None)` is an anonymous caller, who gets HTTP 401 unless
    /// [`allow_anonymous`](Self::allow_anonymous) is set; give that for a bad token too. `Err` means
    /// that the check itself failed, and is HTTP 503. The router's own authorization still runs on
    /// every call.
    ///
    /// An `async` closure that captures state is no `Fn`, so clone the state into a block:
    ///
    /// ```
    /// # use std::{collections::HashMap, sync::Arc};
    /// # use sezzlee::{Caller, testing::Client};
    /// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
    /// # let builder = sezzlee::Server::builder(sezzlee::Router::new()).allow_unrouted_tools();
    /// let users = Arc::new(HashMap::from([("key-1", "ada")]));
    /// let builder = builder.authenticate(move |request| {
    ///     let users = Arc::clone(&users);
    ///     async move {
    ///         let key = request.headers.get("x-api-key").and_then(|key| key.to_str().ok());
    ///         Ok(key.and_then(|key| users.get(key)).map(Caller::new))
    ///     }
    /// });
    ///
    /// let client = Client::new(&builder.build().await?);
    /// assert_eq!(client.list().await.unwrap_err().status(), 401);
    /// assert!(client.header("x-api-key", "key-1").list().await.is_ok());
    /// # Ok(()) }
    /// ```
    pub fn authenticate<F>(
        mut self,
        authenticate: impl Fn(Parts) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Option<Caller>, BoxError>> + Send + 'static,
    {
        let boxed = Box::new(move |request| authenticate(request).boxed());
        self.access.authenticate = Some(Authenticator::Function(boxed));
        self
    }

    /// Lets in callers who are not authenticated.
    ///
    /// With [`resource_metadata`](Self::resource_metadata), a token that `authenticate` does not
    /// accept still gets HTTP 401, as OAuth demands.
    pub fn allow_anonymous(mut self) -> Self {
        self.access.allows_anonymous = true;
        self
    }

    /// Decides which tools a caller sees. It is asked on every list, search, load and call, so keep
    /// it quick. A hidden tool answers exactly as one that never existed.
    pub fn visibility(
        mut self,
        is_visible: impl Fn(&Tool, Option<&Caller>, &Parts) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.access.visibility = Some(Box::new(is_visible));
        self
    }

    /// Serves OAuth protected-resource metadata, and points every challenge to it.
    pub fn resource_metadata(mut self, metadata: ResourceMetadata) -> Self {
        self.resource_metadata = Some(metadata);
        self
    }

    /// Lets web pages of this origin, such as `https://app.example.com`, use the agent endpoints,
    /// and answers their CORS preflights. Any other `Origin` but a loopback one gets HTTP 403.
    #[cfg(feature = "cors")]
    pub fn allow_origin(mut self, origin: impl AsRef<str>) -> Self {
        let outcome = self.access.origins.allow(origin.as_ref());
        self.note("allow_origin", outcome);
        self
    }

    /// Provides the members of the families that say `source = "<name>"`.
    ///
    /// `load` runs at start and on each reload, never for a request.
    pub fn family_source<F, E>(
        mut self,
        name: impl Into<String>,
        load: impl Fn() -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Vec<Member>, E>> + Send + 'static,
        E: Into<BoxError>,
    {
        let name = name.into();
        if self.catalog.sources.iter().any(|source| source.name() == name) {
            self.note(
                "family_source",
                Err(format!("`{name}` is given twice; return all its members from one function")),
            );
        }
        self.catalog.sources.push(Source::new(name, load));
        self
    }

    /// Runs the family sources again after each `period`, and commits only if a member changed.
    pub fn refresh_every(mut self, period: Duration) -> Self {
        if period.is_zero() {
            self.note(
                "refresh_every",
                Err("the period is zero, which would run the sources without a pause".into()),
            );
        }
        self.catalog.refresh_every = Some(period);
        self
    }

    /// Chooses between listing every tool, the default, and offering a search.
    pub fn listing(mut self, listing: Listing) -> Self {
        self.listing = listing;
        self
    }

    /// Adds matching by meaning to [`Listing::Search`].
    #[cfg(feature = "search")]
    pub fn embedder(mut self, embedder: impl crate::Embedder) -> Self {
        self.catalog.embedder = Some(sezzlee_runtime::search::AnyEmbedder::new(embedder));
        self
    }

    /// Chooses the form in which schemas are published. Validation is the same in both.
    pub fn schema_style(mut self, style: SchemaStyle) -> Self {
        self.catalog.publishing.style = style;
        self
    }

    /// With `false`, no tool publishes an output schema or returns structured content.
    pub fn output_schemas(mut self, publish: bool) -> Self {
        self.catalog.publishing.omit_output_schemas = !publish;
        self
    }

    /// Leaves out the tools that this router does not serve, where that would fail the build. It is
    /// for programs that link more handlers than one server uses.
    pub fn allow_unrouted_tools(mut self) -> Self {
        self.catalog.allow_unrouted_tools = true;
        self
    }

    /// Also copies this header from the agent's request to each tool call.
    pub fn forward_header(mut self, name: impl AsRef<str>) -> Self {
        let outcome = header::name(name.as_ref()).and_then(|name| self.forwarding.add_header(name));
        self.note("forward_header", outcome);
        self
    }

    /// Also copies this extension from the agent's request to each tool call.
    pub fn forward_extension<T: Clone + Send + Sync + 'static>(mut self) -> Self {
        self.forwarding.add_extension::<T>();
        self
    }

    /// Moves the MCP endpoint from `/mcp`. The path may have captures, as `/t/{tenant}/mcp` does.
    pub fn path(mut self, path: impl Into<String>) -> Self {
        self.path = path.into();
        self
    }

    /// Wraps the agent endpoints alone. As with axum's `layer`, the last one added is outermost.
    pub fn endpoint_layer<L>(mut self, layer: L) -> Self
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
        self.endpoint_layers.push(Box::new(move |endpoints| endpoints.route_layer(layer)));
        self
    }

    /// Replaces the default limits.
    pub fn limits(mut self, limits: Limits) -> Self {
        if !(1..=100).contains(&limits.caller_share_percent) {
            self.note("limits", Err("`caller_share_percent` is 1 to 100".into()));
        }
        if limits.result_lifetime.is_zero() || limits.store_timeout.is_zero() {
            self.note("limits", Err("`result_lifetime` and `store_timeout` are above zero".into()));
        }
        self.limits = limits;
        self
    }

    /// Keeps what outlives a request, such as a large result, in `store` and not in this process's
    /// memory. Replicas must share one.
    pub fn store(mut self, store: impl Store) -> Self {
        self.store = Some(AnyStore::new(store));
        self
    }

    /// Sets the name and version by which clients know the server.
    pub fn server_info(mut self, name: impl Into<String>, version: impl Into<String>) -> Self {
        self.server_info = ServerInfo { name: name.into(), version: version.into() };
        self
    }

    /// Gives agents advice on the server as a whole.
    pub fn instructions(mut self, instructions: impl Into<String>) -> Self {
        self.instructions = Some(instructions.into());
        self
    }

    /// Ends the open notification streams when `signal` completes. They would otherwise hold up
    /// axum's graceful shutdown for ever.
    pub fn shutdown_on(mut self, signal: impl Future + Send + 'static) -> Self {
        self.shutdown = Some(signal.map(drop).boxed());
        self
    }

    /// Offers the tools that say `skill` over A2A as well.
    #[cfg(feature = "a2a")]
    pub fn a2a(mut self, a2a: crate::a2a::A2a) -> Self {
        self.note("a2a", a2a.check());
        self.a2a = Some(a2a);
        self
    }

    pub(crate) fn note(&mut self, setting: &str, outcome: Result<(), String>) {
        if let Err(message) = outcome {
            self.mistakes
                .push(Mistake::new(DiagnosticCode::InvalidSetting, message).about(setting));
        }
    }
}

impl std::fmt::Debug for ServerBuilder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ServerBuilder")
            .field("path", &self.path)
            .field("listing", &self.listing)
            .finish_non_exhaustive()
    }
}
