//! Writing a request's body in the encoding that its extractor reads.

use std::borrow::Cow;

use axum::{
    extract::Request,
    http::{
        HeaderValue,
        header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE},
    },
};
use jsonschema::JsonType;

use super::{
    RequestContext,
    draft::Draft,
    form,
    reserved::is_reserved,
    styled::{self, Pairs},
    target,
    upload::{File, quotable},
};
use crate::{
    errors::Failure,
    json::{Entry, Json, push_key, quoted},
    schema::Expected,
    spec::{Encoding, Location, Style},
    tool::{BODY_ARGUMENT, Tag},
};

pub(super) fn attach(
    context: RequestContext<'_>,
    draft: &mut Draft,
    request: &mut Request,
) -> Result<(), Failure> {
    let (Some(layout), Some(json)) = (&context.tool.layout.body, draft.body.take()) else {
        return Ok(());
    };
    let described =
        context.tool.endpoint.spec.interface().and_then(|interface| interface.body.as_ref());
    let mut described_type = described
        .filter(|body| body.encoding == layout.encoding)
        .and_then(|body| body.media_type.clone());
    let (media_type, bytes): (HeaderValue, Vec<u8>) = if layout.encoding == Encoding::Json {
        let json = match &layout.tag {
            Some(tag) => tagged(tag, &json),
            None => json,
        };
        (const { HeaderValue::from_static("application/json") }, json.into())
    } else {
        let parsed = context.allowance.parse(&json)?;
        let body = parsed.root();
        match layout.encoding {
            Encoding::Form(_) if layout.goes_in_query => {
                return url_encoded(context, body, &mut draft.query, target::MAX_BYTES);
            }
            Encoding::Form(_) => {
                let mut encoded = String::new();
                url_encoded(context, body, &mut encoded, context.allowance.max_bytes)?;
                (HeaderValue::from_static("application/x-www-form-urlencoded"), encoded.into())
            }
            Encoding::Multipart => multipart(context, body)?,
            Encoding::Bytes => {
                let file = File::read(body, BODY_ARGUMENT)?;
                described_type.take_if(|_| file.has_own_type);
                request
                    .headers_mut()
                    .extend(file.disposition().map(|value| (CONTENT_DISPOSITION, value)));
                (file.media_type, file.bytes)
            }
            Encoding::Text | Encoding::Json => {
                let text = body.as_text().unwrap_or_default().into_owned();
                (HeaderValue::from_static("text/plain; charset=utf-8"), text.into())
            }
        }
    };
    request.headers_mut().insert(CONTENT_TYPE, described_type.unwrap_or(media_type));
    request.headers_mut().insert(CONTENT_LENGTH, bytes.len().into());
    *request.body_mut() = bytes.into();
    Ok(())
}

/// serde reads a tag that comes first without buffering the rest.
fn tagged(tag: &Tag, arguments: &str) -> String {
    let mut body = String::from("{");
    push_key(&mut body, &tag.field);
    body.push_str(&quoted(&tag.value));
    match (&tag.content, arguments.strip_prefix('{')) {
        (Some(name), _) => {
            push_key(&mut body, name);
            body.extend([arguments, "}"]);
        }
        (None, Some(fields)) if fields != "}" => body.extend([",", fields]),
        (None, _) => body.push('}'),
    }
    body
}

