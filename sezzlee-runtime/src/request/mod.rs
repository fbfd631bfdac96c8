//! Writing the in-process request. An agent's text stays text in every part of it.

mod body;
mod draft;
mod fills;
mod form;
mod hidden;
mod reserved;
mod styled;
mod target;
mod upload;

use axum::{
    body::Body,
    extract::Request,
    http::{Uri, header::ACCEPT},
};

use self::draft::Draft;
use crate::{
    arguments::{Allowance, Checked},
    errors::Failure,
    handler::Caller,
    limits::{Effort, Limits},
    tool::{Plan, Tool},
};

/// How much longer than its limit a request may grow by what the server writes into it.
const GROWTH_BYTES: usize = 64 * 1024;

/// Says whether a target leads to the route with this template, and to no other.
pub(crate) type RouteGuard<'a> = &'a dyn Fn(&Uri, &str) -> bool;

/// What every step of writing one request needs.
#[derive(Clone, Copy)]
struct RequestContext<'a> {
    tool: &'a Tool,
    plan: &'a Plan,
    allowance: Allowance<'a>,
}

/// Checks the arguments, and writes the request that they stand for.
pub(crate) fn prepare(
    tool: &Tool,
    arguments: Option<&str>,
    caller: Option<&Caller>,
    limits: &Limits,
    guard: RouteGuard<'_>,
    effort: &Effort,
) -> Result<Request, Failure> {
    let max_bytes = limits.request_bytes.saturating_add(GROWTH_BYTES);
    let allowance = Allowance { max_depth: limits.max_nesting(), max_bytes, effort };
    if tool.awaits_long_compiling() && !effort.take_on_long_work() {
        return Err(allowance.too_costly());
    }
    let plan = tool.plan_for_call()?;
    let context = RequestContext { tool, plan: &plan, allowance };

    let mut draft = if tool.layout.is_body_alone && !hidden::may_refuse_in_body(context) {
        let compact = |checked: Checked<'_>| checked.to_compact(allowance);
        Draft::of_body(plan.checker.check_as_text(arguments, allowance, compact)?)
    } else {
        plan.checker.check(arguments, allowance, |checked| Draft::sort(context, checked))?
    };
    fills::write(context, &mut draft, caller)?;
    draft.write_key(tool);

    let mut request = Request::new(Body::empty());
    *request.method_mut() = tool.method().clone();
    *request.headers_mut() = draft.take_headers();
    let accept = tool.endpoint.spec.interface().and_then(|interface| interface.accept.clone());
    request.headers_mut().extend(accept.map(|media_type| (ACCEPT, media_type)));
    body::attach(context, &mut draft, &mut request)?;
    *request.uri_mut() = target::guarded(tool, &draft, guard)?;
    // A walk that ran out of effort has not seen everything.
    if effort.gave_up() { Err(allowance.too_costly()) } else { Ok(request) }
}
