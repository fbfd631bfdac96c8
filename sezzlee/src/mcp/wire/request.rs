//! From the bytes that a client sent to requests that have all that their revision demands.

use axum::http::StatusCode;
use sezzlee_runtime::{
    ToolKind,
    catalog::Completion,
    questions::{Abilities, UserReply},
};

use super::{
    call::{CallRequest, uri_of},
    capabilities::{ClientCapabilities, lacks_tasks},
    elicitation::{QuestionId, replies_of, reply_of},
    headers,
    outbound::Outbound,
    params::{self, ListKind, McpParams, MethodName, TaskMethod, WantedNotices},
    revision::{Revision, RevisionHint},
    session::Session,
};
use crate::{
    jsonrpc::{
        Error, Id,
        read::{self, AsObject, Message, Sent},
    },
    mcp::cancel::Watch,
};

const MAX_BATCH: usize = 64;
/// An open stream keeps its id, and each progress notice repeats its token.
pub(super) const MAX_REPEATED_ID_BYTES: usize = 256;

pub(crate) enum Inbound<'a> {
    One(Incoming<'a>),
    Batch(Vec<Incoming<'a>>),
}

pub(crate) enum Incoming<'a> {
    Request(Request<'a>),
    Notification(Notification),
    Refused(Outbound),
}

pub(crate) enum Notification {
    Cancelled(Id<'static>),
    Initialized,
    /// The response to a question of ours.
    Answered(QuestionId, UserReply),
    /// Any other, or one that cannot be read.
    Ignored,
}

pub(crate) struct Request<'a> {
    pub(crate) id: Id<'a>,
    pub(crate) revision: Revision,
    pub(crate) method: Method<'a>,
    /// Set by a transport if a cancellation could arrive before the request has begun.
    pub(in crate::mcp) watch: Option<Watch>,
}

pub(crate) enum Method<'a> {
    Call(CallRequest<'a>),
    /// Boxed, so that a call need not have room for it.
    Other(Box<Other>),
}

/// A method that runs no handler for its answer.
pub(crate) enum Other {
    List(ListKind),
    Complete(CompleteRequest),
    Subscribe { uri: String, is_wanted: bool },
    Task { method: TaskMethod, id: String, replies: Vec<(String, UserReply)> },
    Listen(WantedNotices),
    Discover,
    Initialize { agreed: Revision, session: Session },
    Ping,
}

pub(crate) struct CompleteRequest {
    pub(crate) kind: ToolKind,
    /// The name of a prompt, or the URI or the template of a resource.
    pub(crate) subject: String,
    pub(crate) argument: String,
    pub(crate) typed: Completion,
}

impl<'a> Inbound<'a> {
    pub(crate) fn read(bytes: &'a [u8], hint: RevisionHint<'_>, max_nesting: usize) -> Self {
        match read::read::<McpParams<'a>>(bytes, max_nesting, MAX_BATCH) {
            Sent::One(message) => Self::One(Incoming::of(message, hint)),
            Sent::Batch(messages) => match check_batch(&messages, hint) {
                Ok(()) => Self::Batch(
                    messages.into_iter().map(|message| Incoming::of(message, hint)).collect(),
                ),
                Err(error) => Self::One(Incoming::Refused(hint.refusal(None, &error))),
            },
        }
    }

    pub(crate) fn messages_mut(&mut self) -> &mut [Incoming<'a>] {
        match self {
            Self::One(message) => std::slice::from_mut(message),
            Self::Batch(messages) => messages,
        }
    }

    #[cfg(feature = "stdio")]
    pub(crate) fn into_owned(self) -> Inbound<'static> {
        let owned = |message| match message {
            Incoming::Request(request) => Incoming::Request(Request::into_owned(request)),
            Incoming::Notification(notification) => Incoming::Notification(notification),
            Incoming::Refused(answer) => Incoming::Refused(answer),
        };
        match self {
            Self::One(message) => Inbound::One(owned(message)),
            Self::Batch(messages) => Inbound::Batch(messages.into_iter().map(owned).collect()),
        }
    }
}

