//! Sources that fail, and catalogs that change under calls.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use axum::extract::{Path, State};
use sezzlee::{BoxError, Member, Router, routing::post};
use tokio::{sync::Notify, time::sleep};

use crate::app::{App, Table, assert_mentions, builder, dispatcher, member};

fn methods(names: &[&str]) -> Vec<Member> {
    names.iter().map(|name| member(name, "A method.")).collect()
}

/// A server whose source answers its `n`th run as `answer` says.
async fn scripted<F>(answer: impl Fn(usize) -> F + Send + Sync + 'static) -> App
where
    F: Future<Output = Result<Vec<Member>, BoxError>> + Send + 'static,
{
    let runs = AtomicUsize::new(0);
    App::built(
        builder(dispatcher()).family_source("methods", move || answer(runs.fetch_add(1, SeqCst))),
    )
    .await
}

#[derive(Clone, Copy)]
enum Fault {
    Error,
    Panic,
    Hang,
}

/// Each fault of a source, with the cause that its diagnostic gives.
const FAULTS: [(Fault, &str); 3] = [
    (Fault::Error, "the database is down"),
    (Fault::Panic, "the source has a bug"),
    (Fault::Hang, "no answer within 10s"),
];

async fn misbehave(fault: Fault) -> Result<Vec<Member>, BoxError> {
    match fault {
        Fault::Error => Err("the database is down".into()),
        Fault::Panic => panic!("the source has a bug"),
        Fault::Hang => std::future::pending().await,
    }
}

#[tokio::test]
async fn a_reload_advances_the_generation_and_says_what_changed() {
    let table = Table::new(methods(&["kept", "edited", "gone"]));
    let app = table.serve().await;
    let catalog = app.server.catalog();
    let versions =
        [app.load("kept").await["version"].take(), app.load("edited").await["version"].take()];

    table.set([
        member("kept", "A method."),
        member("edited", "Now sends invoices."),
        member("new", "A method."),
    ]);
    let changes = catalog.reload().await.unwrap();
    assert_eq!([changes.added, changes.removed, changes.changed], [["new"], ["gone"], ["edited"]]);
    assert_eq!((changes.generation, catalog.generation()), (2, 2));
    assert_eq!(app.client.search("invoice").await.unwrap(), ["edited"]);
    assert_eq!(app.invoke("gone", "{}").await.json()["error"], "unknown_tool");

    assert_eq!(app.load("kept").await["version"], versions[0]);
    assert_eq!(table.serve().await.load("kept").await["version"], versions[0], "another replica");
    app.text("invoke_tool", &format!(r#"{{"name":"kept","version":{}}}"#, versions[0])).await;
    app.error(
        "invoke_tool",
        &format!(r#"{{"name":"edited","version":{}}}"#, versions[1]),
        "tool_changed",
    )
    .await;
    assert!(catalog.reload().await.unwrap().is_empty() && catalog.generation() == 3);
}

#[tokio::test(start_paused = true)]
async fn a_source_that_never_answered_publishes_nothing_until_it_does() {
    for (fault, cause) in FAULTS {
        let app = scripted(move |run| async move {
            if run == 0 { misbehave(fault).await } else { Ok(methods(&["a"])) }
        })
        .await;
        assert_eq!(app.tool_names(), [""; 0]);
        assert_mentions(app.diagnostics().concat(), &["family_source_failed", cause]);
        app.server.catalog().reload().await.unwrap();
        assert_eq!((app.tool_names(), app.diagnostics()), (vec!["a".to_owned()], vec![]));
    }
}

#[tokio::test(start_paused = true)]
async fn a_source_that_fails_later_keeps_its_last_members() {
    for (fault, cause) in FAULTS {
        let app = scripted(move |run| async move {
            if run == 0 { Ok(methods(&["a"])) } else { misbehave(fault).await }
        })
        .await;
        assert!(app.server.catalog().reload().await.unwrap().is_empty());
        assert_mentions(app.diagnostics().concat(), &["family_source_stale", cause]);
        assert_eq!(app.text("a", "{}").await, "key-of-a {}");
    }
}

#[tokio::test]
async fn a_family_without_members_never_shows_its_dispatcher() {
    let app = Table::default().serve().await;
    assert_eq!(app.tool_names(), [""; 0]);
    assert_mentions(app.diagnostics().concat(), &["family_without_members: `dispatch`"]);
}

#[tokio::test]
async fn a_new_collision_refuses_the_reload_and_one_known_at_start_does_not() {
    echo!(early());
    echo!(late());
    let table = Table::new(methods(&["a", "early"]));
    let app = App::built(table.behind(dispatcher().merge(posts!(early, late)))).await;
    let catalog = app.server.catalog();

    table.set(methods(&["b", "early", "late"]));
    assert_mentions(catalog.reload().await.unwrap_err(), &["name_collision: `late`"]);
    assert_eq!(
        (catalog.generation(), app.tool_names()),
        (1, ["a", "early", "late"].map(String::from).into())
    );
    table.set(methods(&["b", "early"]));
    assert_eq!(catalog.reload().await.unwrap().added, ["b"]);
}

#[tokio::test(start_paused = true)]
async fn reloads_run_one_at_a_time_and_to_their_end() {
    let running = Arc::new(AtomicUsize::new(0));
    let app = scripted(move |run| {
        let running = running.clone();
        async move {
            assert_eq!(running.fetch_add(1, SeqCst), 0);
            // An earlier run is slower, and would overwrite a later one if they overlapped.
            sleep(Duration::from_secs(9 - run as u64)).await;
            running.fetch_sub(1, SeqCst);
            Ok(methods(&[&format!("run{run}")]))
        }
    })
    .await;
    let catalog = app.server.catalog();
    tokio::time::timeout(Duration::from_secs(1), catalog.reload()).await.unwrap_err();
    futures_util::future::try_join_all((0..3).map(|_| catalog.reload())).await.unwrap();
    assert_eq!(
        (catalog.generation(), app.tool_names(), app.diagnostics()),
        (5, vec!["run4".to_owned()], vec![])
    );
}

#[tokio::test(start_paused = true)]
async fn sources_run_together_and_once_however_many_families_share_them() {
    /// Dispatches too.
    #[sezzlee::tool]
    #[sezzlee::family("key", source = "methods", prefix = "v2_")]
    async fn second_version(Path(key): Path<String>) -> String {
        format!("v2 {key}")
    }

    /// Dispatches something else.
    #[sezzlee::tool]
    #[sezzlee::family("key", source = "reports")]
    async fn reports(Path(_key): Path<String>) {}

    // Each source answers only once the other has started.
    let (runs, both) = (Arc::new(AtomicUsize::new(0)), Arc::new(tokio::sync::Barrier::new(2)));
    let source = |name: &'static str| {
        let (runs, both) = (runs.clone(), both.clone());
        move || {
            runs.fetch_add(1, SeqCst);
            let both = both.clone();
            async move { Ok::<_, BoxError>((both.wait().await, methods(&[name])).1) }
        }
    };
    let router = dispatcher()
        .route("/v2/{key}", post(second_version))
        .route("/reports/{key}", post(reports));
    let app = App::built(
        builder(router).family_source("methods", source("a")).family_source("reports", source("b")),
    )
    .await;
    assert_eq!(app.tool_names(), ["a", "b", "v2_a"]);
    assert_eq!((app.text("v2_a", "{}").await.as_str(), runs.load(SeqCst)), ("v2 key-of-a", 2));
}

#[tokio::test]
async fn a_call_in_flight_outlives_the_reload_that_removes_its_tool() {
    /// Waits to be released.
    #[sezzlee::tool]
    #[sezzlee::family("key", source = "methods")]
    async fn held(State(release): State<Arc<Notify>>, Path(key): Path<String>) -> String {
        release.notified().await;
        key
    }

    let (table, release) = (Table::new(methods(&["a"])), Arc::new(Notify::new()));
    let app = App::built(
        table.behind(Router::new().route("/{key}", post(held)).with_state(release.clone())),
    )
    .await;
    let (text, ()) = tokio::join!(app.text("a", "{}"), async {
        table.set([]);
        assert_eq!(app.server.catalog().reload().await.unwrap().removed, ["a"]);
        release.notify_one();
    });
    assert_eq!(text, "key-of-a");
}

#[tokio::test(start_paused = true)]
async fn refresh_every_commits_only_when_members_changed() {
    let table = Table::new(methods(&["a"]));
    let app = App::built(table.builder().refresh_every(Duration::from_secs(60))).await;
    sleep(Duration::from_secs(200)).await;
    assert_eq!(app.server.catalog().generation(), 1);
    table.set(methods(&["a", "b"]));
    sleep(Duration::from_secs(200)).await;
    assert_eq!((app.server.catalog().generation(), app.tool_names().len()), (2, 2));
}
