//! The bounds on what agents can make the server do, and the means of keeping to them.

mod capacity;
mod contain;
mod deadline;
mod effort;
mod offload;
mod pool;
mod read_body;
mod workers;

use std::time::Duration;

pub use capacity::Capacity;
pub(crate) use contain::contained;
pub use contain::describe_panic;
pub use deadline::within;
pub(crate) use effort::Effort;
pub(crate) use offload::Unfinished;
pub use pool::{Lease, Party, Pool};
pub(crate) use read_body::BodyBuffer;
pub use read_body::{ReadError, discard_body, read_body};

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

/// The bounds on what agents can make the server do.
///
/// ```
/// use sezzlee::{ErrorCode, Limits};
///
/// /// Reads the day's log.
/// #[sezzlee::tool(read_only)]
/// async fn read_log() -> String {
///     "line\n".repeat(2_000)
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// # use sezzlee::routing::*;
/// # let api = sezzlee::Router::new().route("/log", get(read_log));
/// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
/// let limits = Limits { result_text_bytes: 8_000, ..Limits::default() };
/// let server = builder.limits(limits).build().await?;
///
/// # let client = sezzlee::testing::Client::new(&server);
/// let result = client.call("read_log", serde_json::json!({})).await?;
/// assert_eq!(result.error_code(), Some(ErrorCode::ResponseTooLarge));
/// assert!(result.handle().is_some());
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The size of one request to an agent endpoint. 4 MiB by default.
    pub request_bytes: usize,
    /// The time in which a request must be authenticated and its body must arrive. 10 s by
    /// default.
    pub request_timeout: Duration,
    /// How deep arguments may nest. 64 by default; values above 120 count as 120.
    pub nesting: usize,
    /// The size of a text or JSON result; a larger one is stored, and read in pages. 32,000 bytes by
    /// default, about where clients begin to cut. Left at that, A2A keeps to 256 KiB.
    pub result_text_bytes: usize,
    /// The size of an image, audio or other binary result. 4 MiB by default.
    pub result_media_bytes: usize,
    /// How much of a response is read before it is cut off. 16 MiB by default, and never less than
    /// the result limits.
    pub response_read_bytes: usize,
    /// How long a stored result can be read. 15 minutes by default.
    pub result_lifetime: Duration,
    /// How long a person has to answer a question, and so how long an approval is good. 5 minutes by
    /// default.
    pub question_lifetime: Duration,
    /// How many calls of one caller may wait for a person's answer, on each replica. 64 by default,
    /// and 16 times that for the anonymous callers of one address.
    pub pending_questions: usize,
    /// How long the handler of a tool with `task` may run. 1 hour by default.
    pub task_timeout: Duration,
    /// How many tasks may be unfinished at once. 256 by default.
    pub running_tasks: usize,
    /// What the default store, which is in memory, may hold. 128 MiB by default.
    pub store_bytes: usize,
    /// How long the store may take over one request. 5 s by default.
    pub store_timeout: Duration,
    /// The size of an answer that follows progress on an event stream. 1 MiB by default, beyond
    /// which some clients drop the event without a word.
    pub event_bytes: usize,
    /// All the requests, responses and unsent answers that are held at once, apart from those of up
    /// to 16 KiB. 128 MiB by default, and never less than one call at the other limits needs.
    pub bytes_in_flight: usize,
    /// The deadline of a call, its checks and its response body included. 30 s by default.
    pub call_timeout: Duration,
    /// How long a write may run on after its caller has gone. 5 minutes by default.
    pub abandoned_write_timeout: Duration,
    /// How long the body of such a write is read once its handler has answered. 2 s by default.
    pub abandoned_body_timeout: Duration,
    /// How many calls may run at once. 1,024 by default.
    pub calls_in_flight: usize,
    /// How many notification streams may be open at once. 20,000 by default.
    pub open_streams: usize,
    /// How much one caller may hold of the calls, streams, bytes and store that the others leave.
    /// 75 by default; 100 lets one caller take everything.
    pub caller_share_percent: u8,
    /// How many tools keep their compiled validators, besides the annotated functions; any other is
    /// compiled again when it is called. 1,024 by default.
    pub compiled_tools: usize,
    /// The deadline of a family source. 10 s by default.
    pub source_timeout: Duration,
    /// How long a search, a start or a reload waits for the embedder. 2 s by default.
    pub embedder_timeout: Duration,
}

impl Limits {
    /// The nesting limit in force: `serde_json`, and so every handler, stops at 128 levels.
    pub(crate) fn max_nesting(&self) -> usize {
        self.nesting.min(120)
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            request_bytes: 4 * MIB,
            request_timeout: Duration::from_secs(10),
            nesting: 64,
            result_text_bytes: 32_000,
            result_media_bytes: 4 * MIB,
            response_read_bytes: 16 * MIB,
            result_lifetime: Duration::from_secs(15 * 60),
            question_lifetime: Duration::from_secs(5 * 60),
            pending_questions: 64,
            task_timeout: Duration::from_secs(60 * 60),
            running_tasks: 256,
            store_bytes: 128 * MIB,
            store_timeout: Duration::from_secs(5),
            event_bytes: MIB,
            bytes_in_flight: 128 * MIB,
            call_timeout: Duration::from_secs(30),
            abandoned_write_timeout: Duration::from_secs(300),
            abandoned_body_timeout: Duration::from_secs(2),
            calls_in_flight: 1024,
            open_streams: 20_000,
            caller_share_percent: 75,
            compiled_tools: 1024,
            source_timeout: Duration::from_secs(10),
            embedder_timeout: Duration::from_secs(2),
        }
    }
}
