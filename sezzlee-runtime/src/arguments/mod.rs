//! From the JSON that an agent sent to arguments that fit a schema, or to what is wrong with them.

mod coerce;
mod expected;
mod explain;
mod fill;
mod integer;
mod own_rules;
mod shape;
mod trail;

use std::marker::PhantomData;

pub(crate) use expected::Expected;
pub(crate) use explain::explain;
pub(crate) use fill::Fills;
use schemars::{JsonSchema, SchemaGenerator};
use serde::Deserialize;
use serde_json::value::RawValue;
pub(crate) use shape::Shapes;

use crate::{
    ErrorCode, Failure, FieldError, SchemaStyle, excerpt,
    json::{Json, ParseError},
    schema::{self, Document, Nulls, SchemaError, Validator},
};

/// How many names or fields one failure lists.
const MAX_LISTED: usize = 50;

/// The name under which a fault of the arguments as a whole is reported.
const WHOLE: &str = "arguments";

/// A schema, compiled for checking arguments.
pub(crate) struct Checker {
    shapes: Shapes,
    validator: Validator,
}

/// Arguments that have passed their schema.
pub(crate) struct Checked<'a> {
    pub(crate) tree: Json<'a>,
    /// The same, as compact JSON.
    pub(crate) text: String,
}

impl Checker {
    pub(crate) fn compile(document: Document) -> Result<Self, SchemaError> {
        Ok(Self {
            shapes: Shapes::compile(&document)?,
            validator: Validator::compile(&document.into_value())?,
        })
    }

    pub(crate) fn shapes(&self) -> &Shapes {
        &self.shapes
    }

    pub(crate) fn check<'a>(
        &self,
        sent: Option<&'a str>,
        max_depth: usize,
    ) -> Result<Checked<'a>, Failure> {
        let sent = sent.unwrap_or("{}");
        let mut tree = Json::parse(sent, max_depth).map_err(|error| match error {
            ParseError::TooDeep => {
                Failure::invalid_field(WHOLE, format!("nested more than {max_depth} levels deep"))
            }
            ParseError::Syntax(_) => Failure::invalid_field(WHOLE, error.to_string()),
        })?;
        if tree == Json::Null || tree.as_text().is_some_and(|text| text.trim().is_empty()) {
            tree = Json::Object(Vec::new());
        }
        let findings = coerce::coerce(&mut tree, &self.shapes, max_depth);
        let text = tree.to_text(sent.len());

        let mut fields = findings.invalid;
        if !self.validator.accepts(&text) {
            let mut explained = explain(&tree, &self.shapes);
            explained.retain(|field| fields.iter().all(|known| known.name != field.name));
            fields.extend(explained);
            if fields.is_empty() {
                fields.push(FieldError::new(WHOLE, "do not fit the schema"));
            }
        }
        fields.truncate(MAX_LISTED);
        match (findings.unknown.is_empty(), fields.is_empty()) {
            (true, true) => Ok(Checked { tree, text }),
            (true, false) => Err(Failure::invalid_fields(fields)),
            (false, _) => {
                let mut failure = unknown_arguments(
                    &findings.unknown,
                    findings.allowed.iter().map(String::as_str),
                );
                failure.fields = fields;
                Err(failure)
            }
        }
    }

    /// The failure for an argument that the schema lets through but the tool does not take.
    pub(crate) fn refuse(&self, name: String) -> Failure {
        unknown_arguments(&[name], self.shapes.root().field_names().into_iter())
    }
}

fn unknown_arguments<'a>(unknown: &[String], allowed: impl Iterator<Item = &'a str>) -> Failure {
    let unknown: Vec<_> = unknown.iter().map(|name| excerpt(name)).collect();
    let allowed = allowed.collect::<Vec<_>>().join(", ");
    let allowed = if allowed.is_empty() { "none" } else { &allowed };
    Failure::new(
        ErrorCode::UnknownArgument,
        format!("Unknown argument(s): {}. Allowed: {allowed}.", unknown.join(", ")),
    )
}

/// Checks the arguments of a tool that a front end implements itself, as a handler's are checked.
pub struct TypedArguments<T> {
    checker: Checker,
    schema: Box<RawValue>,
    of_type: PhantomData<fn() -> T>,
}

impl<T: JsonSchema + for<'de> Deserialize<'de>> TypedArguments<T> {
    /// # Panics
    ///
    /// If `T`, one of sezzlee's own types, is not an inlined struct.
    pub fn new() -> Self {
        let compile = || {
            let document = schema::of_input_type(SchemaGenerator::subschema_for::<T>)?;
            let schema =
                schema::print(&document.publish(SchemaStyle::Portable, Nulls::Under(&[]))?);
            Ok::<_, SchemaError>(Self {
                checker: Checker::compile(document)?,
                schema,
                of_type: PhantomData,
            })
        };
        compile().expect("a built-in tool's schema is valid")
    }

    /// The schema to publish.
    pub fn schema(&self) -> &RawValue {
        &self.schema
    }

    pub fn read(&self, sent: Option<&str>, max_depth: usize) -> Result<T, Failure> {
        let checked = self.checker.check(sent, max_depth)?;
        serde_json::from_str(&checked.text)
            .map_err(|error| Failure::invalid_field(WHOLE, error.to_string()))
    }
}

impl<T: JsonSchema + for<'de> Deserialize<'de>> Default for TypedArguments<T> {
    fn default() -> Self {
        Self::new()
    }
}
