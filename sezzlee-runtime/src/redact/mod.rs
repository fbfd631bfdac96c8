//! `hide_output`. A hidden field is removed wherever JSON can be read, in text and in strings too.
//! Whatever still holds its name as a key is withheld.

mod mentions;
mod text;

use jsonschema::JsonType;
pub(crate) use mentions::Suspicion;

use self::mentions::Mentions;
use crate::{
    json::{Edits, Json, Parsed, quoted},
    limits::Effort,
    schema::{Document, Expected, FieldPaths, Matched, SchemaError, Shapes},
};

/// Stands in for a text that cannot be shown.
pub(crate) const WITHHELD: &str = "[withheld: it may hold a hidden field]";

pub(crate) struct Redactor {
    paths: FieldPaths,
    /// For JSON inside a text, where nothing tells whose fields these are.
    last_names: FieldPaths,
    mentions: Mentions,
    /// Of the result's type. They tell a map's keys from a struct's fields.
    shapes: Shapes,
    /// The server-wide names that the result's schema does not have. They apply all the same.
    pub(crate) lacking: Vec<String>,
}

/// The content may hold a hidden field that cannot be taken out.
pub(crate) struct Withheld;

/// What is left of a text; `None` if that is all of it.
pub(crate) type Redacted = Result<Option<String>, Withheld>;

/// One pass over one body.
#[derive(Clone, Copy)]
pub(crate) struct Redaction<'a> {
    redactor: &'a Redactor,
    /// How readily a string in JSON is taken to hold a hidden field.
    in_strings: Suspicion,
    /// An error's body has a shape of its own, so a hidden name counts in any case style, and
    /// wherever the result's schema does not publish it.
    is_error: bool,
    effort: &'a Effort,
}

impl Redactor {
    pub(crate) fn new(
        paths: FieldPaths,
        lacking: Vec<String>,
        result: &Document,
    ) -> Result<Self, SchemaError> {
        let last_names = paths.last_names();
        Ok(Self {
            mentions: Mentions::new(last_names.written())?,
            shapes: Shapes::compile(result)?,
            lacking,
            last_names,
            paths,
        })
    }

    /// The strings of a success are mostly people's words. Those of an error are the app's.
    pub(crate) fn pass<'a>(&'a self, is_success: bool, effort: &'a Effort) -> Redaction<'a> {
        let in_strings = if is_success { Suspicion::Structure } else { Suspicion::AnyKey };
        Redaction { redactor: self, in_strings, is_error: !is_success, effort }
    }
}

impl Redaction<'_> {
    /// For a whole result.
    pub(crate) fn json(self, parsed: &Parsed<'_>) -> Redacted {
        let mut edits = Edits::new(parsed.text(), usize::MAX);
        self.value(
            &mut edits,
            parsed.root(),
            &self.redactor.paths,
            &self.redactor.shapes.root(),
            Matched::default(),
        );
        self.finish(edits)
    }

    /// Whether a text that is no result, such as a header, may hold a hidden field.
    pub(crate) fn is_suspect(self, text: &str, suspicion: Suspicion) -> bool {
        const STEPS_PER_ESCAPE: usize = 32;

        let escapes = text.bytes().filter(|byte| matches!(byte, b'%' | b'\\' | b'&' | 0)).count();
        !self.effort.spend(text.len() + STEPS_PER_ESCAPE * escapes)
            || self.redactor.mentions.are_in(text, suspicion)
    }

    /// Whether nothing says that this tool has a hidden field, so that a file need only be searched.
    pub(crate) fn is_a_precaution(self) -> bool {
        self.redactor.lacking.len() == self.redactor.paths.written().len()
    }

    fn finish(self, edits: Edits<'_>) -> Redacted {
        if self.effort.gave_up() {
            return Err(Withheld);
        }
        edits.finish().map_err(|_| Withheld)
    }

    fn value(
        self,
        edits: &mut Edits<'_>,
        value: Json<'_>,
        paths: &FieldPaths,
        expected: &Expected<'_>,
        matched: Matched,
    ) {
        if !self.effort.spend(expected.breadth()) {
            return;
        }
        match value.kind() {
            JsonType::Array => {
                for (index, item) in value.items().enumerate() {
                    self.value(edits, item, paths, &expected.item(index), matched);
                }
            }
            JsonType::Object => edits.retain(value, |edits, entry| {
                let name = entry.name();
                let Some(matched) = paths.enter_in(expected, matched, &name) else { return false };
                let is_like_a_hidden_name = || {
                    self.redactor
                        .last_names
                        .written()
                        .iter()
                        .any(|hidden| is_same_word(hidden, &name))
                };
                if self.is_error && !expected.is_field(&name) && is_like_a_hidden_name() {
                    return false;
                }
                self.string(edits, entry.key);
                if entry.value.is_leaf() {
                    self.string(edits, entry.value);
                } else {
                    self.value(edits, entry.value, paths, &expected.field(&name), matched);
                }
                true
            }),
            _ => self.string(edits, value),
        }
    }

    /// A string may hold JSON, or an error that quotes some.
    #[inline(always)]
    fn string(self, edits: &mut Edits<'_>, value: Json<'_>) {
        if value.kind() == JsonType::String && mentions::has_separator(value.written()) {
            self.search_string(edits, value);
        }
    }

    fn search_string(self, edits: &mut Edits<'_>, value: Json<'_>) {
        let Some(text) = value.as_text() else { return };
        if !self.is_suspect(&text, self.in_strings) {
            return;
        }
        match self.fragments(&text, self.in_strings) {
            Ok(None) => {}
            Ok(Some(redacted)) => edits.replace(value.span(), &quoted(&redacted)),
            Err(Withheld) => edits.replace(value.span(), &quoted(WITHHELD)),
        }
    }
}

/// Whether two names differ at most in their case style, as `passwordHash` and `password_hash` do.
pub(crate) fn is_same_word(left: &str, right: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        let inner = |(index, byte): &(usize, u8)| *index == 0 || !matches!(byte, b'_' | b'-');
        name.bytes().enumerate().filter(inner).map(|(_, byte)| byte.to_ascii_lowercase())
    }
    letters(left).eq(letters(right))
}
