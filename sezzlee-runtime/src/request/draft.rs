//! Sorting checked arguments into the locations of a request.

use axum::http::{HeaderMap, HeaderName, HeaderValue, header::COOKIE};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use jsonschema::JsonType;

use super::{
    RequestContext, form, hidden,
    reserved::is_reserved,
    styled::{self, Pairs, Problem},
    target,
};
use crate::{
    errors::Failure,
    json::{Json, push_key},
    routes::template::has_dot_segment,
    spec::{Location, Style},
    tool::Tool,
};

const COOKIE_VALUE: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'%').add(b',').add(b';').add(b'\\');

/// A request in the making. It borrows nothing from the arguments, whose index can then be freed.
#[derive(Default)]
pub(super) struct Draft {
    pub(super) captures: Vec<Capture>,
    /// Encoded.
    pub(super) query: String,
    headers: HeaderMap,
    cookies: String,
    /// As JSON, whatever its encoding will be.
    pub(super) body: Option<String>,
}

pub(super) struct Capture {
    pub(super) name: String,
    pub(super) text: String,
    /// Its encoded form, where a style's delimiters must stay as they are.
    pub(super) styled: Option<String>,
}

impl Draft {
    pub(super) fn of_body(body: String) -> Self {
        Self { body: Some(body), ..Self::default() }
    }

    pub(super) fn sort(context: RequestContext<'_>, arguments: Json<'_>) -> Result<Self, Failure> {
        let layout = &context.tool.layout;
        if layout.is_body_alone {
            hidden::refuse_in_body(context, arguments)?;
            return Ok(Self::of_body(arguments.to_compact()));
        }
        let mut draft = Self::default();
        let mut spread =
            layout.body.as_ref().is_some_and(|body| body.is_spread).then(|| String::from("{"));
        for entry in arguments.entries() {
            let name = entry.name();
            let argument = layout.argument(&name);
            let (location, wire_name) = match (argument, layout.others) {
                (Some(argument), _) => (argument.location, argument.wire_name()),
                // Under its wire name, a renamed field would arrive without its own rules applied.
                (None, Some(location))
                    if layout.published_name(Some(location), &name).is_none() =>
                {
                    (location, &*name)
                }
                _ => return Err(context.plan.checker.refuse(&name)),
            };
            match (location, &mut spread) {
                (Location::Body, Some(fields)) => {
                    hidden::refuse_field(context, location, wire_name, entry.value)?;
                    push_key(fields, wire_name);
                    entry.value.write_compact(fields);
                }
                (Location::Body, None) => {
                    hidden::refuse_in_body(context, entry.value)?;
                    draft.body = Some(entry.value.to_compact());
                }
                _ => {
                    hidden::refuse_field(context, location, wire_name, entry.value)?;
                    form::check_empty_list(entry.value, || {
                        (context.plan.checker.shapes().root().field(&name), name.to_string())
                    })?;
                    let is_blank =
                        || entry.value.as_text().is_some_and(|text| text.trim().is_empty());
                    if matches!(location, Location::Header | Location::Cookie)
                        && is_blank()
                        && !context.plan.checker.shapes().root().is_optional_field(&name)
                    {
                        return Err(Failure::invalid_field(&*name, "must not be empty"));
                    }
                    draft
                        .put(context.tool, location, wire_name, entry.value)
                        .map_err(|problem| Failure::invalid_field(&*name, problem))?;
                    if let (Some(fields), Some(true)) =
                        (&mut spread, argument.map(|own| own.is_also_in_body))
                    {
                        push_key(fields, wire_name);
                        entry.value.write_compact(fields);
                    }
                }
            }
        }
        if let Some(fields) = spread {
            draft.body = Some(fields + "}");
        }
        Ok(draft)
    }

