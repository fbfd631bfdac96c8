//! Load, build a candidate, commit.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Weak},
    time::Duration,
};

use tokio::task::JoinHandle;

use super::{CatalogState, Snapshot};
use crate::{
    errors::{Diagnostic, ReloadError},
    family::{Loaded, Member},
    tool::Tool,
};

/// What a reload did to the catalog. The names are in order.
///
/// ```
/// # use std::sync::{Arc, Mutex};
/// # use axum::{BoxError, Json, extract::Path};
/// # use serde_json::{Value, json};
/// # use sezzlee::Member;
/// # /// Runs a report.
/// # #[sezzlee::tool]
/// # #[sezzlee::family("report", source = "reports")]
/// # async fn run_report(Path(report): Path<u32>, Json(body): Json<Value>) {}
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// # use sezzlee::routing::*;
/// # let api = sezzlee::Router::new().route("/reports/{report}", post(run_report));
/// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
/// let report = |key: u32, name| Member::new(key, name, "Runs a report.", json!({ "type": "object" }));
/// let table = Arc::new(Mutex::new(vec![report(1, "sales")]));
/// let rows = table.clone();
/// let load = move || std::future::ready(Ok::<_, BoxError>(rows.lock().unwrap().clone()));
/// let server = builder.family_source("reports", load).build().await?;
///
/// table.lock().unwrap().push(report(2, "returns"));
/// assert_eq!(server.catalog().reload().await?.added, ["returns"]);
/// assert!(server.catalog().reload().await?.is_empty());
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Changes {
    /// The generation that is current after the reload.
    pub generation: u64,
    /// The tools that are new.
    pub added: Vec<String>,
    /// The tools that are gone.
    pub removed: Vec<String>,
    /// The tools whose member is not as it was.
    pub changed: Vec<String>,
}

impl Changes {
    /// Whether every tool is as it was.
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty() && self.changed.is_empty()
    }

    fn between(old: &Snapshot, new: &Snapshot) -> Self {
        let names = |snapshot: &Snapshot, belongs: &dyn Fn(&Arc<Tool>) -> bool| {
            snapshot
                .tools
                .iter()
                .filter(|tool| belongs(tool))
                .map(|tool| tool.name().to_owned())
                .collect()
        };
        Self {
            generation: new.generation,
            added: names(new, &|tool| old.tool(tool.name()).is_none()),
            removed: names(old, &|tool| new.tool(tool.name()).is_none()),
            changed: names(new, &|tool| {
                old.tool(tool.name()).is_some_and(|old| !Arc::ptr_eq(old, tool))
            }),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Commit {
    Always,
    IfChanged,
}

pub(super) async fn reload(
    shared: Arc<CatalogState>,
    commit: Commit,
) -> Result<Changes, ReloadError> {
    let mut sources = Arc::clone(&shared.sources).lock_owned().await;
    let loaded = sources.load().await;
    let on_thread = Arc::clone(&shared);
    // Building, and freeing the old generation, can take a second for a large catalog.
    let outcome = joined(tokio::task::spawn_blocking(move || {
        let loaded = sharing_members_with(&sources.committed, loaded);
        let changes = build_and_commit(&on_thread, &loaded, commit)?;
        sources.committed = loaded;
        Ok(changes)
    }))
    .await;

    if let Some(embeddings) = &shared.assembler.embeddings
        && outcome.is_ok()
    {
        embeddings.embed_missing_briefly(shared.current.load().tools.clone()).await;
    }
    outcome
}

fn build_and_commit(
    shared: &CatalogState,
    loaded: &[Loaded],
    commit: Commit,
) -> Result<Changes, ReloadError> {
    let current = shared.current.load_full();
    let mut candidate = shared.assembler.assemble(loaded, &current);

    // At start there is no catalog to keep, so what would refuse a reload is only left out.
    let new_collisions = candidate.collisions.difference(&current.collisions);
    let mut objections: Vec<Diagnostic> =
        new_collisions.chain(&candidate.unresolved).cloned().collect();
    if current.generation > 0 && !objections.is_empty() {
        objections.sort_by(|left, right| left.subject().cmp(right.subject()));
        return Err(ReloadError::new(objections));
    }
    let known: HashSet<&Diagnostic> = current.diagnostics.iter().collect();
    for diagnostic in candidate.diagnostics.iter().filter(|diagnostic| !known.contains(diagnostic))
    {
        tracing::warn!("{diagnostic}");
    }

    let mut changes = Changes::between(&current, &candidate);
    let advances = commit == Commit::Always || !changes.is_empty();
    if !advances {
        // The diagnostics are still replaced: a source may have gone stale or recovered.
        candidate.generation = current.generation;
        changes.generation = current.generation;
    }
    shared.current.store(Arc::new(candidate));
    if advances {
        shared.changed.send_replace(());
    }
    Ok(changes)
}

/// Swaps each unchanged member for the copy that its tool already holds, so that it is kept once.
fn sharing_members_with(committed: &[Loaded], mut loaded: Vec<Loaded>) -> Vec<Loaded> {
    for (source, last) in loaded.iter_mut().zip(committed) {
        let (Some(members), Some(last)) = (&mut source.members, &last.members) else { continue };
        let by_name: HashMap<&str, &Arc<Member>> =
            last.iter().map(|member| (member.name.as_str(), member)).collect();
        let kept = |member: &Arc<Member>| {
            let last = by_name.get(member.name.as_str()).copied();
            Arc::clone(last.filter(|last| *last == member).unwrap_or(member))
        };
        *members = members.iter().map(kept).collect();
    }
    loaded
}

/// Ends when the server and every handle on its catalog are gone.
pub(super) async fn refresh_every(shared: Weak<CatalogState>, period: Duration) {
    loop {
        tokio::time::sleep(period).await;
        let Some(shared) = shared.upgrade() else { return };
        if let Err(refusal) = reload(shared, Commit::IfChanged).await {
            tracing::error!("{refusal}");
        }
    }
}

/// The result of one of our own tasks, which stop early only when the runtime does.
pub(super) async fn joined<T>(task: JoinHandle<T>) -> T {
    match task.await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        Err(Err(_cancelled)) => std::future::pending().await,
    }
}
