//! A request that runs a handler: `tools/call`, `resources/read` or `prompts/get`.

use std::borrow::Cow;

use sezzlee_runtime::{
    ToolKind,
    invoke::TraceContext,
    questions::{Abilities, Replies},
};

use super::{
    elicitation::replies_of,
    params::{self, CALL_TOOL, GET_PROMPT, READ_RESOURCE},
    request::MAX_REPEATED_ID_BYTES,
    revision::Revision,
};
use crate::jsonrpc::{
    Error, Id,
    read::{AsObject, Text},
};

/// As long as common servers let a URL be.
pub(crate) const MAX_URI_BYTES: usize = 8192;

#[derive(Clone)]
pub(crate) struct CallRequest<'a> {
    pub(crate) kind: ToolKind,
    /// The name of a tool or a prompt, or the URI of a resource.
    pub(crate) subject: Text<'a>,
    arguments: Option<Cow<'a, str>>,
    pub(crate) progress_token: Option<Id<'a>>,
    /// As this request declares them. The handshake revisions have them in their session.
    pub(crate) abilities: Abilities,
    pub(crate) follows_tasks: bool,
    pub(crate) replies: Option<Box<Replies>>,
    traceparent: Option<Text<'a>>,
    tracestate: Option<Text<'a>>,
    baggage: Option<Text<'a>>,
}

impl<'a> CallRequest<'a> {
    pub(super) fn of(
        kind: ToolKind,
        params: params::CallParams<'a>,
        revision: Revision,
    ) -> Result<Self, Error> {
        let subject = match kind {
            ToolKind::Resource => uri_of(params.uri)?,
            _ => params.name.ok_or_else(|| Error::invalid_params("`params.name` is missing."))?,
        };
        let AsObject(meta) = params.meta.unwrap_or_default();
        let token = meta.progress_token.filter(|token| token.0.len() <= MAX_REPEATED_ID_BYTES);
        let mut call = Self {
            kind,
            subject,
            arguments: params.arguments.map(|arguments| arguments.0.into()),
            progress_token: token.and_then(Id::new),
            abilities: Abilities::default(),
            follows_tasks: false,
            replies: None,
            traceparent: meta.traceparent,
            tracestate: meta.tracestate,
            baggage: meta.baggage,
        };
        if !revision.is_stateless() {
            return Ok(call);
        }
        let AsObject(capabilities) = meta.capabilities.unwrap_or_default();
        (call.abilities, call.follows_tasks) =
            (capabilities.abilities(), capabilities.follows_tasks());
        if params.request_state.is_some() || params.input_responses.is_some() {
            call.replies = Some(Box::new(Replies {
                inquiry: params.request_state.as_deref().map(str::to_owned),
                by_key: params.input_responses.map(replies_of).transpose()?.unwrap_or_default(),
            }));
        }
        Ok(call)
    }

    pub(crate) fn method(&self) -> &'static str {
        match self.kind {
            ToolKind::Resource => READ_RESOURCE,
            ToolKind::Prompt => GET_PROMPT,
            _ => CALL_TOOL,
        }
    }

    pub(crate) fn arguments(&self) -> Option<&str> {
        self.arguments.as_deref()
    }

    pub(crate) fn trace(&self) -> TraceContext<'_> {
        TraceContext {
            traceparent: self.traceparent.as_deref(),
            tracestate: self.tracestate.as_deref(),
            baggage: self.baggage.as_deref(),
        }
    }

    /// For a call that outlives its message.
    pub(crate) fn into_owned(self) -> CallRequest<'static> {
        CallRequest {
            kind: self.kind,
            subject: self.subject.into_owned(),
            arguments: self.arguments.map(|arguments| Cow::Owned(arguments.into_owned())),
            progress_token: self.progress_token.map(Id::into_owned),
            abilities: self.abilities,
            follows_tasks: self.follows_tasks,
            replies: self.replies,
            traceparent: self.traceparent.map(Text::into_owned),
            tracestate: self.tracestate.map(Text::into_owned),
            baggage: self.baggage.map(Text::into_owned),
        }
    }
}

pub(super) fn uri_of(written: Option<Text<'_>>) -> Result<Text<'_>, Error> {
    match written {
        Some(uri) if uri.len() <= MAX_URI_BYTES => Ok(uri),
        Some(_) => Err(Error::invalid_params(format!("A URI has at most {MAX_URI_BYTES} bytes."))),
        None => Err(Error::invalid_params("`params.uri` is missing.")),
    }
}
