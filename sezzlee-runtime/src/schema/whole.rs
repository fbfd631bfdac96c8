//! Making an OpenAPI schema exact for requests, or for results.
//!
//! An object that lists its fields is closed, and only a whole object can be. So an object whose
//! fields are spread over `allOf`, a reference and a union becomes a union of whole objects.

use std::{collections::HashMap, sync::Arc};

use jsonschema::JsonType;
use serde_json::Value;

use super::{
    Components, Definitions, Document, Node, Relation, Resolver, Schema, SchemaError,
    alternatives::Alternative, generate::loosen, node::Discriminator,
};

/// How often merging may give a field that must itself be merged. Recursive types never stop.
const MAX_GENERATIONS: usize = 24;
const MAX_MERGED_DEFINITIONS: usize = 100_000;
/// A parent with more subtypes than this stays open rather than listing them.
const MAX_SUBTYPES: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Request,
    Response,
}

/// The definitions of one document, in one direction.
pub(crate) struct Wholes {
    direction: Direction,
    definitions: Arc<Definitions>,
    broken: HashMap<Arc<str>, SchemaError>,
    /// An inline schema that needs merging gets a name, which is what ends recursion.
    merged: HashMap<Schema, Arc<str>>,
    pending: Vec<PendingDefinition>,
    /// Whether any result so far has a `writeOnly` field.
    pub(crate) has_write_only: bool,
}

struct PendingDefinition {
    name: Arc<str>,
    schema: Schema,
    generation: usize,
}

impl Wholes {
    pub(crate) fn new(direction: Direction) -> Self {
        Self {
            direction,
            definitions: Arc::default(),
            broken: HashMap::new(),
            merged: HashMap::new(),
            pending: Vec::new(),
            has_write_only: false,
        }
    }

    pub(crate) fn of(
        &mut self,
        schema: &Schema,
        read: &Components<'_>,
    ) -> Result<Schema, SchemaError> {
        let root = Pass { wholes: self, read, generation: 0 }.definition(schema, None);
        while let Some(PendingDefinition { name, schema, generation }) = self.pending.pop() {
            let whole = match read.broken.get(&name) {
                Some(error) => Err(error.clone()),
                None => Pass { wholes: self, read, generation }.definition(&schema, Some(&name)),
            };
            match whole {
                Ok(whole) => _ = Arc::make_mut(&mut self.definitions).insert(name, whole),
                Err(error) => _ = self.broken.insert(name, error),
            }
        }
        let root = root?;
        if !self.broken.is_empty() {
            let document = self.document(Arc::clone(&root));
            if let Some(error) =
                document.used_definitions().keys().find_map(|name| self.broken.get(*name))
            {
                return Err(error.clone());
            }
        }
        Ok(root)
    }

    pub(crate) fn resolver(&self) -> Resolver<'_> {
        Resolver::new(&self.definitions)
    }

    /// Keep one only after the last call of [`of`](Self::of), so that all share the definitions.
    pub(crate) fn document(&self, root: Schema) -> Document {
        Document { root, definitions: Arc::clone(&self.definitions) }
    }

    fn queue(&mut self, name: &Arc<str>, schema: &Schema, generation: usize) {
        if !self.definitions.contains_key(name) {
            Arc::make_mut(&mut self.definitions).insert(Arc::clone(name), Node::anything());
            self.pending.push(PendingDefinition {
                name: Arc::clone(name),
                schema: Arc::clone(schema),
                generation,
            });
        }
    }
}

/// The work on one definition.
struct Pass<'a> {
    wholes: &'a mut Wholes,
    read: &'a Components<'a>,
    generation: usize,
}

