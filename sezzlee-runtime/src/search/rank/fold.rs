//! Removes the differences of spelling that a searcher does not mean.

use std::borrow::Cow;

use unicode_normalization::char::decompose_canonical;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfkc_quick};

/// Drops accents and compatibility forms. Case stays, because it marks the words of an identifier.
pub(super) fn fold(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    let mut folded = String::with_capacity(text.len());
    let push = |letter| push_folded(letter, &mut folded);
    match is_nfkc_quick(text.chars()) {
        IsNormalized::Yes => text.chars().for_each(push),
        IsNormalized::No | IsNormalized::Maybe => text.nfkc().for_each(push),
    }
    Cow::Owned(folded)
}

/// Appends `word` in lower case.
pub(super) fn push_lowercase(word: &str, target: &mut String) {
    if word.is_ascii() {
        let start = target.len();
        target.push_str(word);
        target[start..].make_ascii_lowercase();
    } else {
        target.extend(word.chars().flat_map(char::to_lowercase));
    }
}

fn push_folded(letter: char, folded: &mut String) {
    let plain = match letter {
        'ı' => "i",
        'ß' => "ss",
        'ẞ' => "SS",
        'æ' => "ae",
        'Æ' => "AE",
        'œ' => "oe",
        'Œ' => "OE",
        'ø' => "o",
        'Ø' => "O",
        'ł' => "l",
        'Ł' => "L",
        'đ' => "d",
        'Đ' => "D",
        'ς' => "σ",
        'ё' => "е",
        'Ё' => "Е",
        _ if is_ignorable(letter) => "",
        // Latin and Greek only: elsewhere a mark makes another letter, as in й and ガ.
        '\u{c0}'..='\u{3ff}' | '\u{1e00}'..='\u{1fff}' => {
            return decompose_canonical(letter, |part| {
                if !is_ignorable(part) {
                    folded.push(part);
                }
            });
        }
        _ => return folded.push(letter),
    };
    folded.push_str(plain);
}

/// Accents, Hebrew and Arabic vowel points, the soft hyphen and variation selectors.
fn is_ignorable(letter: char) -> bool {
    matches!(
        letter,
        '\u{300}'..='\u{36f}'
            | '\u{591}'..='\u{5bd}'
            | '\u{64b}'..='\u{65f}'
            | '\u{ad}'
            | '\u{fe00}'..='\u{fe0f}'
    )
}

#[cfg(test)]
mod tests {
    use super::fold;

    #[test]
    fn accents_go_whether_composed_or_not() {
        assert_eq!(fold("Café cafe\u{301} Straße"), "Cafe cafe Strasse");
    }

    #[test]
    fn the_four_turkish_forms_of_i_become_two() {
        assert_eq!(fold("İIıi"), "IIii");
    }

    #[test]
    fn wide_and_narrow_forms_become_ordinary() {
        assert_eq!(fold("Ｏｒｄｅｒ１ ｶﾞｲﾄﾞ"), "Order1 ガイド");
    }

    #[test]
    fn marks_that_make_another_letter_stay() {
        assert_eq!(fold("новый счёт ผ้า"), "новый счет ผ้า");
    }
}
