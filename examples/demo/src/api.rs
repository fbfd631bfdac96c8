//! The REST routes. Those whose handlers have no attribute are not offered to agents.

use axum::{Extension, middleware};
use sezzlee::{
    Router,
    routing::{get, post},
};
use sqlx::AnyPool;

use crate::{agents::Subscribers, auth, inventory, letters, methods, orders};

pub fn routes(db: AnyPool, subscribers: Subscribers) -> Router {
    Router::new()
        .route("/inventory/{sku}", get(inventory::inventory_lookup).put(inventory::set_stock))
        .route("/empty-shelves", get(inventory::find_empty_shelves))
        .route("/orders", get(orders::list_orders).post(orders::place_order))
        .route("/orders/{orderNumber}", get(orders::get_order))
        .route("/orders/{orderNumber}/cancel", post(orders::cancel_order))
        .route("/orders/{orderNumber}/letter", get(letters::order_update))
        .route("/Rest/InvokeDynamicMethod/{methodId}", post(methods::invoke))
        .route_layer(middleware::from_fn(auth::require_user))
        .layer(Extension(subscribers))
        .route("/health", get(async || "ok"))
        .with_state(db)
}
