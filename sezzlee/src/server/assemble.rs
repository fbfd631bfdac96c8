//! From the settings to a running server.

use std::{
    collections::BTreeMap,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use sezzlee_runtime::{
    BuildError, DiagnosticCode,
    catalog::{LiveCatalog, Specs},
    errors::Mistake,
    invoke::{Backend, Invoker},
    routes::Routes,
    support::{describe_panic, sample_uri},
};

use super::{Server, ServerParts, builder::ServerBuilder};
use crate::{
    access::{
        challenge::Scheme,
        oauth::{ProtectedResource, WELL_KNOWN},
        scopes::FirstScopes,
    },
    builtin,
    front::{Toolbox, service::PathService},
    mcp::{MIRROR_KEYWORD, Mcp, transports::http},
};

impl ServerBuilder {
    /// Checks every tool against the router, loads the families, and makes the server.
    ///
    /// # Errors
    ///
    /// With every mistake in the program's code. A failing source or a bad member is no error; see
    /// [`Catalog::diagnostics`](crate::Catalog::diagnostics).
    pub async fn build(mut self) -> Result<Server, BuildError> {
        let router = std::mem::take(&mut self.router);
        self.catalog.publishing.forwarded_headers = self.forwarding.headers().to_vec();
        let specs = Specs::gather(&mut self.catalog, &mut self.mistakes);
        let mut routes =
            Routes::new(router.inner, router.mounts, std::mem::take(&mut self.route_prefix));
        if self.remote.is_some() {
            routes = routes.of_remote(&specs.routes);
        }
        let routes = Arc::new(routes);
        self.check(&routes);
        let (mcp_paths, metadata_routes) = (self.mcp_paths(), self.metadata_routes());
        let resource = self.resource_metadata.as_ref().map(|metadata| metadata.of_mcp(&self.path));
        #[cfg(feature = "a2a")]
        let a2a_resource = self.a2a_resource();

        self.catalog.search_tools = self.listing.is_search().then_some(builtin::SEARCH_TOOLS);
        self.catalog.built_in_tools = &[builtin::READ];
        self.catalog.publishing.mirror_keyword = Some(MIRROR_KEYWORD);
        let catalog =
            LiveCatalog::start(&routes, specs, self.catalog, &self.limits, self.mistakes).await?;
        let backend = match self.remote {
            Some(service) => Backend::of_remote(service, Arc::clone(&routes)),
            None => Backend::of_router(Arc::clone(&routes)),
        };
        let invoker =
            Invoker::new(backend, self.limits, self.forwarding, self.observer, self.store);
        self.access.check_scopes(catalog.handle())?;
        let toolbox =
            Arc::new(Toolbox { catalog, invoker, access: self.access, limits: self.limits });
        let first_scopes = first_scopes(&toolbox);
        let with_scopes =
            |resource: ProtectedResource| resource.with_scopes_of_tools(&first_scopes);
        let resource = resource.map(with_scopes);

        let mut services = Vec::new();
        #[cfg(feature = "a2a")]
        if let Some(a2a) = self.a2a {
            let resource = a2a_resource.map(with_scopes);
            services.extend(a2a.services(&toolbox, resource, &self.server_info.version));
        }
        let scheme =
            Scheme { api_key_header: None, refuses_bad_credentials: resource.is_some(), resource };
        let mcp = Mcp::new(
            Arc::clone(&toolbox),
            scheme,
            self.server_info,
            self.instructions,
            self.listing,
        );
        let mcp = Arc::new(mcp);
        services
            .extend(mcp_paths.into_iter().map(|path| (path, PathService::new(&mcp, http::serve))));

        // The app's routes have passed whichever checks their author wanted.
        let mut endpoints = axum::Router::new().without_v07_checks();
        for (path, service) in &services {
            endpoints = endpoints.route_service(path, service.clone());
        }
        let is_layered = !self.endpoint_layers.is_empty() || !toolbox.access.origins.is_empty();
        services.retain(|(path, _)| !is_layered && !path.contains('{'));
        for wrap in self.endpoint_layers {
            endpoints = wrap(endpoints);
        }
        #[cfg(feature = "cors")]
        {
            endpoints = toolbox.access.origins.with_cors(endpoints, http::SESSION_ID);
        }
        // It is public, and outside the endpoint layers, which might ask for a token.
        for (route, resource) in metadata_routes {
            endpoints = endpoints.route(&route, with_scopes(resource).serve());
        }
        if let Some(signal) = self.shutdown {
            let shutdown = mcp.shutdown.clone();
            tokio::spawn(async move {
                signal.await;
                shutdown.send_replace(true);
            });
        }

        let agent_router: axum::Router = endpoints.with_state(());
        let router = merged(&agent_router, routes.app(), &self.path)?;
        Ok(Server {
            router,
            parts: Arc::new(ServerParts {
                mcp,
                mcp_path: self.path,
                agent_router,
                shortcuts: services,
            }),
        })
    }

    /// Clients do not follow a redirect of a `POST`, so both spellings are served.
    fn mcp_paths(&self) -> Vec<String> {
        let bare = self.path.trim_end_matches('/');
        [bare.to_owned(), format!("{bare}/")].into_iter().filter(|path| !path.is_empty()).collect()
    }

    #[cfg(feature = "a2a")]
    fn a2a_resource(&self) -> Option<ProtectedResource> {
        self.a2a.as_ref()?.resource(self.resource_metadata.as_ref()?, &self.path)
    }

    /// Clients try the path that ends in the resource's own, and then the bare one.
    fn metadata_routes(&self) -> BTreeMap<String, ProtectedResource> {
        let mut routes = BTreeMap::new();
        let Some(metadata) = &self.resource_metadata else { return routes };
        if metadata.check(&self.path).is_err() {
            return routes;
        }
        let mut serve = |resource: ProtectedResource| {
            _ = routes.entry(resource.metadata_route()).or_insert(resource)
        };
        serve(metadata.of_mcp(&self.path));
        #[cfg(feature = "a2a")]
        if let Some(resource) = self.a2a_resource() {
            serve(resource);
        }
        if let Some(resource) = metadata.as_written() {
            serve(resource.clone());
            routes.entry(WELL_KNOWN.to_owned()).or_insert(resource);
        }
        routes
    }

    fn check(&mut self, routes: &Routes) {
        let is_configured = self.access.authenticate.is_some() || self.access.allows_anonymous;
        #[cfg(feature = "oauth")]
        let is_configured = is_configured || self.oauth.is_some();
        #[cfg(feature = "oauth")]
        self.apply_oauth();
        if !is_configured {
            let message = "say who may use the tools: call `.authenticate(..)`, or `.allow_anonymous()` to let anyone in";
            let mistake = Mistake::new(DiagnosticCode::AccessNotConfigured, message);
            self.mistakes.push(mistake.about("Server::builder"));
        }
        if self.catalog.embedder.is_some() && !self.listing.is_search() {
            self.note(
                "embedder",
                Err("it serves search alone; add `.listing(Listing::Search)`".into()),
            );
        }
        if let Some(metadata) = &self.resource_metadata {
            self.note("resource_metadata", metadata.check(&self.path));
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
        paths.extend(self.metadata_routes().into_keys());
        #[cfg(feature = "a2a")]
        if self.a2a.is_some() {
            paths.extend(crate::a2a::PATHS.map(str::to_owned));
        }
        for (index, path) in paths.iter().enumerate() {
            let rival = routes
                .route_in_the_way_of(path)
                .or_else(|| paths[..index].contains(path).then(|| path.clone()));
            if let Some(rival) = rival {
                let message = format!(
                    "an agent endpoint and the route `{rival}` both claim it; move one of them, as with `.path(..)`"
                );
                self.mistakes
                    .push(Mistake::new(DiagnosticCode::RouteAmbiguous, message).about(path));
            }
        }
    }
}

/// Asks the catalog each time, since a reload may change its scopes.
fn first_scopes(toolbox: &Arc<Toolbox>) -> FirstScopes {
    let toolbox = Arc::clone(toolbox);
    Arc::new(move |head| toolbox.access.first_scopes(toolbox.catalog.handle(), head))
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
        Mistake::new(DiagnosticCode::RouteAmbiguous, message).into_build_error(path)
    })
}
