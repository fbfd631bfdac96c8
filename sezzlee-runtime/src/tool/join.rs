//! Joining the schemas of a request's locations into one flat object of arguments.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use axum::http::Method;

use super::{
    Endpoint, ToolBody,
    layout::{Argument, BODY_ARGUMENT, BodyLayout, Layout},
    locations::RequestSchema,
};
use crate::{
    errors::Mistake,
    schema::{Bound, Document, Node, Object},
    spec::{Encoding, Location, ToolSpec},
};

impl RequestSchema {
    /// Also gives the schema of the arguments.
    pub(super) fn join(&self, endpoint: &Endpoint) -> Result<(Layout, Document), Mistake> {
        let sharing = self.without_shared_ids(endpoint)?;
        let Some((request, ids)) =
            sharing.filter(|(request, _)| request.spread_body(&endpoint.spec).is_some())
        else {
            return self.join_as_it_is(endpoint);
        };
        let (mut layout, schema) = request.join_as_it_is(endpoint)?;
        for argument in
            layout.arguments.iter_mut().filter(|argument| argument.location == Location::Path)
        {
            argument.is_also_in_body = ids.iter().any(|id| id == argument.wire_name());
        }
        Ok((layout, schema))
    }

    /// The body, if its fields can be arguments. `require(body)` keeps it whole.
    fn spread_body(&self, spec: &ToolSpec) -> Option<&ToolBody> {
        let body = self.body.as_ref().filter(|body| self.can_spread(body))?;
        let is_named = spec.required.iter().any(|name| name == BODY_ARGUMENT);
        (!is_named || body.document.root.object().field(BODY_ARGUMENT).is_some()).then_some(body)
    }

    fn join_as_it_is(&self, endpoint: &Endpoint) -> Result<(Layout, Document), Mistake> {
        let spread = self.spread_body(&endpoint.spec);
        let whole = if spread.is_some() { None } else { self.body.as_ref() };
        let mut sources: Vec<(Location, &Object)> = self
            .parameters
            .iter()
            .map(|(location, document)| (*location, document.root.object()))
            .collect();
        sources.extend(spread.map(|body| (Location::Body, body.document.root.object())));

        let mut joined = Joined::new(spread, &sources);
        if whole.is_some() {
            joined.taken.insert(BODY_ARGUMENT.to_owned());
        }
        let mut others = None;
        for (location, object) in sources {
            if object.is_declared_open() {
                let values = object.others().cloned().unwrap_or_else(Node::anything);
                joined.root.object_mut().additional = Some(values);
                others = Some(location);
            }
            joined.add_fields(location, object);
        }
        if let Some(body) = whole {
            joined.root.object_mut().put(
                BODY_ARGUMENT,
                Arc::clone(&body.document.root),
                !body.optional,
            );
            joined.arguments.push(Argument {
                published: BODY_ARGUMENT.into(),
                location: Location::Body,
                renamed_from: None,
                is_also_in_body: false,
            });
        }

        let Joined { root, mut arguments, .. } = joined;
        arguments.sort_by(|left, right| left.published.cmp(&right.published));
        let is_own_field = |argument: &Argument| {
            argument.location == Location::Body && argument.renamed_from.is_none()
        };
        let schema = match &self.body {
            Some(body) => body.document.with_root(root),
            None => Document::of(root),
        };
        let layout = Layout {
            is_body_alone: spread.is_some()
                && others != Some(Location::Query)
                && arguments.iter().all(is_own_field),
            arguments: arguments.into(),
            others,
            body: self
                .body
                .as_ref()
                .map(|body| body_layout(body, spread.is_some(), endpoint))
                .transpose()?,
        };
        Ok((layout, schema))
    }

    fn can_spread(&self, body: &ToolBody) -> bool {
        if !body.is_plain || body.optional {
            return false;
        }
        let (root, object) = (&body.document.root, body.document.root.object());
        let parameters = || self.parameters.iter().map(|(_, document)| document.root.object());
        let names = || parameters().flat_map(|fields| &fields.fields).map(|(name, _)| name);
        let query_is_open = parameters().any(Object::is_declared_open);
        let stands_alone = names().next().is_none() && !query_is_open;

        let is_open = object.is_declared_open();
        let is_map = is_open && object.fields.is_empty();
        // These would misjudge an object to which other arguments were added.
        let has_whole_object_rule = root.values.is_some()
            || object.names.is_some()
            || !object.patterned.is_empty()
            || root.bound(Bound::MinProperties).or(root.bound(Bound::MaxProperties)).is_some();
        let shares_a_name = names().any(|name| object.field(name).is_some());
        let is_ambiguous =
            shares_a_name || is_map || has_whole_object_rule || is_open && query_is_open;

        // Conditions name fields too, and would miss one that was renamed.
        let needs_renaming = object.fields.iter().any(|(name, _)| !is_portable_name(name));
        let has_conditions = root.is_combined() || root.has_conditions();
        (stands_alone || !is_ambiguous) && !(needs_renaming && has_conditions)
    }
}

