//! Random texts, values and schemas.

use fastrand::Rng;
use serde_json::{Map, Value, json};

const AWKWARD: [&str; 24] = [
    "a", "Z", "0", "5", " ", "/", "?", "#", "%", "%2F", "&", "=", "+", ";", "\"", "\\", "\n", "\0",
    ".", "..", "İ", "☃", "😀", "true",
];
const NAMES: [&str; 8] = ["a", "b", "id", "body", "type", "properties", "filter[x]", "ü"];

pub fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

/// Never empty.
pub fn text(rng: &mut Rng) -> String {
    (0..rng.usize(1..6)).map(|_| pick(rng, &AWKWARD)).collect()
}

pub fn value(rng: &mut Rng, depth: usize) -> Value {
    match rng.u8(..if depth == 0 { 5 } else { 7 }) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 => rng.i64(-3..300).into(),
        3 => (rng.f64() * 10.0).into(),
        4 => text(rng).into(),
        5 => (0..rng.usize(..3)).map(|_| value(rng, depth - 1)).collect(),
        _ => named(rng, |rng| value(rng, depth - 1)).into(),
    }
}

fn named(rng: &mut Rng, mut make: impl FnMut(&mut Rng) -> Value) -> Map<String, Value> {
    (0..rng.usize(..4)).map(|_| (pick(rng, &NAMES).to_owned(), make(rng))).collect()
}

/// A valid schema, in the keywords of several drafts.
pub fn member_schema(rng: &mut Rng) -> Value {
    let mut root = if rng.u8(..4) == 0 {
        json!({ "anyOf": [object(rng, 2), object(rng, 2)] })
    } else {
        object(rng, 3)
    };
    root["definitions"] = json!({ "shared": object(rng, 2) });
    root
}

fn object(rng: &mut Rng, depth: usize) -> Value {
    let fields = named(rng, |rng| schema(rng, depth - 1));
    let required: Vec<_> = fields.keys().filter(|_| rng.bool()).cloned().collect();
    let mut object = json!({ "type": "object", "properties": fields, "required": required });
    if rng.u8(..3) == 0 {
        object["additionalProperties"] = schema(rng, depth - 1);
    }
    object
}

fn schema(rng: &mut Rng, depth: usize) -> Value {
    match rng.u8(..if depth == 0 { 9 } else { 15 }) {
        0 => rng.bool().into(),
        1 => json!({ "type": "string", "minLength": rng.u8(..3), "description": text(rng) }),
        2 => json!({ "type": ["integer", "null"], "format": "int32", "minimum": 0 }),
        3 => json!({ "type": ["number", "string", "boolean"] }),
        4 => json!({ "enum": [value(rng, 0), text(rng) + "!"] }),
        5 => json!({ "const": value(rng, 0) }),
        6 => json!({ "type": "array" }),
        7 => json!({ "$ref": pick(rng, &["#", "#/definitions/shared"]) }),
        8 => json!({ "type": "boolean", "nullable": true, "default": null }),
        9 => json!({ "type": "array", "items": schema(rng, depth - 1) }),
        10 => json!({ "type": "array", "items": [schema(rng, depth - 1), schema(rng, depth - 1)] }),
        11 => {
            json!({ pick(rng, &["anyOf", "oneOf", "allOf"]): [schema(rng, depth - 1), schema(rng, depth - 1)] })
        }
        12 => {
            json!({ "type": "object", "patternProperties": { "^a": schema(rng, depth - 1) }, "additionalProperties": false })
        }
        _ => object(rng, depth),
    }
}
