//! Serving over standard input and output, for a desktop client that starts the program itself.
//! No port is opened, and calls still go through the router.
//!
//! ```sh
//! cargo build -p topics --bin stdio
//! npx @modelcontextprotocol/inspector --cli target/debug/stdio \
//!     --method tools/call --tool-name count_words --tool-arg 'text=one two three'
//! ```

use axum::Json;
use schemars::JsonSchema;
use serde::Deserialize;
use sezzlee::{BoxError, Caller, Router, Server, routing::post};

#[derive(Deserialize, JsonSchema)]
struct Draft {
    text: String,
}

/// Counts the words of a text.
#[sezzlee::tool(read_only)]
async fn count_words(Json(draft): Json<Draft>) -> Json<usize> {
    Json(draft.text.split_whitespace().count())
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let api = Router::new().route("/word-count", post(count_words));
    let server = Server::builder(api).allow_anonymous().build().await?;

    // Standard output belongs to the protocol.
    eprintln!("{}", server.catalog());
    // Whoever starts the program is the caller.
    Ok(server.stdio(Caller::new("local")).serve().await?)
}
