//! From the settings to a running server.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use axum::{Json, routing::get};
use futures_util::FutureExt;
use sezzlee_runtime::{
    BuildError, Diagnostic, DiagnosticCode, Routes, catalog::Catalog, describe_panic,
    invoke::Invoker, sample_uri,
};
use tower_http::cors::CorsLayer;

use super::ServerBuilder;
use crate::{
    Listing, Server,
    agent::{Agent, Endpoint},
    mcp::{self, Mcp, SEARCH_TOOL_NAMES},
    server::ServerParts,
};

impl ServerBuilder {
    /// Checks every tool against the router, loads the families, and makes the server.
    ///
    /// # Errors
    ///
    /// With every mistake in the program's code. A failing source or a bad member is no error; see
    /// [`Catalog::diagnostics`].
    pub async fn build(mut self) -> Result<Server, BuildError> {
        let router = std::mem::take(&mut self.router);
        let routes = Arc::new(Routes::new(router.inner, router.mounts));
        self.check(&routes);
        let mcp_paths = self.mcp_paths();

        self.catalog.search_tools = (self.listing == Listing::Search).then_some(SEARCH_TOOL_NAMES);
        self.catalog.publishing.forwarded_headers = self.forwarding.headers().to_vec();
        let catalog = Catalog::start(&routes, self.catalog, &self.limits, self.mistakes).await?;
        let invoker =
            Invoker::new(Arc::clone(&routes), self.limits, self.forwarding, self.observer);
        let agent = Arc::new(Agent { catalog, invoker, access: self.access, limits: self.limits });

        let mut served = Vec::new();
        #[cfg(feature = "a2a")]
        served.extend(
            self.a2a.into_iter().flat_map(|a2a| a2a.endpoints(&agent, &self.introduction.version)),
        );
        let mcp = Arc::new(Mcp::new(Arc::clone(&agent), self.introduction, self.listing));
        served.extend(
            mcp_paths.into_iter().map(|path| (path, Endpoint::new(&mcp, mcp::http::serve))),
        );

        // The app's routes have passed whichever checks their author wanted.
        let mut endpoints = axum::Router::new().without_v07_checks();
        for (path, endpoint) in &served {
            endpoints = endpoints.route_service(path, endpoint.clone());
        }
        let is_layered = !self.endpoint_layers.is_empty() || agent.access.origins.has_cors();
        served.retain(|(path, _)| !is_layered && !path.contains('{'));
        endpoints =
            self.endpoint_layers.into_iter().fold(endpoints, |endpoints, wrap| wrap(endpoints));
        endpoints = agent.access.origins.with_cors(endpoints);
        if let Some(metadata) = &agent.access.resource_metadata {
            // It is public, and outside the endpoint layers, which might ask for a token.
            let serve = get(Json(metadata.clone())).layer(CorsLayer::permissive());
            endpoints = metadata
                .paths()
                .iter()
                .fold(endpoints, |endpoints, path| endpoints.route(path, serve.clone()));
        }
        if let Some(signal) = self.shutdown {
            let shutdown = mcp.shutdown.clone();
            tokio::spawn(signal.map(move |()| shutdown.cancel()));
        }

        let agent_router: axum::Router = endpoints.with_state(());
        let router = merged(&agent_router, routes.app(), &self.path)?;
        Ok(Server {
            router,
            parts: Arc::new(ServerParts {
                mcp,
                mcp_path: self.path,
                agent_router,
                shortcuts: served,
            }),
        })
    }

    /// Clients do not follow a redirect of a `POST`, so both spellings are served.
    fn mcp_paths(&self) -> Vec<String> {
        let bare = self.path.trim_end_matches('/');
        [bare.to_owned(), format!("{bare}/")].into_iter().filter(|path| !path.is_empty()).collect()
    }

    fn check(&mut self, routes: &Routes) {
        if self.access.authenticate.is_none() && !self.access.allows_anonymous {
            let message = "say who may use the tools: call `.authenticate(..)`, or `.allow_anonymous()` to let anyone in";
            self.mistakes.push(Diagnostic::new(
                DiagnosticCode::AccessNotConfigured,
                "Server::builder",
                message,
            ));
        }
        if self.catalog.embedder.is_some() && self.listing != Listing::Search {
            self.note(
                "embedder",
                Err("it serves search alone; add `.listing(Listing::Search)`".into()),
            );
        }
        let is_segment =
            |segment: &str| match segment.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'))
            {
                Some(name) => !name.is_empty() && !name.contains(['{', '}', '*']),
                None => !segment.contains(['{', '}', '?', '#']),
            };
        if !self.path.starts_with('/')
            || !self.path.split('/').all(is_segment)
            || sample_uri(&self.path).is_none()
        {
            return self.note(
                "path",
                Err(format!(
                    "{:?} is not a path such as \"/mcp\" or \"/t/{{tenant}}/mcp\"",
                    self.path
                )),
            );
        }

        let mut paths = self.mcp_paths();
        paths.extend(
            self.access
                .resource_metadata
                .iter()
                .filter(|metadata| metadata.check().is_ok())
                .flat_map(|metadata| metadata.paths()),
        );
        #[cfg(feature = "a2a")]
        paths.extend(self.a2a.iter().flat_map(|_| crate::a2a::PATHS).map(str::to_owned));
        for (index, path) in paths.iter().enumerate() {
            let rival = routes
                .route_in_the_way_of(path)
                .or_else(|| paths[..index].contains(path).then(|| path.clone()));
            if let Some(rival) = rival {
                let message = format!(
                    "an agent endpoint and the route `{rival}` both claim it; move one of them, as with `.path(..)`"
                );
                self.mistakes.push(Diagnostic::new(DiagnosticCode::RouteAmbiguous, path, message));
            }
        }
    }
}

/// `check` cannot see below a `nest_service`, and axum tells of a conflict only by a panic.
fn merged(
    endpoints: &axum::Router,
    app: &axum::Router,
    path: &str,
) -> Result<axum::Router, BuildError> {
    // In this order the fallback is the app's, with the app's layers.
    catch_unwind(AssertUnwindSafe(|| endpoints.clone().merge(app.clone()))).map_err(|panic| {
        let message = format!(
            "an agent endpoint and a route of the app conflict; move one of them, as with `.path(..)` (axum {})",
            describe_panic(&*panic)
        );
        BuildError::new(vec![Diagnostic::new(DiagnosticCode::RouteAmbiguous, path, message)])
    })
}
