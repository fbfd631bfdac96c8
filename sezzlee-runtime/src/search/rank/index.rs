//! Builds the inverted index, with every score worked out in advance for a caller who sees it all.
//!
//! Postings belong to words as written, not to stems. So whether a prefix or a typo reaches a
//! document depends on that document's words alone, never on those of a hidden one.

use foldhash::HashMap;

use super::bm25::{Lengths, Repeats, SearchField, Statistics};
use super::dictionary::{Buckets, Dictionary};
use super::expand::WordSummary;
use super::fold::fold;
use super::language::{self, Salience};
use super::{ToolText, turkish, words};

/// What one word adds to one document's score.
#[derive(Clone, Copy, Default)]
pub(super) struct Posting {
    pub document: u32,
    pub score: f32,
}

/// What a posting's score is made from, kept to score it anew among fewer documents.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    /// The forms of a stem count together.
    pub repeats: Repeats,
    /// Holds for one form of each stem in a document, so that the document is counted once.
    pub is_first_form: bool,
}

/// An immutable full-text index of documents, which are numbered from zero in the order given.
pub(crate) struct Index {
    pub(super) words: Dictionary,
    /// By word.
    pub(super) postings: Buckets<Posting>,
    /// By word, in step with `postings`.
    usages: Buckets<Usage>,
    /// By word.
    pub(super) word_fingerprints: Vec<WordSummary>,
    /// By word.
    pub(super) stem_of: Vec<u32>,
    pub(super) stems: Dictionary,
    /// By stem.
    pub(super) stem_fingerprints: Vec<WordSummary>,
    /// By stem: the words that have it.
    pub(super) forms: Buckets<u32>,
    /// By document.
    pub(super) lengths: Vec<Lengths>,
    /// By document.
    pub(super) is_turkish: Vec<bool>,
    /// The words of the Turkish documents.
    pub(super) turkish_words: Dictionary,
}

impl Index {
    pub(crate) fn build<'a>(documents: impl Iterator<Item = ToolText<'a>>) -> Self {
        let mut corpus = Corpus::default();
        for document in documents {
            corpus.add(&document);
        }

        let (words, word_positions) = sorted(&corpus.word_ids);
        let (stems, stem_positions) = sorted(&corpus.stem_ids);
        let mut stem_of = vec![0; corpus.words.len()];
        for (word, &position) in corpus.words.iter().zip(&word_positions) {
            stem_of[position as usize] = stem_positions[word.stem as usize];
        }
        let all_words: Vec<u32> = (0..stem_of.len() as u32).collect();
        let stem = |&word: &u32| stem_of[word as usize] as usize;
        let forms = Buckets::group(stem_positions.len(), &all_words, stem, |&word| word);

        let position = |entry: &WordInDocument| word_positions[entry.word as usize] as usize;
        let statistics = Statistics::of(corpus.lengths.iter());
        let rarities = corpus.rarities(&statistics);
        let posting = |entry: &WordInDocument| {
            let rarity = rarities[corpus.stem_of(entry.word)];
            let lengths = &corpus.lengths[entry.document as usize];
            let score = statistics.score(rarity, entry.usage.repeats, lengths);
            Posting { document: entry.document, score }
        };
        let postings = Buckets::group(stem_of.len(), &corpus.entries, position, posting);
        let usages = Buckets::group(stem_of.len(), &corpus.entries, position, |entry| entry.usage);
        let is_turkish = |posting: &Posting| corpus.is_turkish[posting.document as usize];
        let turkish_words = (0..stem_of.len())
            .filter(|&word| postings.get(word).iter().any(is_turkish))
            .map(|word| words.get(word))
            .filter(|word| word.bytes().all(|byte| byte.is_ascii_lowercase()));
        Self {
            turkish_words: Dictionary::from_sorted(turkish_words),
            postings,
            word_fingerprints: WordSummary::of_each(&words),
            stem_fingerprints: WordSummary::of_each(&stems),
            forms,
            usages,
            lengths: corpus.lengths,
            is_turkish: corpus.is_turkish,
            words,
            stem_of,
            stems,
        }
    }

    pub(super) fn document_count(&self) -> usize {
        self.lengths.len()
    }

    /// The words that have the stem at this position.
    pub(super) fn forms(&self, stem: usize) -> impl Iterator<Item = usize> {
        self.forms.get(stem).iter().map(|&form| form as usize)
    }

    pub(super) fn usages_of(&self, word: usize) -> impl Iterator<Item = (&Posting, &Usage)> {
        self.postings.get(word).iter().zip(self.usages.get(word))
    }
}

