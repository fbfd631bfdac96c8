//! What is said about a tool, however it was declared.

mod confirm;
mod docs;
mod family;
mod fill;
mod fluent;
pub mod headers;
mod hints;
mod input;
mod interface;
mod kind;
mod location;
pub(crate) mod scope;
mod server_wide;

use std::{any::TypeId, sync::Arc, time::Duration};

pub use confirm::Confirm;
pub(crate) use docs::for_agents;
pub use kind::{TaskSupport, ToolKind};

pub(crate) use family::{FamilySpec, MemberSource, VariantSpec};
pub(crate) use fill::{Fill, FillOrigin};
pub use fill::{FillValue, claim};
pub use hints::Hints;
pub use input::{Encoding, Input, InputKind, ListStyle, Trial, WrittenType};

#[cfg(feature = "openapi")]
pub(crate) use interface::{DescribedBody, DescribedParameter};
pub(crate) use interface::{Interface, OperationName, Style};
pub(crate) use location::Location;
pub use server_wide::ServerWide;

use crate::{
    errors::{
        DiagnosticCode::{OperationUnresolved, ToolNotRouted},
        Mistake,
    },
    schema::SchemaFn,
};

/// A handler, as a router would know it.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum HandlerFunction {
    Plain(TypeId),
    /// Any instance of the generic function with this path.
    Generic(String),
}

/// A tool, described in code rather than by an attribute.
///
/// Use it for a closure, a generic handler, or a router that another crate has made. It has a
/// method for each key of `#[sezzlee::tool]`, under the same name. Nothing is checked until the
/// server is built.
///
/// ```
/// use axum::{Router, extract::Path, routing::get};
/// use sezzlee::{Server, ToolSpec, testing::Client};
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// let api = Router::new().route("/double/{n}", get(async |Path(n): Path<u32>| (2 * n).to_string()));
/// let double = ToolSpec::route("GET /double/{n}", "double", "Doubles a number.")
///     .path::<u32>()
///     .read_only(true);
/// let builder = Server::builder(api).tool(double).allow_anonymous();
/// # let builder = builder.allow_unrouted_tools();
///
/// let client = Client::new(&builder.build().await?);
/// assert_eq!(client.call("double", serde_json::json!({ "n": 21 })).await?.text(), "42");
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use]
pub struct ToolSpec {
    pub(crate) kind: ToolKind,
    /// The URI template of a resource.
    pub(crate) uri: Option<String>,
    pub(crate) media_type: Option<String>,
    pub(crate) name: String,
    pub(crate) title: Option<String>,
    pub(crate) description: String,
    pub(crate) hints: Hints,
    pub(crate) tags: Vec<String>,
    pub(crate) keywords: Vec<String>,

    /// Where it was declared, as a diagnostic names it.
    pub(crate) owner: String,
    /// The function that must be on its route, if that is known.
    pub(crate) handler: Option<HandlerFunction>,
    /// `METHOD /path`. Without it, the router says where the handler is.
    pub(crate) route: Option<String>,
    pub(crate) operation: Option<OperationName>,
    /// What that operation takes and gives, once it has been looked up.
    pub(crate) interface: Option<Result<Arc<Interface>, Mistake>>,
    /// Whether it is one of many, so that a mistake in it only leaves it out.
    pub(crate) is_selected: bool,

    /// The extractors that take arguments.
    pub(crate) inputs: Vec<Input>,
    /// The types of the parameters that seem to take arguments, and are no known extractor.
    pub(crate) unexplained: Vec<&'static str>,
    /// Whether the handler is known to consume the request body.
    pub(crate) reads_body: bool,
    /// Reads JSON as the body's type does.
    pub(crate) json_trial: Option<Trial>,
    pub(crate) path: Option<SchemaFn>,
    pub(crate) query: Option<SchemaFn>,
    pub(crate) query_trial: Option<Trial>,
    pub(crate) body: WrittenType,
    pub(crate) output: WrittenType,
    pub(crate) headers: Vec<String>,
    pub(crate) cookies: Vec<String>,
    /// Arguments, each with its description.
    pub(crate) described: Vec<(String, String)>,
    pub(crate) required: Vec<String>,

