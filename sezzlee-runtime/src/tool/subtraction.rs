//! Taking `hide` and `fill` out of a request's schema, and making sure that they then hold.

use std::sync::Arc;

use jsonschema::JsonType;

use super::{ToolBody, flattened, locations::RequestSchema, untagged};
use crate::{
    errors::{DiagnosticCode::ArgumentUnresolved, Mistake},
    redact::is_same_word,
    schema::{self, Dialect, Document, FieldPaths, FillSlot, Node, Relation, Removal},
    spec::{Encoding, Location, MemberSource, Style, ToolSpec},
};

impl RequestSchema {
    /// Gives the names that no schema of this request has.
    pub(super) fn subtract(&mut self, spec: &ToolSpec) -> Result<Vec<String>, Mistake> {
        if let Some(body) = &self.body
            && !spec.unchecked_names
        {
            check_untagged(body, spec)?;
        }
        let mut unmatched = Vec::new();
        for (name, fill) in spec.subtracted() {
            if !self.subtract_one(name, fill, spec)? {
                unmatched.push(name.to_owned());
            }
        }
        if let Some(body) = &self.body {
            check_conditions(&body.document)?;
        }
        self.lift_nested_slots(spec)?;
        if !spec.unchecked_names {
            self.check_other_spellings(spec)?;
            if let Some(body) = &self.body {
                flattened::check_optional_parts(&body.document)?;
            }
        }
        Ok(unmatched)
    }

    /// Fails if the same field may still be sent: as `tenantId`, as `filter[tenant_id]`, or in XML.
    fn check_other_spellings(&self, spec: &ToolSpec) -> Result<(), Mistake> {
        let described = spec.interface().and_then(|interface| interface.body.as_ref());
        let mut fields: Vec<&str> =
            described.iter().flat_map(|body| &body.fields_in_text).map(String::as_str).collect();
        for (_, document) in self.documents() {
            document.each_node(|node| {
                fields.extend(node.object().fields.iter().map(|(name, _)| name.as_str()))
            });
        }
        for (name, _) in spec.subtracted() {
            let is_alike = |field: &&&str| {
                field
                    .trim_end_matches(['[', ']'])
                    .rsplit('[')
                    .next()
                    .is_some_and(|last| is_same_word(last, name))
            };
            if let Some(other) = fields.iter().find(is_alike) {
                let message = format!(
                    "`hide` or `fill` names `{name}`, and an agent could still send `{other}`. Name each wire name; a field \
                     inside XML cannot be. If it is another field, write `unchecked_names`"
                );
                return Err(Mistake::new(ArgumentUnresolved, message));
            }
        }
        Ok(())
    }

    /// A fill inside an object of the query is written as a parameter of its own: `filter[tenant]`.
    fn lift_nested_slots(&mut self, spec: &ToolSpec) -> Result<(), Mistake> {
        let Some(interface) = spec.interface() else { return Ok(()) };
        for (location, document) in &mut self.parameters {
            let object = Arc::make_mut(&mut document.root).object_mut();
            for (name, field) in &mut object.fields {
                let style = interface.parameter(*location, name).map(|parameter| parameter.style);
                if let (Some(style @ (Style::Deep | Style::Exploded)), false) =
                    (style, field.object().fills.is_empty())
                {
                    let slots = std::mem::take(&mut Arc::make_mut(field).object_mut().fills);
                    object.fills.extend(slots.into_iter().map(|slot| match style {
                        Style::Deep => FillSlot { name: format!("{name}[{}]", slot.name), ..slot },
                        _ => slot,
                    }));
                }
                if Document::of(Arc::clone(field)).any_node(|node| !node.object().fills.is_empty())
                {
                    let message = format!(
                        "`fill` cannot write into its parameter `{name}`; `hide` that, or fill all of it"
                    );
                    return Err(Mistake::new(ArgumentUnresolved, message));
                }
            }
        }
        Ok(())
    }

