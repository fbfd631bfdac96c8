//! Each caller has one allowance, for every way of making the server work.

use std::time::Duration;

use serde_json::json;
use sezzlee::{
    Caller, DiagnosticCode, ErrorCode, Listing,
    testing::{Answer, Client},
};

use super::shop::Shop;
use crate::{
    a2a_client::{agent, send},
    wire::*,
};

const HOUR: Duration = Duration::from_secs(3600);

#[tokio::test]
async fn a_caller_beyond_the_limit_is_told_the_wait_and_others_go_on() {
    let shop = Shop::default();
    let site = serve(shop.guarded().rate_limit(2, HOUR)).await;
    let refund = |id: &str| {
        site.call("refund", json!({})).bearer_auth(json!({ "sub": id, "scope": "write pay" }))
    };
    refund("ada").answer().await;
    refund("ada").answer().await;
    let refusal = refund("ada").answer().await.text_as_json();
    assert_eq!((&refusal["error"], &refusal["retryable"]), (&json!("rate_limited"), &json!(true)));
    assert!((1700..=1800).contains(&refusal["retryAfterSeconds"].as_u64().unwrap()), "{refusal}");
    assert_eq!(shop.refunds(), 2);
    refund("bob").answer().await;
    assert_eq!(shop.refunds(), 3);
}

#[tokio::test]
async fn a_search_an_invocation_each_call_of_a_batch_and_a2a_count_and_a_list_does_not() {
    let shop = Shop::default();
    let builder = shop.trusting().listing(Listing::Search).a2a(agent());
    let site = serve(builder.rate_limit(4, HOUR)).await;
    site.list().answer().await;
    site.call("search_tools", json!({ "query": "shop" })).answer().await;
    site.call("invoke_tool", json!({ "name": "refund" })).answer().await;
    let call = message("2025-03-26", "tools/call", json!({ "name": "refund" }));
    site.post("/mcp", json!([call, call, call])).answer().await;
    assert_eq!(shop.refunds(), 3);

    let over_a2a = send(&site, "refund", json!({})).answer().await;
    assert!(over_a2a.header("retry-after").is_some() && shop.refunds() == 3);
    let search = site.call("search_tools", json!({ "query": "shop" })).answer().await;
    assert_eq!(search.text_as_json()["error"], "rate_limited");
    assert!(!site.list().answer().await.tool_names().is_empty());
}

#[tokio::test]
async fn whoever_waits_as_told_is_let_through() {
    // Over a second and not whole, so that a wait which is rounded down is too short.
    let builder = Shop::default().guarded().rate_limit(1, Duration::from_millis(1500));
    let client = Client::new(&builder.build().await.unwrap()).caller(Caller::new("ada"));
    let refusal = soon(async {
        loop {
            let result = client.call("who", json!({})).await.unwrap();
            if result.error_code() == Some(ErrorCode::RateLimited) {
                break result.json();
            }
        }
    })
    .await;
    tokio::time::sleep(Duration::from_secs(refusal["retryAfterSeconds"].as_u64().unwrap())).await;
    assert!(!client.call("who", json!({})).await.unwrap().is_error());
}

#[tokio::test]
async fn a_limit_that_cannot_be_kept_fails_the_build() {
    let limited = |calls, period| Shop::default().guarded().rate_limit(calls, period);
    for builder in [
        limited(0, HOUR),
        limited(1, Duration::ZERO),
        limited(1, Duration::MAX),
        limited(1, HOUR).rate_limit(2, HOUR),
    ] {
        let error = builder.build().await.unwrap_err();
        assert_eq!(error.diagnostics()[0].code(), DiagnosticCode::InvalidSetting);
    }
}

#[tokio::test]
async fn an_approved_call_counts_once_and_made_up_answers_run_out_too() {
    let shop = Shop::default();
    let site = serve(shop.trusting().confirm_when(|_| true).rate_limit(1, HOUR)).await;
    let client = Client::new(&site.server).answering(|_| Answer::Accept(json!({})));
    assert!(!client.call("refund", json!({})).await.unwrap().is_error());
    assert_eq!(shop.refunds(), 1);

    let made_up =
        || site.mcp(STATELESS, "tools/call", json!({ "name": "refund", "requestState": "x" }));
    for _ in 1..16 {
        assert_eq!(made_up().answer().await.json["error"]["data"]["error"], "stale_answer");
    }
    assert_eq!(made_up().answer().await.text_as_json()["error"], "rate_limited");
}
