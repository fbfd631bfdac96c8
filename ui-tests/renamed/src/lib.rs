//! Handlers in a library crate that knows sezzlee by another name, and exports only its router.

use agents::{routing::get, Router};
use axum::extract::Path;

/// Greets a person.
#[agents::tool(read_only)]
async fn greet(Path(name): Path<String>) -> String {
    format!("Hello, {name}")
}

/// Runs a method.
#[agents::tool]
#[agents::family("id", source = "methods")]
async fn dispatch(Path(id): Path<u32>) -> String {
    format!("method {id}")
}

pub fn router() -> Router {
    Router::new().route("/greet/{name}", get(greet)).route("/methods/{id}", get(dispatch))
}
