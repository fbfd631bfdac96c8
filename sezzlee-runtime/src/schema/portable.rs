//! The form of a schema that clients and model providers accept.
//!
//! It may admit more than the exact schema, never less, except that it does not offer `null` where
//! leaving the field out says the same. A rule that it cannot hold is told in the description.

use std::{collections::HashSet, sync::Arc};

use jsonschema::{JsonType, JsonTypeSet};
use serde_json::{Number, Value};

use super::{
    Document, Node, Resolver, Schema, SchemaError,
    alternatives::{Alternative, shallow_weight, shared_description},
    format,
    generate::integer_range,
    node::{Bound, type_of_value},
    pattern,
};

const MAX_DEPTH: usize = 64;

/// Roughly how long a published schema may be. A longer one is cut where it nests too deeply.
const ARGUMENTS_BYTES: usize = 32 * 1024;
const RESULT_BYTES: usize = 16 * 1024;

/// How many objects deep it is then shown, in the order tried. Its own fields are always shown.
const SHOWN_DEPTHS: [usize; 6] = [MAX_DEPTH, 6, 4, 3, 2, 1];

const SHARED_NOTES: [&str; 4] = ["title", "default", "examples", "deprecated"];

/// What a schema is published for.
#[derive(Clone, Copy)]
pub(crate) enum Audience<'a> {
    /// For a model to write.
    Arguments {
        /// An optional field shows `null` only in and below these root fields.
        shows_null_under: &'a [&'a str],
        /// An annotation of the front end's own, which is published too.
        kept_note: Option<&'a str>,
    },
    /// For a client to check a result.
    Result,
}

impl Audience<'_> {
    fn is_shown(self, note: &str) -> bool {
        SHARED_NOTES.contains(&note)
            || matches!(self, Self::Arguments { kept_note: Some(kept), .. } if kept == note)
    }
}

pub(crate) fn portable(
    document: &Document,
    audience: Audience<'_>,
) -> Result<Document, SchemaError> {
    let mut outcome = Err(SchemaError::TooLarge);
    for shown_depth in SHOWN_DEPTHS {
        let bytes_left = match audience {
            _ if shown_depth == 1 => usize::MAX,
            Audience::Arguments { .. } => ARGUMENTS_BYTES,
            Audience::Result => RESULT_BYTES,
        };
        let mut inliner =
            Inliner { resolver: document.resolver(), audience, open: Vec::new(), bytes_left };
        outcome = inliner.root(&document.root, shown_depth);
        if outcome.is_ok() {
            break;
        }
    }
    outcome.map(Document::of)
}

struct Inliner<'a> {
    resolver: Resolver<'a>,
    audience: Audience<'a>,
    /// The definitions being inlined; meeting one of them again is a cycle.
    open: Vec<Arc<str>>,
    bytes_left: usize,
}

#[derive(Clone, Copy)]
struct Surroundings {
    shows_null: bool,
    shows_optional_nulls: bool,
    room: usize,
    /// How many more objects may show their fields, one inside another.
    shown_depth: usize,
}

impl Surroundings {
    /// The position of an item, or of a map's value.
    fn element(self) -> Self {
        Self { shows_null: true, ..self }
    }
}

