//! Finds the indexed words that a query's word may stand for.

use super::dictionary::Dictionary;
use super::view::VisibleIndex;
use super::{turkish, words};

/// Shorter words begin too many others by chance.
const MIN_PREFIX_LETTERS: usize = 3;
/// Related stems agree on this many letters, and then differ in no more than a short ending.
const MIN_SHARED_LETTERS: usize = 4;
const MAX_ENDING_LETTERS: usize = 3;
const MIN_TYPO_LETTERS: u8 = 4;
/// In a shorter word, a changed letter mostly makes another real word: `bread`, `break`.
const MIN_SUBSTITUTION_LETTERS: u8 = 6;
const MIN_TWO_TYPO_LETTERS: u8 = 10;
const MIN_TURKISH_ROOT: usize = 3;
/// In a document that does not look Turkish, a short shared root is more likely chance.
const MIN_GUESSED_ROOT: usize = 5;
/// No language has more words on one root, but generated names can, and each costs a comparison.
/// Only visible words count towards it, or hidden ones could crowd them out.
const MAX_CANDIDATES: usize = 1_024;

/// A summary of a word that rules out most corrections without reading them.
#[derive(Clone, Copy)]
pub(super) struct WordSummary {
    /// A bit for each letter present; distinct letters may share one.
    letters: u32,
    length: u8,
}

impl WordSummary {
    /// By position.
    pub(super) fn of_each(entries: &Dictionary) -> Vec<Self> {
        entries.starting_with("").map(|at| Self::of(entries.get(at))).collect()
    }

    fn of(word: &str) -> Self {
        // No typo leads to a code, and catalogs can hold very many.
        if word.bytes().any(|byte| byte.is_ascii_digit()) {
            return Self { letters: 0, length: 0 };
        }
        Self {
            letters: word.chars().fold(0, |bits, letter| bits | 1 << (u32::from(letter) % 32)),
            length: u8::try_from(word.chars().count()).unwrap_or(u8::MAX),
        }
    }

    fn may_be_within(self, other: Self, edits: u8) -> bool {
        // An edit takes one letter away and brings one, at most.
        let without_one = |bits: u32| bits & bits.wrapping_sub(1);
        let lost = without_one(self.letters & !other.letters);
        let gained = without_one(other.letters & !self.letters);
        let unexplained = match edits {
            1 => lost | gained,
            _ => without_one(lost) | without_one(gained),
        };
        unexplained == 0 && self.length.abs_diff(other.length) <= edits
    }
}

