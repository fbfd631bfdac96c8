//! The same work on rmcp, in its fastest form: native tools, stateless, JSON responses, and one
//! tool router that is built once.

use std::sync::Arc;

use rmcp::{
    Json, ServerHandler, ServiceExt,
    handler::server::{
        router::tool::{ToolRoute, ToolRouter},
        wrapper::Parameters,
    },
    model::Tool,
    tool, tool_handler, tool_router,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
    },
};

use crate::{
    data::Method,
    tickets::{BACKLOG, Tickets, Triaged},
    work::{Imported, NewOrder, REPORT, Receipt, Rows},
};

#[derive(Clone)]
struct Peer {
    tools: Arc<ToolRouter<Self>>,
}

#[tool_router]
impl Peer {
    /// Places an order.
    #[tool]
    async fn place_order(&self, Parameters(order): Parameters<NewOrder>) -> Json<Receipt> {
        Json(order.place())
    }

    /// Reports the stock.
    #[tool]
    async fn report(&self) -> Json<&'static Rows> {
        Json(&*REPORT)
    }

    /// Imports rows.
    #[tool]
    async fn import(&self, Parameters(rows): Parameters<Rows>) -> Json<Imported> {
        Json(rows.import())
    }

    /// Lists the tickets.
    #[tool]
    async fn backlog(&self) -> Json<&'static Tickets> {
        Json(&*BACKLOG)
    }

    /// Counts the events of some tickets.
    #[tool]
    async fn triage(&self, Parameters(tickets): Parameters<Tickets>) -> Json<Triaged> {
        Json(tickets.triage())
    }
}

#[tool_handler(router = self.tools)]
impl ServerHandler for Peer {}

pub async fn serve_stdio() -> Result<(), sezzlee::BoxError> {
    let peer = Peer { tools: Arc::new(Peer::tool_router()) };
    peer.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}

pub fn router(generated_tools: usize) -> axum::Router {
    let mut tools = Peer::tool_router();
    for method in (0..generated_tools).map(|index| Method::generated(index, 0)) {
        let schema = method.input_schema.as_object().cloned().unwrap_or_default();
        tools.add_route(ToolRoute::new(
            Tool::new(method.name, method.description, schema),
            String::new,
        ));
    }
    let peer = Peer { tools: Arc::new(tools) };
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let service = StreamableHttpService::new(
        move || Ok(peer.clone()),
        Arc::new(NeverSessionManager::default()),
        config,
    );
    axum::Router::new().route_service("/mcp", service)
}
