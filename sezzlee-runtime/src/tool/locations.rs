//! The parts of a request, each with its schema.

use std::sync::Arc;

use jsonschema::JsonType;

use super::{Endpoint, ToolBody};
use crate::{
    schema::{Document, Node},
    spec::{Location, ToolSpec},
};

/// One tool's request, before its locations are joined into one object of arguments.
pub(super) struct RequestSchema {
    /// In the order of [`Location::PARAMETERS`]. Each is one object, and refers to nothing.
    pub(super) parameters: [(Location, Document); 4],
    pub(super) body: Option<ToolBody>,
}

impl RequestSchema {
    pub(super) fn new(endpoint: &Endpoint, body: Option<ToolBody>) -> Self {
        Self { parameters: endpoint.parameters.clone(), body }
    }

    /// The parameters, and then the body if there is one.
    pub(super) fn documents(&self) -> impl Iterator<Item = (Location, &Document)> {
        let body = self.body.iter().map(|body| (Location::Body, &body.document));
        self.parameters.iter().map(|(location, document)| (*location, document)).chain(body)
    }

    /// In the order of [`Self::documents`].
    pub(super) fn documents_mut(&mut self) -> impl Iterator<Item = (Location, &mut Document)> {
        let body = self.body.iter_mut().map(|body| (Location::Body, &mut body.document));
        self.parameters.iter_mut().map(|(location, document)| (*location, document)).chain(body)
    }

    /// An object with one field for each location.
    pub(super) fn as_document(&self) -> Document {
        let mut root = Node::default();
        for (location, document) in self.documents() {
            root.object_mut().put(location.name(), document.root.clone(), false);
        }
        match &self.body {
            Some(body) => body.document.with_root(root),
            None => Document::of(root),
        }
    }
}

/// The schema of a tool's header or cookie arguments: those of its document, and `names`.
pub(super) fn named_strings(spec: &ToolSpec, names: &[String], location: Location) -> Node {
    let mut fields = Node::closed_object();
    add_described(&mut fields, spec, location);
    for name in names {
        if !fields.object().fields.iter().any(|(own, _)| own.eq_ignore_ascii_case(name)) {
            fields.object_mut().put(name, Node::of_types(JsonType::String).into(), false);
        }
    }
    for (name, field) in
        fields.object_mut().fields.iter_mut().filter(|(_, field)| !field.admits_nothing())
    {
        Arc::make_mut(field).describe(&format!("Sent as the {} {name}.", location.name()));
    }
    fields
}

/// Adds the parameters that the tool's document has in this location.
pub(super) fn add_described(fields: &mut Node, spec: &ToolSpec, location: Location) {
    let parameters = spec.interface().into_iter().flat_map(|interface| &interface.parameters);
    for parameter in parameters.filter(|parameter| parameter.location == location) {
        fields.object_mut().put(
            &parameter.name,
            Arc::clone(&parameter.schema),
            parameter.is_required,
        );
    }
}
