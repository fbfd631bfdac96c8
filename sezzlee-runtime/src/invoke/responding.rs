//! A response on its way: from the handler, through its body, to a verdict.
//!
//! What has been done so far lives here and not in a future, so that another task can go on from
//! wherever a deadline found it.

use std::sync::Arc;

use axum::{
    body::Body,
    http::{HeaderMap, HeaderValue, StatusCode, header::WWW_AUTHENTICATE, response::Parts},
    response::Response,
};
use futures_util::{FutureExt, future::BoxFuture};

use super::{backend::BackendFuture, busy};
use crate::{
    errors::{ErrorCode, Failure},
    handler::ValidationErrors,
    limits::{BodyBuffer, Capacity, Effort, Lease, Party, ReadError, Unfinished},
    results::{APPLIED, Reader, Received, Verdict},
    tool::Tool,
};

#[derive(Default)]
pub(super) struct Responding {
    stage: Stage,
    /// `None` until the handler has answered.
    pub(super) answered: Option<Answered>,
}

#[derive(Default)]
enum Stage {
    Handling(BackendFuture),
    Reading(Parts, Body, BodyBuffer),
    /// On a thread that may block.
    Checking(BoxFuture<'static, Result<Verdict, Failure>>),
    #[default]
    Over,
}

/// How a call ended, as far as the head of its response tells.
#[derive(Clone, Copy)]
pub(super) struct Answered {
    pub(super) status: StatusCode,
    refuses_fields: bool,
}

impl Answered {
    pub(super) fn error_code(self) -> Option<ErrorCode> {
        if self.refuses_fields {
            return Some(ErrorCode::ValidationFailed);
        }
        (!self.status.is_success()).then(|| ErrorCode::of_status(self.status))
    }
}

impl Responding {
    pub(super) fn new(handling: BackendFuture) -> Self {
        Self { stage: Stage::Handling(handling), answered: None }
    }

    pub(super) fn is_over(&self) -> bool {
        matches!(self.stage, Stage::Over)
    }

    pub(super) fn end(&mut self) {
        self.stage = Stage::Over;
    }

    /// Waits for the handler, if it has not answered yet.
    pub(super) async fn await_head(&mut self) {
        if let Stage::Handling(handling) = &mut self.stage {
            let Ok(response) = handling.await;
            self.receive(response);
        }
    }

    fn receive(&mut self, response: Response) {
        let (head, body) = response.into_parts();
        let refuses_fields = head.extensions.get::<ValidationErrors>().is_some();
        self.answered = Some(Answered { status: head.status, refuses_fields });
        self.stage = Stage::Reading(head, body, BodyBuffer::default());
    }

    /// Gives up on a verdict, and gives what is still to be read of the body.
    pub(super) fn take_body(&mut self) -> Option<Body> {
        match std::mem::take(&mut self.stage) {
            Stage::Reading(_, body, _) => Some(body),
            _ => None,
        }
    }

    /// If the future is dropped, the next call goes on from there.
    #[inline]
    pub(super) async fn run(
        &mut self,
        tool: &Tool,
        reader: &Reader,
        capacity: &Arc<Capacity>,
        party: Party,
    ) -> Result<Verdict, Failure> {
        self.await_head().await;
        if let Stage::Reading(head, body, buffer) = &mut self.stage {
            let status = head.status;
            if let Err(error) =
                buffer.fill(body, reader.read_limit(status), &capacity.bytes, party).await
            {
                let challenge = challenges(status, &head.headers);
                let mut failure = match error {
                    ReadError::Broken(error) => reader.lost_body(status, &error),
                    ReadError::NoRoom => self.no_room(tool, status),
                };
                failure.challenge = challenge;
                return Err(failure);
            }
            if let Some(result) = self.check(reader, capacity, party) {
                return result;
            }
        }
        match &mut self.stage {
            Stage::Checking(checking) => checking.await,
            _ => Err(self.fault(tool, "the handler was asked twice")),
        }
    }

    /// Gives `None` if it is too much work for an async worker, and has become the next stage.
    fn check(
        &mut self,
        reader: &Reader,
        capacity: &Arc<Capacity>,
        party: Party,
    ) -> Option<Result<Verdict, Failure>> {
        let Stage::Reading(head, _, buffer) = std::mem::take(&mut self.stage) else { return None };
        let (status, challenge) = (head.status, challenges(head.status, &head.headers));
        let (body, room) = buffer.finish();
        let size = body.len();
        let mut received = Received::new(head, body);

        let effort = Effort::inline();
        let result = reader.read(&mut received, &effort);
        if !effort.gave_up() {
            return Some(completed(result, room, challenge));
        }
        let (reader, capacity) = (reader.clone(), Arc::clone(capacity));
        let checking = async move {
            let lost = |detail: &str| reader.lost_body(status, &detail);
            let turn = capacity.offload.turn(party, size).await.map_err(|detail| lost(&detail))?;
            let job_reader = reader.clone();
            match turn.run(move |effort| job_reader.read(&mut received, effort)).await {
                Ok(result) => result,
                Err(Unfinished::GaveUp) => Err(lost("the result takes too much work to check")),
                Err(Unfinished::Broke(detail)) => Err(lost(&detail)),
            }
        };
        self.stage =
            Stage::Checking(checking.map(|result| completed(result, room, challenge)).boxed());
        None
    }

    /// Whether it is a write whose handler has answered with a success.
    pub(super) fn was_applied(&self, tool: &Tool) -> bool {
        let has_succeeded = |answered: Answered| answered.error_code().is_none();
        !tool.hints().is_read_only() && self.answered.is_some_and(has_succeeded)
    }

    pub(super) fn fault(&self, tool: &Tool, detail: &str) -> Failure {
        let mut failure =
            Failure::internal(tool.name(), StatusCode::INTERNAL_SERVER_ERROR, &detail);
        failure.is_crash = true;
        if self.was_applied(tool) {
            failure.message.extend([" ", APPLIED]);
        }
        failure
    }

    fn no_room(&self, tool: &Tool, status: StatusCode) -> Failure {
        let failure = if self.was_applied(tool) {
            Failure::new(
                ErrorCode::ResponseTooLarge,
                format!("Too much data is in flight to hold the result. {APPLIED}"),
            )
        } else if status.is_success() && tool.hints().is_read_only() {
            busy("Too much data is in flight to hold the result. Ask for less, or try again.")
        } else {
            let message = format!(
                "The endpoint answered {status}, and too much data is in flight to hold its body."
            );
            Failure::new(ErrorCode::of_status(status), message)
        };
        failure.with_status(status)
    }
}

/// A body stays in flight until the store has it, and a refusal keeps its challenge.
fn completed(
    mut result: Result<Verdict, Failure>,
    room: Lease,
    challenge: Option<HeaderValue>,
) -> Result<Verdict, Failure> {
    match &mut result {
        Ok(Verdict::Delivered(_)) => {}
        Ok(Verdict::Held(held)) => held.room = room,
        Err(failure) => failure.challenge = challenge,
    }
    result
}

/// Every challenge of a 401 or 403, in one header.
fn challenges(status: StatusCode, headers: &HeaderMap) -> Option<HeaderValue> {
    if !matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
        return None;
    }
    let all: Vec<_> = headers.get_all(WWW_AUTHENTICATE).iter().map(HeaderValue::as_bytes).collect();
    HeaderValue::from_bytes(&all.join(&b',')).ok()
}
