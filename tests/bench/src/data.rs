//! Catalogs: generated ones, and those of a data folder.

use std::{fs, path::Path};

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use sezzlee::{BoxError, Member};

const VERBS: [&str; 11] = [
    "create", "update", "cancel", "list", "approve", "export", "archive", "assign", "merge",
    "price", "audit",
];
const NOUNS: [&str; 13] = [
    "invoice",
    "shipment",
    "customer",
    "contract",
    "ticket",
    "payment",
    "vehicle",
    "warehouse",
    "employee",
    "coupon",
    "supplier",
    "refund",
    "booking",
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Method {
    pub name: String,
    pub description: String,
    pub input_schema: Value,
}

#[derive(Deserialize)]
pub struct LabelledQuery {
    pub query: String,
    pub relevant: Vec<String>,
}

impl Method {
    /// No two have the same schema, nor does one in two editions.
    pub fn generated(index: usize, edition: usize) -> Self {
        let (verb, noun, other) = (
            VERBS[index % VERBS.len()],
            NOUNS[index % NOUNS.len()],
            NOUNS[index / 7 % NOUNS.len()],
        );
        let id = format!("{noun}_id_{index}");
        Self {
            name: format!("{verb}_{noun}_{index}"),
            description: format!(
                "Lets a clerk {verb} one {noun} of region {index}, together with its {other}."
            ),
            input_schema: json!({
                "type": "object",
                "properties": {
                    &id: { "type": "string", "pattern": format!("^R{index}-[0-9]+$"), "description": format!("The {noun}'s number.") },
                    "amount": { "type": "integer", "minimum": 0, "maximum": 1000 + index + edition },
                    "mode": { "type": "string", "enum": ["draft", "final"] },
                    other: { "type": "object", "properties": { "name": { "type": "string" }, "active": { "type": "boolean" } } },
                },
                "required": [id],
            }),
        }
    }

    /// Arguments that the generated method takes in every edition.
    pub fn arguments(index: usize) -> Value {
        json!({ format!("{}_id_{index}", NOUNS[index % NOUNS.len()]): format!("R{index}-1"), "amount": 7 })
    }

    pub fn into_member(self, key: usize) -> Member {
        Member::new(key, self.name, self.description, self.input_schema)
    }
}

pub fn generated_members(count: usize, edition: usize) -> Vec<Member> {
    (0..count).map(|index| Method::generated(index, edition).into_member(index)).collect()
}

pub fn members_in(folder: &Path) -> Result<Vec<Member>, BoxError> {
    let methods: Vec<Method> = read_lines(&folder.join("tools.jsonl"))?;
    Ok(methods.into_iter().zip(0..).map(|(method, key)| method.into_member(key)).collect())
}

pub fn queries_in(folder: &Path) -> Result<Vec<LabelledQuery>, BoxError> {
    read_lines(&folder.join("queries.jsonl"))
}

fn read_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>, BoxError> {
    let with_path = |error: &dyn std::error::Error| format!("{}: {error}", path.display());
    let text = fs::read_to_string(path).map_err(|error| with_path(&error))?;
    let lines = serde_json::Deserializer::from_str(&text).into_iter();
    Ok(lines.collect::<Result<_, _>>().map_err(|error| with_path(&error))?)
}
