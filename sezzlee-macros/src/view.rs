//! The keys of `#[sezzlee::resource]` and `#[sezzlee::prompt]`.

use proc_macro2::TokenStream;
use syn::{
    LitStr, Token,
    parse::{ParseStream, Parser},
};

use crate::{
    errors::Errors,
    keys::{NOT_FOR_RESOURCES, ONLY_FOR_TOOLS, TOOL_KEYS},
    tool::ToolKeys,
};

pub(crate) fn prompt_keys(tokens: TokenStream, errors: &mut Errors) -> ToolKeys {
    ToolKeys::parse(tokens, &without(&ONLY_FOR_TOOLS), errors)
}

/// `attribute` is where a missing URI is shown.
pub(crate) fn resource_keys(
    tokens: TokenStream,
    attribute: &TokenStream,
    errors: &mut Errors,
) -> ToolKeys {
    let split = |input: ParseStream<'_>| {
        let uri: LitStr = input.parse()?;
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
        Ok((uri, input.parse::<TokenStream>()?))
    };
    let Ok((uri, rest)) = split.parse2(tokens) else {
        errors.on(attribute, r#"start with the resource's URI, as in `resource("orders://{id}")`"#);
        return ToolKeys::default();
    };
    let mut known = without(&[ONLY_FOR_TOOLS.as_slice(), &NOT_FOR_RESOURCES].concat());
    known.push("media_type");
    ToolKeys { uri: Some(uri), ..ToolKeys::parse(rest, &known, errors) }
}

fn without(others: &[&str]) -> Vec<&'static str> {
    TOOL_KEYS.into_iter().filter(|key| !others.contains(key)).collect()
}

/// Another view of a handler must not give away what its tool keeps back, and need not repeat where
/// the handler is or what it takes.
pub(crate) fn inherit(view: &mut ToolKeys, tool: &ToolKeys) {
    for fill in &tool.fill {
        if !view.takes_out(&fill.field) {
            view.fill.push(fill.clone());
        }
    }
    for field in &tool.hide {
        if !view.takes_out(field) {
            view.hide.push(field.clone());
        }
    }
    for (own, theirs) in [
        (&mut view.hide_output, &tool.hide_output),
        (&mut view.scopes, &tool.scopes),
        (&mut view.tags, &tool.tags),
    ] {
        let is_new = |name: &&LitStr| own.iter().all(|known| known.value() != name.value());
        let new: Vec<LitStr> = theirs.iter().filter(is_new).cloned().collect();
        own.extend(new);
    }
    view.context.extend(tool.context.iter().cloned());
    if let [Some(false), ..] | [_, Some(true), ..] = tool.hints.0 {
        // Its tool says that it writes, even if its route is a `GET`.
        view.hints.0[0].get_or_insert(false);
    }
    view.unchecked_names |= tool.unchecked_names;

    macro_rules! unless_written {
        ($($key:literal: $field:ident),*) => {$(
            if !view.written.has($key) {
                view.written.take_over(&tool.written, $key);
                view.$field = tool.$field.clone();
            }
        )*};
    }
    unless_written!(
        "show_output": show_output, "confirm": confirm, "route": route, "openapi": operation,
        "describe": describe, "path": path, "query": query, "body": body, "output": output,
        "timeout_ms": timeout_ms, "max_result_bytes": max_result_bytes
    );
}

impl ToolKeys {
    fn takes_out(&self, field: &LitStr) -> bool {
        self.subtracted().any(|name| name.value() == field.value())
    }
}
