//! The JSON-RPC 2.0 envelope that MCP and A2A share. Payloads pass through it as text.

use std::{borrow::Cow, fmt, marker::PhantomData, ops::Deref};

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{IgnoredAny, MapAccess, Visitor, value::MapAccessDeserializer},
};
use serde_json::value::RawValue;
use sezzlee_runtime::{excerpt, push_json};

pub(crate) const PARSE_ERROR: i32 = -32700;
pub(crate) const INVALID_REQUEST: i32 = -32600;
pub(crate) const METHOD_NOT_FOUND: i32 = -32601;
pub(crate) const INVALID_PARAMS: i32 = -32602;
pub(crate) const INTERNAL_ERROR: i32 = -32603;

/// The levels that an envelope adds around a tool's arguments, at the most.
const ENVELOPE_DEPTH: usize = 5;

/// A request's id, as it was written.
#[derive(Clone, Copy)]
pub(crate) struct Id<'a>(&'a str);

impl<'a> Id<'a> {
    /// Stands in where a message is too broken to have one. It is left out of the error, because
    /// MCP has no `null` id.
    pub(crate) const UNKNOWN: Id<'static> = Id("");

    /// Plain JSON-RPC wants `null` for an unknown id.
    #[cfg(feature = "a2a")]
    pub(crate) fn or_null(self) -> Self {
        if self.0.is_empty() { Id("null") } else { self }
    }

    /// Takes a string or a number.
    pub(crate) fn new(written: &'a RawValue) -> Option<Self> {
        written
            .get()
            .starts_with(|first: char| first == '"' || first == '-' || first.is_ascii_digit())
            .then(|| Self(written.get()))
    }

    pub(crate) fn as_json(self) -> &'a str {
        self.0
    }
}

pub(crate) enum Message<'a, P> {
    Request {
        id: Id<'a>,
        method: Text<'a>,
        params: P,
    },
    Notification {
        method: Text<'a>,
        params: P,
    },
    /// An answer, though this server asks nothing.
    Response,
}

#[derive(Debug, Serialize)]
pub(crate) struct Error {
    pub(crate) code: i32,
    pub(crate) message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) data: Option<Box<RawValue>>,
}

