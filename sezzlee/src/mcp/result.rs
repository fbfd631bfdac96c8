//! An outcome as the fields of a `CallToolResult`. JSON is copied in as text, never parsed again.

use serde::Serialize;
use serde_json::json;
use sezzlee_runtime::{
    Block, Failure, Tool,
    invoke::{Payload, Structured, Success},
    push_json, push_json_string,
};

#[derive(Clone, Copy)]
pub(super) enum Form {
    /// The body itself, for a direct call.
    Direct,
    /// `{"status": .., "body": ..}`, for `invoke_tool`.
    WithStatus,
}

pub(super) fn write_text(out: &mut Vec<u8>, text: &str) {
    let mut content = Content::begin(out);
    content.text(text);
    content.end();
}

pub(super) fn write_failure(out: &mut Vec<u8>, failure: &Failure) {
    write_text(out, &to_text(failure));
    out.extend(br#","isError":true"#);
}

pub(super) fn write_success(out: &mut Vec<u8>, tool: &Tool, success: &Success, form: Form) {
    let mut content = Content::begin(out);
    match (form, &success.payload) {
        (Form::WithStatus, _) => content.text(&with_status(success)),
        (Form::Direct, Payload::Json { text, .. } | Payload::Text(text)) => content.text(text),
        (Form::Direct, Payload::Empty) => content.text(&success.without_content()),
        (Form::Direct, Payload::Blocks(_)) => {}
    }
    if let Payload::Blocks(blocks) = &success.payload {
        blocks.iter().for_each(|block| content.block(tool, block));
    }
    if matches!(form, Form::Direct)
        && (success.head.location.is_some() || success.head.etag.is_some())
    {
        content.text(&to_text(&success.head));
    }
    content.end();

    let (before, text, after) = match &success.payload {
        Payload::Json { text, structured: Structured::AsIs } => ("", text, ""),
        Payload::Json { text, structured: Structured::UnderResult } => (r#"{"result":"#, text, "}"),
        _ => return,
    };
    for part in [r#","structuredContent":"#, before, text, after] {
        out.extend_from_slice(part.as_bytes());
    }
}

fn with_status(success: &Success) -> String {
    let mut text = to_text(&success.head);
    let quoted;
    let body = match &success.payload {
        Payload::Json { text, .. } => text,
        Payload::Text(text) => {
            quoted = to_text(text);
            &quoted
        }
        Payload::Empty | Payload::Blocks(_) => return text,
    };
    text.pop();
    text.reserve(body.len() + 16);
    text.extend([r#","body":"#, body, "}"]);
    text
}

pub(super) fn to_text(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("sezzlee's own types have string keys")
}

/// The `content` array, while it is being written.
struct Content<'a>(&'a mut Vec<u8>);

impl<'a> Content<'a> {
    fn begin(out: &'a mut Vec<u8>) -> Self {
        out.extend(br#""content":["#);
        Self(out)
    }

    fn next(&mut self) -> &mut Vec<u8> {
        if self.0.last() != Some(&b'[') {
            self.0.push(b',');
        }
        self.0
    }

    fn text(&mut self, text: &str) {
        self.next().extend(br#"{"type":"text","text":"#);
        push_json_string(self.0, text);
        self.0.push(b'}');
    }

    fn block(&mut self, tool: &Tool, block: &Block) {
        match block {
            Block::Text { text } => self.text(text),
            Block::Document { uri, media_type, text } => {
                push_json(
                    self.next(),
                    &json!({ "type": "resource", "resource": { "uri": uri, "mimeType": media_type, "text": text } }),
                );
            }
            Block::Bytes { media_type, data } => {
                let quoted_type = to_text(media_type);
                let (before, after) = match media_type
                    .split_once('/')
                    .map(|(kind, _)| kind.to_ascii_lowercase())
                    .as_deref()
                {
                    Some(kind @ ("image" | "audio")) => {
                        (format!(r#"{{"type":"{kind}","mimeType":{quoted_type},"data":"#), "}")
                    }
                    _ => (
                        format!(
                            r#"{{"type":"resource","resource":{{"uri":"tool:///{}","mimeType":{quoted_type},"blob":"#,
                            tool.name()
                        ),
                        "}}",
                    ),
                };
                self.next().extend(before.bytes());
                push_json_string(self.0, data);
                self.0.extend(after.bytes());
            }
        }
    }

    fn end(self) {
        self.0.push(b']');
    }
}
