//! The parameter into which the server writes a member's key.

use jsonschema::JsonType;

use super::MemberKey;
use crate::{
    arguments::{Allowance, Checker},
    errors::{
        DiagnosticCode::{FamilyMemberRejected, FamilyParameterUnresolved},
        Mistake, excerpt,
    },
    limits::Effort,
    routes::template::has_dot_segment,
    schema::{Document, Node, Object},
    spec::Location,
};

const MAX_KEY_BYTES: usize = 1024;

pub(crate) struct KeyParameter {
    pub(crate) name: String,
    pub(crate) locations: Vec<Location>,
    checker: Checker,
    is_uuid: bool,
}

impl KeyParameter {
    /// Takes the parameter out of the arguments.
    pub(crate) fn take(name: &str, path: &mut Object, query: &mut Object) -> Result<Self, Mistake> {
        let unresolved =
            |problem: &str| Mistake::new(FamilyParameterUnresolved, format!("`{name}` {problem}"));
        let in_path = path.take(name).map(|field| (Location::Path, field));
        let in_query = query.take(name).map(|field| (Location::Query, field));
        let mut found: Vec<_> = in_path.into_iter().chain(in_query).collect();
        if found.is_empty() && query.is_declared_open() {
            found.push((Location::Query, Node::of_types(JsonType::String).into()));
        }
        let locations = found.iter().map(|(location, _)| *location).collect();
        let Some((_, field)) = found.into_iter().next() else {
            return Err(unresolved(
                "is neither a capture of its route nor a field of its query; name one of those in `family(..)`",
            ));
        };
        if field.written_types.is_some_and(|types| types.contains(JsonType::Array)) {
            return Err(unresolved("is a list, and a key is one value"));
        }

        let is_uuid = field.format.as_deref() == Some("uuid");
        let mut root = Node::closed_object();
        root.object_mut().put(name, field, true);
        let checker = Checker::compile(&Document::of(root))?;
        Ok(Self { name: name.to_owned(), locations, checker, is_uuid })
    }

    /// The key as the handler will read it, so that two spellings of one key are seen to be one.
    pub(super) fn fit(&self, MemberKey(key): &MemberKey) -> Result<String, Mistake> {
        let misfit = |reason: &str| {
            Mistake::new(
                FamilyMemberRejected,
                format!("its key {:?} does not fit `{}`: {reason}", excerpt(key), self.name),
            )
        };
        if key.is_empty() || key.len() > MAX_KEY_BYTES {
            return Err(misfit(&format!("a key has 1 to {MAX_KEY_BYTES} bytes")));
        }
        if self.locations.contains(&Location::Path) && has_dot_segment(key) {
            return Err(misfit("a path cannot hold `.` or `..` as a segment"));
        }
        let canonical = match uuid::Uuid::parse_str(key) {
            Ok(uuid) if self.is_uuid => uuid.to_string(),
            _ => key.clone(),
        };
        let sent = serde_json::json!({ &self.name: canonical }).to_string();
        let allowance =
            Allowance { max_depth: 1, max_bytes: usize::MAX, effort: &Effort::inline() };
        let text = self.checker.check(Some(&sent), allowance, |checked| {
            Ok(checked.get(&self.name).and_then(|value| value.as_scalar_text()).map(String::from))
        });
        match text {
            Ok(text) => text.ok_or_else(|| misfit("it is not a string or a number")),
            Err(failure) => Err(misfit(failure.fields.first().map_or("", |field| &field.message))),
        }
    }
}
