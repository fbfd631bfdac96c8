//! Results that are too large or come too late, and taking parts of them.

mod halves;
mod late;
mod pages;
mod select;
mod shown;
mod store;

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{
    extract::State,
    http::header::CONTENT_TYPE,
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};
use sezzlee::{Router, ServerBuilder, routing::post};

use crate::app::{App, builder};

const LIMIT: usize = 32_000;
const JSON: &str = "application/json";
const TEXT: &str = "text/plain";

/// What the next call is answered with.
#[derive(Clone, Default)]
struct Script(Arc<Mutex<Option<Response>>>);

impl Script {
    fn play(&self) -> Response {
        self.0.lock().unwrap().take().expect("the handler runs once for each script")
    }
}

/// Reads.
#[sezzlee::tool(read_only)]
async fn fetch(State(script): State<Script>) -> Response {
    script.play()
}

/// Reads, without the secrets.
#[sezzlee::tool(read_only, hide_output(secret), unchecked_names)]
async fn fetch_redacted(State(script): State<Script>) -> Response {
    script.play()
}

/// Writes.
#[sezzlee::tool]
async fn change(State(script): State<Script>) -> Response {
    script.play()
}

/// Writes for a minute.
#[sezzlee::tool(hide_output(secret), unchecked_names)]
async fn change_slowly(State(script): State<Script>) -> Response {
    tokio::time::sleep(Duration::from_secs(60)).await;
    script.play()
}

struct Scripted {
    app: App,
    script: Script,
}

impl Scripted {
    async fn new() -> Self {
        Self::with(|builder| builder).await
    }

    async fn with(configure: impl FnOnce(ServerBuilder) -> ServerBuilder) -> Self {
        let script = Script::default();
        let router: Router<Script> = posts!(fetch, fetch_redacted, change);
        let router = router.route("/change_slowly", post(change_slowly));
        let app = App::built(configure(builder(router.with_state(script.clone())))).await;
        Self { app, script }
    }

    fn answer(&self, response: impl IntoResponse) {
        *self.script.0.lock().unwrap() = Some(response.into_response());
    }

    /// The notice of a direct call that is answered with this body.
    async fn notice(&self, tool: &str, media_type: &'static str, body: impl ToString) -> Value {
        self.answer(([(CONTENT_TYPE, media_type)], body.to_string()));
        let result = self.app.call(tool, "{}").await;
        assert!(result.is_error() && result.text().len() <= 4000, "{:.300}", result.text());
        assert_eq!(result.json()["error"], "response_too_large");
        result.json()
    }

    async fn store(&self, media_type: &'static str, body: impl ToString) -> String {
        handle_of(&self.notice("fetch", media_type, body).await)
    }

    async fn read(&self, handle: &str, select: Value) -> Value {
        let result = self.app.client.read_result(handle, select).await.unwrap();
        assert!(result.text().len() <= LIMIT && result.structured().is_none());
        assert_eq!(result.is_error(), result.json().get("error").is_some());
        result.json()
    }

    async fn select(
        &self,
        tool: &str,
        media_type: &'static str,
        body: impl ToString,
        select: Value,
    ) -> Value {
        self.answer(([(CONTENT_TYPE, media_type)], body.to_string()));
        let arguments = json!({ "name": tool, "select": select });
        self.app.call("invoke_tool", &arguments.to_string()).await.json()
    }
}

fn handle_of(answer: &Value) -> String {
    answer["handle"].as_str().unwrap_or_else(|| panic!("no handle in {answer}")).to_owned()
}

fn rows(count: usize) -> Value {
    (0..count).map(|id| json!({ "id": id, "name": format!("row {id}") })).collect()
}
