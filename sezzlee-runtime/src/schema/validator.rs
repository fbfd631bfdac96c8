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

pub(super) fn is_pattern(text: &str) -> bool {
    static PATTERNS: LazyLock<Option<Validator>> =
        LazyLock::new(|| Validator::compile(&json!({ "format": "regex" })).ok());
    PATTERNS.as_ref().is_some_and(|patterns| patterns.accepts(&json_escape_simd::escape(text)))
}
