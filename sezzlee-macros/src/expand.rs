//! The registration of a checked handler: constant data and type-level calls, and no logic.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{LitStr, ReturnType, Type, ext::IdentExt};

use crate::{
    family::{Family, Members},
    handler::Handler,
    keys::Hints,
    tool::{Fill, FillValue},
    type_checks::{assertion, ends, type_checks},
    types::{conditions, erase_opaque, is_unit, probe},
};

pub(crate) fn registration(handler: &Handler) -> TokenStream {
    // Naming them keeps a `use sezzlee::family` in use.
    let taken = &handler.taken;
    let (sezzlee, function) = (&handler.sezzlee, &handler.function.sig.ident);
    let fields = [identity(handler), signature(handler), written_keys(handler)];
    let (checks, allowances) = (type_checks(handler), handler.function.allowances());

    // An attribute cannot see an `impl` around it. There this name is not in scope, and so as a
    // pattern it matches anything.
    let marker = format_ident!("_SEZZLEE_TOOL_{}", function.unraw().to_string().to_uppercase());
    let message = "a tool is a free function; move it out of the `impl`";
    // A handler at the margin is in no `impl`, and is spared the compile time.
    let is_free = (proc_macro::Span::call_site().column() > 1)
        .then(|| assertion(function, &quote!(!::core::matches!(false, #marker)), message));

    // The static keeps the macro's own spans: `forbid(unsafe_code)` would otherwise see linkme's.
    quote! {
        #allowances
        const #marker: ::core::primitive::bool = {
            use #sezzlee::__private::declare::{self as __declare, probe::{self as __probe, Fallback as _}};
            #(#[allow(unused_imports)] use #taken as _;)*
            #is_free
            #checks
            const __DECLARATION: __declare::Declaration = __declare::Declaration {
                #(#fields)*
                ..__declare::Declaration::BLANK
            };
            #[#sezzlee::__private::linkme::distributed_slice(#sezzlee::__private::declare::SEZZLEE_TOOLS)]
            #[linkme(crate = #sezzlee::__private::linkme)]
            static __REGISTERED: __declare::Declaration = __DECLARATION;
            true
        };
    }
}

fn identity(handler: &Handler) -> TokenStream {
    let function = &handler.function.sig.ident;
    let (name, suffix) = (handler.name(), format!("::{}", function.unraw()));
    let description = handler.description().unwrap_or_else(|| quote!(""));
    quote! {
        handler: __probe::handler_id(&#function),
        function: ::core::concat!(::core::module_path!(), #suffix),
        name: #name,
        description: #description,
    }
}

fn signature(handler: &Handler) -> TokenStream {
    let tool = &handler.tool;
    let has_own_body = handler
        .family
        .as_ref()
        .map_or(!handler.is_family, |family| matches!(family.members, Members::Variants { .. }));
    let (path, query, body) = (
        tool.written.has("path"),
        tool.written.has("query"),
        tool.written.has("body") || !has_own_body,
    );
    let inputs = handler.parameters().map(|parameter| {
        let (conditions, role) = (conditions(parameter), probe(&handler.nameable(&parameter.ty)));
        // These spans make the compiler's complaint about a missing schema underline the type.
        let (first, last) = ends(&parameter.ty);
        let role = quote_spanned!(last=> (&#role::ROLE));
        let described = quote_spanned!(first=> __probe::describe::<#path, #query, #body, _> #role);
        quote!(#conditions __probe::input(#described))
    });
    let reads_body =
        handler.parameters().next_back().filter(|last| conditions(last).is_empty()).map(|last| {
            let probe = probe(&handler.nameable(&last.ty));
            quote!(reads_body: #probe::READS_BODY,)
        });
    let output = match (&tool.output, &handler.function.sig.output) {
        (Some(written), _) if !is_unit(written) => some(&schema_of(written)),
        (None, ReturnType::Type(_, returned)) => {
            let mut returned = handler.nameable(returned);
            erase_opaque(&mut returned);
            let probe = probe(&returned);
            quote!(#probe::OUTPUT)
        }
        _ => quote!(::core::option::Option::None),
    };
    quote!(inputs: &[#(#inputs),*], #reads_body output: #output,)
}

fn written_keys(handler: &Handler) -> TokenStream {
    let tool = &handler.tool;
    let strings = |texts: &[LitStr]| (!texts.is_empty()).then(|| quote!(&[#(#texts),*]));
    let fills = tool.fill.iter().map(fill);
    let body = tool.body.as_ref().map(|body| match schema_of(body) {
        _ if is_unit(body) => quote!(__declare::WrittenBody::Nothing),
        schema => quote!(__declare::WrittenBody::Type(#schema)),
    });
    let fields = [
        ("title", tool.title.as_ref().map(some)),
        ("hints", Some(hints(&tool.hints))),
        ("tags", strings(&tool.tags)),
        ("keywords", strings(&tool.keywords)),
        (
            "route",
            tool.route
                .as_ref()
                .map(|route| (&route.method, &route.path))
                .map(|(method, path)| some(&quote!((#method, #path)))),
        ),
        ("path", tool.path.as_ref().map(|path| some(&schema_of(path)))),
        ("query", tool.query.as_ref().map(|query| some(&schema_of(query)))),
        ("body", body),
        ("hide", strings(&tool.hide)),
        ("fill", (!tool.fill.is_empty()).then(|| quote!(&[#(#fills),*]))),
        ("hide_output", strings(&tool.hide_output)),
        ("headers", strings(&tool.headers)),
        ("cookies", strings(&tool.cookies)),
        ("pinned", tool.pinned.then(|| quote!(true))),
        ("skill", tool.skill.then(|| quote!(true))),
        ("timeout_ms", tool.timeout_ms.as_ref().map(some)),
        ("max_result_bytes", tool.max_result_bytes.as_ref().map(some)),
        ("family", handler.family.as_ref().map(|written| some(&family(written)))),
    ];
    let fields =
        fields.into_iter().filter_map(|(field, value)| Some((format_ident!("{field}"), value?)));
    fields.map(|(field, value)| quote!(#field: #value,)).collect()
}

fn hints(Hints(hints): &Hints) -> TokenStream {
    let [read_only, destructive, idempotent, open_world] =
        hints.each_ref().map(|hint| option(hint.as_ref()));
    quote! {
        __declare::Hints { read_only: #read_only, destructive: #destructive, idempotent: #idempotent, open_world: #open_world }
    }
}

fn fill(Fill { field, value }: &Fill) -> TokenStream {
    let value = match value {
        FillValue::Claim(name) => quote!(Claim(#name)),
        FillValue::Text(text) => quote!(Text(#text)),
        FillValue::Literal(json) => quote!(Literal(#json)),
    };
    quote!(__declare::Fill { field: #field, value: __declare::FillValue::#value })
}

fn family(Family { parameter, prefix, members }: &Family) -> TokenStream {
    let prefix = prefix.as_ref().map(LitStr::value).unwrap_or_default();
    let members = match members {
        Members::Source(name) => quote!(Source(#name)),
        Members::Variants { written, .. } => {
            let variants = written.iter().map(|variant| {
                let (tag, name, hints) =
                    (&variant.tag, option(variant.name.as_ref()), hints(&variant.hints));
                quote!(__declare::Variant { tag: #tag, name: #name, hints: #hints })
            });
            quote!(Variants(&[#(#variants),*]))
        }
    };
    quote!(__declare::Family { parameter: #parameter, prefix: #prefix, members: __declare::Members::#members })
}

fn some(value: &impl ToTokens) -> TokenStream {
    quote!(::core::option::Option::Some(#value))
}

fn option(value: Option<&impl ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(::core::option::Option::None), some)
}

fn schema_of(written: &Type) -> TokenStream {
    quote!(__probe::schema_of::<#written>())
}
