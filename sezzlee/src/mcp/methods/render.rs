//! How a call ended, as its client is told.

use std::{collections::BTreeMap, sync::Arc};

use axum::http::StatusCode;
use serde::Serialize;
use sezzlee_runtime::{
    ErrorCode, Tool, ToolKind,
    errors::Failure,
    invoke::{Payload, Reading, Success},
    questions::Inquiry,
};

use super::call::{Attempt, CallContext};
use crate::{
    access::challenge::Denial,
    builtin,
    jsonrpc::{self, Code, Error, Id, splice::ObjectWriter, to_text},
    mcp::{
        Mcp,
        wire::{
            call::CallRequest,
            call_result::{self, SuccessWriter},
            capabilities::{lacks_ability, lacks_tasks},
            contents::write_contents,
            elicitation::InputRequest,
            outbound::Outbound,
            results::{CacheScope, write_caching},
            revision::Revision,
            session::Session,
        },
    },
};

/// Of the handshake revisions.
const RESOURCE_NOT_FOUND: Code = Code(-32002);

pub(in crate::mcp) enum Ended {
    Done {
        tool: Arc<Tool>,
        success: Success,
        rendering: Rendering,
    },
    Failed(Failure),
    /// What a built-in tool has to say.
    Shown(Reading),
    /// The tool runs only as a task, and the client follows none.
    NeedsTasks(Arc<Tool>),
    Refused(StatusCode, Error),
}

/// What a success is written as.
#[derive(Clone, Copy)]
pub(in crate::mcp) enum Rendering {
    Direct,
    Invocation,
    Contents,
    Messages,
}

impl Ended {
    pub(in crate::mcp) fn denial(&self) -> Option<Denial> {
        if let Self::Failed(failure) = self { Denial::of(failure) } else { None }
    }

    /// Gives itself back if it is a result, and not a JSON-RPC error.
    pub(in crate::mcp) fn or_error(
        self,
        call: &CallRequest<'_>,
        revision: Revision,
    ) -> Result<Self, (StatusCode, Error)> {
        match self {
            Self::Refused(status, error) => Err((status, error)),
            Self::NeedsTasks(tool) => {
                let message = format!(
                    "{} runs only as a task, and this client cannot follow one, so it did not run.",
                    tool.name()
                );
                if revision.is_stateless() {
                    return Err((StatusCode::BAD_REQUEST, lacks_tasks(&message)));
                }
                Ok(Self::Failed(Failure::new(ErrorCode::BadRequest, message)))
            }
            Self::Failed(failure) => match (failure.lacks, call.kind) {
                (Some(ability), _) if revision.is_stateless() => {
                    Err((StatusCode::BAD_REQUEST, lacks_ability(ability, &failure.message)))
                }
                (_, ToolKind::Tool) if failure.code != ErrorCode::StaleAnswer => {
                    Ok(Self::Failed(failure))
                }
                (_, ToolKind::Resource) if failure.code == ErrorCode::NotFound => {
                    Err((StatusCode::OK, resource_not_found(&call.subject, revision)))
                }
                _ => Err((StatusCode::OK, error_of(&failure))),
            },
            ended => Ok(ended),
        }
    }

    /// Writes the fields of a result.
    pub(in crate::mcp) fn write(
        &self,
        result: &mut ObjectWriter<'_>,
        call: &CallRequest<'_>,
        context: CallContext<'_>,
    ) {
        let revision = context.revision;
        match self {
            Self::Done { tool, success, rendering } => {
                let writer = SuccessWriter { tool, revision };
                match rendering {
                    Rendering::Direct => writer.write(result, success),
                    Rendering::Invocation => {
                        let blocks = match &success.payload {
                            Payload::Blocks(blocks) => blocks.as_slice(),
                            _ => &[],
                        };
                        writer.write_as(result, &builtin::invoke::describe(success), blocks);
                    }
                    Rendering::Contents => {
                        write_caching(result, revision, CacheScope::Private);
                        write_contents(result, &call.subject, success);
                    }
                    Rendering::Messages => writer.write_prompt(result, success),
                }
            }
            Self::Failed(failure) => write_failure(result, failure, context),
            Self::Shown(Reading::Page(page)) => call_result::write_text(result, page),
            Self::Shown(Reading::Blocks { tool, head, blocks }) => {
                SuccessWriter { tool, revision }.write_as(result, head, blocks);
            }
            Self::Shown(Reading::Failed(failure)) => call_result::write_error(result, failure),
            Self::NeedsTasks(_) | Self::Refused(..) => {}
        }
    }
}

