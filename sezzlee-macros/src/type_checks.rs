//! The checks that only the compiler can make, as constant assertions on the user's own tokens.
//!
//! They expect `__declare`, `__probe` and its `Fallback` to be in scope.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{LitStr, PatType};

use crate::{
    family::MemberKeys,
    handler::Handler,
    types::{conditions, probe},
};

pub(crate) fn type_checks(handler: &Handler) -> TokenStream {
    let mut checks: TokenStream = handler.tool.headers.iter().map(header_is_not_reserved).collect();
    checks.extend(handler.tool.uri.as_ref().map(uri_is_a_template));
    if !handler.tool.is_operation() {
        checks.extend(one_body(handler));
        checks.extend(path_fits_route(handler));
        checks.extend(family_has_its_input(handler));
    }
    checks
}

pub(crate) fn assertion(on: impl ToTokens, condition: &TokenStream, message: &str) -> TokenStream {
    let (first, last) = ends(on);
    let arguments = quote_spanned!(last=> (#condition, "{}", #message));
    let assert = quote_spanned!(first=> ::core::assert!);
    quote!(const _: () = #assert #arguments;)
}

/// The spans of the first and last token, which stable Rust cannot join.
pub(crate) fn ends(tokens: impl ToTokens) -> (Span, Span) {
    let mut spans = tokens.into_token_stream().into_iter().map(|token| token.span());
    let first = spans.next().unwrap_or_else(Span::call_site);
    (first, spans.last().unwrap_or(first))
}

/// The list of the probe's `constant` for each of `parameters`.
fn each(handler: &Handler, parameters: &[&PatType], constant: &TokenStream) -> TokenStream {
    let values = parameters.iter().map(|parameter| {
        let (conditions, probe) = (conditions(parameter), probe(&handler.type_of(parameter)));
        quote!(#conditions #probe::#constant)
    });
    quote!(&[#(#values),*])
}

/// The runtime keeps the list, which it also holds a `ToolSpec` to.
fn header_is_not_reserved(header: &LitStr) -> TokenStream {
    let refusal = format!("a model must not choose `{}`", header.value());
    let reasons = [
        (
            "Cookie",
            "which may hold a session; name each cookie that it may set, as in `cookie(\"locale\")`",
        ),
        ("Framing", "which frames the request; remove it"),
        (
            "Identity",
            "which identifies the caller; remove it (`.forward_header(..)` passes on a header of the agent's own request)",
        ),
    ];
    let checks = reasons.map(|(kind, reason)| {
        let kind = format_ident!("{kind}");
        let is_free = quote!(!::core::matches!(__declare::reserved_as(#header), ::core::option::Option::Some(__declare::Reserved::#kind)));
        assertion(header, &is_free, &format!("{refusal}, {reason}"))
    });
    quote!(#(#checks)*)
}

/// The runtime has the rules, which it also holds a `ToolSpec` to.
fn uri_is_a_template(uri: &LitStr) -> TokenStream {
    let refusal = quote_spanned!(uri.span()=> ::core::panic!("{}", fault));
    let fault = quote_spanned!(uri.span()=> fault);
    quote! {
        const _: () = if let ::core::option::Option::Some(#fault) = __declare::uri_template_fault(#uri) {
            #refusal
        };
    }
}

fn one_body(handler: &Handler) -> TokenStream {
    let parameters: Vec<&PatType> = handler.parameters().collect();
    let Some((last, earlier)) = parameters.split_last().filter(|(_, earlier)| !earlier.is_empty())
    else {
        return TokenStream::new();
    };
    let [last_kind, earlier_kinds] =
        [&[*last], earlier].map(|parameters| each(handler, parameters, &quote!(KIND)));
    let both = quote!(__probe::has_body(#last_kind) && __probe::has_body(#earlier_kinds));
    let message = "a request has one body, and an earlier parameter reads it already; merge the two types into one extractor";
    assertion(&last.ty, &quote!(!(#both)), message)
}

fn path_fits_route(handler: &Handler) -> Option<TokenStream> {
    let route = handler.tool.route.as_ref()?;
    let count = route.captures.len();
    let lengths = each(handler, &Vec::from_iter(handler.parameters()), &quote!(PATH_TUPLE_LEN));
    let captures = match count {
        0 => "no capture".to_owned(),
        1 => "1 capture".to_owned(),
        _ => format!("{count} captures"),
    };
    let message = format!(
        "this route has {captures}, and the handler's `Path` tuple has a different length; write the full path, with any \
         `nest` prefix, and one element for each capture"
    );
    Some(assertion(&route.literal, &quote!(__probe::all_fit(#lengths, #count)), &message))
}

fn family_has_its_input(handler: &Handler) -> Option<TokenStream> {
    let (family, tool) = (handler.family.as_ref()?, &handler.tool);
    let parameter = family.parameter.value();
    let kinds = each(handler, &Vec::from_iter(handler.parameters()), &quote!(KIND));
    let has = |key, predicate| {
        if tool.written.has(key) { quote!(true) } else { quote!(__probe::#predicate(#kinds)) }
    };
    let (has_path, has_query) = (has("path", quote!(has_path)), has("query", quote!(has_query)));

    Some(match (&family.members, &tool.route) {
        (MemberKeys::Variants { key, .. }, _) => {
            let message = "`variants` publishes the variants of the request body; take the tagged enum as `Json<YourEnum>`";
            assertion(key, &has("body", quote!(has_json)), message)
        }
        (MemberKeys::Source(_), Some(route)) if !route.captures.contains(&parameter) => {
            let message = format!(
                "`{parameter}` is not a capture of `{}`, and the handler takes no `Query`; write `{{{parameter}}}` in the \
                 route, or name one of its captures",
                route.path
            );
            assertion(&family.parameter, &has_query, &message)
        }
        (MemberKeys::Source(_), _) => {
            let message = format!(
                "the server writes each member's key into `{parameter}`, and this handler reads neither its path nor its \
                 query; add a `Path` or `Query` parameter"
            );
            assertion(&family.parameter, &quote!(#has_path || #has_query), &message)
        }
    })
}
