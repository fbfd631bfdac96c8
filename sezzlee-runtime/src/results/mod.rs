//! From the handler's response to a success or a failure.

mod body;
mod headers;
mod notice;
mod payload;
mod preview;
mod refusal;
mod rejection;
mod select;
mod stored;
mod structured;
mod success;

use std::{fmt::Display, sync::Arc};

use axum::{
    body::Bytes,
    http::{StatusCode, header::RETRY_AFTER, response::Parts},
};
pub(crate) use notice::{APPLIED, offer_outcome};
pub use payload::{Head, Payload, Structured, Success};
pub use select::{Select, Selection};
pub(crate) use stored::Held;
pub use stored::{ReadRequest, Reading, ResultStore};

use self::headers::{seconds_until, text_of};
use crate::{
    errors::{ErrorCode, Failure},
    handler::ValidationErrors,
    json::{ParseError, Parsed, SERDE_NESTING},
    limits::{Effort, Limits},
    redact::Redaction,
    tool::Tool,
};

/// How the front end will hand the result on.
#[derive(Clone, Default)]
pub enum Delivery {
    /// As it is.
    #[default]
    Plain,
    /// Under the promise of the tool's output schema.
    Structured,
    /// To an agent that can ask for a part of it.
    Selectable(Option<Arc<Selection>>),
}

/// What a front end asks of a result.
#[derive(Clone, Default)]
pub struct Terms {
    /// How the front end wraps a result.
    pub delivery: Delivery,
    /// The name of its tool for stored results. Without one, nothing is stored.
    pub reading_tool: Option<&'static str>,
    /// Its own limit, in place of `Limits::result_text_bytes`.
    pub text_limit: Option<usize>,
    /// What the client has asked for. It lowers every other limit on text, and raises none.
    pub text_cap: Option<usize>,
}

/// What becomes of a response that is a success.
pub(crate) enum Verdict {
    Delivered(Success),
    /// It goes to the store, and the agent gets a notice.
    Held(Box<Held>),
}

/// How much of a server error's body is logged, or of an oversized error body is quoted.
const EXCERPT_BYTES: usize = 4096;

/// What a message says where a type and its schema seem to disagree.
fn schema_advice(tool: &Tool) -> &'static str {
    if tool.endpoint.spec.interface().is_some() {
        return "The tool's author must correct its OpenAPI document, or say `output = ()` for a result.";
    }
    "If the field has `serialize_with`, `deserialize_with` or `with`, the tool's author must describe its JSON with \
     `#[schemars(with = ..)]`."
}

#[derive(Clone)]
pub(crate) struct Reader {
    tool: Arc<Tool>,
    terms: Terms,
    text_limit: usize,
    media_limit: usize,
    read_limit: usize,
}

/// A response, read to its end or to just beyond [`Reader::read_limit`].
pub(crate) struct Received {
    head: Parts,
    /// An error holds the bytes of a body that is not UTF-8.
    body: Result<String, Vec<u8>>,
}

impl Received {
    pub(crate) fn new(head: Parts, body: Bytes) -> Self {
        Self { head, body: String::from_utf8(body.into()).map_err(|error| error.into_bytes()) }
    }

    fn bytes(&self) -> &[u8] {
        match &self.body {
            Ok(text) => text.as_bytes(),
            Err(bytes) => bytes,
        }
    }
}

impl Reader {
    pub(crate) fn new(tool: Arc<Tool>, terms: Terms, limits: &Limits) -> Self {
        let own_limit = tool.endpoint.spec.max_result_bytes;
        let text_limit = own_limit.or(terms.text_limit).unwrap_or(limits.result_text_bytes);
        let text_limit = text_limit.min(terms.text_cap.unwrap_or(usize::MAX));
        let media_limit = own_limit.unwrap_or(limits.result_media_bytes);
        let read_limit = limits.response_read_bytes.max(text_limit).max(media_limit);
        Self { tool, terms, text_limit, media_limit, read_limit }
    }

