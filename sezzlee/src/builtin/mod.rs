//! The tools that sezzlee itself provides: the one that reads stored results, and the four through
//! which an agent reaches a catalog that is too large to list.

pub(crate) mod definition;
pub(crate) mod invoke;
mod read;
mod search;

use std::sync::Arc;

use sezzlee_runtime::{
    Hints, Tool,
    errors::Failure,
    invoke::{Reading, TypedArguments},
};

use self::{
    definition::{Annotations, Definition},
    invoke::{Invocation, Invoke},
    read::ReadArguments,
    search::{LoadArguments, SearchArguments},
};
use crate::{
    access::{Requester, Work},
    front::Toolbox,
};

const SEARCH: &str = "search_tools";
const LOAD: &str = "load_tool";
const INVOKE: &str = "invoke_tool";
const INVOKE_READ_ONLY: &str = "invoke_read_only_tool";
pub(crate) const READ: &str = "read_result";
pub(crate) const SEARCH_TOOLS: &[&str] = &[SEARCH, LOAD, INVOKE, INVOKE_READ_ONLY];

pub(crate) const INSTRUCTIONS: &str = "Most tools of this server are not listed. Find one with search_tools, read its schema with load_tool, and call it with invoke_tool.";

/// Arguments beyond this are too much work for an async worker.
const INLINE_BYTES: usize = 256 * 1024;

/// How agents learn which tools there are. In either mode, any visible tool can be called by name,
/// and `read_result` is listed too.
///
/// ```
/// use sezzlee::Listing;
///
/// /// Sends a parcel back to its sender.
/// #[sezzlee::tool]
/// async fn return_parcel() {}
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// # use sezzlee::routing::*;
/// # let api = sezzlee::Router::new().route("/returns", post(return_parcel));
/// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
/// let server = builder.listing(Listing::Search).build().await?;
///
/// let client = sezzlee::testing::Client::new(&server);
/// assert!(client.list().await?.iter().all(|tool| tool["name"] != "return_parcel"));
/// assert_eq!(client.search("send back").await?, ["return_parcel"]);
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Listing {
    /// Every visible tool is listed, in one page, by name.
    #[default]
    Direct,
    /// The pinned tools are listed, beside `search_tools`, `load_tool`, `invoke_tool` and
    /// `invoke_read_only_tool`, through which an agent reaches the rest.
    #[cfg(feature = "search")]
    Search,
}

impl Listing {
    pub(crate) fn is_search(self) -> bool {
        self != Self::Direct
    }
}

#[derive(Clone, Copy)]
pub(crate) enum BuiltIn {
    Read,
    Search,
    Load,
    Invoke { only_if_read_only: bool },
}

/// A built-in tool with arguments that have passed.
enum BuiltInCall {
    Read(ReadArguments),
    Search(SearchArguments),
    Load(LoadArguments),
    Invoke { invoke: Invoke, only_if_read_only: bool },
}

/// What is left for the front end to do.
pub(crate) enum Next {
    Answer(String),
    Show(Reading),
    Call(Invocation),
}

pub(crate) struct BuiltIns {
    pub(crate) listing: Listing,
    read: TypedArguments<ReadArguments>,
    search: TypedArguments<SearchArguments>,
    load: TypedArguments<LoadArguments>,
    invoke: TypedArguments<Invoke>,
}

impl BuiltIns {
    pub(crate) fn new(listing: Listing) -> Self {
        Self {
            listing,
            read: TypedArguments::new(),
            search: TypedArguments::new(),
            load: TypedArguments::new(),
            invoke: TypedArguments::new(),
        }
    }

    pub(crate) fn find(&self, name: &str) -> Option<BuiltIn> {
        match name {
            READ => Some(BuiltIn::Read),
            _ if !self.listing.is_search() => None,
            SEARCH => Some(BuiltIn::Search),
            LOAD => Some(BuiltIn::Load),
            INVOKE => Some(BuiltIn::Invoke { only_if_read_only: false }),
            INVOKE_READ_ONLY => Some(BuiltIn::Invoke { only_if_read_only: true }),
            _ => None,
        }
    }

