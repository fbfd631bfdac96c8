//! How well `search_tools` ranks, on labelled queries.

use std::path::{Path, PathBuf};

use axum::extract::Path as Key;
use sezzlee::{BoxError, Listing, Router, Server, ServerBuilder, routing::post, testing::Client};

use crate::data;

/// Stands for the endpoint behind a data set's tools.
#[sezzlee::tool]
#[sezzlee::family("methodId", source = "data")]
async fn data_set(Key(_key): Key<usize>) {}

pub async fn run(folders: &[PathBuf]) -> Result<(), BoxError> {
    #[cfg(feature = "embedder")]
    let model = embedder::LocalModel::load().await?;
    for folder in folders {
        score(folder, "words", builder(folder)?).await?;
        #[cfg(feature = "embedder")]
        score(folder, "words and meaning", builder(folder)?.embedder(model.clone())).await?;
    }
    Ok(())
}

fn builder(folder: &Path) -> Result<ServerBuilder, BoxError> {
    let members = data::members_in(folder)?;
    let router = Router::new().route("/Rest/InvokeDynamicMethod/{methodId}", post(data_set));
    let builder =
        Server::builder(router).allow_anonymous().allow_unrouted_tools().listing(Listing::Search);
    Ok(builder
        .family_source("data", move || std::future::ready(Ok::<_, BoxError>(members.clone()))))
}

async fn score(folder: &Path, ranker: &str, builder: ServerBuilder) -> Result<(), BoxError> {
    let server = builder.build().await?;
    server.catalog().embedded().await;
    let (client, queries) = (Client::new(&server), data::queries_in(folder)?);
    let gain = |rank: usize| 1.0 / (rank as f64 + 2.0).log2();
    let (mut recall, mut ndcg) = (0.0, 0.0);
    for query in &queries {
        let found = client.search(&query.query).await?;
        let ranks: Vec<usize> =
            (0..found.len()).filter(|&rank| query.relevant.contains(&found[rank])).collect();
        recall +=
            ranks.iter().filter(|&&rank| rank < 5).count() as f64 / query.relevant.len() as f64;
        ndcg += ranks.into_iter().map(gain).sum::<f64>()
            / (0..query.relevant.len().min(10)).map(gain).sum::<f64>();
    }
    let [recall, ndcg] = [recall, ndcg].map(|sum| sum * 100.0 / queries.len() as f64);
    let (name, tools) =
        (folder.file_name().unwrap_or_default().display(), server.catalog().tools().len());
    println!(
        "{name}, by {ranker}: recall@5 {recall:.1}, nDCG@10 {ndcg:.1} ({tools} tools, {} queries)",
        queries.len()
    );
    Ok(())
}
