//! What the in-process request takes over from the agent's request. Everything else stays behind.

use std::{net::SocketAddr, sync::OnceLock};

use axum::{
    extract::{ConnectInfo, Request},
    http::{
        Extensions, HeaderName, HeaderValue,
        header::{AUTHORIZATION, FORWARDED, HOST, USER_AGENT},
        request::Parts,
    },
};

const TRACE_HEADERS: [&str; 3] = ["traceparent", "tracestate", "baggage"];

type CopyExtension = fn(&Extensions, &mut Extensions);

#[derive(Default)]
pub struct Forwarding {
    headers: Vec<HeaderName>,
    extensions: Vec<CopyExtension>,
    /// Its type is known only once the server is turned into a make-service.
    connect_info: OnceLock<CopyExtension>,
}

/// W3C trace context that came inside a message, which outranks that of the HTTP request.
#[derive(Clone, Copy, Default)]
pub struct TraceContext<'a> {
    pub traceparent: Option<&'a str>,
    pub tracestate: Option<&'a str>,
    pub baggage: Option<&'a str>,
}

impl Forwarding {
    pub fn add_header(&mut self, name: &str) -> Result<(), String> {
        let header =
            HeaderName::try_from(name).map_err(|_| format!("{name:?} is not a header name"))?;
        if header.as_str().starts_with("content-")
            || ["transfer-encoding", "accept-encoding"].contains(&header.as_str())
        {
            return Err(format!(
                "`{name}` is about the agent's own message, and would garble a tool's request or result"
            ));
        }
        self.headers.push(header);
        Ok(())
    }

    pub fn headers(&self) -> &[HeaderName] {
        &self.headers
    }

    pub fn add_extension<T: Clone + Send + Sync + 'static>(&mut self) {
        self.extensions.push(copy::<T>);
    }

    pub fn set_connect_info<C: Clone + Send + Sync + 'static>(&self) {
        _ = self.connect_info.set(copy::<ConnectInfo<C>>);
    }

    pub(super) fn apply(&self, origin: &Parts, trace: &TraceContext<'_>, request: &mut Request) {
        let headers = request.headers_mut();
        for (name, value) in origin.headers.iter().filter(|(name, _)| self.forwards(name)) {
            headers.append(name, value.clone());
        }
        // HTTP/2 carries the host in the target instead.
        if let Some(authority) =
            origin.uri.authority().and_then(|authority| authority.as_str().parse().ok())
        {
            headers.entry(HOST).or_insert(authority);
        }
        for (name, value) in
            TRACE_HEADERS.into_iter().zip([trace.traceparent, trace.tracestate, trace.baggage])
        {
            if let Some(value) = value.and_then(|value| HeaderValue::from_str(value).ok()) {
                headers.insert(name, value);
            }
        }

        let of_socket: CopyExtension = copy::<ConnectInfo<SocketAddr>>;
        for copy in self.extensions.iter().chain([self.connect_info.get().unwrap_or(&of_socket)]) {
            copy(&origin.extensions, request.extensions_mut());
        }
    }

    fn forwards(&self, name: &HeaderName) -> bool {
        matches!(*name, AUTHORIZATION | HOST | USER_AGENT | FORWARDED)
            || name.as_str().starts_with("x-forwarded-")
            || TRACE_HEADERS.contains(&name.as_str())
            || self.headers.contains(name)
    }
}

fn copy<T: Clone + Send + Sync + 'static>(from: &Extensions, to: &mut Extensions) {
    from.get::<T>().map(|value| to.insert(value.clone()));
}
