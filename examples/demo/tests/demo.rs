//! The demo's own binary, driven by rmcp's client and over REST.

use std::{process::Stdio, time::Duration};

use agent_client::{Agent, Generation, approval, family};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
    time::{sleep, timeout},
};

const FAMILY_TABLE: &str = r#"step                                   ok    detail
search_tools "courier"                 ok    assign_courier
load_tool assign_courier               ok    {"properties":["orderNumber","courierCode"],"annotations":{"destructiveHint":true}}
invoke_tool assign_courier             ok    {"status":200,"body":{"methodId":"e91b3c7f-0d2a-48e5-b6f4-5a1c9d8e2b07","method":"assign_courier","received":{"orderNumber":"ORD-1001","courierCode":"COURIER-7"}}}
invoke_tool assign_courier + methodId  ok    {"error":"unknown_argument","message":"Unknown argument(s): methodId. Allowed: courierCode, orderNumber.","retryable":false}
search_tools <member key>              ok    0 results
"#;

const APPROVAL_TABLE: &str = r#"step                    ok    detail
place_order             ok    ORD-1004
cancel_order, declined  ok    Cancel order "ORD-1004"? error: "declined"
get_order               ok    status: "open"
cancel_order, approved  ok    Cancel order "ORD-1004"? status: "cancelled"
get_order               ok    status: "cancelled"
"#;

struct Demo {
    url: String,
    _process: Child,
}

impl Demo {
    async fn start() -> Self {
        let mut process = Command::new(env!("CARGO_BIN_EXE_demo"))
            .env("PORT", "0")
            .env_remove("DATABASE_URL")
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(process.stdout.as_mut().unwrap()).lines();
        loop {
            let line = lines.next_line().await.unwrap().expect("the demo says where it listens");
            let address = line.strip_prefix("Listening on ").and_then(|rest| rest.split_once(". "));
            if let Some((url, _)) = address {
                return Self { url: url.to_owned(), _process: process };
            }
        }
    }

    async fn agent(&self, user: &str, generation: Generation) -> Agent {
        Agent::connect(&format!("{}/mcp", self.url), Some(user), generation).await.unwrap()
    }

    async fn post(&self, user: &str, path: &str, body: &Value) -> (u16, String) {
        let request = reqwest::Client::new().post(format!("{}{path}", self.url));
        let response = request.bearer_auth(user).json(body).send().await.unwrap();
        (response.status().as_u16(), response.text().await.unwrap())
    }
}

fn hold_order() -> Value {
    json!({
        "name": "hold_order",
        "description": "Pauses an order until further notice.",
        "bodySchema": { "type": "object", "properties": { "orderNumber": { "type": "string" } } },
    })
}

#[tokio::test]
async fn the_family_scenario_gives_the_documented_answers() {
    let demo = Demo::start().await;
    for generation in [Generation::Stateless, Generation::Handshake] {
        let report = family::run(&demo.agent("alice", generation).await).await;
        assert_eq!(report.to_string(), FAMILY_TABLE, "{generation:?}");
        assert!(report.is_ok());
    }
}

#[tokio::test]
async fn the_approval_scenario_cancels_only_with_a_yes() {
    for generation in [Generation::Stateless, Generation::Handshake] {
        let demo = Demo::start().await;
        let report = approval::run(&demo.agent("alice", generation).await).await;
        assert_eq!(report.to_string(), APPROVAL_TABLE, "{generation:?}");
    }
}

async fn lists_searches_calls_and_hears_of_changes(generation: Generation, revision: &str) {
    let demo = Demo::start().await;
    let mut agent = demo.agent("alice", generation).await;
    assert_eq!(agent.revision().as_deref(), Some(revision));

    let mut listed = agent.listed_tools().await.unwrap();
    listed.sort();
    assert_eq!(
        listed.join(" "),
        "inventory_lookup invoke_read_only_tool invoke_tool list_orders load_tool read_result search_tools"
    );
    assert_eq!(agent.search("cancel an order").await.unwrap()[0], "cancel_order");
    let stock = agent.call("inventory_lookup", json!({ "sku": "KETTLE-1" })).await.unwrap();
    assert_eq!(stock.json()["available"], 42);

    assert!(agent.search("pause").await.unwrap().is_empty());
    if generation == Generation::Handshake {
        // rmcp opens its GET stream in the background and gives no sign when it is open. A change
        // before then would not be announced.
        sleep(Duration::from_millis(300)).await;
    }
    assert_eq!(demo.post("alice", "/admin/methods", &hold_order()).await.0, 201);
    timeout(Duration::from_secs(20), agent.tools_changed()).await.unwrap().unwrap();

    assert_eq!(agent.search("pause").await.unwrap(), ["hold_order"]);
    let receipt = agent.call("hold_order", json!({ "orderNumber": "ORD-1001" })).await.unwrap();
    assert_eq!(receipt.json()["method"], "hold_order");
}