    /// Says whether any schema had the name.
    fn subtract_one(
        &mut self,
        name: &str,
        fill: Option<usize>,
        spec: &ToolSpec,
    ) -> Result<bool, Mistake> {
        let path = paths_of(name);
        let mut outcomes = Vec::new();
        for (location, document) in self.documents() {
            let mut rest = document.clone();
            let removal = schema::subtract(&mut rest, &path, path.start_in(location.name()), fill);
            outcomes.push((rest, removal));
        }
        let is_found = outcomes.iter().any(|(_, removal)| removal.found);
        // The server's names are refused by every tool, and otherwise touch only those that have them.
        if !is_found && spec.may_lack(name) {
            return Ok(false);
        }

        let body_is_open = self.body.as_ref().map_or(Ok(false), ToolBody::is_open)?;
        let mut open_locations = Vec::new();
        for ((location, document), (rest, mut removal)) in self.documents_mut().zip(outcomes) {
            let is_open = if location == Location::Body {
                body_is_open
            } else {
                document.root.object().is_declared_open()
            };
            let has_own_slot = rest.root.object().fills.iter().any(|slot| Some(slot.fill) == fill);
            let steps = steps_in(name, location);
            if is_open && steps.is_some() && !has_own_slot {
                open_locations.push(location);
            }
            removal.from_open_object |= is_open && steps.is_some_and(|steps| steps.len() == 1);
            check_removal(&removal, name, fill, location, spec)?;
            *document = rest;
        }
        if let Some(fill) = fill {
            for location in self.undeclared_locations(name, is_found, open_locations, spec) {
                self.add_slot(name, fill, location)?;
            }
        }
        Ok(is_found)
    }

    /// Where a fill is written though no schema there shows its field.
    fn undeclared_locations(
        &self,
        name: &str,
        is_found: bool,
        open_locations: Vec<Location>,
        spec: &ToolSpec,
    ) -> Vec<Location> {
        // A member's schema says what agents may send, not all that its dispatcher reads.
        let is_of_source = spec
            .family
            .as_ref()
            .is_some_and(|family| matches!(family.members, MemberSource::Named(_)));
        if spec.unchecked_names && !open_locations.is_empty() {
            open_locations
        } else if !is_found && (spec.unchecked_names || is_of_source && self.body.is_some()) {
            let default = if self.body.is_some() { Location::Body } else { Location::Query };
            let named = [Location::Query, Location::Body]
                .into_iter()
                .find(|location| name.starts_with(&format!("{}.", location.name())));
            vec![named.unwrap_or(default)]
        } else {
            Vec::new()
        }
    }

    /// Has the server write a fill that no schema shows, from the root of `location`.
    fn add_slot(&mut self, name: &str, fill: usize, location: Location) -> Result<(), Mistake> {
        let nowhere = || {
            let message = format!(
                "`fill` has nowhere to write `{name}`: its {} is not an object that can hold it",
                location.name()
            );
            Mistake::new(ArgumentUnresolved, message)
        };
        let steps = steps_in(name, location).ok_or_else(nowhere)?;
        let (document, can_nest) = match (location, &mut self.body) {
            (Location::Body, Some(body))
                if !matches!(body.encoding, Encoding::Text | Encoding::Bytes) =>
            {
                if !body.any_alternative(|node| node.types().contains(JsonType::Object))? {
                    return Err(nowhere());
                }
                (&mut body.document, body.encoding == Encoding::Json)
            }
            (Location::Body, _) => return Err(nowhere()),
            _ => (&mut self.parameters[location as usize].1, false),
        };
        // In a query or a form, a dot is part of the name.
        let joined = steps.join(".");
        let steps = if can_nest { steps } else { vec![joined.as_str()] };
        graft(Arc::make_mut(&mut document.root), &steps, fill);
        Ok(())
    }
}

fn paths_of(name: &str) -> FieldPaths {
    // The endpoint has checked that all of a tool's names together are short enough.
    FieldPaths::new([name]).unwrap_or_default()
}

/// The steps of `name` from the root of `location`, or `None` if it names another location.
fn steps_in(name: &str, location: Location) -> Option<Vec<&str>> {
    let steps: Vec<&str> = name.split('.').collect();
    let mut locations = Location::PARAMETERS.into_iter().chain([Location::Body]);
    match locations.find(|named| steps.len() > 1 && steps[0] == named.name()) {
        Some(named) => (named == location).then(|| steps[1..].to_vec()),
        None => Some(steps),
    }
}

