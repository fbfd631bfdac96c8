//! The door of an agent endpoint: origin, authentication, and the limits on a request's body.

use std::pin::pin;

use axum::{
    body::{Body, Bytes, HttpBody},
    http::{
        HeaderMap, HeaderValue, StatusCode,
        header::{AUTHORIZATION, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE},
    },
    response::Response,
};
use sezzlee_runtime::{read_body, within};

use super::{Agent, Visit, oauth};
use crate::jsonrpc::{self, INTERNAL_ERROR, INVALID_REQUEST, Id};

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

    pub(crate) fn into_response(self) -> Response {
        self.into_response_to(Id::UNKNOWN)
    }

    pub(crate) fn into_response_to(self, id: Id<'_>) -> Response {
        let code = if self.status.is_server_error() { INTERNAL_ERROR } else { INVALID_REQUEST };
        let mut response =
            json_response(self.status, jsonrpc::Error::new(code, self.reason).to_message(id));
        response
            .headers_mut()
            .extend(self.challenge.map(|challenge| (WWW_AUTHENTICATE, challenge)));
        response
    }
}

pub(crate) fn json_response(status: StatusCode, body: impl Into<Body>) -> Response {
    let mut response = Response::new(body.into());
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(CONTENT_TYPE, const { HeaderValue::from_static("application/json") });
    if status == StatusCode::SERVICE_UNAVAILABLE {
        response.headers_mut().insert(RETRY_AFTER, HeaderValue::from(1));
    }
    response
}

impl Agent {
    /// Finds out who is asking, without turning the anonymous away.
    pub(crate) async fn identify(&self, visit: &mut Visit) -> Result<(), Refusal> {
        if !self.access.origins.admit(&visit.request.headers) {
            return Err(Refusal::new(
                StatusCode::FORBIDDEN,
                "Requests from this Origin are not allowed.",
            ));
        }
        self.access.identify(visit, self.limits.request_timeout).await.map_err(|error| {
            tracing::error!(?error, "`authenticate` failed");
            Refusal::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "Authentication is unavailable; try again.",
            )
        })
    }

    pub(crate) async fn admit(&self, visit: &mut Visit) -> Result<(), Refusal> {
        self.identify(visit).await?;
        if self.access.lets_in(visit) {
            return Ok(());
        }
        let metadata = self.access.resource_metadata.as_ref();
        let challenge =
            oauth::first_challenge(metadata, visit.request.headers.contains_key(AUTHORIZATION));
        let refusal = Refusal::new(StatusCode::UNAUTHORIZED, "Authentication is required.");
        Err(Refusal { challenge: oauth::pointing_to(metadata, &challenge), ..refusal })
    }

    /// Puts a handler's own 401 or 403 on the agent's response, so that its client renews the token.
    pub(crate) fn pass_on(&self, Challenge { status, header }: Challenge, response: &mut Response) {
        let pointing = header
            .to_str()
            .ok()
            .and_then(|text| oauth::pointing_to(self.access.resource_metadata.as_ref(), text));
        *response.status_mut() = status;
        response.headers_mut().insert(WWW_AUTHENTICATE, pointing.unwrap_or(header));
    }

    pub(crate) async fn read_json(
        &self,
        headers: &HeaderMap,
        body: Body,
    ) -> Result<Bytes, Refusal> {
        // A page can send any other type to another origin without asking first.
        if !headers.get(CONTENT_TYPE).is_some_and(is_json) {
            return Err(Refusal::new(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                "Send the message with Content-Type: application/json.",
            ));
        }
        let (limit, deadline) = (self.limits.request_bytes, self.limits.request_timeout);
        let too_large = || {
            Refusal::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                format!("The request is larger than {limit} bytes."),
            )
        };
        if body.size_hint().lower() > limit as u64 {
            return Err(too_large());
        }
        match within(deadline, pin!(read_body(body, limit))).await {
            Some(Ok(bytes)) if bytes.len() > limit => Err(too_large()),
            Some(Ok(bytes)) => Ok(bytes),
            Some(Err(_)) => {
                Err(Refusal::new(StatusCode::BAD_REQUEST, "The request's body broke off."))
            }
            None => Err(Refusal::new(
                StatusCode::REQUEST_TIMEOUT,
                format!("The request's body did not arrive within {deadline:?}."),
            )),
        }
    }
}

/// A handler's 401 or 403 with a `Bearer` challenge.
pub(crate) struct Challenge {
    status: StatusCode,
    header: HeaderValue,
}

impl Challenge {
    pub(crate) fn of(failure: &sezzlee_runtime::Failure) -> Option<Self> {
        Some(Self {
            header: failure.challenge.clone()?,
            status: StatusCode::from_u16(failure.status?).ok()?,
        })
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
