//! Which revision of the protocol a message speaks.

use axum::http::{HeaderMap, HeaderName, StatusCode};
use serde::Serialize;
use sezzlee_runtime::support::excerpt;

use super::{headers::PROTOCOL_VERSION, outbound::Outbound};
use crate::jsonrpc::{Code, Error, Id, UnknownId};

const UNSUPPORTED_PROTOCOL_VERSION: Code = Code(-32022);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Revision {
    V2024_11_05,
    V2025_03_26,
    V2025_06_18,
    V2025_11_25,
    V2026_07_28,
}

impl Revision {
    pub(crate) const LAST_WITH_HANDSHAKE: Self = Self::V2025_11_25;
    /// It has no version header, so a request that names no revision speaks this one.
    const UNNAMED: Self = Self::V2025_03_26;
    /// 2024-11-05 is accepted but not offered, because its own HTTP transport is not served.
    pub(crate) const OFFERED: [Self; 4] =
        [Self::V2026_07_28, Self::V2025_11_25, Self::V2025_06_18, Self::V2025_03_26];

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::V2024_11_05 => "2024-11-05",
            Self::V2025_03_26 => "2025-03-26",
            Self::V2025_06_18 => "2025-06-18",
            Self::V2025_11_25 => "2025-11-25",
            Self::V2026_07_28 => "2026-07-28",
        }
    }

    /// Whether each request carries its own metadata, in place of an `initialize` handshake.
    pub(crate) fn is_stateless(self) -> bool {
        self >= Self::V2026_07_28
    }

    pub(crate) fn has_audio(self) -> bool {
        self >= Self::V2025_03_26
    }

    pub(crate) fn has_elicitation(self) -> bool {
        self >= Self::V2025_06_18
    }

    pub(crate) fn has_elicitation_modes(self) -> bool {
        self >= Self::V2025_11_25
    }

    pub(crate) fn has_links(self) -> bool {
        self >= Self::V2025_06_18
    }

    pub(crate) fn named(name: &str) -> Result<Self, Error> {
        #[derive(Serialize)]
        struct Choices<'a> {
            supported: [Revision; 4],
            requested: &'a str,
        }

        let mut accepted = Self::OFFERED.into_iter().chain([Self::V2024_11_05]);
        accepted.find(|revision| revision.as_str() == name).ok_or_else(|| {
            Error::new(UNSUPPORTED_PROTOCOL_VERSION, "Unsupported protocol version")
                .with_data(&Choices { supported: Self::OFFERED, requested: &excerpt(name) })
        })
    }

    /// The revision that `initialize` agrees on.
    pub(crate) fn for_handshake(requested: Option<&str>) -> Self {
        match requested.map(Self::named) {
            Some(Ok(revision)) if !revision.is_stateless() => revision,
            _ => Self::LAST_WITH_HANDSHAKE,
        }
    }
}

impl Serialize for Revision {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// What a transport knows of the revision, apart from the message itself.
#[derive(Clone, Copy)]
pub(crate) enum RevisionHint<'a> {
    Headers(&'a HeaderMap),
    /// What the connection's `initialize` agreed on, if there was one.
    #[cfg(feature = "stdio")]
    Agreed(Option<Revision>),
}

impl<'a> RevisionHint<'a> {
    pub(crate) fn headers(self) -> Option<&'a HeaderMap> {
        match self {
            Self::Headers(headers) => Some(headers),
            #[cfg(feature = "stdio")]
            Self::Agreed(_) => None,
        }
    }

    pub(crate) fn revision(self) -> Result<Revision, Error> {
        Ok(self.stated()?.unwrap_or(Revision::UNNAMED))
    }

    /// Only a header makes a client promise to send none.
    pub(crate) fn allows_batches(self) -> bool {
        self.headers().is_none()
            || self.revision().is_ok_and(|revision| revision <= Revision::V2025_03_26)
    }

    /// Before 2025-11-25, the schema of an error requires an id, and one that is not `null`.
    pub(crate) fn unknown_id(self) -> UnknownId {
        match self.stated() {
            Ok(Some(revision)) if revision < Revision::V2025_11_25 => UnknownId::Empty,
            _ => UnknownId::Omitted,
        }
    }

    /// The answer to a message that is no valid request.
    pub(crate) fn refusal(self, id: Option<&Id<'_>>, error: &Error) -> Outbound {
        let mut answer = Outbound::new(error.to_response_or(id, self.unknown_id()));
        answer.status = StatusCode::BAD_REQUEST;
        answer
    }

    fn stated(self) -> Result<Option<Revision>, Error> {
        match self {
            Self::Headers(headers) => {
                let Some(header) = headers.get(const { HeaderName::from_static(PROTOCOL_VERSION) })
                else {
                    return Ok(None);
                };
                Revision::named(&String::from_utf8_lossy(header.as_bytes())).map(Some)
            }
            #[cfg(feature = "stdio")]
            Self::Agreed(revision) => Ok(revision),
        }
    }
}
