//! The Streamable HTTP transport.

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::{
    body::{Body, Bytes},
    http::{
        HeaderName, HeaderValue, Method, StatusCode,
        header::{ALLOW, CACHE_CONTROL, CONTENT_LENGTH, CONTENT_TYPE, WWW_AUTHENTICATE},
    },
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, stream};
use sezzlee_runtime::{Caller, invoke::Party};

pub(crate) use crate::mcp::wire::session::SESSION_ID;
use crate::{
    access::Requester,
    front::http::{Refusal, json_response, json_response_in},
    jsonrpc::Id,
    mcp::{
        Mcp, Transport,
        wire::{
            headers::accepts_events,
            outbound::{Messages, Outbound, Reply},
            request::{Inbound, Incoming, Notification},
            revision::RevisionHint,
            session::Session,
        },
    },
};

/// How long a stream stays silent before a comment tells proxies that it is alive.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// All that a cancellation must have in common with its request.
#[derive(Hash)]
pub(in crate::mcp) struct RequestKey<'a> {
    caller: Option<&'a str>,
    session: Option<&'a HeaderValue>,
    /// Without a session, only their addresses tell anonymous clients apart.
    party: Option<Party>,
    path: &'a str,
    id: &'a str,
}

impl<'a> RequestKey<'a> {
    pub(in crate::mcp) fn new(requester: &'a Requester, id: &'a Id<'_>) -> Self {
        let session = requester.head.headers.get(SESSION_ID);
        Self {
            caller: requester.caller.as_ref().map(Caller::id),
            session,
            party: session.is_none().then_some(requester.party),
            path: requester.head.uri.path(),
            id: id.as_json(),
        }
    }
}

#[inline]
pub(crate) async fn serve(
    mcp: Arc<Mcp>,
    mut requester: Requester,
    mut body: Body,
) -> Result<Response, Infallible> {
    let response = respond(&mcp, &mut requester, &mut body).await;
    Ok(response.unwrap_or_else(|refusal| refuse(refusal, &requester)))
}

fn refuse(refusal: Refusal, requester: &Requester) -> Response {
    refusal.into_response(None, RevisionHint::Headers(&requester.head.headers).unknown_id())
}

#[inline]
async fn respond(
    mcp: &Arc<Mcp>,
    requester: &mut Requester,
    body: &mut Body,
) -> Result<Response, Refusal> {
    mcp.toolbox.admit(requester, &mcp.scheme).await?;
    if requester.head.method != Method::POST {
        return Ok(open_stream(mcp, requester));
    }
    let (bytes, _room) = mcp.toolbox.read_json(requester, body).await?;
    let headers = &requester.head.headers;
    let mut inbound =
        Inbound::read(&bytes, RevisionHint::Headers(headers), mcp.toolbox.invoker.max_nesting());
    note_cancellations(mcp, &mut inbound, requester);

    Ok(match mcp.reply(inbound, requester, Transport::Http).await {
        Reply::Answer(answer) => plain(mcp, answer, requester),
        Reply::Stream(messages) => events(messages),
        // A request must get JSON or a stream, and a cancelled one should get no answer.
        Reply::Cancelled if accepts_events(headers) => events(stream::empty().boxed()),
        Reply::Cancelled | Reply::Nothing => StatusCode::ACCEPTED.into_response(),
    })
}

fn note_cancellations(mcp: &Mcp, inbound: &mut Inbound<'_>, requester: &Requester) {
    let is_batch = matches!(inbound, Inbound::Batch(_));
    for message in inbound.messages_mut() {
        match message {
            Incoming::Notification(Notification::Cancelled(id)) => {
                mcp.cancellations.cancel(RequestKey::new(requester, id));
            }
            // It may be cancelled while it waits for those before it.
            Incoming::Request(request) if is_batch => {
                request.watch =
                    Some(mcp.cancellations.watch(RequestKey::new(requester, &request.id)));
            }
            _ => {}
        }
    }
}

/// The handshake revisions get their change notices from a `GET`.
fn open_stream(mcp: &Arc<Mcp>, requester: &mut Requester) -> Response {
    let headers = &requester.head.headers;
    let hint = RevisionHint::Headers(headers);
    let revision = match hint.revision() {
        Ok(revision) => revision,
        Err(error) => return plain(mcp, hint.refusal(None, &error), requester),
    };
    if requester.head.method != Method::GET || revision.is_stateless() || !accepts_events(headers) {
        let reason = "This is an MCP endpoint: POST a JSON-RPC message to it.";
        let refusal = Refusal::new(StatusCode::METHOD_NOT_ALLOWED, reason);
        return ([(ALLOW, "GET, POST")], refuse(refusal, requester)).into_response();
    }
    match mcp.session_changes(requester) {
        Ok(changes) => events(changes),
        Err(error) => {
            let message = error.to_response_or(None, hint.unknown_id());
            json_response(StatusCode::SERVICE_UNAVAILABLE, message)
        }
    }
}

fn plain(mcp: &Mcp, mut answer: Outbound, requester: &mut Requester) -> Response {
    let (status, length) = (answer.status, answer.len());
    let session = answer.session;
    // The router's own 401 or 403 is passed on if the client can act on it, as by renewing a token.
    let challenge = answer.denial.take().and_then(|denial| {
        Some((denial.status, mcp.scheme.challenge_after(&denial, &requester.head)?))
    });
    let spent = std::mem::take(&mut requester.head.headers);
    let mut response = match answer.into_pieces() {
        (whole, None) => json_response_in(spent, status, whole),
        (start, Some([shared, end])) => {
            let pieces = stream::iter([start, shared, end].map(Ok::<_, Infallible>));
            let mut response = json_response_in(spent, status, Body::from_stream(pieces));
            response.headers_mut().insert(CONTENT_LENGTH, length.into());
            response
        }
    };
    if let Some((status, challenge)) = challenge {
        *response.status_mut() = status;
        response.headers_mut().insert(WWW_AUTHENTICATE, challenge);
    }
    if let Some(id) = session.and_then(Session::id) {
        response.headers_mut().insert(SESSION_ID, id);
    }
    response
}

/// axum's `Sse` would copy each message, which then would no longer count as in flight.
fn events(messages: Messages) -> Response {
    let frames = stream::unfold(messages, |mut messages| async move {
        let frame = match tokio::time::timeout(KEEP_ALIVE, messages.next()).await {
            Ok(message) => message?.on_one_line().framed(b"data: ", b"\n\n"),
            Err(_) => Bytes::from_static(b":\n\n"),
        };
        Some((Ok::<_, Infallible>(frame), messages))
    });
    let headers = [
        (CONTENT_TYPE, "text/event-stream"),
        (CACHE_CONTROL, "no-cache"),
        // This keeps nginx from holding events back.
        (HeaderName::from_static("x-accel-buffering"), "no"),
    ];
    (headers, Body::from_stream(frames.fuse())).into_response()
}
