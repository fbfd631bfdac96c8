//! The syntax that the attributes share: `key`, `key = value` and `key(items)`, between commas.

use proc_macro2::{TokenStream, TokenTree};
use syn::{
    Ident, LitBool, LitStr, Token, Type,
    ext::IdentExt,
    parse::{Parse, ParseStream, Parser},
};

use crate::errors::Errors;

pub(crate) const TOOL_KEYS: [&str; 33] = [
    "name",
    "title",
    "description",
    "read_only",
    "destructive",
    "idempotent",
    "open_world",
    "tags",
    "keywords",
    "route",
    "openapi",
    "describe",
    "require",
    "hide",
    "fill",
    "hide_output",
    "show_output",
    "show_header",
    "unchecked_names",
    "header",
    "cookie",
    "path",
    "query",
    "body",
    "output",
    "context",
    "scopes",
    "confirm",
    "task",
    "pinned",
    "skill",
    "timeout_ms",
    "max_result_bytes",
];

/// The keys that say how a model chooses, runs or reads a tool. A resource or a prompt has none.
pub(crate) const ONLY_FOR_TOOLS: [&str; 8] = [
    "destructive",
    "idempotent",
    "open_world",
    "keywords",
    "show_header",
    "task",
    "pinned",
    "skill",
];

/// The keys for arguments that a URI does not carry, and a hint that every resource has.
pub(crate) const NOT_FOR_RESOURCES: [&str; 3] = ["read_only", "body", "cookie"];

pub(crate) const FAMILY_KEYS: [&str; 3] = ["source", "variants", "prefix"];

pub(crate) const HINTS: [&str; 4] = ["read_only", "destructive", "idempotent", "open_world"];

/// The keys that were written, whether or not their values could be read.
#[derive(Default)]
pub(crate) struct WrittenKeys(Vec<Ident>);

impl WrittenKeys {
    pub(crate) fn key(&self, name: &str) -> Option<&Ident> {
        self.0.iter().find(|key| *key == name)
    }

    /// Counts a key of `other` as written here too.
    pub(crate) fn take_over(&mut self, other: &Self, name: &str) {
        self.0.extend(other.key(name).cloned());
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.key(name).is_some()
    }
}

/// Hands each key among `known` to `read`. After a mistake it goes on at the next comma.
pub(crate) fn read_keys(
    tokens: TokenStream,
    known: &[&'static str],
    errors: &mut Errors,
    mut read: impl FnMut(&Ident, ParseStream<'_>, &mut Errors) -> syn::Result<()>,
) -> WrittenKeys {
    let mut written = WrittenKeys::default();
    let mut entry = |input: ParseStream<'_>, errors: &mut Errors| {
        let key = Ident::parse_any(input)
            .map_err(|error| expected(&error, &format!("one of {}", quoted(known))))?;
        let name = key.to_string();
        if !known.contains(&name.as_str()) {
            let (meant, advice) = advice_for_unknown(&name, known);
            // The fix for a misspelt key also fixes its absence.
            written.0.extend(meant.map(|meant| Ident::new(meant, key.span())));
            return Err(syn::Error::new(key.span(), format!("unknown key `{name}`; {advice}")));
        }
        if written.has(&name) {
            let is_list = input.peek(syn::token::Paren);
            let advice = if is_list { "put all of its items in one list" } else { "keep one" };
            return Err(syn::Error::new(
                key.span(),
                format!("`{name}` is written twice; {advice}"),
            ));
        }
        written.0.push(key.clone());
        read(&key, input, errors)
    };
    let all = |input: ParseStream<'_>| {
        while !input.is_empty() {
            let outcome = entry(input, errors);
            if errors.keep(outcome).is_some() && !input.is_empty() && !input.peek(Token![,]) {
                errors.at(input.span(), "expected `,` between keys");
                if known
                    .iter()
                    .any(|key| input.cursor().ident().is_some_and(|(next, _)| next == key))
                {
                    continue;
                }
            }
            skip_past_comma(input)?;
        }
        Ok(())
    };
    let outcome = all.parse2(tokens);
    errors.keep(outcome);
    written
}

fn skip_past_comma(input: ParseStream<'_>) -> syn::Result<()> {
    // The comma of `= Map<K, V>` does not end the key.
    if input.parse::<Option<Token![=]>>()?.is_some() && input.fork().parse::<Type>().is_ok() {
        input.parse::<Type>()?;
    }
    while !input.is_empty() && input.parse::<Option<Token![,]>>()?.is_none() {
        input.parse::<TokenTree>()?;
    }
    Ok(())
}