fn graft(node: &mut Node, steps: &[&str], fill: usize) {
    let [first, rest @ ..] = steps else { return };
    let takes_any_field =
        node.object().others().is_none_or(|others| !others.admits_nothing()) && !node.is_combined();
    node.written_types = Some(JsonType::Object.into());
    let object = node.object_mut();
    if object.others().is_none() && takes_any_field {
        object.additional = Some(Node::anything());
    }
    if !rest.is_empty() && (takes_any_field || object.field(first).is_some()) {
        let mut field = object.field(first).map(|field| Node::clone(field)).unwrap_or_default();
        graft(&mut field, rest, fill);
        return object.put(first, field.into(), false);
    }
    let inner_names = rest.iter().map(|&name| name.to_owned()).collect();
    object.fills.push(FillSlot {
        name: (*first).to_owned(),
        inner_names,
        fill,
        schema: Node::anything(),
    });
}

fn check_removal(
    removal: &Removal,
    name: &str,
    fill: Option<usize>,
    location: Location,
    spec: &ToolSpec,
) -> Result<(), Mistake> {
    let (key, location) = (if fill.is_some() { "fill" } else { "hide" }, location.name());
    let problem = if removal.from_open_object && !spec.unchecked_names {
        format!(
            "`{key}` cannot keep `{name}` out of its {location}, which takes any field, under another spelling. Give that \
             a closed type; name the one location that is meant, as in \"path.{name}\"; or write `unchecked_names`"
        )
    } else if removal.was_required && fill.is_none() {
        format!(
            "`{name}` is hidden but its {location} requires it, so no call could work; use `fill`, or give it a default"
        )
    } else {
        return Ok(());
    };
    Err(Mistake::new(ArgumentUnresolved, problem))
}

fn check_untagged(body: &ToolBody, spec: &ToolSpec) -> Result<(), Mistake> {
    let is_of_rust_type = body.document.root.dialect == Dialect::Rust;
    if body.encoding != Encoding::Json || !is_of_rust_type {
        return Ok(());
    }
    let marked = with_slots(&body.document, spec);
    if marked.any_node(|node| !node.object().fills.is_empty()) {
        untagged::check(&marked)?;
    }
    Ok(())
}

/// A copy of a body in which hidden fields leave slots as filled ones do.
pub(super) fn with_slots(body: &Document, spec: &ToolSpec) -> Document {
    let mut marked = body.clone();
    for (name, fill) in spec.subtracted() {
        let path = paths_of(name);
        schema::subtract(
            &mut marked,
            &path,
            path.start_in(Location::Body.name()),
            fill.or(Some(FillSlot::HIDDEN)),
        );
    }
    marked
}

/// The server writes a fill by a value's shape, and does not work out which conditions hold.
fn check_conditions(body: &Document) -> Result<(), Mistake> {
    let slots_under = |node: &Node, wanted: &dyn Fn(Relation<'_>) -> bool| {
        let mut names = Vec::new();
        node.each_child(&mut |relation, child| {
            if wanted(relation) {
                let below = body.with_root(Arc::clone(child));
                below.each_node(|node| {
                    names.extend(node.object().fills.iter().map(|slot| slot.name.clone()))
                });
            }
        });
        names
    };
    let is_conditional =
        |relation: Relation<'_>| matches!(relation, Relation::Condition | Relation::SomeItem);
    let mut lost = None;
    body.each_node(|node| {
        for name in slots_under(node, &is_conditional) {
            let is_written_anyway = node.object().fills.iter().any(|slot| slot.name == name)
                || slots_under(node, &|relation| !is_conditional(relation)).contains(&name);
            if !is_written_anyway {
                lost = Some(name);
            }
        }
    });
    match lost {
        Some(name) => {
            let message = format!(
                "`fill` cannot write `{name}`, which its schema has only under a condition; declare it beside `if` too"
            );
            Err(Mistake::new(ArgumentUnresolved, message))
        }
        None => Ok(()),
    }
}
