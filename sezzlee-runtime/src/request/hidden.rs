//! Refusing what an agent may not send. The schema does that wherever it is closed; this covers its
//! open parts.

use jsonschema::JsonType;

use super::RequestContext;
use crate::{
    arguments::Trail,
    errors::Failure,
    json::Json,
    schema::{Expected, Matched},
    spec::Location,
};

/// Whether [`refuse_in_body`] has anything to look for.
pub(super) fn may_refuse_in_body(context: RequestContext<'_>) -> bool {
    let is_open = |(expected, _): (Expected<'_>, Matched)| expected.has_open_part();
    context.tool.endpoint.spec.family.is_some()
        || start_in(context, Location::Body).is_some_and(is_open)
}

/// For a whole body.
pub(super) fn refuse_in_body(context: RequestContext<'_>, body: Json<'_>) -> Result<(), Failure> {
    if context.tool.endpoint.spec.family.is_some() {
        body.entries()
            .try_for_each(|entry| refuse_selector(context, Location::Body, &entry.name()))?;
    }
    match start_in(context, Location::Body) {
        Some((expected, matched)) => refuse_inside(context, body, &expected, matched, &Trail::Root),
        None => Ok(()),
    }
}

/// For one field at the top of a location.
pub(super) fn refuse_field(
    context: RequestContext<'_>,
    location: Location,
    name: &str,
    value: Json<'_>,
) -> Result<(), Failure> {
    refuse_selector(context, location, name)?;
    match start_in(context, location) {
        Some((expected, matched)) => {
            refuse_entry(context, name, value, &expected, matched, &Trail::Root)
        }
        None => Ok(()),
    }
}

/// A dispatcher may look for its key in the query or the body too, and a second tag could win.
fn refuse_selector(
    context: RequestContext<'_>,
    location: Location,
    name: &str,
) -> Result<(), Failure> {
    let tool = context.tool;
    let is_key = tool.endpoint.key().is_some_and(|key| key.name == name);
    let tag = tool.layout.body.as_ref().and_then(|body| body.tag.as_ref());
    let is_tag = tag.is_some_and(|tag| tag.content.is_none() && tag.field == name);
    match location {
        Location::Query if is_key => Err(context.plan.checker.refuse(name)),
        Location::Body if is_key || is_tag => Err(context.plan.checker.refuse(name)),
        _ => Ok(()),
    }
}

/// Gives `None` for a tool that hides nothing.
fn start_in(context: RequestContext<'_>, location: Location) -> Option<(Expected<'_>, Matched)> {
    let refused = &context.tool.endpoint.refused;
    if refused.is_empty() {
        return None;
    }
    let expected = context.plan.by_location.as_ref()?.root().field(location.name());
    Some((expected, refused.start_in(location.name())))
}

fn refuse_inside(
    context: RequestContext<'_>,
    value: Json<'_>,
    expected: &Expected<'_>,
    matched: Matched,
    trail: &Trail<'_>,
) -> Result<(), Failure> {
    if value.is_leaf() || !expected.has_open_part() {
        return Ok(());
    }
    if value.kind() == JsonType::Array {
        let mut items = value.items().enumerate();
        return items.try_for_each(|(index, item)| {
            refuse_inside(context, item, &expected.item(index), matched, &Trail::Item(trail, index))
        });
    }
    value.entries().try_for_each(|entry| {
        refuse_entry(context, &entry.name(), entry.value, expected, matched, trail)
    })
}

fn refuse_entry(
    context: RequestContext<'_>,
    name: &str,
    value: Json<'_>,
    parent: &Expected<'_>,
    matched: Matched,
    trail: &Trail<'_>,
) -> Result<(), Failure> {
    if !context.allowance.effort.spend(parent.breadth()) {
        return Err(context.allowance.too_costly());
    }
    let trail = Trail::Field(trail, name);
    match context.tool.endpoint.refused.enter_in(parent, matched, name) {
        Some(matched) => refuse_inside(context, value, &parent.field(name), matched, &trail),
        None => Err(context.plan.checker.refuse(&trail.to_string())),
    }
}
