//! A limited amount of something, of which one caller gets only a share.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use tokio::sync::Notify;

/// Whose share something counts against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Party(pub(super) PartyId);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum PartyId {
    Everyone,
    /// The hash of a caller's id.
    Caller(u64),
    /// The hash of an anonymous caller's address, which may be that of a proxy.
    Address(u64),
}

impl Party {
    /// All the callers of a server that cannot tell any two apart. It may use the whole of a limit.
    pub const EVERYONE: Self = Self(PartyId::Everyone);
}

/// A limit as small as this is not divided among addresses, since one may stand for every caller.
const LEAST_SHARE_OF_AN_ADDRESS: usize = 128;

/// A limit that is lent out in parts, of which no party gets all.
#[derive(Clone)]
pub struct Pool(Arc<PoolState>);

struct PoolState {
    limit: usize,
    share_percent: u8,
    /// An amount up to this is always granted, and not counted.
    uncounted: usize,
    ledger: Mutex<Balances>,
    emptied: Notify,
}

#[derive(Default)]
struct Balances {
    total: usize,
    /// Waking takes a lock of its own, which a server that is not stopping need not.
    is_awaited: bool,
    by_party: HashMap<Party, usize, foldhash::fast::RandomState>,
}

/// A part of a pool, which goes back when this is dropped.
#[derive(Default)]
#[must_use]
pub struct Lease(Option<LeasedAmount>);

struct LeasedAmount {
    pool: Pool,
    party: Party,
    amount: usize,
}

impl Pool {
    pub(crate) fn new(limit: usize, share_percent: u8, uncounted: usize) -> Self {
        let (ledger, emptied) = Default::default();
        Self(Arc::new(PoolState { limit, share_percent, uncounted, ledger, emptied }))
    }

    /// Gives `None` if the pool, or the party's share of it, has no room.
    #[inline]
    pub fn take(&self, party: Party, amount: usize) -> Option<Lease> {
        let mut lease = Lease::default();
        self.grow(&mut lease, party, amount).then_some(lease)
    }

    /// Counts what already exists and cannot be refused, so that whatever comes next is.
    pub fn take_anyway(&self, party: Party, amount: usize) -> Lease {
        if amount <= self.0.uncounted {
            return Lease::default();
        }
        self.ledger().add(party, amount);
        Lease(Some(LeasedAmount { pool: self.clone(), party, amount }))
    }

    /// Says whether a lease of this pool and party now covers `amount`.
    #[inline]
    #[must_use]
    pub fn grow(&self, lease: &mut Lease, party: Party, amount: usize) -> bool {
        amount <= self.0.uncounted || self.count(lease, party, amount)
    }

    fn count(&self, lease: &mut Lease, party: Party, amount: usize) -> bool {
        let before = lease.0.as_ref().map_or(0, |held| held.amount);
        if amount <= before {
            return true;
        }
        let mut ledger = self.ledger();
        // What other limits allow must be possible on an idle server.
        let is_alone = ledger.total == before && self.0.limit > 0;
        if !is_alone && !self.has_room(&ledger, party, before, amount - before) {
            return false;
        }
        ledger.add(party, amount - before);
        lease.0.get_or_insert_with(|| LeasedAmount { pool: self.clone(), party, amount }).amount =
            amount;
        true
    }

    /// A share is a part of what the others leave, so that a few callers together cannot take
    /// everything either.
    fn has_room(&self, ledger: &Balances, party: Party, in_lease: usize, more: usize) -> bool {
        if ledger.total.saturating_add(more) > self.0.limit {
            return false;
        }
        let least_share = match party.0 {
            PartyId::Everyone => return true,
            PartyId::Caller(_) => 0,
            PartyId::Address(_) => LEAST_SHARE_OF_AN_ADDRESS,
        };
        let own = ledger.by_party.get(&party).copied().unwrap_or(0);
        let left_by_others = self.0.limit - (ledger.total - own);
        let share = left_by_others.saturating_mul(self.0.share_percent.into()) / 100;
        own == in_lease || own + more <= share.max(least_share)
    }

    /// Waits until nothing is held.
    pub(crate) async fn emptied(&self) {
        let emptied = self.0.emptied.notified();
        let is_held = {
            let mut ledger = self.ledger();
            ledger.is_awaited = true;
            ledger.total > 0
        };
        if is_held {
            emptied.await;
        }
    }

    fn ledger(&self) -> MutexGuard<'_, Balances> {
        self.0.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Balances {
    fn add(&mut self, party: Party, amount: usize) {
        self.total += amount;
        if party != Party::EVERYONE {
            *self.by_party.entry(party).or_default() += amount;
        }
    }

    fn subtract(&mut self, party: Party, amount: usize) {
        self.total -= amount;
        if let Some(own) = self.by_party.get_mut(&party) {
            *own -= amount;
            if *own == 0 {
                self.by_party.remove(&party);
            }
        }
    }
}

impl Lease {
    /// Whether it holds nothing, as for an amount that is too small to count.
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }
}

impl Drop for LeasedAmount {
    fn drop(&mut self) {
        let mut ledger = self.pool.ledger();
        ledger.subtract(self.party, self.amount);
        let ends_a_wait = ledger.total == 0 && ledger.is_awaited;
        drop(ledger);
        if ends_a_wait {
            self.pool.0.emptied.notify_waiters();
        }
    }
}
