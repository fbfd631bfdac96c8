//! The part of [sezzlee](https://docs.rs/sezzlee) that knows no agent protocol: declarations,
//! schemas, the catalog and its families, search, and invoking one tool through a router.
//!
//! Depend on `sezzlee`, which re-exports what programs need. The rest of this crate's interface
//! serves `sezzlee` alone and may change in any release.

mod arguments;
mod caller;
pub mod catalog;
mod contain;
mod content;
mod deadline;
pub mod declare;
mod diagnostic;
mod excerpt;
mod failure;
mod field_path;
mod hints;
pub mod invoke;
mod json;
mod limits;
mod member;
mod plan;
mod progress;
mod read_body;
mod route;
mod routes;
mod schema;
pub mod search;
mod tool;
mod upload;
mod validation_errors;

pub use arguments::TypedArguments;
pub use caller::Caller;
pub use contain::describe_panic;
pub use content::{Block, Content};
pub use deadline::within;
pub use diagnostic::{BuildError, Diagnostic, DiagnosticCode, ReloadError};
pub use excerpt::{excerpt, truncate};
pub use failure::{ErrorCode, Failure, FieldError};
pub use hints::Hints;
pub use json::{push_json, push_json_string};
pub use limits::Limits;
pub use member::{Member, MemberKey};
pub use plan::Publishing;
pub use progress::{Progress, ProgressUpdate};
pub use read_body::read_body;
pub use route::sample_uri;
pub use routes::{HandlerId, Mount, Routes};
pub use schema::{MirroredArgument, SchemaStyle};
pub use tool::Tool;
pub use upload::Upload;
pub use validation_errors::ValidationErrors;

#[doc(hidden)]
pub use linkme;
