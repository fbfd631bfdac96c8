//! An annotated function, with all of its attributes read.

use std::rc::Rc;

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{FnArg, Ident, Meta, PatType, Type, ext::IdentExt};

use crate::{
    errors::Errors, family::FamilyKeys, function::Function, keys::TOOL_KEYS, tool::ToolKeys, types,
    view,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Attribute {
    Tool,
    Resource,
    Prompt,
    Family,
}

impl Attribute {
    const ALL: [Self; 4] = [Self::Tool, Self::Resource, Self::Prompt, Self::Family];

    fn name(self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::Resource => "resource",
            Self::Prompt => "prompt",
            Self::Family => "family",
        }
    }
}

/// One of the tools, resources and prompts of a function.
pub(crate) struct Handler {
    pub(crate) function: Rc<Function>,
    pub(crate) kind: Attribute,
    /// Its position among the function's tools, resources and prompts.
    pub(crate) index: usize,
    pub(crate) tool: ToolKeys,
    pub(crate) family: Option<FamilyKeys>,
    /// Whether `family` is written, even if it could not be read.
    pub(crate) is_family: bool,
    /// The path to the `sezzlee` crate, which may have been renamed.
    pub(crate) sezzlee: TokenStream,
    /// The paths of the attributes that were taken off the function, and so are never expanded.
    pub(crate) taken: Vec<syn::Path>,
}

