//! The parts of a request from which a handler takes its arguments.

use crate::schema::SchemaFn;

/// Reads a text as a Rust type does, and gives serde's complaint if that fails. It shows what a
/// schema cannot, such as what is flattened.
pub type Trial = fn(&str) -> Option<String>;

/// An extractor that takes arguments.
#[derive(Clone, Copy)]
pub struct Input {
    pub(crate) kind: InputKind,
    pub(crate) optional: bool,
    /// `None` where something else stands in for the type.
    pub(crate) schema: Option<SchemaFn>,
    /// For a query or a form.
    pub(crate) trial: Option<Trial>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    Path,
    Query(ListStyle),
    Body(Encoding),
}

/// How a query or a form carries a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListStyle {
    Unsupported,
    RepeatedName,
    /// A document gives each field its style, and any may be nested.
    Described,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Json,
    Form(ListStyle),
    Text,
    Bytes,
    Multipart,
}

/// The `body` or the `output` key.
#[derive(Clone, Copy)]
pub enum WrittenType {
    /// The key is absent, so the signature decides.
    Unwritten,
    /// `= ()`
    Nothing,
    /// The key names this type.
    Type(SchemaFn),
}