fn expected_body(context: RequestContext<'_>) -> Expected<'_> {
    let shapes = context.plan.by_location.as_ref().unwrap_or(context.plan.checker.shapes());
    shapes.root().field(Location::Body.name())
}

fn url_encoded(
    context: RequestContext<'_>,
    body: Json<'_>,
    encoded: &mut String,
    max_bytes: usize,
) -> Result<(), Failure> {
    for entry in body.entries() {
        let name = entry.name();
        let published = || context.tool.layout.name_in_body(&name);
        form::check_empty_list(entry.value, || (expected_body(context).field(&name), published()))?;
        if form::is_one_empty_text(entry.value) {
            return Err(Failure::invalid_field(published(), form::ONE_EMPTY_TEXT));
        }
        if let Some(interface) = context.tool.endpoint.spec.interface() {
            write_styled(context, entry, interface.style_in_form(&name), encoded, max_bytes)?;
            continue;
        }
        form::append(encoded, &name, entry.value, max_bytes).map_err(|_| {
            Failure::invalid_field(
                published(),
                format!("makes the form longer than {max_bytes} bytes"),
            )
        })?;
    }
    Ok(())
}

/// Writes one field of a form in the style that a document gives it.
fn write_styled(
    context: RequestContext<'_>,
    field: Entry<'_>,
    style: Style,
    encoded: &mut String,
    max_bytes: usize,
) -> Result<(), Failure> {
    let name = field.name();
    let is_taken = |key: &str| is_reserved(context.tool, Location::Body, &name, key);
    let is_unsayable = style != Style::ByType
        && style != Style::Json
        && field.value.kind() == JsonType::Object
        && field.value.is_leaf();
    let written = if is_unsayable {
        Err(styled::EMPTY.into())
    } else {
        Pairs::of_url(encoded, max_bytes, &is_taken).write(&name, field.value, style)
    };
    written
        .map_err(|problem| Failure::invalid_field(context.tool.layout.name_in_body(&name), problem))
}

fn multipart(
    context: RequestContext<'_>,
    body: Json<'_>,
) -> Result<(HeaderValue, Vec<u8>), Failure> {
    // An agent cannot guess it, so no value can end its own part.
    let boundary = uuid::Uuid::new_v4().simple().to_string();
    let expected = expected_body(context);
    let mut bytes = Vec::new();
    for entry in body.entries().filter(|entry| entry.value.kind() != JsonType::Null) {
        let (name, field) = (entry.name(), expected.field(&entry.name()));
        let argument = context.tool.layout.name_in_body(&name);
        // Where a list is required, no parts can only mean none.
        let is_required = expected.is_field(&name) && !expected.is_optional_field(&name);
        if !is_required {
            form::check_empty_list(entry.value, || (field.clone(), argument.clone()))?;
        }
        let takes_files = field.is_upload() || field.item(0).is_upload();
        let style =
            context.tool.endpoint.spec.interface().map(|interface| interface.style_in_form(&name));
        let parts: Box<dyn Iterator<Item = Result<EncodedPart, Failure>>> = match style {
            Some(style @ (Style::Deep | Style::Delimited(_) | Style::Exploded)) if !takes_files => {
                let mut pairs = String::new();
                write_styled(context, entry, style, &mut pairs, context.allowance.max_bytes)?;
                let part = |(name, text): (Cow<'_, str>, Cow<'_, str>)| {
                    Ok(EncodedPart {
                        name: name.into(),
                        headers: String::new(),
                        content: text.into_owned().into(),
                    })
                };
                Box::new(
                    form_urlencoded::parse(pairs.as_bytes())
                        .map(part)
                        .collect::<Vec<_>>()
                        .into_iter(),
                )
            }
            _ => Box::new(
                form::elements(entry.value)
                    .map(|element| part(element, takes_files, &name, &argument)),
            ),
        };
        for part in parts {
            let EncodedPart { name, headers, content } = part?;
            let name = quotable(&name);
            bytes.extend(format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"{headers}\r\n\r\n").bytes());
            bytes.extend(content);
            bytes.extend(b"\r\n");
            if bytes.len() > context.allowance.max_bytes || !context.allowance.effort.spend(64) {
                return Err(context.allowance.too_long());
            }
        }
    }
    bytes.extend(format!("--{boundary}--\r\n").bytes());
    let media_type = HeaderValue::try_from(format!("multipart/form-data; boundary={boundary}"));
    Ok((media_type.expect("hexadecimal digits fit a header"), bytes))
}

struct EncodedPart {
    name: String,
    /// What follows its name in its headers.
    headers: String,
    content: Vec<u8>,
}

fn part(
    element: Json<'_>,
    takes_files: bool,
    name: &str,
    argument: &str,
) -> Result<EncodedPart, Failure> {
    let part = |headers, content| Ok(EncodedPart { name: name.to_owned(), headers, content });
    if element.kind() == JsonType::Null {
        return Err(Failure::invalid_field(argument, "a form cannot carry `null` in a list"));
    }
    if let Some(text) = element.as_scalar_text() {
        return part(String::new(), text.into_owned().into());
    }
    if !takes_files {
        return part("\r\nContent-Type: application/json".to_owned(), element.to_compact().into());
    }
    let file = File::read(element, argument)?;
    let media_type = file.media_type.to_str().unwrap_or_default();
    let filename = quotable(file.name.as_deref().unwrap_or(name));
    part(format!("; filename=\"{filename}\"\r\nContent-Type: {media_type}"), file.bytes)
}
