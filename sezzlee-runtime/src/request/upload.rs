//! A file, from the argument that stands for it.

use std::borrow::Cow;

use axum::http::HeaderValue;
use base64::{Engine, engine::general_purpose::STANDARD_PAD_INDIFFERENT};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode_byte, utf8_percent_encode};

use crate::{errors::Failure, json::Json};

/// An [`Upload`](crate::handler::Upload) argument, decoded.
pub(super) struct File {
    pub(super) name: Option<String>,
    pub(super) media_type: HeaderValue,
    /// Whether the agent gave that type.
    pub(super) has_own_type: bool,
    pub(super) bytes: Vec<u8>,
}

impl File {
    pub(super) fn read(upload: Json<'_>, argument: &str) -> Result<Self, Failure> {
        const MAX_NAME_BYTES: usize = 1024;

        let invalid = |field: &str, message: String| {
            Failure::invalid_field(format!("{argument}.{field}"), message)
        };
        let text_of =
            |field| upload.get(field).and_then(Json::as_text).filter(|text| !text.is_empty());
        let data = text_of("data").unwrap_or_default();
        // Models also write data URLs, wrapped lines and the URL-safe alphabet.
        let (url_type, data) = data
            .strip_prefix("data:")
            .and_then(|url| url.split_once(";base64,"))
            .unwrap_or(("", &data));
        let standard =
            data.bytes().filter(|byte| !byte.is_ascii_whitespace()).map(|byte| match byte {
                b'-' => b'+',
                b'_' => b'/',
                other => other,
            });
        let bytes = STANDARD_PAD_INDIFFERENT
            .decode(data)
            .or_else(|_| STANDARD_PAD_INDIFFERENT.decode(standard.collect::<Vec<u8>>()));
        let bytes = bytes.map_err(|error| invalid("data", format!("is not base64: {error}")))?;

        let written = text_of("mediaType");
        let media_type = match written.as_deref().unwrap_or(url_type) {
            "" => "application/octet-stream",
            named => named,
        };
        let is_media_type = media_type.is_ascii() && media_type.parse::<mime::Mime>().is_ok();
        let (Ok(media_type), true) = (media_type.parse(), is_media_type) else {
            return Err(invalid("mediaType", "expected a media type, such as image/png".into()));
        };
        let name = text_of("filename").map(Cow::into_owned);
        if name.as_ref().is_some_and(|name| name.len() > MAX_NAME_BYTES) {
            return Err(invalid("filename", format!("is longer than {MAX_NAME_BYTES} bytes")));
        }
        Ok(Self {
            name,
            media_type,
            has_own_type: written.is_some() || !url_type.is_empty(),
            bytes,
        })
    }

    /// Its `Content-Disposition`, where it is the whole body.
    pub(super) fn disposition(&self) -> Option<HeaderValue> {
        let name = self.name.as_ref()?;
        let encoded = utf8_percent_encode(name, NON_ALPHANUMERIC);
        format!("attachment; filename=\"{}\"; filename*=UTF-8''{encoded}", quotable(name))
            .try_into()
            .ok()
    }
}

/// Escapes a name for a quoted header parameter, as browsers do. axum's parser also finds a
/// parameter inside quotes, so the word `filename` must not seem to begin one.
pub(super) fn quotable(name: &str) -> String {
    let mut escaped = String::with_capacity(name.len());
    for (index, letter) in name.char_indices() {
        let begins_parameter = || {
            let rest = name.get(index + 1..).and_then(|rest| rest.get(.."filename".len()));
            rest.is_some_and(|word| word.eq_ignore_ascii_case("filename"))
        };
        match u8::try_from(letter) {
            Ok(byte @ (b'"' | b'\\' | 0..=0x1f | 0x7f)) => {
                escaped.push_str(percent_encode_byte(byte))
            }
            Ok(byte @ (b' ' | b';')) if begins_parameter() => {
                escaped.push_str(percent_encode_byte(byte))
            }
            _ => escaped.push(letter),
        }
    }
    escaped
}
