//! `SendMessage`: from a message's parts to a call, and from its outcome to a message.

use std::sync::Arc;

use axum::{
    http::{
        HeaderValue, StatusCode,
        header::{RETRY_AFTER, WWW_AUTHENTICATE},
        request::Parts,
    },
    response::Response,
};
use sezzlee_runtime::{
    ErrorCode, Limits, Tool,
    errors::Failure,
    invoke::{Block, CallOptions, Outcome, Payload, Success},
    support::excerpt,
};
use uuid::Uuid;

use super::{
    Agent,
    errors::{self, CONTENT_TYPE_NOT_SUPPORTED, TASK_NOT_FOUND},
    params::{BestPart, SEND_MESSAGE, SendMessage},
};
use crate::{
    access::{Requester, challenge::Denial},
    front::span::RpcRequest,
    jsonrpc::{
        self, Error, Id,
        read::AsObject,
        splice::{ListWriter, ObjectWriter},
    },
};

/// A result goes to a program, which does not cut it as a model's client would.
const DEFAULT_TEXT_LIMIT: usize = 256 * 1024;

impl Agent {
    pub(super) async fn send_message(
        &self,
        id: &Id<'_>,
        params: SendMessage<'_>,
        requester: &mut Requester,
    ) -> Result<Response, Error> {
        let Some(AsObject(message)) = &params.message else {
            return Err(Error::invalid_params("`params.message` is missing."));
        };
        if message.task_id.as_deref().is_some_and(|task| !task.is_empty()) {
            return Err(TASK_NOT_FOUND
                .with("This agent keeps no tasks; send the message without `taskId`."));
        }
        if let Some(AsObject(configuration)) = &params.configuration
            && configuration.task_push_notification_config.is_some()
        {
            return Err(errors::no_push_notifications());
        }
        let named = [&params.metadata, &message.metadata]
            .into_iter()
            .flatten()
            .find_map(|AsObject(metadata)| metadata.skill.as_deref());
        let tool = self.skill(named, requester)?;
        let arguments = message.parts.arguments().ok_or_else(|| no_arguments(&message.parts))?;

        let rpc = RpcRequest { method: SEND_MESSAGE, id, mcp_revision: None };
        let mut options = CallOptions::default();
        if self.toolbox.limits.result_text_bytes == Limits::default().result_text_bytes {
            options.terms.text_limit = Some(DEFAULT_TEXT_LIMIT);
        }
        let outcome = self.toolbox.call(&tool, Some(arguments), options, requester, &rpc).await;
        Ok(match outcome {
            Outcome::Done(success) => {
                self.json(reply(id, message.context_id.as_deref(), &success), requester)
            }
            Outcome::Failed(failure) => self.failed(id, &failure, requester),
            // The other side is an agent, so no call is given a way to reach a person.
            Outcome::NeedsInput(_) => {
                let failure = Failure::new(ErrorCode::CannotAsk, "Nobody can be asked over A2A.");
                self.failed(id, &failure, requester)
            }
        })
    }

    fn skill(&self, named: Option<&str>, requester: &Requester) -> Result<Arc<Tool>, Error> {
        let Some(name) = named else {
            return match self.skills(requester).as_slice() {
                [only] => Ok(Arc::clone(only)),
                skills => Err(Error::invalid_params(format!(
                    "Name a skill in `params.metadata.skill`: the agent card lists {}.",
                    skills.len()
                ))),
            };
        };
        let skill = self.toolbox.find(name, requester).filter(|tool| tool.is_skill());
        skill.ok_or_else(|| {
            let message = format!("Unknown skill: {}.", excerpt(name));
            errors::of_failure(&Failure::new(ErrorCode::UnknownTool, message))
        })
    }

    /// The router's own 401 or 403 is that of the response too, as the specification demands.
    fn failed(&self, id: &Id<'_>, failure: &Failure, requester: &mut Requester) -> Response {
        let denial = Denial::of(failure);
        let challenge = denial.as_ref().and_then(|denial| self.challenge(denial, &requester.head));
        let mut response = self.json(errors::of_failure(failure).to_response(id), requester);
        if let Some(denial) = denial {
            *response.status_mut() = denial.status;
        }
        if let Some(challenge) = challenge {
            response.headers_mut().insert(WWW_AUTHENTICATE, challenge);
        }
        if let Some(seconds) = failure.retry_after_seconds {
            response.headers_mut().insert(RETRY_AFTER, seconds.into());
        }
        response
    }

    /// A 401 always has a challenge, even if the router sent none.
    fn challenge(&self, denial: &Denial, head: &Parts) -> Option<HeaderValue> {
        match self.scheme.challenge_after(denial, head) {
            None if denial.status == StatusCode::UNAUTHORIZED => self.scheme.challenge(head),
            challenge => challenge,
        }
    }
}

fn no_arguments(input: &BestPart<'_>) -> Error {
    let advice =
        "Send the skill's input as a data part, or as a text part that holds a JSON object.";
    match input {
        BestPart::OnlyFiles => CONTENT_TYPE_NOT_SUPPORTED.with(advice),
        _ => Error::invalid_params(advice),
    }
}

fn reply(id: &Id<'_>, context: Option<&str>, success: &Success) -> Vec<u8> {
    let mut buffer = Uuid::encode_buffer();
    let message_id: &str = Uuid::new_v4().hyphenated().encode_lower(&mut buffer);
    let context = context.filter(|context| !context.is_empty()).unwrap_or(message_id);
    jsonrpc::spliced_response(id, |result| {
        result.object("message", |message| {
            message.word("role", "ROLE_AGENT");
            message.text("messageId", message_id);
            message.text("contextId", context);
            message.value("metadata", &success.head);
            message.list("parts", |parts| write_parts(parts, success));
        });
    })
}

fn write_parts(parts: &mut ListWriter<'_>, success: &Success) {
    match &success.payload {
        Payload::Json { text, .. } => parts.object(|part| {
            part.word("mediaType", "application/json");
            part.json("data", text);
        }),
        Payload::Text(text) => parts.object(|part| part.text("text", text)),
        Payload::Empty => parts.object(|part| part.text("text", &success.without_content())),
        Payload::Blocks(blocks) => {
            for block in blocks.iter().filter(|block| !matches!(block, Block::Turn { .. })) {
                parts.object(|part| write_block(part, block));
            }
        }
    }
}

fn write_block(part: &mut ObjectWriter<'_>, block: &Block) {
    match block {
        Block::Text { text } => part.text("text", text),
        Block::Document { uri, media_type, text } => {
            part.text("text", text);
            part.text("mediaType", media_type);
            part.object("metadata", |metadata| metadata.text("uri", uri));
        }
        Block::Link { uri, name } => {
            part.text("url", uri);
            part.text("filename", name);
        }
        Block::Turn { .. } => {}
        Block::Bytes { media_type, data } => {
            part.text("raw", data);
            part.text("mediaType", media_type);
        }
    }
}
