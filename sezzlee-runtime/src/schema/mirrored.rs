//! The arguments that a schema asks clients to repeat in an HTTP header.

use axum::http::HeaderName;
use serde_json::Value;

use super::{SchemaError, each_node, properties};

pub(super) const KEYWORD: &str = "x-mcp-header";

/// A property marked with `x-mcp-header`.
#[derive(Debug)]
pub struct MirroredArgument {
    /// The keyword's value, in lower case.
    pub header_suffix: HeaderName,
    /// The property names that lead to the argument.
    pub path: Vec<String>,
}

/// Clients drop a tool whose marks break the specification's rules, so those are refused here.
pub(crate) fn mirrored_arguments(published: &Value) -> Result<Vec<MirroredArgument>, SchemaError> {
    let mut marks = 0;
    each_node(published, &mut |node| marks += usize::from(node.contains_key(KEYWORD)));
    let mut found = Vec::new();
    if marks > 0 {
        collect(published, &mut Vec::new(), &mut found)?;
    }
    if found.len() < marks {
        return Err(refusal(
            "stands only on a property that is reached through `properties` alone",
        ));
    }
    Ok(found)
}

fn collect(
    schema: &Value,
    path: &mut Vec<String>,
    found: &mut Vec<MirroredArgument>,
) -> Result<(), SchemaError> {
    for (name, field) in schema.as_object().into_iter().flat_map(properties) {
        path.push(name.clone());
        if let Some(mark) = field.get(KEYWORD) {
            let header_suffix = mark.as_str().and_then(|mark| HeaderName::try_from(mark).ok());
            let header_suffix =
                header_suffix.ok_or_else(|| refusal(&format!("{mark} is not a header name")))?;
            if !matches!(field["type"].as_str(), Some("string" | "integer" | "boolean")) {
                return Err(refusal(&format!(
                    "{mark} needs a property of type string, integer or boolean"
                )));
            }
            if found.iter().any(|other| other.header_suffix == header_suffix) {
                return Err(refusal(&format!("{mark} is used twice")));
            }
            found.push(MirroredArgument { header_suffix, path: path.clone() });
        }
        collect(field, path, found)?;
        path.pop();
    }
    Ok(())
}

fn refusal(reason: &str) -> SchemaError {
    SchemaError::Invalid(format!("`{KEYWORD}` {reason}"))
}