    pub(crate) hide: Vec<String>,
    pub(crate) fills: Vec<Fill>,
    pub(crate) hide_output: Vec<String>,
    pub(crate) show_output: Vec<String>,
    pub(crate) show_headers: Vec<String>,
    pub(crate) unchecked_names: bool,
    /// Those of the names above that the server gave it, and that it need not have.
    pub(crate) from_server: ServerWide,

    pub(crate) scopes: Vec<String>,
    pub(crate) confirm: Confirm,
    pub(crate) task: TaskSupport,
    pub(crate) pinned: bool,
    pub(crate) skill: bool,
    pub(crate) timeout: Option<Duration>,
    pub(crate) max_result_bytes: Option<usize>,
    pub(crate) family: Option<FamilySpec>,
}

impl ToolSpec {
    /// A tool of which nothing else is said yet.
    pub(crate) fn new(owner: String, name: String, description: String) -> Self {
        Self {
            kind: ToolKind::Tool,
            uri: None,
            media_type: None,
            name,
            title: None,
            description,
            hints: Hints::default(),
            tags: Vec::new(),
            keywords: Vec::new(),
            owner,
            handler: None,
            route: None,
            operation: None,
            interface: None,
            is_selected: false,
            inputs: Vec::new(),
            unexplained: Vec::new(),
            reads_body: false,
            json_trial: None,
            path: None,
            query: None,
            query_trial: None,
            body: WrittenType::Unwritten,
            output: WrittenType::Unwritten,
            described: Vec::new(),
            required: Vec::new(),
            from_server: ServerWide::default(),
            headers: Vec::new(),
            cookies: Vec::new(),
            hide: Vec::new(),
            fills: Vec::new(),
            hide_output: Vec::new(),
            show_output: Vec::new(),
            show_headers: Vec::new(),
            unchecked_names: false,
            scopes: Vec::new(),
            confirm: Confirm::default(),
            task: TaskSupport::Never,
            pinned: false,
            skill: false,
            timeout: None,
            max_result_bytes: None,
            family: None,
        }
    }

    pub(crate) fn interface(&self) -> Option<&Interface> {
        self.interface.as_ref()?.as_deref().ok()
    }

    /// An attribute can be linked in without being meant for this server, so it counts as unrouted.
    pub(crate) fn missing_operation(&self, message: impl Into<String>) -> Mistake {
        let code = if self.handler.is_some() { ToolNotRouted } else { OperationUnresolved };
        Mistake::new(code, message)
    }

    /// Whether it says of itself that something is to be kept from agents.
    pub(crate) fn is_guarded(&self) -> bool {
        self.subtracted().any(|(name, _)| !self.may_lack(name))
            || self.hide_output.len() > self.from_server.hide_output.len()
            || !self.show_output.is_empty()
            || !self.scopes.is_empty()
            || self.confirm.is_needed
    }

    /// Whether this name of `hide` or `fill` is the server's rather than its own.
    pub(crate) fn may_lack(&self, name: &str) -> bool {
        self.from_server.subtracted().any(|theirs| theirs == name)
    }

    /// The names of `hide` and then those of `fill`, each with its index among the fills.
    pub(crate) fn subtracted(&self) -> impl Iterator<Item = (&str, Option<usize>)> {
        let hidden = self.hide.iter().map(|name| (name.as_str(), None));
        hidden.chain(
            self.fills.iter().enumerate().map(|(index, fill)| (fill.field.as_str(), Some(index))),
        )
    }
}

// By hand, because a filled value may be a secret.
impl std::fmt::Debug for ToolSpec {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ToolSpec")
            .field("name", &self.name)
            .field("route", &self.route)
            .finish_non_exhaustive()
    }
}
