//! What the official MCP conformance suite calls, on loopback at `$PORT`.

mod members;
mod questions;
mod tasks;
mod views;

use std::{net::Ipv4Addr, time::Duration};

use axum::{
    BoxError,
    http::{StatusCode, header::CONTENT_TYPE},
    response::IntoResponse,
};
use sezzlee::{
    Content, Progress, Router, SchemaStyle, Server,
    routing::{get, post},
};
use tokio::net::TcpListener;

use self::members::Registry;

const PIXEL: &[u8] = include_bytes!("../media/pixel.png");
const SILENCE: &[u8] = include_bytes!("../media/silence.wav");

/// Returns a line of text.
#[sezzlee::tool(read_only)]
async fn test_simple_text() -> &'static str {
    "This is a simple text response for testing."
}

/// Returns an image of one red pixel.
#[sezzlee::tool(read_only)]
async fn test_image_content() -> impl IntoResponse {
    ([(CONTENT_TYPE, "image/png")], PIXEL)
}

/// Returns a moment of silence.
#[sezzlee::tool(read_only)]
async fn test_audio_content() -> impl IntoResponse {
    ([(CONTENT_TYPE, "audio/wav")], SILENCE)
}

/// Returns a document that has an address.
#[sezzlee::tool(read_only)]
async fn test_embedded_resource() -> Content {
    let text = "This is an embedded resource content.";
    Content::new().document("test://embedded-resource", "text/plain", text)
}

/// Returns a text, an image and a document.
#[sezzlee::tool(read_only)]
async fn test_multiple_content_types() -> Content {
    Content::new().text("Multiple content types test:").media("image/png", PIXEL).document(
        "test://mixed-content-resource",
        "application/json",
        r#"{"test":"data","value":123}"#,
    )
}

/// Always fails.
#[sezzlee::tool(read_only)]
async fn test_error_handling() -> (StatusCode, &'static str) {
    (StatusCode::BAD_REQUEST, "This tool intentionally returns an error for testing")
}

/// Logs a line, which stays on the server.
#[sezzlee::tool(read_only)]
async fn test_logging_tool() -> &'static str {
    eprintln!("test_logging_tool ran");
    "Logged."
}

/// Works in three steps, and reports each.
#[sezzlee::tool(read_only)]
async fn test_tool_with_progress(progress: Progress) -> &'static str {
    for done in [0.0, 50.0, 100.0] {
        progress.report(done, Some(100.0));
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    "Done."
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let registry = Registry::default();
    let api = Router::new()
        .route("/text", get(test_simple_text))
        .route("/image", get(test_image_content))
        .route("/audio", get(test_audio_content))
        .route("/document", get(test_embedded_resource))
        .route("/mixed", get(test_multiple_content_types))
        .route("/error", get(test_error_handling))
        .route("/log", get(test_logging_tool))
        .route("/progress", get(test_tool_with_progress))
        .route("/methods", post(members::test_trigger_tool_change))
        .route("/prompts", post(members::test_trigger_prompt_change))
        .route("/methods/{key}", post(members::echo))
        .with_state(registry.clone())
        .merge(questions::routes())
        .merge(tasks::routes())
        .merge(views::routes());

    let (source, filter) = (registry.clone(), registry.clone());
    let server = Server::builder(api)
        .allow_anonymous()
        .visibility(move |tool, _, _| filter.shows(tool))
        .family_source("methods", move || std::future::ready(Ok::<_, BoxError>(source.members())))
        // The suite looks for `$defs`, `if` and the like, which the portable style rewrites.
        .schema_style(SchemaStyle::Exact)
        .build()
        .await?;
    registry.publish_through(server.catalog());

    let port: u16 = std::env::var("PORT").map_or(Ok(3000), |port| port.parse())?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    println!("listening on http://{}/mcp", listener.local_addr()?);
    Ok(axum::serve(listener, server).await?)
}