fn body_layout(
    body: &ToolBody,
    is_spread: bool,
    endpoint: &Endpoint,
) -> Result<BodyLayout, Mistake> {
    let is_read_from_query =
        [Method::GET, Method::HEAD].contains(&endpoint.method) || endpoint.takes_members_in_query;
    Ok(BodyLayout {
        encoding: body.encoding,
        is_spread,
        is_untyped: !is_spread && body.encoding == Encoding::Json && body.is_untyped()?,
        tag: body.tag.clone().map(Box::new),
        goes_in_query: matches!(body.encoding, Encoding::Form(_)) && is_read_from_query,
    })
}

struct Joined<'a> {
    root: Node,
    arguments: Vec<Argument>,
    taken: HashSet<String>,
    /// A field whose own name is portable keeps it, so these are set aside from the start.
    wire_names: HashSet<&'a str>,
}

impl<'a> Joined<'a> {
    /// A body whose fields are spread brings its other rules along.
    fn new(spread: Option<&ToolBody>, sources: &[(Location, &'a Object)]) -> Self {
        let mut root =
            spread.map_or_else(Node::closed_object, |body| Node::clone(&body.document.root));
        root.description = None;
        root.notes.retain(|(keyword, _)| !["title", "default", "examples"].contains(&&**keyword));
        let object = root.object_mut();
        *object = Object {
            lists_fields: true,
            additional: Some(Node::nothing()),
            patterned: std::mem::take(&mut object.patterned),
            names: object.names.take(),
            dependent_required: std::mem::take(&mut object.dependent_required),
            is_map: sources.iter().any(|(_, source)| source.is_map),
            ..Object::default()
        };
        let wire_names =
            sources.iter().flat_map(|(_, source)| &source.fields).map(|(name, _)| name.as_str());
        Self {
            root,
            arguments: Vec::new(),
            taken: HashSet::new(),
            wire_names: wire_names.collect(),
        }
    }

    fn add_fields(&mut self, location: Location, source: &Object) {
        let mut renamed = HashMap::new();
        for (wire_name, field) in &source.fields {
            let published = self.free_name(location, wire_name);
            let mut field = Arc::clone(field);
            let is_renamed = published != *wire_name;
            if is_renamed {
                renamed.insert(wire_name, published.clone());
                // A header's or a cookie's description names it already.
                if !matches!(location, Location::Header | Location::Cookie)
                    && !field.admits_nothing()
                {
                    Arc::make_mut(&mut field)
                        .describe(&format!("Sent in the {} as `{wire_name}`.", location.name()));
                }
            }
            let renamed_from = is_renamed.then(|| wire_name.as_str().into());
            self.arguments.push(Argument {
                published: published.as_str().into(),
                location,
                renamed_from,
                is_also_in_body: false,
            });
            self.root.object_mut().fields.push((published.clone(), field));
            self.taken.insert(published);
        }
        let required = source.required.iter().map(|name| renamed.get(name).unwrap_or(name).clone());
        self.root.object_mut().required.extend(required);
    }

    fn free_name(&self, location: Location, wire_name: &str) -> String {
        let is_free = |name: &String| {
            !self.taken.contains(name)
                && (name == wire_name || !self.wire_names.contains(name.as_str()))
        };
        let plain = portable_name(wire_name);
        if is_free(&plain) {
            return plain;
        }
        let stem = portable_name(&format!("{}_{plain}", location.name()));
        let numbered = (2..).map(|number| format!("{stem:.56}_{number}"));
        [stem.clone()].into_iter().chain(numbered).find(is_free).unwrap_or(stem)
    }
}

/// Model providers take 1 to 64 of `A-Za-z0-9_.-` as an argument's name.
fn is_portable_name(name: &str) -> bool {
    (1..=64).contains(&name.len()) && name.chars().all(is_portable_letter)
}

fn is_portable_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "_.-".contains(letter)
}

fn portable_name(wire_name: &str) -> String {
    if is_portable_name(wire_name) {
        return wire_name.to_owned();
    }
    let words: Vec<&str> = wire_name
        .split(|letter| !is_portable_letter(letter))
        .filter(|word| !word.is_empty())
        .collect();
    let name = if words.is_empty() { "field".to_owned() } else { words.join("_") };
    format!("{name:.64}")
}
