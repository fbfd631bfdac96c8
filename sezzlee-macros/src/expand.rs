//! The registration of a checked handler: constant data and type-level calls, and no logic.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{LitStr, ReturnType, Type, ext::IdentExt};

use crate::{
    family::{FamilyKeys, MemberKeys},
    generics,
    handler::{Attribute, Handler},
    keys::HintKeys,
    tool::{FillKey, FillSyntax, TaskKey},
    type_checks::{assertion, ends, type_checks},
    types::{conditions, erase_opaque, is_spelt_like, is_unit, probe, spelling, type_arguments},
};

pub(crate) fn registration(handler: &Handler) -> TokenStream {
    // Naming them keeps a `use sezzlee::family` in use.
    let taken = &handler.taken;
    let (sezzlee, function) = (&handler.sezzlee, &handler.function.sig.ident);
    let inputs = if handler.tool.is_operation() { operation(handler) } else { signature(handler) };
    let fields = [identity(handler), inputs, written_keys(handler)];
    let (checks, allowances) = (type_checks(handler), handler.function.allowances());

    // An attribute cannot see an `impl` around it. There this name is not in scope, and so as a
    // pattern it matches anything.
    let marker = format_ident!(
        "_SEZZLEE_TOOL_{}_{}",
        handler.index,
        function.unraw().to_string().to_uppercase()
    );
    let message = "a tool is a free function; move it out of the `impl`";
    let is_free = assertion(function, &quote!(!::core::matches!(false, #marker)), message);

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
    let docs = handler.function.docs().unwrap_or_else(|| quote!(""));
    let identity = if handler.has_instances() {
        quote!(Generic({
            struct __Beside;
            ::core::any::type_name::<__Beside>
        }))
    } else {
        quote!(Plain(__probe::handler_id(&#function)))
    };
    quote! {
        handler: __declare::DeclaredHandler::#identity,
        function: ::core::concat!(::core::module_path!(), #suffix),
        name: #name,
        docs: #docs,
    }
}

fn operation(handler: &Handler) -> TokenStream {
    let operation = match &handler.tool.operation {
        Some(id) => quote!(Id(#id)),
        None => quote!(OfFunction),
    };
    let output = handler.tool.output.as_ref().map(written_output);
    quote!(operation: ::core::option::Option::Some(__declare::DeclaredOperation::#operation), #output)
}

fn written_output(written: &Type) -> TokenStream {
    let output = written_type(written);
    quote!(output: #output,)
}

fn written_type(written: &Type) -> TokenStream {
    match schema_of(written) {
        _ if is_unit(written) => quote!(__declare::WrittenType::Nothing),
        schema => quote!(__declare::WrittenType::Type(#schema)),
    }
}

fn signature(handler: &Handler) -> TokenStream {
    let tool = &handler.tool;
    let has_own_body = handler
        .family
        .as_ref()
        .map_or(!handler.is_family, |family| matches!(family.members, MemberKeys::Variants { .. }));
    let (path, query, body) = (
        tool.written.has("path"),
        tool.written.has("query"),
        tool.written.has("body") || !has_own_body,
    );
    let parameters = handler.parameters().map(|parameter| {
        let (conditions, probe) = (conditions(parameter), probe(&handler.type_of(parameter)));
        // These spans make the compiler's complaint about a missing schema underline the type.
        let (first, last) = ends(&parameter.ty);
        let role = quote_spanned!(last=> (&#probe::ROLE));
        let described = quote_spanned!(first=> __probe::describe::<#path, #query, #body, _> #role);
        let (holds_data, written) =
            (holds_data(&handler.nameable(&parameter.ty), handler), spelling(&parameter.ty));
        let parameter =
            quote!(__probe::parameter(#described, #probe::TYPED_PATH, #holds_data, #written));
        if query {
            quote!(#conditions __probe::with_query_type(#parameter, #probe::QUERY_TYPE))
        } else {
            quote!(#conditions #parameter)
        }
    });
    let body_reader = body_reader(handler);
    let output = match (&tool.output, &handler.function.sig.output) {
        (Some(written), _) => written_type(written),
        (None, ReturnType::Type(_, returned)) => {
            let mut returned = handler.nameable(returned);
            erase_opaque(&mut returned, &handler.function.sig.generics);
            let probe = probe(&returned);
            quote!(#probe::OUTPUT)
        }
        _ => quote!(__declare::WrittenType::Unwritten),
    };
    quote!(parameters: &[#(#parameters),*], #body_reader output: #output,)
}

/// An expression for whether a type is, or wraps, what an extractor would read from a request.
fn holds_data(written: &Type, handler: &Handler) -> TokenStream {
    if handler.tool.context.iter().any(|named| is_spelt_like(written, named)) {
        return quote!(false);
    }
    let inside = type_arguments(written).into_iter().map(|argument| holds_data(argument, handler));
    if handler.is_generic(written) {
        return if generics::is_context(written) {
            quote!(false)
        } else {
            quote!((false #(|| #inside)*))
        };
    }
    let probe = probe(written);
    quote!((!#probe::IS_CONTEXT && (#probe::IS_DATA || #probe::KIND.is_some() #(|| #inside)*)))
}

/// Whether the last parameter takes the body, and how its type reads JSON.
fn body_reader(handler: &Handler) -> Option<TokenStream> {
    let last = handler.parameters().next_back().filter(|last| conditions(last).is_empty())?;
    let last = handler.type_of(last);
    let trial = match &handler.tool.body {
        Some(written) => trial(written, &quote!(JSON_TRIAL)),
        None => {
            let probe = probe(&last);
            quote!(#probe::BODY_TRIAL)
        }
    };
    Some(quote! {
        reads_body: {
            const fn __reads_body<__X: __probe::Hint<::core::primitive::u8>>() -> ::core::primitive::bool {
                __probe::reads_body::<#last, __X, _, _, _>(0, 0)
            }
            __reads_body::<()>()
        },
        json_trial: #trial,
    })
}

fn trial(written: &Type, constant: &TokenStream) -> TokenStream {
    // A type that borrows cannot be tried, and asking would be a compile error.
    if spelling(written).contains(['&', '\'']) {
        return quote!(::core::option::Option::None);
    }
    let probe = probe(written);
    quote!(#probe::#constant)
}

fn written_keys(handler: &Handler) -> TokenStream {
    let tool = &handler.tool;
    let strings = |texts: &[LitStr]| (!texts.is_empty()).then(|| quote!(&[#(#texts),*]));
    let fills = tool.fill.iter().map(fill);
    let described = tool.describe.iter().map(|(argument, text)| quote!((#argument, #text)));
    let kind = match handler.kind {
        Attribute::Resource => Some(quote!(__declare::ToolKind::Resource)),
        Attribute::Prompt => Some(quote!(__declare::ToolKind::Prompt)),
        Attribute::Tool | Attribute::Family => None,
    };
    let task = tool.task.map(|task| match task {
        TaskKey::Optional => quote!(__declare::TaskSupport::Optional),
        TaskKey::Required => quote!(__declare::TaskSupport::Required),
    });
    let fields = [
        ("kind", kind),
        ("uri", tool.uri.as_ref().map(some)),
        ("media_type", tool.media_type.as_ref().map(some)),
        ("title", tool.title.as_ref().map(some)),
        ("description", tool.description.as_ref().map(some)),
        ("hints", Some(hints(&tool.hints))),
        ("tags", strings(&tool.tags)),
        ("keywords", strings(&tool.keywords)),
        (
            "route",
            tool.route.as_ref().map(|route| some(&format!("{} {}", route.method, route.path))),
        ),
        ("path", tool.path.as_ref().map(|path| some(&schema_of(path)))),
        ("query", tool.query.as_ref().map(|query| some(&schema_of(query)))),
        ("query_trial", tool.query.as_ref().map(|query| trial(query, &quote!(QUERY_TRIAL)))),
        ("body", tool.body.as_ref().map(written_type)),
        ("describe", (!tool.describe.is_empty()).then(|| quote!(&[#(#described),*]))),
        ("require", strings(&tool.require)),
        ("hide", strings(&tool.hide)),
        ("fill", (!tool.fill.is_empty()).then(|| quote!(&[#(#fills),*]))),
        ("hide_output", strings(&tool.hide_output)),
        ("show_output", strings(&tool.show_output)),
        ("show_headers", strings(&tool.show_headers)),
        ("unchecked_names", tool.unchecked_names.then(|| quote!(true))),
        ("headers", strings(&tool.headers)),
        ("cookies", strings(&tool.cookies)),
        ("scopes", strings(&tool.scopes)),
        ("confirm", tool.confirm.as_ref().map(some)),
        ("task", task),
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

fn hints(HintKeys(hints): &HintKeys) -> TokenStream {
    let [read_only, destructive, idempotent, open_world] =
        hints.each_ref().map(|hint| option(hint.as_ref()));
    quote! {
        __declare::Hints { read_only: #read_only, destructive: #destructive, idempotent: #idempotent, open_world: #open_world }
    }
}

fn fill(FillKey { field, value }: &FillKey) -> TokenStream {
    let value = match value {
        FillSyntax::Claim(name) => quote!(Claim(#name)),
        FillSyntax::Text(text) => quote!(Text(#text)),
        FillSyntax::Literal(json) => quote!(Literal(#json)),
    };
    quote!((#field, __declare::DeclaredFill::#value))
}

fn family(FamilyKeys { parameter, prefix, members }: &FamilyKeys) -> TokenStream {
    let prefix = prefix.as_ref().map(LitStr::value).unwrap_or_default();
    let members = match members {
        MemberKeys::Source(name) => quote!(Source(#name)),
        MemberKeys::Variants { written, .. } => {
            let variants = written.iter().map(|variant| {
                let (tag, name, hints) =
                    (&variant.tag, option(variant.name.as_ref()), hints(&variant.hints));
                let (confirm, scopes) = (option(variant.confirm.as_ref()), &variant.scopes);
                quote!(__declare::DeclaredVariant {
                    tag: #tag, name: #name, hints: #hints, confirm: #confirm, scopes: &[#(#scopes),*]
                })
            });
            quote!(Variants(&[#(#variants),*]))
        }
    };
    quote!(__declare::DeclaredFamily { parameter: #parameter, prefix: #prefix, members: __declare::DeclaredMembers::#members })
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
