//! A small shop whose tools differ in hints, tags and scopes.

use std::{
    future::ready,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
};

use axum::{
    Json,
    http::{header::AUTHORIZATION, request::Parts},
    routing::{get, post},
};
use reqwest::RequestBuilder;
use serde_json::{Value, json};
use sezzlee::{Caller, Server, ServerBuilder, ToolSpec};

use crate::wire::*;

#[derive(Default)]
pub struct Shop {
    refunds: Arc<AtomicUsize>,
}

impl Shop {
    /// A builder whose access is not configured.
    pub fn builder(&self) -> ServerBuilder {
        let refunds = Arc::clone(&self.refunds);
        let who = async |caller: Option<Caller>| {
            Json(caller.map(|caller| json!([caller.id(), caller.claim("tenant")])))
        };
        let router = axum::Router::new()
            .route("/who", get(who))
            .route("/orders", get(async || Json(Vec::from_iter(0..2000))))
            .route("/invoices", get(async || "invoices"))
            .route("/refund", post(async move || _ = refunds.fetch_add(1, SeqCst)));
        let tool = |route, name| ToolSpec::route(route, name, "Serves the shop.").skill(true);
        Server::builder(router)
            .allow_unrouted_tools()
            .tool(tool("GET /who", "who").read_only(true))
            .tool(tool("GET /orders", "orders").read_only(true).tags(["orders"]).scopes(["read"]))
            .tool(
                tool("GET /invoices", "invoices")
                    .read_only(true)
                    .tags(["billing"])
                    .scopes(["books"]),
            )
            .tool(
                tool("POST /refund", "refund").tags(["orders", "billing"]).scopes(["write", "pay"]),
            )
    }

    /// Takes as a token the JSON of the caller's claims.
    pub fn guarded(&self) -> ServerBuilder {
        self.builder().authenticate(|request| ready(Ok(caller_of(&request))))
    }

    /// Takes everybody for one caller, who has every scope.
    pub fn trusting(&self) -> ServerBuilder {
        let caller = Caller::new("owner").with_scopes(["read", "books", "write", "pay"]);
        self.builder().authenticate(move |_| ready(Ok(Some(caller.clone()))))
    }

    pub fn refunds(&self) -> usize {
        self.refunds.load(SeqCst)
    }
}

fn caller_of(request: &Parts) -> Option<Caller> {
    let token = request.headers.get(AUTHORIZATION)?.to_str().ok()?.strip_prefix("Bearer ")?;
    let claims: Value = serde_json::from_str(token).ok()?;
    let caller = Caller::new(claims["sub"].as_str().unwrap_or("user"));
    Some(caller.with_claim("scope", &claims["scope"]).with_claim("scp", &claims["scp"]))
}

/// A call to the endpoint at `target`, which may have a query.
pub fn call_at(site: &Site, target: &str, name: &str, arguments: Value) -> RequestBuilder {
    site.post(target, call_message(name, arguments))
}
