//! JSON that is read where it lies, so that every number and string stays as it was written.
//!
//! `serde_json::Value` rounds long numbers and reorders keys, or does not, depending on features
//! that belong to the user's crate. It also takes many times the memory of its text.

mod edits;
mod envelope;
mod escape;
mod field_tree;
mod owned;
mod parse;
mod token;
mod value;

pub(crate) use edits::{Edits, TooLong};
pub use envelope::{Written, read_envelope};
pub use escape::push_json_string;
pub(crate) use escape::{escaped_len, escaped_size, quoted};
pub(crate) use field_tree::{FieldNodeId, FieldTree, may_have_fields};
pub(crate) use owned::OwnedJson;
pub(crate) use parse::{ParseError, Parsed};
use serde::Serialize;
pub(crate) use value::{Child, Entries, Entry, Items, Json, Position};

/// The depth at which `serde_json` gives up, and so the most that any handler can have written.
pub(crate) const SERDE_NESTING: usize = 128;

/// Whether a JSON string cannot hold `text` as it is.
pub(crate) fn needs_escapes(text: &str) -> bool {
    text.bytes().any(|byte| byte < b' ' || byte == b'"' || byte == b'\\')
}

/// The name for which a step of a JSON Pointer stands.
pub fn name_of_step(step: &str) -> String {
    step.replace("~1", "/").replace("~0", "~")
}

/// Appends `"name":` to an object that is being written, after a comma unless it is the first.
pub(crate) fn push_key(object: &mut String, name: &str) {
    if !object.ends_with('{') {
        object.push(',');
    }
    if needs_escapes(name) {
        object.push_str(&quoted(name));
    } else {
        object.extend(["\"", name, "\""]);
    }
    object.push(':');
}

/// Appends one of sezzlee's own values as JSON.
pub fn push_json(out: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(out, value).expect("sezzlee's own types have string keys");
}
