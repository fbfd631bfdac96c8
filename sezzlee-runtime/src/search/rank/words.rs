//! Cuts folded text into words, alike for documents and queries.

use std::iter;

use unicode_normalization::char::is_combining_mark;

use super::fold::push_lowercase;

/// Longer words are cut here, which bounds the cost of storing, stemming and comparing one.
const MAX_WORD_BYTES: usize = 64;

/// How a run of letters divides into words.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Script {
    /// Spaces divide the words.
    Spaced,
    /// Han and Hangul: most words have two characters, and some have one.
    Ideographic,
    /// Mostly the particles and endings of Japanese.
    Hiragana,
    /// Katakana, Thai, Lao, Burmese and Khmer: unspaced, and a character is only a sound.
    Phonetic,
}

impl Script {
    /// `None` for a character that separates words.
    #[inline]
    pub(super) fn of(letter: char) -> Option<Self> {
        if letter.is_ascii() {
            return letter.is_ascii_alphanumeric().then_some(Self::Spaced);
        }
        match u32::from(letter) {
            0x3005 | 0x3400..=0x9fff | 0xac00..=0xd7a3 | 0x2_0000..=0x3_ffff => {
                Some(Self::Ideographic)
            }
            0x3041..=0x309f => Some(Self::Hiragana),
            0x30a1..=0x30fa | 0x30fc..=0x30ff => Some(Self::Phonetic),
            _ if !letter.is_alphanumeric() && !is_combining_mark(letter) => None,
            0xe00..=0xeff | 0x1000..=0x109f | 0x1780..=0x17ff => Some(Self::Phonetic),
            _ => Some(Self::Spaced),
        }
    }

    /// The length of the overlapping pieces that stand in for the words of an unspaced run.
    pub(super) fn gram_length(self) -> usize {
        if self == Self::Ideographic { 2 } else { 3 }
    }
}

/// The unbroken runs of one script.
pub(super) fn runs(text: &str) -> impl Iterator<Item = (Script, &str)> {
    stretches(text, Script::of)
}

/// The unbroken stretches of one kind of character, without those of no kind.
pub(super) fn stretches<Kind: Copy + PartialEq>(
    text: &str,
    kind_of: impl Fn(char) -> Option<Kind>,
) -> impl Iterator<Item = (Kind, &str)> {
    let mut rest = text;
    iter::from_fn(move || {
        let (start, kind) =
            rest.char_indices().find_map(|(at, letter)| Some((at, kind_of(letter)?)))?;
        rest = &rest[start..];
        let end = rest.find(|letter| kind_of(letter) != Some(kind));
        let stretch;
        (stretch, rest) = rest.split_at(end.unwrap_or(rest.len()));
        Some((kind, stretch))
    })
}

/// The words of a spaced run: `parseHTTPReply` has `parse`, `HTTP` and `Reply`.
pub(super) fn parts(run: &str) -> impl Iterator<Item = &str> {
    let mut rest = run;
    iter::from_fn(move || {
        let part;
        (part, rest) = rest.split_at(first_part_length(rest));
        (!part.is_empty()).then_some(part)
    })
}

fn first_part_length(run: &str) -> usize {
    if run.bytes().skip(1).all(|byte| byte.is_ascii_lowercase())
        && !run.starts_with(|first: char| first.is_ascii_digit())
    {
        return run.len();
    }
    let pairs = run.chars().zip(run.char_indices().skip(1));
    for (index, (before, (at, letter))) in pairs.enumerate() {
        let starts_part = match (before.is_numeric(), letter.is_numeric()) {
            (true, true) => false,
            (true, false) => true,
            // `v2` and `ec2` mean nothing apart.
            (false, true) => index >= 2,
            (false, false) if !letter.is_uppercase() => false,
            (false, false) => !before.is_uppercase() || ends_acronym(&run[at..]),
        };
        if starts_part {
            return at;
        }
    }
    run.len()
}

/// Whether a capital that follows another begins a word: `Reply` does, the `Ls` of `URLs` does not.
fn ends_acronym(rest: &str) -> bool {
    let mut lowercase = rest.chars().skip(1).take_while(|next| next.is_lowercase());
    !matches!((lowercase.next(), lowercase.next()), (None, _) | (Some('s'), None))
}

/// Every stretch of `length` characters.
pub(super) fn grams(run: &str, length: usize) -> impl Iterator<Item = &str> {
    let starts = run.char_indices().map(|(at, _)| at);
    let ends = starts.clone().chain([run.len()]).skip(length);
    starts.zip(ends).map(|(start, end)| &run[start..end])
}

/// Appends the form under which `word` is indexed and looked up.
pub(super) fn push_word(word: &str, target: &mut String) {
    push_lowercase(&word[..word.floor_char_boundary(MAX_WORD_BYTES)], target);
}

/// Visits every word under which folded `text` can be found.
pub(super) fn for_each_indexed(text: &str, buffer: &mut String, mut visit: impl FnMut(&str)) {
    let mut visit_lowercase = |word: &str| {
        buffer.clear();
        push_word(word, buffer);
        visit(buffer);
    };
    for (script, run) in runs(text) {
        if script == Script::Spaced {
            // The whole run too, so that `github` finds `GitHub`.
            visit_lowercase(run);
            parts(run).filter(|part| part.len() < run.len()).for_each(&mut visit_lowercase);
        } else {
            // The shorter grams answer a query that is shorter than a full one.
            let length = script.gram_length();
            grams(run, length).chain(grams(run, length - 1)).for_each(&mut visit_lowercase);
        }
    }
}

/// Identifiers as prose: `getOrder_byId` becomes `get Order by Id`.
pub(super) fn spelled_out(identifiers: &str) -> String {
    let words: Vec<&str> = runs(identifiers).flat_map(|(_, run)| parts(run)).collect();
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn indexed(text: &str) -> String {
        let mut words = Vec::new();
        for_each_indexed(text, &mut String::new(), |word| words.push(word.to_owned()));
        words.join(" ")
    }

    #[test]
    fn identifiers_split_at_case_digits_and_punctuation() {
        for (identifier, words) in [
            ("get_order-line", "get order line"),
            ("parseHTTPReply", "parse HTTP Reply"),
            ("listURLsByIDs", "list URLs By IDs"),
            ("sha256Sum", "sha 256 Sum"),
            ("S3ObjectV2", "S3 Object V2"),
            ("/orders/{orderId}", "orders order Id"),
            ("новыйЗаказ", "новый Заказ"),
        ] {
            assert_eq!(spelled_out(identifier), words);
        }
    }

    #[test]
    fn a_run_of_several_parts_is_indexed_whole_too() {
        assert_eq!(indexed("GitHub repo"), "github git hub repo");
    }

    #[test]
    fn unspaced_scripts_are_indexed_as_overlapping_grams() {
        assert_eq!(indexed("注文書をPDF"), "注文 文書 注 文 書 pdf");
        assert_eq!(indexed("メール"), "メール メー ール");
    }

    #[test]
    fn a_huge_word_is_cut_between_characters() {
        let word = format!("a{}", "я".repeat(10_000));
        assert_eq!(indexed(&word).len(), MAX_WORD_BYTES - 1);
    }
}
