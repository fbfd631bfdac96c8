//! The outputs that the manual shows. `build.rs` makes a test of each, from these functions.

use std::sync::{Arc, Mutex};

use serde_json::{Value, value::RawValue};
use sezzlee::{
    Caller, Router, Server, ServerBuilder,
    testing::{Answer, Client, Question},
};

macro_rules! route {
    ($($method:ident $path:literal, $handler:expr);*) => {
        sezzlee::Router::new()$(.route($path, sezzlee::routing::$method($handler)))*
    };
}

/// A page shows a part of a program, and so leaves much unused.
#[allow(unused, clippy::all)]
mod pages {
    use super::*;

    include!(concat!(env!("OUT_DIR"), "/outputs.rs"));
}

/// JSON is compared as values. `…` stands for what differs from run to run.
#[track_caller]
fn assert_shows(actual: impl ToString, shown: &str) {
    let actual = actual.to_string();
    let agrees = match (serde_json::from_str(&actual), serde_json::from_str(shown)) {
        (Ok(actual), Ok(shown)) => is_shown_as(&actual, &shown),
        _ => fits(actual.trim(), shown.trim()),
    };
    assert!(agrees, "the manual shows\n{shown}\nand this comes out:\n{actual}");
}

fn is_shown_as(actual: &Value, shown: &Value) -> bool {
    match (actual, shown) {
        (Value::String(actual), Value::String(shown)) => fits(actual, shown),
        (_, Value::String(shown)) => shown == "…",
        (Value::Array(actual), Value::Array(shown)) => {
            actual.len() == shown.len() && actual.iter().zip(shown).all(|(a, b)| is_shown_as(a, b))
        }
        (Value::Object(actual), Value::Object(shown)) => {
            let agrees =
                |(name, shown)| actual.get(name).is_some_and(|own| is_shown_as(own, shown));
            actual.len() == shown.len() && shown.iter().all(agrees)
        }
        _ => actual == shown,
    }
}

fn fits(actual: &str, shown: &str) -> bool {
    let Some((start, rest)) = shown.split_once('…') else { return actual == shown };
    let Some(actual) = actual.strip_prefix(start) else { return false };
    let ends = actual.char_indices().map(|(index, _)| index).chain([actual.len()]);
    ends.into_iter().any(|index| fits(&actual[index..], rest))
}

/// A router, or a builder that a page has set up.
trait Subject {
    fn builder(self) -> ServerBuilder;
}

impl Subject for Router {
    fn builder(self) -> ServerBuilder {
        Server::builder(self).allow_anonymous()
    }
}

impl Subject for ServerBuilder {
    fn builder(self) -> ServerBuilder {
        self
    }
}

async fn server(subject: impl Subject) -> Server {
    subject.builder().allow_unrouted_tools().build().await.unwrap()
}

async fn client(subject: impl Subject) -> Client {
    Client::new(&server(subject).await).caller(Caller::new("alice").with_claim("tenant", "acme"))
}

fn raw(json: &str) -> Box<RawValue> {
    RawValue::from_string(json.into()).unwrap()
}

/// What the user is asked first, and what the model is told when they decline.
async fn declining(subject: impl Subject, tool: &str, arguments: &str) -> (Question, String) {
    let asked = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&asked);
    let user = client(subject).await.answering(move |question| {
        log.lock().unwrap().push(question.clone());
        Answer::Decline
    });
    let result = user.call(tool, raw(arguments)).await.unwrap();
    (asked.lock().unwrap().remove(0), result.text().to_owned())
}

async fn question(subject: impl Subject, tool: &str, arguments: &str) -> String {
    declining(subject, tool, arguments).await.0.message
}

async fn declined(subject: impl Subject, tool: &str, arguments: &str) -> String {
    declining(subject, tool, arguments).await.1
}

async fn form(subject: impl Subject, tool: &str) -> Value {
    declining(subject, tool, "{}").await.0.form.unwrap()
}

async fn first_refusal(subject: impl Subject, tool: &str) -> String {
    let client = client(subject).await;
    for _ in 0..1000 {
        let result = client.call(tool, raw("{}")).await.unwrap();
        if result.is_error() {
            return result.text().to_owned();
        }
    }
    panic!("no call was refused")
}

async fn resource(subject: impl Subject, uri: &str) -> Value {
    client(subject).await.read_resource(uri).await.unwrap().into()
}

async fn prompt(subject: impl Subject, name: &str, arguments: &str) -> Value {
    client(subject).await.get_prompt(name, raw(arguments)).await.unwrap().into()
}

async fn task(subject: impl Subject, tool: &str) -> Value {
    let task = client(subject).await.start_task(tool, raw("{}")).await.unwrap();
    task.result().await.unwrap();
    task.get().await.unwrap()
}

async fn call(subject: impl Subject, tool: &str, arguments: &str) -> String {
    client(subject).await.call(tool, raw(arguments)).await.unwrap().text().to_owned()
}

/// One page of a tool's stored result.
async fn page(subject: impl Subject, tool: &str, select: &str) -> String {
    let client = client(subject).await;
    let handle = client.call(tool, raw("{}")).await.unwrap().handle().unwrap();
    client.read_result(&handle, raw(select)).await.unwrap().text().to_owned()
}

async fn definition(subject: impl Subject, tool: &str) -> Value {
    let listed = client(subject).await.list().await.unwrap();
    listed.into_iter().find(|definition| definition["name"] == tool).unwrap()
}

async fn schema(subject: impl Subject, tool: &str) -> Value {
    definition(subject, tool).await["inputSchema"].take()
}

async fn table(subject: impl Subject) -> String {
    server(subject).await.catalog().to_string()
}

async fn build_error(subject: impl Subject) -> String {
    subject.builder().allow_unrouted_tools().build().await.unwrap_err().to_string()
}
