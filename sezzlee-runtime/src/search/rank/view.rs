//! The index as one caller sees it: as if the hidden documents had never been added.

use std::borrow::Cow;

use super::bm25::Statistics;
use super::index::{Index, Posting};

/// All that ranking knows of documents comes through here, so a hidden one can sway nothing.
pub(crate) struct VisibleIndex<'a> {
    pub(super) index: &'a Index,
    /// `None` when no document is hidden, and the index's own scores hold.
    subset: Option<Subset<'a>>,
}

struct Subset<'a> {
    /// By document.
    is_visible: &'a [bool],
    statistics: Statistics,
}

impl Index {
    pub(crate) fn whole(&self) -> VisibleIndex<'_> {
        VisibleIndex { index: self, subset: None }
    }

    /// `is_visible` has an entry for each document.
    pub(crate) fn only<'a>(&'a self, is_visible: &'a [bool]) -> VisibleIndex<'a> {
        if !is_visible.contains(&false) {
            return self.whole();
        }
        let visible = self.lengths.iter().zip(is_visible).filter(|(_, is_visible)| **is_visible);
        let statistics = Statistics::of(visible.map(|(lengths, _)| lengths));
        VisibleIndex { index: self, subset: Some(Subset { is_visible, statistics }) }
    }
}

impl<'a> VisibleIndex<'a> {
    pub(crate) fn shows(&self, document: u32) -> bool {
        self.subset.as_ref().is_none_or(|subset| subset.is_visible[document as usize])
    }

    /// The visible documents that hold `word`, scored among the visible alone.
    pub(super) fn postings(&self, word: usize) -> Cow<'a, [Posting]> {
        let index = self.index;
        let Some(Subset { statistics, .. }) = &self.subset else {
            return Cow::Borrowed(index.postings.get(word));
        };
        let rarity = statistics.rarity(self.documents_with_stem(index.stem_of[word] as usize));
        let mut postings = Vec::with_capacity(index.postings.get(word).len());
        for (&Posting { document, .. }, usage) in index.usages_of(word) {
            if self.shows(document) {
                let lengths = &index.lengths[document as usize];
                let score = statistics.score(rarity, usage.repeats, lengths);
                postings.push(Posting { document, score });
            }
        }
        Cow::Owned(postings)
    }

    pub(super) fn has_word(&self, word: usize) -> bool {
        self.subset.is_none() || self.documents_with(word).next().is_some()
    }

    pub(super) fn has_stem(&self, stem: usize) -> bool {
        self.subset.is_none() || self.index.forms(stem).any(|form| self.has_word(form))
    }

    /// `word` is one of the index's Turkish words.
    pub(super) fn has_turkish_word(&self, word: &str) -> bool {
        if self.subset.is_none() {
            return true;
        }
        let Some(word) = self.index.words.find(word) else { return false };
        self.documents_with(word).any(|document| self.index.is_turkish[document as usize])
    }

    fn documents_with(&self, word: usize) -> impl Iterator<Item = u32> {
        let documents = self.index.postings.get(word).iter().map(|posting| posting.document);
        documents.filter(|&document| self.shows(document))
    }

    fn documents_with_stem(&self, stem: usize) -> usize {
        let usages = self.index.forms(stem).flat_map(|form| self.index.usages_of(form));
        usages
            .filter(|(posting, usage)| usage.is_first_form && self.shows(posting.document))
            .count()
    }
}
