//! A result as the store holds it: a small record that every read fetches, and the body beside it.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::results::select::Subject;

pub(super) const RECORD: &str = "result";
pub(super) const BODY: &str = "body";

#[derive(Serialize, Deserialize)]
pub(super) struct ResultRecord {
    pub(super) tool: String,
    /// See [`redaction_of`].
    pub(super) redaction: String,
    pub(super) state: ResultState,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ResultState {
    /// A write that is still running.
    Pending,
    /// The error that the write ended in.
    Failed(Box<RawValue>),
    Ready(Ready),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Ready {
    pub(super) form: BodyKind,
    pub(super) bytes: usize,
    /// The status and the headers, if the agent has not been told them.
    pub(super) head: Option<Box<RawValue>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::results) enum BodyKind {
    Json,
    Text,
    /// A JSON array of blocks that fit in one answer.
    Blocks,
}

impl BodyKind {
    pub(in crate::results) fn of(whole: Subject<'_>) -> Self {
        match whole {
            Subject::Json(_) => Self::Json,
            Subject::Text(_) => Self::Text,
        }
    }
}