impl Inliner<'_> {
    /// The root's own unions and conditions are left to the exact schema.
    fn root(&mut self, root: &Node, shown_depth: usize) -> Result<Node, SchemaError> {
        let mut out =
            Node { description: root.description.clone(), ..Node::of_types(JsonType::Object) };
        let shows_optional_nulls = matches!(self.audience, Audience::Result);
        let position =
            Surroundings { shows_null: true, shows_optional_nulls, room: MAX_DEPTH, shown_depth };
        self.object(root, position, &mut out)?;
        out.object_mut().lists_fields = true;
        Ok(out)
    }

    /// Gives `None` for a schema that admits nothing.
    fn schema(
        &mut self,
        schema: &Schema,
        mut position: Surroundings,
    ) -> Result<Option<Schema>, SchemaError> {
        position.room = position.room.checked_sub(1).ok_or(SchemaError::TooLarge)?;
        let alternatives = self.resolver.alternatives(schema)?;
        let mut options = Vec::new();
        for alternative in &alternatives {
            self.options(alternative, position, &mut options)?;
        }
        let is_null = |option: &Choice| option.node.written_types == Some(JsonType::Null.into());
        if !position.shows_null && !options.iter().all(is_null) {
            options.retain(|option| !is_null(option));
        }

        let annotated = match alternatives.as_slice() {
            [only] => &only.node,
            _ => schema,
        };
        let mut shared = Node { description: shared_description(&alternatives), ..Node::default() };
        for (keyword, note) in &annotated.notes {
            let is_unshown_null = !position.shows_null && **keyword == *"default" && note.is_null();
            if !self.audience.is_shown(keyword) || is_unshown_null {
                continue;
            }
            self.resolver.charge(note)?;
            shared.notes.push((keyword.clone(), note.clone()));
        }
        self.resolver.spend(shared.description.as_deref().map_or(0, str::len))?;
        let united = unite(options, shared);
        let own_nodes = united.iter().flat_map(|node| node.logic().any_of.iter().chain([node]));
        let bytes = own_nodes
            .map(|node| shallow_weight(node) + node.description.as_deref().map_or(0, str::len));
        self.bytes_left = self.bytes_left.checked_sub(bytes.sum()).ok_or(SchemaError::TooLarge)?;
        Ok(united)
    }

    /// Adds one option for each type of an alternative.
    fn options(
        &mut self,
        alternative: &Alternative,
        position: Surroundings,
        options: &mut Vec<Choice>,
    ) -> Result<(), SchemaError> {
        let node = &*alternative.node;
        let description = &alternative.own_description;
        self.resolver.spend(shallow_weight(node) + description.as_deref().map_or(0, str::len))?;
        let mut types = node.types();
        if types == JsonTypeSet::all() {
            if matches!(self.audience, Audience::Result) {
                options.push(Choice::new(Node::default(), description));
                return Ok(());
            }
            // Given `{}`, some clients send an object as a string.
            types = types.remove(JsonType::Integer);
        }
        let is_cut = alternative.via.iter().any(|name| self.open.contains(name));
        let already_open = self.open.len();
        self.open.extend(alternative.via.iter().cloned());

        let null = types.contains(JsonType::Null).then_some(JsonType::Null);
        for kind in types.remove(JsonType::Null).iter().chain(null) {
            let mut option = Choice::new(Node::of_types(kind), description);
            match kind {
                JsonType::Object if is_cut || position.shown_depth == 0 => {}
                JsonType::Array if is_cut => option.node.array_mut().items = Some(Node::anything()),
                JsonType::Object => self.object(node, position, &mut option.node)?,
                JsonType::Array => self.array(node, position, &mut option.node)?,
                JsonType::Null => {}
                _ => scalar(node, kind, &mut option),
            }
            if !option.node.values.as_ref().is_some_and(Vec::is_empty) {
                options.push(option);
            }
        }
        self.open.truncate(already_open);
        Ok(())
    }

    fn array(
        &mut self,
        node: &Node,
        position: Surroundings,
        out: &mut Node,
    ) -> Result<(), SchemaError> {
        let array = node.array();
        let mut prefix = Vec::new();
        for item in &array.prefix {
            prefix.push(self.schema(item, position.element())?.unwrap_or_else(Node::anything));
        }
        // Clients of earlier drafts apply `items` to the prefix too, so each stands there as well.
        let mut items = Vec::new();
        for item in array.prefix.iter().chain(&array.items) {
            items.extend(self.schema(item, position.element())?);
        }
        let is_unbounded = array.items.is_none()
            && node.bound(Bound::MaxItems).and_then(Number::as_u64) != Some(prefix.len() as u64);
        let items = if is_unbounded && prefix.is_empty() { None } else { distinct_union(items) };
        out.array_mut().items = Some(items.unwrap_or_else(Node::anything));
        out.array_mut().prefix = prefix;
        out.array_mut().is_unique = array.is_unique;
        copy_bounds(node, &[Bound::MinItems, Bound::MaxItems], out);
        Ok(())
    }

    fn object(
        &mut self,
        node: &Node,
        position: Surroundings,
        out: &mut Node,
    ) -> Result<(), SchemaError> {
        let position = Surroundings { shown_depth: position.shown_depth - 1, ..position };
        let object = node.object();
        let required: HashSet<&str> = object.required.iter().map(String::as_str).collect();
        let patched = match self.audience {
            Audience::Arguments { shows_null_under, .. } if position.room == MAX_DEPTH => {
                shows_null_under
            }
            _ => &[],
        };
        let mut fields = Vec::with_capacity(object.fields.len());
        for (name, field) in &object.fields {
            let shows_optional_nulls =
                position.shows_optional_nulls || patched.contains(&name.as_str());
            let shows_null =
                shows_optional_nulls || object.is_map || required.contains(name.as_str());
            let field =
                self.schema(field, Surroundings { shows_null, shows_optional_nulls, ..position })?;
            fields.extend(field.map(|field| (name.clone(), field)));
        }

        let published: HashSet<&String> = fields.iter().map(|(name, _)| name).collect();
        let required =
            object.required.iter().filter(|name| published.contains(name)).cloned().collect();
        let additional = match object.others() {
            Some(others) => self.others(node, others, position)?,
            None => None,
        };
        let is_closed = object.others().is_some_and(|others| others.admits_nothing());
        if object.lists_fields || is_closed || additional.is_some() {
            let out = out.object_mut();
            out.lists_fields = object.lists_fields || is_closed;
            (out.fields, out.required, out.additional) = (fields, required, additional);
        }
        copy_bounds(node, &[Bound::MinProperties, Bound::MaxProperties], out);
        Ok(())
    }

    /// What `additionalProperties` says. For any value it says nothing, as clients warn of `{}`.
    fn others(
        &mut self,
        node: &Node,
        others: &Schema,
        position: Surroundings,
    ) -> Result<Option<Schema>, SchemaError> {
        let mut options = Vec::new();
        for schema in node.object().patterned.iter().map(|(_, schema)| schema).chain([others]) {
            let alternatives = self.resolver.alternatives(schema)?;
            if alternatives.iter().any(|alternative| alternative.node.types() == JsonTypeSet::all())
            {
                return Ok(None);
            }
            options.extend(self.schema(schema, position.element())?);
        }
        Ok(Some(distinct_union(options).unwrap_or_else(Node::nothing)))
    }
}

