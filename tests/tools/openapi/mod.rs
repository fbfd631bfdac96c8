//! Tools from OpenAPI documents. The judge is the request that arrives.

mod bodies;
mod choosing;
mod parameters;
mod remote;
mod schemas;
mod utoipa_app;

use axum::{
    body::{Bytes, to_bytes},
    extract::Request,
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};
use sezzlee::{Listing, Server, ServerBuilder, ToolSpec};

use crate::app::App;

/// Answers with the request's first line, its headers in order, and its body.
async fn show(request: Request) -> Response {
    let (head, body) = request.into_parts();
    let body: Bytes = to_bytes(body, usize::MAX).await.unwrap();
    let headers = head.headers.iter().filter(|(name, _)| *name != "content-length");
    let mut lines: Vec<String> =
        headers.map(|(name, value)| format!("{name}: {}", value.to_str().unwrap())).collect();
    lines.sort();
    lines.insert(0, format!("{} {}", head.method, head.uri));
    lines.extend((!body.is_empty()).then(|| String::from_utf8_lossy(&body).into_owned()));
    lines.join("\n").into_response()
}

fn remote(document: &Value) -> ServerBuilder {
    let service = tower::service_fn(async |request| Ok::<_, std::io::Error>(show(request).await));
    Server::remote(service)
        .allow_anonymous()
        .allow_unrouted_tools()
        .listing(Listing::Search)
        .openapi(document)
}

/// A document whose one operation, `it`, is `POST path`.
fn document(path: &str, mut operation: Value, schemas: Value) -> Value {
    operation["operationId"] = "it".into();
    json!({ "openapi": "3.0.3", "paths": { path: { "post": operation } }, "components": { "schemas": schemas } })
}

fn with_body(media_type: &str, media: Value, schemas: Value) -> Value {
    document(
        "/it",
        json!({ "requestBody": { "required": true, "content": { media_type: media } } }),
        schemas,
    )
}

fn with_json(schema: Value, schemas: Value) -> Value {
    with_body("application/json", json!({ "schema": schema }), schemas)
}

fn reference(name: &str) -> Value {
    json!({ "$ref": format!("#/components/schemas/{name}") })
}

fn it() -> ToolSpec {
    ToolSpec::operation("it")
}

async fn serve(document: &Value) -> App {
    App::built(remote(document).tool(it())).await
}

/// The body that a call of `it` sends.
async fn body_sent(app: &App, arguments: &str) -> String {
    app.text("it", arguments).await.lines().last().unwrap().to_owned()
}
