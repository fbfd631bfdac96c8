//! The attributes of [sezzlee](https://docs.rs/sezzlee), which re-exports and documents them.

#![warn(missing_docs)]

mod errors;
mod expand;
mod family;
mod function;
mod generics;
mod guide;
mod handler;
mod keys;
mod route;
mod tool;
mod type_checks;
mod types;
mod valid;
mod view;

use proc_macro::TokenStream;
use quote::quote;

use crate::{
    errors::Errors,
    handler::{Attribute, Handler},
};

/// Write it as `#[sezzlee::tool]`.
#[proc_macro_attribute]
pub fn tool(arguments: TokenStream, item: TokenStream) -> TokenStream {
    attribute(Attribute::Tool, arguments, item)
}

/// Write it as `#[sezzlee::resource]`.
#[proc_macro_attribute]
pub fn resource(arguments: TokenStream, item: TokenStream) -> TokenStream {
    attribute(Attribute::Resource, arguments, item)
}

/// Write it as `#[sezzlee::prompt]`.
#[proc_macro_attribute]
pub fn prompt(arguments: TokenStream, item: TokenStream) -> TokenStream {
    attribute(Attribute::Prompt, arguments, item)
}

/// Write it as `#[sezzlee::family]`.
#[proc_macro_attribute]
pub fn family(arguments: TokenStream, item: TokenStream) -> TokenStream {
    attribute(Attribute::Family, arguments, item)
}

#[doc(hidden)]
#[proc_macro]
pub fn guide(_: TokenStream) -> TokenStream {
    let pages = guide::pages().unwrap_or_else(|error| {
        let message = format!("the manual cannot be read: {error}");
        quote!(compile_error!(#message);)
    });
    pages.into()
}

/// The function is emitted whatever is wrong, so that editors keep working.
fn attribute(first: Attribute, arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let emitted = match Handler::read(first, arguments.into(), item.into(), &mut errors) {
        Ok(handlers) => {
            let function = &handlers[0].function;
            let mut emitted = quote!(#function);
            let is_sound = valid::check_signature(&function.sig, &mut errors);
            for handler in &handlers {
                valid::check_keys(handler, &mut errors);
                if is_sound && generics::check(handler, &mut errors) {
                    emitted.extend(expand::registration(handler));
                }
            }
            emitted
        }
        Err(item) => item,
    };
    quote!(#errors #emitted).into()
}
