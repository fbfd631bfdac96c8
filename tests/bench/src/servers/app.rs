//! The work as an axum app with sezzlee's attributes, and its defaults but for the size of a report.

use axum::{
    Json,
    extract::{DefaultBodyLimit, Path, Query},
    http::header::CONTENT_TYPE,
    response::IntoResponse,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use sezzlee::{
    Member, Router, Server, ServerBuilder,
    routing::{get, post},
};

use crate::{
    tickets::{BACKLOG, Tickets, Triaged},
    work::{Imported, NewOrder, REPORT, Receipt, Rows},
};

/// Places an order.
#[sezzlee::tool(skill)]
#[sezzlee::tool(name = "place_approved_order", confirm)]
async fn place_order(Json(order): Json<NewOrder>) -> Json<Receipt> {
    Json(order.place())
}

/// Reports the stock.
#[sezzlee::tool(read_only, max_result_bytes = 200_000)]
async fn report() -> Json<&'static Rows> {
    Json(&REPORT)
}

/// Imports rows.
#[sezzlee::tool]
#[sezzlee::tool(name = "import_approved", confirm)]
async fn import(Json(rows): Json<Rows>) -> Json<Imported> {
    Json(rows.import())
}

/// Places an order through one of several channels.
#[sezzlee::tool]
#[sezzlee::family("channel", source = "channels")]
async fn order_by(Path(_channel): Path<String>, Json(order): Json<NewOrder>) -> Json<Receipt> {
    Json(order.place())
}

/// Answers with its key and its body.
#[sezzlee::tool]
#[sezzlee::family("methodId", source = "methods")]
pub async fn dispatch(Path(key): Path<usize>, Json(body): Json<Value>) -> Json<Value> {
    Json(serde_json::json!([key, body]))
}

#[derive(Deserialize, JsonSchema)]
struct Quantity {
    quantity: u32,
}

/// Quotes a price.
#[sezzlee::tool(read_only)]
#[sezzlee::resource("quotes://{sku}{?quantity}")]
async fn quote(Path(_sku): Path<String>, Query(query): Query<Quantity>) -> Json<Receipt> {
    Json(NewOrder::sample(query.quantity).place())
}

/// Imports rows whose names the server decides.
#[sezzlee::tool(fill(name = "unnamed"))]
async fn import_filled(Json(rows): Json<Rows>) -> Json<Imported> {
    Json(rows.import())
}

/// Reports the stock without prices.
#[sezzlee::tool(read_only, hide_output(price), max_result_bytes = 200_000)]
async fn report_redacted() -> Json<&'static Rows> {
    Json(&REPORT)
}

/// Reports the stock, which is more than a result may be.
#[sezzlee::tool(read_only)]
async fn report_stored() -> Json<&'static Rows> {
    Json(&REPORT)
}

/// Lists the tickets.
#[sezzlee::tool(read_only, max_result_bytes = 200_000)]
#[sezzlee::resource("tickets://all", max_result_bytes = 200_000)]
async fn backlog() -> Json<&'static Tickets> {
    Json(&BACKLOG)
}

/// Counts the events of some tickets.
#[sezzlee::tool]
async fn triage(Json(tickets): Json<Tickets>) -> Json<Triaged> {
    Json(tickets.triage())
}

/// Sends a picture back.
#[sezzlee::tool]
async fn mirror(picture: axum::body::Bytes) -> impl IntoResponse {
    ([(CONTENT_TYPE, "image/png")], picture)
}

pub fn router() -> Router {
    Router::new()
        .route("/orders", post(place_order))
        .route("/report", post(report))
        .route("/import", post(import).layer(DefaultBodyLimit::disable()))
        .route("/orders/by/{channel}", post(order_by))
        .route("/methods/{methodId}", post(dispatch))
        .route("/quotes/{sku}", get(quote))
        .route("/import/filled", post(import_filled))
        .route("/report/redacted", post(report_redacted))
        .route("/report/stored", post(report_stored))
        .route("/tickets", get(backlog).post(triage))
        .route("/mirror", post(mirror))
}

pub fn with_members(members: impl Fn() -> Vec<Member> + Send + Sync + 'static) -> ServerBuilder {
    let channel =
        || Member::typed::<NewOrder>("web", "place_web_order", "Places an order of the web shop.");
    Server::builder(router())
        .allow_anonymous()
        .allow_unrouted_tools()
        .family_source("channels", move || {
            std::future::ready(Ok::<_, std::io::Error>(vec![channel()]))
        })
        .family_source("methods", move || std::future::ready(Ok::<_, std::io::Error>(members())))
}
