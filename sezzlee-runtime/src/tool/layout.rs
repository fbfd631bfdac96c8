//! One flat object of arguments, and the location in the request where each of them goes.

use super::{Endpoint, Tag, ToolBody, annotate::annotate, locations::RequestSchema};
use crate::{
    errors::Mistake,
    schema::{Document, Node, may_compile_slowly},
    spec::{Encoding, Location},
};

/// The argument under which a body stands when its fields cannot join the others.
pub(crate) const BODY_ARGUMENT: &str = "body";

/// What a request's schemas come to.
pub(super) struct Arrangement {
    pub(super) layout: Layout,
    pub(super) exact: Exact,
    /// The names of `hide`, `fill`, `describe` and `require` that the schemas do not have.
    pub(super) unmatched: Vec<String>,
}

/// The schemas that a call is checked by.
#[derive(Clone)]
pub(super) struct Exact {
    pub(super) arguments: Document,
    /// An object with one field for each location, if a call needs to know their shapes.
    pub(super) by_location: Option<Document>,
}

/// Such a schema takes long to compile, whatever the types are.
pub(super) fn has_many_types(document: &Document) -> bool {
    document.definitions.len() > 64
}

impl Exact {
    /// Counts in nodes, of which some hundreds take a millisecond.
    pub(super) fn is_slow_to_compile(&self) -> bool {
        const SLOW: usize = 1000;

        let of_pattern = |written: &str, node: &Node| {
            if may_compile_slowly(written, node.dialect) { SLOW } else { SLOW / 10 }
        };
        let own_cost = |node: &Node| {
            let patterns = node
                .pattern
                .as_deref()
                .into_iter()
                .chain(node.object().patterned.iter().map(|(written, _)| written.as_str()));
            1 + patterns.map(|written| of_pattern(written, node)).sum::<usize>()
        };
        let (document, mut cost) = (self.by_location.as_ref().unwrap_or(&self.arguments), 0);
        has_many_types(document)
            || document.any_node(|node| {
                cost += own_cost(node)
                    + node.object().fills.iter().map(|slot| own_cost(&slot.schema)).sum::<usize>();
                cost >= SLOW
            })
    }
}

pub(crate) struct Layout {
    /// Sorted by published name.
    pub(crate) arguments: Box<[Argument]>,
    /// Where the arguments go that the schema admits without naming them.
    pub(crate) others: Option<Location>,
    pub(crate) body: Option<BodyLayout>,
    /// Whether the arguments, as they stand, are the body.
    pub(crate) is_body_alone: bool,
}

pub(crate) struct Argument {
    pub(crate) published: Box<str>,
    pub(crate) location: Location,
    /// Its name in the request, where that is another.
    pub(super) renamed_from: Option<Box<str>>,
    /// Whether it is an id of the path that the body holds as well.
    pub(crate) is_also_in_body: bool,
}

pub(crate) struct BodyLayout {
    pub(crate) encoding: Encoding,
    /// Whether its fields are arguments. Otherwise it is the one argument [`BODY_ARGUMENT`].
    pub(crate) is_spread: bool,
    /// Whether it is JSON of any type.
    pub(super) is_untyped: bool,
    pub(crate) tag: Option<Box<Tag>>,
    /// A form on a GET route, which axum reads from the query.
    pub(crate) goes_in_query: bool,
}

impl Argument {
    pub(crate) fn wire_name(&self) -> &str {
        self.renamed_from.as_ref().unwrap_or(&self.published)
    }
}

impl Arrangement {
    pub(super) fn new(endpoint: &Endpoint, body: Option<ToolBody>) -> Result<Self, Mistake> {
        let mut request = RequestSchema::new(endpoint, body);
        let is_subtracted = endpoint.spec.subtracted().next().is_some();
        let mut unmatched =
            if is_subtracted { request.subtract(&endpoint.spec)? } else { Vec::new() };
        let has_parts =
            |body: &ToolBody| matches!(body.encoding, Encoding::Form(_) | Encoding::Multipart);
        let needs_shapes = is_subtracted || request.body.as_ref().is_some_and(has_parts);
        let by_location = needs_shapes.then(|| request.as_document());
        let (layout, mut arguments) = request.join(endpoint)?;
        unmatched.extend(annotate(&mut arguments, &layout, &endpoint.spec)?);
        Ok(Self { layout, exact: Exact { arguments, by_location }, unmatched })
    }
}

impl Layout {
    /// Checks what the members of a family have in common, as if for one that takes no arguments.
    pub(crate) fn check_parameters(endpoint: &Endpoint) -> Result<(), Mistake> {
        let body = endpoint.member_body(Document::default())?;
        Arrangement::new(endpoint, Some(body)).map(drop)
    }

    /// Arguments that are the body as it stands are never sorted or renamed, and most members of a
    /// large catalog have only those.
    pub(super) fn shrink(&mut self) {
        if self.is_body_alone {
            self.arguments = Box::default();
        }
    }

    pub(crate) fn argument(&self, published: &str) -> Option<&Argument> {
        let index =
            self.arguments.binary_search_by(|argument| (*argument.published).cmp(published));
        index.ok().map(|index| &self.arguments[index])
    }

    pub(crate) fn has_whole_body(&self) -> bool {
        self.body.as_ref().is_some_and(|body| !body.is_spread)
    }

    /// The argument that stands for a field of the request. Without a location, any will do.
    pub(crate) fn published_name(
        &self,
        location: Option<Location>,
        wire_name: &str,
    ) -> Option<&str> {
        let fits = |argument: &&Argument| {
            let is_whole_body = argument.location == Location::Body && self.has_whole_body();
            argument.wire_name() == wire_name
                && !is_whole_body
                && location.is_none_or(|wanted| wanted == argument.location)
        };
        self.arguments.iter().find(fits).map(|argument| &*argument.published)
    }

    /// What an agent calls the field `wire_name` of the body.
    pub(crate) fn name_in_body(&self, wire_name: &str) -> String {
        if self.has_whole_body() {
            return format!("{BODY_ARGUMENT}.{wire_name}");
        }
        self.published_name(Some(Location::Body), wire_name).unwrap_or(wire_name).to_owned()
    }

    /// The arguments that hold the body, in which a PATCH shows `null`.
    pub(super) fn body_arguments(&self) -> Vec<&str> {
        let in_body = self.arguments.iter().filter(|argument| argument.location == Location::Body);
        in_body.map(|argument| &*argument.published).collect()
    }
}
