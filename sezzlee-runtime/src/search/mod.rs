//! Finding tools by words and, with an embedder, by meaning.

#[cfg(not(feature = "search"))]
mod disabled;
#[cfg(feature = "search")]
mod embed;
#[cfg(feature = "search")]
mod rank;
#[cfg(feature = "search")]
mod searcher;

use std::collections::BTreeSet;

#[cfg(not(feature = "search"))]
pub use self::disabled::{AnyEmbedder, Embeddings, Searcher};
#[cfg(feature = "search")]
pub use self::{
    embed::{AnyEmbedder, Embedder, Embeddings},
    searcher::Searcher,
};
use crate::Tool;

/// One search, for one page of its results.
pub struct Query<'a> {
    /// Without words, the query browses by name.
    pub text: &'a str,
    /// A tool must have all of these.
    pub tags: &'a [String],
    /// How many matches to pass over.
    pub offset: usize,
    /// How many to give.
    pub limit: usize,
}

/// The answer to a [`Query`].
#[derive(Default)]
pub struct Found<'a> {
    /// The matches on all pages.
    pub total: usize,
    /// The best first.
    pub page: Vec<&'a Tool>,
    /// The tags of the visible tools, when browsing. Tags that differ only in case show once.
    pub tags: Option<BTreeSet<&'a str>>,
}
