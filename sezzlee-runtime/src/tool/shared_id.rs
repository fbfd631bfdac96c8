//! An id that stands in both the path and the body is one argument, written to both.

use std::sync::Arc;

use jsonschema::JsonType;

use super::{BODY_ARGUMENT, Endpoint, locations::RequestSchema};
use crate::{
    errors::Mistake,
    routes::template::Piece,
    schema::{Node, SCALARS, Schema, common_types},
    spec::Location,
};

impl RequestSchema {
    /// The same request without those ids in its body, and their names. Gives `None` if it has none.
    pub(super) fn without_shared_ids(
        &self,
        endpoint: &Endpoint,
    ) -> Result<Option<(Self, Vec<String>)>, Mistake> {
        let Some(body) = &self.body else { return Ok(None) };
        let root = &body.document.root;
        // Conditions may speak of the field, and `require(body)` asks for the body as a whole.
        if root.is_combined()
            || root.has_conditions()
            || endpoint.spec.required.iter().any(|name| name == BODY_ARGUMENT)
        {
            return Ok(None);
        }
        let resolver = body.document.resolver();
        let mut shared = Vec::new();
        for (name, in_path) in &self.parameters[Location::Path as usize].1.root.object().fields {
            // Further down a path, `id` is a child's own. An optional `shelf_id` may be another shelf.
            let is_last = matches!(&endpoint.route.pieces[..], [.., Piece::Capture(last), Piece::Literal(rest)] if last == name && rest.len() <= 1);
            let is_the_same =
                name == "id" && is_last || is_id(name) && root.object().requires(name);
            if let (Some(in_body), true) = (root.object().field(name), is_the_same) {
                shared.extend(
                    both(in_path, &resolver.without_null(in_body)?)
                        .map(|schema| (name.clone(), schema)),
                );
            }
        }
        if shared.is_empty() {
            return Ok(None);
        }
        let (mut parameters, mut body) = (self.parameters.clone(), body.clone());
        for (name, schema) in &shared {
            Arc::make_mut(&mut body.document.root).object_mut().take(name);
            Arc::make_mut(&mut parameters[Location::Path as usize].1.root).object_mut().put(
                name,
                Arc::clone(schema),
                true,
            );
        }
        Ok(Some((
            Self { parameters, body: Some(body) },
            shared.into_iter().map(|(name, _)| name).collect(),
        )))
    }
}

fn is_id(name: &str) -> bool {
    ["_id", "-id", "Id", "ID", "_uuid"].iter().any(|ending| name.ends_with(ending))
}

/// Gives `None` if no value could serve as both.
fn both(in_path: &Schema, in_body: &Schema) -> Option<Schema> {
    let is_scalar =
        common_types(in_body.types(), SCALARS) == Some(in_body.types()) && !in_body.is_combined();
    let is_any_text =
        Node { description: None, dialect: Default::default(), ..Node::clone(in_path) }
            == Node::of_types(JsonType::String);
    let mut both = Node::clone(in_body);
    both.description = in_path.description.clone().or(both.description);
    if !is_any_text {
        common_types(in_path.types(), in_body.types())?;
        both.logic_mut().all_of.push(Arc::clone(in_path));
    }
    is_scalar.then(|| both.into())
}
