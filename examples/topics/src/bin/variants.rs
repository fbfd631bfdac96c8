//! A family that is known at compile time: one tool for each variant of the body's tagged enum.
//! The server writes the tag.
//!
//! ```sh
//! cargo run -p topics --bin variants
//! npx @modelcontextprotocol/inspector --cli http://127.0.0.1:3000/mcp \
//!     --method tools/call --tool-name refund_payment --tool-arg id=7 cents=250
//! ```

use axum::{Json, extract::Path};
use schemars::JsonSchema;
use serde::Deserialize;
use sezzlee::{BoxError, Router, Server, routing::post};

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Command {
    /// Collects a payment that the customer has authorised.
    Capture,
    /// Sends the receipt of a payment by email.
    SendReceipt { address: String },
    /// Returns part of a payment, or all of it, to the customer.
    Refund { cents: u64 },
}

/// Runs a command on a payment.
#[sezzlee::tool]
#[sezzlee::family(
    "kind",
    variants(capture(idempotent), refund(destructive, name = "refund_payment"))
)]
async fn run_command(Path(id): Path<u64>, Json(command): Json<Command>) -> String {
    match command {
        Command::Capture => format!("Captured payment {id}."),
        Command::SendReceipt { address } => format!("Sent the receipt of {id} to {address}."),
        Command::Refund { cents } => format!("Refunded {cents} cents of payment {id}."),
    }
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let api = Router::new().route("/payments/{id}/commands", post(run_command));
    let server = Server::builder(api).allow_anonymous().build().await?;
    println!("{}", server.catalog());

    let port = std::env::var("PORT").unwrap_or("3000".into());
    let listener = tokio::net::TcpListener::bind(format!("127.0.0.1:{port}")).await?;
    println!("MCP is at http://{}/mcp", listener.local_addr()?);
    Ok(axum::serve(listener, server).await?)
}
