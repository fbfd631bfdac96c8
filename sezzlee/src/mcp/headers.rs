//! The HTTP headers that repeat parts of a request. A gateway may act on them, so they must say what
//! the body says.

use std::borrow::Cow;

use axum::http::{HeaderMap, HeaderName, header::AsHeaderName};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;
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
    if tool.mirrored_arguments().is_empty() {
        return Ok(());
    }
    let arguments =
        arguments.and_then(|arguments| serde_json::from_str(arguments).ok()).unwrap_or(Value::Null);
    for mirrored in tool.mirrored_arguments() {
        let name = format!("mcp-param-{}", mirrored.header_suffix);
        let header = only_value(headers, name.as_str()).and_then(decoded);
        let agrees = match (find(&arguments, &mirrored.path), header) {
            (Value::Null, _) => !headers.contains_key(name.as_str()),
            (Value::String(text), Some(header)) => text == header,
            (Value::Bool(flag), Some(header)) => header.parse() == Ok(flag),
            (Value::Number(number), Some(header)) => header.parse().ok() == number.as_f64(),
            _ => false,
        };
        if !agrees {
            return Err(mismatch(&name));
        }
    }
    Ok(())
}

/// Looks into an object that was sent as a string too, because coercion will.
fn find(value: &Value, path: &[String]) -> Value {
    match (path.split_first(), value) {
        (None, _) => value.clone(),
        (Some(_), Value::String(text)) => serde_json::from_str(text)
            .map_or(Value::Null, |object| find(&Value::Object(object), path)),
        (Some((name, rest)), _) => find(&value[name], rest),
    }
}

fn only_value(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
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
