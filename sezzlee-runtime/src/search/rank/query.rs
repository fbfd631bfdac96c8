//! Reads a query into distinct words, each with the part that it plays.

use std::ops::Range;

use super::fold::fold;
use super::language::{Salience, salience};
use super::words::{self, Script};

/// A shorter mix of letters and digits is more likely a name, such as `x509` or `i18n`.
const MIN_KEY_LENGTH: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum TermKind {
    /// Matches its other forms, its completions and its corrections too.
    Word,
    /// Matches only as written: a key, a code or a gram.
    Literal,
    /// Counts for less: a very common word, or a number.
    Minor,
    /// Orders the matches but makes none, unless the query has nothing else: a stop word, a small
    /// number or a Japanese ending.
    Filler,
}

#[derive(Default)]
pub(super) struct QueryWords {
    /// The words, with nothing between them.
    text: String,
    words: Vec<(Range<usize>, TermKind)>,
}

impl QueryWords {
    pub(super) fn parse(text: &str) -> Self {
        let mut query = Self {
            text: String::with_capacity(text.len()),
            words: Vec::with_capacity(text.len() / 4),
        };
        for token in tokens(&fold(text)) {
            query.add_token(token);
        }
        query
    }

    /// In order of appearance.
    pub(super) fn words(&self) -> impl Iterator<Item = (&str, TermKind)> {
        let words = self.words.iter();
        words.map(|(range, role)| (&self.text[range.clone()], *role))
    }

    /// Each two neighbouring words as one, where that could be an English compound.
    pub(super) fn pairs(&self) -> impl Iterator<Item = &str> {
        let pairs = self.words.array_windows();
        pairs
            .filter(|[(first, _), (second, _)]| first.end == second.start && second.len() > 1)
            .map(|[(first, _), (second, _)]| &self.text[first.start..second.end])
            .filter(|pair| pair.len() > 3 && pair.is_ascii())
    }

    fn add_token(&mut self, token: &str) {
        // The `live` of `sk_live_4eC39Hq…` and the groups of a UUID are not words.
        if is_grouped_hex(token) {
            return self.push(token, TermKind::Literal);
        }
        if keys(token).next().is_some() {
            for key in keys(token) {
                self.push(key, TermKind::Literal);
            }
            return;
        }
        for (script, run) in words::runs(token) {
            match script {
                Script::Spaced => self.add_spaced(run),
                // After a word, hiragana are its ending or a particle.
                Script::Hiragana if !self.words.is_empty() => {
                    self.add_grams(script, run, TermKind::Filler)
                }
                _ => self.add_grams(script, run, TermKind::Literal),
            }
        }
    }

    fn add_spaced(&mut self, run: &str) {
        self.push(run, role_of(run));
        for part in words::parts(run).filter(|part| part.len() < run.len()) {
            // One or two letters of a longer run match by chance too easily.
            let role = if part.len() > 2 { role_of(part) } else { TermKind::Filler };
            self.push(part, role);
        }
    }

    fn add_grams(&mut self, script: Script, run: &str, role: TermKind) {
        let length = run.chars().take(script.gram_length()).count();
        for gram in words::grams(run, length) {
            self.push(gram, role);
        }
    }

    fn push(&mut self, word: &str, role: TermKind) {
        let start = self.text.len();
        words::push_word(word, &mut self.text);
        let word = &self.text[start..];
        let role = match salience(word) {
            Salience::Stop => TermKind::Filler,
            Salience::Minor => role.max(TermKind::Minor),
            Salience::Full => role,
        };
        let bytes = self.text.as_bytes();
        let repeats = |range: &Range<usize>| {
            bytes[range.end - 1] == bytes[bytes.len() - 1] && bytes[range.clone()] == bytes[start..]
        };
        match self.words.iter_mut().find(|(range, _)| repeats(range)) {
            Some((_, earlier)) => *earlier = role.min(*earlier),
            None => self.words.push((start..self.text.len(), role)),
        }
    }
}

/// Whether `query` is nothing but UUIDs, hashes and tokens. Such a query should not be embedded:
/// it has no meaning, yet a model finds it somewhat close to any tool that takes an id.
pub(crate) fn is_only_keys(query: &str) -> bool {
    let has_key = |token| is_grouped_hex(token) || keys(token).next().is_some();
    let query = fold(query);
    let mut tokens = tokens(&query).peekable();
    tokens.peek().is_some() && tokens.all(has_key)
}

/// Stretches of unspaced script, and of other letters with the punctuation that keys contain.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let kind = |letter| match letter {
        '-' | '_' | '+' => Some(true),
        _ => Script::of(letter).map(|script| script == Script::Spaced),
    };
    words::stretches(text, kind).map(|(_, token)| token)
}

fn keys(token: &str) -> impl Iterator<Item = &str> {
    let may_have_keys = token.bytes().any(|byte| byte.is_ascii_digit());
    let runs = words::runs(if may_have_keys { token } else { "" });
    runs.map(|(_, run)| run).filter(|run| is_key(run))
}

fn role_of(word: &str) -> TermKind {
    match word.bytes().filter(u8::is_ascii_digit).count() {
        0 => TermKind::Word,
        digits if digits < word.len() => TermKind::Literal,
        1 | 2 => TermKind::Filler,
        // A longer number can name something, as `404` and `1099` do.
        _ => TermKind::Minor,
    }
}

/// A UUID, or the like.
fn is_grouped_hex(token: &str) -> bool {
    token.len() >= 2 * MIN_KEY_LENGTH
        && token.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

/// A hash or a random token: letters and digits that are hexadecimal, or that form few words.
fn is_key(run: &str) -> bool {
    let bytes = run.as_bytes();
    let digits = bytes.iter().filter(|byte| byte.is_ascii_digit()).count();
    if run.len() < MIN_KEY_LENGTH || digits == 0 || digits == run.len() {
        return false;
    }
    let is_wordlike = |part: &&str| part.len() > 3 && part.chars().all(char::is_alphabetic);
    let in_words: usize = words::parts(run).filter(is_wordlike).map(str::len).sum();
    bytes.iter().all(u8::is_ascii_hexdigit)
        || (words::parts(run).count() > 3 && 2 * in_words < run.len())
}

#[cfg(test)]
mod tests {
    use super::TermKind::{Filler, Literal, Word};
    use super::*;

    #[track_caller]
    fn assert_reads(text: &str, expected: &[(&str, TermKind)]) {
        assert_eq!(QueryWords::parse(text).words().collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_repeated_word_counts_once() {
        assert_reads("the Parcel, the parcel", &[("the", Filler), ("parcel", Word)]);
    }

    #[test]
    fn a_key_stays_whole_and_loses_its_label() {
        assert_reads("sk_live_4eC39HqLyjW", &[("4ec39hqlyjw", Literal)]);
        assert_reads("deadbeef42", &[("deadbeef42", Literal)]);
    }

    #[test]
    fn a_key_does_not_swallow_the_unspaced_text_around_it() {
        assert_reads("注文deadbeef42", &[("注文", Literal), ("deadbeef42", Literal)]);
    }

    #[test]
    fn an_identifier_with_digits_is_not_a_key() {
        let expected =
            [("s3listobjects", Literal), ("s3", Filler), ("list", Word), ("objects", Word)];
        assert_reads("S3ListObjects", &expected);
    }

    #[test]
    fn japanese_endings_are_fillers() {
        let expected = [("注文", Literal), ("を", Filler), ("探", Literal), ("す", Filler)];
        assert_reads("注文を探す", &expected);
    }
}
