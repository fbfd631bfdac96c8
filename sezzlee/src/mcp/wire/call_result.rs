//! The fields of a `CallToolResult`. A handler's JSON is copied in as text, never parsed again.

use base64::{Engine, prelude::BASE64_STANDARD};
use sezzlee_runtime::{
    Tool,
    invoke::{Block, Payload, Structured, Success},
};

use super::{contents::resource_fields, revision::Revision};
use crate::jsonrpc::{
    splice::{ListWriter, ObjectWriter},
    to_text,
};

pub(crate) fn write_text(result: &mut ObjectWriter<'_>, text: &str) {
    result.list("content", |content| text_block(content, text));
}

pub(crate) fn write_error(result: &mut ObjectWriter<'_>, text: &str) {
    write_text(result, text);
    result.value("isError", &true);
}

/// Writes the successes of one tool for one client.
pub(crate) struct SuccessWriter<'a> {
    pub(crate) tool: &'a Tool,
    pub(crate) revision: Revision,
}

impl SuccessWriter<'_> {
    /// The body itself, for a direct call.
    pub(crate) fn write(&self, result: &mut ObjectWriter<'_>, success: &Success) {
        if let Payload::Json { text, structured: Structured::AsIs } = &success.payload {
            result.reserve_for_both_forms(text);
        }
        result.list("content", |content| {
            match &success.payload {
                Payload::Json { text, .. } | Payload::Text(text) => text_block(content, text),
                Payload::Empty => text_block(content, &success.without_content()),
                Payload::Blocks(blocks) => self.blocks(content, blocks),
            }
            if !success.head.headers.is_empty() {
                text_block(content, &to_text(&success.head));
            }
        });
        let Payload::Json { text, structured } = &success.payload else { return };
        match structured {
            Structured::No => {}
            Structured::AsIs => result.json("structuredContent", text),
            Structured::Rewritten(json) => result.json("structuredContent", json),
            Structured::UnderResult => {
                result.object("structuredContent", |wrapper| wrapper.json("result", text));
            }
        }
    }

    /// A built-in tool's account of the call, and then the blocks that it cannot hold.
    pub(crate) fn write_as(&self, result: &mut ObjectWriter<'_>, account: &str, blocks: &[Block]) {
        result.list("content", |content| {
            text_block(content, account);
            self.blocks(content, blocks);
        });
    }

    fn blocks(&self, content: &mut ListWriter<'_>, blocks: &[Block]) {
        for block in blocks.iter().filter(|block| !matches!(block, Block::Turn { .. })) {
            content.object(|fields| self.block(fields, block));
        }
    }

    pub(super) fn block(&self, fields: &mut ObjectWriter<'_>, block: &Block) {
        match block {
            Block::Text { text } => text_fields(fields, text),
            Block::Document { uri, media_type, text } => {
                embedded_fields(fields, uri, media_type, ("text", text));
            }
            Block::Bytes { media_type, data } => self.bytes(fields, media_type, data),
            Block::Link { uri, name } if self.revision.has_links() => {
                fields.word("type", "resource_link");
                fields.text("uri", uri);
                fields.text("name", name);
            }
            Block::Link { uri, name } => text_fields(fields, &format!("{name}: {uri}")),
            Block::Turn { .. } => {}
        }
    }

    /// Models take four kinds of image, and refuse a whole conversation that holds another.
    fn bytes(&self, fields: &mut ObjectWriter<'_>, media_type: &str, base64: &str) {
        let essence = media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
        match essence.as_str() {
            "image/png" | "image/jpeg" | "image/gif" | "image/webp" => {
                media_fields(fields, "image", &essence, base64);
            }
            "image/jpg" => media_fields(fields, "image", "image/jpeg", base64),
            "image/svg+xml" if let Some(text) = as_text(base64) => text_fields(fields, &text),
            _ if essence.starts_with("audio/") && self.revision.has_audio() => {
                media_fields(fields, "audio", media_type, base64);
            }
            _ => {
                let uri = format!("tool:///{}", self.tool.name());
                embedded_fields(fields, &uri, media_type, ("blob", base64));
            }
        }
    }
}

/// The runtime has held it to the limit on text.
fn as_text(base64: &str) -> Option<String> {
    String::from_utf8(BASE64_STANDARD.decode(base64).ok()?).ok()
}

fn text_block(content: &mut ListWriter<'_>, text: &str) {
    content.object(|fields| text_fields(fields, text));
}

pub(super) fn text_fields(fields: &mut ObjectWriter<'_>, text: &str) {
    fields.word("type", "text");
    fields.text("text", text);
}

fn media_fields(fields: &mut ObjectWriter<'_>, kind: &'static str, media_type: &str, base64: &str) {
    fields.word("type", kind);
    fields.text("mimeType", media_type);
    fields.text("data", base64);
}

fn embedded_fields(
    fields: &mut ObjectWriter<'_>,
    uri: &str,
    media_type: &str,
    body: (&'static str, &str),
) {
    fields.word("type", "resource");
    fields.object("resource", |resource| resource_fields(resource, uri, media_type, body));
}
