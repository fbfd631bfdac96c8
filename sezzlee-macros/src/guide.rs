//! The manual as modules, so that the rustdoc shows the same files.

use std::{env, fs, io, path::Path};

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

/// One module for each page.
pub fn pages() -> io::Result<TokenStream> {
    let package = env::var("CARGO_MANIFEST_DIR").map_err(io::Error::other)?;
    // A package has a copy of the folder. A checkout has a link, which Windows may not follow.
    let copy = Path::new(&package).join("docs");
    let folder = if copy.is_dir() { copy } else { Path::new(&package).join("../docs") };

    let mut modules = TokenStream::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(page) = file.strip_suffix(".md") else { continue };
        let name = format_ident!("{}", module_name(page));
        let text = relinked(&fs::read_to_string(&path)?);
        modules.extend(quote!(#[doc = #text] pub mod #name {}));
    }
    Ok(modules)
}

fn module_name(page: &str) -> String {
    page.replace('-', "_")
}

/// Points each link to a page at that page's module. Of a link to another file, the label stays.
fn relinked(mut text: &str) -> String {
    let mut written = String::new();
    while let Some((before, after)) = text.split_once("](") {
        let Some((target, rest)) = after.split_once(')') else { break };
        if target.starts_with("../") {
            let (lead, label) = before.rsplit_once('[').unwrap_or(("", before));
            written += &format!("{lead}{label}");
        } else if let Some((page, anchor)) = target.split_once(".md")
            && !page.contains("://")
        {
            written += &format!("{before}](crate::guide::{}{anchor})", module_name(page));
        } else {
            written += &format!("{before}]({target})");
        }
        text = rest;
    }
    written + text
}
