//! From the handler's response to an outcome.

use std::sync::Arc;

use axum::{
    body::{Body, Bytes},
    http::{
        HeaderMap, HeaderName, StatusCode,
        header::{CONTENT_ENCODING, CONTENT_TYPE, ETAG, LOCATION, RETRY_AFTER, WWW_AUTHENTICATE},
    },
    response::Response,
};
use http_body_util::BodyExt;
use serde::de::IgnoredAny;
use serde_json::value::{RawValue, to_raw_value};

use super::{Delivery, Head, Outcome, Payload, Structured, Success, rejection, select};
use crate::{
    Block, ErrorCode, Failure, Limits, Tool, ValidationErrors, content,
    failure::truncate,
    field_path::Matched,
    json::{Json, SERDE_NESTING},
};

/// How much of a server error's body is logged, or of an oversized error body is quoted.
const EXCERPT_BYTES: usize = 4096;

pub(super) struct Reader {
    tool: Arc<Tool>,
    delivery: Delivery,
    text_limit: usize,
    media_limit: usize,
    read_limit: usize,
}

/// What a response says that its body is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Json,
    Text,
    Blocks,
    Bytes,
}

impl Reader {
    pub(super) fn new(tool: Arc<Tool>, delivery: Delivery, limits: &Limits) -> Self {
        let own_limit = tool.endpoint.declaration.max_result_bytes;
        let text_limit = own_limit.unwrap_or(limits.result_text_bytes);
        let media_limit = own_limit.unwrap_or(limits.result_media_bytes);
        let read_limit = limits.response_read_bytes.max(text_limit).max(media_limit);
        Self { tool, delivery, text_limit, media_limit, read_limit }
    }

    pub(super) fn fault(&self, detail: &dyn std::fmt::Display) -> Failure {
        Failure::internal(self.tool.name(), StatusCode::INTERNAL_SERVER_ERROR, detail)
    }

    pub(super) async fn read(&self, response: Response) -> Outcome {
        let (mut head, body) = response.into_parts();
        let status = head.status;
        let is_fault = !(200..500).contains(&status.as_u16());
        let limit = if is_fault { EXCERPT_BYTES } else { self.read_limit };
        let bytes = collect(body, limit).await.map_err(|error| self.fault(&error))?;
        let refused_fields = head.extensions.remove::<ValidationErrors>();

        let mut failure = if is_fault {
            let detail = String::from_utf8_lossy(&bytes[..bytes.len().min(limit)]);
            Failure::internal(self.tool.name(), status, &detail)
        } else if status.is_success() && refused_fields.is_none() {
            return self
                .success(status, &head.headers, bytes)
                .map_err(|failure| failure.with_status(status));
        } else {
            self.refusal(status, &head.headers, bytes, refused_fields)
        };
        failure.retryable |=
            failure.code == ErrorCode::BackendUnavailable && self.tool.hints().is_safe_to_repeat();
        failure.retry_after_seconds =
            text_of(&head.headers, RETRY_AFTER).and_then(|after| seconds_until(&after));
        Err(failure)
    }

    fn refusal(
        &self,
        status: StatusCode,
        headers: &HeaderMap,
        bytes: Bytes,
        fields: Option<ValidationErrors>,
    ) -> Failure {
        let is_whole = bytes.len() <= self.read_limit;
        let text = String::from_utf8(bytes.into()).ok().filter(|text| is_whole && !text.is_empty());
        let text = text.and_then(|text| self.without_hidden_output(text, kind_of(headers)).ok());

        let mut failure = match fields {
            Some(ValidationErrors(fields)) if status.is_success() || status.is_client_error() => {
                Failure::invalid_fields(rejection::as_published(&self.tool, fields))
            }
            _ if status.is_redirection() => {
                let location = text_of(headers, LOCATION).unwrap_or_else(|| "no location".into());
                let message = format!(
                    "The endpoint redirected to {location}, which was not followed.{}",
                    self.if_write(" The call may have been applied.")
                );
                Failure::new(ErrorCode::Redirected, message)
            }
            _ => Failure::new(
                ErrorCode::of_status(status),
                format!("The endpoint answered {status}."),
            ),
        };
        if failure.fields.is_empty() && matches!(status.as_u16(), 400 | 422) {
            failure.fields =
                text.as_deref().map(|text| rejection::fields(&self.tool, text)).unwrap_or_default();
        }
        if matches!(failure.code, ErrorCode::Unauthenticated | ErrorCode::Forbidden) {
            let is_bearer = |challenge: &&axum::http::HeaderValue| {
                challenge
                    .as_bytes()
                    .get(..6)
                    .is_some_and(|scheme| scheme.eq_ignore_ascii_case(b"bearer"))
            };
            failure.challenge = headers.get_all(WWW_AUTHENTICATE).iter().find(is_bearer).cloned();
        }
        failure.body = text.and_then(|text| self.quote(text, kind_of(headers)));
        failure.with_status(status)
    }

