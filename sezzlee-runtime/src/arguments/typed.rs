//! The arguments of a tool that a front end implements itself.

use std::marker::PhantomData;

use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::{Allowance, Checker, WHOLE};
use crate::{
    errors::Failure,
    limits::Effort,
    schema::{self, Audience, SchemaError, SchemaStyle},
};

/// Checks arguments as a handler's are checked, and reads them as a `T`.
pub struct TypedArguments<T> {
    checker: Checker,
    schema: Box<RawValue>,
    of_type: PhantomData<fn() -> T>,
}

impl<T: JsonSchema + DeserializeOwned> TypedArguments<T> {
    /// # Panics
    ///
    /// If `T`, one of sezzlee's own types, is not an inlined struct.
    pub fn new() -> Self {
        Self::compile().expect("a built-in tool's schema is valid")
    }

    fn compile() -> Result<Self, SchemaError> {
        let document = schema::of_input_type(SchemaGenerator::subschema_for::<T>)?;
        let portable = schema::portable(
            &document,
            Audience::Arguments { shows_null_under: &[], kept_note: None },
        )?;
        Ok(Self {
            checker: Checker::compile(&document)?,
            schema: schema::published(&portable, SchemaStyle::Portable),
            of_type: PhantomData,
        })
    }

    /// The schema to publish.
    pub fn schema(&self) -> &RawValue {
        &self.schema
    }

    /// Runs on the calling thread, in time that grows with the arguments.
    pub fn read(&self, sent: Option<&str>, max_depth: usize) -> Result<T, Failure> {
        let allowance = Allowance {
            max_depth,
            max_bytes: usize::MAX,
            effort: &Effort::full(Default::default()),
        };
        self.checker.check_as_text(sent, allowance, |arguments| {
            serde_json::from_str(arguments.written())
                .map_err(|error| Failure::invalid_field(WHOLE, error.to_string()))
        })
    }
}

impl<T: JsonSchema + DeserializeOwned> Default for TypedArguments<T> {
    fn default() -> Self {
        Self::new()
    }
}
