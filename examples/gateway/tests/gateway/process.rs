//! Runs the gateway, and speaks MCP to it.

use std::{
    fs,
    path::PathBuf,
    process::{self, Stdio},
    sync::atomic::{AtomicUsize, Ordering},
};

use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
};

pub const PETS: &str = include_str!("pets.json");

pub struct Setup {
    file: PathBuf,
    command: Command,
}

impl Setup {
    pub fn new(document: impl AsRef<[u8]>, upstream: &str) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name = format!("api-{}-{}", process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let file = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
        fs::write(&file, document).unwrap();

        let mut command = Command::new(env!("CARGO_BIN_EXE_gateway"));
        command.arg("--openapi").arg(&file).args(["--upstream", upstream]);
        command.env("PORT", "0").env_remove("UPSTREAM_CREDENTIAL");
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        Self { file, command }
    }

    pub fn flags(mut self, flags: &[&str]) -> Self {
        self.command.args(flags);
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.command.env(name, value);
        self
    }

    pub async fn start(mut self) -> Gateway {
        let mut process = self.command.spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let Some(line) = lines.next_line().await.unwrap() else {
            panic!("the gateway did not start: {:?}", process.wait_with_output().await);
        };
        Gateway { url: line.strip_prefix("listening on ").unwrap().to_owned(), process }
    }

    /// Gives what `--list` writes to standard output and standard error.
    pub async fn list(mut self) -> (String, String) {
        let output = self.command.arg("--list").output().await.unwrap();
        assert!(output.status.success(), "{output:?}");
        (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    /// Gives the message with which the gateway refuses to start.
    pub async fn refusal(mut self) -> String {
        let output = self.command.arg("--list").output().await.unwrap();
        // 2 is for a bad command line. A panic would give 101.
        assert!(matches!(output.status.code(), Some(1 | 2)), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    }
}

impl Drop for Setup {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.file);
    }
}

pub struct Gateway {
    pub url: String,
    process: Child,
}

impl Gateway {
    /// Sends a request as an agent with credentials of its own, and gives the whole answer.
    pub async fn send(&self, method: &str, params: Value) -> String {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let message = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let request = client.post(&self.url).json(&message).bearer_auth("agent-token");
        let request = request.header("cookie", "agent=1").header("x-forwarded-for", "192.0.2.1");
        let response = request.header("mcp-protocol-version", "2025-11-25").send().await.unwrap();
        assert_eq!(response.status(), 200);
        response.text().await.unwrap()
    }

    pub async fn tool(&self, name: &str) -> Option<Value> {
        let list: Value = serde_json::from_str(&self.send("tools/list", json!({})).await).unwrap();
        list["result"]["tools"]
            .as_array()
            .unwrap()
            .iter()
            .find(|tool| tool["name"] == name)
            .cloned()
    }

    /// Gives the JSON in the first block of the result.
    pub async fn call(&self, name: &str, arguments: Value) -> Value {
        let answer = self.send("tools/call", json!({ "name": name, "arguments": arguments })).await;
        let answer: Value = serde_json::from_str(&answer).unwrap();
        serde_json::from_str(answer["result"]["content"][0]["text"].as_str().unwrap()).unwrap()
    }

    /// Stops the gateway, and gives its standard error.
    pub async fn log(mut self) -> String {
        self.process.start_kill().unwrap();
        String::from_utf8(self.process.wait_with_output().await.unwrap().stderr).unwrap()
    }
}
