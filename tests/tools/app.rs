//! A server under test, and the short ways in which tests talk to it.

use std::sync::{Arc, Mutex};

use axum::extract::Path;
use serde_json::{Value, json, value::RawValue};
use sezzlee::{
    BuildError, Caller, Listing, Member, Router, Server, ServerBuilder,
    routing::post,
    testing::{Client, ToolResult},
};

/// Declares a tool that answers with the `Debug` form of what its extractors gave it.
macro_rules! echo {
    ($(#[tool($($key:tt)*)])? $name:ident($($argument:ident: $extractor:ty),* $(,)?)) => {
        /// Shows what it was given.
        #[sezzlee::tool($($($key)*)?)]
        async fn $name($($argument: $extractor),*) -> String {
            let shown: &[String] = &[$(format!("{:?}", $argument.0)),*];
            shown.join(" ")
        }
    };
}

/// Declares input types, whose fields tests read through `Debug` alone.
macro_rules! inputs {
    ($($item:item)*) => {$(
        #[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
        #[allow(dead_code)]
        $item
    )*};
}

/// A router with each handler on `POST /<its name>`.
macro_rules! posts {
    ($($handler:ident),*) => {
        sezzlee::Router::new()$(.route(concat!("/", stringify!($handler)), sezzlee::routing::post($handler)))*
    };
}

pub fn builder(router: impl Into<Router>) -> ServerBuilder {
    Server::builder(router).allow_anonymous().allow_unrouted_tools().listing(Listing::Search)
}

/// The error of a build that must fail.
pub async fn build_error(builder: ServerBuilder) -> BuildError {
    match builder.build().await {
        Ok(server) => panic!("it builds:\n{}", server.catalog().to_json()),
        Err(error) => error,
    }
}

pub struct App {
    pub server: Server,
    pub client: Client,
}

impl App {
    pub async fn new(router: impl Into<Router>) -> Self {
        Self::built(builder(router)).await
    }

    pub async fn built(builder: ServerBuilder) -> Self {
        let server = builder.build().await.unwrap();
        Self { client: Client::new(&server), server }
    }

    pub fn as_caller(&self, caller: Caller) -> Self {
        Self { server: self.server.clone(), client: self.client.clone().caller(caller) }
    }

    /// `arguments` is JSON text, so that a test decides every byte of it.
    pub async fn call(&self, tool: &str, arguments: &str) -> ToolResult {
        self.client.call(tool, RawValue::from_string(arguments.into()).unwrap()).await.unwrap()
    }

    pub async fn invoke(&self, tool: &str, arguments: &str) -> ToolResult {
        self.call("invoke_tool", &format!(r#"{{"name":"{tool}","arguments":{arguments}}}"#)).await
    }

    /// The text of a call that must succeed.
    pub async fn text(&self, tool: &str, arguments: &str) -> String {
        let result = self.call(tool, arguments).await;
        assert!(!result.is_error(), "{tool} {arguments}: {}", result.text());
        result.text().to_owned()
    }

    /// The error of a call that must fail with `code`.
    pub async fn error(&self, tool: &str, arguments: &str, code: &str) -> Value {
        let result = self.call(tool, arguments).await;
        assert!(
            result.is_error() && result.structured().is_none(),
            "{tool} {arguments}: {result:?}"
        );
        assert_eq!(
            (result.content().len(), &result.json()["error"]),
            (1, &json!(code)),
            "{arguments}: {result:?}"
        );
        result.json()
    }

    /// The `name: message` of each field of a call that must fail validation.
    pub async fn invalid(&self, tool: &str, arguments: &str) -> Vec<String> {
        fields(&self.error(tool, arguments, "validation_failed").await)
    }

    pub async fn load(&self, tool: &str) -> Value {
        serde_json::from_str(&self.text("load_tool", &json!({ "name": tool }).to_string()).await)
            .unwrap()
    }

    /// As it is listed: the schema of a direct call's structured content.
    pub fn output_schema(&self, tool: &str) -> Option<Value> {
        let tool = self.server.catalog().tool(tool).unwrap();
        Some(serde_json::from_str(tool.output_schema()?.get()).unwrap())
    }

    pub async fn schema(&self, tool: &str) -> Value {
        self.load(tool).await["inputSchema"].take()
    }

    pub async fn argument_names(&self, tool: &str) -> Vec<String> {
        let mut names: Vec<String> =
            self.schema(tool).await["properties"].as_object().unwrap().keys().cloned().collect();
        names.sort();
        names
    }

    pub fn tool_names(&self) -> Vec<String> {
        self.server.catalog().tools().iter().map(|tool| tool.name().to_owned()).collect()
    }

    pub fn diagnostics(&self) -> Vec<String> {
        let diagnostics = self.server.catalog().diagnostics();
        // The other tests' tools are all left out of this server.
        diagnostics
            .iter()
            .filter(|found| found.code() != "tool_not_routed")
            .map(ToString::to_string)
            .collect()
    }
}

pub fn fields(error: &Value) -> Vec<String> {
    let fields = error["fields"].as_array().into_iter().flatten();
    let mut lines: Vec<String> = fields
        .map(|field| {
            format!("{}: {}", field["name"].as_str().unwrap(), field["message"].as_str().unwrap())
        })
        .collect();
    lines.sort();
    lines
}

#[track_caller]
pub fn assert_mentions(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in {text}");
    }
}

/// Answers with the key and the body that it got.
#[sezzlee::tool(tags("methods"))]
#[sezzlee::family("methodId", source = "methods")]
async fn dispatch(Path(key): Path<String>, body: String) -> String {
    format!("{key} {body}")
}

/// The rows behind a family, which a test can change.
#[derive(Clone, Default)]
pub struct Table(Arc<Mutex<Vec<Member>>>);

impl Table {
    pub fn new(rows: impl IntoIterator<Item = Member>) -> Self {
        Self(Arc::new(Mutex::new(rows.into_iter().collect())))
    }

    pub fn set(&self, rows: impl IntoIterator<Item = Member>) {
        *self.0.lock().unwrap() = rows.into_iter().collect();
    }

    /// A server whose source `methods` is this table, for the families on `router`.
    pub fn behind(&self, router: Router) -> ServerBuilder {
        let table = self.clone();
        builder(router).family_source("methods", move || {
            std::future::ready(Ok::<_, std::io::Error>(table.0.lock().unwrap().clone()))
        })
    }

    pub fn builder(&self) -> ServerBuilder {
        self.behind(dispatcher())
    }

    pub async fn serve(&self) -> App {
        App::built(self.builder()).await
    }
}

pub fn dispatcher() -> Router {
    Router::new().route("/invoke/{methodId}", post(dispatch))
}

/// A member that takes no arguments, with a key made from its name.
pub fn member(name: &str, description: &str) -> Member {
    Member::new(format!("key-of-{name}"), name, description, json!({ "type": "object" }))
}

pub fn member_with(name: &str, schema: Value) -> Member {
    Member::new(format!("key-of-{name}"), name, "Does something.", schema)
}
