//! Visiting the subschemas of a schema, and nothing that only looks like one, such as a `default`.

use serde_json::Value;

use super::{Node, referenced_name};

enum Holds {
    /// One schema, or a list of them.
    Schemas,
    SchemasByName,
    Data,
}

fn holds(keyword: &str) -> Holds {
    match keyword {
        "items"
        | "prefixItems"
        | "additionalItems"
        | "unevaluatedItems"
        | "contains"
        | "additionalProperties"
        | "unevaluatedProperties"
        | "propertyNames"
        | "allOf"
        | "anyOf"
        | "oneOf"
        | "not"
        | "if"
        | "then"
        | "else"
        | "contentSchema" => Holds::Schemas,
        "properties" | "patternProperties" | "dependentSchemas" | "dependencies" | "$defs"
        | "definitions" => Holds::SchemasByName,
        _ => Holds::Data,
    }
}

/// Whether the subschemas under `keyword` describe the same value as their parent.
pub(super) fn applies_in_place(keyword: &str) -> bool {
    matches!(
        keyword,
        "allOf" | "anyOf" | "oneOf" | "not" | "if" | "then" | "else" | "dependentSchemas"
    )
}

/// Calls `visit` with each direct subschema and the keyword that it stands under.
pub(super) fn each_child<'a>(node: &'a Node, visit: &mut impl FnMut(&str, &'a Value)) {
    for (keyword, value) in node {
        match (holds(keyword), value) {
            (Holds::Schemas, Value::Array(list)) => {
                list.iter().for_each(|child| visit(keyword, child))
            }
            (Holds::Schemas, child) => visit(keyword, child),
            (Holds::SchemasByName, Value::Object(map)) => {
                map.values().for_each(|child| visit(keyword, child))
            }
            _ => {}
        }
    }
}

pub(super) fn each_child_mut(node: &mut Node, visit: &mut impl FnMut(&str, &mut Value)) {
    for (keyword, value) in node {
        match (holds(keyword), value) {
            (Holds::Schemas, Value::Array(list)) => {
                list.iter_mut().for_each(|child| visit(keyword, child))
            }
            (Holds::Schemas, child) => visit(keyword, child),
            (Holds::SchemasByName, Value::Object(map)) => {
                map.values_mut().for_each(|child| visit(keyword, child))
            }
            _ => {}
        }
    }
}

/// Calls `visit` with `schema` and each schema inside it, parents first.
pub(crate) fn each_node<'a>(schema: &'a Value, visit: &mut impl FnMut(&'a Node)) {
    if let Value::Object(node) = schema {
        visit(node);
        each_child(node, &mut |_, child| each_node(child, visit));
    }
}

pub(crate) fn each_node_mut(schema: &mut Value, visit: &mut impl FnMut(&mut Node)) {
    if let Value::Object(node) = schema {
        visit(node);
        each_child_mut(node, &mut |_, child| each_node_mut(child, visit));
    }
}

/// The names of the definitions that `schema` refers to.
pub(super) fn references(schema: &Value) -> Vec<String> {
    let mut names = Vec::new();
    each_node(schema, &mut |node| names.extend(referenced_name(node).map(str::to_owned)));
    names
}
