//! A call that succeeded, as a front end gets it.

use axum::http::{HeaderName, HeaderValue};
use serde::{Serialize, Serializer};

use crate::handler::Block;

/// What a handler gave, once it has been checked and redacted.
#[derive(Debug)]
pub struct Success {
    /// The status and the shown headers.
    pub head: Head,
    /// The body.
    pub payload: Payload,
}

/// What an agent is told beside the body.
#[derive(Debug, Serialize)]
pub struct Head {
    /// A 2xx, or 304.
    pub status: u16,
    /// Only those that an agent may see.
    #[serde(flatten)]
    pub headers: ShownHeaders,
    /// The length of the list that `select` took a page of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<usize>,
    /// The response's own, where the result is delivered plainly. It is boxed, because a success is
    /// moved many times and mostly has none.
    #[serde(skip)]
    pub media_type: Option<Box<HeaderValue>>,
}

impl Head {
    pub(super) fn json_len(&self) -> usize {
        if self.headers.is_empty() {
            return r#"{"status":200}"#.len();
        }
        serde_json::to_vec(self).map_or(0, |json| json.len())
    }
}

/// Written as an object, with the names in lower case.
#[derive(Debug, Default)]
pub struct ShownHeaders(pub(super) Vec<(HeaderName, String)>);

impl ShownHeaders {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Serialize for ShownHeaders {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name.as_str(), value)))
    }
}

impl Success {
    /// What to say where a protocol needs content and the payload is empty.
    pub fn without_content(&self) -> String {
        format!("The call succeeded (status {}) and returned no content.", self.head.status)
    }
}

/// A body, by the form in which it reaches an agent.
#[derive(Debug)]
pub enum Payload {
    /// There is none.
    Empty,
    /// Valid JSON, as the handler wrote it.
    Json {
        /// As the handler wrote it, less what is hidden.
        text: String,
        /// Whether it is also sent as structured content.
        structured: Structured,
    },
    /// Any other text.
    Text(String),
    /// Media, or the blocks of a `Content`.
    Blocks(Vec<Block>),
}

/// Whether JSON has passed the tool's output schema, and in which form that schema publishes it.
#[derive(Debug)]
pub enum Structured {
    /// It is sent as text alone.
    No,
    /// It is an object, and is sent as that.
    AsIs,
    /// It is no object, and is sent as the field `result` of one.
    UnderResult,
    /// This JSON, which has the headers, and large integers as strings.
    Rewritten(String),
}
