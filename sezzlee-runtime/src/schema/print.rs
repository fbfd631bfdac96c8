//! Writing a schema in the order in which people and models read one.

use serde::{Serialize, Serializer};
use serde_json::{Value, value::RawValue};

use super::{Node, required};

/// The text of a schema, with each object's required properties first, in their declared order.
/// Whether `serde_json` sorts the rest is up to the user's crate.
pub(crate) fn print(schema: &Value) -> Box<RawValue> {
    serde_json::value::to_raw_value(&Ordered(schema)).expect("a `Value` has string keys")
}

pub(super) fn required_first(node: &Node) -> Vec<(&String, &Value, bool)> {
    let rank: std::collections::HashMap<&str, usize> = required(node).zip(0..).collect();
    let mut fields: Vec<_> =
        super::properties(node).map(|field| (rank.get(field.0.as_str()), field)).collect();
    fields.sort_by_key(|(rank, _)| rank.copied().unwrap_or(usize::MAX));
    fields.into_iter().map(|(rank, (name, field))| (name, field, rank.is_some())).collect()
}

struct Ordered<'a>(&'a Value);

struct Properties<'a>(&'a Node);

impl Serialize for Ordered<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeMap;

        let node = match self.0 {
            Value::Object(node) => node,
            Value::Array(items) => return serializer.collect_seq(items.iter().map(Ordered)),
            scalar => return scalar.serialize(serializer),
        };
        let mut map = serializer.serialize_map(Some(node.len()))?;
        let others = node.iter().filter(|(keyword, _)| *keyword != "type");
        for (keyword, value) in node.get_key_value("type").into_iter().chain(others) {
            if keyword == "properties" && value.is_object() {
                map.serialize_entry(keyword, &Properties(node))?;
            } else {
                map.serialize_entry(keyword, &Ordered(value))?;
            }
        }
        map.end()
    }
}

impl Serialize for Properties<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(
            required_first(self.0).into_iter().map(|(name, field, _)| (name, Ordered(field))),
        )
    }
}
