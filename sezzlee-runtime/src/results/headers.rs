//! What the headers of a response say.

use axum::http::{
    HeaderMap, HeaderName,
    header::{CONTENT_ENCODING, CONTENT_TYPE, ETAG, LINK, LOCATION},
};

use super::payload::ShownHeaders;
use crate::json::escaped_len;
use crate::{
    errors::truncate,
    handler::content,
    redact::{Redaction, Suspicion, WITHHELD},
};

/// What a response says that its body is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Json,
    Text,
    Blocks,
    Bytes,
}

pub(super) fn kind_of(headers: &HeaderMap) -> Kind {
    let media_type = match headers.get(CONTENT_TYPE) {
        _ if is_encoded(headers) => return Kind::Bytes,
        Some(value) if value == "application/json" => return Kind::Json,
        Some(value) if value == content::MEDIA_TYPE => return Kind::Blocks,
        Some(value) => value.to_str().ok().and_then(|value| value.parse::<mime::Mime>().ok()),
        None => None,
    };
    let Some(media_type) = media_type else { return Kind::Text };
    let syntax = media_type.suffix().unwrap_or(media_type.subtype());
    match (media_type.type_().as_str(), syntax.as_str()) {
        (_, "json") => Kind::Json,
        ("text", _) | ("image", "xml") => Kind::Text,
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

pub(super) fn is_encoded(headers: &HeaderMap) -> bool {
    headers.get(CONTENT_ENCODING).is_some_and(|encoding| encoding != "identity")
}

/// Without these, a first page looks complete, and what was made or changed cannot be found.
static ALWAYS_SHOWN: [HeaderName; 4] =
    [LOCATION, ETAG, LINK, HeaderName::from_static("x-total-count")];

/// The headers of a success that an agent is shown. Together they take at most half of the limit.
pub(super) fn all_shown(
    headers: &HeaderMap,
    named: &[HeaderName],
    redaction: Option<Redaction<'_>>,
    text_limit: usize,
) -> ShownHeaders {
    /// For the status, and for the punctuation around each header.
    const FRAME_BYTES: usize = 16;

    let mut all = Vec::new();
    if !headers.keys().any(|name| ALWAYS_SHOWN.contains(name) || named.contains(name)) {
        return ShownHeaders(all);
    }
    let more = named.iter().filter(|name| !ALWAYS_SHOWN.contains(name));
    for name in ALWAYS_SHOWN.iter().chain(more) {
        all.extend(shown(headers, name, redaction, text_limit).map(|text| (name.clone(), text)));
    }
    let size = |(name, text): &(HeaderName, String)| name.as_str().len() + escaped_len(text);
    while FRAME_BYTES * (1 + all.len()) + all.iter().map(size).sum::<usize>() > text_limit / 2
        && let Some((_, longest)) = all.iter_mut().max_by_key(|(_, text)| text.len())
        && longest.len() > FRAME_BYTES
    {
        *longest = truncate(longest, longest.len() / 2).into_owned();
    }
    ShownHeaders(all)
}

/// A header as an agent is shown it: cut if it is long, and withheld if it may hold a hidden field.
pub(super) fn shown(
    headers: &HeaderMap,
    name: &HeaderName,
    redaction: Option<Redaction<'_>>,
    text_limit: usize,
) -> Option<String> {
    const MAX_BYTES: usize = 8192;

    let lines = headers.get_all(name).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
    let text = headers.contains_key(name).then(|| lines.collect::<Vec<_>>().join(", "))?;
    let text = truncate(&text, MAX_BYTES.min(text_limit / 3));
    if redaction.is_some_and(|redaction| redaction.is_suspect(&text, Suspicion::Structure)) {
        return Some(WITHHELD.to_owned());
    }
    Some(text.into_owned())
}

pub(super) fn text_of(headers: &HeaderMap, name: HeaderName) -> Option<String> {
    headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
}

/// `Retry-After` is a number of seconds or a date.
pub(super) fn seconds_until(retry_after: &str) -> Option<u64> {
    let until_date = || {
        let date = httpdate::parse_http_date(retry_after).ok()?;
        Some(date.duration_since(std::time::SystemTime::now()).map_or(0, |wait| wait.as_secs() + 1))
    };
    retry_after.trim().parse().ok().or_else(until_date)
}
