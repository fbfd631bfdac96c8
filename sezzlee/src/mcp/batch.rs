//! The batches of revision 2025-03-26.

use std::sync::Arc;

use axum::http::{HeaderMap, StatusCode};
use serde_json::value::RawValue;

use super::{Answer, Mcp, Params, Reply, Transport, revision};
use crate::{
    agent::Visit,
    jsonrpc::{self, Error, INTERNAL_ERROR, INVALID_REQUEST, Id, Message},
};

const MAX_BATCH: usize = 64;

impl Mcp {
    /// Answers in order, one message at a time, so that writes happen as they were listed.
    pub(super) async fn answer_batch(
        self: &Arc<Self>,
        text: &str,
        visit: &Visit,
        transport: Transport<'_>,
    ) -> Reply {
        let messages = serde_json::from_str::<Vec<&RawValue>>(text)
            .map_err(|error| {
                Error::new(jsonrpc::PARSE_ERROR, format!("The message is not valid JSON: {error}"))
            })
            .and_then(|messages| check_batch(messages, transport.headers));
        let messages = match messages {
            Ok(messages) => messages,
            Err(error) => {
                return Answer::error(StatusCode::BAD_REQUEST, Id::UNKNOWN, &error).into();
            }
        };
        let (mut answers, mut challenges) = (Vec::new(), Vec::new());
        for message in messages {
            let reply = if answers.len() > self.agent.limits.response_read_bytes {
                not_run(message.get())
            } else {
                self.answer_one(message.get(), visit, Transport { can_stream: false, ..transport })
                    .await
            };
            if let Reply::Answer(mut answer) = reply {
                challenges.push(answer.challenge.take());
                answers.push(if answers.is_empty() { b'[' } else { b',' });
                answers.extend(answer.into_bytes());
            }
        }
        if answers.is_empty() {
            return Reply::Nothing;
        }
        answers.push(b']');
        // A challenge makes the client send the whole batch again, so nothing in it may have run.
        let challenge = challenges.into_iter().reduce(|first, next| next.and(first)).flatten();
        Answer { challenge, ..Answer::ok(answers) }.into()
    }
}

fn check_batch<'a>(
    messages: Vec<&'a RawValue>,
    headers: Option<&HeaderMap>,
) -> Result<Vec<&'a RawValue>, Error> {
    let is_out_of_place = |message: &&RawValue| match jsonrpc::parse::<Params<'_>>(message.get()) {
        Ok(Message::Request { method, params, .. }) => {
            &*method == "initialize" || params.revision().is_some()
        }
        _ => false,
    };
    let reason = if !revision::allows_batches(headers) {
        "Only revision 2025-03-26 has batches; send each message on its own.".into()
    } else if messages.is_empty() || messages.len() > MAX_BATCH {
        format!("A batch has 1 to {MAX_BATCH} messages.")
    } else if messages.iter().any(is_out_of_place) {
        "A batch cannot hold `initialize` or a request of a later revision.".into()
    } else {
        return Ok(messages);
    };
    Err(Error::new(INVALID_REQUEST, reason))
}

/// Refuses a request because the answers before it are all that one response may hold.
fn not_run(message: &str) -> Reply {
    let Ok(Message::Request { id, .. }) = jsonrpc::parse::<Params<'_>>(message) else {
        return Reply::Nothing;
    };
    let error = Error::new(
        INTERNAL_ERROR,
        "The batch's answers are too large, so this request did not run. Send it on its own.",
    );
    Answer::error(StatusCode::OK, id, &error).into()
}