    pub(crate) fn reading_tool(&self) -> Option<&'static str> {
        self.terms.reading_tool
    }

    /// For an outcome that will be read from the store, where it is selected from anew.
    pub(crate) fn for_the_store(mut self) -> Self {
        self.terms.delivery = Delivery::Selectable(None);
        self
    }

    fn selection(&self) -> Option<&Selection> {
        match &self.terms.delivery {
            Delivery::Selectable(selection) => selection.as_deref(),
            _ => None,
        }
    }

    /// How much of a body with this status is worth reading.
    pub(crate) fn read_limit(&self, status: StatusCode) -> usize {
        if is_fault(status) { EXCERPT_BYTES } else { self.read_limit }
    }

    /// The failure for a response whose body cannot be had. It says whether a write was applied.
    pub(crate) fn lost_body(&self, status: StatusCode, detail: &dyn Display) -> Failure {
        let mut failure =
            Failure::internal(self.tool.name(), StatusCode::INTERNAL_SERVER_ERROR, detail);
        if self.tool.hints().is_read_only() {
            return failure;
        }
        if status.is_success() {
            failure.message =
                "The call was applied, but its result cannot be shown; do not repeat it.".into();
            return failure.with_status(status);
        }
        if status.is_redirection() {
            failure.message.push_str(" The call may have been applied.");
        }
        failure
    }

    /// If `effort` gives up, `received` is left as it was, for another try.
    pub(crate) fn read(
        &self,
        received: &mut Received,
        effort: &Effort,
    ) -> Result<Verdict, Failure> {
        let status = received.head.status;
        let refuses_fields = received.head.extensions.get::<ValidationErrors>().is_some();
        let mut failure = if is_fault(status) {
            let bytes = received.bytes();
            let detail = String::from_utf8_lossy(&bytes[..bytes.len().min(EXCERPT_BYTES)]);
            Failure::internal(self.tool.name(), status, &detail)
        } else if (status.is_success() || status == StatusCode::NOT_MODIFIED) && !refuses_fields {
            return self
                .success(received, effort)
                .map_err(|failure| self.within_limit(failure.with_status(status)));
        } else {
            self.within_limit(self.refusal(received, effort))
        };
        failure.retryable |=
            failure.code == ErrorCode::BackendUnavailable && self.tool.hints().is_safe_to_repeat();
        failure.retry_after_seconds =
            text_of(&received.head.headers, RETRY_AFTER).and_then(|after| seconds_until(&after));
        Err(failure)
    }

    /// `None` for a tool without `hide_output`.
    fn redaction<'a>(&'a self, is_success: bool, effort: &'a Effort) -> Option<Redaction<'a>> {
        Some(self.tool.endpoint.redactor.as_ref()?.pass(is_success, effort))
    }

    /// The failure for a success that `hide_output` or `show_output` does not let out.
    fn withheld(&self, status: StatusCode, effort: &Effort) -> Failure {
        if effort.gave_up() {
            return unfinished();
        }
        let detail = "the result was withheld: `hide_output` or `show_output` cannot be applied to this body";
        let mut failure = self.lost_body(status, &detail);
        failure.message.push_str(" The result is withheld, as it may hold a hidden field.");
        failure
    }
}

/// Stands in for a verdict that the effort was too small for. Nobody sees it, and nothing is logged.
fn unfinished() -> Failure {
    Failure::new(ErrorCode::BackendError, "The result takes too much work to check.")
}

/// Fails only if the effort is too small for the text.
fn parse<'t>(text: &'t str, effort: &Effort) -> Result<Result<Parsed<'t>, ParseError>, Failure> {
    if effort.take_on(text.len()) {
        Ok(Parsed::new(text, SERDE_NESTING))
    } else {
        Err(unfinished())
    }
}

fn is_fault(status: StatusCode) -> bool {
    !(200..500).contains(&status.as_u16())
}
