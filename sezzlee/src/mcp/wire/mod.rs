//! The protocol's messages as types: what comes in, and what goes out.

pub(super) mod call;
pub(super) mod call_result;
pub(super) mod capabilities;
pub(super) mod contents;
pub(super) mod elicitation;
pub(super) mod headers;
pub(super) mod outbound;
pub(super) mod params;
pub(super) mod request;
pub(super) mod results;
pub(super) mod revision;
pub(super) mod session;