impl Pass<'_> {
    fn definition(
        &mut self,
        schema: &Schema,
        name: Option<&Arc<str>>,
    ) -> Result<Schema, SchemaError> {
        let resolver = Resolver::new(&self.read.definitions);
        let name = name.filter(|name| self.read.definitions.contains_key(*name));
        let leads_back_to_itself =
            name.is_some_and(|name| resolver.leads_in_place_to(schema, name));
        if leads_back_to_itself || needs_merging(schema) {
            self.merge(schema, name)
        } else {
            self.inline(schema)
        }
    }

    fn inline(&mut self, schema: &Schema) -> Result<Schema, SchemaError> {
        if schema.is_leaf() && self.is_exact_leaf(schema) {
            return Ok(Arc::clone(schema));
        }
        if needs_merging(schema) {
            return self.reference_to_merged(schema);
        }
        let mut node = Node::clone(schema);
        if !is_only_a_choice(&node) {
            return self.plain(node);
        }
        if let Some(name) = node.logic().reference.clone() {
            self.refer_to(&name);
        }
        // Closed branches seldom overlap, and where they do, the API takes the first that fits.
        let logic = node.logic_mut();
        logic.any_of.append(&mut logic.one_of);
        for part in logic.all_of.iter_mut().chain(&mut logic.any_of) {
            *part = self.inline(part)?;
        }
        Ok(self.in_direction(node))
    }

    fn is_exact_leaf(&self, leaf: &Node) -> bool {
        let is_object = leaf.written_types.is_some_and(|types| types.contains(JsonType::Object));
        leaf.admits_nothing() || self.wholes.direction == Direction::Request && !is_object
    }

    fn refer_to(&mut self, name: &Arc<str>) {
        if let Some(definition) = self.read.definitions.get(name) {
            self.wholes.queue(name, definition, 0);
        }
    }

    fn reference_to_merged(&mut self, schema: &Schema) -> Result<Schema, SchemaError> {
        let count = self.wholes.merged.len();
        if self.generation >= MAX_GENERATIONS || count >= MAX_MERGED_DEFINITIONS {
            return Err(SchemaError::TooLarge);
        }
        let name = self
            .wholes
            .merged
            .entry(Arc::clone(schema))
            .or_insert_with(|| format!("merged.{count}").into());
        let name = Arc::clone(name);
        self.wholes.queue(&name, schema, self.generation + 1);
        Ok(Node::reference_to(name).into())
    }

    fn merge(&mut self, schema: &Schema, name: Option<&Arc<str>>) -> Result<Schema, SchemaError> {
        let resolver = Resolver::new(&self.read.definitions);
        let discriminator = schema.logic().discriminator.as_deref();
        let mut shared = Node::clone(schema);
        let (description, notes) = (shared.description.take(), std::mem::take(&mut shared.notes));
        if let Some(subtypes) = subtypes(schema) {
            shared = Node::default();
            shared.logic_mut().any_of = subtypes;
        } else if let Some(name) = name {
            // Entered by its name, it is not entered again from a parent or a subtype.
            shared = Node::reference_to(Arc::clone(name));
        }
        let mut options = Vec::new();
        for Alternative { node, via, own_description } in resolver.alternatives(&shared.into())? {
            if let Some(error) = via.iter().find_map(|name| self.read.broken.get(name)) {
                return Err(error.clone());
            }
            let own_description = own_description.filter(|own| Some(own) != description.as_ref());
            let mut node = Node { description: own_description, ..Arc::unwrap_or_clone(node) };
            if let Some(logic) = &mut node.logic {
                logic.discriminator = None;
            }
            if let Some(discriminator) = discriminator {
                set_tag(&mut node, discriminator, &via, &resolver)?;
                if has_unlisted_subtypes(schema) {
                    node.object_mut().additional.get_or_insert_with(Node::anything);
                }
            }
            options.push(self.plain(node)?);
        }
        let mut union = Node::any_of(options);
        if !union.admits_nothing() {
            let node = Arc::make_mut(&mut union);
            node.description = description.or(node.description.take());
            node.notes.retain(|(keyword, _)| notes.iter().all(|(own, _)| own != keyword));
            node.notes.extend(notes);
        }
        Ok(union)
    }

    /// For a node whose parts, if it has any, name no field of their own.
    fn plain(&mut self, mut node: Node) -> Result<Schema, SchemaError> {
        if node.written_types.is_none() && !node.object().fields.is_empty() {
            node.written_types = Some(JsonType::Object.into());
        }
        if self.wholes.direction == Direction::Request {
            close(&mut node);
        }
        self.leave_out_other_direction(&mut node);
        let mut outcome = Ok(());
        node.each_child_mut(&mut |relation, child| match relation {
            _ if outcome.is_err() => {}
            // These only add rules to a value that the node describes, and so must stay open.
            Relation::Part | Relation::Condition | Relation::SomeItem => {
                outcome =
                    Resolver::new(&self.read.definitions).inlined(child).map(|open| *child = open);
            }
            _ => outcome = self.inline(child).map(|whole| *child = whole),
        });
        outcome.map(|()| self.in_direction(node))
    }

    /// A request loses its `readOnly` fields. A result keeps its `writeOnly` ones, marked and
    /// optional, so that they can be hidden by name.
    fn leave_out_other_direction(&mut self, node: &mut Node) {
        let is_request = self.wholes.direction == Direction::Request;
        let flag = if is_request { "readOnly" } else { "writeOnly" };
        let fields = node.object().fields.iter();
        let flagged = fields.filter(|(_, field)| has_flag(field, flag, &self.read.definitions, 8));
        for name in flagged.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
            node.each_child_mut(&mut |relation, part| {
                if relation == Relation::Part && part.object().requires(&name) {
                    Arc::make_mut(part).object_mut().take(&name);
                }
            });
            let object = node.object_mut();
            object.take(&name);
            if !is_request {
                self.wholes.has_write_only = true;
                let mut marked = Node::default();
                marked.set_note(flag, true.into());
                object.put(&name, marked.into(), false);
            } else if object.is_declared_open() {
                object.put(&name, Node::nothing(), false);
            }
        }
    }

    fn in_direction(&self, mut node: Node) -> Schema {
        if self.wholes.direction == Direction::Response {
            node.pattern = None;
            node.remove_note("examples");
            loosen(&mut node);
        }
        node.into()
    }
}

fn needs_merging(node: &Node) -> bool {
    node.logic().discriminator.is_some()
        || node.is_combined() && !is_only_a_choice(node) && !only_demands(node)
}

