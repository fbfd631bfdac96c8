//! A success: its payload, without hidden fields and held to the limits.

use axum::http::header::CONTENT_TYPE;
use base64::{Engine, prelude::BASE64_STANDARD};

use super::{
    Delivery, Head, Payload, Reader, Received, Success, Verdict,
    body::with_subject,
    headers::{Kind, all_shown, is_encoded, kind_of, text_of},
    stored::{BodyKind, Held},
    unfinished,
};
use crate::{
    errors::{ErrorCode, Failure},
    handler::Block,
    limits::Effort,
    redact::{Redaction, Suspicion, Withheld},
};

impl Reader {
    pub(super) fn success(
        &self,
        received: &mut Received,
        effort: &Effort,
    ) -> Result<Verdict, Failure> {
        if received.bytes().len() > self.read_limit {
            let size = format!("more than {} bytes and was cut off", self.read_limit);
            return Err(self.too_large(&size));
        }
        let (status, headers) = (received.head.status, &received.head.headers);
        let named = &self.tool.endpoint.shown.headers;
        let shown = || all_shown(headers, named, self.redaction(true, effort), self.text_limit);
        let is_plain = matches!(self.terms.delivery, Delivery::Plain);
        let media_type =
            if is_plain { headers.get(CONTENT_TYPE).cloned().map(Box::new) } else { None };
        let head = Head { status: status.as_u16(), headers: shown(), total: None, media_type };

        let mut verdict = match (&mut received.body, kind_of(headers)) {
            (Ok(text), _) if text.is_empty() => self
                .without_body(&head, effort)
                .map(|payload| Verdict::Delivered(Success { payload, head })),
            (Ok(text), kind @ (Kind::Json | Kind::Text)) => {
                self.body(text, kind, status, head, effort)
            }
            _ => self.fit_blocks(self.blocks(received, effort)?, head, effort),
        };
        // The call has succeeded, and `Location` may be the only way to what it made.
        if let Err(failure) = &mut verdict
            && failure.code == ErrorCode::OutputSchemaMismatch
        {
            let shown = shown();
            if !shown.is_empty() {
                failure.headers = serde_json::value::to_raw_value(&shown).ok();
            }
        }
        verdict
    }

    fn blocks(&self, received: &Received, effort: &Effort) -> Result<Vec<Block>, Failure> {
        let (status, headers) = (received.head.status, &received.head.headers);
        let redaction = self.redaction(true, effort);
        let withheld = |Withheld| self.withheld(status, effort);
        if self.tool.endpoint.shown.fields.is_some() || redaction.is_some() && is_encoded(headers) {
            return Err(withheld(Withheld));
        }
        let mut blocks = match (&received.body, kind_of(headers)) {
            (Ok(text), Kind::Blocks) if effort.take_on(text.len() / 4) => {
                serde_json::from_str(text).map_err(|error| self.lost_body(status, &error))?
            }
            (Ok(_), Kind::Blocks) => return Err(unfinished()),
            _ => {
                let media_type =
                    if is_encoded(headers) { None } else { text_of(headers, CONTENT_TYPE) };
                vec![Block::bytes(
                    media_type.unwrap_or_else(|| "application/octet-stream".into()),
                    received.bytes(),
                )]
            }
        };
        if let Some(redaction) = redaction {
            blocks
                .iter_mut()
                .try_for_each(|block| redact_block(block, redaction))
                .map_err(withheld)?;
        }
        Ok(blocks)
    }

    /// Holds blocks to the limits, and to what their delivery has promised.
    fn fit_blocks(
        &self,
        blocks: Vec<Block>,
        head: Head,
        effort: &Effort,
    ) -> Result<Verdict, Failure> {
        // A write's result is given as it is: an error would lose it.
        if self.selection().is_some() && !blocks.is_empty() && self.tool.hints().is_read_only() {
            let problem = "applies to JSON and text, and this tool's result is neither";
            return Err(Failure::invalid_field("select", problem));
        }
        let (text_bytes, media_bytes) = sizes(&blocks);
        if media_bytes > self.media_limit {
            let size = format!("{media_bytes} bytes, and the limit is {}", self.media_limit);
            return Err(self.too_large(&size));
        }
        let bytes = text_bytes + self.head_bytes(&head);
        if bytes > self.text_limit {
            if !effort.take_on(bytes + media_bytes) {
                return Err(unfinished());
            }
            let (text, kind) = as_one_text(blocks);
            let (form, notice) = with_subject(&text, kind, effort, |whole| {
                Ok((BodyKind::of(whole), self.over_limit(whole, bytes, &head)?))
            })?;
            return Ok(Held::new(text, form, head, notice).into());
        }
        if self.promised_schema().is_some() {
            return Err(self.mismatch(None, None));
        }
        let payload = if blocks.is_empty() { Payload::Empty } else { Payload::Blocks(blocks) };
        Ok(Verdict::Delivered(Success { head, payload }))
    }
}

