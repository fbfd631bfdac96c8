//! A server on a loopback port, and a client with which a test can send any request.

use std::{net::SocketAddr, time::Duration};

use reqwest::{Method, RequestBuilder, header::HeaderMap};
use serde_json::{Value, json};
use sezzlee::{Server, ServerBuilder};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

pub const STATELESS: &str = "2026-07-28";
pub const HANDSHAKE: &str = "2025-11-25";
pub const BOTH: [&str; 2] = [STATELESS, HANDSHAKE];

/// Turns a hang into a failure. It is far too long to say anything about speed.
pub async fn soon<T>(work: impl IntoFuture<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(30), work).await.expect("it never happened")
}

pub async fn listener() -> TcpListener {
    TcpListener::bind("127.0.0.1:0").await.unwrap()
}

/// It uses no proxy, loads no root certificates and follows no redirect.
pub fn http_client() -> reqwest::Client {
    let builder = reqwest::Client::builder().no_proxy().tls_certs_only([]);
    builder.redirect(reqwest::redirect::Policy::none()).build().unwrap()
}

/// Serves until the test's runtime ends.
pub async fn serve(builder: ServerBuilder) -> Site {
    let (site, listener) = Site::new(builder).await;
    let service = site.server.clone().into_make_service_with_connect_info::<SocketAddr>();
    tokio::spawn(axum::serve(listener, service).into_future());
    site
}

/// A request with id 1, and with the `_meta` that its revision demands.
pub fn message(revision: &str, method: &str, mut params: Value) -> Value {
    if revision >= STATELESS {
        params["_meta"]["io.modelcontextprotocol/protocolVersion"] = revision.into();
        let capabilities = &mut params["_meta"]["io.modelcontextprotocol/clientCapabilities"];
        if capabilities.is_null() {
            *capabilities = json!({});
        }
    }
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })
}

/// A call in the handshake revision, which demands no MCP header beside it.
pub fn call_message(name: &str, arguments: Value) -> Value {
    message(HANDSHAKE, "tools/call", json!({ "name": name, "arguments": arguments }))
}

pub fn cancellation(request_id: impl Into<Value>) -> Value {
    let params = json!({ "requestId": request_id.into() });
    json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params })
}

pub struct Site {
    pub server: Server,
    pub address: SocketAddr,
    client: reqwest::Client,
}

impl Site {
    /// For a test that serves the listener in a way of its own.
    pub async fn new(builder: ServerBuilder) -> (Self, TcpListener) {
        let listener = listener().await;
        let site = Self {
            server: builder.build().await.unwrap(),
            address: listener.local_addr().unwrap(),
            client: http_client(),
        };
        (site, listener)
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub fn http(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, self.url(path))
    }

    pub fn get(&self, path: &str) -> RequestBuilder {
        self.http(Method::GET, path)
    }

    pub fn post(&self, path: &str, body: impl ToString) -> RequestBuilder {
        self.http(Method::POST, path)
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream")
            .body(body.to_string())
    }

    /// A request with all that its revision demands.
    pub fn mcp(&self, revision: &str, method: &str, params: Value) -> RequestBuilder {
        let name = ["name", "uri", "taskId"]
            .iter()
            .find_map(|field| params[field].as_str())
            .map(str::to_owned);
        let request = self
            .post("/mcp", message(revision, method, params))
            .header("mcp-protocol-version", revision);
        match name {
            _ if revision < STATELESS => request,
            Some(name) => request.header("mcp-method", method).header("mcp-name", name),
            None => request.header("mcp-method", method),
        }
    }

    pub fn call(&self, name: &str, arguments: Value) -> RequestBuilder {
        self.mcp(STATELESS, "tools/call", json!({ "name": name, "arguments": arguments }))
    }

    pub fn greet(&self) -> RequestBuilder {
        self.call("greet", json!({ "name": "you" }))
    }

    pub fn list(&self) -> RequestBuilder {
        self.mcp(STATELESS, "tools/list", json!({}))
    }

    /// The id of a new session of ann's, whose client declares these capabilities.
    pub async fn session(&self, capabilities: Value) -> String {
        let hello = json!({ "protocolVersion": HANDSHAKE, "capabilities": capabilities });
        let answer =
            self.mcp(HANDSHAKE, "initialize", hello).bearer_auth("token-ann").answer().await;
        answer.header("mcp-session-id").unwrap().to_owned()
    }