/// Strings, numbered in order of first appearance.
type Ids = HashMap<Box<str>, u32>;

/// The strings in order, and by id the position that each took.
fn sorted(ids: &Ids) -> (Dictionary, Vec<u32>) {
    let mut entries: Vec<(&str, u32)> = ids.iter().map(|(text, &id)| (&**text, id)).collect();
    entries.sort_unstable();
    let mut positions = vec![0; entries.len()];
    for (&(_, id), position) in entries.iter().zip(0..) {
        positions[id as usize] = position;
    }
    let dictionary = Dictionary::from_sorted(entries.iter().map(|&(text, _)| text));
    (dictionary, positions)
}

struct Word {
    stem: u32,
    is_stop_word: bool,
}

struct Occurrence {
    stem: u32,
    word: u32,
    field: SearchField,
}

/// One distinct word of one document.
struct WordInDocument {
    word: u32,
    document: u32,
    usage: Usage,
}

/// The documents as word ids. Scores must wait until the average lengths are known.
#[derive(Default)]
struct Corpus {
    word_ids: Ids,
    stem_ids: Ids,
    words: Vec<Word>,
    entries: Vec<WordInDocument>,
    /// By document.
    lengths: Vec<Lengths>,
    /// By document.
    is_turkish: Vec<bool>,
}

impl Corpus {
    fn add(&mut self, document: &ToolText<'_>) {
        let labels = document.keywords.iter().chain(document.tags);
        let texts = [
            (SearchField::Name, document.name),
            (SearchField::Name, document.title),
            (SearchField::Description, document.description),
            (SearchField::Route, document.route),
            (SearchField::ArgumentName, document.argument_names),
            (SearchField::ArgumentText, document.argument_text),
        ];
        let mut occurrences = Vec::new();
        let mut lengths = Lengths::default();
        let mut is_turkish = false;
        let mut buffer = String::new();
        for (field, text) in labels.map(|&label| (SearchField::Label, label)).chain(texts) {
            is_turkish |= turkish::is_likely(text);
            words::for_each_indexed(&fold(text), &mut buffer, |word| {
                let id = self.word_id(word);
                let Word { stem, is_stop_word } = self.words[id as usize];
                if field.keeps_stop_words() || !is_stop_word {
                    occurrences.push(Occurrence { stem, word: id, field });
                    lengths[field as usize] += 1;
                }
            });
        }
        self.add_entries(occurrences);
        self.lengths.push(lengths);
        self.is_turkish.push(is_turkish);
    }

    fn word_id(&mut self, word: &str) -> u32 {
        if let Some(&id) = self.word_ids.get(word) {
            return id;
        }
        let (id, next_stem) = (self.words.len() as u32, self.stem_ids.len() as u32);
        let stem = self.stem_ids.entry(language::stem(word).into());
        self.words.push(Word {
            stem: *stem.or_insert(next_stem),
            is_stop_word: language::salience(word) == Salience::Stop,
        });
        self.word_ids.insert(word.into(), id);
        id
    }

    /// `occurrences` are those of the next document.
    fn add_entries(&mut self, mut occurrences: Vec<Occurrence>) {
        let document = self.lengths.len() as u32;
        occurrences.sort_unstable_by_key(|occurrence| (occurrence.stem, occurrence.word));
        for of_stem in occurrences.chunk_by(|one, next| one.stem == next.stem) {
            let mut repeats = Repeats::default();
            for occurrence in of_stem {
                let count = &mut repeats[occurrence.field as usize];
                *count = count.saturating_add(1);
            }
            for of_word in of_stem.chunk_by(|one, next| one.word == next.word) {
                let word = of_word[0].word;
                let usage = Usage { repeats, is_first_form: word == of_stem[0].word };
                self.entries.push(WordInDocument { word, document, usage });
            }
        }
    }

    fn stem_of(&self, word: u32) -> usize {
        self.words[word as usize].stem as usize
    }

    /// By stem id.
    fn rarities(&self, statistics: &Statistics) -> Vec<f32> {
        let mut document_counts = vec![0; self.stem_ids.len()];
        for entry in &self.entries {
            document_counts[self.stem_of(entry.word)] += usize::from(entry.usage.is_first_form);
        }
        document_counts.into_iter().map(|count| statistics.rarity(count)).collect()
    }
}
