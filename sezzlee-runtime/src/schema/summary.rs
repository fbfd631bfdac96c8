//! What search reads and shows of a tool's arguments.

use serde_json::Value;

use super::{Node, allowed_values, each_node, list, print::required_first, properties};

pub(crate) struct Summary {
    /// One line, such as `id: integer (required), q: string`.
    pub(crate) parameters: Box<str>,
    /// The names of the arguments at every depth.
    pub(crate) names: Box<str>,
    /// Their descriptions and enum values.
    pub(crate) text: Box<str>,
}

impl Summary {
    pub(crate) fn of(portable: &Value) -> Self {
        let (mut names, mut text) = (Vec::new(), Vec::new());
        each_node(portable, &mut |node| {
            names.extend(properties(node).map(|(name, _)| name.as_str()));
            let words =
                node.get("description").into_iter().chain(allowed_values(node).unwrap_or_default());
            text.extend(words.filter_map(Value::as_str));
        });
        let fields = portable.as_object().map(required_first).unwrap_or_default().into_iter();
        let parameters: Vec<String> = fields
            .map(|(name, field, is_required)| {
                format!(
                    "{name}: {}{}",
                    type_name(field),
                    if is_required { " (required)" } else { "" }
                )
            })
            .collect();
        Self {
            parameters: parameters.join(", ").into(),
            names: names.join(" ").into(),
            text: text.join(" ").into(),
        }
    }
}

fn type_name(schema: &Value) -> String {
    let empty = Node::new();
    let options = list(schema.as_object().unwrap_or(&empty), "anyOf");
    if options.is_empty() {
        return schema["type"].as_str().unwrap_or("any").to_owned();
    }
    let mut names: Vec<String> = options.iter().map(type_name).collect();
    names.dedup();
    names.join(" | ")
}