fn check_batch(
    messages: &[Message<'_, McpParams<'_>>],
    hint: RevisionHint<'_>,
) -> Result<(), Error> {
    let is_not_for_a_batch = |message: &Message<'_, McpParams<'_>>| match message {
        Message::Request { method, params, .. } => {
            MethodName::of(method) == Some(MethodName::Initialize)
                || params.as_ref().is_ok_and(|params| params.revision().is_some())
        }
        _ => false,
    };
    let reason = if !hint.allows_batches() {
        "Only revision 2025-03-26 has batches; send each message on its own.".into()
    } else if messages.is_empty() || messages.len() > MAX_BATCH {
        format!("A batch has 1 to {MAX_BATCH} messages.")
    } else if messages.iter().any(is_not_for_a_batch) {
        "A batch cannot hold `initialize` or a request of a later revision.".into()
    } else {
        return Ok(());
    };
    Err(Error::invalid_request(reason))
}

impl<'a> Incoming<'a> {
    fn of(message: Message<'a, McpParams<'a>>, hint: RevisionHint<'_>) -> Self {
        let notification = match message {
            Message::Request { id, method, params } => {
                return match read_request(&method, params, &id, hint) {
                    Ok((revision, method)) => {
                        Self::Request(Request { id, revision, method, watch: None })
                    }
                    Err((status, error)) => Self::Refused(Outbound::error(status, &id, &error)),
                };
            }
            Message::Invalid { id, error } => {
                return Self::Refused(hint.refusal(id.as_ref(), &error));
            }
            Message::Notification(Some(McpParams::Cancelled(cancelled))) => {
                match cancelled.request_id.and_then(Id::new) {
                    Some(id) => Notification::Cancelled(id.into_owned()),
                    None => Notification::Ignored,
                }
            }
            Message::Notification(Some(McpParams::Initialized)) => Notification::Initialized,
            Message::Response { id: Some(id), result }
                if let Some(question) = QuestionId::of_response(&id) =>
            {
                // An error, or a result that cannot be read, is no yes.
                Notification::Answered(
                    question,
                    result.and_then(reply_of).unwrap_or(UserReply::Dismissed),
                )
            }
            Message::Notification(_) | Message::Response { .. } => Notification::Ignored,
        };
        match hint.revision() {
            Ok(_) => Self::Notification(notification),
            Err(error) => Self::Refused(hint.refusal(None, &error)),
        }
    }
}

fn read_request<'a>(
    method: &str,
    params: Result<McpParams<'a>, Error>,
    id: &Id<'_>,
    hint: RevisionHint<'_>,
) -> Result<(Revision, Method<'a>), (StatusCode, Error)> {
    let bad_request = |error| (StatusCode::BAD_REQUEST, error);
    let not_found = |revision: Revision| {
        // To a client of the handshake revisions, 404 would mean that its session is gone.
        let status = if revision.is_stateless() { StatusCode::NOT_FOUND } else { StatusCode::OK };
        (status, Error::method_not_found(method))
    };
    let name = MethodName::of(method);
    let params = match params {
        Ok(params) => params,
        Err(error) if name.is_some() => return Err(bad_request(error)),
        Err(_) => return Err(not_found(hint.revision().map_err(bad_request)?)),
    };

    let revision = revision_of(method, name, &params, hint).map_err(bad_request)?;
    let invalid = |error| (StatusCode::OK, error);
    let method = match (name, params) {
        (Some(MethodName::Call(kind)), McpParams::Call(call)) => {
            Method::Call(CallRequest::of(kind, call, revision).map_err(invalid)?)
        }
        (Some(name), params) if is_served_in(name, revision) => {
            check_other(name, &params, id).map_err(bad_request)?;
            Method::Other(Box::new(read_other(name, params).map_err(invalid)?))
        }
        _ => return Err(not_found(revision)),
    };
    Ok((revision, method))
}

fn is_served_in(name: MethodName, revision: Revision) -> bool {
    match name {
        MethodName::Call(_) | MethodName::List(_) | MethodName::Complete => true,
        MethodName::Task(_) | MethodName::Listen | MethodName::Discover => revision.is_stateless(),
        MethodName::Subscribe
        | MethodName::Unsubscribe
        | MethodName::Initialize
        | MethodName::Ping => !revision.is_stateless(),
    }
}

/// The mistakes that are HTTP 400.
fn check_other(name: MethodName, params: &McpParams<'_>, id: &Id<'_>) -> Result<(), Error> {
    if name == MethodName::Listen && id.as_json().len() > MAX_REPEATED_ID_BYTES {
        let reason = format!("A subscription's id has at most {MAX_REPEATED_ID_BYTES} bytes.");
        return Err(Error::invalid_request(reason));
    }
    let is_about_tasks = match params {
        McpParams::Listen(listen) => {
            listen.notifications.as_ref().is_some_and(|AsObject(wanted)| wanted.task_ids.is_some())
        }
        params => matches!(params, McpParams::Task(_)),
    };
    if is_about_tasks && !params.capabilities().is_some_and(ClientCapabilities::follows_tasks) {
        return Err(lacks_tasks("This request needs the tasks extension; declare it in `_meta`."));
    }
    Ok(())
}

