//! The tools whose schemas the suite dictates, as members of a family.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicBool, Ordering::SeqCst},
};

use axum::{
    Json,
    extract::{Path, State},
    http::StatusCode,
};
use serde_json::{Value, json};
use sezzlee::{Catalog, Member, Tool};

#[derive(Clone, Default)]
pub struct Registry {
    has_extra: Arc<AtomicBool>,
    hides_prompt: Arc<AtomicBool>,
    catalog: Arc<OnceLock<Catalog>>,
}

impl Registry {
    pub fn publish_through(&self, catalog: Catalog) {
        _ = self.catalog.set(catalog);
    }

    pub fn shows(&self, tool: &Tool) -> bool {
        !(tool.has_tag("toggled") && self.hides_prompt.load(SeqCst))
    }

    async fn reload(&self) -> StatusCode {
        match self.catalog.get() {
            Some(catalog) if catalog.reload().await.is_ok() => StatusCode::NO_CONTENT,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }

    pub fn members(&self) -> Vec<Member> {
        let extra = Member::new(3, "toggled_tool", "Comes and goes.", json!({ "type": "object" }));
        let mut members = vec![
            Member::new(1, "json_schema_2020_12_tool", "Takes a contact.", contact_schema()),
            Member::new(2, "test_custom_headers", "Mirrors a region.", mirrored_schema()),
        ];
        members.extend(self.has_extra.load(SeqCst).then_some(extra));
        members
    }
}

/// Returns its body.
#[sezzlee::tool(read_only)]
#[sezzlee::family("key", source = "methods")]
pub async fn echo(Path(_key): Path<u8>, Json(body): Json<Value>) -> Json<Value> {
    Json(body)
}

/// Adds a tool to the list, or takes it away again.
#[sezzlee::tool]
pub async fn test_trigger_tool_change(State(registry): State<Registry>) -> StatusCode {
    registry.has_extra.fetch_not(SeqCst);
    registry.reload().await
}

/// Hides a prompt, or shows it again.
#[sezzlee::tool]
pub async fn test_trigger_prompt_change(State(registry): State<Registry>) -> StatusCode {
    registry.hides_prompt.fetch_not(SeqCst);
    registry.reload().await
}

fn contact_schema() -> Value {
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "$defs": {
            "address": {
                "$anchor": "addressDef",
                "type": "object",
                "properties": { "street": { "type": "string" }, "city": { "type": "string" } },
            },
        },
        "properties": {
            "name": { "type": "string" },
            "address": { "$ref": "#/$defs/address" },
            "contactMethod": { "type": "string", "enum": ["phone", "email"] },
            "phone": { "type": "string" },
            "email": { "type": "string" },
        },
        "allOf": [{ "anyOf": [{ "required": ["phone"] }, { "required": ["email"] }] }],
        "if": { "properties": { "contactMethod": { "const": "phone" } }, "required": ["contactMethod"] },
        "then": { "required": ["phone"] },
        "else": { "required": ["email"] },
        "additionalProperties": false,
    })
}

fn mirrored_schema() -> Value {
    json!({
        "type": "object",
        "properties": { "region": { "type": "string", "x-mcp-header": "Region" } },
        "required": ["region"],
    })
}