/// One type that a value may have.
struct Choice {
    node: Node,
    /// What is said of this alternative alone.
    description: Option<Arc<str>>,
    /// The rules that can only be told.
    told: Vec<String>,
}

impl Choice {
    fn new(node: Node, description: &Option<Arc<str>>) -> Self {
        Self { node, description: description.clone(), told: Vec::new() }
    }
}

fn scalar(node: &Node, kind: JsonType, option: &mut Choice) {
    let out = &mut option.node;
    if let Some(values) = &node.values {
        let fits = |value: &&Value| type_of_value(value) == kind || JsonType::from(*value) == kind;
        out.values = Some(values.iter().filter(fits).cloned().collect());
    }
    match kind {
        JsonType::String => {
            match node.format.as_deref() {
                Some(name) if format::find(name).is_some_and(|format| format.is_portable) => {
                    out.format = Some(name.into());
                }
                other => option.told.extend(other.map(format::in_words)),
            }
            match node.pattern.as_deref() {
                Some(written) if pattern::is_portable(written, node.dialect) => {
                    out.pattern = Some(written.into())
                }
                other => option.told.extend(other.map(pattern::in_words)),
            }
            copy_bounds(node, &[Bound::MinLength, Bound::MaxLength], out);
            let about_content =
                node.notes.iter().filter(|(keyword, _)| keyword.starts_with("content"));
            out.notes.extend(about_content.cloned());
        }
        JsonType::Integer | JsonType::Number => number(node, option),
        _ => {}
    }
}

