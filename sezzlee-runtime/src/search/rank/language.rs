//! Stems and stop words. The script of a word chooses its language.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashMap;
use frostem::{Algorithm, Stemmer};

use super::fold::fold;

/// Function words and courtesies that the NLTK lists lack.
const MORE_STOP_WORDS: &str = "\
    across along also although among anybody anyone anything cannot could either else etc even \
    ever get give hello hey hi however kindly might much must need neither please really shall \
    somebody someone something tell thank thanks though unless upon via want whether whose would \
    yet lutfen пожалуйста";

/// Words that mostly frame a request or give an argument's value, but can be a tool's subject.
const MINOR_WORDS: &str = "\
    able around assist based every help include including know let like look looking make many \
    possible provide regarding related see since specific specifically still think try trying \
    us use using way well within without \
    one two three four five six seven eight nine ten \
    today tomorrow yesterday monday tuesday wednesday thursday friday saturday sunday \
    january february march april may june july august september october november december";

/// How much a word says of what is sought.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Salience {
    Stop,
    Minor,
    Full,
}

static COMMON_WORDS: LazyLock<HashMap<Cow<'static, str>, Salience>> = LazyLock::new(|| {
    let list = |language| stop_words::lookup(language).unwrap_or_default().iter().copied();
    // The shortest Turkish ones are also codes that arguments take, such as `de` and `en`.
    let turkish = list("tr").filter(|word| word.chars().count() > 2);
    let stop = list("en").chain(list("ru")).chain(turkish).chain(MORE_STOP_WORDS.split(' '));
    let minor = MINOR_WORDS.split(' ').map(|word| (fold(word), Salience::Minor));
    stop.map(|word| (fold(word), Salience::Stop)).chain(minor).collect()
});

/// Of a folded, lower-case word.
pub(super) fn salience(word: &str) -> Salience {
    COMMON_WORDS.get(word).copied().unwrap_or(Salience::Full)
}

/// What the inflections of a folded, lower-case word share.
pub(super) fn stem(word: &str) -> Cow<'_, str> {
    if word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        Stemmer::new(Algorithm::English).stem(word)
    } else if word.starts_with(|first| ('а'..='я').contains(&first)) {
        Cow::Owned(russian_stem(word))
    } else if word.bytes().any(|byte| byte.is_ascii_digit()) {
        // A code has no relatives; the mark sorts it away from the stems that do.
        Cow::Owned(format!("#{word}"))
    } else {
        Cow::Borrowed(word)
    }
}

/// Snowball leaves a verb's last vowel (`отменя-ет`, `отмен-ить`) and a fleeting one (`список`,
/// `списк-а`), which would keep forms of one word apart.
fn russian_stem(word: &str) -> String {
    let stem = Stemmer::new(Algorithm::Russian).stem(word);
    if stem.chars().count() < 5 {
        return stem.into_owned();
    }
    match stem.strip_suffix("ок").or_else(|| stem.strip_suffix("ек")) {
        Some(root) => format!("{root}к"),
        None => stem.trim_end_matches(['а', 'я']).to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inflections_share_a_stem() {
        for (one, other) in [
            ("shipping", "ships"),
            ("categories", "category"),
            ("заказов", "заказы"),
            ("отменяет", "отменить"),
            ("посылок", "посылка"),
        ] {
            assert_eq!(stem(one), stem(other));
        }
    }

    #[test]
    fn stop_words_spare_the_vocabulary_of_an_api() {
        for word in ["the", "please", "для", "icin"] {
            assert_eq!(salience(word), Salience::Stop, "{word}");
        }
        for word in ["list", "order", "name", "new", "help", "en"] {
            assert_ne!(salience(word), Salience::Stop, "{word}");
        }
    }
}
