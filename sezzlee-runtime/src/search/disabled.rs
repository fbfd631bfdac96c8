//! Stand-ins for a build without the feature `search`, which spare the catalog a `cfg` at each use.

use std::{sync::Arc, time::Duration};

use super::{Found, Query};
use crate::Tool;

/// Nobody can give one.
pub enum AnyEmbedder {}

/// There are none without an embedder.
pub enum Embeddings {}

impl Embeddings {
    pub(crate) fn new(embedder: AnyEmbedder, _patience: Duration) -> Self {
        match embedder {}
    }

    pub(crate) async fn embed_missing(&self, _tools: Vec<Arc<Tool>>) {}

    pub(crate) async fn embed_missing_briefly(&self, _tools: Vec<Arc<Tool>>) {}
}

/// It finds nothing.
pub struct Searcher;

impl Searcher {
    pub(crate) fn new(_tools: &[Arc<Tool>], _embeddings: Option<Arc<Embeddings>>) -> Self {
        Self
    }

    pub(crate) async fn search<'a>(
        &self,
        _tools: &'a [Arc<Tool>],
        _query: &Query<'_>,
        _is_visible: Option<impl Fn(&Tool) -> bool>,
    ) -> Found<'a> {
        Found::default()
    }
}
