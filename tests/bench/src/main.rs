//! Benchmarks. Run them with `cargo run --release -p bench -- <command>`, which builds with LTO, or
//! with `--profile default-release` in place of `--release`.

mod catalog;
mod data;
mod http;
mod issuer;
mod process;
mod relevance;
mod results;
mod scale;
mod servers;
mod soak;
mod speed;
mod tickets;
mod work;

use std::path::PathBuf;

use clap::Parser;
use sezzlee::BoxError;

#[derive(Parser)]
enum Command {
    /// Times sezzlee, rmcp and bare axum on the same work, interleaved, over loopback HTTP.
    Speed(speed::Options),
    /// Counts requests a second on one worker, and on two.
    Scale,
    /// Measures start, reload and memory for a catalog of this many members, and calls under reload.
    Catalog { members: usize },
    /// Scores search on folders that each hold a `tools.jsonl` and a `queries.jsonl`.
    Relevance { folders: Vec<PathBuf> },
    /// Times paging through large results. With GitHub's OpenAPI document, it also counts what an
    /// agent reads of 100 issues.
    Results { github_document: Option<PathBuf> },
    /// Mixes calls, panics, disconnects, reloads, a failing source and the costliest inputs, beside
    /// many open streams and under a cap on memory.
    Soak {
        #[arg(long, default_value_t = 600)]
        seconds: u64,
        #[arg(long, default_value_t = 5000)]
        streams: usize,
    },
    /// Runs one of the servers; the other commands start it.
    #[command(hide = true)]
    Serve { kind: servers::Kind, data: Option<PathBuf> },
}

fn main() -> Result<(), BoxError> {
    rlimit::increase_nofile_limit(u64::MAX)?;
    let one_worker = || tokio::runtime::Builder::new_current_thread().enable_all().build();
    match Command::parse() {
        Command::Speed(options) => one_worker()?.block_on(speed::run(options)),
        Command::Scale => one_worker()?.block_on(scale::run()),
        Command::Catalog { members } => {
            tokio::runtime::Runtime::new()?.block_on(catalog::run(members))
        }
        Command::Relevance { folders } => one_worker()?.block_on(relevance::run(&folders)),
        Command::Results { github_document } => {
            one_worker()?.block_on(results::run(github_document.as_deref()))
        }
        Command::Soak { seconds, streams } => one_worker()?.block_on(soak::run(seconds, streams)),
        Command::Serve { kind, data } => {
            one_worker()?.block_on(servers::serve(kind, data.as_deref()))
        }
    }
}