fn number(node: &Node, option: &mut Choice) {
    use Bound::{ExclusiveMaximum, ExclusiveMinimum, Maximum, Minimum, MultipleOf};

    let range = node.format.as_deref().and_then(integer_range);
    for (bound, limit) in &node.bounds {
        // The limits of a wide Rust integer tell a model nothing, except its sign.
        let is_of_the_type = range.as_ref().is_some_and(|(minimum, maximum)| match bound {
            Minimum => limit == minimum && minimum.as_u64() != Some(0),
            Maximum => limit == maximum,
            _ => false,
        });
        if is_of_the_type
            || ![Minimum, Maximum, ExclusiveMinimum, ExclusiveMaximum, MultipleOf].contains(bound)
        {
            continue;
        }
        if is_wide(limit) {
            option.told.push(format!("{}: {limit}", <&str>::from(bound)));
        } else {
            option.node.bounds.push((*bound, limit.clone()));
        }
    }
    if let Some(values) = option.node.values.take_if(|values| values.iter().any(holds_wide_integer))
    {
        option.told.push(format!("One of {}", Value::from(values)));
    }
}

/// Whether JavaScript would round it. Some providers refuse a schema that holds such a number.
fn is_wide(number: &Number) -> bool {
    number.as_f64().is_none_or(|size| size.abs() >= 2_f64.powi(53))
}

fn holds_wide_integer(value: &Value) -> bool {
    match value {
        Value::Number(number) => is_wide(number),
        Value::Array(items) => items.iter().any(holds_wide_integer),
        Value::Object(entries) => entries.values().any(holds_wide_integer),
        _ => false,
    }
}

fn copy_bounds(from: &Node, wanted: &[Bound], to: &mut Node) {
    let fits = |(bound, limit): &&(Bound, Number)| wanted.contains(bound) && !is_wide(limit);
    to.bounds.extend(from.bounds.iter().filter(fits).cloned());
}

fn distinct_union(mut options: Vec<Schema>) -> Option<Schema> {
    if options.len() > 1 {
        let mut seen = HashSet::new();
        options.retain(|option| seen.insert(Arc::clone(option)));
    }
    (!options.is_empty()).then(|| Node::any_of(options))
}

/// One schema for all the options, with the annotations that they share.
fn unite(options: Vec<Choice>, mut shared: Node) -> Option<Schema> {
    let common = shared.description.clone();
    let mut nodes: Vec<Node> = Vec::new();
    let mut lines: Vec<String> = Vec::new();
    for Choice { mut node, description, told } in options {
        if let Some(own) = description.as_deref().map(str::trim)
            && !own.is_empty()
            && description != common
        {
            match node.values.as_deref() {
                Some([value]) => lines.push(format!("{value}: {own}")),
                _ => node.description = Some(own.into()),
            }
        }
        lines.extend(told);
        // The variants of a unit enum arrive one by one when they have doc comments.
        match (nodes.last_mut(), &node.values) {
            (Some(last), Some(values)) if only_list_values(last, &node) => {
                last.values.get_or_insert_default().extend_from_slice(values);
            }
            _ => nodes.push(node),
        }
    }
    let wide_notes = shared.notes.extract_if(.., |(_, note)| holds_wide_integer(note));
    lines.extend(wide_notes.map(|(keyword, note)| format!("{keyword}: {note}")));
    if !lines.is_empty() {
        shared.describe(&lines.join("\n"));
    }

    let mut united = distinct_union(nodes.into_iter().map(Arc::new).collect())?;
    let node = Arc::make_mut(&mut united);
    node.description = shared.description.or(node.description.take());
    node.notes.extend(shared.notes);
    Some(united)
}

/// Whether both are lists of values of one type, and nothing more.
fn only_list_values(left: &Node, right: &Node) -> bool {
    let says_no_more = |node: &Node| {
        node.values.is_some()
            && (node.description.is_none() && node.format.is_none() && node.pattern.is_none())
            && (node.bounds.is_empty() && node.notes.is_empty())
    };
    left.written_types == right.written_types && says_no_more(left) && says_no_more(right)
}
