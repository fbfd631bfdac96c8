//! What can be learnt about the app's routes without running any of its code.

mod locate;
mod remote;
pub(crate) mod template;

use std::{
    any::{TypeId, type_name},
    convert::Infallible,
    future::ready,
};

use axum::{
    Extension, Router,
    body::Body,
    extract::{MatchedPath, Request},
    http::{Method, Uri, header::ALLOW},
    response::Response,
};
use futures_util::FutureExt;
use tower::{Service, layer::layer_fn, service_fn};

use self::{remote::RemotePaths, template::sample_uri};
use crate::spec::HandlerFunction;

/// A handler, as `sezzlee::routing` saw it.
#[derive(Clone, Copy, Debug)]
pub struct HandlerId {
    pub(crate) type_id: TypeId,
    pub(crate) name: &'static str,
    pub(crate) reads_body: bool,
}

impl HandlerId {
    /// `Marker` is the first parameter of axum's `Handler` trait.
    pub fn of<H: 'static, Marker>() -> Self {
        // The marker's first element is private to axum, so only its name can tell.
        let first = type_name::<Marker>().split(',').next().unwrap_or_default();
        Self {
            type_id: TypeId::of::<H>(),
            name: type_name::<H>(),
            reads_body: first.ends_with("::ViaRequest"),
        }
    }

    fn is(&self, function: &HandlerFunction) -> bool {
        match function {
            HandlerFunction::Plain(type_id) => self.type_id == *type_id,
            HandlerFunction::Generic(path) => {
                self.name.split_once('<').is_some_and(|(own, _)| own == path)
                    && self.name.ends_with('>')
            }
        }
    }

    /// A closure or a layered handler may wrap any function; a plain function is only itself.
    pub(crate) fn is_plain_function(&self) -> bool {
        !self.name.ends_with(['}', '>'])
    }
}

/// A handler on a route.
#[derive(Clone, Debug)]
pub struct Mount {
    /// The function that answers there.
    pub handler: HandlerId,
    /// `None` for `any`.
    pub method: Option<Method>,
    /// The whole template, with the prefixes of nesting.
    pub path: String,
}

impl Mount {
    const ANY_REST: &str = "{*}";

    /// A nested service that looks no further at a path, and so has no routes of its own.
    pub fn of_leaf_service<T: 'static>(prefix: &str) -> Self {
        let path = format!("{}/{}", prefix.trim_end_matches('/'), Self::ANY_REST);
        Self { handler: HandlerId::of::<T, ()>(), method: None, path }
    }

    fn is_leaf_service_above(&self, path: &str) -> bool {
        self.path.strip_suffix(Self::ANY_REST).is_some_and(|prefix| path.starts_with(prefix))
    }
}

/// The app's router, and the handlers that are known to be on it.
pub struct Routes {
    pub(crate) app: Router,
    pub(crate) mounts: Vec<Mount>,
    /// The same routes, with every handler and layer replaced by one that names the route.
    signposts: Router,
    /// Those again, with a mark on each that is no fallback. Only a nested service needs it.
    marked: Router,
    /// What stands before each written route.
    prefix: String,
    /// Set if the tools are not on the router, but on a remote API.
    remote: Option<RemotePaths>,
}

/// Where a request would go.
enum Destination {
    Route {
        template: MatchedPath,
        /// As in an `Allow` header; `None` if it takes any.
        methods: Option<String>,
    },
    /// A `nest_service`.
    Service,
}

/// Marks a request that some route has taken, rather than a fallback.
#[derive(Clone)]
struct Routed;

impl Routes {
    /// `prefix` is what `route_prefix` gave.
    pub fn new(app: Router, mounts: Vec<Mount>, prefix: String) -> Self {
        // axum builds handlers' layers lazily. Building them once makes REST requests and tool
        // calls share their state, such as a concurrency limit.
        let app: Router = app.with_state(());
        let signposts = app.clone().layer(layer_fn(|_replaced| {
            service_fn(|mut request: Request| {
                let mut response = Response::new(Body::empty());
                *response.extensions_mut() = std::mem::take(request.extensions_mut());
                ready(Ok::<_, Infallible>(response))
            })
        }));
        let mut marked = signposts.clone();
        if marked.has_routes() {
            marked = marked.route_layer(Extension(Routed));
        }
        Self { app, mounts, signposts, marked, prefix, remote: None }
    }

    /// Takes the tools to be on a remote API that has these routes, each a method and a path.
    pub fn of_remote(self, routes: &[String]) -> Self {
        Self { remote: Some(RemotePaths::new(routes, &self.prefix)), ..self }
    }

    /// The app's router, with its layers.
    pub fn app(&self) -> &Router {
        &self.app
    }

    /// Whether `uri` leads to the route written as `template`, rather than to a sibling or a
    /// fallback.
    pub(crate) fn leads_to(&self, uri: &Uri, template: &str) -> bool {
        if let Some(paths) = &self.remote {
            return paths.leads_to(uri, template);
        }
        let Some(response) = follow(&self.signposts, Method::GET, uri.clone()) else {
            return false;
        };
        match response.extensions().get::<MatchedPath>() {
            Some(route) => route.as_str() == template,
            None => {
                matches!(self.destination(uri.clone()), Some(Destination::Service))
                    && self.leads_into_a_service(template)
            }
        }
    }

    fn leads_into_a_service(&self, template: &str) -> bool {
        matches!(
            sample_uri(template).and_then(|uri| self.destination(uri)),
            Some(Destination::Service)
        )
    }

    /// The app's route that could not be merged with one at `template`: one of the same shape, or
    /// a wildcard where `template` has a capture.
    pub fn route_in_the_way_of(&self, template: &str) -> Option<String> {
        let Destination::Route { template: found, .. } = self.destination(sample_uri(template)?)?
        else {
            return None;
        };
        let pairs = || found.as_str().split('/').zip(template.split('/'));
        let first_difference = pairs()
            .find(|(theirs, ours)| theirs != ours && !(is_capture(theirs) && is_capture(ours)));
        let conflicts = first_difference
            .is_none_or(|(theirs, ours)| theirs.starts_with("{*") && is_capture(ours));
        conflicts.then(|| found.as_str().to_owned())
    }

    fn destination(&self, uri: Uri) -> Option<Destination> {
        // A route answers a method that it does not know with the list of those that it does.
        let mut response = follow(&self.marked, Method::from_bytes(b"SEZZLEE").ok()?, uri)?;
        let methods = response.headers().get(ALLOW).and_then(|allow| allow.to_str().ok());
        let methods = methods.map(str::to_owned);
        match response.extensions_mut().remove() {
            Some(template) => Some(Destination::Route { template, methods }),
            None => response.extensions().get::<Routed>().map(|_| Destination::Service),
        }
    }
}

fn follow(signposts: &Router, method: Method, uri: Uri) -> Option<Response> {
    let mut request = Request::new(Body::empty());
    *request.method_mut() = method;
    *request.uri_mut() = uri;
    signposts.clone().call(request).now_or_never()?.ok()
}

fn is_capture(segment: &str) -> bool {
    segment.starts_with('{') && !segment.starts_with("{*")
}
