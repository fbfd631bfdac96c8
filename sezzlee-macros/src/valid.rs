//! The checks that need no types.

use syn::{FnArg, LitStr, ReturnType, Safety, Signature, Type};

use crate::{
    errors::Errors,
    family::{FamilyKeys, MemberKeys},
    handler::{Attribute, Handler},
    tool::ToolKeys,
    types::{holds, mentions},
};

const NAME_RULE: &str = "a tool's name is 1 to 64 of the characters `A-Za-z0-9_-./`";

/// Says whether the signature is one that a registration can be written for.
pub(crate) fn check_signature(signature: &Signature, errors: &mut Errors) -> bool {
    let mut is_sound = true;
    let mut refuse = |tokens: &dyn quote::ToTokens, message: &str| {
        errors.on(tokens, message);
        is_sound = false;
    };
    if signature.asyncness.is_none() {
        refuse(&signature.fn_token, "a tool is an axum handler; write `async fn`");
    }
    if let Safety::Unsafe(keyword) = &signature.safety {
        refuse(keyword, "axum cannot call an `unsafe fn`; remove `unsafe`");
    }
    if let Some(receiver) = signature.receiver() {
        refuse(
            receiver,
            "a tool is a free function; take `State<T>` in place of `self`, and move it out of the `impl`",
        );
    }
    if signature.receiver().is_none()
        && let Some(own) = type_with_self(signature)
    {
        refuse(
            own,
            "a tool is a free function; move it out of the `impl`, and name the type in place of `Self`",
        );
    }
    is_sound
}

fn type_with_self(signature: &Signature) -> Option<&Type> {
    let parameters = signature.inputs.iter().filter_map(|parameter| match parameter {
        FnArg::Typed(parameter) => Some(&*parameter.ty),
        FnArg::Receiver(_) => None,
    });
    let returned = match &signature.output {
        ReturnType::Type(_, returned) => Some(&**returned),
        ReturnType::Default => None,
    };
    parameters.chain(returned).find(|written| mentions(written, "Self"))
}

pub(crate) fn check_keys(handler: &Handler, errors: &mut Errors) {
    let tool = &handler.tool;
    check_name_and_description(handler, errors);
    check_field_names(tool, errors);
    check_headers(&tool.headers, &tool.cookies, errors);
    check_context(handler, errors);
    if let (Attribute::Resource, Some(route)) = (handler.kind, &tool.route)
        && route.method != "GET"
    {
        errors.on(
            &route.literal,
            "clients read a resource unasked, so its route is a `GET`; make this a tool",
        );
    }

    if handler.is_family {
        let keys = [("name", "name"), ("title", "title"), ("body", "body schema")];
        for (key, own) in
            keys.into_iter().filter_map(|(key, own)| Some((tool.written.key(key)?, own)))
        {
            errors.on(key, format!("each member of a family has its own {own}; remove `{key}`"));
        }
    }
    if let Some(family) = &handler.family {
        check_family(family, tool, errors);
    }
}

fn check_name_and_description(handler: &Handler, errors: &mut Errors) {
    let (tool, function) = (&handler.tool, &handler.function.sig.ident);
    match &tool.name {
        _ if handler.is_family || is_name(&handler.name()) => {}
        Some(name) => errors.on(name, bad_name(&name.value())),
        None if tool.written.has("name") => {}
        None => errors.on(function, format!("{NAME_RULE}; add `name = \"..\"`")),
    }
    match (&tool.description, handler.function.docs()) {
        (Some(text), _) if text.value().trim().is_empty() => {
            errors.on(text, "the description is empty; say what the tool does")
        }
        (None, None) if !tool.written.has("description") && !tool.is_operation() => errors.on(
            function,
            "agents choose a tool by its description; add a doc comment, or `description = \"..\"`",
        ),
        _ => {}
    }
}

fn check_field_names(tool: &ToolKeys, errors: &mut Errors) {
    let subtracted: Vec<&LitStr> = tool.subtracted().collect();
    for (index, field) in subtracted.iter().enumerate() {
        if subtracted[..index].iter().any(|earlier| earlier.value() == field.value()) {
            errors.on(
                field,
                format!(
                    "`{}` is already hidden or filled; name it once (`fill` hides too)",
                    field.value()
                ),
            );
        }
    }
    for field in
        subtracted.iter().copied().chain(&tool.hide_output).filter(|field| field.value().is_empty())
    {
        errors.on(
            field,
            "the field's name is empty; write its wire name, or a path such as \"user.role\"",
        );
    }
}

fn check_family(family: &FamilyKeys, tool: &ToolKeys, errors: &mut Errors) {
    let parameter = family.parameter.value();
    let names_parameter = |field: &str| {
        let in_location = field
            .split_once('.')
            .filter(|(location, _)| ["path", "query", "body"].contains(location));
        in_location.map_or(field, |(_, field)| field) == parameter
    };
    for field in tool.subtracted().filter(|field| names_parameter(&field.value())) {
        errors.on(field, format!("the server already hides and writes `{parameter}`, the family's parameter; remove it here"));
    }
    let variant_names = match &family.members {
        MemberKeys::Variants { written, .. } => {
            written.iter().filter_map(|variant| variant.name.as_ref()).collect()
        }
        MemberKeys::Source(_) => Vec::new(),
    };
    for name in variant_names.into_iter().filter(|name| !is_name(&name.value())) {
        errors.on(name, bad_name(&name.value()));
    }
    if let Some(prefix) = family.prefix.as_ref().filter(|prefix| !is_name(&prefix.value())) {
        errors.on(
            prefix,
            format!(
                "the prefix starts each member's name, and {NAME_RULE}; write one such as \"v2_\""
            ),
        );
    }
}

fn check_headers(headers: &[LitStr], cookies: &[LitStr], errors: &mut Errors) {
    let is_token = |name: &str| {
        !name.is_empty()
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
    };
    for name in headers.iter().chain(cookies).filter(|name| !is_token(&name.value())) {
        errors.on(
            name,
            "not a header or cookie name; use letters, digits and `-`, as in \"If-Match\"",
        );
    }
    for (index, header) in headers.iter().enumerate() {
        let name = header.value();
        if headers[..index].iter().any(|earlier| earlier.value().eq_ignore_ascii_case(&name)) {
            errors.on(header, format!("the header `{name}` is written twice; keep one"));
        }
    }
}

fn check_context(handler: &Handler, errors: &mut Errors) {
    for named in &handler.tool.context {
        if !handler.parameters().any(|parameter| holds(&parameter.ty, named)) {
            errors.on(named, "no parameter has this type; spell it as the signature does");
        }
    }
}

fn bad_name(name: &str) -> String {
    let words = name.split(|letter: char| !is_name(letter.encode_utf8(&mut [0; 4])));
    let fixed = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    match name.chars().count() {
        length @ 65.. => format!("{NAME_RULE}, and this one has {length}; shorten it"),
        _ if name.is_ascii() && is_name(&fixed) => format!("{NAME_RULE}; write \"{fixed}\""),
        _ => format!("{NAME_RULE}; write one such as \"list_orders\""),
    }
}

fn is_name(name: &str) -> bool {
    (1..=64).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-./".contains(&byte))
}
