//! The operations of a document, and the names of their tools.

use std::collections::HashMap;

use axum::http::Method;
use xxhash_rust::xxh3::xxh3_64;

use super::api_document::{ApiDocument, entries, flag, items, text};
use crate::{json::Json, spec::ToolSpec};

const METHODS: [&str; 9] =
    ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];
const MAX_NAME_BYTES: usize = 64;

/// One operation of an OpenAPI document, as `ServerBuilder::operations` offers it.
///
/// ```
/// # use serde_json::json;
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// # use sezzlee::routing::*;
/// # let api = sezzlee::Router::new().route("/plans", get(async || ()));
/// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
/// let document = json!({ "openapi": "3.1.0", "paths": { "/plans": { "get": {
///     "operationId": "list_plans", "summary": "Lists the plans.", "tags": ["public"],
/// } } } });
/// let server = builder
///     .openapi(&document)
///     .operations(|operation| operation.has_tag("public").then(|| operation.tool().read_only(true)))
///     .build()
///     .await?;
///
/// assert_eq!(server.catalog().tool("list_plans").unwrap().description(), "Lists the plans.");
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Operation {
    id: Option<String>,
    method: Method,
    path: String,
    tags: Vec<String>,
    is_deprecated: bool,
    pub(super) tool_name: String,
}

impl Operation {
    /// Its `operationId`.
    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    /// Its HTTP method.
    pub fn method(&self) -> &Method {
        &self.method
    }

    /// Its path, as the document writes it: `/orders/{id}`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Its tags.
    pub fn tags(&self) -> &[String] {
        &self.tags
    }

    /// Whether it has this tag, in any case.
    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags.iter().any(|own| own.eq_ignore_ascii_case(tag))
    }

    /// Whether the document marks it as deprecated.
    pub fn is_deprecated(&self) -> bool {
        self.is_deprecated
    }

    /// A tool for it, without any hint.
    #[track_caller]
    pub fn tool(&self) -> ToolSpec {
        ToolSpec::operation(self.route()).name(&self.tool_name)
    }

    pub(super) fn route(&self) -> String {
        format!("{} {}", self.method, self.path)
    }
}

/// An operation, and where it stands in its document.
pub(super) struct Listed<'a> {
    pub(super) operation: Operation,
    pub(super) object: Json<'a>,
    pub(super) path_item: Json<'a>,
}

/// Also gives the paths that cannot be read, each with the cause.
pub(super) fn list<'a>(api: &ApiDocument<'a>) -> (Vec<Listed<'a>>, Vec<(String, String)>) {
    let (mut listed, mut unreadable) = (Vec::new(), Vec::new());
    for (path, path_item) in entries(api.root, "paths").filter(|(path, _)| !path.starts_with("x-"))
    {
        let path_item = match api.follow(path_item) {
            Ok(path_item) => path_item,
            Err(cause) => {
                unreadable.push((path.into_owned(), cause));
                continue;
            }
        };
        let usual = METHODS
            .into_iter()
            .filter_map(|name| Some((name.to_ascii_uppercase(), path_item.get(name)?)));
        let additional = entries(path_item, "additionalOperations")
            .map(|(name, object)| (name.into_owned(), object));
        for (method, object) in usual.chain(additional) {
            let Ok(method) = method.parse() else { continue };
            let operation = Operation {
                id: text(object, "operationId").map(String::from),
                method,
                path: path.to_string(),
                tags: items(object, "tags").filter_map(Json::as_text).map(String::from).collect(),
                is_deprecated: flag(object, "deprecated") == Some(true),
                tool_name: String::new(),
            };
            listed.push(Listed { operation, object, path_item });
        }
    }
    (listed, unreadable)
}

/// Names each by its id; by its method and path where that is missing or not its own; and with a
/// hash of those where even they read alike. No name depends on the order of the document.
pub(super) fn name_tools(mut operations: Vec<&mut Operation>) {
    let namings: [fn(&Operation) -> String; 3] = [
        |operation| shortened(portable(operation.id().unwrap_or_default()), operation),
        |operation| shortened(of_route(operation), operation),
        |operation| with_hash(&of_route(operation), operation),
    ];
    let mut uses: HashMap<String, usize> = HashMap::new();
    for naming in namings {
        for operation in &mut operations {
            operation.tool_name = naming(operation);
            *uses.entry(operation.tool_name.clone()).or_default() += 1;
        }
        operations
            .retain(|operation| operation.tool_name.is_empty() || uses[&operation.tool_name] > 1);
    }
}

fn of_route(operation: &Operation) -> String {
    portable(&format!("{} {}", operation.method.as_str().to_ascii_lowercase(), operation.path))
}

/// Model providers take only `A-Za-z0-9_-`.
fn portable(name: &str) -> String {
    let words =
        name.split(|letter: char| !letter.is_ascii_alphanumeric() && !"_-".contains(letter));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}

fn shortened(name: String, operation: &Operation) -> String {
    if name.len() > MAX_NAME_BYTES { with_hash(&name, operation) } else { name }
}

fn with_hash(name: &str, operation: &Operation) -> String {
    format!("{name:.55}_{:08x}", xxh3_64(operation.route().as_bytes()) as u32)
}
