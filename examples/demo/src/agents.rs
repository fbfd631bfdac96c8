//! How the service is offered to agents.

use sezzlee::{A2a, Listing, Server, ServerBuilder};
use sqlx::AnyPool;

use crate::{api, auth, methods};

pub fn server(db: AnyPool) -> ServerBuilder {
    Server::builder(api::routes(db.clone()))
        .server_info("order-service", env!("CARGO_PKG_VERSION"))
        .authenticate(async |request| Ok(auth::user(&request.headers)))
        .family_source(methods::SOURCE, move || methods::members(db.clone()))
        .listing(Listing::Search)
        .a2a(A2a::new("Order service", "Arranges the packing and delivery of orders."))
}
