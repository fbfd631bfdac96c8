//! Starting a catalog, and following it as a front end does.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use arc_swap::ArcSwap;
use tokio::sync::{Mutex, watch};

use super::{
    Catalog, CatalogState, Completer, Snapshot, Specs, assemble::Assembler, declared::Declared,
    gather::unmatched_server_wide, reload,
};
use crate::{
    errors::{
        BuildError, Diagnostic,
        DiagnosticCode::{FamilySourceFailed, FamilyWithoutMembers},
        Failure,
    },
    family::{Source, Sources},
    limits::Limits,
    routes::Routes,
    search::{AnyEmbedder, Embeddings},
    spec::{ServerWide, ToolSpec},
    store::Signals,
    tool::{PlanCache, Publishing, Tool},
};

/// The builder's settings that concern the catalog.
#[derive(Default)]
pub struct Settings {
    /// The form in which schemas are published.
    pub publishing: Publishing,
    /// The tools beside those that the attributes declare.
    pub specs: Vec<ToolSpec>,
    /// The OpenAPI documents, and the choice of their operations.
    #[cfg(feature = "openapi")]
    pub documents: crate::openapi::Documents,
    /// The rules that hold for every tool.
    pub server_wide: ServerWide,
    /// Whether a tool without a route is left out, where it would fail the build.
    pub allow_unrouted_tools: bool,
    /// What loads the members of families.
    pub sources: Vec<Source>,
    /// What suggests the values of arguments.
    pub completers: Vec<Completer>,
    /// How often the sources run unasked.
    pub refresh_every: Option<Duration>,
    /// The names of a front end's search tools. With them, tools are indexed rather than listed.
    pub search_tools: Option<&'static [&'static str]>,
    /// The names of the tools that a front end lists in any case.
    pub built_in_tools: &'static [&'static str],
    /// What adds matching by meaning to a search.
    pub embedder: Option<AnyEmbedder>,
}

impl Settings {
    /// The names that no tool of the app may have, each with its owner.
    pub(super) fn reserved_names(&self) -> Vec<(&'static str, &'static str)> {
        let search =
            self.search_tools.unwrap_or_default().iter().map(|&name| (name, "Listing::Search"));
        search.chain(self.built_in_tools.iter().map(|&name| (name, "sezzlee"))).collect()
    }
}

/// A front end's hold on the catalog. Programs get a [`Catalog`].
pub struct LiveCatalog(pub(super) Catalog);

impl LiveCatalog {
    /// `mistakes` are those that the front end has found; they are reported with the rest.
    pub async fn start(
        routes: &Routes,
        specs: Specs,
        settings: Settings,
        limits: &Limits,
        mut mistakes: Vec<Diagnostic>,
    ) -> Result<Self, BuildError> {
        let plans = Arc::new(PlanCache::new(limits.compiled_tools));
        let declared = Declared::collect(specs, routes, &settings, &plans, &mut mistakes);
        if !mistakes.is_empty() {
            return Err(BuildError::new(mistakes));
        }
        let reserved_names = settings.reserved_names();
        let embeddings = settings
            .embedder
            .map(|embedder| Arc::new(Embeddings::new(embedder, limits.embedder_timeout)));
        let sources = settings.sources.into_iter().filter(|source| declared.uses(source.name()));
        let catalog = Catalog(Arc::new(CatalogState {
            current: ArcSwap::default(),
            sources: Arc::new(Mutex::new(Sources::new(sources.collect(), limits.source_timeout))),
            assembler: Assembler {
                declared,
                search_tools: settings.search_tools,
                reserved_names,
                embeddings,
            },
            completers: settings.completers,
            changed: watch::Sender::new(()),
            signals: OnceLock::new(),
        }));
        catalog
            .reload()
            .await
            .map_err(|refusal| BuildError::new(refusal.diagnostics().to_vec()))?;
        // Until every source has answered, a member may yet turn out to have the name.
        let is_complete = catalog
            .diagnostics()
            .iter()
            .all(|found| ![FamilySourceFailed, FamilyWithoutMembers].contains(&found.code()));
        let unmatched = unmatched_server_wide(&settings.server_wide, &catalog.all());
        if is_complete && !unmatched.is_empty() {
            return Err(BuildError::new(unmatched));
        }
        if let Some(period) = settings.refresh_every {
            tokio::spawn(reload::refresh_every(Arc::downgrade(&catalog.0), period));
        }
        Ok(Self(catalog))
    }

    /// The part that the app may hold.
    pub fn handle(&self) -> &Catalog {
        &self.0
    }

    /// Lets [`Catalog::resource_changed`] reach the front end's subscribers.
    pub fn signal_through(&self, signals: &Arc<Signals>) {
        _ = self.0.0.signals.set(Arc::clone(signals));
    }

    /// Whether any tool, now or after a reload, may run as a task.
    pub fn has_tasks(&self) -> bool {
        self.0.0.assembler.declared.has_tasks
    }

    /// The resource that fits a URI best among those that are shown, with the arguments that the
    /// URI gives it.
    pub fn resource_at(
        &self,
        uri: &str,
        is_shown: impl Fn(&Tool) -> bool,
    ) -> Option<(&Arc<Tool>, Result<String, Failure>)> {
        self.0.resources().iter().find_map(|resource| {
            let arguments = resource.arguments_at(uri)?;
            is_shown(resource).then_some((resource, arguments))
        })
    }

    /// The tools as they are now. A reload does not change it.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.0.0.current.load_full()
    }

    /// Wakes on each commit. A receiver that lags holds nothing up, and sees one change.
    pub fn subscribe(&self) -> watch::Receiver<()> {
        self.0.0.changed.subscribe()
    }
}
