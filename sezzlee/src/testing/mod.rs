//! A client for tests, which speaks MCP to a [`Server`] in process, without a socket.
//!
//! ```standalone_crate
//! use serde_json::json;
//! use sezzlee::{Caller, Router, Server, routing::get, testing::Client};
//!
//! /// Says who is calling.
//! #[sezzlee::tool(read_only)]
//! async fn whoami(caller: Caller) -> String {
//!     caller.id().to_owned()
//! }
//!
//! # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
//! let api = Router::new().route("/me", get(whoami));
//! let server = Server::builder(api).authenticate(|_| async { Ok(None) }).build().await?;
//!
//! let alice = Client::new(&server).caller(Caller::new("alice"));
//! assert_eq!(alice.call("whoami", json!({})).await?.text(), "alice");
//! assert_eq!(Client::new(&server).list().await.unwrap_err().status(), 401);
//! # Ok(()) }
//! ```

mod answers;
mod follow;
mod tasks;
mod views;

use axum::{
    body::{Body, to_bytes},
    http::{HeaderValue, Request, StatusCode, header::CONTENT_TYPE},
    response::Response,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Serialize;
use serde_json::{Value, json};
use sezzlee_runtime::{Caller, ErrorCode, support::sample_uri};
use tower::ServiceExt;

use self::answers::Answerer;
pub use self::{
    answers::{Answer, Question},
    tasks::Task,
    views::Subscription,
};
use crate::{
    access::{Authenticated, header::FixedHeaders},
    builtin,
    server::Server,
};

/// An agent, as the server sees one. Every check and layer runs as it would for a real client.
#[derive(Clone, Debug)]
#[must_use]
pub struct Client {
    server: Server,
    path: String,
    caller: Option<Caller>,
    headers: FixedHeaders,
    answerer: Option<Answerer>,
}

impl Client {
    /// A client without credentials.
    pub fn new(server: &Server) -> Self {
        let path = sample_uri(&server.parts.mcp_path).unwrap_or_default().to_string();
        Self {
            server: server.clone(),
            path,
            caller: None,
            headers: FixedHeaders::default(),
            answerer: None,
        }
    }

    /// Acts as `caller`, without asking `authenticate`. The router's own layers still need whatever
    /// [`header`](Self::header) they check.
    pub fn caller(mut self, caller: Caller) -> Self {
        self.caller = Some(caller);
        self
    }

    /// Sends a header with each request. One that is not valid makes each request fail.
    pub fn header(mut self, name: impl AsRef<str>, value: impl AsRef<[u8]>) -> Self {
        self.headers.add(name.as_ref(), value.as_ref());
        self
    }

    /// Sets the path to which requests go, for an endpoint whose path has captures.
    pub fn path(mut self, path: impl Into<String>) -> Self {
        self.path = path.into();
        self
    }

    /// The listed tools, as `tools/list` gives them.
    ///
    /// # Errors
    ///
    /// If the request is refused.
    pub async fn list(&self) -> Result<Vec<Value>, Error> {
        Ok(items(self.request("tools/list", json!({}), Speech::Handshake).await?, "tools"))
    }

    /// The names on the first page that `search_tools` gives, best first.
    ///
    /// # Errors
    ///
    /// If the request or the query is refused, or the server does not use `Listing::Search`.
    pub async fn search(&self, query: &str) -> Result<Vec<String>, Error> {
        let page = self.call("search_tools", json!({ "query": query })).await?.json();
        let results = page["results"]
            .as_array()
            .ok_or_else(|| Error { status: StatusCode::OK, body: page.to_string() })?;
        Ok(results.iter().filter_map(|card| card["name"].as_str()).map(str::to_owned).collect())
    }

    /// Calls a tool. Its own failure is a result, for which [`ToolResult::is_error`] holds.
    ///
    /// # Errors
    ///
    /// If the request is refused, the tool is unknown to this caller, or it answers with a
    /// challenge.
    pub async fn call(&self, name: &str, arguments: impl Serialize) -> Result<ToolResult, Error> {
        self.run("tools/call", Named { name, arguments }, name, false).await.map(ToolResult)
    }

    /// Reads one page of a stored result, as `read_result` gives it. `select` may be `()`.
    ///
    /// # Errors
    ///
    /// If the request is refused.
    pub async fn read_result(
        &self,
        handle: &str,
        select: impl Serialize,
    ) -> Result<ToolResult, Error> {
        #[derive(Serialize)]
        struct ReadResultArguments<'a, S> {
            handle: &'a str,
            select: S,
        }
        self.call(builtin::READ, ReadResultArguments { handle, select }).await
    }

    /// The whole body of a stored result, put together from all its pages. It waits for a write
    /// that is still running.
    ///
    /// # Errors
    ///
    /// If the handle is not good, or is that of a write that failed. [`Error::body`] is then what
    /// an agent would be told.
    ///
    /// ```
    /// /// Lists every serial number.
    /// #[sezzlee::tool(read_only)]
    /// async fn serial_numbers() -> axum::Json<Vec<u32>> {
    ///     axum::Json((0..20_000).collect())
    /// }
    ///
    /// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
    /// # use sezzlee::routing::*;
    /// # let api = sezzlee::Router::new().route("/serials", get(serial_numbers));
    /// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
    /// # let client = sezzlee::testing::Client::new(&builder.build().await?);
    /// let too_large = client.call("serial_numbers", serde_json::json!({})).await?;
    /// let whole = client.follow(&too_large.handle().unwrap()).await?;
    /// assert_eq!(whole[19_999], 19_999);
    /// # Ok(()) }
    /// ```
    pub async fn follow(&self, handle: &str) -> Result<Value, Error> {
        self.read_part(handle, "").await
    }

    async fn request(
        &self,
        method: &str,
        params: impl Serialize,
        speech: Speech<'_>,
    ) -> Result<Value, Error> {
        result_of(self.send(method, params, speech).await?).await
    }

    async fn send(
        &self,
        method: &str,
        params: impl Serialize,
        speech: Speech<'_>,
    ) -> Result<Response, Error> {
        #[derive(Serialize)]
        struct RpcCall<'a, P> {
            jsonrpc: &'static str,
            id: u8,
            method: &'a str,
            params: WithMeta<P>,
        }

        #[derive(Serialize)]
        struct WithMeta<P> {
            #[serde(flatten)]
            own: P,
            #[serde(rename = "_meta", skip_serializing_if = "Option::is_none")]
            meta: Option<Value>,
        }

        let mut headers = self.headers.checked().map_err(Error::unsent)?;
        let mut set = |name: &'static str, value: &str| {
            headers.entry(name).or_insert(value.parse().map_err(Error::unsent)?);
            Ok(())
        };
        let mut meta = None;
        match speech {
            Speech::Handshake => set("mcp-protocol-version", "2025-11-25")?,
            Speech::Stateless { subject, follows_tasks } => {
                set("mcp-protocol-version", STATELESS)?;
                set("mcp-method", method)?;
                set("mcp-name", &format!("=?base64?{}?=", BASE64_STANDARD.encode(subject)))?;
                meta = Some(self.meta(follows_tasks));
            }
        }
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));

        let message =
            RpcCall { jsonrpc: "2.0", id: 1, method, params: WithMeta { own: params, meta } };
        let message = serde_json::to_vec(&message).map_err(Error::unsent)?;
        let mut request =
            Request::post(&self.path).body(Body::from(message)).map_err(Error::unsent)?;
        *request.headers_mut() = headers;
        if let Some(caller) = &self.caller {
            request.extensions_mut().insert(Authenticated(caller.clone()));
        }
        let Ok(response) = self.server.clone().oneshot(request).await;
        Ok(response)
    }

    fn meta(&self, follows_tasks: bool) -> Value {
        let mut capabilities = json!({});
        if self.answerer.is_some() {
            capabilities["elicitation"] = json!({ "form": {}, "url": {} });
        }
        if follows_tasks {
            capabilities["extensions"] = json!({ "io.modelcontextprotocol/tasks": {} });
        }
        json!({
            "io.modelcontextprotocol/protocolVersion": STATELESS,
            "io.modelcontextprotocol/clientCapabilities": capabilities,
        })
    }
}

