//! Builds the inverted index, with every BM25F score worked out in advance.
//!
//! Postings belong to words as written, not to stems. So whether a prefix or a typo reaches a
//! document depends on that document's words alone, never on those of a hidden one.

use foldhash::HashMap;

use super::dictionary::{Dictionary, Lists};
use super::expand::Shape;
use super::fold::fold;
use super::language::{self, Salience};
use super::{Document, turkish, words};

/// BM25's k1: how slowly repeats of a word stop adding to a score.
const SATURATION: f32 = 1.0;
/// BM25's b: how much a word counts for less in a long field.
const LENGTH_PENALTY: f32 = 0.2;

#[derive(Clone, Copy)]
enum Field {
    /// The name and the title.
    Name,
    /// Keywords and tags.
    Label,
    Description,
    Route,
    ArgumentName,
    ArgumentText,
}

impl Field {
    const COUNT: usize = 6;

    fn weight(self) -> f32 {
        match self {
            Self::Name | Self::Label => 3.0,
            Self::Description => 1.0,
            Self::Route | Self::ArgumentName | Self::ArgumentText => 0.5,
        }
    }

    /// A stop word in a name or a label was chosen, as in `turn_off`; in prose it is grammar.
    fn keeps_stop_words(self) -> bool {
        matches!(self, Self::Name | Self::Label | Self::Route)
    }
}

/// What one word adds to one document's score.
#[derive(Clone, Copy, Default)]
pub(super) struct Posting {
    pub document: u32,
    pub score: f32,
}

/// An immutable full-text index of documents, which are numbered from zero in the order given.
pub(crate) struct Index {
    pub(super) words: Dictionary,
    /// By word.
    pub(super) postings: Lists<Posting>,
    /// By word.
    pub(super) word_shapes: Vec<Shape>,
    /// By word.
    pub(super) stem_of: Vec<u32>,
    pub(super) stems: Dictionary,
    /// By stem.
    pub(super) stem_shapes: Vec<Shape>,
    /// By stem: the words that have it.
    pub(super) forms: Lists<u32>,
    /// By document.
    pub(super) is_turkish: Vec<bool>,
    /// The words of the Turkish documents.
    pub(super) turkish_words: Dictionary,
}

impl Index {
    pub(crate) fn build<'a>(documents: impl Iterator<Item = Document<'a>>) -> Self {
        let mut corpus = Corpus::default();
        documents.for_each(|document| corpus.add(&document));

        let (words, word_positions) = sorted(&corpus.word_ids);
        let (stems, stem_positions) = sorted(&corpus.stem_ids);
        let mut stem_of = vec![0; corpus.words.len()];
        for (word, &position) in corpus.words.iter().zip(&word_positions) {
            stem_of[position as usize] = stem_positions[word.stem as usize];
        }
        let forms = stem_of.iter().map(|&stem| stem as usize).zip(0..);
        let scored = corpus.postings();
        let postings =
            scored.iter().map(|&(word, posting)| (word_positions[word as usize] as usize, posting));
        let postings = Lists::group(stem_of.len(), postings);
        let is_turkish = |posting: &Posting| corpus.is_turkish[posting.document as usize];
        let turkish_words = (0..stem_of.len())
            .filter(|&word| postings.get(word).iter().any(is_turkish))
            .map(|word| words.get(word))
            .filter(|word| word.bytes().all(|byte| byte.is_ascii_lowercase()));
        Self {
            turkish_words: Dictionary::from_sorted(turkish_words),
            postings,
            word_shapes: Shape::of_each(&words),
            stem_shapes: Shape::of_each(&stems),
            forms: Lists::group(stem_positions.len(), forms),
            is_turkish: corpus.is_turkish,
            words,
            stem_of,
            stems,
        }
    }

    pub(super) fn document_count(&self) -> usize {
        self.is_turkish.len()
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

/// The documents as word ids. Scores must wait until the average lengths are known.
#[derive(Default)]
struct Corpus {
    word_ids: Ids,
    stem_ids: Ids,
    words: Vec<Word>,
    occurrences: Vec<(u32, Field)>,
    /// By document: its number of occurrences in each field.
    lengths: Vec<[u32; Field::COUNT]>,
    is_turkish: Vec<bool>,
}

impl Corpus {
    fn add(&mut self, document: &Document<'_>) {
        let labels = document.keywords.iter().chain(document.tags);
        let texts = [
            (Field::Name, document.name),
            (Field::Name, document.title),
            (Field::Description, document.description),
            (Field::Route, document.route),
            (Field::ArgumentName, document.argument_names),
            (Field::ArgumentText, document.argument_text),
        ];
        let mut lengths = [0; Field::COUNT];
        let mut is_turkish = false;
        let mut buffer = String::new();
        for (field, text) in labels.map(|&label| (Field::Label, label)).chain(texts) {
            is_turkish |= turkish::is_likely(text);
            words::for_each_indexed(&fold(text), &mut buffer, |word| {
                let id = self.word_id(word);
                if field.keeps_stop_words() || !self.words[id as usize].is_stop_word {
                    self.occurrences.push((id, field));
                    lengths[field as usize] += 1;
                }
            });
        }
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

    /// A posting for each distinct word of each document. The forms of a stem count together.
    fn postings(&self) -> Vec<(u32, Posting)> {
        let averages = self.average_lengths();
        let stem_of = |word: u32| self.words[word as usize].stem as usize;
        let mut postings: Vec<(u32, Posting)> = Vec::new();
        let mut last_document = vec![None; self.words.len()];
        let mut frequencies = vec![0.0; self.stem_ids.len()];
        let mut document_counts = vec![0_u32; self.stem_ids.len()];
        let mut occurrences = self.occurrences.iter();

        for (lengths, document) in self.lengths.iter().zip(0..) {
            let first = postings.len();
            let total = lengths.iter().sum::<u32>() as usize;
            for &(word, field) in occurrences.by_ref().take(total) {
                let length = lengths[field as usize] as f32 / averages[field as usize];
                let stem = stem_of(word);
                document_counts[stem] += u32::from(frequencies[stem] == 0.0);
                frequencies[stem] += field.weight() / (1.0 + LENGTH_PENALTY * (length - 1.0));
                if last_document[word as usize].replace(document) != Some(document) {
                    postings.push((word, Posting { document, score: 0.0 }));
                }
            }
            for (word, posting) in &mut postings[first..] {
                let frequency = frequencies[stem_of(*word)];
                posting.score = frequency / (frequency + SATURATION);
            }
            for &(word, _) in &postings[first..] {
                frequencies[stem_of(word)] = 0.0;
            }
        }

        let rarities: Vec<f32> = document_counts.iter().map(|&count| self.rarity(count)).collect();
        for (word, posting) in &mut postings {
            posting.score *= rarities[stem_of(*word)];
        }
        postings
    }

    /// Inverse document frequency, above zero even for a word that every document has.
    fn rarity(&self, document_count: u32) -> f32 {
        let (all, holding) = (self.lengths.len() as f32, document_count as f32);
        ((all - holding + 0.5) / (holding + 0.5)).ln_1p()
    }

    /// Over the documents that have the field, lest a rarely used field always seem long.
    fn average_lengths(&self) -> [f32; Field::COUNT] {
        std::array::from_fn(|field| {
            let lengths = self.lengths.iter().map(|lengths| u64::from(lengths[field]));
            let filled = lengths.clone().filter(|&length| length > 0).count();
            lengths.sum::<u64>() as f32 / filled.max(1) as f32
        })
    }
}
