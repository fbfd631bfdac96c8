//! Exact schemas from the JSON Schemas of family members, which are data and may be anything.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{
    DEFINITION_PREFIX, Document, Node, Resolver, SchemaError, each_node, each_node_mut,
    reference_to, referenced_name,
    walk::{applies_in_place, each_child},
};

const MAX_BYTES: usize = 256 * 1024;
const MAX_DEPTH: usize = 64;
const DIALECTS: [&str; 5] = ["draft-04", "draft-06", "draft-07", "2019-09", "2020-12"];

pub(crate) fn import(text: &str) -> Result<Document, SchemaError> {
    if text.len() > MAX_BYTES {
        return Err(invalid(format!("it has {} bytes, and the limit is {MAX_BYTES}", text.len())));
    }
    let mut root: Value = serde_json::from_str(text).map_err(|_| SchemaError::TooLarge)?;
    let Value::Object(node) = &mut root else {
        return Err(invalid("it is not a JSON object"));
    };
    if let Some(dialect) = node.remove("$schema")
        && !dialect.as_str().is_some_and(|uri| DIALECTS.iter().any(|known| uri.contains(known)))
    {
        return Err(invalid(format!(
            "its dialect {dialect} is not one of {}",
            DIALECTS.join(", ")
        )));
    }

    let mut document = gather_definitions(root)?;
    for schema in document.definitions.values_mut().chain([&mut document.root]) {
        each_node_mut(schema, &mut upgrade);
        jsonschema::draft202012::meta::validate(schema)
            .map_err(|error| invalid(format!("at `{}`, {error}", error.instance_path())))?;
        check_keywords(schema)?;
    }
    if !document.definitions.is_empty() {
        Inlining { document: &document, resolver: document.resolver(), open: Vec::new() }.measure(
            &document.root,
            0,
            MAX_DEPTH,
        )?;
    }
    Ok(document)
}

fn invalid(reason: impl Into<String>) -> SchemaError {
    SchemaError::Invalid(reason.into())
}

/// Makes a definition of everything that a reference leads to, whatever form the reference has.
fn gather_definitions(mut root: Value) -> Result<Document, SchemaError> {
    let mut has_references = false;
    each_node(&root, &mut |node| has_references |= node.contains_key("$ref"));
    let original = if has_references { root.clone() } else { Value::Null };
    let mut gatherer = Gatherer::new(&original);

    gatherer.redirect(&mut root)?;
    let mut definitions = Node::new();
    while let Some((name, target)) = gatherer.pending.pop() {
        gatherer.copies.charge(target)?;
        let mut definition = target.clone();
        gatherer.redirect(&mut definition)?;
        definitions.insert(name, definition);
    }
    Ok(Document { root, definitions })
}

struct Gatherer<'a> {
    original: &'a Value,
    /// The schemas that have an `$id` or an `$anchor`, by the reference that leads to them.
    labelled: HashMap<String, &'a Value>,
    /// The name given to each target, by its address in `original`.
    names: HashMap<*const Value, String>,
    pending: Vec<(String, &'a Value)>,
    copies: Resolver<'a>,
}

impl<'a> Gatherer<'a> {
    fn new(original: &'a Value) -> Self {
        let mut labelled = HashMap::new();
        let mut unvisited = vec![original];
        while let Some(schema) = unvisited.pop() {
            let Value::Object(node) = schema else { continue };
            let anchor = schema["$anchor"].as_str().map(|anchor| format!("#{anchor}"));
            let id = schema["$id"].as_str().map(|id| id.trim_end_matches('#').to_owned());
            labelled.extend(anchor.into_iter().chain(id).map(|label| (label, schema)));
            each_child(node, &mut |_, child| unvisited.push(child));
        }
        let copies = Resolver::new(&super::alternatives::ANYTHING);
        Self { original, labelled, names: HashMap::new(), pending: Vec::new(), copies }
    }

    fn redirect(&mut self, schema: &mut Value) -> Result<(), SchemaError> {
        let mut outcome = Ok(());
        // An anchor on a definition itself is harmless; below that, a copy could repeat it.
        let mut is_top = true;
        each_node_mut(schema, &mut |node| {
            let keeps_anchor = std::mem::take(&mut is_top);
            node.retain(|keyword, _| match keyword.as_str() {
                "$defs" | "definitions" | "$id" | "$schema" => false,
                "$anchor" => keeps_anchor,
                _ => true,
            });
            if let Some(reference) = node.get_mut("$ref") {
                match reference.as_str().and_then(|reference| self.name_for(reference)) {
                    Some(name) => *reference = reference_to(&name),
                    None => {
                        outcome = Err(invalid(format!(
                            "its reference {reference} leads to nothing inside it"
                        )))
                    }
                }
            }
        });
        outcome
    }

