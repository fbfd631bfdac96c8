//! From the JSON that an agent sent to arguments that fit a schema, or to what is wrong with them.

mod coerce;
mod explain;
mod integer;
mod own_rules;
mod trail;
mod typed;

use std::sync::OnceLock;

pub(crate) use explain::explain;
use jsonschema::JsonType;
pub(crate) use trail::Trail;
pub use typed::TypedArguments;

use self::{
    coerce::{Coercion, Findings},
    explain::explain_sifting,
};
use crate::{
    errors::{ErrorCode, Failure, FieldError, excerpt},
    json::{Json, ParseError, Parsed, SERDE_NESTING},
    limits::Effort,
    schema::{Document, Passed, SchemaError, Shapes, Sieve, Validator},
};

/// How many names or fields one failure lists.
pub(crate) const MAX_LISTED: usize = 50;

/// The name under which a fault of the arguments as a whole is reported.
const WHOLE: &str = "arguments";

/// A schema, compiled for checking arguments.
pub(crate) struct Checker {
    document: Document,
    sieve: Sieve,
    shapes: Shapes,
    validator: OnceLock<Box<Result<Validator, SchemaError>>>,
    /// An argument of any type, in which a string of JSON stands for that JSON all the same.
    untyped_body: Option<&'static str>,
}

/// Arguments that have passed.
pub(crate) enum Checked<'a> {
    Sifted(&'a str, Passed),
    Indexed(Json<'a>),
}

impl<'a> Checked<'a> {
    pub(crate) fn written(&self) -> &'a str {
        match self {
            Self::Sifted(text, _) => text,
            Self::Indexed(arguments) => arguments.written(),
        }
    }

    pub(crate) fn to_compact(&self, allowance: Allowance<'_>) -> Result<String, Failure> {
        Ok(match *self {
            Self::Sifted(text, passed) if passed.is_compact => text.to_owned(),
            Self::Sifted(text, _) => allowance.index(text)?.root().to_compact(),
            Self::Indexed(arguments) => arguments.to_compact(),
        })
    }
}

/// What the checking of one call may take.
#[derive(Clone, Copy)]
pub(crate) struct Allowance<'a> {
    pub(crate) max_depth: usize,
    /// How long the arguments may grow by coercion and fills.
    pub(crate) max_bytes: usize,
    pub(crate) effort: &'a Effort,
}

impl Allowance<'_> {
    pub(crate) fn too_long(self) -> Failure {
        let message = format!(
            "would make a request of more than {} bytes; send less at once",
            self.max_bytes
        );
        Failure::invalid_field(WHOLE, message)
    }

    pub(crate) fn too_costly(self) -> Failure {
        Failure::invalid_field(
            WHOLE,
            "take too long to check; send less at once, or simpler values",
        )
    }

    pub(crate) fn parse(self, text: &str) -> Result<Parsed<'_>, Failure> {
        self.take_on(text)?;
        self.index(text)
    }

    fn take_on(self, text: &str) -> Result<(), Failure> {
        if self.effort.take_on(text.len()) { Ok(()) } else { Err(self.too_costly()) }
    }

    fn index(self, text: &str) -> Result<Parsed<'_>, Failure> {
        Parsed::new(text, self.max_depth).map_err(|error| match error {
            ParseError::TooDeep { .. } => Failure::invalid_field(
                WHOLE,
                format!("nested more than {} levels deep", self.max_depth),
            ),
            _ => Failure::invalid_field(WHOLE, error.to_string()),
        })
    }
}

impl Checker {
    pub(crate) fn compile(document: &Document) -> Result<Self, SchemaError> {
        let checker = Self::compile_lazily(document)?;
        checker.validator().map_err(Clone::clone)?;
        Ok(checker)
    }

    /// Leaves the validator, which takes longest to compile, to the first arguments that need it.
    pub(crate) fn compile_lazily(document: &Document) -> Result<Self, SchemaError> {
        let checker = Self {
            document: document.clone(),
            sieve: Sieve::compile(document),
            shapes: Shapes::compile(document)?,
            validator: OnceLock::new(),
            untyped_body: None,
        };
        if !checker.sieve.is_complete() {
            checker.validator().map_err(Clone::clone)?;
        }
        Ok(checker)
    }

    fn validator(&self) -> Result<&Validator, &SchemaError> {
        let compiled = self.validator.get_or_init(|| Box::new(Validator::compile(&self.document)));
        Result::as_ref(compiled)
    }

    fn accepts(&self, value: Json<'_>, effort: &Effort) -> bool {
        let validator = self.validator().inspect_err(|error| {
            tracing::error!(%error, "arguments are refused because their schema does not compile");
        });
        validator.is_ok_and(|validator| validator.accepts(value, effort))
    }

    pub(crate) fn with_untyped_body(self, name: Option<&'static str>) -> Self {
        Self { untyped_body: name, ..self }
    }

    pub(crate) fn shapes(&self) -> &Shapes {
        &self.shapes
    }

