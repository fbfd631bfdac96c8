//! What all the callers of one server share.

use std::{
    hash::{BuildHasher, RandomState},
    net::{IpAddr, Ipv6Addr, SocketAddr},
};

use axum::{extract::ConnectInfo, http::request::Parts};
use tokio::sync::broadcast;

use super::{
    KIB, Limits,
    offload::Offload,
    pool::{Party, PartyId, Pool},
};
use crate::handler::Caller;

/// A message this small weighs no more than its connection's own buffers. Leaving it out of the
/// count spares small calls a lock, and lets them through while large ones fill the limit.
const UNCOUNTED_BYTES: usize = 16 * KIB;

/// Checking takes up to ten times its JSON, so only this part of all bytes is checked at once.
const CHECKED_FRACTION: usize = 8;

/// The pools from which all requests of one server draw.
pub struct Capacity {
    /// `Limits::calls_in_flight`.
    pub calls: Pool,
    /// `Limits::running_tasks`.
    pub tasks: Pool,
    /// `Limits::open_streams`.
    pub streams: Pool,
    /// `Limits::bytes_in_flight`.
    pub bytes: Pool,
    pub(crate) offload: Offload,
    departures: broadcast::Sender<Party>,
    /// Keyed, so that nobody can choose an id that shares another's account.
    hasher: RandomState,
}

impl Capacity {
    pub(crate) fn new(limits: &Limits) -> Self {
        let share = limits.caller_share_percent;
        let one_call = (limits.request_bytes.saturating_mul(4))
            .saturating_add(limits.response_read_bytes.saturating_mul(2));
        let bytes = limits.bytes_in_flight.max(one_call);
        Self {
            calls: Pool::new(limits.calls_in_flight, share, 0),
            tasks: Pool::new(limits.running_tasks, share, 0),
            streams: Pool::new(limits.open_streams, share, 0),
            bytes: Pool::new(bytes, share, UNCOUNTED_BYTES),
            offload: Offload::new(bytes / CHECKED_FRACTION),
            departures: broadcast::Sender::new(64),
            hasher: RandomState::new(),
        }
    }

    /// Says that a party, or everyone, will not come back for what is still running.
    pub fn depart(&self, party: Party) {
        _ = self.departures.send(party);
    }

    /// Completes at the party's next [departure](Self::depart).
    pub fn departure(&self, party: Party) -> impl Future<Output = ()> + Send + use<> {
        let mut departures = self.departures.subscribe();
        async move {
            loop {
                match departures.recv().await {
                    Ok(gone) if gone == party || gone == Party::EVERYONE => return,
                    Err(broadcast::error::RecvError::Closed) => std::future::pending().await,
                    _ => {}
                }
            }
        }
    }

    /// A caller is known by id, and an anonymous one by address. Those without either are one
    /// party, which is held to a share only if there can be others.
    pub fn party(&self, caller: Option<&Caller>, request: &Parts, may_be_others: bool) -> Party {
        if let Some(caller) = caller {
            return Party(PartyId::Caller(self.hasher.hash_one(caller.id())));
        }
        let peer = request.extensions.get::<ConnectInfo<SocketAddr>>();
        if peer.is_none() && !may_be_others {
            return Party::EVERYONE;
        }
        Party(PartyId::Address(self.hasher.hash_one(peer.map(|peer| network_of(peer.ip())))))
    }
}

/// One subscriber has a whole /64 of IPv6 addresses.
fn network_of(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}
