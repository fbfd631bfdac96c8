//! A task as the store holds it, and as a client reads it.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sezzlee_runtime::{questions::Inquiry, store::Key};

use crate::jsonrpc::{Error, splice::ObjectWriter};

pub(super) const TASK: &str = "task";
/// Renewed while the task's runner lives. It holds the handler's last report.
pub(super) const PULSE: &str = "task-pulse";
pub(super) const CANCELLATION: &str = "task-cancellation";

const POLL_INTERVAL_MS: u64 = 1000;

#[derive(Serialize, Deserialize)]
pub(super) struct TaskRecord {
    pub(super) tool: String,
    /// What the tool kept out of its results when the task began.
    pub(super) redaction: String,
    /// The endpoint and the fills with which it began.
    pub(super) setting: String,
    pub(super) is_read_only: bool,
    /// Both in milliseconds since 1970.
    pub(super) created_at: u64,
    pub(super) updated_at: u64,
    pub(super) state: TaskState,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum TaskState {
    Working,
    InputRequired(Inquiry),
    /// With its `CallToolResult`.
    Completed(Box<RawValue>),
    Failed(Error),
    Cancelled,
}

impl TaskState {
    pub(super) fn is_final(&self) -> bool {
        !matches!(self, Self::Working | Self::InputRequired(_))
    }

    fn status(&self) -> &'static str {
        match self {
            Self::Working => "working",
            Self::InputRequired(_) => "input_required",
            Self::Completed(_) => "completed",
            Self::Failed(_) => "failed",
            Self::Cancelled => "cancelled",
        }
    }
}

impl TaskRecord {
    /// Writes the fields of a `Task`. It can be read for `lifetime` after its end.
    pub(super) fn write(&self, task: &mut ObjectWriter<'_>, id: Key, lifetime: Duration) {
        let ended_at = if self.state.is_final() { self.updated_at } else { now() };
        let lifetime_ms = u64::try_from(lifetime.as_millis()).unwrap_or(u64::MAX);
        // JavaScript counts exactly only so far.
        let ttl_ms =
            ended_at.saturating_sub(self.created_at).saturating_add(lifetime_ms).min(1 << 52);
        task.value("taskId", &id);
        task.word("status", self.state.status());
        task.text("createdAt", &timestamp(self.created_at));
        task.text("lastUpdatedAt", &timestamp(self.updated_at));
        task.value("ttlMs", &ttl_ms);
        task.value("pollIntervalMs", &POLL_INTERVAL_MS);
    }
}

pub(super) fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

fn timestamp(milliseconds: u64) -> String {
    humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(milliseconds)).to_string()
}
