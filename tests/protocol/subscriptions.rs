//! Hearing that a resource has changed.

use std::time::Duration;

use axum::{
    extract::{Path, State},
    http::StatusCode,
};
use futures_util::future::join_all;
use serde_json::{Value, json};
use sezzlee::{Caller, Router, ServerBuilder, routing::get, testing::Client};
use tokio::time::timeout;

use crate::{app::App, pipe::Pipe, shared_store::SharedStore, wire::*};

/// A diary, which only its owner can read, and nobody once diaries are burnt.
#[sezzlee::resource("diaries://{owner}/{page}")]
async fn diary(
    State(app): State<App>,
    caller: Caller,
    Path((owner, _)): Path<(String, String)>,
) -> StatusCode {
    let exists = owner == caller.id() && !app.steps().contains(&"burnt");
    app.note("read");
    if exists { StatusCode::OK } else { StatusCode::NOT_FOUND }
}

fn builder(app: &App) -> ServerBuilder {
    app.guarding(Router::new().route("/diaries/{owner}/{page}", get(diary)).with_state(app.clone()))
}

#[tokio::test(start_paused = true)]
async fn a_change_reaches_each_replica_once_and_only_those_who_may_read_it() {
    let (app, store) = (App::new(), SharedStore::default());
    let one = builder(&app).store(store.clone()).build().await.unwrap();
    let other = builder(&app).store(store).build().await.unwrap();
    let subscribe = async |server, caller| {
        Client::new(server)
            .caller(Caller::new(caller))
            .subscribe("diaries://ann/day%201")
            .await
            .unwrap()
    };
    let mut subscribers = [
        subscribe(&one, "ann").await,
        subscribe(&other, "ann").await,
        subscribe(&other, "bob").await,
    ];
    let mut notices = async || {
        let count = async |subscriber: &mut sezzlee::testing::Subscription| {
            let mut count = 0;
            while let Ok(uri) = timeout(Duration::from_secs(100), subscriber.changed()).await {
                assert_eq!(uri.unwrap(), "diaries://ann/day%201");
                count += 1;
            }
            count
        };
        join_all(subscribers.iter_mut().map(count)).await
    };

    one.catalog().resource_changed("diaries://ann/day 2");
    assert_eq!(notices().await, [0, 0, 0]);
    one.catalog().resource_changed("diaries://ann/day 1");
    assert_eq!(notices().await, [1, 1, 0]);
    app.note("burnt");
    other.catalog().resource_changed("diaries://ann/day%201");
    assert_eq!(notices().await, [1, 1, 0], "those who could read it learn that it is gone");
    other.catalog().resource_changed("diaries://ann/day%201");
    assert_eq!(notices().await, [0, 0, 0]);
}

#[tokio::test]
async fn the_acknowledgement_names_what_is_honoured_and_too_many_uris_are_refused() {
    let site = serve(builder(&App::new())).await;
    let listen = |uris: Value| {
        let wanted = json!({ "resourceSubscriptions": uris, "resourcesListChanged": true, "promptsListChanged": true });
        site.mcp(STATELESS, "subscriptions/listen", json!({ "notifications": wanted }))
            .bearer_auth("token-ann")
    };
    let mut events = listen(json!(["diaries://ann/1", "other://1"])).events().await;
    let honoured =
        json!({ "resourceSubscriptions": ["diaries://ann/1"], "resourcesListChanged": true });
    assert_eq!(events.next().await.unwrap()["params"]["notifications"], honoured);
    site.server.catalog().reload().await.unwrap();
    assert_eq!(events.next().await.unwrap()["method"], "notifications/resources/list_changed");
    assert_eq!(listen(json!(vec!["diaries://ann/1"; 65])).answer().await.error(), (200, -32602));
}

#[tokio::test]
async fn an_older_client_subscribes_on_any_replica_and_hears_on_its_own_stream() {
    let (app, store) = (App::new(), SharedStore::default());
    let sites = [
        serve(builder(&app).store(store.clone())).await,
        serve(builder(&app).store(store.clone())).await,
    ];
    let session = sites[0].session(json!({})).await;
    let change = |site: usize, method, page: usize| {
        let request =
            sites[site].mcp(HANDSHAKE, method, json!({ "uri": format!("diaries://ann/{page}") }));
        request.bearer_auth("token-ann").header("mcp-session-id", &session).answer()
    };
    let answers = join_all((0..12).map(|page| change(page % 2, "resources/subscribe", page))).await;
    assert!(answers.iter().all(|answer| *answer.result() == json!({})));
    assert_eq!(
        store.values("subscriptions")[0].matches("diaries://").count(),
        12,
        "none is lost in the race"
    );
    change(1, "resources/unsubscribe", 3).await.result();

    let stream =
        sites[0].listen(HANDSHAKE).bearer_auth("token-ann").header("mcp-session-id", &session);
    let mut events = stream.events().await;
    app.reached("read").await;
    sites[1].server.catalog().resource_changed("diaries://ann/3");
    sites[1].server.catalog().resource_changed("diaries://ann/4");
    assert_eq!(events.next().await.unwrap()["params"], json!({ "uri": "diaries://ann/4" }));

    change(1, "resources/subscribe", 99).await.result();
    sites[1].server.catalog().resource_changed("diaries://ann/99");
    assert_eq!(events.next().await.unwrap()["params"]["uri"], "diaries://ann/99");
}

#[tokio::test]
async fn an_older_client_subscribes_over_stdio() {
    let app = App::new();
    let mut pipe = Pipe::to(builder(&app)).await;
    pipe.send(message(HANDSHAKE, "initialize", json!({}))).await;
    pipe.receive().await;
    pipe.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })).await;
    pipe.send(message(HANDSHAKE, "resources/subscribe", json!({ "uri": "diaries://desktop/1" })))
        .await;
    assert_eq!(pipe.receive().await["result"], json!({}));
    app.reached("read").await;
    pipe.server.catalog().resource_changed("diaries://desktop/1");
    assert_eq!(pipe.receive().await["method"], "notifications/resources/updated");
}

/// The company's books.
#[sezzlee::resource("books://all", scopes("books"))]
async fn books() {}

#[tokio::test]
async fn subscribing_needs_the_scopes_and_counts_once_against_the_rate_limit() {
    let app = App::new();
    let router =
        Router::new().route("/books", get(books)).route("/diaries/{owner}/{page}", get(diary));
    let builder = app.guarding(router.with_state(app.clone()));
    let site = serve(builder.rate_limit(2, Duration::from_secs(3600))).await;
    let listen = |uris: Value| {
        let wanted = json!({ "notifications": { "resourceSubscriptions": uris } });
        site.mcp(STATELESS, "subscriptions/listen", wanted).bearer_auth("token-ann")
    };
    let session = "0123456789abcdef0123456789abcdef";
    let subscribe = site.mcp(HANDSHAKE, "resources/subscribe", json!({ "uri": "books://all" }));
    for request in [
        listen(json!(["diaries://ann/1", "books://all"])),
        subscribe.header("mcp-session-id", session).bearer_auth("token-ann"),
    ] {
        let answer = request.answer().await;
        assert_eq!(answer.status, 403);
        assert!(answer.header("www-authenticate").unwrap().contains(r#"scope="books""#));
    }

    let pages = json!(["diaries://ann/1", "diaries://ann/2", "diaries://ann/3"]);
    for _ in 0..2 {
        listen(pages.clone()).events().await.next().await.unwrap();
    }
    assert_eq!(listen(pages).answer().await.json["error"]["data"]["error"], "rate_limited");
    assert_eq!(app.steps(), ["read"; 6]);
}
