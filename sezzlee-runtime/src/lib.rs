//! The part of [sezzlee](https://docs.rs/sezzlee) that knows no agent protocol: declarations,
//! schemas, the catalog and its families, search, and invoking one tool through a backend.
//!
//! Depend on `sezzlee`, which re-exports what programs need: the items at this root. The modules
//! are what a front end builds on. They serve `sezzlee` alone and may change in any release.

#![warn(missing_docs)]
#![cfg_attr(docsrs, feature(doc_cfg))]
// A tool keeps some things for search alone. The default build still reports dead code.
#![cfg_attr(not(feature = "search"), allow(dead_code))]

mod arguments;
pub mod catalog;
pub mod declare;
pub mod errors;
mod family;
mod handler;
pub mod invoke;
mod json;
mod limits;
#[cfg(feature = "openapi")]
pub mod openapi;
pub mod questions;
mod redact;
mod request;
mod resource;
mod results;
pub mod routes;
mod schema;
pub mod search;
mod spec;
pub mod store;
mod tool;

pub use errors::{BuildError, Diagnostic, DiagnosticCode, ErrorCode, ReloadError};
pub use family::{Member, MemberKey};
pub use handler::{Ask, AskError, Caller, Content, Progress, Upload, ValidationErrors};
pub use limits::Limits;
#[doc(hidden)]
pub use linkme;
pub use schema::SchemaStyle;
pub use spec::{Confirm, FillValue, Hints, TaskSupport, ToolKind, ToolSpec, claim};
#[cfg(feature = "redis")]
pub use store::RedisStore;
pub use store::{Store, StoreError};
pub use tool::Tool;

/// Small functions that both crates use, so that each is written once. They are no interface.
#[doc(hidden)]
pub mod support {
    pub use crate::{
        errors::excerpt::{excerpt, truncate},
        json::{Written, name_of_step, push_json, push_json_string, read_envelope},
        limits::{ReadError, describe_panic, discard_body, read_body, within},
        routes::template::sample_uri,
        spec::scope::{check_scope, is_quotable},
    };
}
