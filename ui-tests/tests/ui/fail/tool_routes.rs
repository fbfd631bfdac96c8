//! Routes that are malformed, or do not fit the handler.

use axum::extract::Path;

type Pair = Path<(u32, u32)>;

/// A tool.
#[sezzlee::tool(route = "/orders")]
async fn no_method() {}

/// A tool.
#[sezzlee::tool(route = "FETCH /orders")]
async fn unknown_method() {}

/// A tool.
#[sezzlee::tool(route = "GET orders")]
async fn no_slash() {}

/// A tool.
#[sezzlee::tool(route = "GET /orders?page=1")]
async fn with_a_query() {}

/// A tool.
#[sezzlee::tool(route = "GET /orders/:id")]
async fn old_capture() {}

/// A tool.
#[sezzlee::tool(route = "GET /files/*rest")]
async fn old_wildcard() {}

/// A tool.
#[sezzlee::tool(route = "GET /orders/{id")]
async fn unclosed_capture() {}

/// A tool.
#[sezzlee::tool(route = "GET /orders/{}")]
async fn nameless_capture() {}

/// A tool.
#[sezzlee::tool(route = "GET /{*rest}/raw")]
async fn early_wildcard() {}

/// A tool.
#[sezzlee::tool(route = "GET /{id}/items/{id}")]
async fn repeated_capture() {}

/// A tool.
#[sezzlee::tool(route = "GET /orders")]
async fn no_captures(_: Path<(u32,)>) {}

/// A tool.
#[sezzlee::tool(route = "GET /orders/{id}")]
async fn too_few_captures(_: Path<(String, u32)>) {}

/// A tool.
#[sezzlee::tool(route = "GET /{a}/{b}/{c}")]
async fn too_many_captures(_: Pair) {}

fn main() {}
