//! The schema model: where schemas come from, what is taken out of them, and how they are published.
//!
//! A JSON Schema is read once into a [`Document`] of shared [`Node`]s. All else works on those, and
//! JSON is written again only for agents and for the validator.
//!
//! | Step | Modules |
//! |---|---|
//! | Reading | `generate` (Rust types), `import` and `references` (members), `components` and `whole` (OpenAPI), `read` |
//! | Changing | `subtract`, by the names of `field_path`; `keep` |
//! | Publishing | `portable`, `results`, `write`, `summary`, `mirrored` |
//! | Checking a value | `sieve`, `validator`, `pattern`, `format`, `shapes`, `expected` |

mod alternatives;
#[cfg(feature = "openapi")]
mod components;
mod expected;
mod field_path;
mod format;
mod generate;
mod import;
mod instance;
mod keep;
mod merge;
mod mirrored;
mod node;
mod pattern;
mod portable;
mod read;
mod read_openapi;
mod references;
mod results;
mod sample;
mod shapes;
mod sieve;
mod subtract;
mod summary;
mod validator;
#[cfg(feature = "openapi")]
mod whole;
mod write;

use std::{collections::BTreeMap, sync::Arc};

pub(crate) use alternatives::{Resolver, shared_description};
#[cfg(feature = "openapi")]
pub(crate) use components::{Components, Lookup};
pub(crate) use expected::Expected;
pub(crate) use field_path::{FieldPaths, Matched};
pub use generate::SchemaFn;
pub(crate) use generate::{of_input_type, of_output_type};
pub(crate) use import::import;
pub(crate) use keep::keep;
pub(crate) use merge::common_types;
pub use mirrored::MirroredArgument;
pub(crate) use mirrored::mirrored_arguments;
pub(crate) use node::{Bound, Dialect, FillSlot, Node, Object, Relation, SCALARS, Schema};
pub(crate) use pattern::may_compile_slowly;
pub(crate) use portable::{Audience, portable};
pub(crate) use results::{as_written, with_quoted_integers};
pub(crate) use sample::{sample, sample_entries};
pub(crate) use shapes::{Branch, FillSet, Shapes};
pub(crate) use sieve::{InnerSieve, Passed, Sieve};
pub(crate) use subtract::{Removal, subtract};
pub(crate) use summary::{Summary, field_names};
pub(crate) use validator::Validator;
#[cfg(feature = "openapi")]
pub(crate) use whole::{Direction, Wholes};
pub(crate) use write::published;

use crate::errors::{DiagnosticCode, Mistake};

/// Which form of a tool's schemas agents see.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SchemaStyle {
    /// The subset that clients and model providers accept: no references, one `type` a node, and
    /// no union at the root.
    #[default]
    Portable,
    /// The JSON Schema 2020-12 against which arguments are validated.
    Exact,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum SchemaError {
    #[error("it grows too large or too deep when its references are inlined")]
    TooLarge,
    #[error("{0}")]
    Invalid(String),
}

impl From<SchemaError> for Mistake {
    fn from(error: SchemaError) -> Self {
        Self::new(DiagnosticCode::ArgumentUnresolved, format!("its schema cannot be used: {error}"))
    }
}

/// The schemas that references lead to, by name.
pub(crate) type Definitions = BTreeMap<Arc<str>, Schema>;

/// A schema, with all that it refers to. Cloning one shares its nodes.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Document {
    pub(crate) root: Schema,
    pub(crate) definitions: Arc<Definitions>,
}

impl Document {
    /// A schema that refers to nothing.
    pub(crate) fn of(root: impl Into<Schema>) -> Self {
        static NONE: std::sync::LazyLock<Arc<Definitions>> = std::sync::LazyLock::new(Arc::default);
        Self { root: root.into(), definitions: Arc::clone(&NONE) }
    }

    /// Another schema over the same definitions.
    pub(crate) fn with_root(&self, root: impl Into<Schema>) -> Self {
        Self { root: root.into(), definitions: Arc::clone(&self.definitions) }
    }

    pub(crate) fn resolver(&self) -> Resolver<'_> {
        Resolver::new(&self.definitions)
    }

    /// The definitions that the root leads to.
    pub(crate) fn used_definitions(&self) -> BTreeMap<&str, &Schema> {
        let mut used = BTreeMap::new();
        let mut unvisited = vec![&self.root];
        while let Some(schema) = unvisited.pop() {
            schema.each_node(&mut |node| {
                let found = node.reference().and_then(|name| self.definitions.get_key_value(name));
                if let Some((name, definition)) = found
                    && used.insert(&**name, definition).is_none()
                {
                    unvisited.push(definition);
                }
            });
        }
        used
    }

    /// Calls `visit` with each node of the root and of the definitions that it leads to.
    pub(crate) fn each_node<'a>(&'a self, mut visit: impl FnMut(&'a Node)) {
        self.root.each_node(&mut visit);
        for definition in self.used_definitions().into_values() {
            definition.each_node(&mut visit);
        }
    }

    pub(crate) fn any_node(&self, mut holds: impl FnMut(&Node) -> bool) -> bool {
        let mut found = false;
        self.each_node(|node| found |= holds(node));
        found
    }

    /// Changes each node, parents first.
    pub(crate) fn edit_nodes(&mut self, mut edit: impl FnMut(&mut Node)) {
        Arc::make_mut(&mut self.root).edit_nodes(&mut edit);
        if !self.definitions.is_empty() {
            for definition in Arc::make_mut(&mut self.definitions).values_mut() {
                Arc::make_mut(definition).edit_nodes(&mut edit);
            }
        }
    }
}