    /// Writes a parameter, or says why its location cannot carry it.
    pub(super) fn put(
        &mut self,
        tool: &Tool,
        location: Location,
        name: &str,
        value: Json<'_>,
    ) -> Result<(), Problem> {
        let interface = tool.endpoint.spec.interface();
        let style = interface
            .and_then(|interface| interface.parameter(location, name))
            .map(|own| own.style);
        let is_taken = |key: &str| is_reserved(tool, location, name, key);
        let is_plain = value.kind() != JsonType::Array
            && value.kind() != JsonType::Object
            && style != Some(Style::Json);
        match (location, style) {
            (Location::Query, _)
                if style != Some(Style::Json) && form::is_one_empty_text(value) =>
            {
                Err(form::ONE_EMPTY_TEXT.into())
            }
            (Location::Query, None) => {
                form::append(&mut self.query, name, value, target::MAX_BYTES)
                    .map_err(|_| target::TOO_LONG.into())
            }
            (Location::Query, Some(style)) => {
                Pairs::of_url(&mut self.query, target::MAX_BYTES, &is_taken)
                    .write(name, value, style)
            }
            (Location::Path, Some(style))
                if !is_plain || !matches!(style, Style::Simple { .. }) =>
            {
                let encode = |text: &str| utf8_percent_encode(text, target::SEGMENT).to_string();
                let encoded = styled::joined(name, value, style, &encode)?;
                self.put_capture(
                    name,
                    styled::joined(name, value, style, &str::to_owned)?,
                    Some(encoded),
                )
            }
            (Location::Path, _) => {
                self.put_capture(name, value.as_scalar_text().unwrap_or_default().into(), None)
            }
            // Models write an empty text for an optional argument that they have no use for.
            _ if is_plain && value.as_scalar_text().is_none_or(|text| text.trim().is_empty()) => {
                Ok(())
            }
            // An object's keys would be the names of cookies, such as the session's.
            (Location::Cookie, Some(Style::Exploded))
                if value.kind() == JsonType::Object && !is_listed(tool, name, value) =>
            {
                Err("only the fields that its schema lists can be sent as cookies".into())
            }
            (Location::Cookie, style) => {
                let (encoded, max_bytes) = (&mut self.cookies, usize::MAX);
                let mut cookies = Pairs {
                    encoded,
                    separator: "; ",
                    escaped: COOKIE_VALUE,
                    max_bytes,
                    is_taken: &is_taken,
                };
                cookies.write(name, value, style.unwrap_or(Style::Exploded))
            }
            (_, style) => {
                let text = styled::joined(
                    name,
                    value,
                    style.unwrap_or(Style::Simple { explode: false }),
                    &str::to_owned,
                )?;
                if !text.is_ascii() && HeaderValue::from_str(&text).is_err() {
                    return Err("a header can hold only the visible letters of ASCII".into());
                }
                let (Ok(name), Ok(value)) =
                    (HeaderName::try_from(name), HeaderValue::try_from(text))
                else {
                    return Err(
                        "a header cannot hold line breaks or other control characters".into()
                    );
                };
                self.headers.insert(name, value);
                Ok(())
            }
        }
    }

    fn put_capture(
        &mut self,
        name: &str,
        text: String,
        styled: Option<String>,
    ) -> Result<(), Problem> {
        if text.is_empty() {
            return Err("must not be empty".into());
        }
        if has_dot_segment(&text) {
            return Err("a path cannot hold `.` or `..` as a segment".into());
        }
        self.captures.push(Capture { name: name.to_owned(), text, styled });
        Ok(())
    }

    /// Writes a member's key.
    pub(super) fn write_key(&mut self, tool: &Tool) {
        let (Some(parameter), Some(key)) = (tool.endpoint.key(), tool.key()) else { return };
        for location in &parameter.locations {
            match location {
                Location::Path => self.captures.push(Capture {
                    name: parameter.name.clone(),
                    text: key.to_owned(),
                    styled: None,
                }),
                _ => form::append_pair(&mut self.query, &parameter.name, key),
            }
        }
    }

    pub(super) fn take_headers(&mut self) -> HeaderMap {
        let mut headers = std::mem::take(&mut self.headers);
        if !self.cookies.is_empty()
            && let Ok(cookies) = HeaderValue::try_from(std::mem::take(&mut self.cookies))
        {
            headers.insert(COOKIE, cookies);
        }
        headers
    }
}

fn is_listed(tool: &Tool, cookie: &str, object: Json<'_>) -> bool {
    let parameter = tool
        .endpoint
        .spec
        .interface()
        .and_then(|interface| interface.parameter(Location::Cookie, cookie));
    parameter.is_some_and(|own| {
        object.entries().all(|entry| own.schema.object().field(&entry.name()).is_some())
    })
}
