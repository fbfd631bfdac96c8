//! Which web pages may talk to an agent endpoint. This is the defence against DNS rebinding.

use std::{net::IpAddr, sync::Arc};

use axum::{
    extract::Request,
    http::{
        HeaderMap, HeaderName, HeaderValue, Method, Uri,
        header::{ORIGIN, RETRY_AFTER, WWW_AUTHENTICATE},
    },
    routing::Route,
};
use futures_util::FutureExt;
use tower::{Layer, Service, layer::layer_fn, service_fn};
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

pub(crate) const SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");

#[derive(Default)]
pub(crate) struct Origins(Vec<HeaderValue>);

impl Origins {
    /// Takes an origin as people write one, and keeps it as browsers send it.
    pub(crate) fn allow(&mut self, origin: &str) -> Result<(), String> {
        let as_sent = origin.trim().to_ascii_lowercase().parse::<Uri>().ok().and_then(|uri| {
            let (scheme, authority) =
                (uri.scheme_str()?, uri.authority().filter(|_| uri.path() == "/")?);
            let has_default_port =
                matches!((scheme, authority.port_u16()), ("http", Some(80)) | ("https", Some(443)));
            let host = if has_default_port { authority.host() } else { authority.as_str() };
            format!("{scheme}://{host}").parse().ok().filter(|_| !host.contains('*'))
        });
        self.0.push(as_sent.ok_or_else(|| {
            format!("{origin:?} is not an origin; write it as \"https://app.example.com\"")
        })?);
        Ok(())
    }

    /// A request without an `Origin` does not come from a page.
    pub(crate) fn admit(&self, headers: &HeaderMap) -> bool {
        headers.get_all(ORIGIN).iter().all(|origin| self.0.contains(origin) || is_loopback(origin))
    }

    pub(crate) fn has_cors(&self) -> bool {
        !self.0.is_empty()
    }

    /// Only the listed origins meet the CORS layer, which would answer anybody's preflight with 200.
    pub(crate) fn with_cors(&self, endpoints: axum::Router) -> axum::Router {
        if !self.has_cors() {
            return endpoints;
        }
        let listed: Arc<[HeaderValue]> = self.0.as_slice().into();
        let cors = CorsLayer::new()
            .allow_origin(AllowOrigin::list(self.0.clone()))
            .allow_methods([Method::GET, Method::POST, Method::DELETE])
            .allow_headers(AllowHeaders::mirror_request())
            .expose_headers([WWW_AUTHENTICATE, RETRY_AFTER, SESSION_ID]);
        endpoints.route_layer(layer_fn(move |mut endpoint: Route| {
            let (listed, cors) = (Arc::clone(&listed), Arc::new(cors.clone()));
            // A `Route` is always ready, so it can be called at once.
            service_fn(move |request: Request| match request.headers().get(ORIGIN) {
                Some(origin) if listed.contains(origin) => {
                    cors.layer(&mut endpoint).call(request).left_future()
                }
                _ => endpoint.call(request).right_future(),
            })
        }))
    }
}

fn is_loopback(origin: &HeaderValue) -> bool {
    let uri = Uri::try_from(origin.as_bytes()).ok().filter(|uri| uri.scheme().is_some());
    uri.as_ref().and_then(Uri::host).is_some_and(|host| {
        host.eq_ignore_ascii_case("localhost")
            || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    })
}
