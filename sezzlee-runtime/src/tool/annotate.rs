//! Applying `describe` and `require` to a tool's arguments.

use std::sync::Arc;

use super::Layout;
use crate::{
    errors::{DiagnosticCode::ArgumentUnresolved, Mistake},
    schema::Document,
    spec::{Location, ToolSpec},
};

/// Gives the names that a member of a family lacks. For any other tool, those are a mistake.
pub(super) fn annotate(
    arguments: &mut Document,
    layout: &Layout,
    spec: &ToolSpec,
) -> Result<Vec<String>, Mistake> {
    let required = spec.required.iter().map(|name| (name, None));
    let described = spec.described.iter().map(|(name, text)| (name, Some(text)));
    let mut unmatched = Vec::new();
    for (name, description) in required.chain(described) {
        let found = published_name(layout, name)
            .and_then(|name| Some((name, arguments.root.object().field(name)?)));
        let Some((published, field)) = found else {
            unmatched.push(name.clone());
            continue;
        };
        let field = match description {
            Some(text) => {
                let mut field = Arc::clone(field);
                Arc::make_mut(&mut field).description = Some(text.as_str().into());
                field
            }
            None => arguments.resolver().without_null(field)?,
        };
        Arc::make_mut(&mut arguments.root).object_mut().put(
            published,
            field,
            description.is_none(),
        );
    }
    if let (Some(name), None) = (unmatched.first(), &spec.family) {
        let names: Vec<&str> =
            layout.arguments.iter().map(|argument| &*argument.published).collect();
        let message = format!(
            "`describe` or `require` names `{name}`, which is unknown, hidden or filled. Its arguments are: {}",
            names.join(", ")
        );
        return Err(Mistake::new(ArgumentUnresolved, message));
    }
    Ok(unmatched)
}

/// An argument may be named as it is published, or as it is sent.
fn published_name<'a>(layout: &'a Layout, name: &str) -> Option<&'a str> {
    let is_sent_as = |location: Location, wire_name: &str| {
        let name = name
            .strip_prefix(location.name())
            .and_then(|rest| rest.strip_prefix('.'))
            .unwrap_or(name);
        wire_name == name || location == Location::Header && wire_name.eq_ignore_ascii_case(name)
    };
    let by_wire_name = || {
        layout.arguments.iter().find(|argument| is_sent_as(argument.location, argument.wire_name()))
    };
    layout.argument(name).or_else(by_wire_name).map(|argument| &*argument.published)
}
