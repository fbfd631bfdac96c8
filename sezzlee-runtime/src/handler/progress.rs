use std::convert::Infallible;

use axum::{extract::FromRequestParts, http::request::Parts};
use tokio::sync::mpsc;

use crate::errors::truncate;

/// Updates that may wait for a slow client before further ones are dropped.
const BACKLOG: usize = 64;
const MESSAGE_BYTES: usize = 1024;

/// An extractor with which a handler tells the agent how far it has come.
///
/// It sends a notice only if the client asked for progress. On a REST request it does nothing.
///
/// ```
/// use sezzlee::Progress;
///
/// /// Rebuilds the search index.
/// #[sezzlee::tool(idempotent)]
/// async fn reindex(progress: Progress) -> &'static str {
///     for shard in 1..=4 {
///         progress.report(f64::from(shard), Some(4.0));
///     }
///     "Done."
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// # use sezzlee::routing::*;
/// # let api = sezzlee::Router::new().route("/index", put(reindex));
/// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
/// # let client = sezzlee::testing::Client::new(&builder.build().await?);
/// assert_eq!(client.call("reindex", serde_json::json!({})).await?.text(), "Done.");
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default)]
pub struct Progress(Option<mpsc::Sender<ProgressUpdate>>);

/// One report of a handler, for a front end to deliver.
#[derive(Debug)]
pub struct ProgressUpdate {
    /// In any unit, as long as it rises.
    pub done: f64,
    /// In the same unit, if it is known.
    pub total: Option<f64>,
    /// For the user to read.
    pub message: Option<String>,
}

/// A handler's end, and a front end's.
pub fn progress_channel() -> (Progress, mpsc::Receiver<ProgressUpdate>) {
    let (sender, receiver) = mpsc::channel(BACKLOG);
    (Progress(Some(sender)), receiver)
}

impl Progress {
    /// Reports that `done` of `total` units are finished. It never waits: a report that does not
    /// exceed the last one, or that a slow client has no room for, is dropped.
    pub fn report(&self, done: f64, total: Option<f64>) {
        self.send(ProgressUpdate { done, total, message: None });
    }

    /// Like [`report`](Self::report), with a message for the user, which is cut at 1 KiB.
    pub fn report_with_message(&self, done: f64, total: Option<f64>, message: impl Into<String>) {
        let message = truncate(&message.into(), MESSAGE_BYTES).into_owned();
        self.send(ProgressUpdate { done, total, message: Some(message) });
    }

    /// Whether the client has cancelled a task, or a call whose progress it followed. A write is
    /// never stopped from outside, so a long one can look at this between its steps.
    pub fn is_cancelled(&self) -> bool {
        self.0.as_ref().is_some_and(mpsc::Sender::is_closed)
    }

    fn send(&self, mut update: ProgressUpdate) {
        update.total = update.total.filter(|total| total.is_finite());
        if let Some(sender) = &self.0
            && update.done.is_finite()
        {
            _ = sender.try_send(update);
        }
    }
}

impl<S: Sync> FromRequestParts<S> for Progress {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(parts.extensions.get::<Self>().cloned().unwrap_or_default())
    }
}
