//! Asking the app for the members of its families.

use std::{sync::Arc, time::Duration};

use axum::BoxError;
use futures_util::{
    FutureExt, TryFutureExt,
    future::{BoxFuture, join_all},
};

use super::Member;
use crate::limits::contained;

type Load = dyn Fn() -> BoxFuture<'static, Result<Vec<Member>, BoxError>> + Send + Sync;

/// A named function that lists members.
pub struct Source {
    name: String,
    load: Arc<Load>,
}

impl Source {
    /// `load` runs at start and on each reload.
    pub fn new<F, E>(name: String, load: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Vec<Member>, E>> + Send + 'static,
        E: Into<BoxError>,
    {
        Self { name, load: Arc::new(move || load().map_err(|error| error.into()).boxed()) }
    }

    /// What families write as their `source`.
    pub fn name(&self) -> &str {
        &self.name
    }
}

/// What is known of one source after a load.
#[derive(Clone)]
pub(crate) struct Loaded {
    pub(crate) source: String,
    /// What it last returned; `None` if it never has.
    pub(crate) members: Option<Arc<[Arc<Member>]>>,
    /// Why its latest run failed.
    pub(crate) error: Option<String>,
}

pub(crate) struct Sources {
    sources: Vec<Source>,
    deadline: Duration,
    /// What lies behind the current catalog.
    pub(crate) committed: Vec<Loaded>,
}

impl Sources {
    pub(crate) fn new(sources: Vec<Source>, deadline: Duration) -> Self {
        let committed = sources.iter().map(|source| Loaded {
            source: source.name.clone(),
            members: None,
            error: None,
        });
        Self { committed: committed.collect(), sources, deadline }
    }

    /// Runs every source once, all at the same time.
    pub(crate) async fn load(&self) -> Vec<Loaded> {
        let runs = self.sources.iter().zip(&self.committed).map(|(source, last)| async move {
            let load = Arc::clone(&source.load);
            let run = async move { Ok(load().await?.into_iter().map(Arc::new).collect()) };
            match contained(self.deadline, run).await {
                Ok(members) => {
                    Loaded { source: source.name.clone(), members: Some(members), error: None }
                }
                Err(error) => Loaded { error: Some(error), ..last.clone() },
            }
        });
        join_all(runs).await
    }
}
