//! A call that outlives its request's message, and so can wait for a person.

use std::{pin::pin, sync::Arc};

use futures_util::future::{Either, select};
use sezzlee_runtime::{
    ErrorCode, errors::Failure, invoke::CallOptions, questions::Inquiry, store::Key,
};
use tokio::runtime::Handle;

use super::call::{Attempt, CallContext};
use crate::{
    access::Requester,
    front::{NO_ROOM, owner_of},
    jsonrpc::Id,
    mcp::{
        Mcp, Transport,
        cancel::Watch,
        wire::{call::CallRequest, outbound::Outbound, revision::Revision},
    },
};

pub(in crate::mcp) struct DetachedCall {
    pub(in crate::mcp) mcp: Arc<Mcp>,
    pub(in crate::mcp) call: CallRequest<'static>,
    pub(in crate::mcp) id: Id<'static>,
    revision: Revision,
    requester: Requester,
    transport: Transport,
}

impl DetachedCall {
    pub(in crate::mcp) fn new(
        mcp: &Arc<Mcp>,
        call: CallRequest<'_>,
        context: CallContext<'_>,
    ) -> Self {
        Self {
            mcp: Arc::clone(mcp),
            call: call.into_owned(),
            id: context.id.clone().into_owned(),
            revision: context.revision,
            requester: context.requester.clone(),
            transport: context.transport,
        }
    }

    pub(in crate::mcp) fn context(&self) -> CallContext<'_> {
        let Self { id, revision, requester, transport, .. } = self;
        CallContext { id, revision: *revision, requester, transport: *transport }
    }

    pub(in crate::mcp) fn options(&self) -> CallOptions<'static> {
        let abilities = self.context().abilities(&self.call);
        CallOptions { abilities, replies: self.call.replies.clone(), ..CallOptions::default() }
    }

    pub(in crate::mcp) async fn attempt<'a>(
        &'a self,
        options: CallOptions<'a>,
        watch: &mut Option<Watch>,
    ) -> Attempt {
        self.mcp.attempt(&self.call, options, self.context(), watch).await
    }

    pub(in crate::mcp) fn answer(&self, attempt: Attempt) -> Option<Outbound> {
        self.mcp.answer(attempt, &self.call, self.context())
    }

    /// Waits for the person, and gives the next attempt their replies. Where none come, that attempt
    /// is refused, and so recorded as any other.
    pub(in crate::mcp) async fn hear(&self, inquiry: &Inquiry, next: &mut CallOptions<'_>) {
        let (toolbox, owner) = (&self.mcp.toolbox, owner_of(&self.requester));
        let mut withdrawal = Withdrawal { call: self, inquiry: Some(inquiry.key) };
        let size = self.call.arguments().map_or(0, str::len);
        let Some(_room) = toolbox.bytes().take(owner.party, size) else {
            next.refusal = Some(Failure::new(ErrorCode::RateLimited, NO_ROOM).retry_soon());
            return;
        };
        let replies = pin!(toolbox.invoker.questions().replies(inquiry, &owner));
        match select(replies, pin!(self.mcp.shutting_down())).await {
            Either::Left((Ok(replies), _)) => {
                withdrawal.inquiry = None;
                next.replies = Some(Box::new(replies));
            }
            Either::Left((Err(failure), _)) => next.refusal = Some(failure),
            Either::Right(_) => {
                let message = "The server stopped before the user answered, so the call did not go on. Make it again.";
                next.refusal =
                    Some(Failure::new(ErrorCode::BackendUnavailable, message).retry_soon());
            }
        }
    }
}

/// Closes an inquiry that nobody waits for any more, which frees its caller's share.
struct Withdrawal<'a> {
    call: &'a DetachedCall,
    inquiry: Option<Key>,
}

impl Drop for Withdrawal<'_> {
    fn drop(&mut self) {
        let (Some(inquiry), Ok(runtime)) = (self.inquiry, Handle::try_current()) else { return };
        let (toolbox, owner) = (Arc::clone(&self.call.mcp.toolbox), owner_of(&self.call.requester));
        runtime.spawn(async move { _ = toolbox.invoker.questions().close(inquiry, &owner).await });
    }
}
