//! Watching calls. `Progress` tells the agent how far a slow one has come, and `on_call` gives the
//! operator a record of each, also of those refused before the handler.
//!
//! ```sh
//! cargo run -p topics --bin audit
//! curl -N http://127.0.0.1:3000/mcp -H 'Accept: application/json, text/event-stream' --json '{
//!   "jsonrpc": "2.0", "id": 1, "method": "tools/call",
//!   "params": {"name": "reindex", "arguments": {"shards": 3}, "_meta": {"progressToken": 1}}
//! }'
//! ```

use std::time::Duration;

use axum::Json;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use sezzlee::{BoxError, CallRecord, Caller, Progress, Router, Server, routing::post};

#[derive(Deserialize, JsonSchema)]
struct Job {
    shards: u8,
}

/// Rebuilds the product index, one shard at a time.
#[sezzlee::tool(idempotent)]
async fn reindex(progress: Progress, Json(Job { shards }): Json<Job>) -> String {
    for shard in 1..=shards {
        tokio::time::sleep(Duration::from_millis(100)).await;
        // On a REST request this does nothing.
        progress.report(shard.into(), Some(shards.into()));
    }
    format!("Rebuilt {shards} shards.")
}

/// A record holds no arguments, results or credentials, so it is safe to keep.
fn write_audit_line(call: &CallRecord<'_>) {
    let line = json!({
        "tool": call.tool.name(),
        "caller": call.caller.map(Caller::id),
        "outcome": call.outcome,
        "status": call.status,
        "milliseconds": call.duration.as_millis(),
    });
    println!("{line}");
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let api = Router::new().route("/index/rebuild", post(reindex));
    let server = Server::builder(api).allow_anonymous().on_call(write_audit_line).build().await?;

    let port = std::env::var("PORT").unwrap_or("3000".into());
    let listener = tokio::net::TcpListener::bind(format!("127.0.0.1:{port}")).await?;
    println!("MCP is at http://{}/mcp", listener.local_addr()?);
    Ok(axum::serve(listener, server).await?)
}
