//! The app under test. Its handlers note their steps and wait at a gate that the test opens.

use std::{
    collections::BTreeMap,
    future::ready,
    net::SocketAddr,
    sync::{Arc, Mutex},
};

use axum::{
    BoxError, Json,
    extract::{ConnectInfo, Path, State, connect_info::Connected},
    http::{
        StatusCode,
        header::{AUTHORIZATION, CONTENT_TYPE, WWW_AUTHENTICATE},
        request::Parts,
    },
    response::IntoResponse,
    serve::IncomingStream,
};
use serde_json::{Value, json};
use sezzlee::{
    Caller, Member, Progress, Router, Server, ServerBuilder,
    routing::{get, post},
};
use tokio::{net::TcpListener, sync::watch};

use crate::wire::soon;

#[derive(Clone)]
pub struct App {
    steps: watch::Sender<Vec<&'static str>>,
    gate: watch::Sender<bool>,
    members: Arc<Mutex<Vec<Member>>>,
}

impl App {
    pub fn new() -> Self {
        crate::log::capture();
        Self {
            steps: watch::Sender::default(),
            gate: watch::Sender::default(),
            members: Arc::default(),
        }
    }

    pub fn router(&self) -> Router {
        Router::new()
            .route("/greet/{name}", get(greet))
            .route("/pretty", get(pretty))
            .route("/picture", get(picture))
            .route("/count", get(count))
            .route("/inspect", get(inspect))
            .route("/long-read", get(long_read))
            .route("/transfer", post(transfer))
            .route("/late-transfer", post(late_transfer))
            .route("/refuse/{status}", post(refuse))
            .route("/audit", get(audit))
            .route("/methods/{key}", post(dispatch))
            .with_state(self.clone())
    }

    /// A builder whose access is not configured.
    pub fn builder(&self, router: Router) -> ServerBuilder {
        let members = Arc::clone(&self.members);
        Server::builder(router).allow_unrouted_tools().family_source("methods", move || {
            ready(Ok::<_, BoxError>(members.lock().unwrap().clone()))
        })
    }

    /// Lets anyone in.
    pub fn open(&self) -> ServerBuilder {
        self.builder(self.router()).allow_anonymous()
    }

    /// Takes the tokens `token-<id>`, and shows `audit` to `admin` alone.
    pub fn guarded(&self) -> ServerBuilder {
        self.guarding(self.router())
    }

    /// The same for another router.
    pub fn guarding(&self, router: Router) -> ServerBuilder {
        self.builder(router).authenticate(|request| ready(Ok(bearer(&request)))).visibility(
            |tool, caller, _| {
                !tool.has_tag("admin") || caller.is_some_and(|caller| caller.id() == "admin")
            },
        )
    }

    /// Adds a member, which the next build or reload publishes.
    pub fn add_member(&self, name: &str, schema: Value) {
        self.members.lock().unwrap().push(Member::new(name, name, "Echoes its body.", schema));
    }

    pub fn set_members(&self, members: impl IntoIterator<Item = Member>) {
        *self.members.lock().unwrap() = members.into_iter().collect();
    }

    pub fn open_gate(&self) {
        self.gate.send_replace(true);
    }

    pub fn steps(&self) -> Vec<&'static str> {
        self.steps.borrow().clone()
    }

    pub async fn reached(&self, step: &'static str) {
        soon(self.steps.subscribe().wait_for(|steps| steps.contains(&step))).await.unwrap();
    }

    pub fn note(&self, step: &'static str) {
        self.steps.send_modify(|steps| steps.push(step));
    }

    /// Notes `step` when the guard is dropped.
    pub fn note_on_drop(&self, step: &'static str) -> impl Drop + use<> {
        struct Guard(App, &'static str);
        impl Drop for Guard {
            fn drop(&mut self) {
                self.0.note(self.1);
            }
        }
        Guard(self.clone(), step)
    }

    pub async fn pass_gate(&self) {
        self.gate.subscribe().wait_for(|is_open| *is_open).await.unwrap();
    }
}

fn bearer(request: &Parts) -> Option<Caller> {
    request
        .headers
        .get(AUTHORIZATION)?
        .to_str()
        .ok()?
        .strip_prefix("Bearer token-")
        .map(Caller::new)
}