    fn name_for(&mut self, reference: &str) -> Option<String> {
        let target =
            self.resolve(reference).filter(|target| target.is_object() || target.is_boolean())?;
        let count = self.names.len();
        let name = self.names.entry(std::ptr::from_ref(target)).or_insert_with(|| {
            let own = reference.strip_prefix(DEFINITION_PREFIX);
            let own = own.filter(|name| {
                name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            });
            let name = own.map_or_else(|| format!("schema-{count}"), str::to_owned);
            self.pending.push((name.clone(), target));
            name
        });
        Some(name.clone())
    }

    fn resolve(&self, reference: &str) -> Option<&'a Value> {
        let (base, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let resource = if base.is_empty() { self.original } else { self.labelled.get(base)? };
        let pointer = percent_encoding::percent_decode_str(fragment).decode_utf8().ok()?;
        resource.pointer(&pointer).or_else(|| self.labelled.get(&format!("#{fragment}")).copied())
    }
}

/// Rewrites the keywords of earlier drafts, and OpenAPI's `nullable`, as 2020-12 spells them.
fn upgrade(node: &mut Node) {
    if node.get("items").is_some_and(Value::is_array) {
        let (prefix, rest) = (node.remove("items"), node.remove("additionalItems"));
        node.extend(prefix.map(|prefix| ("prefixItems".to_owned(), prefix)));
        node.extend(rest.map(|rest| ("items".to_owned(), rest)));
    }
    for (exclusive, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if node.get(exclusive).is_some_and(Value::is_boolean)
            && node.remove(exclusive) == Some(true.into())
            && let Some(limit) = node.remove(bound)
        {
            node.insert(exclusive.into(), limit);
        }
    }
    if let Some(Value::Object(dependencies)) = node.remove("dependencies") {
        for (name, rule) in dependencies {
            let keyword = if rule.is_array() { "dependentRequired" } else { "dependentSchemas" };
            if let Value::Object(rules) = node.entry(keyword).or_insert_with(|| json!({})) {
                rules.insert(name, rule);
            }
        }
    }
    if node.remove("nullable") == Some(true.into())
        && let Some(kind) = node.get_mut("type").filter(|kind| kind.is_string() && *kind != "null")
    {
        *kind = json!([kind.take(), "null"]);
    }
    // Only `hide` and `fill` may ask the server to write a field.
    node.remove(super::FILLS);
}

/// Checks what the meta-schema does not.
fn check_keywords(schema: &Value) -> Result<(), SchemaError> {
    let mut outcome = Ok(());
    each_node(schema, &mut |node| {
        let by_pattern = node.get("patternProperties").and_then(Value::as_object);
        let names = by_pattern.into_iter().flat_map(Node::keys).map(String::as_str);
        let mut patterns = names.chain(node.get("pattern").and_then(Value::as_str));
        if let Some(pattern) = patterns.find(|pattern| !super::validator::is_pattern(pattern)) {
            outcome = Err(invalid(format!(
                "its pattern {pattern:?} is not a regular expression, or is too large"
            )));
        }
        if node.contains_key("$dynamicRef") || node.contains_key("$recursiveRef") {
            outcome = Err(invalid("dynamic references are not supported; use `$ref`"));
        }
    });
    outcome
}

/// Measures a schema as if its references were inlined, which bounds the work of validating too.
struct Inlining<'a> {
    document: &'a Document,
    resolver: Resolver<'a>,
    /// The definitions being measured, each with how deep in the value it was entered.
    open: Vec<(&'a str, usize)>,
}

impl<'a> Inlining<'a> {
    fn measure(
        &mut self,
        schema: &'a Value,
        value_depth: usize,
        room: usize,
    ) -> Result<(), SchemaError> {
        let Value::Object(node) = schema else { return Ok(()) };
        let room = room.checked_sub(1).ok_or(SchemaError::TooLarge)?;
        self.resolver.spend(256)?;

        if let Some(name) = referenced_name(node) {
            match self.open.iter().find(|(open, _)| *open == name) {
                Some(&(_, entered_at)) if entered_at == value_depth => {
                    return Err(invalid("a reference leads back to itself"));
                }
                Some(_) => {}
                None => {
                    self.open.push((name, value_depth));
                    self.measure(&self.document.definitions[name], value_depth, room)?;
                    self.open.pop();
                }
            }
        }
        let mut outcome = Ok(());
        each_child(node, &mut |keyword, child| {
            if outcome.is_ok() {
                outcome = self.measure(
                    child,
                    value_depth + usize::from(!applies_in_place(keyword)),
                    room,
                );
            }
        });
        outcome
    }
}
