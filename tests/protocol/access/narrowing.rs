//! The endpoint's URL takes tools and bytes away, and never adds any.

use serde_json::json;
use sezzlee::Listing;

use super::shop::{Shop, call_at};
use crate::{
    a2a_client::{CARD, agent, send},
    oauth::{RESOURCE, metadata, pointer},
    wire::*,
};

async fn list(site: &Site, query: &str) -> Answer {
    site.post(&format!("/mcp?{query}"), message(HANDSHAKE, "tools/list", json!({}))).answer().await
}

async fn listed(site: &Site, query: &str) -> String {
    list(site, query).await.tool_names().join(" ").replace("read_result", "*")
}

#[tokio::test]
async fn every_condition_of_the_query_holds_at_once() {
    let site = serve(Shop::default().trusting()).await;
    let (all, reads) = ("invoices orders * refund who", "invoices orders * who");
    for (query, tools) in [
        ("", all),
        ("read_only=false&tenant=a&flags=1&ready=1&mode=readonly", all),
        ("read_only=true", reads),
        ("readonly=1", reads),
        ("read-only=True", reads),
        ("readOnly=true", reads),
        ("READ%5FONLY=true", reads),
        ("?read_only=true", reads),
        ("read_only=true&read_only=false", reads),
        ("readonly=0&read_only=1", reads),
        ("tags=orders", "orders * refund"),
        ("tags=ORDERS,%20billing", "invoices orders * refund"),
        ("tags=orders&tags=billing", "* refund"),
        ("tags[]=orders&read_only=true", "orders *"),
        ("tags=unknown", "*"),
    ] {
        assert_eq!(listed(&site, query).await, tools, "{query}");
    }
}

#[tokio::test]
async fn a_bad_value_or_a_near_miss_is_400_and_names_the_cause() {
    let site = serve(Shop::default().trusting()).await;
    let many_tags = format!("tags=a{}&tags=b", ",a".repeat(63));
    for (query, cause) in [
        ("read_only=yes", "must be true or false"),
        ("read_only", "must be true or false"),
        ("read_only=true&readonly=", "must be true or false"),
        ("tags=", "1 to 64 tags"),
        ("tags=a,,b", "1 to 64 tags"),
        (&many_tags, "1 to 64 tags"),
        ("max_result_bytes=0", "above zero"),
        ("maxResultBytes=8k", "above zero"),
        ("max_result_bytes=-1", "above zero"),
        ("raed_only=true", "Did you mean `read_only`?"),
        ("readony=true", "Did you mean `read_only`?"),
        ("read_only_mode=true", "Did you mean `read_only`?"),
        ("read_only%3Dtrue", "Did you mean `read_only`?"),
        ("a=1&amp;read_only=true", "Did you mean `read_only`?"),
        ("tag=orders", "Did you mean `tags`?"),
        ("tags[0]=orders", "Did you mean `tags`?"),
        ("max_results_bytes=9", "Did you mean `max_result_bytes`?"),
        ("key=1?read_only=true", "Put `&` between"),
        ("tags=orders,read_only=true", "Put `&` between"),
    ] {
        let answer = list(&site, query).await;
        assert_eq!(answer.status, 400, "{query}");
        assert!(answer.body.contains(cause), "{query}: {}", answer.body);
    }
}

#[tokio::test]
async fn what_is_left_out_answers_as_a_hidden_tool_does() {
    let shop = Shop::default();
    let narrowed = serve(shop.trusting().listing(Listing::Search)).await;
    let hiding = shop.trusting().visibility(|tool, _, _| tool.name() != "refund");
    let hiding = serve(hiding.listing(Listing::Search)).await;
    for (tool, arguments) in [
        ("refund", json!({})),
        ("invoke_tool", json!({ "name": "refund" })),
        ("load_tool", json!({ "name": "refund" })),
        ("search_tools", json!({ "query": "shop refund" })),
    ] {
        let left_out = call_at(&narrowed, "/mcp?read_only=true", tool, arguments.clone());
        let hidden = call_at(&hiding, "/mcp", tool, arguments);
        assert_eq!(left_out.answer().await.body, hidden.answer().await.body);
    }
    assert_eq!(shop.refunds(), 0);
}

#[tokio::test]
async fn a_url_shows_nothing_that_the_filter_hides() {
    let site =
        serve(Shop::default().trusting().visibility(|tool, _, _| tool.name() != "refund")).await;
    assert_eq!(listed(&site, "tags=orders&read_only=false").await, "orders *");
}

#[tokio::test]
async fn results_and_their_pages_keep_to_the_least_size_that_is_asked() {
    let site = serve(Shop::default().trusting()).await;
    let small = "/mcp?max_result_bytes=1000&max_result_bytes=90000";
    let notice = call_at(&site, small, "orders", json!({})).answer().await;
    assert!(notice.text().len() <= 1000);
    let read = json!({ "handle": notice.text_as_json()["handle"] });

    let page = call_at(&site, small, "read_result", read.clone()).answer().await;
    assert!(page.text().len() <= 1000 && page.text_as_json()["nextOffset"].is_u64());
    let elsewhere = call_at(&site, "/mcp?tags=billing", "read_result", read).answer().await;
    assert_eq!(elsewhere.text_as_json()["error"], "result_unavailable");
}

#[tokio::test]
async fn a_url_cannot_raise_the_servers_limit() {
    let limits = sezzlee::Limits { result_text_bytes: 2000, ..Default::default() };
    let site = serve(Shop::default().trusting().limits(limits)).await;
    let answer = call_at(&site, "/mcp?max_result_bytes=90000", "orders", json!({})).answer().await;
    assert_eq!(answer.text_as_json()["error"], "response_too_large");
}

#[tokio::test]
async fn a_narrowed_url_is_the_same_resource_and_asks_for_fewer_scopes() {
    let builder = Shop::default().guarded().resource_metadata(metadata(RESOURCE));
    let answer = list(&serve(builder).await, "tags=orders").await;
    let expected = format!(r#"Bearer realm="agents", scope="read", {}"#, pointer("/mcp"));
    assert_eq!(answer.header("www-authenticate"), Some(&*expected));
}

#[tokio::test]
async fn a_narrowed_agent_card_leads_to_an_endpoint_that_is_as_narrow() {
    let shop = Shop::default();
    let site = serve(shop.trusting().a2a(agent())).await;
    let card = site.get(&format!("{CARD}?readOnly=1&tags=orders&key=secret")).answer().await.json;
    assert_eq!(card["skills"].as_array().unwrap().len(), 1);
    let url = card["supportedInterfaces"][0]["url"].as_str().unwrap();
    assert_eq!(url, site.url("/a2a?read_only=true&tags=orders"));

    let (client, request) = send(&site, "refund", json!({})).build_split();
    let mut request = request.unwrap();
    *request.url_mut() = url.parse().unwrap();
    let answer = reqwest::RequestBuilder::from_parts(client, request).answer().await;
    assert!(answer.body.contains("Unknown skill"), "{}", answer.body);
    assert_eq!(shop.refunds(), 0);
}
