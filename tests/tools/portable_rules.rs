//! What every published schema must obey, written without regard to how sezzlee gets there.

use serde_json::Value;

const FORBIDDEN: [&str; 10] =
    ["$ref", "$defs", "definitions", "$schema", "$id", "oneOf", "allOf", "not", "if", "const"];

#[track_caller]
pub fn assert_portable(schema: &Value) {
    if let Err(broken) = check(schema) {
        panic!("{broken}, in {schema}");
    }
}

pub fn check(root: &Value) -> Result<(), String> {
    jsonschema::draft202012::meta::validate(root)
        .map_err(|error| format!("not JSON Schema 2020-12: {error}"))?;
    if root["type"] != "object" || !root["properties"].is_object() || root.get("anyOf").is_some() {
        return Err("the root is not one object with `properties`".into());
    }
    check_node(root)
}

fn check_node(schema: &Value) -> Result<(), String> {
    let node = schema.as_object().ok_or("a boolean stands where a schema goes")?;
    let is_rust_format = |format: &str| {
        ["int", "uint", "float", "double"].iter().any(|stem| format.starts_with(stem))
    };
    let is_unknown =
        |name: &Value| schema["properties"].get(name.as_str().unwrap_or_default()).is_none();
    let rules = [
        (FORBIDDEN.iter().any(|keyword| node.contains_key(*keyword)), "a keyword is not portable"),
        (node.keys().any(|keyword| keyword.starts_with("x-sezzlee")), "an internal keyword shows"),
        (schema["type"].is_array(), "a node has several types"),
        (schema["type"] == "array" && !node.contains_key("items"), "an array has no `items`"),
        (node.contains_key("enum") && !node.contains_key("type"), "an enum has no type"),
        (schema["format"].as_str().is_some_and(is_rust_format), "a Rust number format shows"),
        (
            schema["required"].as_array().is_some_and(|names| names.iter().any(is_unknown)),
            "a required name is no property",
        ),
    ];
    if let Some((_, rule)) = rules.into_iter().find(|(is_broken, _)| *is_broken) {
        return Err(format!("{rule} at {schema}"));
    }
    let fields = schema["properties"].as_object().into_iter().flat_map(|fields| fields.values());
    let listed = ["anyOf", "prefixItems"]
        .into_iter()
        .filter_map(|keyword| schema[keyword].as_array())
        .flatten();
    let others = node.get("additionalProperties").filter(|others| **others != false);
    fields.chain(listed).chain(node.get("items")).chain(others).try_for_each(check_node)
}