    /// Hands the arguments to `take` if they pass.
    pub(crate) fn check<T>(
        &self,
        sent: Option<&str>,
        allowance: Allowance<'_>,
        take: impl FnOnce(Json<'_>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        self.check_as_text(sent, allowance, |checked| match checked {
            Checked::Sifted(text, _) => take(allowance.index(text)?.root()),
            Checked::Indexed(arguments) => take(arguments),
        })
    }

    /// The same for a `take` that may have no use for an index.
    pub(crate) fn check_as_text<T>(
        &self,
        sent: Option<&str>,
        allowance: Allowance<'_>,
        take: impl FnOnce(Checked<'_>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let sent = sent.unwrap_or("{}");
        allowance.take_on(sent)?;
        match self.sift(sent, allowance) {
            Some(sifted) => take(sifted),
            None => self.check_in_full(sent, allowance, take),
        }
    }

    fn sift<'t>(&self, text: &'t str, allowance: Allowance<'_>) -> Option<Checked<'t>> {
        // In these two cases, coercion has rules beyond the schema's.
        if !text.starts_with('{') || self.untyped_body.is_some() {
            return None;
        }
        Some(Checked::Sifted(text, self.sieve.passes(text, allowance.max_depth)?))
    }

    /// Arguments that need no coercion are parsed once.
    pub(crate) fn check_in_full<T>(
        &self,
        sent: &str,
        allowance: Allowance<'_>,
        take: impl FnOnce(Checked<'_>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let mut parsed = allowance.index(sent)?;
        if says_nothing(parsed.root()) {
            parsed = allowance.parse("{}")?;
        }
        let (coerced, findings) = self.coerce(&parsed, allowance)?;
        let Some(coerced) = coerced else {
            return take(Checked::Indexed(self.judge(parsed.root(), findings, allowance)?));
        };
        drop(parsed);
        allowance.take_on(&coerced)?;
        if findings.is_empty()
            && let Some(sifted) = self.sift(&coerced, allowance)
        {
            return take(sifted);
        }
        let parsed = allowance.index(&coerced)?;
        take(Checked::Indexed(self.judge(parsed.root(), findings, allowance)?))
    }

    /// One of the server's own values, coerced as an argument would be, if it then fits.
    pub(crate) fn fit(&self, json: &str, effort: &Effort) -> Option<String> {
        if effort.take_on(json.len()) && self.sieve.passes(json, SERDE_NESTING).is_some() {
            return Some(json.to_owned());
        }
        let allowance = Allowance { max_depth: SERDE_NESTING, max_bytes: usize::MAX, effort };
        let (coerced, findings) = self.coerce(&allowance.parse(json).ok()?, allowance).ok()?;
        let text = coerced.unwrap_or_else(|| json.to_owned());
        let fits = findings.is_empty() && self.accepts(allowance.parse(&text).ok()?.root(), effort);
        fits.then_some(text)
    }

    fn coerce(
        &self,
        parsed: &Parsed<'_>,
        allowance: Allowance<'_>,
    ) -> Result<(Option<String>, Findings), Failure> {
        let mut coercion = Coercion::new(allowance, self.untyped_body);
        let coerced =
            coercion.document(parsed, self.shapes.root(), &Trail::Root, allowance.max_depth);
        Ok((coerced.map_err(|_| allowance.too_long())?, coercion.findings))
    }

    fn judge<'a>(
        &self,
        arguments: Json<'a>,
        findings: Findings,
        allowance: Allowance<'_>,
    ) -> Result<Json<'a>, Failure> {
        let is_valid = self.accepts(arguments, allowance.effort);
        if is_valid && findings.is_empty() {
            return Ok(arguments);
        }
        let mut fields = findings.invalid;
        if !is_valid {
            let sieve = Some(self.sieve.root());
            let mut explained = explain_sifting(arguments, &self.shapes, sieve, allowance.effort);
            explained.retain(|field| fields.iter().all(|known| known.name != field.name));
            fields.extend(explained);
            if fields.is_empty() {
                fields.push(FieldError::new(WHOLE, "do not fit the schema"));
            }
        }
        if allowance.effort.gave_up() {
            return Err(allowance.too_costly());
        }
        fields.truncate(MAX_LISTED);
        if findings.unknown.is_empty() {
            return Err(Failure::invalid_fields(fields));
        }
        let mut failure =
            unknown_arguments(&findings.unknown, findings.allowed.iter().map(String::as_str));
        failure.fields = fields;
        Err(failure)
    }

    /// The failure for an argument that the schema lets through but the tool does not take.
    pub(crate) fn refuse(&self, name: &str) -> Failure {
        unknown_arguments(&[name.to_owned()], self.shapes.root().field_names().into_iter())
    }
}

fn says_nothing(arguments: Json<'_>) -> bool {
    arguments.kind() == JsonType::Null
        || arguments.as_text().is_some_and(|text| text.trim().is_empty())
}

fn unknown_arguments<'a>(unknown: &[String], allowed: impl Iterator<Item = &'a str>) -> Failure {
    const MAX_ALLOWED: usize = 200;

    let unknown: Vec<_> = unknown.iter().map(|name| excerpt(name)).collect();
    let mut allowed: Vec<&str> = allowed.collect();
    if allowed.len() > MAX_ALLOWED {
        allowed.splice(MAX_ALLOWED.., ["…"]);
    }
    let allowed = if allowed.is_empty() { "none".to_owned() } else { allowed.join(", ") };
    Failure::new(
        ErrorCode::UnknownArgument,
        format!("Unknown argument(s): {}. Allowed: {allowed}.", unknown.join(", ")),
    )
}
