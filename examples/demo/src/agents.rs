//! How the service is offered to agents.

use std::sync::{Arc, OnceLock};

use sezzlee::{A2a, Catalog, Listing, Server, ServerBuilder};
use sqlx::AnyPool;

use crate::{api, auth, methods, orders};

/// Lets handlers, which are routed before there is a catalog, say that a resource has changed.
#[derive(Clone, Default)]
pub struct Subscribers(Arc<OnceLock<Catalog>>);

impl Subscribers {
    pub fn connect_to(&self, catalog: Catalog) {
        _ = self.0.set(catalog);
    }

    pub fn resource_changed(&self, uri: &str) {
        if let Some(catalog) = self.0.get() {
            catalog.resource_changed(uri);
        }
    }
}

pub fn server(db: AnyPool, subscribers: Subscribers) -> ServerBuilder {
    let numbers = {
        let db = db.clone();
        move |typed| orders::suggest_numbers(db.clone(), typed)
    };
    Server::builder(api::routes(db.clone(), subscribers))
        .server_info("order-service", env!("CARGO_PKG_VERSION"))
        .authenticate(async |request| Ok(auth::user(&request.headers)))
        .family_source(methods::SOURCE, move || methods::members(db.clone()))
        .complete("order", "orderNumber", numbers.clone())
        .complete("order_update", "orderNumber", numbers)
        .listing(Listing::Search)
        .a2a(A2a::new("Order service", "Arranges the packing and delivery of orders."))
}
