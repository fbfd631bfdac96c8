//! The schema of a request body, and whether its fields can stand beside the other arguments.

use std::sync::Arc;

use jsonschema::{JsonType, JsonTypeSet};

use super::parameters::text_fields;
use crate::{
    errors::Mistake,
    schema::{Document, Node, SchemaError},
    spec::{Encoding, ListStyle},
};

#[derive(Clone)]
pub(crate) struct ToolBody {
    pub(super) encoding: Encoding,
    pub(super) document: Document,
    /// Whether it is one object whose root names every field.
    pub(super) is_plain: bool,
    pub(super) optional: bool,
    /// The variant that the server selects, in a family of variants.
    pub(crate) tag: Option<Tag>,
}

/// What the server writes around a variant's fields.
#[derive(Clone)]
pub(crate) struct Tag {
    pub(crate) field: String,
    pub(crate) value: String,
    /// The field that holds the arguments, in an adjacently tagged enum.
    pub(crate) content: Option<String>,
}

impl ToolBody {
    pub(crate) fn new(mut document: Document, encoding: Encoding) -> Result<Self, Mistake> {
        if let Encoding::Form(lists) = encoding
            && lists != ListStyle::Described
        {
            document = Document::of(text_fields(&document, lists)?);
        }
        gather_fields(&mut document)?;
        let is_plain = document.root.written_types == Some(JsonType::Object.into())
            && encoding != Encoding::Bytes
            && names_every_field(&document)?;
        Ok(Self { encoding, document, is_plain, optional: false, tag: None })
    }

    /// The body of a member, which is closed at its root unless it says otherwise.
    pub(super) fn of_member(mut document: Document, encoding: Encoding) -> Result<Self, Mistake> {
        gather_fields(&mut document)?;
        let is_plain = names_every_field(&document)?;
        let root = Arc::make_mut(&mut document.root);
        if is_plain
            && root.written_types.is_none()
            && root.types().contains(JsonType::Object)
            && root.values.is_none()
        {
            root.written_types = Some(JsonType::Object.into());
        }
        let object = root.object_mut();
        if is_plain {
            let unnamed: Vec<String> = object
                .required
                .iter()
                .filter(|name| object.field(name).is_none())
                .cloned()
                .collect();
            let any_field = object
                .others()
                .filter(|field| !field.admits_nothing())
                .cloned()
                .unwrap_or_else(Node::anything);
            unnamed.iter().for_each(|name| object.put(name, Arc::clone(&any_field), true));
        }
        if object.others().is_none() {
            // `if` and its like may name further fields, which only `unevaluatedProperties` sees.
            let others = if is_plain { &mut object.additional } else { &mut object.unevaluated };
            *others = Some(Node::nothing());
        }
        Self::new(document, encoding)
    }

    /// Whether it is one object that takes only the fields that it names.
    pub(crate) fn is_closed_object(&self) -> bool {
        self.is_plain && !self.document.root.object().is_declared_open()
    }

    /// Whether the root says that it takes any field, or any value at all.
    pub(super) fn is_open(&self) -> Result<bool, SchemaError> {
        let is_declared_open = self.any_alternative(|node| node.object().is_declared_open())?;
        Ok(is_declared_open || self.is_untyped()?)
    }

    /// Whether it takes any value at all.
    pub(super) fn is_untyped(&self) -> Result<bool, SchemaError> {
        self.any_alternative(|node| {
            node.object().others().is_none() && node.types() == JsonTypeSet::all()
        })
    }

    /// Whether the root has a field of this name, in any of its alternatives.
    pub(super) fn declares(&self, name: &str) -> Result<bool, SchemaError> {
        self.any_alternative(|node| node.object().field(name).is_some())
    }

    pub(super) fn any_alternative(
        &self,
        holds: impl Fn(&Node) -> bool,
    ) -> Result<bool, SchemaError> {
        let alternatives = self.document.resolver().alternatives(&self.document.root)?;
        Ok(alternatives.iter().any(|alternative| holds(&alternative.node)))
    }
}

/// Merges a root that takes its fields from a reference or an `allOf` into one schema.
fn gather_fields(document: &mut Document) -> Result<(), SchemaError> {
    if document.root.reference().is_some() || !names_every_field(document)? {
        let mut alternatives = document.resolver().alternatives(&document.root)?;
        if alternatives.len() == 1 {
            document.root = alternatives.remove(0).node;
        }
    }
    Ok(())
}

fn names_every_field(document: &Document) -> Result<bool, SchemaError> {
    let root = &*document.root;
    let mut is_plain = true;
    document.resolver().each_in_place(root, |node| {
        let object = node.object();
        let is_other_kind = node
            .written_types
            .is_some_and(|types| !types.is_empty() && !types.contains(JsonType::Object));
        let adds_fields = object.others().is_some()
            || object.fields.iter().any(|(name, _)| root.object().field(name).is_none());
        is_plain &= std::ptr::eq(node, root) || !is_other_kind && !adds_fields;
    })?;
    Ok(is_plain)
}
