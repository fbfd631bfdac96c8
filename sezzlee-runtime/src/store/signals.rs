//! Waking those who wait for something, on every replica, through a store that cannot push.
//!
//! Raising a topic writes a new token under it, and under the group that it falls in. A replica
//! polls only the groups that it has listeners in, so its idle cost is bounded however many they are.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use axum::body::Bytes;
use futures_util::{StreamExt, stream};
use tokio::{runtime::Handle, sync::watch};

use super::{Key, Owner, Records};

const TOPIC: &str = "signal";
const GROUP: &str = "signals";
const GROUPS: usize = 32;

const POLL_PERIOD: Duration = Duration::from_millis(250);
/// A replica that cannot reach the store for longer than this misses a signal.
const LIFETIME: Duration = Duration::from_secs(60);
const REQUESTS_AT_ONCE: usize = 32;

/// Tells listeners that something has changed, here and through the store.
pub struct Signals {
    records: Arc<Records>,
    runtime: Handle,
    /// Begins each token of this process, whose own listeners have been woken already.
    own_mark: String,
    state: Mutex<SignalState>,
}

#[derive(Default)]
struct SignalState {
    topics: HashMap<Key, Topic>,
    is_polling: bool,
    unsent: HashSet<Key>,
    is_sending: bool,
}

#[derive(Default)]
struct Topic {
    listeners: watch::Sender<()>,
    /// Whether the store has been asked about it yet.
    is_polled: bool,
    token: Option<Bytes>,
}

/// Hears each signal of one topic that is raised from now on, and may hear a recent one too.
pub struct Listener {
    // Dropped first, so that the registration sees whether anybody else still listens.
    raised: watch::Receiver<()>,
    _registration: TopicGuard,
}

struct TopicGuard {
    signals: Arc<Signals>,
    topic: Key,
}

impl Signals {
    pub(crate) fn new(records: Arc<Records>) -> Self {
        let own_mark = Key::random().to_string();
        Self { records, runtime: Handle::current(), own_mark, state: Mutex::default() }
    }

    /// Hears of what is raised from now on.
    pub fn listen(self: &Arc<Self>, topic: Key) -> Listener {
        let mut state = self.state();
        let raised = state.topics.entry(topic).or_default().listeners.subscribe();
        if self.records.is_shared() && !std::mem::replace(&mut state.is_polling, true) {
            self.runtime.spawn(Arc::clone(self).poll());
        }
        Listener { raised, _registration: TopicGuard { signals: Arc::clone(self), topic } }
    }

    /// It never waits. Signals of one topic in quick succession may be heard as one.
    pub fn raise(self: &Arc<Self>, topic: Key) {
        if !self.records.is_shared() {
            return self.wake(topic);
        }
        let mut state = self.state();
        state.unsent.insert(topic);
        if !std::mem::replace(&mut state.is_sending, true) {
            self.runtime.spawn(Arc::clone(self).send());
        }
    }

    fn wake(&self, topic: Key) {
        if let Some(topic) = self.state().topics.get(&topic) {
            topic.listeners.send_replace(());
        }
    }

    async fn send(self: Arc<Self>) {
        loop {
            let topics = {
                let mut state = self.state();
                state.is_sending = !state.unsent.is_empty();
                std::mem::take(&mut state.unsent)
            };
            if topics.is_empty() {
                return;
            }
            let groups: HashSet<Key> = topics.iter().map(|&topic| group_of(topic)).collect();
            // The groups go last, so that whoever sees one change finds the topic changed too.
            for (kind, keys) in [(TOPIC, topics.clone()), (GROUP, groups)] {
                let writing = stream::iter(keys);
                writing.for_each_concurrent(REQUESTS_AT_ONCE, |key| self.write(kind, key)).await;
            }
            // Only now: our token may have replaced another replica's, which nobody here has seen.
            topics.into_iter().for_each(|topic| self.wake(topic));
        }
    }

    async fn write(&self, kind: &str, key: Key) {
        let token = format!("{}{}", self.own_mark, Key::random());
        _ = self.records.put(kind, key, &Owner::NOBODY, token.as_bytes(), LIFETIME).await;
    }

    async fn poll(self: Arc<Self>) {
        let mut group_tokens: HashMap<Key, Option<Bytes>> = HashMap::new();
        loop {
            tokio::time::sleep(POLL_PERIOD).await;
            let topics: Vec<(Key, bool)> = {
                let mut state = self.state();
                state.is_polling = !state.topics.is_empty();
                state.topics.iter().map(|(&key, topic)| (key, topic.is_polled)).collect()
            };
            if topics.is_empty() {
                return;
            }
            let groups: HashSet<Key> = topics.iter().map(|&(topic, _)| group_of(topic)).collect();
            let Some(tokens) = self.read(GROUP, groups).await else { continue };
            let is_due = |&(topic, is_polled): &(Key, bool)| {
                let group = group_of(topic);
                !is_polled || tokens.get(&group) != group_tokens.get(&group)
            };
            let due = topics.into_iter().filter(is_due).map(|(topic, _)| topic).collect();
            let Some(topic_tokens) = self.read(TOPIC, due).await else { continue };
            self.note(topic_tokens);
            group_tokens = tokens;
        }
    }

    /// Gives `None` if the store fails.
    async fn read(&self, kind: &str, keys: HashSet<Key>) -> Option<HashMap<Key, Option<Bytes>>> {
        let read = |key| async move { (key, self.records.get(kind, key, &Owner::NOBODY).await) };
        let mut answers = stream::iter(keys).map(read).buffer_unordered(REQUESTS_AT_ONCE);
        let mut tokens = HashMap::new();
        while let Some((key, token)) = answers.next().await {
            tokens.insert(key, token.ok()?);
        }
        Some(tokens)
    }

    fn note(&self, tokens: HashMap<Key, Option<Bytes>>) {
        let mut state = self.state();
        for (key, token) in tokens {
            let Some(topic) = state.topics.get_mut(&key) else { continue };
            let is_foreign = |token: &Bytes| !token.starts_with(self.own_mark.as_bytes());
            if token != topic.token && token.as_ref().is_some_and(is_foreign) {
                topic.listeners.send_replace(());
            }
            (topic.token, topic.is_polled) = (token, true);
        }
    }

    fn state(&self) -> MutexGuard<'_, SignalState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn group_of(topic: Key) -> Key {
    Key::of(&topic.shard(GROUPS).to_string())
}

impl Listener {
    /// Waits for the next signal on its topic.
    pub async fn raised(&mut self) {
        // The sender lives as long as the registration.
        _ = self.raised.changed().await;
    }
}

impl Drop for TopicGuard {
    fn drop(&mut self) {
        let mut state = self.signals.state();
        if state.topics.get(&self.topic).is_some_and(|topic| topic.listeners.is_closed()) {
            state.topics.remove(&self.topic);
        }
    }
}
