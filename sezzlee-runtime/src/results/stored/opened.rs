//! The results that are being read, parsed and indexed. Without this, each page would cost as much
//! as the whole result.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use super::record::BodyKind;
use crate::{
    json::{OwnedJson, SERDE_NESTING},
    results::select::{Misfit, Scope, Select, Subject, View},
    store::{Expiry, Key},
};

/// How long a result stays open after its last read.
const IDLE_TIME: Duration = Duration::from_secs(60);

/// They are searched one by one.
const MAX_RESULTS: usize = 1024;

/// An agent goes back and forth between a list and its large items.
const MAX_VIEWS: usize = 4;

/// A pointer is as long as a request lets it be.
const MAX_KEPT_POINTER_BYTES: usize = 4096;

pub(super) struct Opened {
    body: OpenedBody,
    /// The latest is last.
    views: Mutex<Vec<(Select, Arc<View>)>>,
}

enum OpenedBody {
    Json(OwnedJson),
    Text(String),
}

impl Opened {
    pub(super) fn new(text: String, form: BodyKind) -> Self {
        let body = match form {
            BodyKind::Text => OpenedBody::Text(text),
            BodyKind::Json | BodyKind::Blocks => {
                OwnedJson::new(text, SERDE_NESTING).map_or_else(OpenedBody::Text, OpenedBody::Json)
            }
        };
        Self { body, views: Mutex::default() }
    }

    /// Hands over the body, and all of its text.
    pub(super) fn with_body<T>(&self, work: impl FnOnce(Subject<'_>, &str) -> T) -> T {
        match &self.body {
            OpenedBody::Json(json) => {
                let parsed = json.parsed();
                work(Subject::Json(parsed.root()), parsed.text())
            }
            OpenedBody::Text(text) => work(Subject::Text(text), text),
        }
    }

    /// `scope` is of this result.
    pub(super) fn view<'a>(&self, scope: Scope<'a>) -> Result<Arc<View>, Misfit<'a>> {
        let select = &scope.selection.select;
        let mut views = lock(&self.views);
        if let Some(index) = views.iter().position(|(own, _)| own.has_same_view(select)) {
            views[index..].rotate_left(1);
            return Ok(Arc::clone(&views[views.len() - 1].1));
        }
        drop(views);

        let view = Arc::new(scope.view()?);
        if scope.effort.gave_up() || select.pointer().len() > MAX_KEPT_POINTER_BYTES {
            return Ok(view);
        }
        let mut views = lock(&self.views);
        if view.is_heavy() {
            views.retain(|(_, other)| !other.is_heavy());
        }
        if views.len() == MAX_VIEWS {
            views.remove(0);
        }
        views.push((select.clone(), Arc::clone(&view)));
        Ok(view)
    }

    /// With room for the one view that may copy the text.
    fn bytes(&self) -> usize {
        match &self.body {
            OpenedBody::Json(json) => 2 * json.parsed().text().len() + json.index_bytes(),
            OpenedBody::Text(text) => 2 * text.len(),
        }
    }
}

/// The one that was read longest ago makes room. It is opened again if it is asked for again.
pub(super) struct OpenedResults {
    /// The latest is last.
    entries: Arc<Mutex<VecDeque<CacheEntry>>>,
    max_bytes: usize,
}

struct CacheEntry {
    key: Key,
    opened: Arc<Opened>,
    _expiry: Expiry,
}

impl OpenedResults {
    pub(super) fn new(max_bytes: usize) -> Self {
        Self { entries: Arc::default(), max_bytes }
    }

    pub(super) fn get(&self, key: Key) -> Option<Arc<Opened>> {
        let entries = lock(&self.entries);
        entries.iter().rev().find(|entry| entry.key == key).map(|entry| Arc::clone(&entry.opened))
    }

    /// Keeps a result as the latest, for a new while.
    pub(super) fn touch(&self, key: Key, opened: Arc<Opened>) {
        let all = Arc::downgrade(&self.entries);
        let expiry = Expiry::after(IDLE_TIME, move || {
            if let Some(all) = all.upgrade() {
                lock(&all).retain(|entry| entry.key != key);
            }
        });
        let mut entries = lock(&self.entries);
        entries.retain(|entry| entry.key != key);
        let mut bytes = entries.iter().map(|entry| entry.opened.bytes()).sum::<usize>();
        while (bytes + opened.bytes() > self.max_bytes || entries.len() >= MAX_RESULTS)
            && let Some(oldest) = entries.pop_front()
        {
            bytes -= oldest.opened.bytes();
        }
        entries.push_back(CacheEntry { key, opened, _expiry: expiry });
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
