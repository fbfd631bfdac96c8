//! The vectors behind search by meaning. Whatever goes wrong here, search by words goes on.

use std::{sync::Arc, time::Duration};

use axum::BoxError;
use futures_util::{FutureExt, future::BoxFuture};
use tokio::sync::Mutex;

use super::searcher::Labels;
use crate::{Tool, limits::contained};

const BATCH: usize = 32;
const BATCH_DEADLINE: Duration = Duration::from_secs(60);

/// Turns texts into vectors, so that search can match by meaning as well as by words.
///
/// ```
/// use sezzlee::{BoxError, Embedder, Listing};
///
/// /// Stands in for a model: it knows only whether a text is about money.
/// struct AboutMoney;
///
/// impl Embedder for AboutMoney {
///     async fn embed(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>, BoxError> {
///         let is_about_money = |text: &str| text.contains("refund") || text.contains("money");
///         let vector = |text: &String| if is_about_money(text) { [1.0, 0.0] } else { [0.0, 1.0] };
///         Ok(texts.iter().map(|text| vector(text).into()).collect())
///     }
/// }
///
/// # /// Gives a refund.
/// # #[sezzlee::tool]
/// # async fn give_refund() {}
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// # use sezzlee::routing::*;
/// # let api = sezzlee::Router::new().route("/refunds", post(give_refund));
/// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
/// let server = builder.listing(Listing::Search).embedder(AboutMoney).build().await?;
/// server.catalog().embedded().await;
///
/// # let client = sezzlee::testing::Client::new(&server);
/// assert_eq!(client.search("money back").await?, ["give_refund"]);
/// # Ok(()) }
/// ```
pub trait Embedder: Send + Sync + 'static {
    /// Gives one vector for each text, in order, all of one length. They need not be normalised.
    ///
    /// Move work that keeps a core busy to `tokio::task::spawn_blocking`.
    fn embed(
        &self,
        texts: Vec<String>,
    ) -> impl Future<Output = Result<Vec<Vec<f32>>, BoxError>> + Send;
}

type Embed =
    dyn Fn(Vec<String>) -> BoxFuture<'static, Result<Vec<Vec<f32>>, BoxError>> + Send + Sync;

/// An [`Embedder`] whose type is erased.
pub struct AnyEmbedder(Box<Embed>);

impl AnyEmbedder {
    /// Boxes it.
    pub fn new(embedder: impl Embedder) -> Self {
        let embedder = Arc::new(embedder);
        Self(Box::new(move |texts| {
            let embedder = Arc::clone(&embedder);
            async move { embedder.embed(texts).await }.boxed()
        }))
    }
}

/// The vector of each tool, made in the background.
pub struct Embeddings {
    embedder: AnyEmbedder,
    patience: Duration,
    /// Held while tools are embedded, so that none is embedded twice.
    working: Mutex<()>,
}

/// A query's vector, of unit length.
pub(super) struct Meaning(Box<[f32]>);

impl Embeddings {
    pub(crate) fn new(embedder: AnyEmbedder, patience: Duration) -> Self {
        Self { embedder, patience, working: Mutex::new(()) }
    }

    pub(crate) async fn embed_missing(&self, mut tools: Vec<Arc<Tool>>) {
        let _working = self.working.lock().await;
        tools.retain(|tool| tool.embedding.get().is_none());
        for batch in tools.chunks(BATCH) {
            let texts =
                batch.iter().map(|tool| Labels::of(tool).document().embedding_text()).collect();
            let vectors = match self.embed(texts, BATCH_DEADLINE).await {
                Ok(vectors) => vectors,
                Err(error) => {
                    tracing::warn!(?error, "tools could not be embedded; search is by words alone");
                    return;
                }
            };
            for (tool, vector) in batch.iter().zip(vectors) {
                _ = tool.embedding.set(vector);
            }
        }
    }

    /// Waits as long as a search would; the rest is embedded in the background.
    pub(crate) async fn embed_missing_briefly(self: &Arc<Self>, tools: Vec<Arc<Tool>>) {
        if let Some(task) = self.start_embedding(tools) {
            _ = tokio::time::timeout(self.patience, task).await;
        }
    }

    /// Starts nothing beside work in progress, or a stuck embedder would pile up generations. The
    /// next search or reload picks up what is left.
    fn start_embedding(
        self: &Arc<Self>,
        tools: Vec<Arc<Tool>>,
    ) -> Option<tokio::task::JoinHandle<()>> {
        if self.working.try_lock().is_err() {
            return None;
        }
        let embeddings = Arc::clone(self);
        Some(tokio::spawn(async move { embeddings.embed_missing(tools).await }))
    }

    /// Gives `None` unless the query and all of `tools` have comparable vectors.
    pub(super) async fn of_query(
        self: &Arc<Self>,
        query: &str,
        tools: &[&Arc<Tool>],
    ) -> Option<Meaning> {
        if tools.iter().any(|tool| tool.embedding.get().is_none()) {
            tracing::warn!("some tools are not embedded yet; this search is by words alone");
            self.start_embedding(tools.iter().copied().cloned().collect());
            return None;
        }
        match self.comparable_vector(query, tools).await {
            Ok(vector) => Some(Meaning(vector)),
            Err(error) => {
                tracing::warn!(?error, "the embedder failed; this search is by words alone");
                None
            }
        }
    }

    async fn comparable_vector(
        &self,
        query: &str,
        tools: &[&Arc<Tool>],
    ) -> Result<Box<[f32]>, String> {
        let vector = self.embed(vec![query.to_owned()], self.patience).await?.remove(0);
        let mut others = tools.iter().filter_map(|tool| tool.embedding.get());
        if others.any(|other| other.len() != vector.len()) {
            return Err("its vectors differ in length".into());
        }
        Ok(vector)
    }

    async fn embed(
        &self,
        texts: Vec<String>,
        deadline: Duration,
    ) -> Result<Vec<Box<[f32]>>, String> {
        let count = texts.len();
        let vectors = contained(deadline, (self.embedder.0)(texts)).await?;
        if vectors.len() != count {
            return Err(format!("it gave {} vectors for {count} texts", vectors.len()));
        }
        vectors.into_iter().map(normalised).collect()
    }
}

impl Meaning {
    pub(super) fn cosine(&self, tool: &Tool) -> f32 {
        tool.embedding.get().map_or(0.0, |vector| dot(&self.0, vector))
    }
}

fn normalised(vector: Vec<f32>) -> Result<Box<[f32]>, String> {
    let length = dot(&vector, &vector).sqrt().max(f32::MIN_POSITIVE);
    if !vector.iter().all(|component| component.is_finite()) {
        return Err("it gave a vector that is not finite".into());
    }
    Ok(vector.into_iter().map(|component| component / length).collect())
}

fn dot(left: &[f32], right: &[f32]) -> f32 {
    // Separate sums let the compiler use vector instructions, which one running sum forbids.
    let ((left, left_rest), (right, right_rest)) =
        (left.as_chunks::<16>(), right.as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (left, right) in left.iter().zip(right) {
        sums = std::array::from_fn(|lane| sums[lane] + left[lane] * right[lane]);
    }
    sums.iter().sum::<f32>()
        + left_rest.iter().zip(right_rest).map(|(left, right)| left * right).sum::<f32>()
}
