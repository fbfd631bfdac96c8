//! A server on a pair of byte streams, as a desktop client holds it.

use std::io;

use axum::http::{HeaderValue, header::AUTHORIZATION};
use serde_json::{Value, json};
use sezzlee::{Caller, Server, ServerBuilder};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream},
    task::JoinHandle,
};

use crate::wire::{read_all, soon};

pub struct Pipe {
    pub server: Server,
    pub stream: BufReader<DuplexStream>,
    pub serving: JoinHandle<io::Result<()>>,
}

impl Pipe {
    pub async fn to(builder: ServerBuilder) -> Self {
        let server = builder.build().await.unwrap();
        let (ours, theirs) = tokio::io::duplex(1 << 16);
        let (input, output) = tokio::io::split(theirs);
        let stdio = server.stdio(Caller::new("desktop"));
        let stdio = stdio.header(AUTHORIZATION, HeaderValue::from_static("Bearer local"));
        Self {
            server,
            stream: BufReader::new(ours),
            serving: tokio::spawn(stdio.serve_on(input, output)),
        }
    }

    pub async fn send(&mut self, line: impl std::fmt::Display) {
        soon(self.stream.write_all(format!("{line}\n").as_bytes())).await.unwrap();
    }

    pub async fn receive(&mut self) -> Value {
        let mut line = String::new();
        soon(self.stream.read_line(&mut line)).await.unwrap();
        serde_json::from_str(&line).unwrap()
    }

    /// Everything that was sent before has been read once this returns.
    pub async fn ping(&mut self) {
        self.send(json!({ "jsonrpc": "2.0", "id": "ping", "method": "ping" })).await;
        assert_eq!(self.receive().await["id"], "ping");
    }

    /// Ends the input, and gives the messages that were still to come.
    pub async fn close(mut self) -> Vec<Value> {
        self.stream.shutdown().await.unwrap();
        let rest = read_all(self.stream).await;
        soon(self.serving).await.unwrap().unwrap();
        rest.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