    /// A body as part of an error: JSON as JSON, anything else as a string.
    fn quote(&self, text: String, kind: Kind) -> Option<Box<RawValue>> {
        if text.len() > self.text_limit {
            return to_raw_value(&truncate(&text, EXCERPT_BYTES.min(self.text_limit))).ok();
        }
        let json = (kind == Kind::Json).then(|| serde_json::from_str(&text).ok());
        json.flatten().or_else(|| to_raw_value(&text).ok())
    }

    fn success(&self, status: StatusCode, headers: &HeaderMap, bytes: Bytes) -> Outcome {
        if bytes.len() > self.read_limit {
            return Err(self
                .too_large(&format!("more than {} bytes and was cut off", self.read_limit), None));
        }
        let (payload, total) = self.selected(self.payload(headers, bytes)?)?;
        self.check_size(&payload)?;
        let head = Head {
            status: status.as_u16(),
            location: text_of(headers, LOCATION),
            etag: text_of(headers, ETAG),
            total,
        };
        Ok(Success { head, payload: self.checked(payload)? })
    }

    fn payload(&self, headers: &HeaderMap, bytes: Bytes) -> Result<Payload, Failure> {
        let as_file = |bytes: &[u8]| {
            let media_type =
                text_of(headers, CONTENT_TYPE).filter(|_| !headers.contains_key(CONTENT_ENCODING));
            Payload::Blocks(vec![Block::bytes(
                media_type.unwrap_or_else(|| "application/octet-stream".into()),
                bytes,
            )])
        };
        let kind = kind_of(headers);
        if bytes.is_empty() {
            return Ok(Payload::Empty);
        }
        let hides = !self.tool.endpoint.hidden_output.is_empty();
        if kind == Kind::Bytes && !hides {
            return Ok(as_file(&bytes));
        }
        let text = match String::from_utf8(bytes.into()) {
            Ok(text) => text,
            Err(_) if hides && (kind == Kind::Json || headers.contains_key(CONTENT_ENCODING)) => {
                return Err(self.fault(&"`hide_output` cannot be applied to an encoded body"));
            }
            Err(error) => return Ok(as_file(error.as_bytes())),
        };
        Ok(match kind {
            Kind::Json => Payload::Json {
                text: self.without_hidden_output(text, kind)?,
                structured: Structured::No,
            },
            Kind::Text => Payload::Text(self.without_hidden_output(text, kind)?),
            Kind::Bytes => as_file(self.without_hidden_output(text, kind)?.as_bytes()),
            Kind::Blocks => {
                let mut blocks: Vec<Block> =
                    serde_json::from_str(&text).map_err(|error| self.fault(&error))?;
                for block in &mut blocks {
                    if let Block::Text { text } | Block::Document { text, .. } = block {
                        *text = self.without_hidden_output(std::mem::take(text), Kind::Text)?;
                    }
                }
                if blocks.is_empty() { Payload::Empty } else { Payload::Blocks(blocks) }
            }
        })
    }

    /// Applies `hide_output` to whatever is JSON, labelled so or not. JSON that cannot be read might
    /// hold the field, so it is not passed on.
    fn without_hidden_output(&self, text: String, kind: Kind) -> Result<String, Failure> {
        let hidden = &self.tool.endpoint.hidden_output;
        if hidden.is_empty() {
            return Ok(text);
        }
        match Json::parse(&text, SERDE_NESTING) {
            Ok(mut value) => {
                let removed = hidden
                    .iter()
                    .filter_map(|path| path.remove_from(&mut value, Matched::default()))
                    .count();
                Ok(if removed > 0 { value.to_text(text.len()) } else { text })
            }
            Err(error) if kind == Kind::Json => {
                Err(self.fault(&format!("`hide_output` cannot be applied: the body is {error}")))
            }
            Err(_) => Ok(text),
        }
    }

    fn selected(&self, payload: Payload) -> Result<(Payload, Option<usize>), Failure> {
        match (&self.delivery, payload) {
            (Delivery::Selectable(Some(select)), Payload::Json { text, structured }) => {
                select.apply(&text).map(|(text, total)| (Payload::Json { text, structured }, total))
            }
            (Delivery::Selectable(Some(_)), Payload::Text(_) | Payload::Blocks(_)) => {
                Err(Failure::invalid_field(
                    "select",
                    "applies to JSON, and this tool's result is not JSON",
                ))
            }
            (_, payload) => Ok((payload, None)),
        }
    }

    fn check_size(&self, payload: &Payload) -> Result<(), Failure> {
        let (mut text_bytes, mut media_bytes, mut json) = (0, 0, None);
        match payload {
            Payload::Empty => {}
            Payload::Text(text) => text_bytes = text.len(),
            Payload::Json { text, .. } => (text_bytes, json) = (text.len(), Some(text.as_str())),
            Payload::Blocks(blocks) => {
                for block in blocks {
                    match block {
                        Block::Text { text } | Block::Document { text, .. } => {
                            text_bytes += text.len()
                        }
                        Block::Bytes { data, .. } => {
                            media_bytes += data.trim_end_matches('=').len() * 3 / 4
                        }
                    }
                }
            }
        }
        match [(text_bytes, self.text_limit), (media_bytes, self.media_limit)]
            .into_iter()
            .find(|(size, limit)| size > limit)
        {
            Some((size, limit)) => {
                Err(self.too_large(&format!("{size} bytes, and the limit is {limit}"), json))
            }
            None => Ok(()),
        }
    }

