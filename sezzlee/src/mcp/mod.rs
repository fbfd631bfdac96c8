//! The Model Context Protocol, for a server that offers tools and keeps no session.
//!
//! [`Mcp::answer`] takes the text of a message and gives a [`Reply`]. The transports, HTTP and
//! standard input and output, only carry those.

mod batch;
mod call;
mod definition;
mod headers;
pub(crate) mod http;
mod listing;
mod message;
mod notices;
mod result;
mod revision;
mod search_tools;

use std::sync::Arc;

use axum::http::{HeaderMap, StatusCode};
pub use listing::Listing;
pub(crate) use message::{Answer, Params, Reply};
pub(crate) use search_tools::NAMES as SEARCH_TOOL_NAMES;
use serde_json::json;
use sezzlee_runtime::push_json;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use self::{listing::ListCache, message::Request, revision::Revision, search_tools::SearchTools};
use crate::{
    agent::{Agent, Visit},
    jsonrpc::{self, Error, Id},
};

/// How the server introduces itself.
pub(crate) struct Introduction {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) instructions: Option<String>,
}

pub(crate) struct Mcp {
    pub(crate) agent: Arc<Agent>,
    pub(crate) shutdown: CancellationToken,
    introduction: Introduction,
    /// What every result ends with since revision 2026-07-28.
    stateless_fields: String,
    /// `None` under [`Listing::Direct`].
    search_tools: Option<SearchTools>,
    list: ListCache,
    stream_slots: Arc<Semaphore>,
}

/// What a message came over.
#[derive(Clone, Copy)]
pub(crate) struct Transport<'a> {
    /// The headers that must agree with the message; `None` where there are none.
    pub(crate) headers: Option<&'a HeaderMap>,
    pub(crate) can_stream: bool,
}

impl Transport<'_> {
    fn takes_progress(self) -> bool {
        self.can_stream && self.headers.is_none_or(headers::accepts_events)
    }
}

impl Mcp {
    pub(crate) fn new(agent: Arc<Agent>, introduction: Introduction, listing: Listing) -> Self {
        let server_info = json!({ "name": introduction.name, "version": introduction.version });
        Self {
            stateless_fields: format!(
                r#""resultType":"complete","_meta":{{"io.modelcontextprotocol/serverInfo":{server_info}}}"#
            ),
            search_tools: (listing == Listing::Search).then(SearchTools::new),
            list: ListCache::default(),
            stream_slots: Arc::new(Semaphore::new(
                agent.limits.open_streams.min(Semaphore::MAX_PERMITS),
            )),
            shutdown: CancellationToken::new(),
            introduction,
            agent,
        }
    }

    pub(crate) async fn answer(
        self: &Arc<Self>,
        bytes: &[u8],
        visit: &Visit,
        transport: Transport<'_>,
    ) -> Reply {
        match jsonrpc::text_of(bytes, self.agent.limits.max_nesting()) {
            Ok(text) if text.starts_with('[') => {
                Box::pin(self.answer_batch(text, visit, transport)).await
            }
            Ok(text) => self.answer_one(text, visit, transport).await,
            Err(error) => Answer::error(StatusCode::BAD_REQUEST, Id::UNKNOWN, &error).into(),
        }
    }

    async fn answer_one(
        self: &Arc<Self>,
        text: &str,
        visit: &Visit,
        transport: Transport<'_>,
    ) -> Reply {
        let request = match Request::read(text, transport.headers) {
            Ok(Some(request)) => request,
            Ok(None) => return Reply::Nothing,
            Err((id, error)) => return Answer::error(StatusCode::BAD_REQUEST, id, &error).into(),
        };
        let is_stateless = request.revision.is_stateless();
        match &*request.method {
            "tools/call" => {
                match request.params.progress_token().filter(|_| transport.takes_progress()) {
                    Some(token) => {
                        Box::pin(self.call_with_progress(text, token, visit, transport)).await
                    }
                    None => self.call(&request, visit, transport.headers, None).await.into(),
                }
            }
            "tools/list" => self.list_tools(&request, visit).into(),
            "server/discover" if is_stateless => self.discover(&request).into(),
            "subscriptions/listen" if is_stateless => self.listen(&request, transport),
            "initialize" if !is_stateless => {
                Answer { is_handshake: true, ..self.initialize(&request) }.into()
            }
            "ping" if !is_stateless => self.result(&request, |_| {}).into(),
            method => {
                // To a client of the handshake revisions, 404 would mean that its session is gone.
                let status = if is_stateless { StatusCode::NOT_FOUND } else { StatusCode::OK };
                Answer::error(status, request.id, &Error::method_not_found(method)).into()
            }
        }
    }

    fn initialize(&self, request: &Request<'_>) -> Answer {
        let revision = Revision::for_handshake(request.params.protocol_version.as_deref());
        let server_info =
            json!({ "name": self.introduction.name, "version": self.introduction.version });
        self.result(request, |out| {
            out.extend(
                format!(r#""protocolVersion":"{}","serverInfo":{server_info},"#, revision.as_str())
                    .bytes(),
            );
            self.describe(out);
        })
    }

    fn discover(&self, request: &Request<'_>) -> Answer {
        self.result(request, |out| {
            out.extend(
                format!(
                    r#""supportedVersions":{},{},"#,
                    json!(Revision::ALL.map(Revision::as_str)),
                    self.cache_hints()
                )
                .bytes(),
            );
            self.describe(out);
        })
    }

    fn describe(&self, out: &mut Vec<u8>) {
        out.extend(br#""capabilities":{"tools":{"listChanged":true}}"#);
        let about_search = self.search_tools.as_ref().map(|_| search_tools::INSTRUCTIONS);
        let instructions: Vec<&str> =
            self.introduction.instructions.as_deref().into_iter().chain(about_search).collect();
        if !instructions.is_empty() {
            out.extend(br#","instructions":"#);
            push_json(out, &instructions.join("\n\n"));
        }
    }

    /// A reload can come at any time, so nothing is promised to stay fresh.
    fn cache_hints(&self) -> &'static str {
        if self.agent.access.is_same_for_all() {
            r#""ttlMs":0,"cacheScope":"public""#
        } else {
            r#""ttlMs":0,"cacheScope":"private""#
        }
    }

    /// A response whose result has the fields that `write` adds.
    fn result(&self, request: &Request<'_>, write: impl FnOnce(&mut Vec<u8>)) -> Answer {
        let mut message = self.begin_result(request);
        write(&mut message);
        message.extend(b"}}");
        Answer::ok(message)
    }

    fn begin_result(&self, request: &Request<'_>) -> Vec<u8> {
        let mut message = jsonrpc::begin_result(request.id);
        message.push(b'{');
        if request.revision.is_stateless() {
            message.extend(self.stateless_fields.as_bytes());
            message.push(b',');
        }
        message
    }
}
