//! What comes in and what goes out, whatever the transport.

use axum::{
    body::Bytes,
    http::{HeaderMap, StatusCode},
};
use futures_util::stream::BoxStream;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;
use sezzlee_runtime::invoke::TraceContext;

use super::{headers, revision::Revision};
use crate::{
    agent::Challenge,
    jsonrpc::{self, Error, INVALID_PARAMS, Id, Message, Object, Text},
};

/// The parameters of every method that is served, so that one pass reads any message.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
pub(crate) struct Params<'a> {
    pub(super) name: Option<Text<'a>>,
    pub(super) arguments: Option<&'a RawValue>,
    pub(super) cursor: Option<Text<'a>>,
    pub(super) protocol_version: Option<Text<'a>>,
    pub(super) notifications: Option<Object<Subscription>>,
    pub(crate) request_id: Option<&'a RawValue>,
    #[serde(rename = "_meta")]
    meta: Option<Object<Meta<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Subscription {
    pub(super) tools_list_changed: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
struct Meta<'a> {
    #[serde(rename = "io.modelcontextprotocol/protocolVersion")]
    revision: Option<Text<'a>>,
    #[serde(rename = "io.modelcontextprotocol/clientCapabilities")]
    capabilities: Option<Object<IgnoredAny>>,
    progress_token: Option<&'a RawValue>,
    traceparent: Option<Text<'a>>,
    tracestate: Option<Text<'a>>,
    baggage: Option<Text<'a>>,
}

impl<'a> Params<'a> {
    fn meta(&self) -> Option<&Meta<'a>> {
        self.meta.as_ref().map(|Object(meta)| meta)
    }

    pub(super) fn revision(&self) -> Option<&str> {
        self.meta()?.revision.as_deref()
    }

    pub(super) fn progress_token(&self) -> Option<&'a RawValue> {
        self.meta()?.progress_token.filter(|token| Id::new(token).is_some())
    }

    pub(super) fn trace(&self) -> TraceContext<'_> {
        self.meta().map_or_else(TraceContext::default, |meta| TraceContext {
            traceparent: meta.traceparent.as_deref(),
            tracestate: meta.tracestate.as_deref(),
            baggage: meta.baggage.as_deref(),
        })
    }
}

/// A request whose revision is known, and which has what that revision demands.
pub(super) struct Request<'a> {
    pub(super) id: Id<'a>,
    pub(super) method: Text<'a>,
    pub(super) params: Params<'a>,
    pub(super) revision: Revision,
}

impl<'a> Request<'a> {
    /// Gives `None` for a message that needs no answer.
    pub(super) fn read(
        text: &'a str,
        headers: Option<&HeaderMap>,
    ) -> Result<Option<Self>, (Id<'a>, Error)> {
        let Message::Request { id, method, params } = jsonrpc::parse::<Params<'a>>(text)? else {
            return super::revision::of_headers(headers)
                .map(|_| None)
                .map_err(|error| (Id::UNKNOWN, error));
        };
        let revision = Revision::of_request(&method, params.revision(), headers)
            .map_err(|error| (id, error))?;
        if revision.is_stateless() {
            if params.meta().is_none_or(|meta| meta.capabilities.is_none()) {
                return Err((
                    id,
                    Error::new(
                        INVALID_PARAMS,
                        "`_meta` lacks io.modelcontextprotocol/clientCapabilities.",
                    ),
                ));
            }
            if let Some(headers) = headers {
                headers::check_standard(headers, &method, params.name.as_deref())
                    .map_err(|error| (id, error))?;
            }
        }
        Ok(Some(Self { id, method, params, revision }))
    }
}

pub(crate) enum Reply {
    Nothing,
    Answer(Answer),
    /// Messages that come over time. Dropping the stream cancels its request.
    Stream(BoxStream<'static, Vec<u8>>),
}

/// One JSON-RPC response, or a batch of them.
pub(crate) struct Answer {
    pub(super) status: StatusCode,
    pub(super) start: Vec<u8>,
    /// The rest of the message, where that is kept ready and shared between requests.
    pub(super) rest: Bytes,
    pub(super) challenge: Option<Challenge>,
    /// Whether it answers `initialize`.
    pub(super) is_handshake: bool,
}

impl Answer {
    pub(super) fn ok(message: Vec<u8>) -> Self {
        Self {
            status: StatusCode::OK,
            start: message,
            rest: Bytes::new(),
            challenge: None,
            is_handshake: false,
        }
    }

    pub(super) fn error(status: StatusCode, id: Id<'_>, error: &Error) -> Self {
        Self { status, ..Self::ok(error.to_message(id)) }
    }

    /// The message on one line, as event streams and standard output need it. In JSON, a raw line
    /// break can only be white space.
    pub(crate) fn into_bytes(mut self) -> Vec<u8> {
        self.start.extend_from_slice(&self.rest);
        self.start.retain(|byte| !matches!(byte, b'\n' | b'\r'));
        self.start
    }
}

impl From<Answer> for Reply {
    fn from(answer: Answer) -> Self {
        Self::Answer(answer)
    }
}
