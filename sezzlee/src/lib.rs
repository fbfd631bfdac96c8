//! Turns the handlers of an axum API into tools for language-model agents.
//!
//! Put [`#[sezzlee::tool]`](tool) on a handler, route it with [`Router`], and hand the router to
//! [`Server::builder`]. The server answers REST as before, and MCP at `/mcp`. Each tool call runs
//! in process through the app's own router, with every layer.
//!
//! ```standalone_crate
//! use axum::{Json, extract::Path};
//! use sezzlee::{Router, Server, routing::get, testing::Client};
//!
//! /// Reads current stock for a SKU.
//! #[sezzlee::tool(read_only)]
//! async fn inventory_lookup(Path(sku): Path<String>) -> Json<u32> {
//!     Json(if sku == "A-1" { 42 } else { 0 })
//! }
//!
//! # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
//! let api = Router::new().route("/inventory/{sku}", get(inventory_lookup));
//! let server = Server::builder(api).allow_anonymous().build().await?;
//!
//! let arguments = serde_json::json!({ "sku": "A-1" });
//! let result = Client::new(&server).call("inventory_lookup", arguments).await?;
//! assert_eq!(result.text(), "42");
//! # Ok(()) }
//! ```
//!
//! The manual is the module [`guide`].
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `search` (default) | `Listing::Search` and `Embedder`, for catalogs too large to list |
//! | `stdio` (default) | `Server::stdio`, for desktop clients |
//! | `cors` (default) | `ServerBuilder::allow_origin`, for web pages |
//! | `opentelemetry` | the message's `traceparent` as the parent of a call's span |
//! | `oauth` | `OAuth`, which checks the access tokens of an issuer |
//! | `rate-limit` | `ServerBuilder::rate_limit`, for each caller |
//! | `openapi` | tools from the operations of an OpenAPI document |
//! | `redis` | `RedisStore`, through which replicas share results, approvals and tasks |
//! | `a2a` | the A2A front end |
//! | `axum-extra` | its `Query`, `OptionalQuery`, `Form`, `Cached` and `WithRejection` as inputs |
//! | `validator`, `garde` | axum-valid's `Valid` and `ValidEx`, or its `Garde`, as inputs |
//! | `axum-valid` | both of those |
//! | `multipart` | axum's `Multipart` as an input |

#![warn(missing_docs)]
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(feature = "a2a")]
mod a2a;
mod access;
mod builtin;
mod front;
mod jsonrpc;
mod mcp;
pub mod routing;
mod server;
pub mod testing;

/// The manual. Begin with the [walk-through](guide::walkthrough).
#[cfg(all(doc, not(doctest)))]
#[cfg_attr(docsrs, doc(auto_cfg = false))]
pub mod guide {
    sezzlee_macros::guide!();
}

