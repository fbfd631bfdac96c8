//! The checks that only the compiler can make, as constant assertions on the user's own tokens.
//!
//! They expect `probe` and its `Fallback` to be in scope.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{PatType, spanned::Spanned};

use crate::{
    expand::{conditions, probe},
    family::Members,
    handler::Handler,
};

pub(crate) fn type_checks(handler: &Handler) -> TokenStream {
    let mut checks = one_body(handler);
    checks.extend(path_fits_route(handler));
    checks.extend(family_has_its_input(handler));
    checks
}

pub(crate) fn assertion(span: Span, condition: &TokenStream, message: &str) -> TokenStream {
    quote_spanned!(span=> const _: () = ::core::assert!(#condition, "{}", #message);)
}

/// Whether `predicate` holds for the kind of any of `parameters`.
fn any<'a>(parameters: impl Iterator<Item = &'a PatType>, predicate: &str) -> TokenStream {
    let predicate = syn::Ident::new(predicate, Span::call_site());
    let kinds = parameters.map(|parameter| {
        let (conditions, probe) = (conditions(parameter), probe(&parameter.ty));
        quote!(#conditions #probe::KIND)
    });
    quote!(__probe::#predicate(&[#(#kinds),*]))
}

fn one_body(handler: &Handler) -> TokenStream {
    let parameters: Vec<&PatType> = handler.parameters().collect();
    let Some((last, earlier)) = parameters.split_last().filter(|(_, earlier)| !earlier.is_empty())
    else {
        return TokenStream::new();
    };
    let (in_last, in_earlier) =
        (any([*last].into_iter(), "has_body"), any(earlier.iter().copied(), "has_body"));
    let message = "a request has one body, and an earlier parameter reads it already; merge the two types into one extractor";
    assertion(last.ty.span(), &quote!(!(#in_last && #in_earlier)), message)
}

fn path_fits_route(handler: &Handler) -> Option<TokenStream> {
    let route = handler.tool.route.as_ref()?;
    let count = route.captures.len();
    let lengths = handler.parameters().map(|parameter| {
        let (conditions, probe) = (conditions(parameter), probe(&parameter.ty));
        quote!(#conditions #probe::PATH_TUPLE_LEN)
    });
    let message = format!(
        "this route has {count} capture(s), and the handler's `Path` tuple has another number of elements; write the full \
         path, with the captures of any `nest` prefix, and one element for each"
    );
    Some(assertion(
        route.literal.span(),
        &quote!(__probe::all_fit(&[#(#lengths),*], #count)),
        &message,
    ))
}

fn family_has_its_input(handler: &Handler) -> Option<TokenStream> {
    let (family, tool) = (handler.family.as_ref()?, &handler.tool);
    let parameter = family.parameter.value();
    let has = |key, predicate| {
        if tool.written.has(key) {
            true.to_token_stream()
        } else {
            any(handler.parameters(), predicate)
        }
    };
    let (has_path, has_query) = (has("path", "has_path"), has("query", "has_query"));

    Some(match (&family.members, &tool.route) {
        (Members::Variants { key, .. }, _) => {
            let message = "`variants` publishes the variants of the request body; take the tagged enum as `Json<YourEnum>`";
            assertion(key.span(), &has("body", "has_json"), message)
        }
        (Members::Source(_), Some(route)) if !route.captures.contains(&parameter) => {
            let message = format!(
                "`{parameter}` is not a capture of `{}`, and the handler takes no `Query`; write `{{{parameter}}}` in the \
                 route, or name one of its captures",
                route.path
            );
            assertion(family.parameter.span(), &has_query, &message)
        }
        (Members::Source(_), _) => {
            let message = format!(
                "the server writes each member's key into `{parameter}`, and this handler reads neither its path nor its \
                 query; add a `Path` or `Query` parameter"
            );
            assertion(family.parameter.span(), &quote!(#has_path || #has_query), &message)
        }
    })
}
