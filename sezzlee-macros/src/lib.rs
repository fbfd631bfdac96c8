//! The attributes of [sezzlee](https://docs.rs/sezzlee), which re-exports and documents them.

mod errors;
mod expand;
mod family;
mod function;
mod handler;
mod keys;
mod route;
mod tool;
mod type_checks;
mod types;
mod valid;

use proc_macro::TokenStream;
use quote::quote;

use crate::{
    errors::Errors,
    handler::{Attribute, Handler},
};

#[proc_macro_attribute]
pub fn tool(arguments: TokenStream, item: TokenStream) -> TokenStream {
    attribute(Attribute::Tool, arguments, item)
}

#[proc_macro_attribute]
pub fn family(arguments: TokenStream, item: TokenStream) -> TokenStream {
    attribute(Attribute::Family, arguments, item)
}

/// The function is emitted whatever is wrong, so that editors keep working.
fn attribute(first: Attribute, arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let emitted = match Handler::read(first, arguments.into(), item.into(), &mut errors) {
        Ok(handler) => {
            let function = &handler.function;
            valid::check_keys(&handler, &mut errors);
            let registration = valid::check_signature(&function.sig, &mut errors)
                .then(|| expand::registration(&handler));
            quote!(#function #registration)
        }
        Err(item) => item,
    };
    quote!(#errors #emitted).into()
}