#[cfg(feature = "a2a")]
pub use a2a::A2a;
#[cfg(feature = "oauth")]
pub use access::oauth::OAuth;
pub use access::oauth::ResourceMetadata;
pub use axum::BoxError;
pub use builtin::Listing;
#[cfg(feature = "stdio")]
pub use mcp::transports::stdio::Stdio;
pub use routing::Router;
pub use server::{Server, builder::ServerBuilder, future::ResponseFuture};
/// Publishes a dispatching endpoint as one tool for each of its methods.
///
/// It stands above or below [`tool`]. The server writes each member's key into the named
/// parameter, and agents never see it.
///
/// | Form | The members are |
/// |---|---|
/// | `family("methodId", source = "methods")` | what [`ServerBuilder::family_source`] returns; the parameter is in the path or the query |
/// | `family("kind", variants)` | the variants of the body's tagged enum; the parameter is its tag |
/// | `family("kind", variants(refund(destructive, name = "refund_order")))` | the same, with hints or a name for some |
///
/// `prefix = "v2_"` stands before each member's name, so that two families can share a source. A
/// variant that has its own `name` gets no prefix.
///
/// ```
/// # use axum::Json;
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// #[serde(tag = "kind", rename_all = "snake_case")]
/// enum Command {
///     /// Puts an order on hold.
///     Hold { order: u64 },
///     /// Cancels an order for good.
///     Cancel { order: u64, reason: String },
/// }
///
/// /// Runs a command.
/// #[sezzlee::tool]
/// #[sezzlee::family("kind", variants(cancel(destructive)))]
/// async fn run(Json(command): Json<Command>) {}
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// # use sezzlee::routing::*;
/// # let api = sezzlee::Router::new().route("/commands", post(run));
/// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
/// # let server = builder.build().await?;
/// let catalog = server.catalog();
/// assert_eq!(catalog.tool("hold").unwrap().description(), "Puts an order on hold.");
/// assert_eq!(catalog.tool("cancel").unwrap().hints().destructive, Some(true));
/// # Ok(()) }
/// ```
pub use sezzlee_macros::family;
/// Publishes an axum handler as a prompt: messages with which a user starts a conversation.
///
/// Its arguments are found as a [`tool`]'s are, and it has that attribute's keys for naming, routing,
/// hiding and limits. It returns a text, or [`Content`] for several messages.
///
/// ```standalone_crate
/// use axum::extract::Path;
/// use serde_json::json;
/// use sezzlee::{Router, Server, routing::get, testing::Client};
///
/// /// Drafts an apology for a late order.
/// #[sezzlee::prompt]
/// async fn apologise(Path(order): Path<u64>) -> String {
///     format!("Write a short apology for the delay of order {order}.")
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// let api = Router::new().route("/prompts/apologise/{order}", get(apologise));
/// let server = Server::builder(api).allow_anonymous().build().await?;
///
/// let messages = Client::new(&server).get_prompt("apologise", json!({ "order": "7" })).await?;
/// assert_eq!(messages[0]["content"]["text"], "Write a short apology for the delay of order 7.");
/// # Ok(()) }
/// ```
pub use sezzlee_macros::prompt;
/// Publishes a `GET` handler as a resource: data with an address, which a user can attach.
///
/// The variables of its URI are the handler's arguments: `{id}`, `{+path}` for one that may hold
/// slashes, and `{?a,b}` at the end. It has [`tool`]'s keys for naming, routing, hiding and limits,
/// and `media_type = "text/markdown"`. Beside a `tool`, it inherits that tool's restrictions.
///
/// ```standalone_crate
/// use axum::extract::Path;
/// use sezzlee::{Router, Server, routing::get, testing::Client};
///
/// /// One page of the handbook.
/// #[sezzlee::resource("handbook://{page}", media_type = "text/plain")]
/// async fn handbook(Path(page): Path<String>) -> String {
///     format!("All about {page}.")
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// let api = Router::new().route("/handbook/{page}", get(handbook));
/// let server = Server::builder(api).allow_anonymous().build().await?;
///
/// let contents = Client::new(&server).read_resource("handbook://refunds").await?;
/// assert_eq!(contents[0]["text"], "All about refunds.");
/// # Ok(()) }
/// ```
pub use sezzlee_macros::resource;
/// Publishes an axum handler as a tool, and leaves the function as it is.
///
/// The tool is named after the function and described by its doc comment. Its arguments come from
/// the handler's extractors (see [`ToolInput`]), and its output schema from a returned `Json<T>`.
///
/// | Key | Meaning |
/// |---|---|
/// | `name`, `title`, `description` | String literals. A name is 1 to 64 of `A-Za-z0-9_-./` |
/// | `read_only`, `destructive`, `idempotent`, `open_world` | Bare is true, `= false` is false, and unwritten is not published |
/// | `tags("a")`, `keywords("b")` | Tags filter and rank a search; keywords only rank |
/// | `route = "POST /orders/{id}"` | The method and full path, where the router cannot tell |
/// | `openapi`, `openapi = "id"` | Its route and schemas are those of the document's operation with the function's name, or this id |
/// | `describe(id = "..")`, `require("If-Match")` | An argument's description; an argument that must be sent |
/// | `hide(is_admin, "user.role")` | Not published, and refused if sent |
/// | `fill(tenant = claim("tenant"), channel = "agent")` | Hidden, and written by the server |
/// | `hide_output("user.token")` | Removed from the output schema and from results |
/// | `show_output(id, "owner.login")` | The only fields that the output schema and results keep |
/// | `unchecked_names` | Those four apply as written, where no schema shows their names |
/// | `show_header("X-Next-Cursor")` | A header of the response that the agent is shown |
/// | `header("If-Match")`, `cookie("locale")` | An optional string argument that is sent that way |
/// | `path = T`, `query = T`, `body = T`, `output = T` | The type, where the signature does not show it; `()` means none |
/// | `context(Claims)` | A parameter of this type takes nothing from the agent; see [`ToolContext`] |
/// | `scopes("orders:write")` | The OAuth scopes that a caller must have |
/// | `confirm`, `confirm = "Cancel order {id}?"` | A person must approve each call |
/// | `task`, `task = "required"` | A client may, or must, run it as a task |
/// | `pinned` | Listed directly even under [`Listing::Search`] |
/// | `skill` | Also offered over A2A |
/// | `timeout_ms`, `max_result_bytes` | This tool's own [`Limits`] |
///
/// ```standalone_crate
/// # use axum::Json;
/// # use sezzlee::{Router, Server, routing::post};
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct NewUser {
///     name: String,
///     tenant: String,
/// }
///
/// /// Creates a user.
/// #[sezzlee::tool(destructive = false, fill(tenant = claim("tenant")))]
/// async fn create_user(Json(user): Json<NewUser>) {}
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// let api = Router::new().route("/users", post(create_user));
/// let catalog = Server::builder(api).allow_anonymous().build().await?.catalog();
/// let tool = catalog.tool("create_user").unwrap();
/// assert_eq!(tool.hints().destructive, Some(false));
/// assert!(!tool.input_schema().get().contains("tenant"));
/// # Ok(()) }
/// ```
pub use sezzlee_macros::tool;
#[cfg(feature = "redis")]
pub use sezzlee_runtime::RedisStore;
#[cfg(feature = "openapi")]
pub use sezzlee_runtime::openapi::Operation;
#[cfg(feature = "search")]
pub use sezzlee_runtime::search::Embedder;
pub use sezzlee_runtime::{
    Ask, AskError, BuildError, Caller, Confirm, Content, Diagnostic, DiagnosticCode, ErrorCode,
    FillValue, Hints, Limits, Member, MemberKey, Progress, ReloadError, SchemaStyle, Store,
    StoreError, TaskSupport, Tool, ToolKind, ToolSpec, Upload, ValidationErrors,
    catalog::{Catalog, Changes, Completion},
    claim,
    declare::{ToolContext, ToolInput, ToolOutput},
    invoke::{Approval, CallEnding, CallRecord},
};

#[doc(hidden)]
pub mod __private {
    pub use sezzlee_runtime::{declare, linkme};
}
