//! The request headers that a model must not choose.

/// Where common proxies put the client's address, beside `Forwarded` and `X-Forwarded-*`.
pub(crate) const CLIENT_ADDRESS_HEADERS: [&str; 12] = [
    "x-real-ip",
    "x-client-ip",
    "x-cluster-client-ip",
    "true-client-ip",
    "cf-connecting-ip",
    "cf-connecting-ipv6",
    "fly-client-ip",
    "fastly-client-ip",
    "cloudfront-viewer-address",
    "x-envoy-external-address",
    "x-azure-clientip",
    "x-appengine-user-ip",
];

/// The other headers that say who is calling, or from where.
const IDENTITY_HEADERS: [&str; 13] = [
    "authorization",
    "api-key",
    "apikey",
    "x-api-key",
    "x-auth-token",
    "x-access-token",
    "x-csrf-token",
    "x-xsrf-token",
    "host",
    "origin",
    "forwarded",
    "user-agent",
    "traceparent",
];
const IDENTITY_PREFIXES: [&str; 2] = ["x-forwarded-", "proxy-"];

/// Headers that say how the request is framed and routed.
const FRAMING_HEADERS: [&str; 16] = [
    "x-http-method-override",
    "x-http-method",
    "x-method-override",
    "x-original-url",
    "x-rewrite-url",
    "content-length",
    "content-type",
    "content-encoding",
    "accept-encoding",
    "transfer-encoding",
    "connection",
    "keep-alive",
    "upgrade",
    "te",
    "trailer",
    "expect",
];

/// Why a header cannot be an argument.
pub enum Reserved {
    /// It may hold a session.
    Cookie,
    /// It says how the request is read.
    Framing,
    /// It says who is calling.
    Identity,
}

/// The attribute asks this at compile time.
pub const fn reserved_as(header: &str) -> Option<Reserved> {
    if header.eq_ignore_ascii_case("cookie") {
        Some(Reserved::Cookie)
    } else if is_among(header, &FRAMING_HEADERS) {
        Some(Reserved::Framing)
    } else if is_among(header, &IDENTITY_HEADERS)
        || is_among(header, &CLIENT_ADDRESS_HEADERS)
        || has_prefix_among(header, &IDENTITY_PREFIXES)
    {
        Some(Reserved::Identity)
    } else {
        None
    }
}

// A `const fn` has no iterators, hence the recursion.
const fn is_among(header: &str, names: &[&str]) -> bool {
    match names {
        [] => false,
        [first, rest @ ..] => header.eq_ignore_ascii_case(first) || is_among(header, rest),
    }
}

const fn has_prefix_among(header: &str, prefixes: &[&str]) -> bool {
    let [first, rest @ ..] = prefixes else { return false };
    matches!(header.split_at_checked(first.len()), Some((start, _)) if start.eq_ignore_ascii_case(first))
        || has_prefix_among(header, rest)
}
