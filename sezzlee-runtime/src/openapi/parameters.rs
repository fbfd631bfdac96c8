//! The parameters of an operation, in every location and style.

use std::sync::Arc;

use axum::http::HeaderName;
use jsonschema::{JsonType, JsonTypeSet};
use serde_json::Value;

use super::{
    api_document::{entries, flag, items, text, to_value},
    body::MediaKind,
    lower::Lowering,
    operation::Listed,
};
use crate::{
    errors::excerpt,
    json::Json,
    routes::template::Route,
    schema::{Direction, Node, SCALARS},
    spec::{DescribedParameter, Location, Style, ToolSpec},
};

impl<'a> Lowering<'_, 'a> {
    pub(super) fn parameters(
        &mut self,
        listed: &Listed<'a>,
        spec: &ToolSpec,
    ) -> Result<Vec<DescribedParameter>, String> {
        let route = Route::parse(listed.operation.path());
        let mut parameters: Vec<DescribedParameter> = Vec::new();
        // The operation's own replace those of its path.
        for object in
            items(listed.path_item, "parameters").chain(items(listed.object, "parameters"))
        {
            let object = self.api.follow(object)?;
            let name = text(object, "name").ok_or("a parameter has no name")?;
            let about = |cause: String| format!("its parameter `{}` {cause}", excerpt(&name));
            let location = location_of(object, &name, &route).map_err(about)?;
            if !self.is_argument(location, &name, spec) {
                continue;
            }
            let parameter = self.parameter(object, location, &name).map_err(about)?;
            let is_the_same = |other: &DescribedParameter| {
                other.location == location
                    && (other.name == name
                        || location == Location::Header && other.name.eq_ignore_ascii_case(&name))
            };
            parameters.retain(|other| !is_the_same(other));
            parameters.push(parameter);
        }
        self.add_filled_credentials(&mut parameters, spec);
        Ok(parameters)
    }

    /// The key of a security scheme is no parameter, but a fill needs one to write into.
    fn add_filled_credentials(&self, parameters: &mut Vec<DescribedParameter>, spec: &ToolSpec) {
        for (location, name) in &self.credentials.declared {
            let is_listed =
                parameters.iter().any(|own| own.location == *location && own.name == *name);
            if is_listed || !is_filled(*location, name, spec) {
                continue;
            }
            let style = match location {
                Location::Header => Style::Simple { explode: false },
                _ => Style::Exploded,
            };
            parameters.push(DescribedParameter {
                location: *location,
                name: name.clone(),
                schema: Node::of_types(JsonType::String).into(),
                is_required: false,
                style,
            });
        }
    }

    /// A credential counts only for a fill, which takes it out of the arguments again.
    fn is_argument(&self, location: Location, name: &str, spec: &ToolSpec) -> bool {
        let header = if location == Location::Cookie { "cookie" } else { name };
        let is_forwarded = matches!(location, Location::Header | Location::Cookie)
            && self.publishing.forwards(header);
        let is_ignored = location == Location::Header && name.eq_ignore_ascii_case("accept");
        is_filled(location, name, spec)
            || !(is_forwarded || is_ignored || self.credentials.include(location, name))
    }

    fn parameter(
        &mut self,
        object: Json<'a>,
        location: Location,
        name: &str,
    ) -> Result<DescribedParameter, String> {
        let is_whole_query = text(object, "in").is_some_and(|location| location == "querystring");
        let (holder, style) = match entries(object, "content").next() {
            Some((media_type, media)) => {
                let style = match MediaKind::of(&media_type) {
                    MediaKind::Form if is_whole_query => Style::Exploded,
                    _ if is_whole_query => return Err("is a whole query that is not a form".into()),
                    MediaKind::Json | MediaKind::OtherJson => Style::Json,
                    _ => style_of(object, location)?,
                };
                (self.api.follow(media)?, style)
            }
            None => (object, style_of(object, location)?),
        };
        let unusable = |cause: String| format!("has a schema that cannot be used: {cause}");
        // utoipa leaves out the types of parameters. One in the path can only be a text.
        let target = holder.get("schema").and_then(|schema| text(schema, "$ref"));
        let is_missing = target
            .is_some_and(|target| target.starts_with('#') && self.api.target_of(&target).is_err());
        let schema = match location {
            Location::Path if is_missing => Node::of_types(JsonType::String).into(),
            _ => self.schema_in(holder, Direction::Request).map_err(unusable)?,
        };
        let resolver = self.requests.resolver();
        let schema = resolver.without_null(&schema).and_then(|schema| resolver.inlined(&schema));
        let mut schema = schema.map_err(|error| unusable(error.to_string()))?;
        if !schema.admits_nothing() {
            let schema = Arc::make_mut(&mut schema);
            annotate(schema, object, style);
            // Each field of an exploded object is a parameter of its own.
            if let (Some(fields), Style::Exploded) = (&mut schema.object, style) {
                let names: Vec<String> =
                    fields.fields.iter().map(|(name, _)| name.clone()).collect();
                for name in names.iter().filter(|name| self.credentials.include(location, name)) {
                    fields.take(name);
                }
            }
        }
        let is_required = location == Location::Path || flag(object, "required") == Some(true);
        Ok(DescribedParameter { location, name: name.to_owned(), schema, is_required, style })
    }
}

