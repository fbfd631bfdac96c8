//! The parameter into which the server writes a member's key.

use jsonschema::JsonType;

use super::{Mistake, Place};
use crate::{
    DiagnosticCode::{FamilyMemberRejected, FamilyParameterUnresolved},
    MemberKey,
    arguments::Checker,
    excerpt,
    schema::{self, Document, Node},
};

pub(crate) struct KeyParameter {
    pub(crate) name: &'static str,
    pub(crate) places: Vec<Place>,
    checker: Checker,
    is_uuid: bool,
}

impl KeyParameter {
    /// Takes the parameter out of the arguments.
    pub(super) fn take(
        name: &'static str,
        path: &mut Node,
        query: &mut Node,
    ) -> Result<Self, Mistake> {
        let in_path = schema::take_property(path, name).map(|(field, _)| (Place::Path, field));
        let in_query = schema::take_property(query, name).map(|(field, _)| (Place::Query, field));
        let mut found: Vec<_> = in_path.into_iter().chain(in_query).collect();
        if found.is_empty() && schema::is_declared_open(query) {
            found.push((Place::Query, serde_json::json!({ "type": "string" })));
        }
        let places = found.iter().map(|(place, _)| *place).collect();
        let Some((_, field)) = found.into_iter().next() else {
            let message = format!(
                "`{name}` is neither a capture of its route nor a field of its query; name one of those in `family(..)`"
            );
            return Err(Mistake::new(FamilyParameterUnresolved, message));
        };
        if field.as_object().is_some_and(|node| {
            node.contains_key("type") && schema::types_of(node).contains(JsonType::Array)
        }) {
            return Err(Mistake::new(
                FamilyParameterUnresolved,
                format!("`{name}` is a list, and a key is one value"),
            ));
        }

        let is_uuid = field["format"] == "uuid";
        let mut root = schema::closed_object();
        schema::put_property(&mut root, name, field, true);
        let checker = Checker::compile(Document { root: root.into(), definitions: Node::new() })?;
        Ok(Self { name, places, checker, is_uuid })
    }

    /// The key as the handler will read it, so that two spellings of one key are seen to be one.
    pub(crate) fn fit(&self, MemberKey(key): &MemberKey) -> Result<String, Mistake> {
        const MAX_BYTES: usize = 1024;
        let misfit = |reason: &str| {
            Mistake::new(
                FamilyMemberRejected,
                format!("its key {:?} does not fit `{}`: {reason}", excerpt(key), self.name),
            )
        };
        if key.is_empty() || key.len() > MAX_BYTES {
            return Err(misfit(&format!("a key has 1 to {MAX_BYTES} bytes")));
        }
        let uuid = self.is_uuid.then(|| uuid::Uuid::parse_str(key).ok()).flatten();
        let sent = serde_json::json!({ self.name: uuid.map_or_else(|| key.clone(), |uuid| uuid.to_string()) }).to_string();
        let checked = self.checker.check(Some(&sent), 1);
        let checked = checked
            .map_err(|failure| misfit(failure.fields.first().map_or("", |field| &field.message)))?;
        let text = checked.tree.get(self.name).and_then(|value| value.as_scalar_text());
        text.map(Into::into).ok_or_else(|| misfit("it is not a string or a number"))
    }
}
