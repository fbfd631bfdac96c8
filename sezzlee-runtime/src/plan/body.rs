//! The schema of a request body, and whether its fields can stand beside the other arguments.

use jsonschema::{JsonType, JsonTypeSet};
use serde_json::Value;

use super::{
    Mistake,
    parameters::{Reader, read_fields},
    wiring::Tag,
};
use crate::{
    declare::Encoding,
    schema::{self, Document, Node, SchemaError},
};

#[derive(Clone)]
pub(crate) struct Body {
    pub(super) encoding: Encoding,
    /// If it is a plain object, its root names every field itself.
    pub(super) document: Document,
    pub(super) optional: bool,
    /// The variant that the server selects, in a family of variants.
    pub(super) tag: Option<Tag>,
}

impl Body {
    pub(super) fn new(
        mut document: Document,
        encoding: Encoding,
        optional: bool,
        try_query: Option<fn(&str) -> Option<String>>,
    ) -> Result<Self, Mistake> {
        if let Encoding::Form(lists) = encoding {
            let mut fields = schema::closed_object();
            read_fields(&mut fields, &document, &Reader { lists, optional: false, try_query })?;
            document = Document { root: fields.into(), definitions: Node::new() };
        }
        gather_fields(&mut document)?;
        Ok(Self { encoding, document, optional, tag: None })
    }

    /// The body of a member, which is closed at its root unless it says otherwise.
    pub(super) fn of_member(mut document: Document, encoding: Encoding) -> Result<Self, Mistake> {
        gather_fields(&mut document)?;
        let is_plain = names_every_field(&document)?;
        if let Value::Object(root) = &mut document.root {
            if is_plain
                && !root.contains_key("type")
                && schema::allowed_values(root).is_none()
                && !root.contains_key("items")
            {
                root.insert("type".into(), "object".into());
            }
            let unnamed =
                schema::required(root).filter(|name| schema::property(root, name).is_none());
            for name in unnamed.filter(|_| is_plain).map(str::to_owned).collect::<Vec<_>>() {
                let field = schema::additional(root).filter(|field| field.is_object()).cloned();
                schema::put_property(root, &name, field.unwrap_or(true.into()), true);
            }
            if schema::additional(root).is_none() {
                // `if` and its like may name further fields, which only the second keyword sees.
                let keyword =
                    if is_plain { "additionalProperties" } else { "unevaluatedProperties" };
                root.insert(keyword.into(), false.into());
            }
        }
        Self::new(document, encoding, false, None)
    }

    /// The root, if it is one object whose fields are all named there.
    pub(super) fn plain_root(&self) -> Result<Option<&Node>, SchemaError> {
        let root = self.document.root.as_object();
        let root = root.filter(|root| {
            root.contains_key("type") && schema::types_of(root) == JsonType::Object.into()
        });
        let is_file = self.encoding == Encoding::Bytes;
        Ok(if root.is_some() && !is_file && names_every_field(&self.document)? {
            root
        } else {
            None
        })
    }

    /// Whether the root says that it takes any field, or any value at all.
    pub(super) fn is_open(&self) -> Result<bool, SchemaError> {
        let takes_anything = |node: &Node| {
            schema::additional(node).is_none() && schema::types_of(node) == JsonTypeSet::all()
        };
        let alternatives = self.document.resolver().alternatives(&self.document.root)?;
        Ok(alternatives.iter().any(|alternative| {
            schema::is_declared_open(&alternative.node) || takes_anything(&alternative.node)
        }))
    }

    /// Whether the root has a field of this name, in any of its alternatives.
    pub(super) fn declares(&self, name: &str) -> Result<bool, SchemaError> {
        let alternatives = self.document.resolver().alternatives(&self.document.root)?;
        Ok(alternatives
            .iter()
            .any(|alternative| schema::property(&alternative.node, name).is_some()))
    }
}

/// Merges a root that takes its fields from a reference or an `allOf` into one schema.
fn gather_fields(document: &mut Document) -> Result<(), SchemaError> {
    if document.root.get("$ref").is_some() || !names_every_field(document)? {
        let mut alternatives = document.resolver().alternatives(&document.root)?;
        if alternatives.len() == 1 {
            let mut root = alternatives.remove(0).node.into_owned();
            root.remove("$anchor");
            document.root = root.into();
        }
    }
    Ok(())
}

fn names_every_field(document: &Document) -> Result<bool, SchemaError> {
    let Value::Object(root) = &document.root else { return Ok(false) };
    let mut is_plain = true;
    schema::each_in_place(&document.root, &document.resolver(), &mut |node| {
        let is_other_kind =
            node.contains_key("type") && !schema::types_of(node).contains(JsonType::Object);
        let is_root = std::ptr::eq(node, root);
        is_plain &= is_root
            || !is_other_kind
                && schema::additional(node).is_none()
                && schema::properties(node).all(|(name, _)| schema::property(root, name).is_some());
    })?;
    Ok(is_plain)
}
