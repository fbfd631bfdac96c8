//! Giving a function inside an `impl` one error, and not two.
//!
//! An attribute cannot see what surrounds its item. The compiler decides that, in an assertion, but
//! would also complain that the registration names a function that is not in scope.

use proc_macro2::TokenStream;
use quote::quote;
use syn::Ident;

use crate::type_checks::assertion;

/// Asserts that `marker`, a constant beside the function, is in scope. Inside an `impl` it is not,
/// so as a pattern it matches anything.
pub(crate) fn is_free(function: &Ident, marker: &Ident) -> Option<TokenStream> {
    // Most handlers stand at the margin, and are spared the compile time.
    indent()?;
    let message = "a tool is a free function; move it out of the `impl`";
    Some(assertion(function, &quote!(!::core::matches!(false, #marker)), message))
}

/// An expression for the handler's `TypeId`, which also compiles inside an `impl`.
pub(crate) fn handler_id(function: &Ident) -> TokenStream {
    // The import below clashes with a namesake from a glob, so free functions are spared it.
    if looks_associated() != Some(true) {
        return quote!(__probe::handler_id(&#function));
    }
    // An import succeeds if it finds its name in any namespace, which the empty module sees to.
    // Where it brings no function, the outer `__handler` shows through.
    quote!({
        use __probe::Unknown as __handler;
        {
            mod #function {}
            use #function as __handler;
            __probe::handler_id(&__handler)
        }
    })
}

/// Whether the attribute is indented under a line that opens an `impl`. A wrong guess refuses nothing.
fn looks_associated() -> Option<bool> {
    let (attribute, indent) = (proc_macro::Span::call_site(), indent()?);
    let source = std::fs::read_to_string(attribute.local_file()?).ok()?;
    let above = source.lines().take(attribute.line().saturating_sub(1));
    let outdented = above.filter(|line| {
        line.find(|letter| letter != ' ' && letter != '\t').is_some_and(|at| at < indent)
    });
    let opening = outdented.last()?.trim();
    Some(opening.starts_with("impl ") && opening.ends_with('{'))
}

fn indent() -> Option<usize> {
    proc_macro::Span::call_site().column().checked_sub(1).filter(|&indent| indent > 0)
}
