//! The structured half of a result: held to the output schema, with its headers, and with no
//! integer that JavaScript would round.

use serde_json::value::RawValue;

use super::{Delivery, Head, Payload, Reader, Structured, headers::Kind, parse, unfinished};
use crate::{
    errors::{ErrorCode, Failure},
    json::{Edits, Json, Parsed, SERDE_NESTING},
    limits::Effort,
    tool::{HEADERS_FIELD, OutputSchema},
};

/// 2^53, up to which JavaScript holds every integer.
const MAX_EXACT: &str = "9007199254740992";

impl Reader {
    /// Gives `None` for a text that is passed on as text.
    pub(super) fn structure_of(
        &self,
        text: &str,
        kind: Kind,
        head: &Head,
        effort: &Effort,
    ) -> Result<Option<Structured>, Failure> {
        let not_json = || self.mismatch(None, self.quote(text, Kind::Text));
        match (self.promised_schema(), &self.terms.delivery) {
            (Some(_), _) if kind != Kind::Json => Err(not_json()),
            (Some(_), _) if !effort.take_on(text.len()) => Err(unfinished()),
            (Some(schema), _) => {
                let sifted = schema.sift(text);
                // A sieve passes no key with an escape, so the field has only this spelling.
                let may_clash = || !head.headers.is_empty() && text.contains(HEADERS_FIELD);
                if sifted.is_some_and(|passed| !passed.has_long_integer) && !may_clash() {
                    return Ok(Some(as_published(text, None, schema, head)));
                }
                let parsed = Parsed::new(text, SERDE_NESTING).map_err(|_| not_json())?;
                if sifted.is_none() && !schema.accepts(parsed.root(), effort) {
                    return Err(self.misfit(schema, parsed.root(), effort));
                }
                self.structured(&parsed, schema, head, effort).map(Some)
            }
            // Without a schema, a structured delivery shows only the text, which need not be read.
            (None, Delivery::Structured) => Ok(None),
            (None, _) if kind != Kind::Json => Ok(None),
            (None, _) if !effort.take_on(text.len() / 4) => Err(unfinished()),
            (None, _) => Ok(serde_json::from_str::<serde::de::IgnoredAny>(text)
                .is_ok()
                .then_some(Structured::No)),
        }
    }

    pub(super) fn promised_schema(&self) -> Option<&OutputSchema> {
        match self.terms.delivery {
            Delivery::Structured => self.tool.endpoint.output.as_ref(),
            _ => None,
        }
    }

    /// `result` has passed `schema`.
    fn structured(
        &self,
        result: &Parsed<'_>,
        schema: &OutputSchema,
        head: &Head,
        effort: &Effort,
    ) -> Result<Structured, Failure> {
        let misfit = |field| self.mismatch(Some(field), self.quote(result.text(), Kind::Json));
        let fits = |quoted: &Option<String>| match quoted {
            Some(quoted) => Ok::<_, Failure>(
                parse(quoted, effort)?
                    .is_ok_and(|parsed| schema.accepts_quoted_integers(parsed.root(), effort)),
            ),
            None => Ok(true),
        };
        let mut quoted = with_large_integers_quoted(result, |_| true);
        if !fits(&quoted)? {
            // Go and JavaScript write a large float without an exponent, and it reads back as written.
            let is_rounded =
                |digits: &str| digits.parse::<f64>().is_ok_and(|float| float.to_string() != digits);
            quoted = with_large_integers_quoted(result, is_rounded);
            if !fits(&quoted)? {
                return Err(if effort.gave_up() {
                    unfinished()
                } else {
                    misfit("an integer that is too large for its type")
                });
            }
        }
        let adds_headers = !schema.is_wrapped && !head.headers.is_empty();
        if adds_headers && result.root().get(HEADERS_FIELD).is_some() {
            return Err(misfit(HEADERS_FIELD));
        }
        Ok(as_published(result.text(), quoted.as_deref(), schema, head))
    }

