//! The REST routes. Those whose handlers have no `tool` attribute are not offered to agents.

use axum::middleware;
use sezzlee::{
    Router,
    routing::{get, post},
};
use sqlx::AnyPool;

use crate::{auth, inventory, methods, orders};

pub fn routes(db: AnyPool) -> Router {
    Router::new()
        .route("/inventory/{sku}", get(inventory::inventory_lookup).put(inventory::set_stock))
        .route("/orders", get(orders::list_orders).post(orders::place_order))
        .route("/orders/{orderNumber}", get(orders::get_order))
        .route("/orders/{orderNumber}/cancel", post(orders::cancel_order))
        .route("/Rest/InvokeDynamicMethod/{methodId}", post(methods::invoke))
        .route_layer(middleware::from_fn(auth::require_user))
        .route("/health", get(async || "ok"))
        .with_state(db)
}
