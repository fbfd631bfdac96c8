//! all-MiniLM-L6-v2 as a [`sezzlee::Embedder`].

#![cfg(feature = "model")]

mod minilm;

use std::{path::PathBuf, sync::Arc};

use sezzlee::{BoxError, Embedder};
use tokio::task::spawn_blocking;

use crate::minilm::MiniLm;

/// Runs the model on the CPU, off the async workers.
#[derive(Clone)]
pub struct LocalModel(Arc<MiniLm>);

impl LocalModel {
    /// Loads the model from the folder that `MODEL_DIR` names, or else from the model hub.
    pub async fn load() -> Result<Self, BoxError> {
        let folder = std::env::var_os("MODEL_DIR").map(PathBuf::from);
        Ok(Self(Arc::new(spawn_blocking(move || MiniLm::load(folder.as_deref())).await??)))
    }
}

impl Embedder for LocalModel {
    async fn embed(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>, BoxError> {
        let model = Arc::clone(&self.0);
        spawn_blocking(move || model.embed(&texts)).await?
    }
}
