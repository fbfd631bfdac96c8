//! Validating JSON text against an exact schema, without building a tree.

use std::sync::LazyLock;

use jsonschema::{Draft, PatternOptions, ValidationError, json::JsonText};
use serde_json::{Value, json};

use super::SchemaError;

/// Only lookaround and back-references backtrack; any other pattern runs in linear time.
const BACKTRACK_LIMIT: usize = 20_000;

pub(crate) struct Validator(jsonschema::Validator<JsonText>);

impl Validator {
    pub(crate) fn compile(schema: &Value) -> Result<Self, SchemaError> {
        jsonschema::options_for::<JsonText>()
            .with_draft(Draft::Draft202012)
            .offline()
            .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(BACKTRACK_LIMIT))
            .should_validate_formats(true)
            // `url::Url` takes the addresses that people write, which are often not strict URIs.
            .with_format("uri", |text: &str| text.contains(':'))
            .build(schema)
            .map(Self)
            .map_err(|error| SchemaError::Invalid(error.to_string()))
    }

    pub(crate) fn accepts(&self, text: &str) -> bool {
        JsonText::parse(text.as_bytes()).is_ok_and(|document| self.0.is_valid(document.root()))
    }

    /// The reasons why `text` is not accepted. Their cost is unbounded for a recursive schema.
    pub(crate) fn errors<T>(
        &self,
        text: &str,
        read: impl Fn(&ValidationError<'_>) -> T,
    ) -> Result<Vec<T>, serde_json::Error> {
        /// Errors take far more memory than the values that cause them.
        const MAX_BYTES_FOR_ALL_ERRORS: usize = 16 * 1024;

        let document = JsonText::parse(text.as_bytes())?;
        Ok(if text.len() <= MAX_BYTES_FOR_ALL_ERRORS {
            self.0.iter_errors(document.root()).map(|error| read(&error)).collect()
        } else {
            self.0.validate(document.root()).err().iter().map(read).collect()
        })
    }
}

/// Whether a validator can be built with this pattern.
pub(super) fn is_pattern(text: &str) -> bool {
    static SYNTAX: LazyLock<Option<Validator>> =
        LazyLock::new(|| Validator::compile(&json!({ "format": "regex" })).ok());
    // Compiling takes longer than all the rest of loading a member, so a plain pattern is only parsed.
    let is_parsed =
        || SYNTAX.as_ref().is_some_and(|syntax| syntax.accepts(&json_escape_simd::escape(text)));
    (is_plain(text) && is_parsed()) || Validator::compile(&json!({ "pattern": text })).is_ok()
}

/// Whether a pattern is short, and keeps to what JavaScript and Rust read alike: ASCII literals,
/// simple classes, and counts of at most two digits on no group.
fn is_plain(pattern: &str) -> bool {
    let unescaped = [r"\d", r"\w", r"\s", r"\."]
        .iter()
        .fold(pattern.to_owned(), |rest, escape| rest.replace(escape, "~"));
    let is_count = |count: &str| {
        count.split(',').all(|bound| (1..=2).contains(&bound.len()) && bound.parse::<u8>().is_ok())
    };
    let is_class = |class: &str| {
        !class.trim_start_matches('^').is_empty()
            && !class.contains("--")
            && !class.contains("~-")
            && !class.contains("-~")
    };
    let all_enclosed = |open, close, is_sound: &dyn Fn(&str) -> bool| {
        unescaped
            .split(open)
            .skip(1)
            .all(|rest| rest.split_once(close).is_some_and(|(inside, _)| is_sound(inside)))
    };
    pattern.len() <= 100
        && !pattern.contains('~')
        && unescaped
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"~^$|.,:/@_ -+*?()[]{}".contains(&byte))
        && ["(?", "(*", "){", "}{"].iter().all(|unusual| !unescaped.contains(unusual))
        && all_enclosed('{', '}', &is_count)
        && all_enclosed('[', ']', &is_class)
}
