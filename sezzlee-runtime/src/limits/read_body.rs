//! Reading a body within the limits on its own size and on all bytes in flight.

use axum::body::{Body, Bytes, HttpBody};
use http_body_util::BodyExt;

use super::pool::{Lease, Party, Pool};

/// Why a body was not read to its end.
pub enum ReadError {
    /// Its stream failed.
    Broken(axum::Error),
    /// Too many bytes are in flight.
    NoRoom,
}

/// Reads a body until it ends or is longer than `limit`. Unlike `BodyExt::collect`, it keeps what it
/// has read of a body that is too long, and holds no more for many small frames than for one.
///
/// Bytes count as they arrive, so that a length that is only announced takes nobody's room.
pub async fn read_body(
    body: &mut Body,
    limit: usize,
    pool: &Pool,
    party: Party,
) -> Result<(Bytes, Lease), ReadError> {
    let mut buffer = BodyBuffer::default();
    buffer.fill(body, limit, pool, party).await?;
    Ok(buffer.finish())
}

/// What has been read of a body. It outlasts a deadline, so that the reading can be taken up again.
#[derive(Default)]
pub(crate) struct BodyBuffer {
    first: Bytes,
    joined: Vec<u8>,
    lease: Lease,
}

impl BodyBuffer {
    pub(crate) async fn fill(
        &mut self,
        body: &mut Body,
        limit: usize,
        pool: &Pool,
        party: Party,
    ) -> Result<(), ReadError> {
        let Self { first, joined, lease } = self;
        while first.len() + joined.len() <= limit
            && !body.is_end_stream()
            && let Some(frame) = body.frame().await
        {
            let data = frame.map_err(ReadError::Broken)?.into_data().unwrap_or_default();
            // Most bodies are one frame, which then is not copied.
            if first.is_empty() && joined.is_empty() && !data.is_empty() {
                if !pool.grow(lease, party, data.len()) {
                    return Err(ReadError::NoRoom);
                }
                *first = data;
                continue;
            }
            let length = first.len() + joined.len() + data.len();
            if length > joined.capacity() {
                let to_come =
                    body.size_hint().upper().and_then(|bytes| usize::try_from(bytes).ok());
                let most = length.saturating_add(to_come.unwrap_or(limit)).min(limit);
                let room = joined.capacity().saturating_mul(2).min(most).max(length);
                if !pool.grow(lease, party, room) {
                    return Err(ReadError::NoRoom);
                }
                joined.reserve_exact(room - joined.len());
            }
            joined.extend_from_slice(&std::mem::take(first));
            joined.extend_from_slice(&data);
            // A stream that is always ready must still let a deadline fire.
            tokio::task::consume_budget().await;
        }
        Ok(())
    }

    pub(crate) fn finish(self) -> (Bytes, Lease) {
        (if self.joined.is_empty() { self.first } else { self.joined.into() }, self.lease)
    }
}

/// Reads a body to its end, or beyond `limit`, and keeps none of it.
pub async fn discard_body(body: &mut Body, limit: usize) {
    let mut length = 0;
    while length <= limit
        && let Some(Ok(frame)) = body.frame().await
    {
        length += frame.data_ref().map_or(0, Bytes::len);
        tokio::task::consume_budget().await;
    }
}
