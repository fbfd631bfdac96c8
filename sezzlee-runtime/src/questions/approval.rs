//! The question by which a person approves a call. Arguments stand in it only as quoted data.

use jsonschema::JsonType;
use serde::Deserialize;

use super::{MESSAGE_BYTES, Question, UserReply, Wanted};
use crate::{
    errors::Failure,
    json::Json,
    spec::ToolKind,
    tool::{Confirmation, Tool},
};

const KEY: &str = "confirm";

/// It has a field because some clients accept an empty form without showing it.
const FORM: &str = r#"{"type":"object","properties":{"confirm":{"type":"boolean","title":"Approve","default":true}}}"#;

/// How much of one text is shown in the author's sentence, and in the list below it.
const IN_SENTENCE_CHARACTERS: usize = 80;
const IN_LIST_CHARACTERS: usize = 2000;

/// Enough spaces in a row would wrap, and seem to begin a line.
const LONGEST_GAP: usize = 8;

/// The author's sentence, in which `{name}` stands for an argument.
pub(crate) struct Template(Vec<WordingPiece>);

enum WordingPiece {
    Words(String),
    /// The names that lead to a value.
    Argument(Vec<String>),
}

impl Template {
    pub(crate) fn parse(written: &str) -> Result<Self, String> {
        let (mut pieces, mut rest) = (Vec::new(), written);
        while let Some(brace) = rest.find(['{', '}']) {
            let (words, from_brace) = rest.split_at(brace);
            pieces.push(WordingPiece::Words(words.to_owned()));
            if from_brace.starts_with("{{") || from_brace.starts_with("}}") {
                pieces.push(WordingPiece::Words(from_brace[..1].to_owned()));
                rest = &from_brace[2..];
                continue;
            }
            let placeholder = from_brace.strip_prefix('{').and_then(|rest| rest.split_once('}'));
            let Some((name, after)) = placeholder else {
                return Err(
                    "has a lone brace; write `{name}` for an argument, and `{{` for a brace".into(),
                );
            };
            pieces
                .push(WordingPiece::Argument(name.trim().split('.').map(str::to_owned).collect()));
            rest = after;
        }
        pieces.push(WordingPiece::Words(rest.to_owned()));
        Ok(Self(pieces))
    }

    /// The path of each argument that it shows.
    pub(crate) fn arguments(&self) -> impl Iterator<Item = &[String]> {
        self.0.iter().filter_map(|piece| match piece {
            WordingPiece::Argument(path) => Some(path.as_slice()),
            WordingPiece::Words(_) => None,
        })
    }

    fn write(&self, arguments: Json<'_>, out: &mut String) {
        for piece in &self.0 {
            match piece {
                WordingPiece::Words(words) => out.push_str(words),
                WordingPiece::Argument(path) => {
                    match path.iter().try_fold(arguments, |value, name| last_entry(value, name)) {
                        Some(value) => write_value(value, IN_SENTENCE_CHARACTERS, out),
                        None => out.push_str("(none)"),
                    }
                }
            }
        }
    }
}

/// Of a repeated key, a handler reads the last value.
fn last_entry<'a>(object: Json<'a>, name: &str) -> Option<Json<'a>> {
    object.entries().filter(|entry| entry.name() == name).last().map(|entry| entry.value)
}

/// `arguments` have passed their checks. None of them is left out, so that padding hides nothing.
pub(crate) fn approval_of(tool: &Tool, arguments: Json<'_>) -> Result<Question, Failure> {
    let mut message = String::new();
    match tool.confirmation.as_deref() {
        Some(Confirmation::Worded(template)) => template.write(arguments, &mut message),
        _ => message.push_str(&format!("Run {}?", tool.title().unwrap_or(tool.name()))),
    }
    let label = match tool.kind() {
        ToolKind::Tool => "Tool",
        ToolKind::Resource => "Resource",
        ToolKind::Prompt => "Prompt",
    };
    message.push_str(&format!("\n\n{label}: {}", tool.uri().unwrap_or(tool.name())));
    for entry in arguments.entries() {
        message.push_str("\n- ");
        write_name(&entry.name(), &mut message);
        write_value(entry.value, IN_LIST_CHARACTERS, &mut message);
        if message.len() > MESSAGE_BYTES {
            let problem = format!(
                "must be shown to a person for approval, and take more than {MESSAGE_BYTES} bytes to show; send less at once"
            );
            return Err(Failure::invalid_field("arguments", problem));
        }
    }
    Ok(Question { key: KEY.into(), message, wants: Wanted::Form(FORM.into()), problem: None })
}

/// Accepting approves, unless the form's box was cleared.
pub(crate) fn is_approved(reply: &UserReply) -> bool {
    #[derive(Deserialize)]
    struct Checkbox {
        confirm: Option<bool>,
    }
    match reply {
        UserReply::Accepted(None) => true,
        UserReply::Accepted(Some(content)) => serde_json::from_str::<Checkbox>(content)
            .is_ok_and(|content| content.confirm != Some(false)),
        UserReply::Declined | UserReply::Dismissed => false,
    }
}

fn write_value(value: Json<'_>, max_characters: usize, out: &mut String) {
    let (opening, closing) = match (value.kind(), value.as_text()) {
        (_, Some(text)) => return write_quoted(&text, max_characters, out),
        (JsonType::Array, _) => ('[', ']'),
        (JsonType::Object, _) => ('{', '}'),
        _ => return out.push_str(value.written()),
    };
    out.push(opening);
    for (index, child) in value.children().enumerate() {
        if out.len() > MESSAGE_BYTES {
            return;
        }
        if index > 0 {
            out.push_str(", ");
        }
        if let Some(name) = child.key.and_then(Json::as_text) {
            write_name(&name, out);
        }
        write_value(child.value, max_characters, out);
    }
    out.push(closing);
}

/// The keys of a map are the agent's text too.
fn write_name(name: &str, out: &mut String) {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    if (1..=64).contains(&name.len()) && name.bytes().all(is_plain) {
        out.push_str(name);
    } else {
        write_quoted(name, IN_LIST_CHARACTERS, out);
    }
    out.push_str(": ");
}

/// Escapes what could end the quote, begin a line, be invisible, or hide text in Markdown.
fn write_quoted(text: &str, max_characters: usize, out: &mut String) {
    let end = text.char_indices().nth(max_characters).map_or(text.len(), |(index, _)| index);
    let escaped = text[..end].escape_debug().to_string().replace("\\'", "'");
    let (mut characters, mut gap) = (escaped.chars().peekable(), 0);
    out.push('"');
    while let Some(character) = characters.next() {
        gap = if character == ' ' { gap + 1 } else { 0 };
        let next = characters.peek().copied().unwrap_or(' ');
        let is_risky = match character {
            '<' => next.is_ascii_alphabetic() || "!?/".contains(next),
            ']' => next == '(' || next == '[',
            '&' => next == '#' || next.is_ascii_alphabetic() && escaped.contains(';'),
            '`' => true,
            // Unicode counts these blanks as letters, symbols and accents.
            '\u{34f}' | '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180f}' => true,
            '\u{fe00}'..='\u{fe0f}' | '\u{e0000}'..='\u{e0fff}' => true,
            '\u{115f}' | '\u{1160}' | '\u{2800}' | '\u{3164}' | '\u{ffa0}' => true,
            _ => gap > LONGEST_GAP,
        };
        if is_risky {
            out.extend(character.escape_unicode());
        } else {
            out.push(character);
        }
    }
    out.push('"');
    if end < text.len() {
        out.push_str(&format!(" (and {} more characters)", text[end..].chars().count()));
    }
}
