//! The tools that are published now, and how that set changes.

mod assemble;
mod completion;
mod declared;
mod export;
mod gather;
mod lengths;
mod live;
mod reload;
mod snapshot;

use std::sync::{Arc, OnceLock};

use arc_swap::ArcSwap;
pub use completion::{Completer, Completion, ViewArgument, arguments_of};
pub use gather::Specs;
pub use live::{LiveCatalog, Settings};
pub use reload::Changes;
pub use snapshot::Snapshot;
use tokio::sync::{Mutex, watch};

use self::assemble::Assembler;
use crate::{
    errors::{Diagnostic, ReloadError},
    family::{Member, Sources},
    store::Signals,
    tool::Tool,
};
pub use crate::{
    family::Source,
    resource::topic_of,
    schema::MirroredArgument,
    tool::{Publishing, body_schema, mirrored_arguments},
};

/// A handle on a server's tools. It is cheap to clone, and prints as a table.
///
/// ```
/// /// Lists the open invoices.
/// #[sezzlee::tool(read_only)]
/// async fn open_invoices() {}
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// # use sezzlee::routing::*;
/// # let api = sezzlee::Router::new().route("/invoices", get(open_invoices));
/// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
/// # let server = builder.build().await?;
/// let catalog = server.catalog();
/// println!("{catalog}");
/// assert_eq!(catalog.tools()[0].name(), "open_invoices");
/// assert!(catalog.tool("closed_invoices").is_none());
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Catalog(Arc<CatalogState>);

struct CatalogState {
    current: ArcSwap<Snapshot>,
    assembler: Assembler,
    /// Held for a whole reload, which is what serialises them.
    sources: Arc<Mutex<Sources>>,
    completers: Vec<Completer>,
    changed: watch::Sender<()>,
    /// Set once the server has its store.
    signals: OnceLock<Arc<Signals>>,
}

impl Catalog {
    /// Runs every family source again, publishes the result, and tells connected clients to list
    /// again. Call it too when the visibility filter has changed its mind.
    ///
    /// Calls in flight are not affected. A source that fails keeps its last members, which shows in
    /// [`diagnostics`](Self::diagnostics). The reload runs to its end even if this future is
    /// dropped.
    ///
    /// # Errors
    ///
    /// If a member newly takes the name of another tool, or no member of a family has a name that
    /// its `hide` or `fill` gives. The catalog then stays as it was.
    pub async fn reload(&self) -> Result<Changes, ReloadError> {
        reload::joined(tokio::spawn(reload::reload(Arc::clone(&self.0), reload::Commit::Always)))
            .await
    }

    /// Says why `member` would be left out if `source` returned it beside the current members, so
    /// that a bad row can be refused before it is stored. Nothing changes.
    pub fn check(&self, source: &str, member: Member) -> Vec<Diagnostic> {
        self.0.assembler.objections(source, member, &self.0.current.load())
    }

    /// Counts the commits so far. It is 1 after `build()`, and is this replica's own.
    pub fn generation(&self) -> u64 {
        self.0.current.load().generation
    }

    /// What is left out of the current catalog or doubtful in it, and why.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        self.0.current.load().diagnostics.clone()
    }

    /// Every current tool, by name, whoever may see it.
    pub fn tools(&self) -> Vec<Arc<Tool>> {
        self.0.current.load().tools.clone()
    }

    /// Every resource, whoever may see it.
    pub fn resources(&self) -> &[Arc<Tool>] {
        &self.0.assembler.declared.resources
    }

    /// Every prompt, by name, whoever may see it.
    pub fn prompts(&self) -> &[Arc<Tool>] {
        &self.0.assembler.declared.prompts
    }

    /// Tells those who have subscribed to this URI, and may read it, that it has changed. It reaches
    /// every replica that shares the store, and does not wait for any.
    ///
    /// ```
    /// /// Today's menu.
    /// #[sezzlee::resource("canteen://menu")]
    /// async fn menu() -> &'static str {
    ///     "Soup"
    /// }
    ///
    /// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
    /// # use sezzlee::routing::*;
    /// # let api = sezzlee::Router::new().route("/menu", get(menu));
    /// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
    /// # let server = builder.build().await?;
    /// # let client = sezzlee::testing::Client::new(&server);
    /// let mut subscription = client.subscribe("canteen://menu").await?;
    /// server.catalog().resource_changed("canteen://menu");
    /// assert_eq!(subscription.changed().await.as_deref(), Some("canteen://menu"));
    /// # Ok(()) }
    /// ```
    pub fn resource_changed(&self, uri: impl AsRef<str>) {
        if let Some(signals) = self.0.signals.get() {
            signals.raise(topic_of(uri.as_ref()));
        }
    }

    /// Every tool, resource and prompt.
    pub(crate) fn all(&self) -> Vec<Arc<Tool>> {
        [&self.0.current.load().tools, self.resources(), self.prompts()].concat()
    }

    /// Waits until the embedder has been given every current tool, or has failed.
    pub async fn embedded(&self) {
        if let Some(embeddings) = &self.0.assembler.embeddings {
            embeddings.embed_missing(self.tools()).await;
        }
    }

    /// The current tool of this name, whoever may see it.
    pub fn tool(&self, name: &str) -> Option<Arc<Tool>> {
        self.0.current.load().tool(name).cloned()
    }
}

impl std::fmt::Debug for Catalog {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Catalog").field("generation", &self.generation()).finish_non_exhaustive()
    }
}