impl Handler {
    /// Whichever attribute stands first is expanded first, and does the work of all.
    /// If there is no tool to register, the error is what to emit in the item's place.
    pub(crate) fn read(
        first: Attribute,
        arguments: TokenStream,
        item: TokenStream,
        errors: &mut Errors,
    ) -> Result<Vec<Self>, TokenStream> {
        let Ok(mut function) = syn::parse2::<Function>(item.clone()) else {
            errors
                .at(Span::call_site(), "this attribute goes on an axum handler: a free `async fn`");
            return Err(item);
        };
        let dependency = match crate_name("sezzlee") {
            Ok(FoundCrate::Name(name)) => format_ident!("{name}"),
            _ => format_ident!("sezzlee"),
        };

        let mut written = Attributes::default();
        written.of(first).push((arguments, quote!(#[here])));
        function.attrs.retain(|attribute| !written.take(attribute, &dependency, errors));

        if written.tools.is_empty() && !written.families.is_empty() {
            errors.at(
                Span::call_site(),
                "a family is a kind of tool; add `#[sezzlee::tool]` to this handler",
            );
            return Err(function.into_token_stream());
        }
        let family = written.take_family(errors);
        Ok(Self::each_of(Rc::new(function), written, family, &dependency, errors))
    }

    /// The tools come first, so that the resources and prompts can inherit from them.
    fn each_of(
        function: Rc<Function>,
        mut written: Attributes,
        mut family: Option<WrittenAttribute>,
        dependency: &Ident,
        errors: &mut Errors,
    ) -> Vec<Self> {
        let mut handlers: Vec<Self> = Vec::new();
        for kind in [Attribute::Tool, Attribute::Resource, Attribute::Prompt] {
            for (keys, attribute) in std::mem::take(written.of(kind)) {
                let mut tool = match kind {
                    Attribute::Resource => view::resource_keys(keys, &attribute, errors),
                    Attribute::Prompt => view::prompt_keys(keys, errors),
                    _ => ToolKeys::parse(keys, &TOOL_KEYS, errors),
                };
                if kind != Attribute::Tool {
                    let tools = handlers.iter().filter(|earlier| earlier.kind == Attribute::Tool);
                    tools.for_each(|earlier| view::inherit(&mut tool, &earlier.tool));
                }
                let handler = Self {
                    function: Rc::clone(&function),
                    kind,
                    index: handlers.len(),
                    tool,
                    is_family: family.is_some(),
                    family: family
                        .take()
                        .and_then(|(keys, attribute)| FamilyKeys::parse(keys, &attribute, errors)),
                    sezzlee: quote!(::#dependency),
                    taken: std::mem::take(&mut written.taken),
                };
                let is_its_twin =
                    |other: &Self| other.kind == kind && other.name() == handler.name();
                if kind != Attribute::Resource && handlers.iter().any(is_its_twin) {
                    let message = format!(
                        "another {} of this handler has the same name; give each its own `name = \"..\"`",
                        kind.name()
                    );
                    errors.on(attribute, message);
                }
                handlers.push(handler);
            }
        }
        handlers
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

    /// A type of the signature, as code outside the function can name it.
    pub(crate) fn nameable(&self, written: &Type) -> Type {
        types::with_static_lifetimes(written, &self.function.sig.generics)
    }

    /// The same for a parameter. A generic one stands as a type of which nothing is known.
    pub(crate) fn type_of(&self, parameter: &PatType) -> Type {
        if self.is_generic(&parameter.ty) {
            return syn::parse_quote!(__probe::Unknown);
        }
        self.nameable(&parameter.ty)
    }

    /// Whether a type of the signature differs between the function's instances.
    pub(crate) fn is_generic(&self, written: &Type) -> bool {
        types::is_generic(written, &self.function.sig.generics)
    }

    pub(crate) fn has_instances(&self) -> bool {
        let generics = &self.function.sig.generics;
        generics.params.len() > generics.lifetimes().count()
            || self.parameters().any(|parameter| self.is_generic(&parameter.ty))
    }
}

/// An attribute's arguments, and tokens that span all of it.
type WrittenAttribute = (TokenStream, TokenStream);

/// Our attributes on one function.
#[derive(Default)]
struct Attributes {
    tools: Vec<WrittenAttribute>,
    resources: Vec<WrittenAttribute>,
    prompts: Vec<WrittenAttribute>,
    families: Vec<WrittenAttribute>,
    taken: Vec<syn::Path>,
}

impl Attributes {
    fn of(&mut self, attribute: Attribute) -> &mut Vec<WrittenAttribute> {
        match attribute {
            Attribute::Tool => &mut self.tools,
            Attribute::Resource => &mut self.resources,
            Attribute::Prompt => &mut self.prompts,
            Attribute::Family => &mut self.families,
        }
    }

    /// Gives the one `family`, and drops the attributes that cannot stand beside it.
    fn take_family(&mut self, errors: &mut Errors) -> Option<WrittenAttribute> {
        if let Some((_, second)) = self.families.get(1) {
            errors.on(second, "`family` is written twice on this handler; keep one");
        }
        let family = self.families.drain(..).next()?;
        if let Some((_, second)) = self.tools.get(1) {
            errors.on(second, "a family's members name its tools, so it has one `tool`; keep one");
            self.tools.truncate(1);
        }
        if let Some((_, view)) = self.resources.first().or(self.prompts.first()) {
            errors.on(view, "a family's members are tools; give this a handler of its own");
            self.resources.clear();
            self.prompts.clear();
        }
        Some(family)
    }

    /// Says whether `attribute` is one of ours.
    fn take(
        &mut self,
        attribute: &syn::Attribute,
        dependency: &Ident,
        errors: &mut Errors,
    ) -> bool {
        let mut names = attribute.path().segments.iter().rev().map(|segment| &segment.ident);
        let Some(name) = names.next() else { return false };
        let Some(kind) = Attribute::ALL.into_iter().find(|kind| name == kind.name()) else {
            return false;
        };
        // A missing `tool` or `family` may come through any re-export. Any other may be another
        // crate's.
        let is_certain =
            names.next().is_none_or(|module| module == dependency || module == "sezzlee");
        let written = self.of(kind);
        let is_missing = written.is_empty() && matches!(kind, Attribute::Tool | Attribute::Family);
        if !is_missing && !is_certain {
            return false;
        }
        match &attribute.meta {
            Meta::List(list) => written.push((list.tokens.clone(), attribute.to_token_stream())),
            Meta::Path(_) => written.push((TokenStream::new(), attribute.to_token_stream())),
            Meta::NameValue(_) => errors.on(attribute, format!("write `#[sezzlee::{name}(..)]`")),
        }
        self.taken.push(attribute.path().clone());
        true
    }
}
