//! Resources and prompts.

use axum::{
    Json,
    extract::{Path, Query},
    http::header::CONTENT_TYPE,
    response::IntoResponse,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use sezzlee::{Content, Router, routing::get};

use crate::PIXEL;

pub fn routes() -> Router {
    Router::new()
        .route("/resources/text", get(static_text))
        .route("/resources/binary", get(static_binary))
        .route("/resources/data/{id}", get(template_data))
        .route("/prompts/simple", get(test_simple_prompt))
        .route("/prompts/arguments", get(test_prompt_with_arguments))
        .route("/prompts/document", get(test_prompt_with_embedded_resource))
        .route("/prompts/image", get(test_prompt_with_image))
}

/// A line of text.
#[sezzlee::resource("test://static-text", media_type = "text/plain")]
#[sezzlee::resource("test://watched-resource", name = "watched_resource")]
async fn static_text() -> &'static str {
    "This is the content of the static text resource."
}

/// An image of one red pixel.
#[sezzlee::resource("test://static-binary", media_type = "image/png")]
async fn static_binary() -> impl IntoResponse {
    ([(CONTENT_TYPE, "image/png")], PIXEL)
}

/// The data of one id.
#[sezzlee::resource("test://template/{id}/data")]
async fn template_data(Path(id): Path<String>) -> Json<Value> {
    Json(json!({ "id": id, "templateTest": true, "data": format!("Data for ID: {id}") }))
}

/// A prompt without arguments.
#[sezzlee::prompt]
#[sezzlee::prompt(name = "toggled_prompt", tags("toggled"))]
async fn test_simple_prompt() -> &'static str {
    "This is a simple prompt for testing."
}

#[derive(Deserialize, JsonSchema)]
struct Pair {
    /// The first argument.
    arg1: String,
    /// The second argument.
    arg2: String,
}

/// A prompt that repeats its arguments.
#[sezzlee::prompt]
async fn test_prompt_with_arguments(Query(Pair { arg1, arg2 }): Query<Pair>) -> String {
    format!("Prompt with arguments: arg1='{arg1}', arg2='{arg2}'")
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Embedding {
    resource_uri: String,
}

/// A prompt that embeds a document.
#[sezzlee::prompt]
async fn test_prompt_with_embedded_resource(Query(embedding): Query<Embedding>) -> Content {
    Content::new()
        .document(embedding.resource_uri, "text/plain", "Embedded resource content for testing.")
        .text("Please process the embedded resource above.")
}

/// A prompt with an image.
#[sezzlee::prompt]
async fn test_prompt_with_image() -> Content {
    Content::new().media("image/png", PIXEL).text("Please analyze the image above.")
}
