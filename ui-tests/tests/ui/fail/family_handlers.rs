//! Families that do not fit their handler, or the keys of its `tool`.

use axum::{Json, extract::Path};

/// A tool.
#[sezzlee::tool]
#[sezzlee::family("id", source = "methods")]
async fn no_path_or_query(_: Json<serde_json::Value>) {}

/// A tool.
#[sezzlee::family("methodId", source = "methods")]
#[sezzlee::tool(route = "POST /methods/{id}")]
async fn parameter_not_in_the_route(_: Path<String>) {}

/// A tool.
#[sezzlee::tool(name = "invoke")]
#[sezzlee::family("id", source = "methods")]
async fn named(_: Path<String>) {}

/// A tool.
#[sezzlee::tool(title = "Invoke")]
#[sezzlee::family("id", source = "methods")]
async fn titled(_: Path<String>) {}

/// A tool.
#[sezzlee::tool(body = String)]
#[sezzlee::family("id", source = "methods")]
async fn with_a_body(_: Path<String>) {}

/// A tool.
#[sezzlee::tool(hide(id))]
#[sezzlee::family("id", source = "methods")]
async fn parameter_hidden(_: Path<String>) {}

/// A tool.
#[sezzlee::tool(hide("path.id"))]
#[sezzlee::family("id", source = "methods")]
async fn parameter_hidden_by_its_place(_: Path<String>) {}

/// A tool.
#[sezzlee::tool(fill(id = 7))]
#[sezzlee::family("id", source = "methods")]
async fn parameter_filled(_: Path<String>) {}

fn main() {}
