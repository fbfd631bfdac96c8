//! Finds the indexed words that a query's word may stand for.

use super::dictionary::Dictionary;
use super::index::Index;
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
const MAX_CANDIDATES: usize = 1_024;

/// A summary of a word that rules out most corrections without reading them.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// A bit for each letter present; distinct letters may share one.
    letters: u32,
    length: u8,
}

impl Shape {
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

impl Index {
    /// The words that have the stem at this position.
    pub(super) fn forms(&self, stem: usize) -> impl Iterator<Item = usize> {
        self.forms.get(stem).iter().map(|&form| form as usize)
    }

    /// The words of Turkish documents that share a Turkish root with `word`.
    pub(super) fn turkish_inflections(&self, word: &str) -> Vec<usize> {
        let words = &self.turkish_words;
        if words.is_empty() {
            return Vec::new();
        }
        self.sharing_root(word, MIN_TURKISH_ROOT, |root| {
            words.starting_with(root).map(|at| words.get(at))
        })
    }

    /// The same among all words, for Turkish that is written without its own letters.
    pub(super) fn guessed_inflections(&self, word: &str) -> Vec<usize> {
        self.sharing_root(word, MIN_GUESSED_ROOT, |root| {
            self.plain_words_starting_with(root).map(|at| self.words.get(at))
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
                found.extend(forms.filter_map(|form| self.words.find(form)));
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The words whose stem parts from `stem` only at the end: `finance`, `financial`.
    pub(super) fn relatives(&self, stem: &str) -> impl Iterator<Item = usize> {
        let shared = stem.chars().count().saturating_sub(MAX_ENDING_LETTERS);
        let start = words::grams(stem, shared.max(MIN_SHARED_LETTERS)).next();
        let stems = start.map_or(0..0, |start| self.stems.starting_with(start));
        stems
            .take(MAX_CANDIDATES)
            .filter(move |&other| are_related(stem, self.stems.get(other)))
            .flat_map(|other| self.forms(other))
    }

    /// The words that begin with `word`.
    pub(super) fn completions(&self, word: &str) -> impl Iterator<Item = usize> {
        let is_long_enough = word.chars().count() >= MIN_PREFIX_LETTERS;
        let completions = is_long_enough.then(|| self.plain_words_starting_with(word));
        completions.into_iter().flatten()
    }

    /// The words a small typo away.
    pub(super) fn corrections(&self, word: &str) -> impl Iterator<Item = usize> {
        near(word, &self.words, &self.word_shapes)
    }

    /// The words whose stem is a slip away from `stem`: `refnd` finds `refunds`.
    pub(super) fn stem_corrections(&self, stem: &str) -> impl Iterator<Item = usize> {
        near(stem, &self.stems, &self.stem_shapes)
            .filter(|&other| is_slip(Shape::of(stem), self.stem_shapes[other]))
            .flat_map(|other| self.forms(other))
    }

    fn plain_words_starting_with(&self, prefix: &str) -> impl Iterator<Item = usize> + use<'_> {
        let positions = self.words.starting_with(prefix);
        positions.filter(|&position| self.word_shapes[position].length > 0)
    }
}

/// The entries a small typo away from `word`. The first letter must be right, as it mostly is.
fn near(word: &str, entries: &Dictionary, shapes: &[Shape]) -> impl Iterator<Item = usize> {
    let shape = Shape::of(word);
    let edits = 1 + u8::from(shape.length >= MIN_TWO_TYPO_LETTERS);
    let range = if shape.length >= MIN_TYPO_LETTERS {
        entries.starting_with(&word[..word.ceil_char_boundary(1)])
    } else {
        0..0
    };
    let candidates = range.clone().zip(&shapes[range]);
    candidates
        .filter(move |&(_, &other)| shape.may_be_within(other, edits))
        .filter(move |&(_, &other)| {
            shape.length >= MIN_SUBSTITUTION_LETTERS || is_slip(shape, other)
        })
        .map(|(position, _)| position)
        .take(MAX_CANDIDATES)
        .filter(move |&at| strsim::osa_distance(word, entries.get(at)) <= usize::from(edits))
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
fn is_slip(typed: Shape, meant: Shape) -> bool {
    typed.letters & !meant.letters == 0
}