fn write_failure(result: &mut ObjectWriter<'_>, failure: &Failure, context: CallContext<'_>) {
    let session = Session::of_request(&context.requester.head);
    call_result::write_error(result, &session.error_text(to_text(failure)));
}

/// The one answer for a URI that fits nothing, one that is hidden, and a handler's 404.
pub(in crate::mcp) fn resource_not_found(uri: &str, revision: Revision) -> Error {
    #[derive(Serialize)]
    struct MissingResource<'a> {
        uri: &'a str,
    }
    let code = if revision.is_stateless() { Code::INVALID_PARAMS } else { RESOURCE_NOT_FOUND };
    Error::new(code, "Resource not found").with_data(&MissingResource { uri })
}

/// For a method whose result cannot say that it failed. Its data is what a tool's error would be.
pub(in crate::mcp) fn error_of(failure: &Failure) -> Error {
    let code = match failure.code {
        ErrorCode::UnknownArgument
        | ErrorCode::ValidationFailed
        | ErrorCode::BadRequest
        | ErrorCode::NotFound
        | ErrorCode::StaleAnswer => Code::INVALID_PARAMS,
        _ => Code::INTERNAL_ERROR,
    };
    // A person reads it, and most clients show them nothing but the message.
    let mut message = failure.message.clone();
    for field in failure.fields.iter().take(3) {
        message.push_str(&format!(" {}: {}.", field.name, field.message.trim_end_matches('.')));
    }
    Error::new(code, message).with_data(failure)
}

/// A JSON-RPC error, which over HTTP may carry a challenge.
pub(super) fn refusal_of(failure: &Failure, id: &Id<'_>) -> Outbound {
    let mut refusal = Outbound::new(error_of(failure).to_response(id));
    refusal.denial = Denial::of(failure);
    refusal
}

impl Mcp {
    /// Gives `None` for a call that was cancelled.
    pub(in crate::mcp) fn answer(
        &self,
        attempt: Attempt,
        call: &CallRequest<'_>,
        context: CallContext<'_>,
    ) -> Option<Outbound> {
        let answer = match attempt {
            Attempt::Ended(ended) => self.render(ended, call, context),
            Attempt::NeedsInput(inquiry) => self.input_required(&inquiry, context),
            Attempt::Deferrable(_) | Attempt::Cancelled => return None,
        };
        Some(self.held(answer, context.id, context.requester))
    }

    pub(in crate::mcp) fn render(
        &self,
        ended: Ended,
        call: &CallRequest<'_>,
        context: CallContext<'_>,
    ) -> Outbound {
        let CallContext { id, revision, .. } = context;
        let denial = ended.denial();
        let tool_has_run = matches!(ended, Ended::Done { .. } | Ended::Failed(_));
        let was_applied =
            matches!(&ended, Ended::Done { tool, .. } if !tool.hints().is_read_only());
        let mut answer = match ended.or_error(call, revision) {
            Ok(ended) => Outbound::new(
                self.results.spliced(id, revision, |result| ended.write(result, call, context)),
            ),
            Err((status, error)) => Outbound::error(status, id, &error),
        };
        (answer.denial, answer.tool_has_run, answer.was_applied) =
            (denial, tool_has_run, was_applied);
        answer
    }

    fn input_required(&self, inquiry: &Inquiry, context: CallContext<'_>) -> Outbound {
        let questions = inquiry.questions.iter();
        let requests: BTreeMap<&str, InputRequest<'_>> =
            questions.map(|question| (question.key.as_str(), InputRequest::of(question))).collect();
        Outbound::new(jsonrpc::spliced_response(context.id, |result| {
            self.results.begin(result, "input_required");
            result.value("inputRequests", &requests);
            result.value("requestState", &inquiry.key);
        }))
    }
}
