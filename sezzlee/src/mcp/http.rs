//! The Streamable HTTP transport.

use std::{convert::Infallible, sync::Arc};

use axum::{
    body::{Body, Bytes},
    http::{
        HeaderMap, HeaderValue, Method, StatusCode,
        header::{ALLOW, CONTENT_LENGTH},
    },
    response::{
        IntoResponse, Response, Sse,
        sse::{Event, KeepAlive},
    },
};
use futures_util::{
    StreamExt,
    stream::{self, BoxStream},
};
use uuid::Uuid;

use super::{Answer, Mcp, Reply, Transport, headers::accepts_events, revision};
use crate::{
    agent::{Refusal, SESSION_ID, Visit, json_response},
    jsonrpc::Id,
};

pub(crate) async fn serve(
    mcp: Arc<Mcp>,
    mut visit: Visit,
    body: Body,
) -> Result<Response, Infallible> {
    Ok(respond(&mcp, &mut visit, body).await.unwrap_or_else(Refusal::into_response))
}

async fn respond(mcp: &Arc<Mcp>, visit: &mut Visit, body: Body) -> Result<Response, Refusal> {
    mcp.agent.admit(visit).await?;
    let headers = &visit.request.headers;
    if visit.request.method != Method::POST {
        return Ok(open_stream(mcp, &visit.request.method, headers));
    }

    let message = mcp.agent.read_json(headers, body).await?;
    let transport = Transport { headers: Some(headers), can_stream: true };
    Ok(match mcp.answer(&message, visit, transport).await {
        Reply::Nothing => StatusCode::ACCEPTED.into_response(),
        Reply::Answer(answer) => plain(mcp, answer),
        Reply::Stream(messages) => events(messages),
    })
}

/// The handshake revisions get their change notices from a `GET`.
fn open_stream(mcp: &Mcp, method: &Method, headers: &HeaderMap) -> Response {
    match revision::of_headers(Some(headers)) {
        Err(error) => json_response(StatusCode::BAD_REQUEST, error.to_message(Id::UNKNOWN)),
        Ok(revision)
            if method == Method::GET && !revision.is_stateless() && accepts_events(headers) =>
        {
            match mcp.list_changes() {
                Ok(changes) => events(changes),
                Err(error) => {
                    json_response(StatusCode::SERVICE_UNAVAILABLE, error.to_message(Id::UNKNOWN))
                }
            }
        }
        Ok(_) => {
            let refusal = Refusal::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "This is an MCP endpoint: POST a JSON-RPC message to it.",
            );
            ([(ALLOW, "GET, POST")], refusal.into_response()).into_response()
        }
    }
}

fn plain(mcp: &Mcp, Answer { status, start, rest, challenge, is_handshake }: Answer) -> Response {
    let mut response = if rest.is_empty() {
        json_response(status, start)
    } else {
        let length = HeaderValue::from(start.len() + rest.len());
        let chunks = stream::iter([Bytes::from(start), rest].map(Ok::<_, Infallible>));
        ([(CONTENT_LENGTH, length)], json_response(status, Body::from_stream(chunks)))
            .into_response()
    };
    if let Some(challenge) = challenge {
        mcp.agent.pass_on(challenge, &mut response);
    }
    if is_handshake {
        // The Rust and Python clients ask for change notices only if they are given a session id.
        // It is never read back, so any replica still answers any request.
        let id = HeaderValue::try_from(Uuid::new_v4().to_string()).ok();
        response.headers_mut().extend(id.map(|id| (SESSION_ID, id)));
    }
    response
}

fn events(messages: BoxStream<'static, Vec<u8>>) -> Response {
    let events = messages.map(|message| {
        Ok::<_, Infallible>(Event::default().data(String::from_utf8_lossy(&message)))
    });
    // The header keeps nginx from holding events back.
    ([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default()))
        .into_response()
}
