//! Finding a hidden name used as a key, in a text that cannot be read as JSON.

use std::borrow::Cow;

use regex::{Captures, Regex, RegexBuilder};

use crate::schema::SchemaError;

/// How much must look like a key for a name to count as one.
#[derive(Clone, Copy)]
pub(crate) enum Suspicion {
    /// Only `"name":`, which random bytes do not hold by chance.
    Quoted,
    /// Also `{ name: `, `name=` and `<name>`, which prose seldom holds.
    Structure,
    /// Also `name:`, and a column's heading.
    AnyKey,
}

/// One pattern for each [`Suspicion`].
pub(super) struct Mentions([Regex; 3]);

impl Mentions {
    pub(super) fn new(names: &[String]) -> Result<Self, SchemaError> {
        let names = names.iter().map(|name| in_any_case_style(name)).collect::<Vec<_>>().join("|");
        let name = format!("(?:{names})");
        // What may close a key before its value begins.
        let close = r#"["'`\\\] \t\r\n]*"#;
        let edge = "(?:^|[^0-9A-Za-z_])";

        let quoted = format!(r#"["']{name}\\*["'][ \t\r\n]*(?::|=>)"#);
        let structure = format!(
            r#"{quoted}|[{{,(][ \t\r\n]*{name}{close}:|{edge}{name}{close}=|<(?:[0-9A-Za-z]+:)?{name}[ \t\r\n>]|name=["']{name}["']"#
        );
        let cell = format!(r#"[ "]*{name}[ "]*"#);
        let heading = format!(
            r"(?mR:^(?:[^\r\n]*[,;\t|]{cell}(?:[,;\t|][^\r\n]*)?|{cell}[,;\t|][^\r\n]*)[\r\n])|\A{cell}[\r\n]"
        );
        let any_key = format!("{structure}|{edge}{name}{close}:|{heading}");

        let compile = |pattern: &str| {
            let compiled = RegexBuilder::new(pattern).case_insensitive(true).build();
            compiled
                .map_err(|_| SchemaError::Invalid("the names of `hide_output` are too long".into()))
        };
        Ok(Self([compile(&quoted)?, compile(&structure)?, compile(&any_key)?]))
    }

    pub(super) fn are_in(&self, text: &str, suspicion: Suspicion) -> bool {
        let (pattern, text) = (&self.0[suspicion as usize], unescaped(text));
        // An event's data may break anywhere between two tokens, and goes on after a label.
        let is_across_lines =
            |label| text.contains(label) && pattern.is_match(&text.replace(label, "\n"));
        pattern.is_match(&text) || ["\ndata:", "\rdata:"].into_iter().any(is_across_lines)
    }
}

/// Whether a string's JSON holds anything that could follow a key. Most hold nothing of the kind.
#[inline]
pub(super) fn has_separator(written: &str) -> bool {
    static IS_SEPARATOR: [bool; 256] = {
        let (mut table, mut separators) = ([false; 256], b":=<%\\".as_slice());
        while let [first, rest @ ..] = separators {
            table[*first as usize] = true;
            separators = rest;
        }
        table
    };
    written.bytes().fold(false, |found, byte| found | IS_SEPARATOR[usize::from(byte)])
}

/// `passwordHash` on the wire is `password_hash` in the `Debug` form of the same value.
fn in_any_case_style(name: &str) -> String {
    let mut pattern = String::new();
    let mut follows_lower_case = false;
    for (index, letter) in name.char_indices() {
        if matches!(letter, '_' | '-') && index > 0 {
            pattern.push_str("[_-]?");
        } else {
            if follows_lower_case && letter.is_uppercase() {
                pattern.push_str("[_-]?");
            }
            pattern.push_str(&regex::escape(letter.encode_utf8(&mut [0; 4])));
        }
        follows_lower_case = letter.is_lowercase();
    }
    pattern
}

/// Undoes the escapes of JSON, URLs and HTML, and drops byte-order marks and the zero bytes of UTF-16.
fn unescaped(text: &str) -> Cow<'_, str> {
    static ESCAPE: std::sync::LazyLock<Regex> = std::sync::LazyLock::new(|| {
        Regex::new(
            r"\\+u([0-9A-Fa-f]{4})|%([2-7][0-9A-Fa-f])|&(?:quot|apos|#34|#39|#x22|#x27);|[\x00\x{feff}]",
        )
        .expect("the pattern is fixed")
    });
    ESCAPE.replace_all(text, |escape: &Captures<'_>| match escape.get(1).or(escape.get(2)) {
        Some(digits) => u32::from_str_radix(digits.as_str(), 16)
            .ok()
            .and_then(char::from_u32)
            .unwrap_or('?')
            .to_string(),
        None if !escape[0].starts_with('&') => String::new(),
        None => "\"".to_owned(),
    })
}
