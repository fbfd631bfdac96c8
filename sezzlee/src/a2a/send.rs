//! `SendMessage`: from a message's parts to a call, and from its outcome to a message.

use std::sync::Arc;

use axum::{http::StatusCode, response::Response};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{json, value::RawValue};
use sezzlee_runtime::{
    Block, ErrorCode, Failure, Tool, excerpt,
    invoke::{CallOptions, Payload, Success},
    push_json, push_json_string,
};
use uuid::Uuid;

use super::{
    FrontEnd,
    errors::{self, CONTENT_TYPE_NOT_SUPPORTED, PUSH_NOT_SUPPORTED, TASK_NOT_FOUND},
};
use crate::{
    agent::{Challenge, Occasion, Visit, json_response},
    jsonrpc::{self, Error, INVALID_PARAMS, Id, Object, Text},
};

#[derive(Default, Deserialize)]
#[serde(bound = "'de: 'a")]
pub(super) struct Params<'a> {
    message: Option<Object<Message<'a>>>,
    configuration: Option<Object<Configuration>>,
    metadata: Option<Object<Metadata<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
struct Message<'a> {
    #[serde(alias = "context_id")]
    context_id: Option<Text<'a>>,
    #[serde(alias = "task_id")]
    task_id: Option<Text<'a>>,
    #[serde(default)]
    parts: Vec<Object<Part<'a>>>,
    metadata: Option<Object<Metadata<'a>>>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct Part<'a> {
    data: Option<&'a RawValue>,
    text: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Configuration {
    task_push_notification_config: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct Metadata<'a> {
    skill: Option<Text<'a>>,
}

impl FrontEnd {
    pub(super) async fn send_message(
        &self,
        id: Id<'_>,
        params: &Params<'_>,
        visit: &Visit,
    ) -> Result<Response, Error> {
        let Object(message) = params
            .message
            .as_ref()
            .ok_or_else(|| Error::new(INVALID_PARAMS, "`params.message` is missing."))?;
        if message.task_id.as_deref().is_some_and(|task| !task.is_empty()) {
            return Err(TASK_NOT_FOUND
                .with("This agent keeps no tasks; send the message without `taskId`."));
        }
        if params
            .configuration
            .as_ref()
            .is_some_and(|Object(wishes)| wishes.task_push_notification_config.is_some())
        {
            return Err(PUSH_NOT_SUPPORTED.with("This agent sends no push notifications."));
        }
        let named = [&params.metadata, &message.metadata]
            .into_iter()
            .flatten()
            .find_map(|Object(metadata)| metadata.skill.as_deref());
        let tool = self.skill(named, visit)?;

        let occasion = Occasion { method: "SendMessage", id, mcp_revision: None };
        let outcome = self
            .agent
            .call(&tool, Some(arguments(message)?), CallOptions::default(), visit, occasion)
            .await;
        Ok(match outcome {
            Ok(success) => {
                json_response(StatusCode::OK, reply(id, message.context_id.as_deref(), &success))
            }
            Err(failure) => {
                let mut response =
                    json_response(StatusCode::OK, errors::of_failure(&failure).to_message(id));
                if let Some(challenge) = Challenge::of(&failure) {
                    self.agent.pass_on(challenge, &mut response);
                }
                response
            }
        })
    }

    fn skill(&self, named: Option<&str>, visit: &Visit) -> Result<Arc<Tool>, Error> {
        let Some(name) = named else {
            let only = <[Arc<Tool>; 1]>::try_from(self.skills(visit));
            return only.map(|[tool]| tool).map_err(|skills| {
                Error::new(
                    INVALID_PARAMS,
                    format!(
                        "Name a skill in `params.metadata.skill`: the agent card lists {}.",
                        skills.len()
                    ),
                )
            });
        };
        let unknown = || {
            errors::of_failure(&Failure::new(
                ErrorCode::UnknownTool,
                format!("Unknown skill: {}.", excerpt(name)),
            ))
        };
        self.agent.find(name, visit).filter(|tool| tool.is_skill()).ok_or_else(unknown)
    }
}

/// The first data part, or else the first text part that holds a JSON object.
fn arguments<'m>(message: &'m Message<'_>) -> Result<&'m str, Error> {
    let parts = || message.parts.iter().map(|Object(part)| part);
    let texts = || parts().filter_map(|part| part.text.as_deref());
    let in_text = || texts().map(without_code_fence).find(|text| text.starts_with('{'));
    parts().find_map(|part| part.data.map(RawValue::get)).or_else(in_text).ok_or_else(|| {
        let advice =
            "Send the skill's input as a data part, or as a text part that holds a JSON object.";
        let has_only_files = !message.parts.is_empty() && texts().next().is_none();
        if has_only_files {
            CONTENT_TYPE_NOT_SUPPORTED.with(advice)
        } else {
            Error::new(INVALID_PARAMS, advice)
        }
    })
}

/// Models like to wrap JSON in Markdown.
fn without_code_fence(text: &str) -> &str {
    let fenced = text.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    fenced.map_or(text, |code| code.trim_start_matches("json")).trim()
}

fn reply(id: Id<'_>, context: Option<&str>, success: &Success) -> Vec<u8> {
    let mut buffer = Uuid::encode_buffer();
    let message_id: &str = Uuid::new_v4().hyphenated().encode_lower(&mut buffer);
    let mut out = jsonrpc::begin_result(id);
    out.extend(br#"{"message":{"role":"ROLE_AGENT","messageId":"#);
    push_json_string(&mut out, message_id);
    out.extend(br#","contextId":"#);
    push_json_string(&mut out, context.filter(|context| !context.is_empty()).unwrap_or(message_id));
    out.extend(br#","metadata":"#);
    push_json(&mut out, &success.head);

    out.extend(br#","parts":"#);
    match &success.payload {
        Payload::Json { text, .. } => {
            for part in [r#"[{"mediaType":"application/json","data":"#, text, "}]"] {
                out.extend_from_slice(part.as_bytes());
            }
        }
        Payload::Text(text) => push_json(&mut out, &json!([{ "text": text }])),
        Payload::Blocks(blocks) => {
            push_json(&mut out, &blocks.iter().map(part).collect::<Vec<_>>())
        }
        Payload::Empty => push_json(&mut out, &json!([{ "text": success.without_content() }])),
    }
    out.extend(b"}}}");
    out
}

fn part(block: &Block) -> serde_json::Value {
    match block {
        Block::Text { text } => json!({ "text": text }),
        Block::Document { uri, media_type, text } => {
            json!({ "text": text, "mediaType": media_type, "metadata": { "uri": uri } })
        }
        Block::Bytes { media_type, data } => json!({ "raw": data, "mediaType": media_type }),
    }
}
