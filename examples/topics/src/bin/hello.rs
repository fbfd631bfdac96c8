//! The smallest complete program: one handler, served as REST and as a tool.
//!
//! ```sh
//! cargo run -p topics --bin hello
//! curl http://127.0.0.1:3000/greetings/world
//! npx @modelcontextprotocol/inspector --cli http://127.0.0.1:3000/mcp \
//!     --method tools/call --tool-name greet --tool-arg name=world
//! ```

use axum::extract::Path;
use sezzlee::{BoxError, Router, Server, routing::get};

/// Greets someone by name.
#[sezzlee::tool(read_only)]
async fn greet(Path(name): Path<String>) -> String {
    format!("Hello, {name}!")
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let api = Router::new().route("/greetings/{name}", get(greet));
    let server = Server::builder(api).allow_anonymous().build().await?;

    let port = std::env::var("PORT").unwrap_or("3000".into());
    let listener = tokio::net::TcpListener::bind(format!("127.0.0.1:{port}")).await?;
    println!("MCP is at http://{}/mcp", listener.local_addr()?);
    Ok(axum::serve(listener, server).await?)
}
