//! The questions that wait for a person, and their replies, in the store.

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, timeout};

use super::{Question, Replies, Transcript, UserReply, ledger::Ledger};
use crate::{
    errors::{ErrorCode, Failure},
    json::push_json,
    limits::Limits,
    store::{Key, Owner, Records, Signals, StoreError},
};

const PENDING: &str = "question";

/// How often one who waits looks at the store, should a signal have been lost.
const RECHECK: Duration = Duration::from_secs(5);

/// Anonymous requests from one address, which may be a proxy's, count as this many callers.
const CALLERS_AT_AN_ADDRESS: usize = 16;

/// The questions with which a call has ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inquiry {
    /// What the next call names it by.
    pub key: Key,
    /// Those of this round, which are asked together.
    pub questions: Vec<Question>,
}

/// An inquiry as the store holds it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Pending {
    /// The key of the fingerprint. It never leaves the server.
    pub(crate) secret: Key,
    pub(crate) fingerprint: u64,
    /// Whether its one question is the approval, rather than the handler's own.
    pub(crate) is_approval: bool,
    pub(crate) questions: Vec<Question>,
    pub(crate) transcript: Transcript,
}

/// Keeps the calls that wait for a person, and judges the answers that come.
pub struct Questions {
    records: Arc<Records>,
    signals: Arc<Signals>,
    ledger: Ledger,
    per_caller: usize,
    lifetime: Duration,
}

impl Questions {
    pub(crate) fn new(records: Arc<Records>, signals: Arc<Signals>, limits: &Limits) -> Self {
        let lifetime = limits.question_lifetime;
        Self {
            records,
            signals,
            ledger: Ledger::new(lifetime),
            per_caller: limits.pending_questions,
            lifetime,
        }
    }

    pub(crate) async fn open(&self, pending: Pending, owner: &Owner) -> Result<Inquiry, Failure> {
        let key = Key::random();
        let callers = if owner.caller.is_some() { 1 } else { CALLERS_AT_AN_ADDRESS };
        let limit = self.per_caller.saturating_mul(callers);
        if !self.ledger.add(owner.party, key, limit) {
            self.forget_closed(owner).await;
            if !self.ledger.add(owner.party, key, limit) {
                let message = "Too many questions wait for the user's answer, so this one was not asked. Have those answered first.";
                return Err(Failure::new(ErrorCode::RateLimited, message));
            }
        }
        if let Err(error) =
            self.records.put_json(PENDING, key, owner, &pending, self.lifetime).await
        {
            self.ledger.remove(owner.party, key);
            return Err(store_down(&error));
        }
        Ok(Inquiry { key, questions: pending.questions })
    }

    /// Another replica may have closed some.
    async fn forget_closed(&self, owner: &Owner) {
        let check = async |key| {
            if let Ok(None) = self.records.get(PENDING, key, owner).await {
                self.ledger.remove(owner.party, key);
            }
        };
        if self.records.is_shared() {
            join_all(self.ledger.keys_of(owner.party).into_iter().take(self.per_caller).map(check))
                .await;
        }
    }

    pub(crate) async fn find(&self, key: Key, owner: &Owner) -> Result<Option<Pending>, Failure> {
        self.records.get_json(PENDING, key, owner).await.map_err(|error| store_down(&error))
    }

    /// Says whether it was open. Of several who close one inquiry at once, only one is told so.
    pub async fn close(&self, key: Key, owner: &Owner) -> Result<bool, Failure> {
        let taken = self.records.take(PENDING, key, owner).await;
        self.ledger.remove(owner.party, key);
        let Some(taken) = taken.map_err(|error| store_down(&error))? else { return Ok(false) };
        let count = serde_json::from_slice(&taken).map_or(0, |own: Pending| own.questions.len());
        for index in 0..count {
            _ = self.records.take(&reply_kind(index), key, owner).await;
        }
        Ok(true)
    }

    /// Leaves a reply for whichever replica waits for it. One that nobody waits for is ignored.
    pub async fn deliver(
        &self,
        key: Key,
        index: usize,
        owner: &Owner,
        reply: &UserReply,
    ) -> Result<(), Failure> {
        let pending = self.find(key, owner).await?;
        let is_asked = pending.is_some_and(|pending| index < pending.questions.len());
        if is_asked && self.reply_to(key, index, owner).await?.is_none() {
            let (kind, mut json) = (reply_kind(index), Vec::new());
            push_json(&mut json, reply);
            let put = self.records.put_awaited(&kind, key, owner, &json, self.lifetime);
            put.await.map_err(|error| store_down(&error))?;
            self.signals.raise(key);
        }
        Ok(())
    }

    /// The reply to an inquiry's question at `index`, once it has reached some replica.
    pub async fn reply_to(
        &self,
        key: Key,
        index: usize,
        owner: &Owner,
    ) -> Result<Option<UserReply>, Failure> {
        let reply = self.records.get_json(&reply_kind(index), key, owner).await;
        reply.map_err(|error| store_down(&error))
    }

    /// Waits until every question has been [delivered](Self::deliver) a reply. Where the inquiry
    /// runs out first, the failure is what the call ends in.
    pub async fn replies(&self, inquiry: &Inquiry, owner: &Owner) -> Result<Replies, Failure> {
        let began = Instant::now();
        let mut signal = self.signals.listen(inquiry.key);
        let mut by_key = Vec::new();
        while let Some(question) = inquiry.questions.get(by_key.len()) {
            if let Ok(Some(reply)) = self.reply_to(inquiry.key, by_key.len(), owner).await {
                by_key.push((question.key.clone(), reply));
                continue;
            }
            let time_left = self.lifetime.saturating_sub(began.elapsed());
            if time_left.is_zero() {
                let message = format!(
                    "The user did not answer within {:?}, so the call did not go on.",
                    self.lifetime
                );
                return Err(Failure::new(ErrorCode::Declined, message));
            }
            _ = timeout(time_left.min(RECHECK), signal.raised()).await;
        }
        Ok(Replies { inquiry: Some(inquiry.key.to_string()), by_key })
    }
}

fn reply_kind(index: usize) -> String {
    format!("reply-{index}")
}

fn store_down(error: &StoreError) -> Failure {
    let state = if matches!(error, StoreError::Full) { "full" } else { "unavailable" };
    let message = format!(
        "The call needs the user's answer, and the store that keeps it is {state}. Try again."
    );
    Failure::new(ErrorCode::BackendUnavailable, message).retry_soon()
}