    /// No body is how HTTP says `None`, where the result's type has that, or "not modified".
    pub(super) fn without_body(&self, head: &Head, effort: &Effort) -> Result<Payload, Failure> {
        let Some(schema) = self.promised_schema() else { return Ok(Payload::Empty) };
        if let Some(text) = schema.not_modified
            && head.status == 304
        {
            return Ok(Payload::Json {
                text: text.to_owned(),
                structured: with_headers(text, head),
            });
        }
        match parse("null", effort)? {
            Ok(null) if schema.accepts(null.root(), effort) => {
                let structured = self.structured(&null, schema, head, effort)?;
                Ok(Payload::Json { text: "null".into(), structured })
            }
            _ => Err(self.mismatch(None, None)),
        }
    }

    fn misfit(&self, schema: &OutputSchema, result: Json<'_>, effort: &Effort) -> Failure {
        let field = schema.first_misfit(result, effort);
        if effort.gave_up() {
            return unfinished();
        }
        self.mismatch(
            Some(field.as_deref().unwrap_or("its root")),
            self.quote(result.written(), Kind::Json),
        )
    }

    /// `field` is where JSON first breaks the schema; `None` for a result that is not JSON.
    pub(super) fn mismatch(&self, field: Option<&str>, body: Option<Box<RawValue>>) -> Failure {
        let mut message =
            "The call succeeded and must not be repeated. Its result, in `body`, does not fit the tool's output schema".to_owned();
        let (tool, advice) = (self.tool.name(), super::schema_advice(&self.tool));
        match field {
            Some(field) => {
                tracing::error!(
                    tool,
                    ?field,
                    "a result does not fit its tool's output schema. {advice}"
                );
                message.push_str(&format!(" at {field}. {advice}"));
            }
            None => {
                tracing::error!(tool, "a result is not JSON, and its tool has an output schema");
                message.push('.');
            }
        }
        let mut failure = Failure::new(ErrorCode::OutputSchemaMismatch, message);
        failure.body = body;
        failure
    }
}

/// `quoted` is the result with its large integers as strings, if it has any.
fn as_published(
    result: &str,
    quoted: Option<&str>,
    schema: &OutputSchema,
    head: &Head,
) -> Structured {
    if quoted.is_none() && head.headers.is_empty() {
        return if schema.is_wrapped { Structured::UnderResult } else { Structured::AsIs };
    }
    let json = quoted.unwrap_or(result);
    if schema.is_wrapped {
        return with_headers(&["{\"result\":", json, "}"].concat(), head);
    }
    with_headers(json, head)
}

/// Gives `None` if there are none.
fn with_large_integers_quoted(
    result: &Parsed<'_>,
    needs_quotes: fn(&str) -> bool,
) -> Option<String> {
    let mut edits = Edits::new(result.text(), usize::MAX);
    for number in result.long_numbers(MAX_EXACT.len()) {
        let digits = number.written().trim_start_matches('-');
        let is_large = (digits.len(), digits) > (MAX_EXACT.len(), MAX_EXACT);
        if is_large && digits.bytes().all(|byte| byte.is_ascii_digit()) && needs_quotes(digits) {
            let span = number.span();
            edits.replace(span.start..span.start, "\"");
            edits.replace(span.end..span.end, "\"");
        }
    }
    edits.finish().ok().flatten()
}

/// They stand first, where a client that shortens the result still shows them.
fn with_headers(object: &str, head: &Head) -> Structured {
    if head.headers.is_empty() {
        return Structured::Rewritten(object.to_owned());
    }
    let headers = serde_json::to_string(&head.headers).unwrap_or_default();
    let rest = object.trim_start().strip_prefix('{').unwrap_or("}").trim_start();
    let comma = if rest.starts_with('}') { "" } else { "," };
    Structured::Rewritten(["{\"", HEADERS_FIELD, "\":", &headers, comma, rest].concat())
}
