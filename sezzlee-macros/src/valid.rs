//! The checks that need no types.

use syn::{FnArg, LitStr, Safety, Signature, Type, visit_mut::VisitMut};

use crate::{
    errors::Errors,
    expand::EraseOpaqueTypes,
    family::{Family, Members},
    handler::Handler,
};

const NAME_RULE: &str = "a tool's name is 1 to 64 of `A-Za-z0-9_-./`";

/// Headers that say who is calling, or how the request is framed and routed.
const RESERVED_HEADERS: [&str; 27] = [
    "authorization",
    "cookie",
    "api-key",
    "apikey",
    "x-api-key",
    "x-auth-token",
    "x-access-token",
    "x-csrf-token",
    "x-xsrf-token",
    "host",
    "origin",
    "forwarded",
    "x-real-ip",
    "user-agent",
    "x-http-method-override",
    "content-length",
    "content-type",
    "content-encoding",
    "accept-encoding",
    "transfer-encoding",
    "connection",
    "keep-alive",
    "upgrade",
    "te",
    "trailer",
    "expect",
    "traceparent",
];
const RESERVED_HEADER_PREFIXES: [&str; 2] = ["x-forwarded-", "proxy-"];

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
    if !signature.generics.params.is_empty() {
        refuse(
            &signature.generics,
            "a tool has one schema, so it cannot be generic; write a handler for the concrete type that calls this one",
        );
    }
    for parameter in &signature.inputs {
        match parameter {
            FnArg::Receiver(receiver) => refuse(
                receiver,
                "a tool is a free function; take `State<T>` in place of `self`, and move it out of the `impl`",
            ),
            FnArg::Typed(parameter) if is_opaque(&parameter.ty) => {
                refuse(
                    &parameter.ty,
                    "`impl Trait` makes a handler generic; write the concrete type",
                );
            }
            FnArg::Typed(_) => {}
        }
    }
    is_sound
}

fn is_opaque(parameter: &Type) -> bool {
    let mut eraser = EraseOpaqueTypes::default();
    eraser.visit_type_mut(&mut parameter.clone());
    eraser.found
}

pub(crate) fn check_keys(handler: &Handler, errors: &mut Errors) {
    let (tool, function) = (&handler.tool, &handler.function.sig.ident);
    match &tool.name {
        _ if handler.is_family || is_name(&handler.name()) => {}
        Some(name) => errors.on(name, NAME_RULE),
        None if tool.written.has("name") => {}
        None => errors.on(function, format!("{NAME_RULE}; add `name = \"..\"`")),
    }
    match (&tool.description, handler.description()) {
        (Some(empty), None) => errors.on(empty, "the description is empty; say what the tool does"),
        (None, None) if !tool.written.has("description") => errors.on(
            function,
            "agents choose a tool by its description; add a doc comment, or `description = \"..\"`",
        ),
        _ => {}
    }

    let taken_out: Vec<&LitStr> =
        tool.hide.iter().chain(tool.fill.iter().map(|fill| &fill.field)).collect();
    for (index, field) in taken_out.iter().enumerate() {
        if taken_out[..index].iter().any(|earlier| earlier.value() == field.value()) {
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
        taken_out.iter().copied().chain(&tool.hide_output).filter(|field| field.value().is_empty())
    {
        errors.on(
            field,
            "the field's name is empty; write its wire name, or a path such as \"user.role\"",
        );
    }
    check_headers(&tool.headers, &tool.cookies, errors);

    if handler.is_family {
        let keys =
            [("name", "its own name"), ("title", "its own title"), ("body", "its own body schema")];
        for (key, own) in
            keys.into_iter().filter_map(|(key, own)| Some((tool.written.key(key)?, own)))
        {
            errors.on(key, format!("each member of a family has {own}; remove `{key}`"));
        }
    }
    if let Some(family) = &handler.family {
        check_family(family, &taken_out, errors);
    }
}

fn check_family(family: &Family, taken_out: &[&LitStr], errors: &mut Errors) {
    let parameter = family.parameter.value();
    let names_parameter = |field: &str| {
        let in_place =
            field.split_once('.').filter(|(place, _)| ["path", "query", "body"].contains(place));
        in_place.map_or(field, |(_, field)| field) == parameter
    };
    for field in taken_out.iter().filter(|field| names_parameter(&field.value())) {
        errors.on(field, format!("the server already hides and writes `{parameter}`, the family's parameter; remove it here"));
    }
    let variant_names = match &family.members {
        Members::Variants { written, .. } => {
            written.iter().filter_map(|variant| variant.name.as_ref()).collect()
        }
        Members::Source(_) => Vec::new(),
    };
    for name in
        variant_names.into_iter().chain(&family.prefix).filter(|name| !is_name(&name.value()))
    {
        errors.on(name, NAME_RULE);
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
    for header in headers {
        let name = header.value().to_ascii_lowercase();
        if RESERVED_HEADERS.contains(&name.as_str())
            || RESERVED_HEADER_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        {
            let message = format!(
                "a model must not choose `{}`, which identifies the caller or frames the request; remove it \
                 (`.forward_header(..)` passes on a header of the agent's own request)",
                header.value()
            );
            errors.on(header, message);
        }
    }
}

fn is_name(name: &str) -> bool {
    (1..=64).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-./".contains(&byte))
}