fn read_other(name: MethodName, params: McpParams<'_>) -> Result<Other, Error> {
    Ok(match (name, params) {
        (MethodName::List(list), McpParams::List(params)) => {
            if params.cursor.as_deref().is_some_and(|cursor| !cursor.is_empty()) {
                return Err(Error::invalid_params("Invalid cursor: the list has one page."));
            }
            Other::List(list)
        }
        (MethodName::Task(method), McpParams::Task(task)) => {
            let id =
                task.task_id.ok_or_else(|| Error::invalid_params("`params.taskId` is missing."))?;
            let replies = task.input_responses.map(replies_of).transpose()?.unwrap_or_default();
            Other::Task { method, id: id.to_string(), replies }
        }
        (_, McpParams::Call(params)) => Other::Subscribe {
            uri: uri_of(params.uri)?.to_string(),
            is_wanted: name == MethodName::Subscribe,
        },
        (_, McpParams::Complete(params)) => Other::Complete(CompleteRequest::of(*params)?),
        (_, McpParams::Listen(listen)) => Other::Listen(listen.notifications.unwrap_or_default().0),
        (_, McpParams::Initialize(hello)) => {
            let agreed = Revision::for_handshake(hello.protocol_version.as_deref());
            let declared = hello.capabilities().abilities();
            let abilities = Abilities {
                forms: declared.forms && agreed.has_elicitation(),
                urls: declared.urls && agreed.has_elicitation_modes(),
            };
            Other::Initialize { agreed, session: Session::new(hello.client_name(), abilities) }
        }
        (MethodName::Discover, _) => Other::Discover,
        _ => Other::Ping,
    })
}

impl CompleteRequest {
    fn of(params: params::CompleteParams<'_>) -> Result<Self, Error> {
        let (AsObject(reference), AsObject(argument)) = (params.reference, params.argument);
        let (kind, subject) = match (reference.kind.as_str(), reference.name, reference.uri) {
            ("ref/prompt", Some(name), _) => (ToolKind::Prompt, name),
            ("ref/resource", _, Some(uri)) => (ToolKind::Resource, uri),
            _ => {
                let reason = "`params.ref` is a `ref/prompt` with a `name`, or a `ref/resource` with a `uri`.";
                return Err(Error::invalid_params(reason));
            }
        };
        let others = params.context.and_then(|AsObject(context)| context.arguments);
        let typed = Completion::new(argument.value, others.unwrap_or_default(), None);
        Ok(Self { kind, subject, argument: argument.name, typed })
    }
}

/// Also checks all that the revision demands of every request.
fn revision_of(
    method: &str,
    name: Option<MethodName>,
    params: &McpParams<'_>,
    hint: RevisionHint<'_>,
) -> Result<Revision, Error> {
    let lacks =
        |field| Error::invalid_params(format!("`_meta` lacks io.modelcontextprotocol/{field}."));
    let Some(named) = params.revision() else {
        if name == Some(MethodName::Initialize) {
            return Ok(Revision::LAST_WITH_HANDSHAKE);
        }
        let revision = hint.revision()?;
        if revision.is_stateless() || name == Some(MethodName::Discover) {
            return Err(lacks("protocolVersion"));
        }
        return Ok(revision);
    };

    let headers = hint.headers().map(headers::Standard::of);
    if let Some(headers) = &headers {
        headers.check_revision(named)?;
    }
    let revision = Revision::named(named)?;
    if !revision.is_stateless() {
        return Ok(revision);
    }
    if params.capabilities().is_none() {
        return Err(lacks("clientCapabilities"));
    }
    if let Some(headers) = &headers {
        headers.check_method(method, params.subject(name))?;
    }
    Ok(revision)
}

#[cfg(feature = "stdio")]
impl Request<'_> {
    /// For a request that outlives its message, on a task of its own.
    fn into_owned(self) -> Request<'static> {
        let method = match self.method {
            Method::Call(call) => Method::Call(call.into_owned()),
            Method::Other(other) => Method::Other(other),
        };
        Request { id: self.id.into_owned(), revision: self.revision, method, watch: self.watch }
    }
}