    /// Asks for change notices as `revision` does.
    pub fn listen(&self, revision: &str) -> RequestBuilder {
        if revision == STATELESS {
            let filter = json!({ "notifications": { "toolsListChanged": true } });
            return self.mcp(revision, "subscriptions/listen", filter);
        }
        self.get("/mcp")
            .header("accept", "text/event-stream")
            .header("mcp-protocol-version", revision)
    }

    /// A connection on which the head of a `POST` has been sent. `headers` ends in a line break.
    pub async fn begin_post(&self, path: &str, headers: &str) -> TcpStream {
        let mut socket = TcpStream::connect(self.address).await.unwrap();
        let head = format!(
            "POST {path} HTTP/1.1\r\nhost: test\r\nconnection: close\r\n\
             content-type: application/json\r\n{headers}\r\n"
        );
        socket.write_all(head.as_bytes()).await.unwrap();
        socket
    }

    /// A connection on which a call has been sent and nothing has been read.
    pub async fn begin_call(&self, name: &str) -> TcpStream {
        let body = message(HANDSHAKE, "tools/call", json!({ "name": name })).to_string();
        let mut socket =
            self.begin_post("/mcp", &format!("content-length: {}\r\n", body.len())).await;
        socket.write_all(body.as_bytes()).await.unwrap();
        socket
    }
}

/// What arrives until the connection ends, be it by a reset.
pub async fn read_all(mut socket: impl AsyncRead + Unpin) -> String {
    let mut bytes = Vec::new();
    _ = soon(socket.read_to_end(&mut bytes)).await;
    String::from_utf8(bytes).unwrap()
}

pub trait Exchange {
    async fn answer(self) -> Answer;
    async fn events(self) -> Events;
}

impl Exchange for RequestBuilder {
    async fn answer(self) -> Answer {
        let response = soon(self.send()).await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let body = soon(response.text()).await.unwrap();
        Answer { status, headers, json: serde_json::from_str(&body).unwrap_or_default(), body }
    }

    async fn events(self) -> Events {
        let response = soon(self.send()).await.unwrap();
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        assert_eq!(response.headers()["x-accel-buffering"], "no");
        Events { response, unread: String::new() }
    }
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
    pub json: Value,
}

impl Answer {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    #[track_caller]
    pub fn result(&self) -> &Value {
        self.json.get("result").unwrap_or_else(|| panic!("no result in {self:?}"))
    }

    #[track_caller]
    pub fn text(&self) -> &str {
        self.result()["content"][0]["text"].as_str().unwrap()
    }

    #[track_caller]
    pub fn text_as_json(&self) -> Value {
        serde_json::from_str(self.text()).unwrap()
    }

    #[track_caller]
    pub fn tool_names(&self) -> Vec<&str> {
        let tools = self.result()["tools"].as_array().unwrap();
        tools.iter().map(|tool| tool["name"].as_str().unwrap()).collect()
    }

    /// The HTTP status and the JSON-RPC code.
    #[track_caller]
    pub fn error(&self) -> (u16, i64) {
        let code = self.json["error"]["code"].as_i64();
        (self.status, code.unwrap_or_else(|| panic!("no error in {self:?}")))
    }
}

pub struct Events {
    response: reqwest::Response,
    unread: String,
}

impl Events {
    /// The next message, or `None` once the server has ended the stream.
    pub async fn next(&mut self) -> Option<Value> {
        loop {
            while let Some(end) = self.unread.find('\n') {
                let line: String = self.unread.drain(..=end).collect();
                if let Some(data) = line.strip_prefix("data:") {
                    return Some(serde_json::from_str(data).unwrap());
                }
            }
            let chunk = soon(self.response.chunk()).await.unwrap()?;
            self.unread.push_str(str::from_utf8(&chunk).unwrap());
        }
    }

    pub async fn rest(mut self) -> Vec<Value> {
        soon(async {
            let mut messages = Vec::new();
            while let Some(message) = self.next().await {
                messages.push(message);
            }
            messages
        })
        .await
    }
}
