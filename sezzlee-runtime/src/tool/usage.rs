//! The checks of how a tool is offered: with a person's approval, as a resource, or as a prompt.

use std::panic::{AssertUnwindSafe, catch_unwind};

use axum::http::Method;

use super::Tool;
use crate::{
    errors::{
        DiagnosticCode::{ArgumentUnresolved, InvalidSetting, ResourceUnresolved},
        Mistake,
    },
    questions::Template,
    resource::UriTemplate,
    schema::Node,
    spec::{TaskSupport, ToolKind, ToolSpec},
};

/// How a person is asked to approve a call.
pub(crate) enum Confirmation {
    Plain,
    Worded(Template),
}

/// `arguments` is the tool's portable schema, which has no references.
pub(super) fn confirmation(
    tool: &Tool,
    arguments: &Node,
) -> Result<Option<Box<Confirmation>>, Mistake> {
    let own = tool.member().map(|member| &member.confirm);
    let own = own.or(tool.variant().map(|variant| &variant.confirm));
    let written = || own.into_iter().chain([&tool.endpoint.spec.confirm]);
    let Some(question) = written().find_map(|confirm| confirm.question.as_deref()) else {
        // A rule that panics has not said no.
        let mut rules = tool.endpoint.confirm_when.iter();
        let is_needed = written().any(|confirm| confirm.is_needed)
            || rules.any(|rule| catch_unwind(AssertUnwindSafe(|| rule(tool))).unwrap_or(true));
        return Ok(is_needed.then(|| Box::new(Confirmation::Plain)));
    };
    let mistake = |problem| Mistake::new(ArgumentUnresolved, format!("`confirm` {problem}"));
    let template = Template::parse(question).map_err(mistake)?;
    for path in template.arguments() {
        let field = |node, name: &String| Node::object(node).field(name).map(|field| &**field);
        if path.iter().try_fold(arguments, field).is_none() {
            return Err(mistake(format!(
                "shows `{{{}}}`, which is unknown, hidden or filled. Its arguments are: {}",
                path.join("."),
                tool.parameters()
            )));
        }
    }
    Ok(Some(Box::new(Confirmation::Worded(template))))
}

pub(super) fn check_tool_only_keys(spec: &ToolSpec) -> Result<(), Mistake> {
    let is_only_for_tools =
        spec.family.is_some() || spec.skill || spec.pinned || spec.task != TaskSupport::Never;
    if spec.kind != ToolKind::Tool && is_only_for_tools {
        let message = format!(
            "a {} has no `family`, `skill`, `pinned` or `task`; remove it",
            spec.kind.as_str()
        );
        return Err(Mistake::new(InvalidSetting, message));
    }
    Ok(())
}

/// Gives `None` for all but a resource.
pub(super) fn uri_template(
    spec: &ToolSpec,
    method: &Method,
) -> Result<Option<UriTemplate>, Mistake> {
    let Some(written) = &spec.uri else { return Ok(None) };
    if method != Method::GET {
        let message = format!(
            "clients read a resource unasked, and its route's method is {method}; route it with `get`, or make it a tool"
        );
        return Err(Mistake::new(ResourceUnresolved, message));
    }
    UriTemplate::parse(written).map(Some).map_err(|fault| Mistake::new(ResourceUnresolved, fault))
}

/// A resource gets its arguments from its URI alone.
pub(super) fn check_variables(tool: &Tool, arguments: &Node) -> Result<(), Mistake> {
    let Some(template) = &tool.endpoint.uri else { return Ok(()) };
    let (variables, object): (Vec<&str>, _) = (template.variables().collect(), arguments.object());
    let mistake = |message| Err(Mistake::new(ResourceUnresolved, message));
    for (index, name) in variables.iter().enumerate() {
        if object.field(name).is_none() {
            return mistake(format!(
                "its URI has the variable `{name}`, which is unknown, hidden or filled. Its arguments are: {}",
                tool.parameters()
            ));
        }
        if variables[..index].contains(name) {
            return mistake(format!("its URI has the variable `{name}` twice; keep one"));
        }
    }
    match object.required.iter().find(|name| !variables.contains(&name.as_str())) {
        Some(name) => mistake(format!(
            "its handler requires `{name}`, and its URI has no such variable; add `{{{name}}}`, or `fill` it"
        )),
        None => Ok(()),
    }
}
