//! Which revision of the protocol a message speaks.

use axum::http::HeaderMap;
use serde_json::json;
use sezzlee_runtime::excerpt;

use super::headers::{PROTOCOL_VERSION, mismatch, only_value};
use crate::jsonrpc::{Error, INVALID_PARAMS};

const UNSUPPORTED_PROTOCOL_VERSION: i32 = -32022;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Revision(&'static str);

impl Revision {
    const STATELESS: Self = Self("2026-07-28");
    const LAST_WITH_HANDSHAKE: Self = Self("2025-11-25");
    /// It has no version header, so a request that names no revision speaks this one.
    const FIRST: Self = Self("2025-03-26");
    pub(super) const ALL: [Self; 4] =
        [Self::STATELESS, Self::LAST_WITH_HANDSHAKE, Self("2025-06-18"), Self::FIRST];

    pub(super) fn as_str(self) -> &'static str {
        self.0
    }

    /// Whether each request carries its own metadata, in place of an `initialize` handshake.
    pub(super) fn is_stateless(self) -> bool {
        self == Self::STATELESS
    }

    fn named(name: &str) -> Result<Self, Error> {
        Self::ALL.into_iter().find(|revision| revision.0 == name).ok_or_else(|| {
            let data =
                json!({ "supported": Self::ALL.map(Self::as_str), "requested": excerpt(name) });
            Error::new(UNSUPPORTED_PROTOCOL_VERSION, "Unsupported protocol version")
                .with_data(&data)
        })
    }

    /// The revision that `initialize` agrees on.
    pub(super) fn for_handshake(requested: Option<&str>) -> Self {
        let requested = requested.and_then(|name| Self::named(name).ok());
        requested.filter(|revision| !revision.is_stateless()).unwrap_or(Self::LAST_WITH_HANDSHAKE)
    }

    pub(super) fn of_request(
        method: &str,
        in_body: Option<&str>,
        headers: Option<&HeaderMap>,
    ) -> Result<Self, Error> {
        if let Some(in_body) = in_body {
            if headers.is_some_and(|headers| only_value(headers, PROTOCOL_VERSION) != Some(in_body))
            {
                return Err(mismatch("MCP-Protocol-Version"));
            }
            return Self::named(in_body);
        }
        if method == "initialize" {
            return Ok(Self::LAST_WITH_HANDSHAKE);
        }
        let revision = of_headers(headers)?;
        if revision.is_stateless() || method == "server/discover" {
            return Err(Error::new(
                INVALID_PARAMS,
                "`_meta` lacks io.modelcontextprotocol/protocolVersion.",
            ));
        }
        Ok(revision)
    }
}

pub(super) fn of_headers(headers: Option<&HeaderMap>) -> Result<Revision, Error> {
    let header = headers.and_then(|headers| headers.get(PROTOCOL_VERSION));
    header.map_or(Ok(Revision::FIRST), |header| {
        Revision::named(&String::from_utf8_lossy(header.as_bytes()))
    })
}

pub(super) fn allows_batches(headers: Option<&HeaderMap>) -> bool {
    of_headers(headers).is_ok_and(|revision| revision == Revision::FIRST)
}
