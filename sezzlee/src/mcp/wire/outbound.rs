//! What goes back to a client, whatever the transport.

use axum::{body::Bytes, http::StatusCode};
use futures_util::stream::BoxStream;
use sezzlee_runtime::invoke::Lease;

use super::session::Session;
use crate::{
    access::challenge::Denial,
    front::{NO_ROOM, leased},
    jsonrpc::{Code, Error, Id},
};

/// Messages that come over time. Dropping the stream cancels its request.
pub(crate) type Messages = BoxStream<'static, Outbound>;

pub(crate) enum Reply {
    /// Nothing was asked.
    Nothing,
    /// The client no longer wants the answer.
    Cancelled,
    Answer(Outbound),
    Stream(Messages),
}

/// One message to the client, or a batch of them.
pub(crate) struct Outbound {
    pub(crate) status: StatusCode,
    text: Vec<u8>,
    /// JSON that is kept ready and shared between requests, and where in the text it belongs.
    shared: Option<(usize, Bytes)>,
    pub(crate) lease: Lease,
    pub(crate) denial: Option<Denial>,
    /// If it answers `initialize`, the session that begins.
    pub(crate) session: Option<Session>,
    /// Whether it tells of a tool's call, and so must reach the client even if room is short.
    pub(crate) tool_has_run: bool,
    /// Whether that call was a write that succeeded.
    pub(crate) was_applied: bool,
}

impl Outbound {
    pub(crate) fn new(text: Vec<u8>) -> Self {
        Self {
            status: StatusCode::OK,
            text,
            shared: None,
            lease: Lease::default(),
            denial: None,
            session: None,
            tool_has_run: false,
            was_applied: false,
        }
    }

    pub(crate) fn around(text: Vec<u8>, position: usize, shared: Bytes) -> Self {
        Self { shared: Some((position, shared)), ..Self::new(text) }
    }

    pub(crate) fn error(status: StatusCode, id: &Id<'_>, error: &Error) -> Self {
        Self { status, ..Self::new(error.to_response(id)) }
    }

    pub(crate) fn no_room(id: &Id<'_>) -> Self {
        Self::error(StatusCode::SERVICE_UNAVAILABLE, id, &Error::new(Code::INTERNAL_ERROR, NO_ROOM))
    }

    /// The memory that goes when it has been sent.
    pub(crate) fn own_bytes(&self) -> usize {
        self.text.len()
    }

    pub(crate) fn len(&self) -> usize {
        self.text.len() + self.shared.as_ref().map_or(0, |(_, shared)| shared.len())
    }

    /// Puts it on one line, as event streams and standard output need it. In JSON, a raw line break
    /// can only be white space.
    pub(crate) fn on_one_line(mut self) -> Self {
        for byte in &mut self.text {
            *byte = if matches!(*byte, b'\n' | b'\r') { b' ' } else { *byte };
        }
        self
    }

    /// The message in one piece. Whoever takes it must count it anew.
    pub(crate) fn into_text(self) -> Vec<u8> {
        match &self.shared {
            Some((position, shared)) => {
                let (before, after) = self.text.split_at(*position);
                [before, shared, after].concat()
            }
            None => self.text,
        }
    }

    /// The message between two marks, in one piece.
    pub(crate) fn framed(mut self, before: &[u8], after: &[u8]) -> Bytes {
        let lease = std::mem::take(&mut self.lease);
        leased([before, &self.into_text(), after].concat(), lease)
    }

    /// The message without a copy: its start, and any shared part with what follows that.
    pub(crate) fn into_pieces(self) -> (Bytes, Option<[Bytes; 2]>) {
        let mut text = leased(self.text, self.lease);
        let rest = self.shared.map(|(position, shared)| [shared, text.split_off(position)]);
        (text, rest)
    }
}

impl From<Outbound> for Reply {
    fn from(answer: Outbound) -> Self {
        Self::Answer(answer)
    }
}
