//! The HTTP headers that repeat parts of a request. A gateway may act on them, so they must say what
//! the body says.

use std::{borrow::Cow, collections::HashMap};

use axum::http::{
    HeaderMap, HeaderName,
    header::{ACCEPT, AsHeaderName},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::value::RawValue;
use sezzlee_runtime::Tool;

use crate::jsonrpc::Error;

const HEADER_MISMATCH: i32 = -32020;

pub(super) const PROTOCOL_VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
const METHOD: HeaderName = HeaderName::from_static("mcp-method");
const NAME: HeaderName = HeaderName::from_static("mcp-name");

pub(super) fn mismatch(header: &str) -> Error {
    Error::new(
        HEADER_MISMATCH,
        format!("Header mismatch: {header} is missing, malformed, or not what the body says."),
    )
}

pub(super) fn check_standard(
    headers: &HeaderMap,
    method: &str,
    name: Option<&str>,
) -> Result<(), Error> {
    if only_value(headers, METHOD) != Some(method) {
        return Err(mismatch("Mcp-Method"));
    }
    if method == "tools/call"
        && name.is_some()
        && only_value(headers, NAME).and_then(decoded).as_deref() != name
    {
        return Err(mismatch("Mcp-Name"));
    }
    Ok(())
}

/// Checks the `Mcp-Param-*` headers that a tool's schema asks for.
pub(super) fn check_mirrored(
    headers: &HeaderMap,
    tool: &Tool,
    arguments: Option<&str>,
) -> Result<(), Error> {
    for mirrored in tool.mirrored_arguments() {
        let name = format!("mcp-param-{}", mirrored.header_suffix);
        let value = arguments.and_then(|arguments| find(arguments, &mirrored.path));
        let agrees = match value.filter(|value| value != "null") {
            None => !headers.contains_key(name.as_str()),
            Some(value) => only_value(headers, name.as_str())
                .and_then(decoded)
                .is_some_and(|header| says(&header, &value)),
        };
        if !agrees {
            return Err(mismatch(&name));
        }
    }
    Ok(())
}

/// The JSON text at `path`. The rest stays unparsed, so that nothing there can hide the value.
fn find(json: &str, path: &[String]) -> Option<String> {
    let Some((name, rest)) = path.split_first() else { return Some(json.to_owned()) };
    // Coercion will look into an object that was sent as a string.
    let unquoted = serde_json::from_str::<String>(json).ok();
    let fields: HashMap<String, &RawValue> =
        serde_json::from_str(unquoted.as_deref().unwrap_or(json)).ok()?;
    find(fields.get(name)?.get(), rest)
}

fn says(header: &str, json: &str) -> bool {
    // `42.0` is `42`, but from 2^53 on a float cannot tell neighbouring integers apart.
    let number =
        |text: &str| text.parse::<f64>().ok().filter(|number| number.abs() < 2_f64.powi(53));
    match serde_json::from_str::<String>(json) {
        Ok(text) => text == header,
        Err(_) => {
            header == json || number(header).is_some_and(|header| number(json) == Some(header))
        }
    }
}

pub(super) fn only_value(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    let mut values = headers.get_all(name).into_iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok().map(str::trim_ascii)
}

fn decoded(value: &str) -> Option<Cow<'_, str>> {
    match value.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
        Some(encoded) => {
            String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok().map(Cow::Owned)
        }
        None => Some(value.into()),
    }
}

pub(super) fn accepts_events(headers: &HeaderMap) -> bool {
    let mut accepted = headers.get_all(ACCEPT).iter().filter_map(|accepted| accepted.to_str().ok());
    accepted.any(|accepted| accepted.contains("text/event-stream"))
}
