//! What every front end shares: finding a tool, calling it, and taking a request over HTTP.

pub(crate) mod http;
pub(crate) mod service;
pub(crate) mod span;

use std::sync::Arc;

use axum::{body::Bytes, http::request::Parts};
use sezzlee_runtime::{
    Caller, Limits, Tool,
    catalog::LiveCatalog,
    errors::Failure,
    invoke::{Call, CallOptions, Invoker, Lease, Outcome, Party, Pool},
    store::Owner,
};

use self::span::RpcRequest;
use crate::access::{Access, Requester, Work};

/// A server's tools, with the rules for using them.
pub(crate) struct Toolbox {
    pub(crate) catalog: LiveCatalog,
    pub(crate) invoker: Invoker,
    pub(crate) access: Access,
    pub(crate) limits: Limits,
}

impl Toolbox {
    /// A hidden tool is not found, exactly as one that never existed.
    pub(crate) fn find(&self, name: &str, requester: &Requester) -> Option<Arc<Tool>> {
        self.catalog.handle().tool(name).filter(|tool| self.access.shows(tool, requester))
    }

    /// For what a tool has left in the store.
    pub(crate) fn find_usable(&self, name: &str, requester: &Requester) -> Option<Arc<Tool>> {
        self.find(name, requester).filter(|tool| self.access.authorize(tool, requester).is_ok())
    }

    pub(crate) fn prompt(&self, name: &str, requester: &Requester) -> Option<&Arc<Tool>> {
        let mut prompts = self.catalog.handle().prompts().iter();
        prompts.find(|prompt| prompt.name() == name && self.access.shows(prompt, requester))
    }

    /// The resource at a URI, with the arguments that the URI gives it.
    pub(crate) fn resource_at(
        &self,
        uri: &str,
        requester: &Requester,
    ) -> Option<(&Arc<Tool>, Result<String, Failure>)> {
        self.catalog.resource_at(uri, |resource| self.access.shows(resource, requester))
    }

    #[inline]
    pub(crate) fn call<'a>(
        &'a self,
        tool: &'a Arc<Tool>,
        arguments: Option<&'a str>,
        mut options: CallOptions<'a>,
        requester: &'a Requester,
        rpc: &RpcRequest<'_>,
    ) -> impl Future<Output = Outcome> + use<'a> {
        let is_answer = options.replies.as_ref().is_some_and(|replies| replies.inquiry.is_some());
        let work = if is_answer { Work::Answer } else { Work::New };
        if let Err(failure) = self.access.throttle(work, requester) {
            options.refusal = Some(failure);
        }
        self.call_unthrottled(tool, arguments, options, requester, rpc)
    }

    #[inline]
    pub(crate) fn call_unthrottled<'a>(
        &'a self,
        tool: &'a Arc<Tool>,
        arguments: Option<&'a str>,
        mut options: CallOptions<'a>,
        requester: &'a Requester,
        rpc: &RpcRequest<'_>,
    ) -> impl Future<Output = Outcome> + use<'a> {
        if let Err(failure) = self.access.authorize(tool, requester) {
            options.refusal = Some(failure);
        }
        options.terms.text_cap = requester.text_cap();
        let Requester { caller, party, head, .. } = requester;
        let (caller, party) = (caller.as_ref(), *party);
        let span = span::of_call(tool, caller, rpc, &options.trace);
        self.invoker.invoke(Call { tool, arguments, caller, party, origin: head, options, span })
    }

    pub(crate) fn party(&self, caller: Option<&Caller>, head: &Parts) -> Party {
        self.invoker.capacity().party(caller, head, self.access.authenticate.is_some())
    }

    /// The bytes in flight.
    pub(crate) fn bytes(&self) -> &Pool {
        &self.invoker.capacity().bytes
    }
}

/// Whose the records are that a request leaves in the store.
pub(crate) fn owner_of(requester: &Requester) -> Owner {
    Owner { caller: requester.caller.clone(), party: requester.party }
}

/// Bytes that count as in flight until the last of them has been sent.
pub(crate) fn leased(bytes: Vec<u8>, lease: Lease) -> Bytes {
    struct Leased {
        bytes: Vec<u8>,
        _lease: Lease,
    }

    impl AsRef<[u8]> for Leased {
        fn as_ref(&self) -> &[u8] {
            &self.bytes
        }
    }

    if lease.is_empty() { bytes.into() } else { Bytes::from_owner(Leased { bytes, _lease: lease }) }
}

pub(crate) const NO_ROOM: &str = "Too much data is in flight; try again.";
