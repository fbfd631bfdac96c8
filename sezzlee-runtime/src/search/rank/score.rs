//! Adds up, for each document, what the words of a query are worth to it.

use std::borrow::Cow;

use super::index::Posting;
use super::query::{QueryWords, TermKind};
use super::view::VisibleIndex;
use super::{Hit, language};

// What a match is worth, next to 1 for the word as written.
const INFLECTION: f32 = 0.7;
const RELATIVE: f32 = 0.65;
const COMPOUND: f32 = 1.0;
const GUESS: f32 = 0.5;
const MINOR: f32 = 0.5;
const FILLER: f32 = 0.05;
/// A request names its purpose first and its details later, so each word counts a little less.
const POSITION_DECAY: f32 = 0.015;

/// Searches of the vocabulary are the costly step, so one query gets only so many.
const MAX_WIDENED_WORDS: usize = 48;
const MAX_GUESSED_WORDS: usize = 8;

impl VisibleIndex<'_> {
    /// Every visible match that `admits` accepts, in no particular order.
    ///
    /// Refused documents have no say in which others match. They do count in how rare a word is,
    /// as hidden ones do not.
    pub(crate) fn matches(&self, query: &str, admits: &mut impl FnMut(u32) -> bool) -> Vec<Hit> {
        let query = QueryWords::parse(query);
        let only_fillers = query.words().all(|(_, role)| role == TermKind::Filler);
        let makes_matches =
            |&(_, role): &(&str, TermKind)| only_fillers || role != TermKind::Filler;
        let mut search = Search {
            view: self,
            admits,
            tally: Tally::new(self.index.document_count()),
            widened: 0,
            guessed: 0,
        };
        for (position, (word, role)) in query.words().filter(makes_matches).enumerate() {
            let weight = if role == TermKind::Minor { MINOR } else { 1.0 };
            search.tally.next_word(weight / (1.0 + POSITION_DECAY * position as f32));
            search.add_word(word, role);
        }
        search.add_compounds(&query);
        let mut tally = search.tally;
        let fillers = query.words().filter(|word| !makes_matches(word));
        for filler in fillers.filter_map(|(word, _)| self.index.words.find(word)) {
            tally.reinforce(&self.postings(filler), FILLER);
        }
        tally.into_hits(admits)
    }
}

/// One query under way.
struct Search<'a, Admits> {
    view: &'a VisibleIndex<'a>,
    admits: &'a mut Admits,
    tally: Tally,
    widened: usize,
    guessed: usize,
}

impl<Admits: FnMut(u32) -> bool> Search<'_, Admits> {
    fn add_word(&mut self, word: &str, role: TermKind) {
        let (view, index) = (self.view, self.view.index);
        let known = index.words.find(word);
        let mut is_found = self.add(known, 1.0);
        if matches!(role, TermKind::Literal | TermKind::Filler) {
            return;
        }

        let known_stem = known.map(|known| index.stem_of[known] as usize);
        let stem = match known_stem {
            Some(position) => Cow::Borrowed(index.stems.get(position)),
            None => language::stem(word),
        };
        if let Some(stem) = known_stem.or_else(|| index.stems.find(&stem)) {
            let others = index.forms(stem).filter(|&form| Some(form) != known);
            is_found |= self.add(others, INFLECTION);
        }
        if word.bytes().all(|byte| byte.is_ascii_digit()) || self.widened == MAX_WIDENED_WORDS {
            return;
        }

        self.widened += 1;
        is_found |= self.add_turkish(word);
        self.add(view.relatives(&stem), RELATIVE);
        if !is_found && self.guessed < MAX_GUESSED_WORDS {
            self.guessed += 1;
            self.add_guesses(word, &stem);
        }
    }

    /// Scores what a word that no admitted document has may have meant. The surest guess that
    /// finds something is the last.
    fn add_guesses(&mut self, word: &str, stem: &str) {
        let view = self.view;
        let mut longer_words = view.completions(word);
        longer_words.extend(view.guessed_inflections(word));
        if self.add(longer_words, GUESS) {
            return;
        }
        if self.add(view.corrections(word), GUESS) {
            return;
        }
        self.add(view.stem_corrections(stem), GUESS);
    }

    /// Scores neighbours that a document writes as one word: `sign up`, `time zone`.
    fn add_compounds(&mut self, query: &QueryWords) {
        for compound in query.pairs().filter_map(|pair| self.view.index.words.find(pair)) {
            self.tally.next_word(COMPOUND);
            self.add([compound], 1.0);
        }
    }

    /// Scores the documents that hold `words`, and tells whether any of them is admitted.
    fn add(&mut self, words: impl IntoIterator<Item = usize>, weight: f32) -> bool {
        let mut is_found = false;
        for word in words {
            let postings = self.view.postings(word);
            let mut postings = postings.iter();
            self.tally.add(postings.clone(), weight);
            is_found = is_found || postings.any(|posting| (self.admits)(posting.document));
        }
        is_found
    }

    /// The same for the Turkish inflections of `word`, in Turkish documents alone.
    fn add_turkish(&mut self, word: &str) -> bool {
        let (view, index) = (self.view, self.view.index);
        let mut is_found = false;
        for form in view.turkish_inflections(word) {
            let postings = view.postings(form);
            let mut postings =
                postings.iter().filter(|posting| index.is_turkish[posting.document as usize]);
            self.tally.add(postings.clone(), INFLECTION);
            is_found = is_found || postings.any(|posting| (self.admits)(posting.document));
        }
        is_found
    }
}

#[derive(Clone, Copy, Default)]
struct Slot {
    score: f32,
    /// The last of the query's words that scored here, counted from one; zero if none has.
    word: u32,
}

/// The running scores. Its loops multiply instead of branching: which way they would go is random.
struct Tally {
    slots: Vec<Slot>,
    /// The first `count` are the documents with a score; one spare entry takes the other writes.
    scored: Vec<u32>,
    count: usize,
    word: u32,
    word_weight: f32,
}

impl Tally {
    fn new(documents: usize) -> Self {
        Self {
            slots: vec![Slot::default(); documents],
            scored: vec![0; documents + 1],
            count: 0,
            word: 0,
            word_weight: 1.0,
        }
    }

    fn next_word(&mut self, weight: f32) {
        self.word_weight = weight;
        self.word += 1;
    }

    /// A document scores once for each of the query's words, so the surest forms must come first.
    fn add<'a>(&mut self, postings: impl Iterator<Item = &'a Posting>, weight: f32) {
        let (slots, scored) = (&mut self.slots[..], &mut self.scored[..]);
        let (word, mut count) = (self.word, self.count);
        let weight = weight * self.word_weight;
        for posting in postings {
            let slot = &mut slots[posting.document as usize];
            scored[count] = posting.document;
            count += usize::from(slot.word == 0);
            slot.score += posting.score * weight * f32::from(slot.word != word);
            slot.word = word;
        }
        self.count = count;
    }

    /// Raises scores without making new matches.
    fn reinforce(&mut self, postings: &[Posting], weight: f32) {
        for posting in postings {
            self.slots[posting.document as usize].score += posting.score * weight;
        }
    }

    fn into_hits(self, admits: &mut impl FnMut(u32) -> bool) -> Vec<Hit> {
        let hit = |&document: &u32| Hit { document, score: self.slots[document as usize].score };
        let mut hits: Vec<Hit> = self.scored[..self.count].iter().map(hit).collect();
        hits.retain(|hit| admits(hit.document));
        hits
    }
}
