//! Why a call failed, in a form from which a model can repair it.

use std::{
    fmt,
    ops::{Deref, DerefMut},
};

use axum::http::{HeaderValue, StatusCode};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use super::excerpt;
use crate::questions::Ability;

/// Why a call failed, as its agent is told.
///
/// ```
/// use axum::http::StatusCode;
/// use sezzlee::ErrorCode;
///
/// /// Takes the last seat.
/// #[sezzlee::tool]
/// async fn take_seat() -> StatusCode {
///     StatusCode::CONFLICT
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// # use sezzlee::routing::*;
/// # let api = sezzlee::Router::new().route("/seats", post(take_seat));
/// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
/// # let client = sezzlee::testing::Client::new(&builder.build().await?);
/// let result = client.call("take_seat", serde_json::json!({})).await?;
/// assert_eq!(result.error_code(), Some(ErrorCode::Conflict));
/// assert_eq!(result.json()["error"], "conflict");
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorCode {
    /// There is no such tool, or the caller may not see it.
    UnknownTool,
    /// The tool takes no argument of some name.
    UnknownArgument,
    /// The arguments do not fit, or the handler answered 422 or with `ValidationErrors`.
    ValidationFailed,
    /// A `fill` needs a claim that the caller lacks, or that does not fit.
    ClaimMissing,
    /// `invoke_read_only_tool` was used for a tool that is not marked read-only.
    NotReadOnly,
    /// The call names a `version` that the tool no longer has. Nothing ran.
    ToolChanged,
    /// The user said no, or did not answer in time.
    Declined,
    /// The call needs the user's answer, and the client cannot ask for one.
    CannotAsk,
    /// An approval or an answer is used, late, or another call's.
    StaleAnswer,
    /// The result is over its limit. It has a handle, if it could be stored.
    ResponseTooLarge,
    /// The deadline passed. A write may still be applied.
    InvokeTimeout,
    /// The write behind a handle is still running.
    ResultPending,
    /// A handle has expired, or is not this caller's.
    ResultUnavailable,
    /// The call succeeded, but its result breaks the output schema.
    OutputSchemaMismatch,
    /// The handler answered with a redirect, which is not followed.
    Redirected,
    /// Status 401.
    Unauthenticated,
    /// Status 403, or the caller lacks a scope.
    Forbidden,
    /// Status 404 or 410.
    NotFound,
    /// Status 409, 412 or 428.
    Conflict,
    /// Status 429, the rate limit, or too much in flight.
    RateLimited,
    /// Status 408 or 502 to 504, or the store is down.
    BackendUnavailable,
    /// Any other 4xx.
    BadRequest,
    /// Any other 5xx, or a panic. The detail is in the log.
    BackendError,
}

impl ErrorCode {
    pub(crate) fn of_status(status: StatusCode) -> Self {
        match status.as_u16() {
            300..=399 => Self::Redirected,
            401 => Self::Unauthenticated,
            403 => Self::Forbidden,
            404 | 410 => Self::NotFound,
            409 | 412 | 428 => Self::Conflict,
            422 => Self::ValidationFailed,
            429 => Self::RateLimited,
            408 | 502..=504 => Self::BackendUnavailable,
            400..=499 => Self::BadRequest,
            _ => Self::BackendError,
        }
    }

    /// The code as agents read it, such as `not_found`.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

impl Serialize for ErrorCode {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// What is wrong with one argument.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FieldError {
    /// As the schema publishes it.
    pub name: String,
    /// What is wrong with its value.
    pub message: String,
}

impl FieldError {
    pub(crate) fn new(name: impl Into<String>, message: impl Into<String>) -> Self {
        Self { name: name.into(), message: message.into() }
    }
}

/// A failed call. It is boxed because every step of a call returns one in its `Result`.
#[derive(Debug, Serialize)]
#[serde(transparent)]
pub struct Failure(Box<Details>);

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Details {
    #[serde(rename = "error")]
    pub code: ErrorCode,
    pub message: String,
    pub retryable: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// The shown headers of a success whose body is not in this answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub headers: Option<Box<RawValue>>,
    /// What a stored result is read by.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub handle: Option<String>,
    /// The call to make next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<Box<RawValue>>,
    /// Where a list goes on after an item that is too large for a page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sample: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<FieldError>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after_seconds: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// The challenges of a 401 or 403, from which an HTTP front end picks one for the client.
    #[serde(skip)]
    pub challenge: Option<HeaderValue>,
    /// What the client would need for the call to go on.
    #[serde(skip)]
    pub lacks: Option<Ability>,
    /// Whether the handler panicked, rather than answered.
    #[serde(skip)]
    pub is_crash: bool,
}

impl Failure {
    /// One without details yet. It is retryable only if its code is `rate_limited`.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            code,
            message: message.into(),
            retryable: code == ErrorCode::RateLimited,
            status: None,
            headers: None,
            handle: None,
            next: None,
            next_offset: None,
            body: None,
            sample: None,
            fields: Vec::new(),
            retry_after_seconds: None,
            reference: None,
            challenge: None,
            lacks: None,
            is_crash: false,
        }))
    }

    /// The one answer for a tool that is hidden and for one that never existed.
    pub fn unknown_tool(name: &str) -> Self {
        Self::new(ErrorCode::UnknownTool, format!("Unknown tool: {}.", excerpt(name)))
    }

    pub(crate) fn invalid_fields(fields: Vec<FieldError>) -> Self {
        let mut names: Vec<&str> = fields.iter().map(|field| field.name.as_str()).collect();
        names.dedup();
        let message = format!("Invalid argument(s): {}.", super::truncate(&names.join(", "), 2000));
        let mut failure = Self::new(ErrorCode::ValidationFailed, message);
        failure.fields = fields;
        failure
    }

    /// `validation_failed`, for one argument.
    pub(crate) fn invalid_field(name: impl Into<String>, message: impl Into<String>) -> Self {
        Self::invalid_fields(vec![FieldError::new(name, message)])
    }

    /// A fault on the server's side. The detail goes to the log alone, under a reference that the
    /// agent can quote.
    pub(crate) fn internal(tool: &str, status: StatusCode, detail: &dyn fmt::Display) -> Self {
        let reference = uuid::Uuid::new_v4().simple().to_string();
        // The detail may echo the caller's text; `Debug` keeps it on one line.
        let detail = detail.to_string();
        tracing::error!(tool, reference, status = status.as_u16(), ?detail, "tool call failed");
        let mut failure = Self::new(ErrorCode::of_status(status), "Endpoint invocation failed.");
        failure.reference = Some(reference);
        failure.with_status(status)
    }

    /// Its size as an agent gets it.
    pub(crate) fn json_len(&self) -> usize {
        serde_json::to_vec(self).map_or(0, |json| json.len())
    }

    /// Tells the agent that a repeat is safe after a short wait.
    pub fn retry_soon(mut self) -> Self {
        (self.retryable, self.retry_after_seconds) = (true, Some(1));
        self
    }

    pub(crate) fn with_status(mut self, status: StatusCode) -> Self {
        self.status = Some(status.as_u16());
        self
    }
}

impl Deref for Failure {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Failure {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}
