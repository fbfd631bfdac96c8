//! A tool's scopes hold on every path, and tell a client what to ask for.

use std::future::ready;

use serde_json::{Value, json};
use sezzlee::{Caller, DiagnosticCode, Listing, Member, ServerBuilder};
use tokio::io::AsyncWriteExt;

use super::shop::Shop;
use crate::{
    a2a_client::{CARD, agent, send},
    app::App,
    oauth::{RESOURCE, WELL_KNOWN, metadata, pointer},
    wire::*,
};

fn with_metadata(builder: ServerBuilder) -> ServerBuilder {
    builder.resource_metadata(metadata(RESOURCE))
}

fn step_up(scopes: &str) -> String {
    format!(r#"Bearer error="insufficient_scope", scope="{scopes}", {}"#, pointer("/mcp"))
}

async fn supported_scopes(site: &Site) -> Value {
    site.get(&format!("{WELL_KNOWN}/mcp")).answer().await.json["scopes_supported"].take()
}

fn reader(name: &str, scope: &str) -> Member {
    Member::new(name, name, "Reads.", json!({ "type": "object" })).read_only(true).scopes([scope])
}

#[tokio::test]
async fn a_caller_who_lacks_one_scope_is_told_to_ask_for_all_and_keep_the_rest() {
    let shop = Shop::default();
    let site = serve(with_metadata(shop.guarded()).listing(Listing::Search)).await;
    for request in [
        site.call("refund", json!({})),
        site.mcp(HANDSHAKE, "tools/call", json!({ "name": "refund" })),
        site.call("invoke_tool", json!({ "name": "refund" })),
    ] {
        let answer = request.bearer_auth(json!({ "scope": "read pay" })).answer().await;
        assert_eq!(answer.status, 403);
        assert_eq!(answer.header("www-authenticate"), Some(&*step_up("read pay write")));
        assert_eq!(answer.text_as_json()["error"], "forbidden");
    }
    assert_eq!(shop.refunds(), 0);
}

#[tokio::test]
async fn scopes_are_read_from_either_claim_as_a_text_or_a_list_and_must_match_whole() {
    let site = serve(Shop::default().guarded()).await;
    for (claims, status) in [
        (json!({ "scope": "pay  write" }), 200),
        (json!({ "scope": ["pay", "write"] }), 200),
        (json!({ "scp": "pay write" }), 200),
        (json!({ "scope": "pay", "scp": ["write"] }), 200),
        (json!({ "scope": "pay writer" }), 403),
        (json!({ "scope": "pay WRITE" }), 403),
        (json!({ "scp": ["pay write"] }), 403),
        (json!({ "scope": { "pay": true, "write": true } }), 403),
        (json!({}), 403),
    ] {
        let answer = site.call("refund", json!({})).bearer_auth(&claims).answer().await;
        assert_eq!(answer.status, status, "{claims}");
    }
}

#[tokio::test]
async fn a_callers_scopes_can_neither_add_to_a_challenge_nor_swell_it() {
    let site = serve(with_metadata(Shop::default().guarded())).await;
    let challenge = async |scopes: Value| {
        let request = site.call("orders", json!({})).bearer_auth(json!({ "scp": scopes }));
        request.answer().await.header("www-authenticate").unwrap().to_owned()
    };
    let odd = json!(["a\", x", "b\r\n", "resource_metadata=evil", "offline_access", "fine"]);
    assert_eq!(challenge(odd).await, step_up("fine read"));
    let long = challenge((0..900).map(|number| format!("scope{number}")).collect()).await;
    assert!(long.len() < 2000 && long.contains(r#" read", "#), "{long}");
}

#[tokio::test]
async fn an_anonymous_caller_is_asked_to_sign_in_for_that_tool_alone() {
    let site = serve(with_metadata(Shop::default().guarded()).allow_anonymous()).await;
    assert_eq!(site.call("who", json!({})).answer().await.status, 200);
    let answer = site.call("refund", json!({})).answer().await;
    let expected = format!(r#"Bearer realm="agents", scope="write pay", {}"#, pointer("/mcp"));
    assert_eq!((answer.status, answer.header("www-authenticate")), (401, Some(&*expected)));
}

#[tokio::test]
async fn a_broader_scope_stands_for_all_below_it_and_for_none_above() {
    let builder = (Shop::default().guarded())
        .scope_implies("write", ["read"])
        .scope_implies("owner", ["clerk"])
        .scope_implies("clerk", ["write", "pay"]);
    let site = serve(builder).await;
    for (scope, tool, status) in [
        ("owner", "orders", 200),
        ("owner", "refund", 200),
        ("owner", "invoices", 403),
        ("read pay", "refund", 403),
    ] {
        let request = site.call(tool, json!({})).bearer_auth(json!({ "scope": scope }));
        assert_eq!(request.answer().await.status, status, "{scope} at {tool}");
    }
}

#[tokio::test]
async fn a_batch_is_challenged_only_if_none_of_it_ran() {
    let shop = Shop::default();
    let site = serve(shop.guarded()).await;
    let call = |name| message("2025-03-26", "tools/call", json!({ "name": name }));
    for (first, status) in [("orders", 403), ("who", 200)] {
        let batch = site.post("/mcp", json!([call(first), call("refund")]));
        let answer = batch.bearer_auth("{}").answer().await;
        assert_eq!((answer.status, &answer.json[1]["result"]["isError"]), (status, &json!(true)));
    }
    assert_eq!(shop.refunds(), 0);
}

#[tokio::test]
async fn a2a_demands_scopes_and_names_the_first_on_its_card() {
    let shop = Shop::default();
    let site = serve(with_metadata(shop.guarded()).a2a(agent())).await;
    let refund =
        |scope: &str| send(&site, "refund", json!({})).bearer_auth(json!({ "scope": scope }));
    let answer = refund("read").answer().await;
    let expected = step_up("read write pay").replace("/mcp", "/a2a");
    assert_eq!((answer.status, answer.header("www-authenticate")), (403, Some(&*expected)));
    assert_eq!((refund("write pay").answer().await.status, shop.refunds()), (200, 1));

    let card = site.get(CARD).answer().await.json;
    let scopes = &card["securityRequirements"][1]["schemes"]["issuer1"]["list"];
    assert_eq!(scopes, &json!(["books", "read"]));
}

#[tokio::test]
async fn over_stdio_the_given_callers_scopes_count() {
    for (scopes, refunds) in [(&["write"][..], 0), (&["write", "pay"], 1)] {
        let shop = Shop::default();
        let server = shop.guarded().build().await.unwrap();
        let (mut ours, theirs) = tokio::io::duplex(1 << 16);
        let call = message(STATELESS, "tools/call", json!({ "name": "refund" }));
        ours.write_all(format!("{call}\n").as_bytes()).await.unwrap();
        ours.shutdown().await.unwrap();
        let (input, output) = tokio::io::split(theirs);
        let stdio = server.stdio(Caller::new("desktop").with_scopes(scopes));
        soon(stdio.serve_on(input, output)).await.unwrap();
        let is_refused = read_all(ours).await.contains("needs the scope(s) pay");
        assert_eq!((shop.refunds(), is_refused), (refunds, refunds == 0));
    }
}

#[tokio::test]
async fn a_stored_result_needs_the_scopes_of_its_tool() {
    let site = serve(Shop::default().guarded()).await;
    let reader = json!({ "scope": "read" });
    let call = super::shop::call_at(&site, "/mcp?max_result_bytes=2000", "orders", json!({}));
    let handle = call.bearer_auth(&reader).answer().await.text_as_json()["handle"].take();
    let read = || site.call("read_result", json!({ "handle": handle }));
    let without = read().bearer_auth("{}").answer().await;
    assert_eq!(without.text_as_json()["error"], "result_unavailable");
    assert_eq!(read().bearer_auth(&reader).answer().await.text_as_json()["body"][7], 7);
}

#[tokio::test]
async fn at_first_a_client_asks_only_for_what_the_visible_reads_take() {
    let guarded = || with_metadata(Shop::default().guarded());
    let chosen = metadata(RESOURCE).scopes(["write"]);
    for (builder, scopes) in [
        (guarded(), &["books", "read"][..]),
        (
            guarded().visibility(|tool, caller, _| caller.is_some() || tool.name() != "invoices"),
            &["read"],
        ),
        (guarded().resource_metadata(chosen), &["write"]),
    ] {
        let site = serve(builder).await;
        let expected =
            format!(r#"Bearer realm="agents", scope="{}", {}"#, scopes.join(" "), pointer("/mcp"));
        assert_eq!(site.list().answer().await.header("www-authenticate"), Some(&*expected));
        assert_eq!(supported_scopes(&site).await, json!(scopes));
    }
}

#[tokio::test]
async fn the_metadata_and_the_guard_follow_a_reload() {
    let app = App::new();
    app.set_members([reader("report", "old")]);
    let caller = Caller::new("ada").with_scopes(["old"]);
    let builder = app.builder(app.router()).authenticate(move |_| ready(Ok(Some(caller.clone()))));
    let site = serve(with_metadata(builder)).await;
    for (scope, status) in [("old", 200), ("new", 403)] {
        app.set_members([reader("report", scope)]);
        site.server.catalog().reload().await.unwrap();
        assert_eq!(supported_scopes(&site).await, json!([scope]));
        assert_eq!(site.call("report", json!({})).answer().await.status, status);
    }
}

#[tokio::test]
async fn without_authentication_a_tool_with_scopes_fails_the_build_and_a_member_is_refused() {
    let error = Shop::default().builder().allow_anonymous().build().await.unwrap_err();
    assert_eq!(error.diagnostics()[0].code(), DiagnosticCode::AccessNotConfigured);

    let app = App::new();
    app.set_members([reader("report", "read")]);
    let site = serve(app.open()).await;
    assert!(crate::log::take().contains("authenticates nobody"));
    let answer = site.call("report", json!({})).answer().await;
    assert_eq!((answer.status, &answer.text_as_json()["error"]), (200, &json!("forbidden")));
}