const STATELESS: &str = "2026-07-28";

/// Which revision a request is written in. The older needs no headers that repeat its arguments.
#[derive(Clone, Copy)]
enum Speech<'a> {
    Handshake,
    Stateless { subject: &'a str, follows_tasks: bool },
}

/// The parameters of a call of a tool or a prompt.
#[derive(Serialize)]
struct Named<'a, A> {
    name: &'a str,
    arguments: A,
}

async fn result_of(response: Response) -> Result<Value, Error> {
    let status = response.status();
    let body = to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
    let mut answer = serde_json::from_slice::<Value>(&body).unwrap_or_default();
    match answer.get_mut("result") {
        Some(result) if status.is_success() => Ok(result.take()),
        _ => Err(Error { status, body: String::from_utf8_lossy(&body).into() }),
    }
}

fn items(mut result: Value, field: &str) -> Vec<Value> {
    result[field].as_array_mut().map(std::mem::take).unwrap_or_default()
}

/// What an agent gets from a call.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolResult(Value);

impl ToolResult {
    /// Whether the call failed.
    pub fn is_error(&self) -> bool {
        self.0["isError"] == true
    }

    /// Why the call failed, if it did.
    pub fn error_code(&self) -> Option<ErrorCode> {
        if !self.is_error() {
            return None;
        }
        self.json()["error"].as_str()?.parse().ok()
    }

    /// The handle of a result that was too large, or of a write that is still running.
    pub fn handle(&self) -> Option<String> {
        if !self.is_error() {
            return None;
        }
        self.json()["handle"].as_str().map(str::to_owned)
    }

    /// The first text block, or `""`.
    pub fn text(&self) -> &str {
        self.content().iter().find_map(|block| block["text"].as_str()).unwrap_or_default()
    }

    /// The first text block as JSON, or `null`.
    pub fn json(&self) -> Value {
        serde_json::from_str(self.text()).unwrap_or_default()
    }

    /// The structured content, if the tool has an output schema.
    pub fn structured(&self) -> Option<&Value> {
        self.0.get("structuredContent")
    }

    /// Every content block.
    pub fn content(&self) -> &[Value] {
        self.0["content"].as_array().map_or(&[], Vec::as_slice)
    }
}

/// A request that got no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the server answered {status}: {body}")]
pub struct Error {
    status: StatusCode,
    body: String,
}

impl Error {
    fn unsent(cause: impl std::fmt::Display) -> Self {
        Self {
            status: StatusCode::BAD_REQUEST,
            body: format!("the request could not be written: {cause}"),
        }
    }

    /// The HTTP status, which is 200 for a JSON-RPC error such as an unknown tool.
    pub fn status(&self) -> StatusCode {
        self.status
    }

    /// The code of the JSON-RPC error, if the body is one.
    pub fn code(&self) -> Option<i64> {
        serde_json::from_str::<Value>(&self.body).ok()?["error"]["code"].as_i64()
    }

    /// The body of the response.
    pub fn body(&self) -> &str {
        &self.body
    }
}