#[tokio::test]
async fn a_stateless_client_lists_searches_calls_and_hears_of_changes() {
    lists_searches_calls_and_hears_of_changes(Generation::Stateless, "2026-07-28").await;
}

#[tokio::test]
async fn a_handshake_client_lists_searches_calls_and_hears_of_changes() {
    lists_searches_calls_and_hears_of_changes(Generation::Handshake, "2025-11-25").await;
}

#[tokio::test]
async fn an_order_reserves_stock_until_its_owner_cancels_it() {
    let demo = Demo::start().await;
    let alice = demo.agent("alice", Generation::Stateless).await;
    let bob = demo.agent("bob", Generation::Stateless).await;
    let call = async |agent: &Agent, tool, arguments: &Value| {
        agent.call(tool, arguments.clone()).await.unwrap().json()
    };
    let kettle = json!({ "sku": "KETTLE-1" });
    let forty_kettles = json!({ "sku": "KETTLE-1", "quantity": 40 });

    let placed = alice.call("place_order", forty_kettles.clone()).await.unwrap();
    assert!(placed.text.contains("/orders/ORD-1004"), "{placed:?}");
    assert_eq!(call(&bob, "inventory_lookup", &kettle).await["available"], 2);
    assert_eq!(call(&bob, "place_order", &forty_kettles).await["error"], "conflict");
    assert_eq!(call(&bob, "list_orders", &kettle).await, json!([]));

    alice.user_approves(true);
    bob.user_approves(true);
    let order = json!({ "orderNumber": "ORD-1004" });
    assert_eq!(call(&bob, "cancel_order", &order).await["error"], "not_found");
    assert_eq!(call(&alice, "cancel_order", &order).await["status"], "cancelled");
    assert_eq!(call(&alice, "cancel_order", &order).await["error"], "conflict");
    assert_eq!(call(&bob, "inventory_lookup", &kettle).await["available"], 42);
}

#[tokio::test]
async fn rest_and_mcp_both_need_a_known_token() {
    let demo = Demo::start().await;
    for path in ["/orders", "/admin/methods", "/mcp", "/a2a"] {
        assert_eq!(demo.post("unknown", path, &json!({})).await.0, 401, "{path}");
    }
    assert_eq!(demo.post("bob", "/admin/methods", &hold_order()).await.0, 403);
}

#[tokio::test]
async fn a_bad_or_colliding_method_is_refused_and_not_stored() {
    const ID: &str = "0b5d7c1e-6a49-4f32-9e80-27c3f1a6d954";
    let demo = Demo::start().await;
    let declares_the_key = json!({ "type": "object", "properties": { "methodId": {} } });
    for (field, value, status, reason) in [
        ("name", json!("assign_courier"), 409, "already named"),
        ("name", json!("get_order"), 409, "already named"),
        ("id", json!("e91b3c7f-0d2a-48e5-b6f4-5a1c9d8e2b07"), 422, "same key"),
        ("name", json!("search_tools"), 422, "publishes this name too"),
        ("name", json!("hold order"), 422, "name"),
        ("description", json!(""), 422, "description"),
        ("bodySchema", json!({ "type": "nonsense" }), 422, "schema"),
        ("bodySchema", declares_the_key, 422, "methodId"),
    ] {
        let mut method = hold_order();
        method["id"] = ID.into();
        method[field] = value;
        let refusal = demo.post("alice", "/admin/methods", &method).await;
        assert!(refusal.0 == status && refusal.1.contains(reason), "{method}: {refusal:?}");

        let dispatched =
            demo.post("alice", &format!("/Rest/InvokeDynamicMethod/{ID}"), &json!({})).await;
        assert_eq!(dispatched.0, 404, "{method} is in the table");
    }
    assert_eq!(demo.post("alice", "/admin/methods", &hold_order()).await.0, 201);
}
