//! The path and query of a request, which must reach the tool's own route and no other.

use axum::http::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode_byte, utf8_percent_encode};

use super::{
    RouteGuard,
    draft::{Capture, Draft},
};
use crate::{
    errors::{ErrorCode, Failure, FieldError},
    routes::template::{Piece, Route},
    spec::Location,
    tool::Tool,
};

/// The most that a `Uri` holds.
pub(super) const MAX_BYTES: usize = 64 * 1024;
pub(super) const TOO_LONG: &str =
    "the path and query arguments are too long: together they may take 64 KiB, encoded";

/// Everything but the unreserved characters of RFC 3986.
pub(super) const SEGMENT: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const SEGMENTS: &AsciiSet = &SEGMENT.remove(b'/');

#[derive(Clone, Copy)]
enum Escaping {
    Ordinary,
    /// axum matches the path before it decodes it, so this takes a value past a literal sibling.
    EveryByte,
}

pub(super) fn guarded(tool: &Tool, draft: &Draft, guard: RouteGuard<'_>) -> Result<Uri, Failure> {
    let route = &tool.endpoint.route;
    if let Some(uri) = &route.literal
        && draft.query.is_empty()
    {
        return Ok(uri.clone());
    }
    let ordinary = (!route.is_in_a_service).then_some(Escaping::Ordinary);
    for escaping in ordinary.into_iter().chain([Escaping::EveryByte]) {
        let mut target = path(route, draft, escaping);
        if !draft.query.is_empty() {
            target.extend(["?", &draft.query]);
        }
        let uri =
            Uri::try_from(target).map_err(|_| Failure::invalid_field("arguments", TOO_LONG))?;
        if route.literal.is_some() || guard(&uri, &route.template) {
            return Ok(uri);
        }
    }
    let message =
        "The path's values do not lead to this tool's route: they would name another operation.";
    let mut failure = Failure::new(ErrorCode::ValidationFailed, message);
    let in_path =
        tool.layout.arguments.iter().filter(|argument| argument.location == Location::Path);
    failure.fields.extend(
        in_path.map(|argument| FieldError::new(&*argument.published, "is part of that path")),
    );
    Err(failure)
}

fn path(route: &Route, draft: &Draft, escaping: Escaping) -> String {
    let mut path = String::with_capacity(64);
    for piece in &route.pieces {
        let (capture, kept) = match piece {
            Piece::Literal(text) => {
                path.push_str(text);
                continue;
            }
            Piece::Capture(name) => (name, SEGMENT),
            Piece::Wildcard(name) => (name, SEGMENTS),
        };
        let Some(Capture { text: value, styled, .. }) =
            draft.captures.iter().find(|own| own.name == *capture)
        else {
            continue;
        };
        // Beyond this it is refused anyway.
        let value = &value[..value.floor_char_boundary(MAX_BYTES + 4)];
        match (escaping, styled) {
            (Escaping::Ordinary, Some(encoded)) => path.push_str(encoded),
            (Escaping::Ordinary, None) => path.extend(utf8_percent_encode(value, kept)),
            (Escaping::EveryByte, _) => path.extend(value.bytes().map(percent_encode_byte)),
        }
    }
    path
}
