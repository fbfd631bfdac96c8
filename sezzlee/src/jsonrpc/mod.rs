//! The JSON-RPC 2.0 envelope that MCP and A2A share. Payloads pass through it as text.

mod nesting;
pub(crate) mod read;
pub(crate) mod splice;

use std::borrow::Cow;

use serde::{Deserialize, Serialize, Serializer, ser};
use serde_json::value::RawValue;
use sezzlee_runtime::support::{Written, excerpt, push_json};

const VERSION: &str = "2.0";

/// A request's id, as it was written.
#[derive(Clone)]
pub(crate) struct Id<'a>(Cow<'a, str>);

impl Serialize for Id<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let raw: &RawValue = serde_json::from_str(&self.0).map_err(ser::Error::custom)?;
        raw.serialize(serializer)
    }
}

impl<'a> Id<'a> {
    /// Takes a string or a number.
    pub(crate) fn new(Written(written): Written<'a>) -> Option<Self> {
        let starts_one = |first: char| first == '"' || first == '-' || first.is_ascii_digit();
        written.starts_with(starts_one).then_some(Self(Cow::Borrowed(written)))
    }

    /// For work that no request has asked for.
    pub(crate) fn of_server() -> Self {
        Self(Cow::Borrowed("null"))
    }

    pub(crate) fn as_json(&self) -> &str {
        &self.0
    }

    pub(crate) fn into_owned(self) -> Id<'static> {
        Id(Cow::Owned(self.0.into_owned()))
    }
}

/// What an error says of its id where the message was too broken to have one.
#[derive(Clone, Copy)]
pub(crate) enum UnknownId {
    Omitted,
    /// As plain JSON-RPC has it.
    #[cfg(feature = "a2a")]
    Null,
    /// For a protocol that requires a string or a number.
    Empty,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Code(pub(crate) i32);

impl Code {
    pub(crate) const PARSE_ERROR: Self = Self(-32700);
    pub(crate) const INVALID_REQUEST: Self = Self(-32600);
    pub(crate) const METHOD_NOT_FOUND: Self = Self(-32601);
    pub(crate) const INVALID_PARAMS: Self = Self(-32602);
    pub(crate) const INTERNAL_ERROR: Self = Self(-32603);
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Error {
    code: Code,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Box<RawValue>>,
}

impl Error {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), data: None }
    }

    pub(crate) fn invalid_request(message: impl Into<String>) -> Self {
        Self::new(Code::INVALID_REQUEST, message)
    }

    pub(crate) fn invalid_params(message: impl Into<String>) -> Self {
        Self::new(Code::INVALID_PARAMS, message)
    }

    pub(crate) fn method_not_found(method: &str) -> Self {
        Self::new(Code::METHOD_NOT_FOUND, format!("Method not found: {}", excerpt(method)))
    }

    pub(crate) fn message(&self) -> &str {
        &self.message
    }

    pub(crate) fn with_data(self, data: &impl Serialize) -> Self {
        Self { data: serde_json::value::to_raw_value(data).ok(), ..self }
    }

    /// The response to the request with this id.
    pub(crate) fn to_response(&self, id: &Id<'_>) -> Vec<u8> {
        self.written_with(Some(id))
    }

    /// The response to a message whose id may not have been readable.
    pub(crate) fn to_response_or(&self, id: Option<&Id<'_>>, unknown: UnknownId) -> Vec<u8> {
        match (id, unknown) {
            (Some(id), _) => self.to_response(id),
            (None, UnknownId::Omitted) => self.written_with(None::<()>),
            #[cfg(feature = "a2a")]
            (None, UnknownId::Null) => self.written_with(Some(())),
            (None, UnknownId::Empty) => self.written_with(Some("")),
        }
    }

    fn written_with(&self, id: Option<impl Serialize>) -> Vec<u8> {
        #[derive(Serialize)]
        struct ErrorResponse<'a, I> {
            jsonrpc: &'static str,
            #[serde(skip_serializing_if = "Option::is_none")]
            id: Option<I>,
            error: &'a Error,
        }
        to_bytes(&ErrorResponse { jsonrpc: VERSION, id, error: self })
    }
}

pub(crate) fn response(id: &Id<'_>, result: impl Serialize) -> Vec<u8> {
    #[derive(Serialize)]
    struct ResultResponse<'a, R> {
        jsonrpc: &'static str,
        id: &'a Id<'a>,
        result: R,
    }
    to_bytes(&ResultResponse { jsonrpc: VERSION, id, result })
}

/// A response whose result holds JSON that is already text.
pub(crate) fn spliced_response(
    id: &Id<'_>,
    write_result: impl FnOnce(&mut splice::ObjectWriter<'_>),
) -> Vec<u8> {
    // Most calls' answers fit, and then never move.
    let mut message = Vec::with_capacity(1000);
    splice::object(&mut message, |response| {
        response.word("jsonrpc", VERSION);
        response.json("id", id.as_json());
        response.object("result", write_result);
    });
    message
}

/// A request of the server's own.
pub(crate) fn request(id: &str, method: &str, params: impl Serialize) -> Vec<u8> {
    #[derive(Serialize)]
    struct ServerRequest<'a, P> {
        jsonrpc: &'static str,
        id: &'a str,
        method: &'a str,
        params: P,
    }
    to_bytes(&ServerRequest { jsonrpc: VERSION, id, method, params })
}

pub(crate) fn notification(method: &str, params: impl Serialize) -> Vec<u8> {
    #[derive(Serialize)]
    struct Notification<'a, P> {
        jsonrpc: &'static str,
        method: &'a str,
        params: P,
    }
    to_bytes(&Notification { jsonrpc: VERSION, method, params })
}

pub(crate) fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    push_json(&mut bytes, value);
    bytes
}

pub(crate) fn to_text(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("sezzlee's own types have string keys")
}
