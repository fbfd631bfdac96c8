//! A notebook behind OAuth: one JWT check guards REST and MCP alike.
//!
//! `JWKS_FILE` holds the issuer's public keys, as its `jwks_uri` serves them. `RESOURCE` is the
//! public URL of the MCP endpoint, and so the audience of its tokens.
//!
//! ```sh
//! ISSUER=https://login.example.com JWKS_FILE=jwks.json cargo run -p oauth
//! ```

mod tokens;

use std::{collections::HashMap, env, net::Ipv4Addr, sync::Arc};

use axum::{
    BoxError, Json,
    extract::{Request, State},
    http::{StatusCode, header::WWW_AUTHENTICATE},
    middleware::{Next, from_fn_with_state},
    response::{IntoResponse, Response},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sezzlee::{
    Caller, ResourceMetadata, Router, Server,
    routing::{delete, get, post},
};
use tokio::{net::TcpListener, sync::Mutex};

use self::tokens::{Verifier, has_scope};

const READ: &str = "notes:read";
const WRITE: &str = "notes:write";
const ADMIN: &str = "notes:admin";

type Notes = Arc<Mutex<HashMap<String, Vec<Note>>>>;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Note {
    text: String,
}

/// Lists your notes.
#[sezzlee::tool(read_only)]
async fn list_notes(State(notes): State<Notes>, caller: Caller) -> Json<Vec<Note>> {
    Json(notes.lock().await.get(caller.id()).cloned().unwrap_or_default())
}

/// Adds a note to yours.
#[sezzlee::tool]
async fn add_note(
    State(notes): State<Notes>,
    caller: Caller,
    Json(note): Json<Note>,
) -> StatusCode {
    notes.lock().await.entry(caller.id().to_owned()).or_default().push(note);
    StatusCode::CREATED
}

/// Deletes everybody's notes.
#[sezzlee::tool(destructive, tags("admin"))]
async fn purge_notes(State(notes): State<Notes>) -> StatusCode {
    notes.lock().await.clear();
    StatusCode::NO_CONTENT
}

/// The app's own authorization. On a tool call its challenge reaches the MCP client, which then
/// asks the user for the missing scope.
async fn require_scope(
    State((verifier, scope)): State<(Arc<Verifier>, &'static str)>,
    mut request: Request,
    next: Next,
) -> Response {
    // A tool call brings the caller that `authenticate` has verified.
    let known = request.extensions().get::<Caller>().cloned();
    let Some(caller) = known.or_else(|| verifier.caller(request.headers())) else {
        return (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")]).into_response();
    };
    if !has_scope(&caller, scope) {
        let challenge = format!(r#"Bearer error="insufficient_scope", scope="{scope}""#);
        return (StatusCode::FORBIDDEN, [(WWW_AUTHENTICATE, challenge)]).into_response();
    }
    request.extensions_mut().insert(caller);
    next.run(request).await
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let setting = |name| env::var(name).map_err(|_| format!("set {name}"));
    let port: u16 = env::var("PORT").map_or(Ok(3000), |port| port.parse())?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    let local = format!("http://{}/mcp", listener.local_addr()?);
    let verifier = Arc::new(Verifier {
        issuer: setting("ISSUER")?,
        audience: env::var("RESOURCE").unwrap_or_else(|_| local.clone()),
        keys: serde_json::from_slice(&std::fs::read(setting("JWKS_FILE")?)?)?,
    });

    let needs = |scope| from_fn_with_state((Arc::clone(&verifier), scope), require_scope);
    let api = Router::new()
        .route("/notes", get(list_notes).route_layer(needs(READ)))
        .route("/notes", post(add_note).route_layer(needs(WRITE)))
        .route("/admin/notes", delete(purge_notes).route_layer(needs(ADMIN)))
        .with_state(Notes::default());

    let metadata = ResourceMetadata::new(&verifier.audience, &verifier.issuer).scopes([READ]);
    let server = Server::builder(api)
        .resource_metadata(metadata)
        .authenticate(move |request| std::future::ready(Ok(verifier.caller(&request.headers))))
        // `add_note` shows to readers too, or no client would learn to ask for its scope.
        .visibility(|tool, caller, _| {
            !tool.has_tag("admin") || caller.is_some_and(|caller| has_scope(caller, ADMIN))
        })
        .build()
        .await?;

    println!("listening on {local}");
    Ok(axum::serve(listener, server).await?)
}
