//! What the attributes record about a handler, as static data.

mod extractors;
pub mod probe;

use std::any::TypeId;

pub use extractors::{ToolInput, ToolOutput};
use linkme::distributed_slice;
use schemars::{Schema, SchemaGenerator};

pub use crate::Hints;

/// Every `#[sezzlee::tool]` of the program.
#[distributed_slice]
pub static SEZZLEE_TOOLS: [Declaration];

pub type SchemaFn = fn(&mut SchemaGenerator) -> Schema;

/// One annotated handler.
pub struct Declaration {
    pub handler: fn() -> TypeId,
    /// The handler's path, such as `shop::orders::create`.
    pub function: &'static str,
    pub name: &'static str,
    pub title: Option<&'static str>,
    pub description: &'static str,
    pub hints: Hints,
    pub tags: &'static [&'static str],
    pub keywords: &'static [&'static str],
    /// The method and path of `route = ".."`.
    pub route: Option<(&'static str, &'static str)>,
    /// One entry for each parameter of the handler; `None` for context.
    pub inputs: &'static [Option<Input>],
    /// Whether the last parameter is known to consume the request body.
    pub reads_body: bool,
    pub path: Option<SchemaFn>,
    pub query: Option<SchemaFn>,
    pub body: WrittenBody,
    pub output: Option<SchemaFn>,
    pub hide: &'static [&'static str],
    pub fill: &'static [Fill],
    pub hide_output: &'static [&'static str],
    pub headers: &'static [&'static str],
    pub cookies: &'static [&'static str],
    pub pinned: bool,
    pub skill: bool,
    pub timeout_ms: Option<u64>,
    pub max_result_bytes: Option<usize>,
    pub family: Option<Family>,
}

impl Declaration {
    /// The values of unwritten keys, which keeps the expansion short.
    pub const BLANK: Self = Self {
        handler: TypeId::of::<()>,
        function: "",
        name: "",
        title: None,
        description: "",
        hints: Hints { read_only: None, destructive: None, idempotent: None, open_world: None },
        tags: &[],
        keywords: &[],
        route: None,
        inputs: &[],
        reads_body: false,
        path: None,
        query: None,
        body: WrittenBody::Unwritten,
        output: None,
        hide: &[],
        fill: &[],
        hide_output: &[],
        headers: &[],
        cookies: &[],
        pinned: false,
        skill: false,
        timeout_ms: None,
        max_result_bytes: None,
        family: None,
    };

    pub(crate) fn inputs(&self) -> impl Iterator<Item = &'static Input> + use<> {
        self.inputs.iter().flatten()
    }
}

/// The `body` key.
#[derive(Clone, Copy)]
pub enum WrittenBody {
    Unwritten,
    /// `body = ()`
    Nothing,
    Type(SchemaFn),
}

/// An extractor that takes arguments.
#[derive(Clone, Copy)]
pub struct Input {
    pub(crate) kind: InputKind,
    pub(crate) optional: bool,
    /// `None` where a key of the attribute or a family's members stand in for the type.
    pub(crate) schema: Option<SchemaFn>,
    /// Reads a query string as the extractor's type would, and gives the complaint if it fails.
    pub(crate) try_query: Option<fn(&str) -> Option<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    Path,
    Query(Lists),
    Body(Encoding),
}

/// Whether a query or form extractor reads a repeated name as a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lists {
    Refused,
    Read,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Json,
    Form(Lists),
    Text,
    Bytes,
    Multipart,
}

/// An argument that the server writes.
pub struct Fill {
    pub field: &'static str,
    pub value: FillValue,
}

pub enum FillValue {
    Claim(&'static str),
    Text(&'static str),
    /// A number or a boolean, as JSON.
    Literal(&'static str),
}

/// `#[sezzlee::family]`
pub struct Family {
    pub parameter: &'static str,
    /// Stands before each member's name.
    pub prefix: &'static str,
    pub members: Members,
}

pub enum Members {
    Source(&'static str),
    Variants(&'static [Variant]),
}

/// What `variants(..)` says about one variant.
pub struct Variant {
    pub tag: &'static str,
    pub name: Option<&'static str>,
    pub hints: Hints,
}
