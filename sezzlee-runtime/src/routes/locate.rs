//! Finding the method and path on which a tool is served.

use axum::http::Method;

use super::{
    Destination, Mount, Routes,
    template::{Route, sample_uri},
};
use crate::{
    errors::{
        DiagnosticCode::{RouteAmbiguous, ToolNotRouted},
        Mistake,
    },
    spec::ToolSpec,
};

/// Where a tool's handler is.
pub(crate) struct Address {
    /// `None` for a handler that is routed with `any`.
    pub(crate) method: Option<Method>,
    pub(crate) route: Route,
    /// Whether the router saw the handler take the request body.
    pub(crate) reads_body: bool,
}

impl Routes {
    pub(crate) fn locate(&self, spec: &ToolSpec) -> Result<Address, Mistake> {
        let Some(written) = &spec.route else { return self.find_handler(spec) };
        self.check_written_route(spec, written).map_err(|cause| {
            let message = match spec.operation {
                Some(_) => format!("its operation is on `{written}`, and {cause}"),
                None => format!("`route = \"{written}\"` is wrong: {cause}"),
            };
            Mistake::new(ToolNotRouted, message)
        })
    }

    fn find_handler(&self, spec: &ToolSpec) -> Result<Address, Mistake> {
        let is_own =
            |mount: &&Mount| spec.handler.as_ref().is_some_and(|own| mount.handler.is(own));
        let own: Vec<&Mount> = self.mounts.iter().filter(is_own).collect();
        match own.as_slice() {
            [only] => {
                let mut route = Route::parse(&only.path);
                route.is_in_a_service = self.leads_into_a_service(&only.path);
                Ok(Address {
                    method: only.method.clone(),
                    route,
                    reads_body: only.handler.reads_body,
                })
            }
            [] => Err(Mistake::new(
                ToolNotRouted,
                format!(
                    "the router has no route to `{}`. The usual causes: a leftover `axum::routing::get` or `axum::Router` \
                     where sezzlee's is needed, or `handler.layer(..)`. Use `sezzlee::routing`, or write \
                     `route = \"METHOD /path\"`, or `openapi` if the server has a document; `.allow_unrouted_tools()` leaves such tools out",
                    spec.owner
                ),
            )),
            several => {
                let spelt = |mount: &&Mount| {
                    // A route made with `any` has no method, and only its author knows the right one.
                    format!(
                        "{} {}",
                        mount.method.as_ref().map_or("<METHOD>", Method::as_str),
                        mount.path
                    )
                };
                let routes: Vec<String> = several.iter().map(spelt).collect();
                let message = format!(
                    "its handler is on several routes ({}); choose one with `route = \"{}\"`",
                    routes.join(", "),
                    routes[0]
                );
                Err(Mistake::new(RouteAmbiguous, message))
            }
        }
    }

    fn check_written_route(&self, spec: &ToolSpec, written: &str) -> Result<Address, String> {
        let parts = written.trim().split_once(' ').map(|(method, path)| (method, path.trim()));
        let Some((method, path)) = parts.filter(|(_, path)| path.starts_with('/')) else {
            return Err("a route is a method and a full path, as in \"POST /orders/{id}\"".into());
        };
        let method: Method = method
            .to_ascii_uppercase()
            .parse()
            .map_err(|_| format!("`{method}` is not an HTTP method"))?;
        if self.remote.is_some() {
            if spec.handler.is_some() {
                return Err("a remote server has no handlers".into());
            }
            let route = Route::remote(&format!("{}{path}", self.prefix))?;
            return Ok(Address { method: Some(method), route, reads_body: false });
        }

        // A document's server may be a proxy, whose path the router never sees.
        let bases = match spec.interface() {
            Some(interface) if self.prefix.is_empty() => &interface.base_paths[..],
            _ => &[],
        };
        match bases
            .iter()
            .find_map(|base| self.check_path(spec, &method, &format!("{base}{path}")).ok())
        {
            Some(address) => Ok(address),
            None if path == "/" && !self.prefix.is_empty() => {
                self.check_path(spec, &method, &self.prefix)
            }
            None => self.check_path(spec, &method, &format!("{}{path}", self.prefix)),
        }
    }

    fn check_path(&self, spec: &ToolSpec, method: &Method, path: &str) -> Result<Address, String> {
        let mut route = Route::parse(path);
        match sample_uri(path).and_then(|uri| self.destination(uri)) {
            Some(Destination::Route { template, methods }) => {
                // A document names captures as it likes, and has no wildcards.
                let may_be_respelt = spec.operation.is_some() || template.as_str() == path;
                let (Some(respelt), true) = (route.spelt_as(template.as_str()), may_be_respelt)
                else {
                    return Err(format!("the router spells that path `{}`", template.as_str()));
                };
                route = respelt;
                if methods.is_some_and(|methods| {
                    methods.split(',').all(|listed| listed != method.as_str())
                }) {
                    return Err(format!("the router does not serve {method} on that path"));
                }
            }
            Some(Destination::Service)
                if path.split('/').any(|segment| segment.starts_with([':', '*'])) =>
            {
                return Err("axum 0.8 writes a capture as `{name}`".into());
            }
            Some(Destination::Service)
                if !self.mounts.iter().any(|mount| mount.is_leaf_service_above(path)) =>
            {
                route.is_in_a_service = true
            }
            _ => {
                return Err("the router has no such path; write it in full, with any `nest` prefix, or give the builder a \
                            `.route_prefix(..)` (a fallback cannot hold a tool)"
                    .into());
            }
        }
        let there = self
            .mounts
            .iter()
            .find(|mount| mount.path == route.template && mount.method.as_ref() == Some(method));
        if let (Some(Mount { handler, .. }), Some(own)) = (there, &spec.handler)
            && !handler.is(own)
            && handler.is_plain_function()
        {
            return Err(format!("the router sends it to `{}`", handler.name));
        }
        // A wrapper around a known function says nothing of what that reads.
        let is_the_handler =
            |mount: &&Mount| spec.handler.as_ref().is_none_or(|own| mount.handler.is(own));
        let reads_body = there.filter(is_the_handler).is_some_and(|mount| mount.handler.reads_body);
        Ok(Address { method: Some(method.clone()), route, reads_body })
    }
}
