//! Exact schemas from Rust types.

use jsonschema::JsonType;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::{
    DEFINITION_PREFIX, Document, Node, Resolver, SchemaError, additional,
    alternatives::has_combinator, any_of, each_node_mut, properties, put_property, reference_to,
    types_of, walk::each_child_mut,
};
use crate::declare::SchemaFn;

const MAX_DEPTH: usize = 96;

/// What a serialiser need not obey, and what strict clients would hold a result to.
const VALIDATION_RULES: [&str; 16] = [
    "format",
    "pattern",
    "minLength",
    "maxLength",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minItems",
    "maxItems",
    "uniqueItems",
    "minProperties",
    "maxProperties",
    "contains",
    "default",
];

/// The schema of what a type deserialises from. Nothing is open that the type does not leave open.
pub(crate) fn of_input_type(of_type: SchemaFn) -> Result<Document, SchemaError> {
    generate(of_type, SchemaSettings::draft2020_12().for_deserialize(), tighten)
}

/// The schema of what a type serialises to.
pub(crate) fn of_output_type(of_type: SchemaFn) -> Result<Document, SchemaError> {
    generate(of_type, SchemaSettings::draft2020_12().for_serialize(), loosen)
}

fn generate(
    of_type: SchemaFn,
    settings: SchemaSettings,
    adjust: fn(&mut Node),
) -> Result<Document, SchemaError> {
    let mut generator = settings.into_generator();
    let mut root = of_type(&mut generator).to_value();
    let mut generated = generator.take_definitions(false);
    name_plainly(&mut root, &mut generated);

    let resolver = Resolver::new(&generated);
    let mut definitions = generated.clone();
    for schema in definitions.values_mut().chain([&mut root]) {
        spell_out(schema, &resolver, MAX_DEPTH)?;
        each_node_mut(schema, &mut |node| adjust(node));
    }
    Ok(Document { root, definitions })
}

/// schemars escapes a definition's name in references to it; a `Document` never needs to.
fn name_plainly(root: &mut Value, definitions: &mut Node) {
    let plain = |name: &str| name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let mut renamed = std::collections::HashMap::new();
    for (name, definition) in std::mem::take(definitions) {
        let mut new_name = plain(&name);
        while definitions.contains_key(&new_name) {
            new_name.push('_');
        }
        renamed.insert(name, reference_to(&new_name));
        definitions.insert(new_name, definition);
    }
    for schema in definitions.values_mut().chain([root]) {
        each_node_mut(schema, &mut |node| {
            let Some(reference) = node.get_mut("$ref") else { return };
            let escaped =
                reference.as_str().unwrap_or_default().trim_start_matches(DEFINITION_PREFIX);
            let name = percent_encoding::percent_decode_str(escaped).decode_utf8_lossy();
            if let Some(plain) = renamed.get(&name.replace("~1", "/").replace("~0", "~")) {
                *reference = plain.clone();
            }
        });
    }
}

/// Rewrites an object whose fields are spread over several schemas, as with `#[serde(flatten)]` or
/// a tagged newtype variant, as a union of whole objects. Only a whole object can be closed.
fn spell_out(schema: &mut Value, resolver: &Resolver<'_>, depth: usize) -> Result<(), SchemaError> {
    let depth = depth.checked_sub(1).ok_or(SchemaError::TooLarge)?;
    let is_spread = |node: &Node| {
        let has_fields = node.get("type").is_some_and(|kind| kind == "object")
            || node.contains_key("properties");
        has_combinator(node) && (has_fields || node.contains_key("allOf"))
    };
    if let Some(node) = schema.as_object_mut().filter(|node| is_spread(node)) {
        let description = node.remove("description");
        let whole = resolver.alternatives(schema)?.into_iter();
        *schema = any_of(whole.map(|alternative| alternative.node.into_owned().into()).collect());
        if let Some((node, description)) = schema.as_object_mut().zip(description) {
            node.insert("description".into(), description);
        }
    }
    let mut outcome = Ok(());
    if let Value::Object(node) = schema {
        each_child_mut(node, &mut |_, child| {
            if outcome.is_ok() {
                outcome = spell_out(child, resolver, depth);
            }
        });
    }
    outcome
}

fn tighten(node: &mut Node) {
    if node.contains_key("type")
        && types_of(node).contains(JsonType::Object)
        && !node.contains_key("patternProperties")
    {
        let others = additional(node).cloned().unwrap_or(false.into());
        node.remove("unevaluatedProperties");
        node.insert("additionalProperties".into(), others);
    }
    require_fields_whose_default_is_refused(node);
    if let Some((minimum, maximum)) =
        node.get("format").and_then(Value::as_str).and_then(integer_range)
    {
        node.entry("minimum").or_insert(minimum);
        node.entry("maximum").or_insert(maximum);
    }
}

/// `#[serde(default)]` beside a non-empty rule leaves a field that cannot really be left out.
fn require_fields_whose_default_is_refused(node: &mut Node) {
    let is_refused = |field: &Value| {
        let (rule, length) = match &field["default"] {
            Value::String(text) => ("minLength", text.chars().count()),
            Value::Array(items) => ("minItems", items.len()),
            _ => return false,
        };
        field[rule].as_u64().is_some_and(|minimum| minimum > length as u64)
    };
    let refused = properties(node).filter(|(_, field)| is_refused(field));
    for (name, mut field) in
        refused.map(|(name, field)| (name.clone(), field.clone())).collect::<Vec<_>>()
    {
        field.as_object_mut().map(|field| field.remove("default"));
        put_property(node, &name, field, true);
    }
}

/// The bounds that schemars leaves to a Rust number format.
pub(super) fn integer_range(format: &str) -> Option<(Value, Value)> {
    Some(match format {
        "int32" => (i32::MIN.into(), i32::MAX.into()),
        "uint32" => (0.into(), u32::MAX.into()),
        "int64" | "int" => (i64::MIN.into(), i64::MAX.into()),
        "uint64" | "uint" => (0.into(), u64::MAX.into()),
        _ => return None,
    })
}

fn loosen(node: &mut Node) {
    for rule in VALIDATION_RULES {
        node.remove(rule);
    }
    // Beyond its summary, a result type's doc comment is for its maintainers, and inlining repeats it.
    if let Some(Value::String(text)) = node.get_mut("description") {
        text.truncate(text.find("\n\n").unwrap_or(text.len()));
    }
    node.remove("unevaluatedProperties");
    if node.get("additionalProperties") == Some(&json!(false)) {
        node.remove("additionalProperties");
    }
    // Without their rules, branches may overlap.
    if let Some(branches) = node.remove("oneOf") {
        node.insert("anyOf".into(), branches);
    }
}
