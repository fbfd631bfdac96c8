//! A Rust type as a form: the flat schema that clients can draw, and the check of what comes back.

use std::collections::BTreeMap;

use schemars::{JsonSchema, SchemaGenerator, generate::SchemaSettings};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json, value::RawValue};

use crate::{
    arguments::{Allowance, Checker},
    errors::Failure,
    limits::Effort,
    schema,
};

const FORMATS: [&str; 4] = ["email", "uri", "date", "date-time"];

/// What clients know of a field. The rest of its schema is still checked.
const KEYWORDS: [&str; 10] = [
    "title",
    "description",
    "default",
    "minLength",
    "maxLength",
    "minimum",
    "maximum",
    "minItems",
    "maxItems",
    "enumNames",
];

pub(crate) struct Form {
    fields: Map<String, Value>,
    required: Vec<String>,
    checker: Checker,
}

impl Form {
    /// The error says why `T` cannot be a form.
    pub(crate) fn of<T: JsonSchema>() -> Result<Self, String> {
        let settings = SchemaSettings::draft2020_12().with(|all| all.inline_subschemas = true);
        let root = settings.into_generator().into_root_schema_for::<T>().to_value();
        let is_struct = root["type"] == "object"
            && ["oneOf", "anyOf", "allOf"].iter().all(|keyword| root.get(keyword).is_none())
            && root.get("additionalProperties").is_none_or(|others| others == false);
        if !is_struct {
            return Err("a form is a struct with named fields".into());
        }
        let mut fields = Map::new();
        for (name, schema) in root["properties"].as_object().into_iter().flatten() {
            let field = flat_field(schema).ok_or_else(|| {
                format!("its field `{name}` is not a text, a number, a boolean, an enum of names or a list of those names")
            })?;
            fields.insert(name.clone(), field.into());
        }
        let required = serde_json::from_value(root["required"].clone()).unwrap_or_default();
        let checker = schema::of_input_type(SchemaGenerator::subschema_for::<T>)
            .and_then(|document| Checker::compile(&document))
            .map_err(|error| error.to_string())?;
        Ok(Self { fields, required, checker })
    }

    pub(crate) fn schema(&self) -> String {
        json!({ "type": "object", "properties": self.fields, "required": self.required })
            .to_string()
    }

    /// The error is for the person who filled it in.
    pub(crate) fn read<T: DeserializeOwned>(&self, content: Option<&str>) -> Result<T, String> {
        let mut sent: BTreeMap<String, &RawValue> =
            serde_json::from_str(content.unwrap_or("{}"))
                .map_err(|_| "it is not a filled form".to_owned())?;
        // Clients send a field that was left blank as an empty text.
        sent.retain(|name, value| {
            self.fields.contains_key(name)
                && (value.get() != "\"\"" || self.required.contains(name))
        });
        let sent = serde_json::to_string(&sent).map_err(|error| error.to_string())?;
        let effort = Effort::full(Default::default());
        let allowance = Allowance { max_depth: 4, max_bytes: usize::MAX, effort: &effort };
        let read = self.checker.check(Some(&sent), allowance, |checked| {
            serde_json::from_str(checked.written())
                .map_err(|error| Failure::invalid_field("the form", error.to_string()))
        });
        read.map_err(|failure| {
            let fields = failure.fields.iter();
            let problems: Vec<_> =
                fields.map(|field| format!("{}: {}", field.name, field.message)).collect();
            problems.join("; ")
        })
    }
}

fn flat_field(schema: &Value) -> Option<Map<String, Value>> {
    let mut field = Map::new();
    let inner = without_null(schema);
    for keyword in KEYWORDS {
        let value = schema.get(keyword).or(inner.get(keyword)).filter(|value| !value.is_null());
        field.extend(value.map(|value| (keyword.to_owned(), value.clone())));
    }
    if let Some(choices) = choices(inner, "oneOf") {
        field.insert("type".into(), "string".into());
        field.extend([choices]);
        return Some(field);
    }
    let kind = only_type(inner)?;
    match kind {
        "array" => {
            let (keyword, choices) = choices(&inner["items"], "anyOf")?;
            let items = if keyword == "enum" {
                json!({ "type": "string", "enum": choices })
            } else {
                json!({ keyword: choices })
            };
            field.insert("items".into(), items);
        }
        "string" if FORMATS.iter().any(|format| inner["format"] == *format) => {
            field.insert("format".into(), inner["format"].clone());
        }
        "string" | "integer" | "number" | "boolean" => {}
        _ => return None,
    }
    field.insert("type".into(), kind.into());
    Some(field)
}

/// The `T` of an `Option<T>` that is written as two branches.
fn without_null(schema: &Value) -> &Value {
    match schema["anyOf"].as_array().map(Vec::as_slice) {
        Some([some, none]) if none["type"] == "null" => some,
        _ => schema,
    }
}

fn only_type(schema: &Value) -> Option<&str> {
    match schema["type"].as_array().map(Vec::as_slice) {
        Some([some, none]) if none == "null" => some.as_str(),
        _ => schema["type"].as_str(),
    }
}

/// An enum's names: under `enum`, or under `titled` if a variant has a title or a doc comment.
fn choices(schema: &Value, titled: &str) -> Option<(String, Value)> {
    let branches = schema["oneOf"].as_array().map_or(std::slice::from_ref(schema), Vec::as_slice);
    let (mut names, mut titles, mut has_titles) = (Vec::new(), Vec::new(), false);
    for branch in branches {
        if let Some(name) = branch["const"].as_str() {
            let title = branch["title"].as_str().or(branch["description"].as_str());
            has_titles |= title.is_some();
            names.push(name);
            titles.push(title.unwrap_or(name));
            continue;
        }
        for name in branch["enum"].as_array()?.iter().filter(|name| !name.is_null()) {
            names.push(name.as_str()?);
            titles.push(name.as_str()?);
        }
    }
    if !has_titles {
        return Some(("enum".into(), names.into()));
    }
    let options = names.into_iter().zip(titles);
    let options = options.map(|(name, title)| json!({ "const": name, "title": title }));
    Some((titled.to_owned(), options.collect()))
}