impl VisibleIndex<'_> {
    /// The words of Turkish documents that share a Turkish root with `word`.
    pub(super) fn turkish_inflections(&self, word: &str) -> Vec<usize> {
        let words = &self.index.turkish_words;
        if words.is_empty() {
            return Vec::new();
        }
        self.sharing_root(word, MIN_TURKISH_ROOT, |root| {
            let candidates = words.starting_with(root).map(|at| words.get(at));
            candidates.filter(|candidate| self.has_turkish_word(candidate))
        })
    }

    /// The same among all words, for Turkish that is written without its own letters.
    pub(super) fn guessed_inflections(&self, word: &str) -> Vec<usize> {
        self.sharing_root(word, MIN_GUESSED_ROOT, |root| {
            self.plain_words_starting_with(root).map(|at| self.index.words.get(at))
        })
    }

    fn sharing_root<'a, Words: Iterator<Item = &'a str>>(
        &self,
        word: &str,
        shortest: usize,
        starting_with: impl Fn(&str) -> Words,
    ) -> Vec<usize> {
        let mut found = Vec::new();
        for root in turkish::roots(word, shortest) {
            let alternate = turkish::alternate(root);
            for root in [root].into_iter().chain(alternate.as_deref()) {
                let candidates = starting_with(root).take(MAX_CANDIDATES);
                let forms = candidates.filter(|form| turkish::inflects(form, root));
                found.extend(forms.filter_map(|form| self.index.words.find(form)));
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The words whose stem parts from `stem` only at the end: `finance`, `financial`.
    pub(super) fn relatives(&self, stem: &str) -> impl Iterator<Item = usize> {
        let stems = &self.index.stems;
        let shared = stem.chars().count().saturating_sub(MAX_ENDING_LETTERS);
        let alike = match words::grams(stem, shared.max(MIN_SHARED_LETTERS)).next() {
            Some(start) => stems.starting_with(start),
            None => 0..0,
        };
        let candidates = alike.filter(|&other| self.has_stem(other)).take(MAX_CANDIDATES);
        let related = candidates.filter(move |&other| are_related(stem, stems.get(other)));
        related.flat_map(|other| self.index.forms(other))
    }

    /// The words that begin with `word`.
    pub(super) fn completions(&self, word: &str) -> Vec<usize> {
        if word.chars().count() < MIN_PREFIX_LETTERS {
            return Vec::new();
        }
        self.plain_words_starting_with(word).collect()
    }

    /// The words a small typo away.
    pub(super) fn corrections(&self, word: &str) -> Vec<usize> {
        near(word, &self.index.words, &self.index.word_fingerprints, |other| self.has_word(other))
    }

    /// The words whose stem is a slip away from `stem`: `refnd` finds `refunds`.
    pub(super) fn stem_corrections(&self, stem: &str) -> impl Iterator<Item = usize> {
        let (typed, fingerprints) = (WordSummary::of(stem), &self.index.stem_fingerprints);
        let mut stems = near(stem, &self.index.stems, fingerprints, |other| self.has_stem(other));
        stems.retain(|&other| is_slip(typed, fingerprints[other]));
        stems.into_iter().flat_map(|other| self.index.forms(other))
    }

    fn plain_words_starting_with(&self, prefix: &str) -> impl Iterator<Item = usize> + use<'_> {
        let words = self.index.words.starting_with(prefix);
        words.filter(|&word| self.index.word_fingerprints[word].length > 0 && self.has_word(word))
    }
}

/// The entries a small typo away from `word`. The first letter must be right, as it mostly is.
fn near(
    word: &str,
    entries: &Dictionary,
    fingerprints: &[WordSummary],
    is_visible: impl Fn(usize) -> bool,
) -> Vec<usize> {
    let typed = WordSummary::of(word);
    if typed.length < MIN_TYPO_LETTERS {
        return Vec::new();
    }
    let edits = if typed.length >= MIN_TWO_TYPO_LETTERS { 2 } else { 1 };
    let may_be_meant = |other: WordSummary| {
        typed.may_be_within(other, edits)
            && (typed.length >= MIN_SUBSTITUTION_LETTERS || is_slip(typed, other))
    };
    let alike = entries.starting_with(&word[..word.ceil_char_boundary(1)]);
    let candidates = alike.filter(|&at| may_be_meant(fingerprints[at]) && is_visible(at));
    let is_near = |&at: &usize| strsim::osa_distance(word, entries.get(at)) <= usize::from(edits);
    candidates.take(MAX_CANDIDATES).filter(is_near).collect()
}

fn are_related(stem: &str, other: &str) -> bool {
    let shared = stem.chars().zip(other.chars()).take_while(|(a, b)| a == b).count();
    let (short, long) = if stem.len() < other.len() { (stem, other) } else { (other, stem) };
    if shared <= MIN_SHARED_LETTERS {
        // So short a start is often chance, as in `plan` and `planet`, unless it names a doer.
        let ending = long.strip_prefix(short).unwrap_or_default();
        let undoubled = ending.trim_start_matches(|letter| short.ends_with(letter));
        return matches!(undoubled, "r" | "er" | "or");
    }
    let [short_ending, long_ending] = [short, long].map(|stem| stem.chars().count() - shared);
    short_ending <= 1 && (1..=MAX_ENDING_LETTERS).contains(&long_ending)
}

/// Whether one edit would be a letter left out, doubled or swapped, which brings no new letter.
fn is_slip(typed: WordSummary, meant: WordSummary) -> bool {
    typed.letters & !meant.letters == 0
}
