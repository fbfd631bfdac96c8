//! Results that an agent reads by a handle: those that are too large, and those that come too late.

mod opened;
mod read;
mod record;

use std::{sync::Arc, time::Duration};

pub use read::{ReadRequest, Reading};
pub(super) use record::BodyKind;
use serde_json::value::{RawValue, to_raw_value};

use self::{
    opened::OpenedResults,
    record::{BODY, RECORD, Ready, ResultRecord, ResultState},
};
use super::{
    Head, Payload, Success, Verdict,
    notice::{APPLIED, Notice, notice_bytes, why},
    preview::sample,
    select::Subject,
};
use crate::{
    errors::{ErrorCode, Failure},
    limits::{Capacity, Lease, Limits},
    store::{Key, Owner, Records, StoreError, persistently},
    tool::{Tool, redaction_of},
};

/// How long "pending" outlasts its write, so that the tries at storing its outcome can end first.
const PENDING_MARGIN: Duration = Duration::from_secs(90);

/// A body on its way to the store.
pub(crate) struct Held {
    text: String,
    form: BodyKind,
    head: Head,
    notice: Notice,
    pub(crate) room: Lease,
}

impl Held {
    pub(super) fn new(text: String, form: BodyKind, head: Head, notice: Notice) -> Self {
        Self { text, form, head, notice, room: Lease::default() }
    }

    pub(crate) fn failure(&self) -> &Failure {
        self.notice.failure()
    }
}

impl From<Held> for Verdict {
    fn from(held: Held) -> Self {
        Self::Held(Box::new(held))
    }
}

/// Keeps the results that were too large or too late, and reads pages of them.
pub struct ResultStore {
    records: Arc<Records>,
    opened: OpenedResults,
    capacity: Arc<Capacity>,
    limits: Limits,
}

/// Whose result is being stored, and under which key.
#[derive(Clone, Copy)]
struct StoreSlot<'a> {
    key: Key,
    tool: &'a Tool,
    owner: &'a Owner,
}

impl ResultStore {
    pub(crate) fn new(records: Arc<Records>, capacity: Arc<Capacity>, limits: Limits) -> Self {
        Self { records, opened: OpenedResults::new(limits.bytes_in_flight), capacity, limits }
    }

    /// Gives what the agent is told in place of the result.
    pub(crate) async fn keep(&self, held: Held, tool: &Tool, owner: &Owner) -> Failure {
        let address = StoreSlot { key: held.notice.key, tool, owner };
        let has_told_all = held.head.headers.is_empty() || held.failure().headers.is_some();
        let untold = (!has_told_all).then_some(&held.head);
        match self.put_ready(address, &held.text, held.form, untold).await {
            Ok(()) => held.notice.stored(),
            Err(error) => held.notice.not_stored(&error),
        }
    }

    /// Says that a write is still running. Should this process die, the record runs out.
    pub(crate) async fn announce(
        &self,
        key: Key,
        tool: &Tool,
        owner: &Owner,
    ) -> Result<(), StoreError> {
        let lifetime = self.limits.abandoned_write_timeout.saturating_add(PENDING_MARGIN);
        self.put_record(StoreSlot { key, tool, owner }, ResultState::Pending, lifetime).await
    }

    /// Replaces what [`announce`](Self::announce) has stored.
    pub(crate) async fn settle(
        &self,
        key: Key,
        tool: &Tool,
        owner: &Owner,
        result: Result<Verdict, Failure>,
    ) {
        let address = StoreSlot { key, tool, owner };
        let failure = match result {
            Ok(Verdict::Held(held)) => {
                let put = || self.put_ready(address, &held.text, held.form, Some(&held.head));
                let Err(error) = persistently(put).await else { return };
                held.notice.not_stored(&error)
            }
            Ok(Verdict::Delivered(Success { head, payload })) => {
                let (text, form) = as_stored(payload);
                let put = || self.put_ready(address, &text, form, Some(&head));
                let Err(error) = persistently(put).await else { return };
                self.lost_outcome(tool, &head, &text, &error)
            }
            Err(failure) => failure,
        };
        let Ok(failure) = to_raw_value(&failure) else { return };
        let lifetime = self.limits.result_lifetime;
        let put = || self.put_record(address, ResultState::Failed(failure.clone()), lifetime);
        if persistently(put).await.is_err() {
            tracing::error!(tool = tool.name(), "the outcome of a write could not be stored");
        }
    }

    fn lost_outcome(&self, tool: &Tool, head: &Head, text: &str, error: &StoreError) -> Failure {
        let message = format!("{APPLIED} Its result was not kept, since {}.", why(error));
        let mut failure = Failure::new(ErrorCode::ResultUnavailable, message);
        failure.status = Some(head.status);
        let room = notice_bytes(self.text_limit(tool)).saturating_sub(failure.json_len() + 16);
        let sample = sample(Subject::Text(text), room);
        failure.sample = sample.and_then(|json| RawValue::from_string(json).ok());
        failure
    }

    /// The body goes first, so that whoever finds the record finds that too.
    async fn put_ready(
        &self,
        address: StoreSlot<'_>,
        text: &str,
        form: BodyKind,
        head: Option<&Head>,
    ) -> Result<(), StoreError> {
        let lifetime = self.limits.result_lifetime;
        self.records.put(BODY, address.key, address.owner, text.as_bytes(), lifetime).await?;
        let head = head.and_then(|head| to_raw_value(head).ok());
        let ready = Ready { form, bytes: text.len(), head };
        let outcome = self.put_record(address, ResultState::Ready(ready), lifetime).await;
        if matches!(outcome, Err(StoreError::Full)) {
            // Nobody could find the body, and it would hold its room until it expires.
            _ = self.records.take(BODY, address.key, address.owner).await;
        }
        outcome
    }

    async fn put_record(
        &self,
        StoreSlot { key, tool, owner }: StoreSlot<'_>,
        state: ResultState,
        lifetime: Duration,
    ) -> Result<(), StoreError> {
        let record =
            ResultRecord { tool: tool.name().to_owned(), redaction: redaction_of(tool), state };
        let mut json = Vec::new();
        crate::json::push_json(&mut json, &record);
        self.records.put(RECORD, key, owner, &json, lifetime).await
    }

    fn text_limit(&self, tool: &Tool) -> usize {
        tool.endpoint.spec.max_result_bytes.unwrap_or(self.limits.result_text_bytes)
    }
}

fn as_stored(payload: Payload) -> (String, BodyKind) {
    match payload {
        Payload::Empty => ("null".into(), BodyKind::Json),
        Payload::Json { text, .. } => (text, BodyKind::Json),
        Payload::Text(text) => (text, BodyKind::Text),
        Payload::Blocks(blocks) => {
            (serde_json::to_string(&blocks).unwrap_or_default(), BodyKind::Blocks)
        }
    }
}
