//! Exact schemas from Rust types.

use std::{collections::HashMap, sync::Arc};

use jsonschema::JsonType;
use schemars::{SchemaGenerator, generate::SchemaSettings};
use serde_json::{Number, Value};

use super::{
    Definitions, Dialect, Document, Node, Resolver, Schema, SchemaError,
    node::Bound,
    read::{Keywords, References, SchemaReader},
};
use crate::json::name_of_step;

/// `SchemaGenerator::subschema_for::<T>`
pub type SchemaFn = fn(&mut SchemaGenerator) -> schemars::Schema;

const MAX_DEPTH: usize = 96;

/// The schema of what a type deserialises from. Nothing is open that the type does not leave open.
pub(crate) fn of_input_type(of_type: SchemaFn) -> Result<Document, SchemaError> {
    let mut document = generate(of_type, SchemaSettings::draft2020_12().for_deserialize())?;
    document.edit_nodes(tighten);
    Ok(document)
}

/// The schema of what a type serialises to.
pub(crate) fn of_output_type(of_type: SchemaFn) -> Result<Document, SchemaError> {
    let mut settings = SchemaSettings::draft2020_12().for_serialize();
    // A result's patterns are never applied, so one that cannot compile does no harm.
    settings.transforms.push(Box::new(schemars::transform::RecursiveTransform(
        |schema: &mut schemars::Schema| _ = schema.remove("pattern"),
    )));
    let mut document = generate(of_type, settings)?;
    document.edit_nodes(loosen);
    Ok(document)
}

fn generate(of_type: SchemaFn, settings: SchemaSettings) -> Result<Document, SchemaError> {
    let mut generator = settings.into_generator();
    let mut root = of_type(&mut generator);
    generator.transforms_mut().for_each(|transform| transform.transform(&mut root));
    let generated = generator.take_definitions(true);

    let mut names = PlainNames::of(&generated);
    let plain_names: Vec<Arc<str>> =
        generated.keys().map(|name| Arc::clone(&names.0[name])).collect();
    let mut reader = SchemaReader {
        dialect: Dialect::Rust,
        ignores_beside_reference: false,
        is_of_openapi: false,
        references: &mut names,
    };
    let mut root = reader.schema(root.as_value())?;
    let mut definitions = Definitions::new();
    for (name, definition) in plain_names.into_iter().zip(generated.values()) {
        let mut definition = reader.schema(definition)?;
        mark_maps(Arc::make_mut(&mut definition), true);
        definitions.insert(name, definition);
    }
    mark_maps(Arc::make_mut(&mut root), false);

    let as_generated = definitions.clone();
    let resolver = Resolver::new(&as_generated);
    for schema in definitions.values_mut().chain([&mut root]) {
        spell_out(schema, &resolver, MAX_DEPTH)?;
    }
    Ok(Document { root, definitions: Arc::new(definitions) })
}

/// schemars escapes a definition's name in references to it; a [`Document`] never needs to.
struct PlainNames(HashMap<String, Arc<str>>);

impl PlainNames {
    fn of(definitions: &Keywords) -> Self {
        let mut taken = std::collections::HashSet::new();
        let mut names = HashMap::new();
        for name in definitions.keys() {
            let mut plain = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
            while !taken.insert(plain.clone()) {
                plain.push('_');
            }
            names.insert(name.clone(), plain.into());
        }
        Self(names)
    }
}

impl References<'_> for PlainNames {
    fn name_of_target(&mut self, _: &Keywords, reference: &str) -> Option<Arc<str>> {
        let escaped = reference.strip_prefix("#/$defs/")?;
        let name = percent_encoding::percent_decode_str(escaped).decode_utf8_lossy();
        self.0.get(&name_of_step(&name)).cloned()
    }
}

/// schemars writes a map whose keys are an enum as a closed object with one optional field for
/// each key, all alike. A struct has a name, and its optional fields have a default or take `null`.
fn mark_maps(node: &mut Node, has_name: bool) {
    let object = node.object();
    if let Some((_, first)) = object.fields.first() {
        let is_option = first.types().contains(JsonType::Null) && first.written_types.is_some()
            || !first.logic().any_of.is_empty();
        let is_map = object.additional.as_ref().is_some_and(|others| others.admits_nothing())
            && object.required.is_empty()
            && object.fields.iter().all(|(_, field)| field == first)
            && first.note("default").is_none()
            && first.description.is_none()
            && !(has_name && is_option);
        node.object_mut().is_map = is_map;
    }
    node.each_child_mut(&mut |_, child| {
        if !child.is_leaf() {
            mark_maps(Arc::make_mut(child), false);
        }
    });
}

