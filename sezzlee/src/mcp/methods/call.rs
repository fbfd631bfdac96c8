//! Running a handler once, for `tools/call`, `resources/read` and `prompts/get` alike.

use std::{
    borrow::Cow,
    collections::BTreeMap,
    future::poll_fn,
    pin::{Pin, pin},
    sync::Arc,
    task::Poll,
};

use axum::http::StatusCode;
use futures_util::future::{Either, select};
use serde_json::value::RawValue;
use sezzlee_runtime::{
    ErrorCode, TaskSupport, Tool, ToolKind,
    catalog::arguments_of,
    errors::Failure,
    invoke::{CallOptions, Delivery, Outcome, Reading},
    questions::{Abilities, Inquiry},
    support::excerpt,
};

use super::render::{Ended, Rendering};
use crate::{
    access::Requester,
    builtin::{self, BuiltIn, Next},
    front::span::RpcRequest,
    jsonrpc::{Error, Id, to_text},
    mcp::{
        Mcp, Transport,
        cancel::Watch,
        transports::http::RequestKey,
        wire::{
            call::CallRequest,
            headers::{self, accepts_events},
            outbound::Reply,
            revision::Revision,
            session::Session,
        },
    },
};

/// The request that a call belongs to.
#[derive(Clone, Copy)]
pub(in crate::mcp) struct CallContext<'a> {
    pub(crate) id: &'a Id<'a>,
    pub(crate) revision: Revision,
    pub(crate) requester: &'a Requester,
    pub(crate) transport: Transport,
}

impl CallContext<'_> {
    pub(super) fn can_stream(self) -> bool {
        self.transport != Transport::Http || accepts_events(&self.requester.head.headers)
    }

    /// A question of the handshake revisions travels on the call's own stream.
    pub(super) fn abilities(self, call: &CallRequest<'_>) -> Abilities {
        if self.revision.is_stateless() {
            return call.abilities;
        }
        let declared = Session::of_request(&self.requester.head).abilities;
        if declared != Abilities::default() && self.can_stream() {
            declared
        } else {
            Abilities::default()
        }
    }
}

/// What came of running a call once.
pub(in crate::mcp) enum Attempt {
    Ended(Ended),
    NeedsInput(Inquiry),
    /// Nothing has run. This tool is to run as a task.
    Deferrable(Arc<Tool>),
    Cancelled,
}

/// The handler that a call names, and what it is to get.
struct Target<'a> {
    tool: Arc<Tool>,
    arguments: Option<Cow<'a, str>>,
    rendering: Rendering,
}

impl Mcp {
    #[inline]
    pub(in crate::mcp) async fn reply_to_call(
        self: &Arc<Self>,
        call: CallRequest<'_>,
        context: CallContext<'_>,
        mut watch: Option<Watch>,
    ) -> Reply {
        // The rarer futures are boxed, so that a plain call's need not have room for them.
        if call.progress_token.is_some() && context.can_stream() {
            return Box::pin(self.call_on_stream(call, None, context, watch)).await;
        }
        let options = CallOptions {
            abilities: context.abilities(&call),
            replies: call.replies.clone(),
            ..CallOptions::default()
        };
        match self.attempt(&call, options, context, &mut watch).await {
            Attempt::NeedsInput(inquiry) if !context.revision.is_stateless() => {
                Box::pin(self.call_on_stream(call, Some(inquiry), context, watch)).await
            }
            Attempt::Deferrable(tool) => {
                Box::pin(self.start_task(call, tool, context)).await.into()
            }
            attempt => self.answer(attempt, &call, context).map_or(Reply::Cancelled, Reply::Answer),
        }
    }

