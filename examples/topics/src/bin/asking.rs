//! A person in the loop: a task that they approve, and that then asks them a question of its own.
//! The test client stands in for them, so this runs by itself.
//!
//! ```sh
//! cargo run -p topics --bin asking
//! ```

use std::time::Duration;

use axum::extract::Path;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use sezzlee::{
    Ask, AskError, BoxError, Router, Server,
    routing::post,
    testing::{Answer, Client},
};

#[derive(Deserialize, JsonSchema)]
struct Retention {
    /// For how many days the archive is kept.
    #[schemars(range(min = 1))]
    days: u16,
}

/// Moves a project to the archive, which takes a while.
#[sezzlee::tool(destructive, task, confirm = "Archive {project}?")]
async fn archive(ask: Ask, Path(project): Path<String>) -> Result<String, AskError> {
    // The handler runs again once this is answered, so the work stands below it.
    let Retention { days } = ask.form("retention", "How long should it be kept?").await?;
    tokio::time::sleep(Duration::from_millis(500)).await;
    Ok(format!("{project} is archived for {days} days."))
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let api = Router::new().route("/projects/{project}/archive", post(archive));
    let server = Server::builder(api).allow_anonymous().build().await?;

    let user = Client::new(&server).answering(|question| {
        println!("{}", question.message);
        if question.message.starts_with("Archive") {
            Answer::Approve
        } else {
            Answer::Accept(json!({ "days": 30 }))
        }
    });
    let task = user.start_task("archive", json!({ "project": "apollo" })).await?;
    println!("{}", task.result().await?.text());
    Ok(())
}