    fn too_large(&self, size: &str, json: Option<&str>) -> Failure {
        let advice = match (&self.delivery, json) {
            _ if !self.tool.hints().is_read_only() => "The call was applied; do not repeat it.",
            (Delivery::Selectable(_), Some(_)) => {
                "Narrow it with the tool's arguments, or with `select` (pointer, fields, offset, limit); `body` outlines it."
            }
            _ => "Narrow it with the tool's arguments, such as a filter or a smaller page.",
        };
        let mut failure =
            Failure::new(ErrorCode::ResponseTooLarge, format!("The result is {size}. {advice}"));
        failure.body = json.and_then(select::outline);
        failure
    }

    /// Holds a result to the output schema where that was promised, and JSON to being JSON.
    fn checked(&self, payload: Payload) -> Result<Payload, Failure> {
        let output = self
            .tool
            .endpoint
            .output
            .as_ref()
            .filter(|_| matches!(self.delivery, Delivery::Structured));
        let (reason, body) = match (output, payload) {
            (None, Payload::Json { text, .. })
                if serde_json::from_str::<IgnoredAny>(&text).is_err() =>
            {
                return Ok(Payload::Text(text));
            }
            (None, payload) => return Ok(payload),
            (Some(output), Payload::Json { text, .. }) => match output.check(&text) {
                Ok(()) => {
                    let structured =
                        if output.is_wrapped { Structured::UnderResult } else { Structured::AsIs };
                    return Ok(Payload::Json { text, structured });
                }
                Err(reason) => (reason, self.quote(text, Kind::Json)),
            },
            (Some(_), Payload::Text(text)) => {
                ("it is not JSON".into(), self.quote(text, Kind::Text))
            }
            (Some(_), _) => ("it is not JSON".into(), None),
        };
        tracing::error!(
            tool = self.tool.name(),
            ?reason,
            "a result does not fit its tool's output schema"
        );
        let message = "The call succeeded and must not be repeated. Its result, in `body`, does not fit the tool's output schema.";
        let mut failure = Failure::new(ErrorCode::OutputSchemaMismatch, message);
        failure.body = body;
        Err(failure)
    }

    fn if_write(&self, text: &'static str) -> &'static str {
        if self.tool.hints().is_read_only() { "" } else { text }
    }
}

/// Reads a body until it ends or is longer than `limit`.
async fn collect(mut body: Body, limit: usize) -> Result<Bytes, axum::Error> {
    let (mut first, mut joined) = (Bytes::new(), Vec::new());
    while first.len() + joined.len() <= limit
        && let Some(frame) = body.frame().await
    {
        let data = frame?.into_data().unwrap_or_default();
        // Most bodies are one frame, which then is not copied.
        if first.is_empty() && joined.is_empty() && !data.is_empty() {
            first = data;
            continue;
        }
        joined.extend_from_slice(&std::mem::take(&mut first));
        joined.extend_from_slice(&data);
        // A stream that is always ready must still let the deadline fire.
        tokio::task::consume_budget().await;
    }
    Ok(if joined.is_empty() { first } else { joined.into() })
}

fn kind_of(headers: &HeaderMap) -> Kind {
    let media_type = match headers.get(CONTENT_TYPE) {
        _ if headers.get(CONTENT_ENCODING).is_some_and(|encoding| encoding != "identity") => {
            return Kind::Bytes;
        }
        Some(value) if value == "application/json" => return Kind::Json,
        Some(value) if value == content::MEDIA_TYPE => return Kind::Blocks,
        Some(value) => value.to_str().ok().and_then(|value| value.parse::<mime::Mime>().ok()),
        None => None,
    };
    let Some(media_type) = media_type else { return Kind::Text };
    let syntax = media_type.suffix().unwrap_or(media_type.subtype());
    match (media_type.type_().as_str(), syntax.as_str()) {
        (_, "json") => Kind::Json,
        ("text", _) => Kind::Text,
        (
            "application",
            "xml"
            | "yaml"
            | "x-yaml"
            | "toml"
            | "javascript"
            | "x-ndjson"
            | "jsonl"
            | "sql"
            | "x-www-form-urlencoded",
        ) => Kind::Text,
        _ => Kind::Bytes,
    }
}

fn text_of(headers: &HeaderMap, name: HeaderName) -> Option<String> {
    headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
}

/// `Retry-After` is a number of seconds or a date.
fn seconds_until(retry_after: &str) -> Option<u64> {
    let until_date = || {
        let date = httpdate::parse_http_date(retry_after).ok()?;
        Some(date.duration_since(std::time::SystemTime::now()).map_or(0, |wait| wait.as_secs() + 1))
    };
    retry_after.trim().parse().ok().or_else(until_date)
}
