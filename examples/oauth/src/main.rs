//! A notebook behind OAuth. A client that is given only the URL signs in to read, and asks its user
//! for more when it first writes.
//!
//! `ISSUER` is the authorization server. `RESOURCE` is the public URL of the MCP endpoint, and so
//! the audience of its tokens.
//!
//! ```sh
//! ISSUER=https://login.example.com cargo run -p oauth
//! ```

use std::{collections::HashMap, env, net::Ipv4Addr, sync::Arc};

use axum::{BoxError, Json, extract::State, http::StatusCode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sezzlee::{
    Caller, OAuth, Router, Server,
    routing::{delete, get},
};
use tokio::{net::TcpListener, sync::Mutex};

type Notes = Arc<Mutex<HashMap<String, Vec<Note>>>>;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Note {
    text: String,
}

/// Lists your notes.
#[sezzlee::tool(read_only, scopes("notes:read"))]
async fn list_notes(State(notes): State<Notes>, caller: Caller) -> Json<Vec<Note>> {
    Json(notes.lock().await.get(caller.id()).cloned().unwrap_or_default())
}

/// Adds a note to yours.
#[sezzlee::tool(scopes("notes:write"))]
async fn add_note(
    State(notes): State<Notes>,
    caller: Caller,
    Json(note): Json<Note>,
) -> StatusCode {
    notes.lock().await.entry(caller.id().to_owned()).or_default().push(note);
    StatusCode::CREATED
}

/// Deletes everybody's notes.
#[sezzlee::tool(destructive, tags("admin"), scopes("notes:admin"))]
async fn purge_notes(State(notes): State<Notes>) -> StatusCode {
    notes.lock().await.clear();
    StatusCode::NO_CONTENT
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    tracing_subscriber::fmt().with_writer(std::io::stderr).init();
    let port: u16 = env::var("PORT").map_or(Ok(3000), |port| port.parse())?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    let local = format!("http://{}/mcp", listener.local_addr()?);
    let issuer = env::var("ISSUER").map_err(|_| "set ISSUER")?;
    let resource = env::var("RESOURCE").unwrap_or_else(|_| local.clone());

    let api = Router::new()
        .route("/notes", get(list_notes).post(add_note))
        .route("/admin/notes", delete(purge_notes))
        .with_state(Notes::default());
    let server = Server::builder(api)
        .oauth(OAuth::new(issuer, resource))
        // `add_note` shows to readers too, or no client would learn to ask for its scope.
        .visibility(|tool, caller, _| {
            !tool.has_tag("admin") || caller.is_some_and(|caller| caller.has_scope("notes:admin"))
        })
        .build()
        .await?;

    println!("listening on {local}");
    // Scopes guard tool calls. These routes have no guard of their own, so REST is not served.
    Ok(axum::serve(listener, server.agent_router()).await?)
}