fn is_filled(location: Location, name: &str, spec: &ToolSpec) -> bool {
    let in_location = format!("{}.{name}", location.name());
    spec.fills.iter().any(|fill| fill.field == name || fill.field == in_location)
}

fn location_of(object: Json<'_>, name: &str, route: &Route) -> Result<Location, String> {
    let location = match &*text(object, "in").unwrap_or_default() {
        "path" if route.captures().any(|capture| capture == name) => Location::Path,
        "path" => {
            let advice =
                "with utoipa, a query's fields need `#[into_params(parameter_in = Query)]`";
            return Err(format!("is said to be in the path, which has no such capture; {advice}"));
        }
        "query" | "querystring" => Location::Query,
        "header" => Location::Header,
        "cookie" => Location::Cookie,
        other => {
            return Err(format!("is in `{}`, which is no location of OpenAPI 3", excerpt(other)));
        }
    };
    if matches!(location, Location::Header | Location::Cookie)
        && HeaderName::try_from(name).is_err()
    {
        return Err(format!("cannot be the name of a {}", location.name()));
    }
    Ok(location)
}

/// For a parameter, or for the encoding of a form's field.
pub(super) fn style_of(object: Json<'_>, location: Location) -> Result<Style, String> {
    let has_names = !matches!(location, Location::Path | Location::Header);
    let written = text(object, "style");
    let name = written.as_deref().unwrap_or(if has_names { "form" } else { "simple" });
    let explode = flag(object, "explode").unwrap_or(matches!(name, "form" | "cookie"));
    Ok(match (name, location) {
        ("label", Location::Path) => Style::Label { explode },
        ("matrix", Location::Path) => Style::Matrix { explode },
        // Documents mix these two up, and each location has only one reading of them.
        ("simple" | "form", Location::Path | Location::Header) => {
            Style::Simple { explode: explode && name == "simple" }
        }
        ("deepObject", Location::Query | Location::Body) => Style::Deep,
        ("form" | "cookie" | "simple" | "spaceDelimited" | "pipeDelimited", _)
            if has_names && explode =>
        {
            Style::Exploded
        }
        ("form" | "cookie" | "simple", _) if has_names => Style::Delimited(','),
        ("spaceDelimited", _) if has_names => Style::Delimited(' '),
        ("pipeDelimited", _) if has_names => Style::Delimited('|'),
        _ => {
            return Err(format!(
                "has the style `{}`, which a {} cannot have",
                excerpt(name),
                location.name()
            ));
        }
    })
}

/// Moves what the parameter says of itself onto its schema.
fn annotate(schema: &mut Node, object: Json<'_>, style: Style) {
    if style != Style::Json && !schema.is_combined() && schema.types() == JsonTypeSet::all() {
        schema.written_types = Some(SCALARS);
    }
    if let Some(description) = text(object, "description") {
        schema.description = Some(description.into());
    }
    let named = entries(object, "examples")
        .filter_map(|(_, example)| example.get("dataValue").or(example.get("value")));
    let examples: Vec<Value> = object
        .get("example")
        .into_iter()
        .chain(named)
        .filter_map(|json| to_value(json).ok())
        .collect();
    if !examples.is_empty() {
        schema.set_note("examples", examples.into());
    }
    if flag(object, "deprecated") == Some(true) {
        schema.set_note("deprecated", true.into());
    }
}
