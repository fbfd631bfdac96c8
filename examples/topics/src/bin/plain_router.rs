//! Keeping the router that an app already has, here utoipa-axum's. Each tool names its route, and
//! `build()` checks that the route exists.
//!
//! ```sh
//! cargo run -p topics --bin plain_router
//! curl http://127.0.0.1:3000/openapi.json
//! npx @modelcontextprotocol/inspector --cli http://127.0.0.1:3000/mcp \
//!     --method tools/call --tool-name quote_postage --tool-arg grams=1200
//! ```

use axum::{Json, extract::Path, routing::get};
use schemars::JsonSchema;
use serde::Serialize;
use sezzlee::{BoxError, Server};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

#[derive(Serialize, ToSchema, JsonSchema)]
struct Quote {
    cents: u32,
}

/// Quotes the postage for a parcel by its weight.
// The tool's route is the full path, with the prefix under which the handler is nested.
#[sezzlee::tool(read_only, route = "GET /v1/postage/{grams}")]
#[utoipa::path(get, path = "/postage/{grams}", responses((status = OK, body = Quote)))]
async fn quote_postage(Path(grams): Path<u32>) -> Json<Quote> {
    Json(Quote { cents: 350 + 120 * grams.div_ceil(1000) })
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let v1 = OpenApiRouter::new().routes(routes!(quote_postage));
    let (api, openapi) = OpenApiRouter::new().nest("/v1", v1).split_for_parts();
    let api: axum::Router = api.route("/openapi.json", get(Json(openapi)));
    let server = Server::builder(api).allow_anonymous().build().await?;

    let port = std::env::var("PORT").unwrap_or("3000".into());
    let listener = tokio::net::TcpListener::bind(format!("127.0.0.1:{port}")).await?;
    println!("MCP is at http://{}/mcp", listener.local_addr()?);
    Ok(axum::serve(listener, server).await?)
}
