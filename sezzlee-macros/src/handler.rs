//! An annotated function, with both of its attributes read.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Expr, ExprLit, FnArg, ItemFn, Lit, Meta, PatType, ext::IdentExt, spanned::Spanned};

use crate::{errors::Errors, expand, family::Family, tool::Tool, valid};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Attribute {
    Tool,
    Family,
}

pub(crate) struct Handler {
    pub(crate) function: ItemFn,
    pub(crate) tool: Tool,
    pub(crate) family: Option<Family>,
    /// Whether `family` is written, even if it could not be read.
    pub(crate) is_family: bool,
    /// The path to the `sezzlee` crate, which may have been renamed.
    pub(crate) sezzlee: TokenStream,
}

impl Handler {
    /// Whichever attribute stands first is expanded first, and does the work of both.
    pub(crate) fn expand(
        first: Attribute,
        arguments: TokenStream,
        item: TokenStream,
    ) -> TokenStream {
        let mut errors = Errors::default();
        let Ok(mut function) = syn::parse2::<ItemFn>(item.clone()) else {
            errors
                .at(Span::call_site(), "this attribute goes on an axum handler: a free `async fn`");
            return quote!(#errors #item);
        };
        let dependency = match crate_name("sezzlee") {
            Ok(FoundCrate::Name(name)) => format_ident!("{name}"),
            _ => format_ident!("sezzlee"),
        };

        let (mut tool, mut family) = (None, None);
        let mut consumed = Vec::new();
        *(if first == Attribute::Tool { &mut tool } else { &mut family }) =
            Some((arguments, Span::call_site()));
        function.attrs.retain(|attribute| {
            let (slot, name) = match which(attribute.path(), &dependency) {
                Some(Attribute::Tool) => (&mut tool, "tool"),
                Some(Attribute::Family) => (&mut family, "family"),
                None => return true,
            };
            match (&slot, &attribute.meta) {
                (Some(_), _) => errors
                    .on(attribute, format!("`{name}` is written twice on this handler; keep one")),
                (None, Meta::List(list)) => {
                    *slot = Some((list.tokens.clone(), attribute.path().span()))
                }
                (None, Meta::Path(path)) => *slot = Some((TokenStream::new(), path.span())),
                (None, Meta::NameValue(_)) => {
                    errors.on(attribute, format!("write `#[sezzlee::{name}(..)]`"))
                }
            }
            consumed.push(attribute.path().clone());
            false
        });
        // Keeps a `use sezzlee::family` in use, though its attribute is never expanded.
        let imports = quote!(#(const _: () = { #[allow(unused_imports)] use #consumed as _; };)*);

        let Some((tool, _)) = tool else {
            errors.at(
                Span::call_site(),
                "a family is a kind of tool; add `#[sezzlee::tool]` to this handler",
            );
            return quote!(#errors #function);
        };
        let handler = Self {
            tool: Tool::parse(tool, &mut errors),
            is_family: family.is_some(),
            family: family.and_then(|(tokens, span)| Family::parse(tokens, span, &mut errors)),
            function,
            sezzlee: quote!(::#dependency),
        };
        valid::check_keys(&handler, &mut errors);
        let registration = valid::check_signature(&handler.function.sig, &mut errors).then(|| {
            let registration = expand::registration(&handler);
            quote!(#imports #registration)
        });
        let function = &handler.function;
        quote!(#errors #function #registration)
    }

    pub(crate) fn name(&self) -> String {
        self.tool
            .name
            .as_ref()
            .map_or_else(|| self.function.sig.ident.unraw().to_string(), syn::LitStr::value)
    }

    pub(crate) fn parameters(&self) -> impl DoubleEndedIterator<Item = &PatType> {
        self.function.sig.inputs.iter().filter_map(|parameter| match parameter {
            FnArg::Typed(parameter) => Some(parameter),
            FnArg::Receiver(_) => None,
        })
    }

    /// An expression for the description, or `None` if there is none.
    pub(crate) fn description(&self) -> Option<TokenStream> {
        if let Some(description) = &self.tool.description {
            return (!description.value().trim().is_empty()).then(|| description.to_token_stream());
        }
        let docs: Vec<&Expr> = (self.function.attrs.iter())
            .filter(|attribute| attribute.path().is_ident("doc"))
            .filter_map(|attribute| Some(&attribute.meta.require_name_value().ok()?.value))
            .collect();
        let line = |doc: &&Expr| match doc {
            Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value()),
            _ => None,
        };
        let Some(lines) = docs.iter().map(line).collect::<Option<Vec<String>>>() else {
            // A doc such as `include_str!(..)` has no text until the compiler expands it.
            return Some(quote!(::core::concat!(#(#docs, "\n"),*).trim_ascii()));
        };
        let lines: Vec<&str> =
            lines.iter().map(|line| line.strip_prefix(' ').unwrap_or(line).trim_end()).collect();
        let text = lines.join("\n");
        (!text.trim().is_empty()).then(|| text.trim().to_token_stream())
    }
}

/// Recognises our attributes, and not another crate's `tool`.
fn which(path: &syn::Path, dependency: &syn::Ident) -> Option<Attribute> {
    let mut names = path.segments.iter().rev().map(|segment| &segment.ident);
    let (name, module) = (names.next()?, names.next());
    let is_ours = module.is_none_or(|module| module == dependency || module == "sezzlee");
    [("tool", Attribute::Tool), ("family", Attribute::Family)]
        .into_iter()
        .find_map(|(known, attribute)| (is_ours && name == known).then_some(attribute))
}
