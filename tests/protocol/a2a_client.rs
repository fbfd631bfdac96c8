//! The settings of an A2A agent, and requests to it, written with the official types.

use a2a::{Message, Part, Role};
use reqwest::RequestBuilder;
use serde_json::{Value, json};
use sezzlee::A2a;

use crate::wire::Site;

pub const CARD: &str = "/.well-known/agent-card.json";

pub fn agent() -> A2a {
    A2a::new("shop", "Sells things.")
}

pub fn envelope(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })
}

pub fn rpc(site: &Site, method: &str, params: Value) -> RequestBuilder {
    site.post("/a2a", envelope(method, params)).header(a2a::SVC_PARAM_VERSION, a2a::VERSION)
}

pub fn params(skill: &str, parts: Vec<Part>) -> Value {
    json!({ "message": Message::new(Role::User, parts), "metadata": { "skill": skill } })
}

pub fn send(site: &Site, skill: &str, arguments: Value) -> RequestBuilder {
    rpc(site, "SendMessage", params(skill, vec![Part::data(arguments)]))
}