impl Error {
    pub(crate) fn new(code: i32, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), data: None }
    }

    pub(crate) fn method_not_found(method: &str) -> Self {
        Self::new(METHOD_NOT_FOUND, format!("Method not found: {}", excerpt(method)))
    }

    pub(crate) fn with_data(self, data: &impl Serialize) -> Self {
        Self { data: serde_json::value::to_raw_value(data).ok(), ..self }
    }

    pub(crate) fn to_message(&self, id: Id<'_>) -> Vec<u8> {
        let id = if id.0.is_empty() { String::new() } else { format!(r#""id":{},"#, id.0) };
        let mut message = format!(r#"{{"jsonrpc":"2.0",{id}"error":"#).into_bytes();
        push_json(&mut message, self);
        message.push(b'}');
        message
    }
}

/// The start of a response, up to the value of `result`. Whoever writes that adds the last `}`.
pub(crate) fn begin_result(id: Id<'_>) -> Vec<u8> {
    let mut message = Vec::with_capacity(1000);
    for part in [r#"{"jsonrpc":"2.0","id":"#, id.0, r#","result":"#] {
        message.extend_from_slice(part.as_bytes());
    }
    message
}

/// `fields` is the inside of the `params` object.
pub(crate) fn notification(method: &str, fields: &str) -> Vec<u8> {
    format!(r#"{{"jsonrpc":"2.0","method":"{method}","params":{{{fields}}}}}"#).into_bytes()
}

/// Checks what can be checked of a message or a batch before it is parsed.
pub(crate) fn text_of(bytes: &[u8], max_nesting: usize) -> Result<&str, Error> {
    let text = str::from_utf8(bytes)
        .map_err(|error| Error::new(PARSE_ERROR, format!("The message is not UTF-8: {error}")))?;
    let limit = max_nesting + ENVELOPE_DEPTH;
    if may_be_deeper_than(bytes, limit) && is_deeper_than(bytes, limit) {
        return Err(Error::new(
            INVALID_REQUEST,
            format!("The message is nested too deeply: the limit is {max_nesting} levels."),
        ));
    }
    Ok(text.trim_start_matches('\u{feff}').trim_ascii_start())
}

/// A quick look that takes no notice of strings. Brackets inside them can fool it either way, which
/// does no harm: arguments meet the limit again when they are parsed, and the rest is only skipped.
fn may_be_deeper_than(json: &[u8], limit: usize) -> bool {
    let mut depth = 0_usize;
    // Counting within fixed blocks compiles to vector instructions. A bracket and its brace differ in one bit.
    json.as_chunks::<64>().0.iter().any(|block| {
        let count = |brace| {
            usize::from(block.iter().map(|byte| u8::from(byte | 0x20 == brace)).sum::<u8>())
        };
        let deepest = depth + count(b'{');
        depth = deepest.saturating_sub(count(b'}'));
        deepest > limit
    })
}

fn is_deeper_than(json: &[u8], limit: usize) -> bool {
    let (mut depth, mut in_string) = (0_usize, false);
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => _ = bytes.next(),
            _ if in_string => {}
            b'{' | b'[' if depth == limit => return true,
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    false
}

#[derive(Deserialize)]
#[serde(bound = "P: Deserialize<'de>, 'de: 'a")]
struct Envelope<'a, P> {
    jsonrpc: Option<Text<'a>>,
    #[serde(default, deserialize_with = "present")]
    id: Option<&'a RawValue>,
    method: Option<Text<'a>>,
    params: Option<P>,
    #[serde(default, deserialize_with = "present")]
    result: Option<IgnoredAny>,
    error: Option<IgnoredAny>,
}

/// Keeps a written `null` apart from an absent field.
fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// Reads one message and its parameters in a single pass.
pub(crate) fn parse<'a, P: Deserialize<'a> + Default>(
    text: &'a str,
) -> Result<Message<'a, P>, (Id<'a>, Error)> {
    let Object(envelope) = serde_json::from_str::<Object<Envelope<'a, Object<P>>>>(text)
        .map_err(|error| diagnose(text, &error))?;
    let id = envelope.id.and_then(Id::new);
    let invalid =
        |reason: &str| Err((id.unwrap_or(Id::UNKNOWN), Error::new(INVALID_REQUEST, reason)));
    if envelope.jsonrpc.as_deref() != Some("2.0") {
        return invalid("`jsonrpc` must be \"2.0\".");
    }
    let params = envelope.params.map(|Object(params)| params).unwrap_or_default();
    match (envelope.method, id) {
        (Some(method), Some(id)) => Ok(Message::Request { id, method, params }),
        (Some(_), None) if envelope.id.is_some() => invalid("`id` must be a string or a number."),
        (Some(method), None) => Ok(Message::Notification { method, params }),
        (None, _) if envelope.result.is_some() || envelope.error.is_some() => Ok(Message::Response),
        (None, _) => invalid("`method` is missing."),
    }
}

/// Reads a message again, more loosely, to tell which part is wrong and to find its id.
fn diagnose<'a>(text: &'a str, error: &serde_json::Error) -> (Id<'a>, Error) {
    #[derive(Deserialize)]
    struct OnlyId<'a> {
        #[serde(borrow)]
        id: Option<&'a RawValue>,
    }

    let id = serde_json::from_str::<Object<OnlyId<'a>>>(text)
        .ok()
        .and_then(|Object(only)| Id::new(only.id?));
    let cause = error.to_string();
    let cause = sezzlee_runtime::truncate(&cause, 200);
    let error = match (
        serde_json::from_str::<IgnoredAny>(text),
        serde_json::from_str::<Object<Envelope<'a, IgnoredAny>>>(text),
    ) {
        (Err(syntax), _) => {
            Error::new(PARSE_ERROR, format!("The message is not valid JSON: {syntax}"))
        }
        (_, Err(_)) => {
            Error::new(INVALID_REQUEST, format!("The message is not a JSON-RPC request: {cause}"))
        }
        _ => Error::new(INVALID_PARAMS, format!("Invalid params: {cause}")),
    };
    (id.unwrap_or(Id::UNKNOWN), error)
}

/// A string that is borrowed from the message unless it has escapes.
#[derive(Deserialize)]
pub(crate) struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// A struct that must be written as an object; serde would also read one from an array.
#[derive(Default)]
pub(crate) struct Object<T>(pub(crate) T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Fields<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Fields<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map))
            }
        }

        deserializer.deserialize_map(Fields(PhantomData)).map(Self)
    }
}
