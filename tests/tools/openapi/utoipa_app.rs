//! An app as people have it: no schemars, an extractor of its own, and a generic handler.

use axum::{
    Json,
    extract::{FromRequestParts, Path, Query, State, rejection::QueryRejection},
    http::request::Parts,
    response::IntoResponse,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::json;
use sezzlee::{
    Router,
    routing::{get, put},
};
use utoipa::{IntoParams, OpenApi, ToSchema};

use crate::app::{App, assert_mentions, build_error, builder};

struct OurQuery<T>(T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for OurQuery<T> {
    type Rejection = QueryRejection;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, QueryRejection> {
        Ok(Self(Query::try_from_uri(&parts.uri)?.0))
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Filter {
    /// The most to return.
    limit: Option<usize>,
}

#[derive(Serialize, Deserialize, ToSchema)]
struct Ticket {
    id: u32,
    state: TicketState,
    #[serde(default)]
    secret: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(tag = "is", rename_all = "snake_case")]
enum TicketState {
    Open,
    Closed { by: String },
}

/// Lists the open tickets.
#[sezzlee::tool(read_only, openapi, hide_output(secret))]
#[utoipa::path(get, path = "/tickets", params(Filter), responses((status = 200, body = [Ticket])))]
async fn list_tickets<D: Into<u32>>(
    State(first): State<D>,
    filter: OurQuery<Filter>,
) -> impl IntoResponse {
    let ticket = |id| Ticket { id, state: TicketState::Open, secret: Some("hunter2".into()) };
    Json((first.into()..).take(filter.0.limit.unwrap_or(9)).map(ticket).collect::<Vec<_>>())
}

#[utoipa::path(put, path = "/tickets/{id}", operation_id = "putTicket", summary = "Replaces a ticket.", params(("id" = u32, Path)), request_body = Ticket)]
#[sezzlee::tool(openapi = "putTicket", hide(secret))]
async fn replace_ticket(Path(id): Path<u32>, Json(ticket): Json<Ticket>) -> String {
    format!("{id} {}", json!(ticket))
}

#[derive(OpenApi)]
#[openapi(paths(list_tickets, replace_ticket))]
struct Document;

#[tokio::test]
async fn one_line_makes_a_tool_on_either_router() {
    let ours = Router::new()
        .route("/tickets", get(list_tickets::<u8>))
        .route("/tickets/{id}", put(replace_ticket));
    let ours = ours.with_state(5);
    for router in [ours.clone(), axum::Router::from(ours).into()] {
        let app = App::built(builder(router).openapi(&Document::openapi())).await;
        let listed = app.call("list_tickets", r#"{"limit":"1"}"#).await;
        assert_eq!(
            listed.structured(),
            Some(&json!({ "result": [{ "id": 5, "state": { "is": "open" } }] }))
        );
        assert_eq!(
            app.schema("list_tickets").await["properties"]["limit"]["description"],
            "The most to return."
        );

        assert_eq!(app.load("replace_ticket").await["description"], "Replaces a ticket.");
        assert_eq!(app.argument_names("replace_ticket").await, ["id", "state"]);
        let replaced =
            app.text("replace_ticket", r#"{"id":7,"state":{"is":"closed","by":"me"}}"#).await;
        assert_mentions(replaced, &["7 {", r#""id":7"#, r#""by":"me""#]);
    }
}

#[tokio::test]
async fn an_operation_that_the_router_sends_to_another_function_is_not_its_tool() {
    async fn other() {}
    let router = Router::new().route("/tickets/{id}", put(other));
    let app = App::built(builder(router.clone()).openapi(&Document::openapi())).await;
    assert_eq!(app.tool_names(), [""; 0]);

    let strict = sezzlee::Server::builder(router).allow_anonymous().openapi(&Document::openapi());
    assert_mentions(
        build_error(strict).await,
        &["`replace_ticket`: its operation is on `PUT /tickets/{id}`, and the router sends it to"],
    );
}