/// Rewrites an object whose fields are spread over several schemas, as with `#[serde(flatten)]` or
/// a tagged newtype variant, as a union of whole objects. Only a whole object can be closed.
fn spell_out(schema: &mut Schema, resolver: &Resolver<'_>, room: usize) -> Result<(), SchemaError> {
    let room = room.checked_sub(1).ok_or(SchemaError::TooLarge)?;
    let has_fields =
        schema.written_types == Some(JsonType::Object.into()) || schema.object().lists_fields;
    if schema.is_combined() && (has_fields || !schema.logic().all_of.is_empty()) {
        let is_tagged = !resolver.has_untagged_union(schema)?;
        let description = Arc::make_mut(schema).description.take();
        let whole = resolver.alternatives(schema)?;
        *schema = Node::any_of(whole.into_iter().map(|alternative| alternative.node).collect());
        let node = Arc::make_mut(schema);
        node.dialect = Dialect::Rust;
        node.description = description.or(node.description.take());
        if node.is_combined() {
            node.logic_mut().is_tagged = is_tagged;
        }
    }
    let mut outcome = Ok(());
    if !schema.admits_nothing() {
        Arc::make_mut(schema).each_child_mut(&mut |_, child| {
            if outcome.is_ok() {
                outcome = spell_out(child, resolver, room);
            }
        });
    }
    outcome
}

fn tighten(node: &mut Node) {
    let is_object = node.written_types.is_some_and(|types| types.contains(JsonType::Object));
    if is_object && node.object().patterned.is_empty() {
        let object = node.object_mut();
        object.skips_unknown = object.others().is_none();
        object.additional = Some(object.others().cloned().unwrap_or_else(Node::nothing));
        object.unevaluated = None;
    }
    require_fields_whose_default_is_refused(node);
    if let Some((minimum, maximum)) = node.format.as_deref().and_then(integer_range) {
        for (bound, limit) in [(Bound::Minimum, minimum), (Bound::Maximum, maximum)] {
            if node.bound(bound).is_none() {
                node.bounds.push((bound, limit));
            }
        }
    }
}

/// `#[serde(default)]` beside a non-empty rule leaves a field that cannot really be left out.
fn require_fields_whose_default_is_refused(node: &mut Node) {
    let is_refused = |field: &Node| {
        let (rule, length) = match field.note("default") {
            Some(Value::String(text)) => (Bound::MinLength, text.chars().count()),
            Some(Value::Array(items)) => (Bound::MinItems, items.len()),
            _ => return false,
        };
        field.bound(rule).and_then(Number::as_u64).is_some_and(|minimum| minimum > length as u64)
    };
    let refused = node.object().fields.iter().filter(|(_, field)| is_refused(field));
    for (name, mut field) in refused.cloned().collect::<Vec<_>>() {
        Arc::make_mut(&mut field).remove_note("default");
        node.object_mut().put(&name, field, true);
    }
}

/// The bounds that schemars leaves to a Rust number format.
pub(super) fn integer_range(format: &str) -> Option<(Number, Number)> {
    Some(match format {
        "int32" => (i32::MIN.into(), i32::MAX.into()),
        "uint32" => (0.into(), u32::MAX.into()),
        "int64" | "int" => (i64::MIN.into(), i64::MAX.into()),
        "uint64" | "uint" => (0.into(), u64::MAX.into()),
        _ => return None,
    })
}

/// Drops what a serialiser need not obey, and what strict clients would hold a result to.
pub(super) fn loosen(node: &mut Node) {
    // serde_json writes an infinite float, or NaN, as `null`.
    if matches!(node.format.as_deref(), Some("float" | "double")) {
        node.written_types = node.written_types.map(|types| types.insert(JsonType::Null));
    }
    node.format.take_if(|format| !super::results::is_narrow(format));
    node.bounds.clear();
    node.remove_note("default");
    // Beyond its summary, a result type's doc comment is for its maintainers, and inlining repeats it.
    if let Some((summary, _)) = node.description.as_ref().and_then(|text| text.split_once("\n\n")) {
        node.description = Some(summary.into());
    }
    if let Some(array) = &mut node.array {
        (array.contains, array.is_unique) = (None, false);
    }
    if let Some(object) = &mut node.object {
        object.unevaluated = None;
        object.additional.take_if(|others| others.admits_nothing());
    }
    // Without their rules, branches may overlap.
    if let Some(logic) = &mut node.logic
        && !logic.one_of.is_empty()
    {
        logic.any_of = std::mem::take(&mut logic.one_of);
    }
}
