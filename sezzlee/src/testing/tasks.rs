//! Following a task.

use std::time::Duration;

use axum::http::StatusCode;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Client, Error, Named, Speech, ToolResult};

const POLL_PERIOD: Duration = Duration::from_millis(20);

/// A task, as one client sees it.
///
/// ```standalone_crate
/// use serde_json::json;
/// use sezzlee::{Router, Server, routing::post, testing::Client};
///
/// /// Rebuilds the search index, which takes minutes.
/// #[sezzlee::tool(task)]
/// async fn reindex() -> &'static str {
///     "done"
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// let api = Router::new().route("/index", post(reindex));
/// let server = Server::builder(api).allow_anonymous().build().await?;
///
/// let task = Client::new(&server).start_task("reindex", json!({})).await?;
/// assert_eq!(task.result().await?.text(), "done");
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Task {
    client: Client,
    id: String,
}

impl Client {
    /// Calls a tool as a client that follows tasks.
    ///
    /// # Errors
    ///
    /// If no task begins, as for bad arguments. [`Error::body`] is then what the call gave.
    pub async fn start_task(&self, name: &str, arguments: impl Serialize) -> Result<Task, Error> {
        let result = self.run("tools/call", Named { name, arguments }, name, true).await?;
        match result["taskId"].as_str() {
            Some(id) => Ok(self.task(id)),
            None => Err(Error { status: StatusCode::OK, body: result.to_string() }),
        }
    }

    /// The task with this id, whichever client began it.
    pub fn task(&self, id: &str) -> Task {
        Task { client: self.clone(), id: id.to_owned() }
    }
}

impl Task {
    /// Its id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// What `tasks/get` gives now: its `status`, and whatever goes with that.
    ///
    /// # Errors
    ///
    /// If the task is unknown to this caller.
    pub async fn get(&self) -> Result<Value, Error> {
        self.request("tasks/get", json!({ "taskId": self.id })).await
    }

    /// Asks that it stop.
    ///
    /// # Errors
    ///
    /// If the task is unknown to this caller.
    pub async fn cancel(&self) -> Result<(), Error> {
        self.request("tasks/cancel", json!({ "taskId": self.id })).await.map(drop)
    }

    /// Waits for its end, and meanwhile answers its questions as [`Client::answering`] says.
    ///
    /// # Errors
    ///
    /// If it has failed or was cancelled. [`Error::body`] is then its last state.
    pub async fn result(&self) -> Result<ToolResult, Error> {
        loop {
            let mut task = self.get().await?;
            match task["status"].as_str() {
                Some("completed") => return Ok(ToolResult(task["result"].take())),
                Some("working") => tokio::time::sleep(POLL_PERIOD).await,
                Some("input_required") => {
                    let responses = self.client.responses(&task["inputRequests"]);
                    let update = json!({ "taskId": self.id, "inputResponses": responses });
                    self.request("tasks/update", update).await?;
                }
                _ => return Err(Error { status: StatusCode::OK, body: task.to_string() }),
            }
        }
    }

    async fn request(&self, method: &str, params: Value) -> Result<Value, Error> {
        let speech = Speech::Stateless { subject: &self.id, follows_tasks: true };
        self.client.request(method, params, speech).await
    }
}
