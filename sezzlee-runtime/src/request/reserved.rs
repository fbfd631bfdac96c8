//! The names that an object must not write when a style spreads it over a query, a form or cookies.

use crate::{
    redact::is_same_word,
    schema::Node,
    spec::{Location, Style},
    tool::Tool,
};

/// Whether `key`, written for the parameter or field `own`, would be read as something else.
pub(super) fn is_reserved(tool: &Tool, location: Location, own: &str, key: &str) -> bool {
    let spec = &tool.endpoint.spec;
    let Some(interface) = spec.interface() else { return false };
    let stem = key.split('[').next().unwrap_or_default();
    let is_meant = |name: &str| name == key || stem != own && is_same_word(name, stem);
    let has_field = |object: &Node| {
        object.object().fields.iter().any(|(name, _)| name != own && is_meant(name))
    };

    let mut subtracted = spec.subtracted().filter_map(|(path, _)| path.rsplit('.').next());
    let mut others =
        interface.parameters.iter().filter(|other| other.location == location && other.name != own);
    let mut forms = interface
        .body
        .iter()
        .map(|body| &body.document.root)
        .flat_map(|root| root.logic().any_of.iter().chain([root]));
    subtracted.any(is_meant)
        || tool.endpoint.key().is_some_and(|selector| is_meant(&selector.name))
        || others.any(|other| {
            is_meant(&other.name) || other.style == Style::Exploded && has_field(&other.schema)
        })
        || match location {
            Location::Body => forms.any(|form| has_field(form)),
            _ => interface.credentials.iter().any(|credential| is_meant(credential)),
        }
}