/// The key that was probably meant, and what to do.
fn advice_for_unknown(name: &str, known: &[&'static str]) -> (Option<&'static str>, String) {
    if TOOL_KEYS.contains(&name) && (known == FAMILY_KEYS || known.contains(&"route")) {
        return (None, "move it to `#[sezzlee::tool(..)]`".into());
    }
    if FAMILY_KEYS.contains(&name) && known == TOOL_KEYS {
        return (None, "move it to `#[sezzlee::family(..)]`".into());
    }
    match closest(name, known) {
        Some(meant) => (Some(meant), format!("write `{meant}`")),
        None => (None, format!("the keys are {}", quoted(known))),
    }
}

fn closest(name: &str, known: &[&'static str]) -> Option<&'static str> {
    let name = name.to_lowercase();
    if let Some(&abbreviated) = known.iter().find(|key| name.len() > 3 && key.starts_with(&name)) {
        return Some(abbreviated);
    }
    let scored = known.iter().map(|&key| (strsim::jaro_winkler(&name, key), key));
    scored
        .filter(|(score, _)| *score > 0.85)
        .max_by(|left, right| left.0.total_cmp(&right.0))
        .map(|(_, key)| key)
}

fn quoted(keys: &[&str]) -> String {
    keys.iter().map(|key| format!("`{key}`")).collect::<Vec<_>>().join(", ")
}

fn expected(error: &syn::Error, what: &str) -> syn::Error {
    syn::Error::new(error.span(), format!("expected {what}"))
}

/// Reads `= value`. `example` is a value to show if that fails.
pub(crate) fn value<T: Parse>(
    key: &Ident,
    input: ParseStream<'_>,
    example: &str,
) -> syn::Result<T> {
    let form = format!("`{key} = {example}`");
    if input.parse::<Option<Token![=]>>()?.is_none() || input.is_empty() {
        return Err(syn::Error::new(key.span(), format!("expected {form}")));
    }
    input.parse().map_err(|error| expected(&error, &form))
}

/// Reads a bare key as true, and `= true` or `= false`.
pub(crate) fn flag(key: &Ident, input: ParseStream<'_>) -> syn::Result<bool> {
    if input.is_empty() || input.peek(Token![,]) || input.peek(Ident) {
        return Ok(true);
    }
    let written = value::<LitBool>(key, input, "false");
    written
        .map(|written| written.value)
        .map_err(|error| expected(&error, &format!("`{key}` or `{key} = false`")))
}

/// Reads `confirm`, `confirm = false` or `confirm = "question"`. A bare one has an empty question.
pub(crate) fn confirm(key: &Ident, input: ParseStream<'_>) -> syn::Result<Option<LitStr>> {
    if input.peek(Token![=]) && input.peek2(LitStr) {
        return value(key, input, "").map(Some);
    }
    let is_needed = flag(key, input)
        .map_err(|error| expected(&error, r#"`confirm` or `confirm = "Cancel order {id}?"`"#))?;
    Ok(is_needed.then(|| LitStr::new("", key.span())))
}

/// Reads `(item, item)`. `example` is an item to show if that fails.
pub(crate) fn list<T>(
    key: &Ident,
    input: ParseStream<'_>,
    example: &str,
    item: fn(ParseStream<'_>) -> syn::Result<T>,
) -> syn::Result<Vec<T>> {
    let form = format!("`{key}({example})`");
    if !input.peek(syn::token::Paren) {
        return Err(syn::Error::new(key.span(), format!("expected {form}")));
    }
    let group: TokenTree = input.parse()?;
    // Parsed with its parentheses, so that an item that is cut short is shown at the closing one.
    let parse = |input: ParseStream<'_>| {
        let items;
        syn::parenthesized!(items in input);
        items.parse_terminated(item, Token![,])
    };
    let items = parse.parse2(group.into()).map_err(|error| expected(&error, &form))?;
    Ok(items.into_iter().collect())
}

pub(crate) fn parenthesised(input: ParseStream<'_>) -> Option<proc_macro2::Group> {
    if input.peek(syn::token::Paren) { input.parse().ok() } else { None }
}

/// Reads a field's name: `role`, `user.role` or `"user.role"`.
pub(crate) fn field(input: ParseStream<'_>) -> syn::Result<LitStr> {
    if input.peek(LitStr) {
        return input.parse();
    }
    let first = Ident::parse_any(input)?;
    let mut path = first.unraw().to_string();
    while input.parse::<Option<Token![.]>>()?.is_some() {
        path = format!("{path}.{}", Ident::parse_any(input)?.unraw());
    }
    Ok(LitStr::new(&path, first.span()))
}

/// The four hints, in the order of [`HINTS`].
#[derive(Default)]
pub(crate) struct HintKeys(pub(crate) [Option<bool>; 4]);

impl HintKeys {
    pub(crate) fn read(&mut self, key: &Ident, input: ParseStream<'_>) -> syn::Result<()> {
        let value = flag(key, input)?;
        if let Some(index) = HINTS.iter().position(|name| key == name) {
            self.0[index] = Some(value);
        }
        match self.0 {
            [Some(true), Some(true), ..] if HINTS[..2].iter().any(|name| key == name) => {
                Err(syn::Error::new(
                    key.span(),
                    "a tool cannot be both `read_only` and `destructive`; keep one",
                ))
            }
            _ => Ok(()),
        }
    }
}
