//! What an agent reads of a large result, and what paging through one costs the server.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use axum::{body::Bytes, http::header::CONTENT_TYPE, routing::get};
use serde_json::{Value, json};
use sezzlee::{BoxError, Server, ToolSpec, testing::Client};

const FIELDS: [&str; 5] = ["number", "title", "state", "user.login", "updated_at"];

/// The examples of GitHub's two kinds of issue list.
const EXAMPLES: [&str; 2] = ["issue-items", "issue-with-repo-items"];

pub async fn run(github_document: Option<&Path>) -> Result<(), BoxError> {
    if let Some(path) = github_document {
        let document: Value = serde_json::from_slice(&std::fs::read(path)?)?;
        for name in EXAMPLES {
            let issue = &document["components"]["examples"][name]["value"][0];
            compare(name, issue).await?;
        }
    }
    for megabytes in [1, 4, 16] {
        let rows = (0..megabytes * 25_000).map(|id| json!({ "id": id, "name": "a row of a list" }));
        let whole = Value::from_iter(rows).to_string();
        let client = client_of(&whole, |spec| spec).await?;
        // If each page read the list from its start, the time for each MB would grow with the size.
        for select in [json!({}), json!({ "find": "row", "fields": ["id"] })] {
            let Read { calls, time, .. } = read_all(&client, select.clone()).await?;
            let bytes = whole.len();
            let per_megabyte = time.as_secs_f64() * 1e9 / bytes as f64;
            println!(
                "{bytes} bytes by {select} in {calls} calls: {per_megabyte:.1} ms for each MB"
            );
        }
    }
    Ok(())
}

async fn compare(name: &str, issue: &Value) -> Result<(), BoxError> {
    if !issue.is_object() {
        return Err(format!("the document has no example `{name}`").into());
    }
    let numbered = |number: u32| {
        let mut issue = issue.clone();
        issue["number"] = (1300 + number).into();
        issue
    };
    let whole = Value::from_iter((0..100).map(numbered)).to_string();
    let selected =
        read_all(&client_of(&whole, |spec| spec).await?, json!({ "fields": FIELDS })).await?;
    let showing =
        |spec: ToolSpec| FIELDS.into_iter().fold(spec.unchecked_names(true), ToolSpec::show_output);
    let shown = read_all(&client_of(&whole, showing).await?, json!({})).await?;
    if selected.items.len() != 100 || selected.items != shown.items {
        return Err("`select` and `show_output` disagree".into());
    }
    println!("{name}: 100 issues are {} bytes", whole.len());
    for (way, read) in [("select", selected), ("show_output", shown)] {
        let share = read.bytes as f64 * 100.0 / whole.len() as f64;
        println!(
            "  five fields by {way}: {} bytes in {} calls, {share:.1}%",
            read.bytes, read.calls
        );
    }
    Ok(())
}

async fn client_of(
    body: &str,
    configure: impl FnOnce(ToolSpec) -> ToolSpec,
) -> Result<Client, BoxError> {
    let body = Bytes::from(body.to_owned());
    let list = get(async move || ([(CONTENT_TYPE, "application/json")], body));
    let spec = ToolSpec::route("GET /list", "list", "Lists.").read_only(true);
    let builder = Server::builder(axum::Router::new().route("/list", list)).tool(configure(spec));
    Ok(Client::new(&builder.allow_anonymous().allow_unrouted_tools().build().await?))
}

#[derive(Default)]
struct Read {
    items: Vec<Value>,
    calls: usize,
    /// Of the text of every answer, the first included.
    bytes: usize,
    /// In the calls alone.
    time: Duration,
}

impl Read {
    async fn call(
        &mut self,
        client: &Client,
        tool: &str,
        arguments: Value,
    ) -> Result<Value, BoxError> {
        let started = Instant::now();
        let result = client.call(tool, arguments).await?;
        self.time += started.elapsed();
        (self.calls, self.bytes) = (self.calls + 1, self.bytes + result.text().len());
        Ok(result.json())
    }
}

async fn read_all(client: &Client, mut select: Value) -> Result<Read, BoxError> {
    let mut read = Read::default();
    let first = read.call(client, "list", json!({})).await?;
    if let Value::Array(items) = first {
        return Ok(Read { items, ..read });
    }
    loop {
        let arguments = json!({ "handle": first["handle"], "select": select });
        let mut page = read.call(client, "read_result", arguments).await?;
        let Value::Array(items) = page["body"].take() else {
            return Err(format!("not a page: {page}").into());
        };
        read.items.extend(items);
        select["offset"] = page["nextOffset"].take();
        if select["offset"].is_null() {
            return Ok(read);
        }
    }
}