    #[inline]
    pub(in crate::mcp) async fn attempt<'a>(
        &self,
        call: &'a CallRequest<'_>,
        mut options: CallOptions<'a>,
        context: CallContext<'_>,
        watch: &mut Option<Watch>,
    ) -> Attempt {
        let CallContext { id, revision, requester, transport } = context;
        let target = match (call.kind, self.built_ins.find(&call.subject)) {
            (ToolKind::Resource, _) => self.find_resource(call, &mut options, context),
            (ToolKind::Prompt, _) => self.find_prompt(call, requester),
            (_, Some(built_in)) => {
                Box::pin(self.run_built_in(built_in, call, &mut options, requester)).await
            }
            (_, None) => self.find_tool(call, &mut options, context),
        };
        let Target { tool, arguments, rendering } = match target {
            Ok(target) => target,
            Err(ended) => return Attempt::Ended(ended),
        };
        if watch.as_ref().is_some_and(Watch::is_cancelled) {
            return Attempt::Cancelled;
        }
        match tool.task() {
            TaskSupport::Never => {}
            _ if options.is_deferred => {}
            _ if call.follows_tasks => return Attempt::Deferrable(tool),
            TaskSupport::Optional => {}
            TaskSupport::Required => return Attempt::Ended(Ended::NeedsTasks(tool)),
        }

        options.trace = call.trace();
        let rpc = RpcRequest { method: call.method(), id, mcp_revision: Some(revision.as_str()) };
        let outcome = {
            let mut running =
                pin!(self.toolbox.call(&tool, arguments.as_deref(), options, requester, &rpc));
            // Only a call that has to wait can be cancelled, so the others are never registered.
            match poll_fn(|task| Poll::Ready(running.as_mut().poll(task))).await {
                Poll::Ready(outcome) => Some(outcome),
                Poll::Pending => {
                    if watch.is_none() && transport == Transport::Http && !revision.is_stateless() {
                        *watch = Some(self.cancellations.watch(RequestKey::new(requester, id)));
                    }
                    unless_stopped(running, watch.as_mut(), &tool).await
                }
            }
        };
        match outcome {
            Some(Outcome::Done(success)) => {
                Attempt::Ended(Ended::Done { tool, success, rendering })
            }
            Some(Outcome::Failed(failure)) => Attempt::Ended(Ended::Failed(failure)),
            Some(Outcome::NeedsInput(inquiry)) => Attempt::NeedsInput(inquiry),
            None => Attempt::Cancelled,
        }
    }

    fn find_tool<'a>(
        &self,
        call: &'a CallRequest<'_>,
        options: &mut CallOptions<'_>,
        CallContext { revision, requester, transport, .. }: CallContext<'_>,
    ) -> Result<Target<'a>, Ended> {
        let Some(tool) = self.toolbox.find(&call.subject, requester) else {
            let unknown = Failure::unknown_tool(&call.subject);
            return Err(Ended::Refused(StatusCode::OK, Error::invalid_params(&unknown.message)));
        };
        if transport == Transport::Http && revision.is_stateless() {
            headers::check_mirrored(&requester.head.headers, &tool, call.arguments())
                .map_err(|error| Ended::Refused(StatusCode::BAD_REQUEST, error))?;
        }
        options.terms.reading_tool = Some(builtin::READ);
        options.terms.delivery = Delivery::Structured;
        Ok(Target {
            tool,
            arguments: call.arguments().map(Cow::Borrowed),
            rendering: Rendering::Direct,
        })
    }

    /// Only an invocation has a target. Any other built-in tool ends here.
    async fn run_built_in(
        &self,
        built_in: BuiltIn,
        call: &CallRequest<'_>,
        options: &mut CallOptions<'_>,
        requester: &Requester,
    ) -> Result<Target<'static>, Ended> {
        let next = self.built_ins.run(built_in, call.arguments(), &self.toolbox, requester).await;
        let invocation = match next {
            Ok(Next::Call(invocation)) => invocation,
            Ok(Next::Answer(text)) => return Err(Ended::Shown(Reading::Page(text))),
            Ok(Next::Show(reading)) => return Err(Ended::Shown(reading)),
            Err(failure) => return Err(Ended::Failed(failure)),
        };
        options.terms.reading_tool = Some(builtin::READ);
        options.terms.delivery = invocation.delivery;
        options.refusal = options.refusal.take().or(invocation.refusal);
        let arguments = invocation.arguments.map(Cow::Owned);
        Ok(Target { tool: invocation.tool, arguments, rendering: Rendering::Invocation })
    }

    fn find_resource(
        &self,
        call: &CallRequest<'_>,
        options: &mut CallOptions<'_>,
        context: CallContext<'_>,
    ) -> Result<Target<'static>, Ended> {
        let Some((tool, arguments)) = self.toolbox.resource_at(&call.subject, context.requester)
        else {
            return Err(Ended::Failed(Failure::new(ErrorCode::NotFound, "")));
        };
        let arguments = match arguments {
            Ok(arguments) => Some(arguments.into()),
            Err(failure) => {
                options.refusal = Some(failure);
                None
            }
        };
        Ok(Target { tool: Arc::clone(tool), arguments, rendering: Rendering::Contents })
    }

    fn find_prompt<'a>(
        &self,
        call: &'a CallRequest<'_>,
        requester: &Requester,
    ) -> Result<Target<'a>, Ended> {
        let Some(tool) = self.toolbox.prompt(&call.subject, requester) else {
            return Err(Ended::Refused(StatusCode::OK, unknown_prompt(&call.subject)));
        };
        let arguments = call.arguments().map(|sent| without_blanks(tool, sent));
        Ok(Target { tool: Arc::clone(tool), arguments, rendering: Rendering::Messages })
    }
}

pub(super) fn unknown_prompt(name: &str) -> Error {
    Error::invalid_params(format!("Unknown prompt: {}.", excerpt(name)))
}

/// Clients send an optional argument that the user left blank as an empty text.
fn without_blanks<'a>(prompt: &Tool, sent: &'a str) -> Cow<'a, str> {
    const BLANK: &str = "\"\"";
    /// Nobody types more than this, and a longer text is not read on an async worker.
    const TYPED_BYTES: usize = 256 * 1024;

    if sent.len() > TYPED_BYTES || !sent.contains(BLANK) {
        return sent.into();
    }
    let Ok(mut arguments) = serde_json::from_str::<BTreeMap<String, &RawValue>>(sent) else {
        return sent.into();
    };
    for optional in arguments_of(prompt).iter().filter(|argument| !argument.is_required) {
        if arguments.get(&optional.name).is_some_and(|value| value.get() == BLANK) {
            arguments.remove(&optional.name);
        }
    }
    to_text(&arguments).into()
}

async fn unless_stopped(
    running: Pin<&mut impl Future<Output = Outcome>>,
    watch: Option<&mut Watch>,
    tool: &Tool,
) -> Option<Outcome> {
    let Some(watch) = watch else { return Some(running.await) };
    match select(Box::pin(watch.stopped(tool.hints().is_read_only())), running).await {
        Either::Left(_) => None,
        Either::Right((outcome, _)) => Some(outcome),
    }
}
