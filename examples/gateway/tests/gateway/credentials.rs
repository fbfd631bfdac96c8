use std::{io, time::Duration};

use axum::{
    Json,
    body::Body,
    http::{StatusCode, request::Parts},
    response::{IntoResponse, Redirect, Response},
};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::{
    process::{PETS, Setup},
    upstream::Upstream,
};

const SECRET: &str = "s3cret/key+1";
const IN_BASE64: &str = "czNjcmV0L2tleSsxOg==";

fn secured(security: Value, upstream: &str) -> Setup {
    let mut document: Value = serde_json::from_str(PETS).unwrap();
    document["security"] = security;
    document["components"]["securitySchemes"] = json!({
        "basic": { "type": "http", "scheme": "basic" },
        "cookie": { "type": "apiKey", "in": "cookie", "name": "session" },
        "digest": { "type": "http", "scheme": "digest" },
        "header": { "type": "apiKey", "in": "header", "name": "X-Key" },
        "oauth": { "type": "oauth2", "flows": {} },
        "query": { "type": "apiKey", "in": "query", "name": "key" },
    });
    Setup::new(document.to_string(), upstream).env("UPSTREAM_CREDENTIAL", SECRET)
}

async fn sent(setup: Setup, upstream: &Upstream) -> Parts {
    let arguments = json!({ "id": "7", "note": "n", "theme": "dark" });
    setup.start().await.call("get_pet", arguments).await;
    upstream.take_only_request().0
}

#[tokio::test]
async fn without_a_scheme_the_credential_is_a_bearer_token() {
    let upstream = Upstream::start().await;
    let setup = Setup::new(PETS, &upstream.url).env("UPSTREAM_CREDENTIAL", "from-a-file\n");
    assert_eq!(sent(setup, &upstream).await.headers["authorization"], "Bearer from-a-file");
}

#[tokio::test]
async fn the_credential_goes_where_the_document_says() {
    let upstream = Upstream::start().await;
    let cases = [
        ("oauth", "authorization", format!("Bearer {SECRET}")),
        ("basic", "authorization", format!("Basic {IN_BASE64}")),
        ("header", "x-key", SECRET.to_owned()),
        ("cookie", "cookie", format!("theme=dark; session={SECRET}")),
    ];
    for (scheme, name, value) in cases {
        let setup = secured(json!([{}, { scheme: [] }, { "query": [] }]), &upstream.url);
        let head = sent(setup, &upstream).await;
        assert_eq!(head.headers[name], value);
        assert_eq!(head.uri, "/pets/7?note=n");
    }

    let setup = secured(json!([{ "oauth": [] }]), &upstream.url).flags(&["--scheme", "query"]);
    let head = sent(setup, &upstream).await;
    assert_eq!(head.uri, "/pets/7?note=n&key=s3cret%2Fkey%2B1");
    assert!(!head.headers.contains_key("authorization"));
}

#[tokio::test]
async fn a_location_can_be_named_where_the_document_has_no_scheme() {
    let upstream = Upstream::start().await;
    let setup = |location| {
        let setup = Setup::new(PETS, &upstream.url).flags(&["--scheme", location]);
        setup.env("UPSTREAM_CREDENTIAL", "own-key-1")
    };
    assert_eq!(sent(setup("header:X-Key"), &upstream).await.headers["x-key"], "own-key-1");
    // Each takes the place of the argument that has its name.
    assert_eq!(sent(setup("query:note"), &upstream).await.uri, "/pets/7?note=own-key-1");
    assert_eq!(sent(setup("cookie:theme"), &upstream).await.headers["cookie"], "theme=own-key-1");
}

#[tokio::test]
async fn a_credential_that_cannot_be_placed_stops_the_start() {
    let url = Upstream::start().await.url;
    let oauth = || secured(json!([{ "oauth": [] }]), &url);
    let cases = [
        (secured(json!([{ "header": [], "query": [] }]), &url), "with --scheme, from basic, "),
        (secured(json!([{ "digest": [] }]), &url), "`digest` is not a bearer token"),
        (oauth().flags(&["--scheme", "other"]), "no security scheme is `other`"),
        (oauth().env("UPSTREAM_CREDENTIAL", "s3cret"), "under 8 bytes"),
        (oauth().env("UPSTREAM_CREDENTIAL", "s3cret\nsecond line"), "a control character"),
        (Setup::new(PETS, &url).flags(&["--scheme", "oauth"]), "needs UPSTREAM_CREDENTIAL"),
    ];
    for (setup, cause) in cases {
        let message = setup.refusal().await;
        assert!(message.contains(cause) && !message.contains("s3cret"), "{message}");
    }
}

/// Repeats the request, in the way that its path asks for.
fn echo(head: &Parts) -> Response {
    let seen = format!("{} {:?}", head.uri, head.headers);
    match head.uri.path() {
        "/pets/refused" => (StatusCode::UNAUTHORIZED, Json(seen)).into_response(),
        "/pets/broken" => (StatusCode::INTERNAL_SERVER_ERROR, seen).into_response(),
        "/pets/moved" => Redirect::temporary(&format!("/next?key={SECRET}")).into_response(),
        _ => {
            let pieces =
                stream::iter(["before s3c", "ret/k", "ey+1 after"]).then(|piece| async move {
                    tokio::time::sleep(Duration::from_millis(10)).await;
                    Ok::<_, io::Error>(piece)
                });
            ([("content-type", "text/plain")], Body::from_stream(pieces)).into_response()
        }
    }
}

#[tokio::test]
async fn a_credential_that_the_upstream_repeats_reaches_neither_agent_nor_log() {
    let upstream = Upstream::answering(echo).await;
    for scheme in ["oauth", "basic", "query"] {
        let gateway = secured(json!([{ scheme: [] }]), &upstream.url).start().await;
        let mut shown = Vec::new();
        for id in ["split", "refused", "moved"] {
            let params = json!({ "name": "get_pet", "arguments": { "id": id } });
            shown.push(gateway.send("tools/call", params).await);
        }
        assert!(shown[0].contains("before ************ after"), "{}", shown[0]);
        gateway.call("get_pet", json!({ "id": "broken" })).await;
        shown.push(gateway.log().await);

        for text in shown {
            assert!(text.contains("********"), "{text}");
            assert!(!text.contains("s3cret") && !text.contains(IN_BASE64), "{text}");
        }
    }
}

#[tokio::test]
async fn an_upstream_that_hangs_up_is_logged_without_the_credential() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move { drop(listener.accept().await) });

    let gateway = secured(json!([{ "query": [] }]), &url).start().await;
    assert_eq!(gateway.call("export_pets", json!({})).await["error"], "backend_unavailable");
    let log = gateway.log().await;
    assert!(log.contains("client error") && !log.contains("s3cret"), "{log}");
}