/// Greets somebody.
#[sezzlee::tool(read_only, skill)]
async fn greet(Path(name): Path<String>) -> String {
    tracing::info!("greeting");
    format!("Hello, {name}!")
}

#[derive(schemars::JsonSchema, serde::Serialize)]
struct Poem {
    text: String,
}

/// Returns JSON that spans several lines.
#[sezzlee::tool(read_only, output = Poem)]
async fn pretty() -> impl IntoResponse {
    let poem = Poem { text: "two\nlines".into() };
    ([(CONTENT_TYPE, "application/json")], serde_json::to_string_pretty(&poem).unwrap())
}

/// Returns an image.
#[sezzlee::tool(read_only, skill)]
async fn picture() -> impl IntoResponse {
    ([(CONTENT_TYPE, "image/png")], b"\x89PNG\xff")
}

/// Reports progress on both sides of the gate, and once backwards.
#[sezzlee::tool(read_only)]
async fn count(State(app): State<App>, progress: Progress) -> &'static str {
    let _ended = app.note_on_drop("count ended");
    progress.report(1.0, Some(2.0));
    app.pass_gate().await;
    progress.report(0.5, Some(2.0));
    progress.report_with_message(2.0, None, "all\nof it");
    "counted"
}

/// A connection's own description, as a TLS listener would give one.
#[derive(Clone)]
pub struct Peer(pub u16);

impl Connected<IncomingStream<'_, TcpListener>> for Peer {
    fn connect_info(stream: IncomingStream<'_, TcpListener>) -> Self {
        Self(stream.remote_addr().port())
    }
}

#[derive(Clone)]
pub struct Tenant(pub &'static str);

/// Tells what reached the handler.
#[sezzlee::tool(read_only, skill)]
async fn inspect(request: Parts) -> Json<Value> {
    let headers: BTreeMap<_, _> = request
        .headers
        .iter()
        .map(|(name, value)| (name.as_str(), value.to_str().unwrap()))
        .collect();
    let extensions = &request.extensions;
    Json(json!({
        "headers": headers,
        "uri": extensions.get::<axum::extract::OriginalUri>().map(|uri| uri.to_string()),
        "address": extensions.get::<ConnectInfo<SocketAddr>>().map(|info| info.0),
        "peer": extensions.get::<ConnectInfo<Peer>>().map(|ConnectInfo(peer)| peer.0),
        "tenant": extensions.get::<Tenant>().map(|tenant| tenant.0),
        "caller": extensions.get::<Caller>().map(Caller::id),
    }))
}

/// Reads until the gate opens.
#[sezzlee::tool(read_only)]
async fn long_read(State(app): State<App>) {
    let _ended = app.note_on_drop("read ended");
    app.note("read began");
    app.pass_gate().await;
    app.note("read finished");
}

/// Writes once on each side of the gate.
#[sezzlee::tool(skill)]
async fn transfer(State(app): State<App>) {
    app.note("debited");
    app.pass_gate().await;
    app.note("credited");
}

/// A transfer whose deadline passes at the gate.
#[sezzlee::tool(timeout_ms = 10)]
async fn late_transfer(app: State<App>) {
    transfer(app).await;
}

/// Answers with a status and a challenge.
#[sezzlee::tool(skill)]
async fn refuse(Path(status): Path<u16>) -> impl IntoResponse {
    let challenge = r#"Bearer error="insufficient_scope", scope="write""#;
    (StatusCode::from_u16(status).unwrap(), [(WWW_AUTHENTICATE, challenge)], "the handler's words")
}

/// Is for administrators.
#[sezzlee::tool(read_only, skill, tags("admin"))]
async fn audit() -> &'static str {
    "audited"
}

/// Returns its body, byte for byte.
#[sezzlee::tool(skill)]
#[sezzlee::family("key", source = "methods")]
async fn dispatch(Path(_key): Path<String>, Json(body): Json<Raw>) -> impl IntoResponse {
    ([(CONTENT_TYPE, "application/json")], body.0.get().to_owned())
}

#[derive(schemars::JsonSchema, serde::Deserialize)]
#[serde(transparent)]
struct Raw(#[schemars(with = "Value")] Box<serde_json::value::RawValue>);
