//! Small changes to a valid value, as a careless or a hostile agent would make.

use fastrand::Rng;
use serde_json::{Value, json};

use super::generate::pick;

/// Some part of `value`, or all of it.
pub fn any_part<'a>(rng: &mut Rng, value: &'a mut Value) -> &'a mut Value {
    let count = match &*value {
        Value::Array(items) => items.len(),
        Value::Object(members) => members.len(),
        _ => 0,
    };
    if count == 0 || rng.u8(..4) == 0 {
        return value;
    }
    let position = rng.usize(..count);
    let child = match value {
        Value::Array(items) => &mut items[position],
        object => object.as_object_mut().unwrap().values_mut().nth(position).unwrap(),
    };
    any_part(rng, child)
}

/// Makes one part `null` or empty, or leaves some of its members out.
pub fn empty_a_part(rng: &mut Rng, value: &mut Value) {
    match (rng.u8(..3), any_part(rng, value)) {
        (0, part) => *part = Value::Null,
        (1, Value::Object(members)) => members.retain(|_, _| rng.bool()),
        (_, Value::Object(members)) => members.clear(),
        (_, Value::Array(items)) => items.clear(),
        (_, part) => *part = Value::Null,
    }
}

/// Tries to set an account's `tenant` to `theirs` or its `isAdmin`, or to keep a fill out.
pub fn tamper(rng: &mut Rng, value: &mut Value) {
    if rng.u8(..4) == 0 {
        return empty_a_part(rng, value);
    }
    let mut objects = Vec::new();
    find_objects(value, String::new(), &mut objects);
    let Some(pointer) = rng.choice(objects) else { return };
    let part = value.pointer_mut(&pointer).unwrap();
    match rng.u8(..7) {
        0 | 1 => part[pick(rng, &["tenant", "org"])] = json!("theirs"),
        2 => part[pick(rng, &["isAdmin", "admin"])] = json!(true),
        // serde also reads a struct from the list of its fields.
        3 => *part = json!(["ann", "theirs", true, null, [], null, null]),
        4 => *part = part.as_object().unwrap().values().cloned().collect(),
        5 => *part = part.to_string().into(),
        _ => part["unknown"] = json!(1),
    }
}

fn find_objects(value: &Value, pointer: String, found: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            for (position, item) in items.iter().enumerate() {
                find_objects(item, format!("{pointer}/{position}"), found);
            }
        }
        Value::Object(members) => {
            for (name, member) in members {
                find_objects(member, format!("{pointer}/{name}"), found);
            }
            found.push(pointer);
        }
        _ => {}
    }
}
