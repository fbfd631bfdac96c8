//! A client that writes prepared bytes, so that the server, not the load, is the bottleneck.

use std::net::SocketAddr;

use serde::Serialize;
use serde_json::{Value, json};
use sezzlee::BoxError;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

pub fn post(path: &str, headers: &str, body: &impl Serialize) -> Vec<u8> {
    let body = json!(body).to_string();
    let head = "Host: localhost\r\nAuthorization: Bearer clerk\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream";
    format!(
        "POST {path} HTTP/1.1\r\n{head}\r\n{headers}Content-Length: {}\r\n\r\n{body}",
        body.len()
    )
    .into_bytes()
}

/// A request of revision 2026-07-28. `capabilities` and `progressToken` go into its `_meta`.
pub fn mcp(method: &str, mut params: Value) -> Vec<u8> {
    let capabilities = params.as_object_mut().and_then(|params| params.remove("capabilities"));
    let capabilities = capabilities.unwrap_or_else(|| json!({}));
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": { "name": "bench", "version": "1" },
        "io.modelcontextprotocol/clientCapabilities": capabilities,
        "progressToken": params.as_object_mut().and_then(|params| params.remove("progressToken")),
    });
    if let Value::Object(meta) = &mut params["_meta"] {
        meta.retain(|_, value| !value.is_null());
    }
    let name = params["name"].as_str().or(params["uri"].as_str());
    let name = name.map(|name| format!("Mcp-Name: {name}\r\n")).unwrap_or_default();
    post(
        "/mcp",
        &format!("MCP-Protocol-Version: 2026-07-28\r\nMcp-Method: {method}\r\n{name}"),
        &json_rpc(method, &params),
    )
}

pub fn call(tool: &str, arguments: &impl Serialize) -> Vec<u8> {
    mcp("tools/call", json!({ "name": tool, "arguments": arguments }))
}

/// The same request from another caller of the soak's server.
pub fn as_caller(name: &str, request: &[u8]) -> Vec<u8> {
    let request = String::from_utf8_lossy(request);
    request.replacen("\r\n", &format!("\r\nX-Caller: {name}\r\n"), 1).into_bytes()
}

pub fn json_rpc(method: &str, params: &Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })
}

/// The JSON in the first text block of a `tools/call` response.
pub fn first_text(response: &Value) -> Value {
    response["result"]["content"][0]["text"]
        .as_str()
        .and_then(|text| serde_json::from_str(text).ok())
        .unwrap_or_default()
}

pub struct Connection {
    stream: TcpStream,
    received: Vec<u8>,
}

impl Connection {
    pub async fn open(address: SocketAddr) -> Result<Self, BoxError> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        Ok(Self { stream, received: Vec::new() })
    }

    /// Opens a notification stream, and waits until the server has acknowledged it.
    pub async fn listening(address: SocketAddr) -> Result<Self, BoxError> {
        let mut connection = Self::open(address).await?;
        connection
            .send(&mcp(
                "subscriptions/listen",
                json!({ "notifications": { "toolsListChanged": true } }),
            ))
            .await?;
        connection.await_text("acknowledged").await?;
        Ok(connection)
    }

    pub async fn send(&mut self, request: &[u8]) -> Result<(), BoxError> {
        Ok(self.stream.write_all(request).await?)
    }

    /// Reads until `text` has come.
    pub async fn await_text(&mut self, text: &str) -> Result<(), BoxError> {
        while !String::from_utf8_lossy(&self.received).contains(text) {
            self.receive().await?;
        }
        self.received = Vec::new();
        Ok(())
    }

    /// Gives the body of a successful response.
    pub async fn exchange(&mut self, request: &[u8]) -> Result<&[u8], BoxError> {
        match self.try_exchange(request).await? {
            (200, body) => Ok(body),
            (status, body) => Err(format!("{status}: {}", String::from_utf8_lossy(body)).into()),
        }
    }

    /// Gives the status and the body.
    pub async fn try_exchange(&mut self, request: &[u8]) -> Result<(u16, &[u8]), BoxError> {
        self.send(request).await?;
        self.received.clear();
        let (status, start, length) = loop {
            self.receive().await?;
            let mut headers = [httparse::EMPTY_HEADER; 16];
            let mut response = httparse::Response::new(&mut headers);
            let httparse::Status::Complete(start) = response.parse(&self.received)? else {
                continue;
            };
            let length = response
                .headers
                .iter()
                .find(|header| header.name.eq_ignore_ascii_case("content-length"));
            match response.code.zip(length) {
                Some((status, length)) => {
                    break (status, start, str::from_utf8(length.value)?.parse::<usize>()?);
                }
                None => return Err(String::from_utf8_lossy(&self.received).into()),
            }
        };
        self.received.reserve(length);
        while self.received.len() < start + length {
            self.receive().await?;
        }
        Ok((status, &self.received[start..]))
    }

    async fn receive(&mut self) -> Result<(), BoxError> {
        self.received.reserve(4096);
        match self.stream.read_buf(&mut self.received).await? {
            0 => Err("the server closed the connection".into()),
            _ => Ok(()),
        }
    }
}
