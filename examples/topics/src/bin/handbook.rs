//! A resource, a prompt that embeds it, and completion of the page's name.
//!
//! ```sh
//! cargo run -p topics --bin handbook
//! npx @modelcontextprotocol/inspector --cli http://127.0.0.1:3000/mcp \
//!     --method resources/read --uri handbook://refunds
//! npx @modelcontextprotocol/inspector --cli http://127.0.0.1:3000/mcp \
//!     --method prompts/get --prompt-name explain --prompt-args page=shipping
//! ```

use axum::{extract::Path, http::StatusCode};
use sezzlee::{BoxError, Completion, Content, Router, Server, routing::get};

const PAGES: [(&str, &str); 2] =
    [("refunds", "Refunds take five days."), ("shipping", "Parcels leave at noon.")];

/// One page of the staff handbook.
#[sezzlee::resource("handbook://{page}", media_type = "text/plain")]
async fn handbook(Path(page): Path<String>) -> Result<&'static str, StatusCode> {
    PAGES.iter().find(|(name, _)| *name == page).map(|(_, text)| *text).ok_or(StatusCode::NOT_FOUND)
}

/// Explains a page of the handbook to a newcomer.
#[sezzlee::prompt]
async fn explain(Path(page): Path<String>) -> Result<Content, StatusCode> {
    let text = handbook(Path(page.clone())).await?;
    Ok(Content::new()
        .document(format!("handbook://{page}"), "text/plain", text)
        .text("Explain this page to somebody on their first day."))
}

async fn suggest_pages(typed: Completion) -> Result<Vec<String>, BoxError> {
    let names = PAGES.iter().map(|(name, _)| name.to_string());
    Ok(names.filter(|name| name.starts_with(&typed.value)).collect())
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let api = Router::new()
        .route("/handbook/{page}", get(handbook))
        .route("/handbook/{page}/explanation", get(explain));
    let server = Server::builder(api)
        .allow_anonymous()
        .complete("handbook", "page", suggest_pages)
        .complete("explain", "page", suggest_pages)
        .build()
        .await?;

    let port = std::env::var("PORT").unwrap_or("3000".into());
    let listener = tokio::net::TcpListener::bind(format!("127.0.0.1:{port}")).await?;
    println!("MCP is at http://{}/mcp", listener.local_addr()?);
    Ok(axum::serve(listener, server).await?)
}
