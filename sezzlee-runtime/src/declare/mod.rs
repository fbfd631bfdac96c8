//! What the attributes record about a handler, as static data, and its lowering into a [`ToolSpec`].

#![expect(
    missing_docs,
    reason = "only the attributes' output names these, by the keys that users write"
)]

mod body_probe;
#[warn(missing_docs)]
mod extractors;
mod lower;
pub mod probe;
mod trial;

use std::any::TypeId;

pub use extractors::{ToolContext, ToolInput, ToolOutput};
use linkme::distributed_slice;
pub(crate) use lower::declared_specs;

pub use crate::resource::uri_template_fault;
#[cfg(doc)]
use crate::spec::ToolSpec;
pub use crate::spec::{
    Hints, TaskSupport, ToolKind, WrittenType,
    headers::{Reserved, reserved_as},
};
use crate::{
    schema::SchemaFn,
    spec::{Input, Trial},
};

/// Every tool, resource and prompt that an attribute declares in the program.
#[distributed_slice]
pub static SEZZLEE_TOOLS: [Declaration];

/// One annotated handler.
pub struct Declaration {
    pub kind: ToolKind,
    pub uri: Option<&'static str>,
    pub media_type: Option<&'static str>,
    pub handler: DeclaredHandler,
    /// The handler's path, such as `shop::orders::create`.
    pub function: &'static str,
    pub name: &'static str,
    pub title: Option<&'static str>,
    pub description: Option<&'static str>,
    pub docs: &'static str,
    pub hints: Hints,
    pub tags: &'static [&'static str],
    pub keywords: &'static [&'static str],
    pub route: Option<&'static str>,
    pub operation: Option<DeclaredOperation>,
    pub parameters: &'static [Parameter],
    /// Whether the last parameter consumes the request body.
    pub reads_body: bool,
    pub json_trial: Option<Trial>,
    pub path: Option<SchemaFn>,
    pub query: Option<SchemaFn>,
    pub query_trial: Option<Trial>,
    pub body: WrittenType,
    pub output: WrittenType,
    pub describe: &'static [(&'static str, &'static str)],
    pub require: &'static [&'static str],
    pub hide: &'static [&'static str],
    pub fill: &'static [(&'static str, DeclaredFill)],
    pub hide_output: &'static [&'static str],
    pub show_output: &'static [&'static str],
    pub show_headers: &'static [&'static str],
    pub unchecked_names: bool,
    pub headers: &'static [&'static str],
    pub cookies: &'static [&'static str],
    pub scopes: &'static [&'static str],
    /// The question is empty where `confirm` is bare.
    pub confirm: Option<&'static str>,
    pub task: TaskSupport,
    pub pinned: bool,
    pub skill: bool,
    pub timeout_ms: Option<u64>,
    pub max_result_bytes: Option<usize>,
    pub family: Option<DeclaredFamily>,
}

impl Declaration {
    /// The values of unwritten keys, which keeps the expansion short.
    pub const BLANK: Self = Self {
        kind: ToolKind::Tool,
        uri: None,
        media_type: None,
        handler: DeclaredHandler::Plain(TypeId::of::<()>),
        function: "",
        name: "",
        title: None,
        description: None,
        docs: "",
        hints: Hints { read_only: None, destructive: None, idempotent: None, open_world: None },
        tags: &[],
        keywords: &[],
        route: None,
        operation: None,
        parameters: &[],
        reads_body: false,
        json_trial: None,
        path: None,
        query: None,
        query_trial: None,
        body: WrittenType::Unwritten,
        output: WrittenType::Unwritten,
        describe: &[],
        require: &[],
        hide: &[],
        fill: &[],
        hide_output: &[],
        show_output: &[],
        show_headers: &[],
        unchecked_names: false,
        headers: &[],
        cookies: &[],
        scopes: &[],
        confirm: None,
        task: TaskSupport::Never,
        pinned: false,
        skill: false,
        timeout_ms: None,
        max_result_bytes: None,
        family: None,
    };
}

pub enum DeclaredHandler {
    Plain(fn() -> TypeId),
    /// It has no one type. This gives the name of a type that stands two constants deep beside it.
    Generic(fn() -> &'static str),
}

/// The `openapi` key.
pub enum DeclaredOperation {
    OfFunction,
    Id(&'static str),
}

/// What one parameter of a handler is.
#[derive(Clone, Copy)]
pub enum Parameter {
    Input(Input),
    Context,
    /// No known extractor, though it holds data as one does. This is its type, as written.
    Unexplained(&'static str),
}

pub enum DeclaredFill {
    Claim(&'static str),
    Text(&'static str),
    /// A number or a boolean, as JSON.
    Literal(&'static str),
}

/// `#[sezzlee::family]`
pub struct DeclaredFamily {
    pub parameter: &'static str,
    pub prefix: &'static str,
    pub members: DeclaredMembers,
}

pub enum DeclaredMembers {
    Source(&'static str),
    Variants(&'static [DeclaredVariant]),
}

/// What `variants(..)` says about one variant.
pub struct DeclaredVariant {
    pub tag: &'static str,
    pub name: Option<&'static str>,
    pub hints: Hints,
    pub confirm: Option<&'static str>,
    pub scopes: &'static [&'static str],
}
