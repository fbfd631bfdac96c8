//! What the in-process request takes over from the agent's request. Everything else stays behind.

use std::{net::SocketAddr, sync::OnceLock};

use axum::{
    extract::{ConnectInfo, Request},
    http::{
        Extensions, HeaderMap, HeaderName, HeaderValue,
        header::{
            ACCEPT, AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, COOKIE, FORWARDED, HOST,
            USER_AGENT,
        },
        request::Parts,
    },
};

use crate::spec::headers::CLIENT_ADDRESS_HEADERS;

const REQUEST_ID_HEADERS: [&str; 3] = ["x-request-id", "x-correlation-id", "request-id"];

const TRACEPARENT: &str = "traceparent";
const TRACESTATE: &str = "tracestate";
const BAGGAGE: &str = "baggage";
/// What W3C Baggage, the longest of the three, asks to be carried.
const TRACE_FIELD_BYTES: usize = 8192;

type CopyExtension = fn(&Extensions, &mut Extensions);

/// The headers and extensions that a call takes over from the agent's request.
#[derive(Default)]
pub struct Forwarding {
    /// Whether requests leave the process, and so take only the headers that were named.
    pub is_remote: bool,
    headers: Vec<HeaderName>,
    extensions: Vec<CopyExtension>,
    /// Its type is known only once the server is turned into a make-service.
    connect_info: OnceLock<CopyExtension>,
}

/// W3C trace context that came inside a message, which outranks that of the HTTP request.
#[derive(Clone, Copy, Default)]
pub struct TraceContext<'a> {
    /// The trace and the parent span.
    pub traceparent: Option<&'a str>,
    /// Vendors' data about that trace.
    pub tracestate: Option<&'a str>,
    /// The application's own pairs.
    pub baggage: Option<&'a str>,
}

impl Forwarding {
    /// Fails for a header that would change how the request is read.
    pub fn add_header(&mut self, header: HeaderName) -> Result<(), String> {
        if header.as_str().starts_with("content-")
            || ["transfer-encoding", "accept-encoding"].contains(&header.as_str())
        {
            return Err(format!(
                "`{header}` is about the agent's own message, and would garble a tool's request or result"
            ));
        }
        self.headers.push(header);
        Ok(())
    }

    /// Those that the app has added.
    pub fn headers(&self) -> &[HeaderName] {
        &self.headers
    }

    /// Copies the extension of this type, where a request has one.
    pub fn add_extension<T: Clone + Send + Sync + 'static>(&mut self) {
        self.extensions.push(copy::<T>);
    }

    /// Copies `ConnectInfo<C>`, whose type is known only once the server is served.
    pub fn set_connect_info<C: Clone + Send + Sync + 'static>(&self) {
        _ = self.connect_info.set(copy::<ConnectInfo<C>>);
    }

    /// A header that one of the tool's own arguments has set stays as it is.
    pub(super) fn apply(&self, origin: &Parts, trace: &TraceContext<'_>, request: &mut Request) {
        let headers = request.headers_mut();
        let has_parent = !self.is_remote && trace.copy_to(headers);
        // Cookies are a list, to which an argument only adds.
        let is_taken = |name: &&HeaderName| *name != COOKIE && self.forwards(name);
        let taken: Vec<HeaderName> = headers.keys().filter(is_taken).cloned().collect();
        for (name, value) in &origin.headers {
            // This state belongs to the trace of the HTTP request, not to that of the message.
            let is_foreign = has_parent && name == TRACESTATE;
            if self.forwards(name) && !is_foreign && !taken.contains(name) {
                headers.append(name, value.clone());
            }
        }
        // HTTP/2 carries the host in the target instead.
        if let Some(authority) = origin.uri.authority()
            && !self.is_remote
            && let Ok(host) = authority.as_str().parse()
        {
            headers.entry(HOST).or_insert(host);
        }

        let of_socket: CopyExtension = copy::<ConnectInfo<SocketAddr>>;
        for copy in self.extensions.iter().chain([self.connect_info.get().unwrap_or(&of_socket)]) {
            copy(&origin.extensions, request.extensions_mut());
        }
    }

    fn forwards(&self, name: &HeaderName) -> bool {
        let text = name.as_str();
        let is_always_forwarded = match *name {
            AUTHORIZATION | HOST | USER_AGENT | FORWARDED => true,
            // Nearly every request has these, which spares them the lists below.
            ACCEPT | CONTENT_LENGTH | CONTENT_TYPE => false,
            _ => {
                text.starts_with("x-forwarded-")
                    || matches!(text, TRACEPARENT | TRACESTATE | BAGGAGE)
                    || REQUEST_ID_HEADERS.contains(&text)
                    || CLIENT_ADDRESS_HEADERS.contains(&text)
            }
        };
        is_always_forwarded && !self.is_remote || self.headers.contains(name)
    }
}

impl TraceContext<'_> {
    /// Says whether it names a parent. A state means nothing without one.
    fn copy_to(&self, headers: &mut HeaderMap) -> bool {
        let mut set = |name: &'static str, value: Option<&str>| {
            let Some(text) = value else { return false };
            if text.is_empty() || text.len() > TRACE_FIELD_BYTES {
                return false;
            }
            let Ok(value) = HeaderValue::from_str(text) else { return false };
            headers.entry(name).or_insert(value);
            true
        };
        set(BAGGAGE, self.baggage);
        let has_parent = set(TRACEPARENT, self.traceparent);
        if has_parent {
            set(TRACESTATE, self.tracestate);
        }
        has_parent
    }
}

fn copy<T: Clone + Send + Sync + 'static>(from: &Extensions, to: &mut Extensions) {
    if let Some(value) = from.get::<T>() {
        to.insert(value.clone());
    }
}
