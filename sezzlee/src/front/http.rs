//! The door of an agent endpoint: origin, URL, authentication, and the limits on a request's body.

use std::pin::pin;

use axum::{
    body::{Body, Bytes, HttpBody},
    http::{
        HeaderMap, HeaderValue, StatusCode,
        header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE},
        request::Parts,
    },
    response::Response,
};
use sezzlee_runtime::{
    invoke::Lease,
    support::{ReadError, discard_body, read_body, within},
};

use super::{NO_ROOM, Toolbox};
use crate::{
    access::{Authenticator, Requester, challenge::Scheme, extractor::Forbidden},
    jsonrpc::{Code, Error, Id, UnknownId},
};

/// Why a request did not get as far as its protocol.
pub(crate) struct Refusal {
    status: StatusCode,
    reason: String,
    challenge: Option<HeaderValue>,
}

impl Refusal {
    pub(crate) fn new(status: StatusCode, reason: impl Into<String>) -> Self {
        Self { status, reason: reason.into(), challenge: None }
    }

    pub(crate) fn unauthenticated(scheme: &Scheme, head: &Parts) -> Self {
        let refusal = Self::new(StatusCode::UNAUTHORIZED, "Authentication is required.");
        Self { challenge: scheme.challenge(head), ..refusal }
    }

    pub(crate) fn no_room() -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, NO_ROOM)
    }

    pub(crate) fn into_response(self, id: Option<&Id<'_>>, unknown: UnknownId) -> Response {
        let code = if self.status.is_server_error() {
            Code::INTERNAL_ERROR
        } else {
            Code::INVALID_REQUEST
        };
        let message = Error::new(code, self.reason).to_response_or(id, unknown);
        let mut response = json_response(self.status, message);
        if let Some(challenge) = self.challenge {
            response.headers_mut().insert(WWW_AUTHENTICATE, challenge);
        }
        response
    }
}

pub(crate) fn json_response(status: StatusCode, body: impl Into<Body>) -> Response {
    json_response_in(HeaderMap::new(), status, body)
}

/// Reuses the memory of a request's headers, which hyper hands on to the connection's next request.
pub(crate) fn json_response_in(
    mut spent: HeaderMap,
    status: StatusCode,
    body: impl Into<Body>,
) -> Response {
    let mut response = Response::new(body.into());
    spent.clear();
    *response.headers_mut() = spent;
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(CONTENT_TYPE, const { HeaderValue::from_static("application/json") });
    if status == StatusCode::SERVICE_UNAVAILABLE {
        response.headers_mut().insert(RETRY_AFTER, HeaderValue::from(1));
    }
    response
}

impl Toolbox {
    /// Finds out who is asking, without turning the anonymous away.
    pub(crate) async fn identify(
        &self,
        requester: &mut Requester,
        scheme: &Scheme,
    ) -> Result<(), Refusal> {
        if !self.access.origins.admit(&requester.head.headers) {
            let reason = "Requests from this Origin are not allowed.";
            return Err(Refusal::new(StatusCode::FORBIDDEN, reason));
        }
        requester.narrow().map_err(|reason| Refusal::new(StatusCode::BAD_REQUEST, reason))?;
        match self.access.identify(&requester.head, scheme, self.limits.request_timeout).await {
            Ok(caller) => {
                requester.party = self.party(caller.as_ref(), &requester.head);
                requester.caller = caller;
                Ok(())
            }
            Err(error) => {
                if let Some(Forbidden { challenge }) = error.downcast_ref() {
                    let refusal =
                        Refusal::new(StatusCode::FORBIDDEN, "This caller is not allowed.");
                    return Err(Refusal { challenge: challenge.clone(), ..refusal });
                }
                // An issuer's outage is logged at each fetch, which anybody's request must not add to.
                if matches!(self.access.authenticate, Some(Authenticator::Function(_))) {
                    tracing::error!(error = ?error.to_string(), "`authenticate` failed");
                }
                let reason = "Authentication is unavailable; try again.";
                Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, reason))
            }
        }
    }

    pub(crate) async fn admit(
        &self,
        requester: &mut Requester,
        scheme: &Scheme,
    ) -> Result<(), Refusal> {
        self.identify(requester, scheme).await?;
        if !self.access.lets_in(requester, scheme) {
            return Err(Refusal::unauthenticated(scheme, &requester.head));
        }
        Ok(())
    }

    pub(crate) async fn read_json(
        &self,
        requester: &Requester,
        body: &mut Body,
    ) -> Result<(Bytes, Lease), Refusal> {
        // A page can send any other type to another origin without asking first.
        if !requester.head.headers.get(CONTENT_TYPE).is_some_and(is_json) {
            let reason = "Send the message with Content-Type: application/json.";
            return Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, reason));
        }
        let (limit, deadline) = (self.limits.request_bytes, self.limits.request_timeout);
        let too_large = || {
            let reason = format!("The request is larger than {limit} bytes.");
            Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, reason)
        };
        if body.size_hint().lower() > limit as u64 {
            return Err(too_large());
        }
        let reading = async {
            let read = read_body(body, limit, self.bytes(), requester.party).await;
            if matches!(read, Err(ReadError::NoRoom)) {
                // A client that is cut off while it sends gets a reset, and never sees the refusal.
                discard_body(body, limit).await;
            }
            read
        };
        match within(deadline, pin!(reading)).await {
            Some(Ok((bytes, _))) if bytes.len() > limit => Err(too_large()),
            Some(Ok(read)) => Ok(read),
            Some(Err(ReadError::NoRoom)) => Err(Refusal::no_room()),
            Some(Err(ReadError::Broken(_))) => {
                Err(Refusal::new(StatusCode::BAD_REQUEST, "The request's body broke off."))
            }
            None => {
                let reason = format!("The request's body did not arrive within {deadline:?}.");
                Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, reason))
            }
        }
    }
}

fn is_json(media_type: &HeaderValue) -> bool {
    let parsed = || media_type.to_str().ok()?.parse::<mime::Mime>().ok();
    media_type == "application/json"
        || parsed().is_some_and(|parsed| {
            parsed.type_() == mime::APPLICATION
                && parsed.suffix().unwrap_or(parsed.subtype()) == mime::JSON
        })
}