/// The bytes of text, and of media.
fn sizes(blocks: &[Block]) -> (usize, usize) {
    let (mut text_bytes, mut media_bytes) = (0, 0);
    for block in blocks {
        match block {
            Block::Text { text } => text_bytes += text.len(),
            Block::Document { uri, text, .. } => text_bytes += uri.len() + text.len(),
            Block::Link { uri, name } => text_bytes += uri.len() + name.len(),
            Block::Turn { .. } => {}
            Block::Bytes { media_type, data } => {
                let size = data.trim_end_matches('=').len() * 3 / 4;
                *if is_svg(media_type) { &mut text_bytes } else { &mut media_bytes } += size;
            }
        }
    }
    (text_bytes, media_bytes)
}

/// An agent gets SVG as text.
fn is_svg(media_type: &str) -> bool {
    media_type
        .trim_start()
        .get(.."image/svg".len())
        .is_some_and(|start| start.eq_ignore_ascii_case("image/svg"))
}

/// The text of a single block, or else the blocks as a JSON array.
fn as_one_text(mut blocks: Vec<Block>) -> (String, Kind) {
    for block in &mut blocks {
        if let Block::Bytes { media_type, data } = block
            && is_svg(media_type)
            && let Ok(Ok(text)) = BASE64_STANDARD.decode(data).map(String::from_utf8)
        {
            *block = Block::Text { text };
        }
    }
    match blocks.as_mut_slice() {
        [Block::Text { text }] => (std::mem::take(text), Kind::Text),
        _ => (serde_json::to_string(&blocks).unwrap_or_default(), Kind::Json),
    }
}

fn redact_block(block: &mut Block, redaction: Redaction<'_>) -> Result<(), Withheld> {
    match block {
        Block::Document { uri, .. } | Block::Link { uri, .. }
            if redaction.is_suspect(uri, Suspicion::Structure) =>
        {
            return Err(Withheld);
        }
        Block::Turn { .. } => {}
        Block::Text { text } | Block::Document { text, .. } | Block::Link { name: text, .. } => {
            if let Some(redacted) = redaction.text(text)? {
                *text = redacted;
            }
        }
        Block::Bytes { media_type, data } => {
            let bytes = BASE64_STANDARD.decode(&*data).map_err(|_| Withheld)?;
            if let Some(redacted) = redact_file(&bytes, media_type, redaction)? {
                *data = BASE64_STANDARD.encode(redacted);
            }
        }
    }
    Ok(())
}

/// A picture or a sound has no fields. Any other format that is not text may, where we cannot see.
fn redact_file(
    bytes: &[u8],
    media_type: &str,
    redaction: Redaction<'_>,
) -> Result<Option<String>, Withheld> {
    let is_plain =
        |text: &&str| !text.contains(|letter: char| letter.is_control() && !letter.is_whitespace());
    if let Some(text) = str::from_utf8(bytes).ok().filter(is_plain) {
        return redaction.text(text);
    }
    let suspicion = match media_type.split_once('/') {
        Some(("image" | "audio" | "video", subtype)) if !subtype.starts_with("svg") => {
            Suspicion::Quoted
        }
        Some(("text", _)) => Suspicion::AnyKey,
        _ if redaction.is_a_precaution() => Suspicion::Quoted,
        _ => return Err(Withheld),
    };
    if redaction.is_suspect(&String::from_utf8_lossy(bytes), suspicion) {
        Err(Withheld)
    } else {
        Ok(None)
    }
}
