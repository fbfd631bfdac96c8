//! Writing JSON around parts that are already text, which serde would have to read again.

use serde::Serialize;
use sezzlee_runtime::support::{push_json, push_json_string};

pub(crate) fn object(out: &mut Vec<u8>, write: impl FnOnce(&mut ObjectWriter<'_>)) {
    out.push(b'{');
    write(&mut ObjectWriter { out, is_empty: true });
    out.push(b'}');
}

/// The fields of one object. Names are the protocol's own, and need no escapes.
pub(crate) struct ObjectWriter<'a> {
    out: &'a mut Vec<u8>,
    is_empty: bool,
}

impl ObjectWriter<'_> {
    pub(crate) fn value(&mut self, name: &'static str, value: &impl Serialize) {
        push_json(self.field(name), value);
    }

    pub(crate) fn text(&mut self, name: &'static str, text: &str) {
        push_json_string(self.field(name), text);
    }

    /// One of the protocol's own words, which like a name needs no escapes.
    #[inline]
    pub(crate) fn word(&mut self, name: &'static str, word: &'static str) {
        let out = self.field(name);
        out.push(b'"');
        out.extend_from_slice(word.as_bytes());
        out.push(b'"');
    }

    /// `json` must be valid.
    #[inline]
    pub(crate) fn json(&mut self, name: &'static str, json: &str) {
        self.field(name).extend_from_slice(json.as_bytes());
    }

    /// Makes room for JSON that is about to be written twice, once as a text.
    pub(crate) fn reserve_for_both_forms(&mut self, json: &str) {
        /// An answer begins with room for this much.
        const SHORT_BYTES: usize = 256;

        if json.len() > SHORT_BYTES {
            self.out.reserve(json.len() * 5 / 2);
        }
    }

    /// Writes the name alone, and gives the position at which its value must be sent.
    pub(crate) fn gap(&mut self, name: &'static str) -> usize {
        self.field(name).len()
    }

    pub(crate) fn object(&mut self, name: &'static str, write: impl FnOnce(&mut ObjectWriter<'_>)) {
        object(self.field(name), write);
    }

    pub(crate) fn list(&mut self, name: &'static str, write: impl FnOnce(&mut ListWriter<'_>)) {
        let out = self.field(name);
        out.push(b'[');
        write(&mut ListWriter { out, is_empty: true });
        out.push(b']');
    }

    #[inline]
    fn field(&mut self, name: &'static str) -> &mut Vec<u8> {
        if !std::mem::take(&mut self.is_empty) {
            self.out.push(b',');
        }
        self.out.push(b'"');
        self.out.extend_from_slice(name.as_bytes());
        self.out.extend_from_slice(b"\":");
        self.out
    }
}

/// The items of one array of objects.
pub(crate) struct ListWriter<'a> {
    out: &'a mut Vec<u8>,
    is_empty: bool,
}

impl ListWriter<'_> {
    pub(crate) fn object(&mut self, write: impl FnOnce(&mut ObjectWriter<'_>)) {
        if !std::mem::take(&mut self.is_empty) {
            self.out.push(b',');
        }
        object(self.out, write);
    }
}

/// An array of items that are already JSON.
pub(crate) fn array<'a>(items: impl Iterator<Item = &'a [u8]> + Clone) -> Vec<u8> {
    let length: usize = items.clone().map(|item| item.len() + 1).sum();
    let mut out = Vec::with_capacity(length + 2);
    out.push(b'[');
    for (index, item) in items.enumerate() {
        if index > 0 {
            out.push(b',');
        }
        out.extend_from_slice(item);
    }
    out.push(b']');
    out
}

/// An object with the fields of `first`, a struct that has some, and those that `write` adds.
pub(crate) fn extended(
    first: &impl Serialize,
    write: impl FnOnce(&mut ObjectWriter<'_>),
) -> Vec<u8> {
    let mut out = super::to_bytes(first);
    let closing_brace = out.pop();
    write(&mut ObjectWriter { out: &mut out, is_empty: false });
    out.extend(closing_brace);
    out
}
