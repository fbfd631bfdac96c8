//! The rules that a schema has for a value itself, apart from those for its fields and items.

use std::sync::OnceLock;

use jsonschema::error::ValidationErrorKind as Kind;
use serde_json::Value;

use crate::{
    json::Json,
    schema::{self, Node, Validator},
    truncate,
};

/// The rules that look only at a scalar, or at the names and the length of a container.
const SHALLOW: [&str; 16] = [
    "type",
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
    "required",
    "dependentRequired",
    "minProperties",
    "maxProperties",
];

/// The rules that look inside a container too.
const DEEP: [&str; 13] = [
    "enum",
    "const",
    "uniqueItems",
    "contains",
    "minContains",
    "maxContains",
    "propertyNames",
    "dependentSchemas",
    "if",
    "then",
    "else",
    "not",
    "allOf",
];

pub(super) struct OwnRules {
    /// Kept as text, because only a refused call needs them.
    schema: Box<str>,
    looks_inside: bool,
    validator: OnceLock<Option<Validator>>,
}

#[derive(PartialEq, Eq)]
pub(super) enum Fault {
    /// The value is not of this kind at all.
    Mismatch,
    Missing(String),
    Other(String),
}

impl OwnRules {
    pub(super) fn of(node: &Node) -> Self {
        let only = |keywords: &[&str]| {
            let rules = node.iter().filter(|(keyword, _)| keywords.contains(&keyword.as_str()));
            rules.map(|(keyword, rule)| (keyword.clone(), rule.clone())).collect::<Node>()
        };
        let (mut rules, deep) = (Value::from(only(&SHALLOW)), Value::from(only(&DEEP)));
        // A reference may recurse, and then so would the cost of the errors.
        let mut looks_inside = deep != Value::from(Node::new());
        schema::each_node(&deep, &mut |node| looks_inside &= !node.contains_key("$ref"));
        if looks_inside {
            rules["allOf"] = vec![deep].into();
        }
        if let Some(Value::Object(patterns)) = node
            .get("patternProperties")
            .filter(|_| schema::additional(node) == Some(&false.into()))
        {
            let allowed = |names: &mut dyn Iterator<Item = &String>| {
                names.map(|name| (name.clone(), true)).collect()
            };
            rules["properties"] = allowed(&mut schema::properties(node).map(|(name, _)| name));
            rules["patternProperties"] = allowed(&mut patterns.keys());
            rules["additionalProperties"] = false.into();
        }
        Self { schema: rules.to_string().into(), looks_inside, validator: OnceLock::new() }
    }

    pub(super) fn faults(&self, value: &Json<'_>) -> Vec<Fault> {
        let compile = || Validator::compile(&serde_json::from_str(&self.schema).ok()?).ok();
        let Some(validator) = self.validator.get_or_init(compile) else { return Vec::new() };
        let text = match value {
            Json::Array(items) if !self.looks_inside => {
                Json::Array(vec![Json::Null; items.len()]).to_text(0)
            }
            Json::Object(members) if !self.looks_inside => {
                Json::Object(members.iter().map(|(name, _)| (name.clone(), Json::Null)).collect())
                    .to_text(0)
            }
            whole => whole.to_text(0),
        };
        let faults = validator.errors(&text, |error| match error.kind() {
            _ if !error.instance_path().is_empty() => Fault::Other(format!(
                "at {}, {}",
                crate::excerpt(error.instance_path().as_str()),
                describe(error)
            )),
            Kind::Required { property } => {
                Fault::Missing(property.as_str().unwrap_or_default().to_owned())
            }
            Kind::Type { .. } | Kind::Enum { .. } | Kind::Constant { .. } | Kind::Format { .. } => {
                Fault::Mismatch
            }
            Kind::BacktrackLimitExceeded { .. } => {
                Fault::Other("takes too long to match against its pattern".into())
            }
            _ => Fault::Other(describe(error)),
        });
        faults.unwrap_or_else(|unreadable| vec![Fault::Other(unreadable.to_string())])
    }
}

fn describe(error: &jsonschema::ValidationError<'_>) -> String {
    truncate(&error.masked_with("the value").to_string(), 400).into_owned()
}
