//! A handler's response as the contents of a resource, or as the messages of a prompt.

use sezzlee_runtime::invoke::{Block, Payload, Role, Success};

use super::call_result::{SuccessWriter, text_fields};
use crate::jsonrpc::splice::{ListWriter, ObjectWriter};

const PLAIN_TEXT: &str = "text/plain";

pub(crate) fn write_contents(result: &mut ObjectWriter<'_>, uri: &str, success: &Success) {
    let written = success.head.media_type.as_ref().and_then(|value| value.to_str().ok());
    // The text is now a JSON string, whatever its charset was.
    let of_text = written.and_then(|whole| whole.split(';').next()).map_or(PLAIN_TEXT, str::trim);
    result.list("contents", |contents| match &success.payload {
        Payload::Json { text, .. } | Payload::Text(text) => {
            item(contents, uri, of_text, ("text", text))
        }
        Payload::Empty => item(contents, uri, PLAIN_TEXT, ("text", "")),
        Payload::Blocks(blocks) => {
            blocks.iter().for_each(|block| write_block(contents, uri, block))
        }
    });
}

fn write_block(contents: &mut ListWriter<'_>, own_uri: &str, block: &Block) {
    match block {
        Block::Text { text } => item(contents, own_uri, PLAIN_TEXT, ("text", text)),
        Block::Document { uri, media_type, text } => {
            item(contents, uri, media_type, ("text", text))
        }
        Block::Bytes { media_type, data } => item(contents, own_uri, media_type, ("blob", data)),
        Block::Link { uri, .. } => item(contents, own_uri, "text/uri-list", ("text", uri)),
        Block::Turn { .. } => {}
    }
}

fn item(contents: &mut ListWriter<'_>, uri: &str, media_type: &str, body: (&'static str, &str)) {
    contents.object(|item| resource_fields(item, uri, media_type, body));
}

pub(super) fn resource_fields(
    resource: &mut ObjectWriter<'_>,
    uri: &str,
    media_type: &str,
    (field, value): (&'static str, &str),
) {
    resource.text("uri", uri);
    resource.text("mimeType", media_type);
    resource.text(field, value);
}

impl SuccessWriter<'_> {
    /// Each block is a message of its own.
    pub(crate) fn write_prompt(&self, result: &mut ObjectWriter<'_>, success: &Success) {
        result.text("description", self.tool.description());
        result.list("messages", |messages| match &success.payload {
            Payload::Json { text, .. } | Payload::Text(text) => {
                message(messages, Role::User, |content| text_fields(content, text));
            }
            Payload::Empty => {}
            Payload::Blocks(blocks) => {
                let mut speaker = Role::User;
                for block in blocks {
                    match block {
                        Block::Turn { role } => speaker = *role,
                        _ => message(messages, speaker, |content| self.block(content, block)),
                    }
                }
            }
        });
    }
}

fn message(messages: &mut ListWriter<'_>, role: Role, write: impl FnOnce(&mut ObjectWriter<'_>)) {
    messages.object(|message| {
        message.value("role", &role);
        message.object("content", write);
    });
}
