//! Tools that run as tasks.

use std::time::Duration;

use axum::{extract::Query, http::StatusCode};
use schemars::JsonSchema;
use serde::Deserialize;
use sezzlee::{
    Ask, AskError, Router,
    routing::{get, post},
};
use tokio::time::sleep;

use crate::questions::Name;

/// Work that comes before a question, which is then put within the task and not before it.
const PREPARATION: Duration = Duration::from_millis(600);

pub fn routes() -> Router {
    Router::new()
        .route("/greet", get(greet))
        .route("/jobs/compute", get(slow_compute))
        .route("/jobs/failing", post(failing_job))
        .route("/jobs/crashing", post(protocol_error_job))
        .route("/jobs/delete", post(confirm_delete))
        .route("/jobs/survey", post(multi_input))
        .route("/jobs/welcome", post(test_tool_with_task))
}

/// Greets somebody, and is never a task.
#[sezzlee::tool(read_only)]
async fn greet(Query(Name { name }): Query<Name>) -> String {
    format!("Hello, {name}!")
}

#[derive(Deserialize, JsonSchema)]
struct Computation {
    seconds: u8,
    label: Option<String>,
}

/// Takes as long as it is told to.
#[sezzlee::tool(read_only, task)]
async fn slow_compute(Query(Computation { seconds, label }): Query<Computation>) -> String {
    sleep(Duration::from_secs(seconds.into())).await;
    format!("Computed {}.", label.as_deref().unwrap_or("it"))
}

/// Fails after a second.
#[sezzlee::tool(task = "required")]
async fn failing_job() -> (StatusCode, &'static str) {
    sleep(Duration::from_secs(1)).await;
    (StatusCode::CONFLICT, "The job failed.")
}

/// Panics.
#[sezzlee::tool(task)]
async fn protocol_error_job() {
    panic!("the job has crashed");
}

#[derive(Deserialize, JsonSchema)]
struct File {
    filename: String,
}

#[derive(Deserialize, JsonSchema)]
struct Consent {
    confirm: bool,
}

/// Looks for a file, and then asks whether to delete it.
#[sezzlee::tool(task)]
async fn confirm_delete(
    ask: Ask,
    Query(File { filename }): Query<File>,
) -> Result<String, AskError> {
    sleep(PREPARATION).await;
    let Consent { confirm } = ask.form("delete", format!("Delete {filename:?}?")).await?;
    Ok(format!("{} {filename}.", if confirm { "Deleted" } else { "Kept" }))
}

/// Works, and then asks two questions at once.
#[sezzlee::tool(task)]
async fn multi_input(ask: Ask) -> Result<String, AskError> {
    sleep(PREPARATION).await;
    let (Name { name }, Consent { confirm }) =
        tokio::try_join!(ask.form("name", "What is your name?"), ask.form("consent", "Go on?"))?;
    Ok(format!("{name} said {confirm}."))
}

/// Asks for a name, and then works.
#[sezzlee::tool(task = "required")]
async fn test_tool_with_task(ask: Ask) -> Result<String, AskError> {
    let Name { name } = ask.form("user_name", "What is your name?").await?;
    sleep(PREPARATION).await;
    Ok(format!("Welcome, {name}!"))
}