    pub(crate) async fn run(
        self: &Arc<Self>,
        built_in: BuiltIn,
        arguments: Option<&str>,
        toolbox: &Toolbox,
        requester: &Requester,
    ) -> Result<Next, Failure> {
        // An invocation is counted as the call of its tool.
        if !matches!(built_in, BuiltIn::Invoke { .. }) {
            toolbox.access.throttle(Work::New, requester)?;
        }
        let max_nesting = toolbox.invoker.max_nesting();
        let checked = match arguments {
            Some(large) if large.len() > INLINE_BYTES => {
                let built_ins = Arc::clone(self);
                let check = move |large: &str| built_ins.check(built_in, Some(large), max_nesting);
                toolbox.invoker.check_off_worker(requester.party, large, check).await?
            }
            _ => self.check(built_in, arguments, max_nesting)?,
        };
        let find =
            |name: &str| toolbox.find(name, requester).ok_or_else(|| Failure::unknown_tool(name));
        Ok(match checked {
            BuiltInCall::Read(read) => Next::Show(read.run(toolbox, requester).await?),
            BuiltInCall::Search(search) => {
                let is_visible = |tool: &Tool| toolbox.access.shows(tool, requester);
                let filter = toolbox.access.may_hide(requester).then_some(is_visible);
                Next::Answer(search.run(&toolbox.catalog.snapshot(), filter).await)
            }
            BuiltInCall::Load(load) => Next::Answer(search::describe(&*find(&load.name)?)),
            BuiltInCall::Invoke { invoke, only_if_read_only } => {
                let tool = find(&invoke.name)?;
                Next::Call(invoke.of_tool(tool, only_if_read_only))
            }
        })
    }

    fn check(
        &self,
        built_in: BuiltIn,
        arguments: Option<&str>,
        max_nesting: usize,
    ) -> Result<BuiltInCall, Failure> {
        Ok(match built_in {
            BuiltIn::Read => BuiltInCall::Read(self.read.read(arguments, max_nesting)?),
            BuiltIn::Search => BuiltInCall::Search(self.search.read(arguments, max_nesting)?),
            BuiltIn::Load => BuiltInCall::Load(self.load.read(arguments, max_nesting)?),
            BuiltIn::Invoke { only_if_read_only } => {
                let invoke = Invoke::read(&self.invoke, arguments, max_nesting)?;
                BuiltInCall::Invoke { invoke, only_if_read_only }
            }
        })
    }

    pub(crate) fn definitions(&self) -> impl Iterator<Item = Definition<'_>> {
        let definition = |name, input_schema, is_read_only: bool, description| Definition {
            name,
            title: None,
            description,
            input_schema,
            output_schema: None,
            annotations: is_read_only
                .then(|| Annotations(Hints { read_only: Some(true), ..Hints::default() })),
            version: None,
        };
        let all = [
            definition(
                READ,
                self.read.schema(),
                true,
                "Reads a result that was too large or came too late, by its handle. It gives as much as fits; to go on, pass `nextOffset` as `select.offset`.",
            ),
            definition(
                SEARCH,
                self.search.schema(),
                true,
                "Finds this server's tools by what they do. Most are not listed, so search before you conclude that something cannot be done.",
            ),
            definition(
                LOAD,
                self.load.schema(),
                true,
                "Gives one tool's full description, input and output schemas, hints and version.",
            ),
            definition(
                INVOKE,
                self.invoke.schema(),
                false,
                "Calls any tool of this server by name, and gives its HTTP status and body. The tool need not be loaded first.",
            ),
            definition(
                INVOKE_READ_ONLY,
                self.invoke.schema(),
                true,
                "Like invoke_tool, but refuses a tool that is not marked read-only. Prefer it for reading.",
            ),
        ];
        all.into_iter().filter(|definition| self.find(definition.name).is_some())
    }
}
