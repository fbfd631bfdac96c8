//! Who is let in, and how the others learn what to do.

mod narrowing;
mod rate_limit;
mod scopes;
pub mod shop;

use std::{
    future::{pending, ready},
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    time::Duration,
};

use serde_json::json;
use sezzlee::{Caller, Limits, Listing, ResourceMetadata};

use crate::{
    app::App,
    oauth::{RESOURCE, WELL_KNOWN, metadata, pointer},
    wire::*,
};

fn metadata_with_scope() -> ResourceMetadata {
    metadata(RESOURCE).scopes(["read"])
}

#[tokio::test]
async fn every_kind_of_request_without_a_caller_gets_401_and_rest_does_not() {
    let site = serve(App::new().guarded()).await;
    for request in [
        site.greet(),
        site.list(),
        site.mcp(HANDSHAKE, "initialize", json!({})),
        site.listen(STATELESS),
        site.listen(HANDSHAKE),
        site.post("/mcp", "{broken"),
    ] {
        let answer = request.answer().await;
        assert_eq!(
            (answer.status, answer.header("www-authenticate")),
            (401, Some(r#"Bearer realm="agents""#))
        );
    }
    assert_eq!(site.greet().bearer_auth("token-user").answer().await.text(), "Hello, you!");
    assert_eq!(site.get("/greet/you").answer().await.body, "Hello, you!");
}

#[tokio::test]
async fn a_token_that_expires_between_two_calls_gets_401_with_a_challenge() {
    let is_fresh = AtomicBool::new(true);
    let builder = App::new().guarded().resource_metadata(metadata_with_scope());
    let builder = builder.authenticate(move |_| {
        ready(Ok(is_fresh.swap(false, SeqCst).then(|| Caller::new("user"))))
    });
    let site = serve(builder).await;
    assert_eq!(site.greet().bearer_auth("t").answer().await.text(), "Hello, you!");

    let answer = site.greet().bearer_auth("t").answer().await;
    let challenge = format!(
        r#"Bearer realm="agents", error="invalid_token", scope="read", {}"#,
        pointer("/mcp")
    );
    assert_eq!((answer.status, answer.header("www-authenticate")), (401, Some(&*challenge)));
}

#[tokio::test]
async fn an_oauth_server_that_allows_the_anonymous_still_refuses_a_bad_token() {
    let site =
        serve(App::new().guarded().allow_anonymous().resource_metadata(metadata_with_scope()))
            .await;
    assert_eq!(site.greet().answer().await.status, 200);
    assert_eq!(site.greet().bearer_auth("token-user").answer().await.status, 200);
    assert_eq!(site.greet().bearer_auth("expired").answer().await.status, 401);
}

#[tokio::test]
async fn an_authenticate_that_fails_panics_or_hangs_is_503_even_where_anyone_may_enter() {
    let app = App::new();
    let limits = Limits { request_timeout: Duration::from_millis(20), ..Limits::default() };
    for builder in [
        app.open().authenticate(|_| async { Err("secret detail".into()) }),
        app.open().authenticate(|_| async { panic!("secret detail") }),
        app.open().authenticate(|_| -> std::future::Ready<_> { panic!("secret detail") }),
        app.open().authenticate(|_| pending()).limits(limits),
    ] {
        let answer = serve(builder).await.call("transfer", json!({})).answer().await;
        assert_eq!((answer.error(), answer.header("retry-after")), ((503, -32603), Some("1")));
        assert!(!answer.body.contains("secret"));
        assert!(crate::log::take().contains("`authenticate` failed"));
    }
    assert!(app.steps().is_empty());
}

#[tokio::test]
async fn a_hidden_tool_answers_as_one_that_never_existed() {
    let site = serve(App::new().guarded()).await;
    let call = |name, token| site.call(name, json!({})).bearer_auth(token).answer();
    assert_eq!(call("audit", "token-admin").await.text(), "audited");
    let (hidden, unknown) = (call("audit", "token-user").await, call("tidua", "token-user").await);
    assert_eq!(
        (hidden.status, hidden.body),
        (unknown.status, unknown.body.replace("tidua", "audit"))
    );
    for (token, is_listed) in [("token-admin", true), ("token-user", false)] {
        assert_eq!(
            site.list().bearer_auth(token).answer().await.tool_names().contains(&"audit"),
            is_listed
        );
    }
}

#[tokio::test]
async fn a_visibility_filter_that_panics_hides_the_tool() {
    let builder =
        App::new().open().visibility(|tool, _, _| tool.name() == "greet" || panic!("a bug"));
    assert_eq!(serve(builder).await.list().answer().await.tool_names(), ["greet", "read_result"]);
}

#[tokio::test]
async fn only_a_list_that_anyone_may_see_is_public_to_caches() {
    let app = App::new();
    let signed_in =
        app.builder(app.router()).authenticate(|_| ready(Ok(Some(Caller::new("user")))));
    for (builder, scope) in [
        (app.open(), "public"),
        (app.open().visibility(|_, _, _| true), "private"),
        (signed_in, "private"),
    ] {
        let site = serve(builder).await;
        for method in ["tools/list", "server/discover"] {
            assert_eq!(
                site.mcp(STATELESS, method, json!({})).answer().await.result()["cacheScope"],
                scope
            );
        }
    }
}

#[tokio::test]
async fn the_resource_metadata_is_public_at_both_paths() {
    let site = serve(App::new().guarded().resource_metadata(metadata_with_scope())).await;
    for suffix in ["", "/mcp"] {
        let request = site.get(&format!("{WELL_KNOWN}{suffix}"));
        let answer = request.header("origin", "https://any.example").answer().await;
        let expected = json!({
            "resource": "https://shop.example/mcp",
            "authorization_servers": ["https://login.example"],
            "scopes_supported": ["read"],
            "bearer_methods_supported": ["header"],
        });
        assert_eq!(answer.json, expected);
        assert_eq!(answer.header("access-control-allow-origin"), Some("*"));
    }
}

#[tokio::test]
async fn a_handlers_challenge_is_passed_on_and_points_to_the_metadata() {
    let site =
        serve(App::new().open().resource_metadata(metadata_with_scope()).listing(Listing::Search))
            .await;
    let challenge =
        format!(r#"Bearer error="insufficient_scope", scope="write", {}"#, pointer("/mcp"));
    for status in [401, 403] {
        let arguments = json!({ "status": status });
        let indirect =
            site.call("invoke_tool", json!({ "name": "refuse", "arguments": arguments }));
        for request in [site.call("refuse", arguments), indirect] {
            let answer = request.answer().await;
            assert_eq!(
                (answer.status, answer.header("www-authenticate")),
                (status, Some(&*challenge))
            );
        }
    }
    let other = site.call("refuse", json!({ "status": 409 })).answer().await;
    assert_eq!((other.status, other.header("www-authenticate")), (200, None));
}
