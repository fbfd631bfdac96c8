//! Giving agents less than the REST API has: `hide` takes away an argument, `fill` has the server
//! write one, `hide_output` takes away part of a result, and `visibility` whole tools.
//!
//! ```sh
//! cargo run -p topics --bin subtraction
//! npx @modelcontextprotocol/inspector --cli http://127.0.0.1:3000/mcp \
//!     --header 'Authorization: Bearer bob' --method tools/list
//! ```
//!
//! With the token `alice`, the list has one more tool.

use axum::{
    Json,
    extract::Path,
    http::{HeaderMap, StatusCode, header::AUTHORIZATION},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sezzlee::{BoxError, Caller, Router, Server, routing::post};

#[derive(Deserialize, JsonSchema)]
struct NewTicket {
    subject: String,
    channel: String,
    #[serde(default)]
    skip_queue: bool,
}

#[derive(Serialize, JsonSchema)]
struct Ticket {
    team: String,
    subject: String,
    channel: String,
    internal_queue: &'static str,
}

/// Opens a support ticket.
// An agent sends `subject` and nothing else.
#[sezzlee::tool(
    hide(skip_queue),
    fill(team = claim("team"), channel = "agent"),
    hide_output("internal_queue")
)]
async fn open_ticket(Path(team): Path<String>, Json(new): Json<NewTicket>) -> Json<Ticket> {
    let internal_queue = if new.skip_queue { "on-call" } else { "triage" };
    Json(Ticket { team, subject: new.subject, channel: new.channel, internal_queue })
}

/// Hands a ticket to the engineer on call.
#[sezzlee::tool(tags("lead"))]
async fn escalate_ticket(headers: HeaderMap, Path(id): Path<u64>) -> Result<String, StatusCode> {
    // Hiding a tool does not guard its REST route.
    user(&headers).filter(is_lead).ok_or(StatusCode::FORBIDDEN)?;
    Ok(format!("Ticket {id} is escalated."))
}

fn user(headers: &HeaderMap) -> Option<Caller> {
    let (id, team, role) = match headers.get(AUTHORIZATION)?.as_bytes() {
        b"Bearer alice" => ("alice", "billing", "lead"),
        b"Bearer bob" => ("bob", "shipping", "member"),
        _ => return None,
    };
    Some(Caller::new(id).with_claim("team", team).with_claim("role", role))
}

fn is_lead(caller: &Caller) -> bool {
    caller.claim("role").is_some_and(|role| role == "lead")
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let api = Router::new()
        .route("/teams/{team}/tickets", post(open_ticket))
        .route("/tickets/{id}/escalate", post(escalate_ticket));
    let server = Server::builder(api)
        .authenticate(async |request| Ok(user(&request.headers)))
        .visibility(|tool, caller, _| !tool.has_tag("lead") || caller.is_some_and(is_lead))
        .build()
        .await?;

    let port = std::env::var("PORT").unwrap_or("3000".into());
    let listener = tokio::net::TcpListener::bind(format!("127.0.0.1:{port}")).await?;
    println!("MCP is at http://{}/mcp", listener.local_addr()?);
    Ok(axum::serve(listener, server).await?)
}
