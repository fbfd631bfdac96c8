//! `confirm`: nothing runs until a person has approved that very call.

mod binding;
mod older_clients;
mod paths;
mod wording;

use std::collections::BTreeMap;

use axum::{Json, extract::State};
use reqwest::RequestBuilder;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use sezzlee::{Router, ServerBuilder, routing::post};

use crate::{app::App, wire::*};

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code)]
struct Refund {
    order: String,
    cents: Option<u64>,
    notes: Option<BTreeMap<String, Vec<String>>>,
    tenant: String,
}

/// Refunds an order.
#[sezzlee::tool(confirm = "Refund {order}?", skill, fill(tenant = "north"))]
#[sezzlee::tool(confirm, name = "refund_again", title = "Refund", fill(tenant = claim("tenant")))]
async fn refund(State(app): State<App>, Json(_): Json<Refund>) -> &'static str {
    app.note("refunded");
    "refunded"
}

fn router(app: &App) -> Router {
    app.router().merge(Router::new().route("/refund", post(refund)).with_state(app.clone()))
}

fn builder(app: &App) -> ServerBuilder {
    app.guarding(router(app))
}

fn order() -> Value {
    json!({ "order": "A-1", "cents": 500 })
}

/// The parameters of a call by a client that can ask.
fn asking(name: &str, arguments: Value) -> Value {
    let capabilities =
        json!({ "io.modelcontextprotocol/clientCapabilities": { "elicitation": {} } });
    json!({ "name": name, "arguments": arguments, "_meta": capabilities })
}

fn with_answer(mut params: Value, state: &str, answer: Value) -> Value {
    params["inputResponses"] = json!({ "confirm": answer });
    params["requestState"] = state.into();
    params
}

fn approved(params: Value, state: &str) -> Value {
    with_answer(params, state, json!({ "action": "accept", "content": {} }))
}

impl Site {
    fn call_as(&self, caller: &str, params: Value) -> RequestBuilder {
        self.mcp(STATELESS, "tools/call", params).bearer_auth(format!("token-{caller}"))
    }

    /// Makes ann's call, and gives the state of its question.
    async fn question_of(&self, params: Value) -> String {
        let answer = self.call_as("ann", params).answer().await;
        assert_eq!(answer.result()["resultType"], "input_required", "{answer:?}");
        answer.result()["requestState"].as_str().unwrap().to_owned()
    }
}
