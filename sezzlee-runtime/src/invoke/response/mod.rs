//! From the handler's response to an outcome.

mod received;
mod redact;
mod refusal;
mod rejection;
mod select;
mod success;

use std::sync::Arc;

use axum::{
    http::{StatusCode, header::RETRY_AFTER},
    response::Response,
};
pub use select::Select;

use self::received::{seconds_until, text_of};
use super::Outcome;
use crate::{ErrorCode, Failure, Limits, Tool, ValidationErrors, read_body};

/// How the front end will hand the result on.
#[derive(Default)]
pub enum Delivery {
    /// As it is.
    #[default]
    Plain,
    /// Under the promise of the tool's output schema.
    Structured,
    /// To an agent that can ask for a part of it.
    Selectable(Option<Select>),
}

/// How much of a server error's body is logged, or of an oversized error body is quoted.
const EXCERPT_BYTES: usize = 4096;

pub(super) struct Reader {
    tool: Arc<Tool>,
    delivery: Delivery,
    text_limit: usize,
    media_limit: usize,
    read_limit: usize,
}

impl Reader {
    pub(super) fn new(tool: Arc<Tool>, delivery: Delivery, limits: &Limits) -> Self {
        let own_limit = tool.endpoint.declaration.max_result_bytes;
        let text_limit = own_limit.unwrap_or(limits.result_text_bytes);
        let media_limit = own_limit.unwrap_or(limits.result_media_bytes);
        let read_limit = limits.response_read_bytes.max(text_limit).max(media_limit);
        Self { tool, delivery, text_limit, media_limit, read_limit }
    }

    pub(super) fn fault(&self, detail: &dyn std::fmt::Display) -> Failure {
        Failure::internal(self.tool.name(), StatusCode::INTERNAL_SERVER_ERROR, detail)
    }

    pub(super) async fn read(&self, response: Response) -> Outcome {
        let (mut head, body) = response.into_parts();
        let status = head.status;
        let is_fault = !(200..500).contains(&status.as_u16());
        let limit = if is_fault { EXCERPT_BYTES } else { self.read_limit };
        let bytes = read_body(body, limit).await.map_err(|error| self.fault(&error))?;
        let refused_fields = head.extensions.remove::<ValidationErrors>();

        let mut failure = if is_fault {
            let detail = String::from_utf8_lossy(&bytes[..bytes.len().min(limit)]);
            Failure::internal(self.tool.name(), status, &detail)
        } else if status.is_success() && refused_fields.is_none() {
            return self
                .success(status, &head.headers, bytes)
                .map_err(|failure| failure.with_status(status));
        } else {
            self.refusal(status, &head.headers, bytes, refused_fields)
        };
        failure.retryable |=
            failure.code == ErrorCode::BackendUnavailable && self.tool.hints().is_safe_to_repeat();
        failure.retry_after_seconds =
            text_of(&head.headers, RETRY_AFTER).and_then(|after| seconds_until(&after));
        Err(failure)
    }
}
