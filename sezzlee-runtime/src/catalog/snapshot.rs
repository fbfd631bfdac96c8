use std::{collections::HashSet, sync::Arc};

use crate::{
    errors::Diagnostic,
    search::{Found, Query, Searcher},
    tool::{self, Tool},
};

/// One generation of the catalog. It never changes, so a request can use it without a lock.
#[derive(Default)]
pub struct Snapshot {
    pub(super) generation: u64,
    /// Sorted by name.
    pub(super) tools: Vec<Arc<Tool>>,
    pub(super) diagnostics: Vec<Diagnostic>,
    /// The members that are left out because another tool has their name.
    pub(super) collisions: HashSet<Diagnostic>,
    /// The families that publish nothing, because no member has a name of their `hide` or `fill`.
    pub(super) unresolved: Vec<Diagnostic>,
    pub(super) searcher: Option<Arc<Searcher>>,
}

impl Snapshot {
    /// It rises with each call of `reload`, and with each periodic refresh that changes a tool.
    pub fn generation(&self) -> u64 {
        self.generation
    }

    /// In the order of their names.
    pub fn tools(&self) -> &[Arc<Tool>] {
        &self.tools
    }

    pub(super) fn tool(&self, name: &str) -> Option<&Arc<Tool>> {
        tool::position(&self.tools, name).map(|index| &self.tools[index])
    }

    /// Finds nothing unless the catalog was built for search.
    pub async fn search(
        &self,
        query: &Query<'_>,
        is_visible: Option<impl Fn(&Tool) -> bool>,
    ) -> Found<'_> {
        match &self.searcher {
            Some(searcher) => searcher.search(&self.tools, query, is_visible).await,
            None => Found::default(),
        }
    }
}
