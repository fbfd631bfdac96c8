//! The same work as operations of an OpenAPI document: on a router, and on another server.

use std::net::SocketAddr;

use axum::{Json, Router, body::Body, extract::Request, response::Response, routing::post};
use hyper_util::{
    client::legacy::{Client, connect::HttpConnector},
    rt::TokioExecutor,
};
use schemars::generate::SchemaSettings;
use serde_json::json;
use sezzlee::{BoxError, Server, ServerBuilder, ToolSpec};
use tower::{ServiceExt, service_fn, util::BoxCloneSyncService};

use crate::work::{Imported, NewOrder, REPORT, Receipt, Rows};

pub fn in_process() -> ServerBuilder {
    let router = Router::new()
        .route("/orders", post(async |Json(order): Json<NewOrder>| Json(order.place())))
        .route("/report", post(async || Json(&*REPORT)))
        .route("/import", post(async |Json(rows): Json<Rows>| Json(rows.import())));
    with_operations(Server::builder(router))
}

/// As the gateway has it, without TLS or a credential.
pub fn gateway(upstream: SocketAddr) -> ServerBuilder {
    with_operations(Server::remote(client(upstream))).operations(|operation| Some(operation.tool()))
}

/// What passing a request on costs by itself.
pub fn proxy(upstream: SocketAddr) -> Router {
    let client = client(upstream);
    Router::new().fallback(async move |request: Request| {
        client.oneshot(request).await.map_err(|error| error.to_string())
    })
}

fn client(upstream: SocketAddr) -> BoxCloneSyncService<Request, Response, BoxError> {
    let mut connector = HttpConnector::new();
    connector.set_nodelay(true);
    let client = Client::builder(TokioExecutor::new()).build(connector);
    BoxCloneSyncService::new(service_fn(move |mut request: Request| {
        let client = client.clone();
        async move {
            *request.uri_mut() = format!("http://{upstream}{}", request.uri()).parse()?;
            Ok(client.request(request).await?.map(Body::new))
        }
    }))
}

fn with_operations(builder: ServerBuilder) -> ServerBuilder {
    let settings = SchemaSettings::draft2020_12();
    let settings = settings.with(|own| own.definitions_path = "/components/schemas".into());
    let mut types = settings.into_generator();
    let content = |schema| json!({ "application/json": { "schema": schema } });
    let operation = |id: &str, body: Option<_>, result| {
        let responses = json!({ "200": { "description": "Done.", "content": content(result) } });
        let mut operation = json!({ "operationId": id, "summary": id, "responses": responses });
        if let Some(body) = body {
            operation["requestBody"] = json!({ "required": true, "content": content(body) });
        }
        json!({ "post": operation })
    };
    let (order, rows) = (types.subschema_for::<NewOrder>(), types.subschema_for::<Rows>());
    let receipt = types.subschema_for::<Receipt>();
    let mut paths = json!({
        "/orders": operation("place_order", Some(order), receipt.clone()),
        "/report": operation("report", None, rows.clone()),
        "/import": operation("import", Some(rows), types.subschema_for::<Imported>()),
    });
    let parameter = |name, location, kind| json!({ "name": name, "in": location, "required": true, "schema": { "type": kind } });
    let parameters =
        [parameter("sku", "path", "string"), parameter("quantity", "query", "integer")];
    let read = |id: &str| {
        let mut read = operation(id, None, receipt.clone());
        read["post"]["parameters"] = json!(parameters);
        json!({ "get": read["post"] })
    };
    paths["/quotes/{sku}"] = read("quote");
    // A path argument must not lead to any of a large API's other operations.
    for index in 0..1000 {
        paths[format!("/kind{index}/{{sku}}")] = read(&format!("read_{index}"));
    }
    let document = json!({
        "openapi": "3.1.0",
        "info": { "title": "bench", "version": "1" },
        "paths": paths,
        "components": { "schemas": types.definitions() },
    });
    builder
        .openapi(&document)
        .tool(ToolSpec::operation("place_order"))
        .tool(ToolSpec::operation("report").read_only(true).max_result_bytes(200_000))
        .tool(ToolSpec::operation("import"))
        .allow_anonymous()
        .allow_unrouted_tools()
}