/// Whether it is one reference or one union, and says nothing of fields or items itself.
fn is_only_a_choice(node: &Node) -> bool {
    let logic = node.logic();
    let unions = [&logic.any_of, &logic.one_of].into_iter().filter(|union| !union.is_empty());
    let parts = unions.count() + logic.all_of.len() + usize::from(logic.reference.is_some());
    parts == 1 && node.object.is_none() && node.array.is_none() && !node.has_conditions()
}

/// Whether its parts only say which of its fields must be sent, as `oneOf: [{required: ..}]` does.
fn only_demands(node: &Node) -> bool {
    let mut names_no_field = node.reference().is_none();
    node.each_child(&mut |relation, part| {
        if relation == Relation::Part {
            part.each_node(&mut |inner| {
                names_no_field &= inner.reference().is_none()
                    && inner.object().fields.is_empty()
                    && inner.array.is_none()
            });
        }
    });
    names_no_field
}

fn close(node: &mut Node) {
    let mut elsewhere = Vec::new();
    let mut has_conditional_fields = false;
    node.each_child(&mut |relation, part| {
        if matches!(relation, Relation::Part | Relation::Condition) {
            let object = part.object();
            if relation == Relation::Part {
                elsewhere.extend_from_slice(&object.required);
            }
            has_conditional_fields |= part.reference().is_some()
                || object.fields.iter().any(|(name, _)| node.object().field(name).is_none());
        }
    });
    if !node.written_types.is_some_and(|types| types.contains(JsonType::Object)) {
        return;
    }
    let object = node.object_mut();
    let is_closed = !object.fields.is_empty() && !has_conditional_fields;
    let others = object.additional.take().or(object.unevaluated.take());
    let others = others.unwrap_or_else(if is_closed { Node::nothing } else { Node::anything });
    // A name that is demanded is a field, whether or not it is listed.
    for name in object.required.clone().into_iter().chain(elsewhere) {
        if object.field(&name).is_none() {
            object.put(
                &name,
                if others.admits_nothing() { Node::anything() } else { Arc::clone(&others) },
                false,
            );
        }
    }
    object.additional = Some(others);
}

fn has_flag(field: &Node, flag: &str, definitions: &Definitions, room: usize) -> bool {
    if let Some(written) = field.note(flag) {
        return *written == Value::Bool(true);
    }
    let logic = field.logic();
    let target = field.reference().and_then(|name| definitions.get(name));
    let mut same_value = target.into_iter().chain(&logic.all_of).chain(only_branch_but_null(field));
    room > 0 && same_value.any(|inner| has_flag(inner, flag, definitions, room - 1))
}

fn only_branch_but_null(node: &Node) -> Option<&Schema> {
    let branches = node.logic().any_of.iter().chain(&node.logic().one_of);
    let mut others = branches.filter(|branch| branch.types() != JsonType::Null.into());
    match (others.next(), others.next()) {
        (only, None) => only,
        _ => None,
    }
}

/// A discriminator without a union stands on a parent, whose subtypes extend it with `allOf`.
fn parent_of(node: &Node) -> Option<&Discriminator> {
    let logic = node.logic();
    if logic.any_of.is_empty() && logic.one_of.is_empty() {
        logic.discriminator.as_deref()
    } else {
        None
    }
}

fn subtypes(node: &Node) -> Option<Vec<Schema>> {
    let tags = &parent_of(node)?.tags;
    let mut names: Vec<&Arc<str>> = tags.iter().map(|(_, name)| name).collect();
    names.sort();
    names.dedup();
    let reference = |name: &Arc<str>| Schema::from(Node::reference_to(Arc::clone(name)));
    (1..=MAX_SUBTYPES).contains(&names.len()).then(|| names.into_iter().map(reference).collect())
}

fn has_unlisted_subtypes(node: &Node) -> bool {
    parent_of(node).is_some() && subtypes(node).is_none()
}

/// Narrows a branch's tag to the values that select it, unless the branch says otherwise itself.
fn set_tag(
    branch: &mut Node,
    Discriminator { field, tags }: &Discriminator,
    via: &[Arc<str>],
    resolver: &Resolver<'_>,
) -> Result<(), SchemaError> {
    // The outermost definition comes last, and is the most specific.
    let is_mapped = |name: &&Arc<str>| tags.iter().any(|(_, target)| target == *name);
    let Some(own) = via.iter().rfind(is_mapped) else { return Ok(()) };
    let selecting = tags.iter().filter(|(_, target)| target == own);
    let mut values: Vec<Value> = selecting.map(|(tag, _)| tag.as_str().into()).collect();

    let mut tag = Node::of_types(JsonType::String);
    if let Some(written) = branch.object().field(field) {
        let alternatives = resolver.alternatives(written)?;
        let admits = |value: &Value| {
            alternatives.iter().any(|Alternative { node, .. }| {
                node.types().contains(JsonType::String)
                    && node.values.as_ref().is_none_or(|own| own.contains(value))
            })
        };
        values.retain(admits);
        tag.description.clone_from(&written.description);
    }
    if !values.is_empty() {
        tag.values = Some(values);
        branch.object_mut().put(field, tag.into(), true);
    }
    Ok(())
}
