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

use crate::handler::{Attribute, Handler};

#[proc_macro_attribute]
pub fn tool(arguments: TokenStream, item: TokenStream) -> TokenStream {
    Handler::expand(Attribute::Tool, arguments.into(), item.into()).into()
}

#[proc_macro_attribute]
pub fn family(arguments: TokenStream, item: TokenStream) -> TokenStream {
    Handler::expand(Attribute::Family, arguments.into(), item.into()).into()
}
