//! The keys of `#[sezzlee::family]`.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{
    Ident, LitStr,
    parse::{Parse, ParseStream},
};

use crate::{
    errors::Errors,
    keys::{self, FAMILY_KEYS, HINTS, HintKeys},
};

const FORM: &str = r#"`family("methodId", source = "methods")`"#;

pub(crate) struct FamilyKeys {
    pub(crate) parameter: LitStr,
    pub(crate) prefix: Option<LitStr>,
    pub(crate) members: MemberKeys,
}

pub(crate) enum MemberKeys {
    Source(LitStr),
    Variants { key: Ident, written: Vec<VariantKeys> },
}

pub(crate) struct VariantKeys {
    pub(crate) tag: LitStr,
    pub(crate) name: Option<LitStr>,
    pub(crate) hints: HintKeys,
    pub(crate) confirm: Option<LitStr>,
    pub(crate) scopes: Vec<LitStr>,
}

impl FamilyKeys {
    /// `attribute` is where a mistake is shown that has no token of its own.
    pub(crate) fn parse(
        tokens: TokenStream,
        attribute: &TokenStream,
        errors: &mut Errors,
    ) -> Option<Self> {
        let (parameter, rest) = split_parameter(tokens, attribute, errors)?;
        let (mut source, mut variants, mut prefix) = (None, None, None);
        let earlier_mistakes = errors.count();
        let written = keys::read_keys(rest, &FAMILY_KEYS, errors, |key, input, errors| {
            match key.to_string().as_str() {
                "source" => source = Some(keys::value::<LitStr>(key, input, r#""methods""#)?),
                "prefix" => prefix = Some(keys::value(key, input, r#""v2_""#)?),
                _ => {
                    variants = Some(MemberKeys::Variants {
                        key: key.clone(),
                        written: read_variants(key, input, errors)?,
                    })
                }
            }
            Ok(())
        });

        match (written.key("source"), written.key("variants")) {
            // A key that could not be read may be the one that is missing.
            (None, None) if errors.count() == earlier_mistakes => errors.on(
                parameter.as_ref().map_or_else(|| attribute.clone(), ToTokens::to_token_stream),
                "say where the members come from: add `source = \"name\"` for a run-time source, or `variants` for the body's enum",
            ),
            (Some(_), Some(variants)) => {
                errors.on(variants, "a family has either `source` or `variants`; keep one");
                return None;
            }
            _ => {}
        }
        if let Some(empty) = source.take_if(|source| source.value().is_empty()) {
            errors.on(
                empty,
                "the source's name is empty; write the name that you give to `.family_source(..)`",
            );
        }
        Some(Self {
            parameter: parameter?,
            prefix,
            members: source.map(MemberKeys::Source).or(variants)?,
        })
    }
}

/// Gives `None` if nothing is written at all.
fn split_parameter(
    tokens: TokenStream,
    attribute: &TokenStream,
    errors: &mut Errors,
) -> Option<(Option<LitStr>, TokenStream)> {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let is_comma =
        |token: &TokenTree| matches!(token, TokenTree::Punct(punct) if punct.as_char() == ',');
    let missing =
        format!("start with the name of the parameter that selects the member, as in {FORM}");
    let Some(first) = tokens.first() else {
        errors.on(attribute, missing);
        return None;
    };
    let as_string = |token: &TokenTree| syn::parse2::<LitStr>(token.clone().into()).ok();
    let after = |index: usize| tokens.iter().skip(index + 1).cloned().collect();
    let end = tokens.iter().position(is_comma).unwrap_or(tokens.len());
    match (as_string(first), first) {
        (Some(parameter), _) if parameter.value().trim().is_empty() => {
            errors.on(parameter, format!("the parameter's name is empty; write it as in {FORM}"));
            Some((None, after(end)))
        }
        (Some(parameter), _) if end > 1 => {
            errors.on(&tokens[1], "expected `,` after the parameter's name");
            Some((Some(parameter), after(0)))
        }
        (Some(parameter), _) => Some((Some(parameter), after(end))),
        (None, TokenTree::Ident(key)) if FAMILY_KEYS.iter().any(|known| key == known) => {
            errors.on(key, missing);
            // The parameter may stand further on, which is the same mistake.
            let keys =
                tokens.split_inclusive(is_comma).filter(|entry| as_string(&entry[0]).is_none());
            Some((None, keys.flatten().cloned().collect()))
        }
        (None, TokenTree::Ident(name)) if end == 1 => {
            errors.on(name, format!("the parameter's name is a string; write `\"{name}\"`"));
            Some((None, after(end)))
        }
        (None, _) => {
            let written: TokenStream = tokens[..end.max(1)].iter().cloned().collect();
            errors.on(written, format!("the parameter's name is a bare string, as in {FORM}"));
            Some((None, after(end)))
        }
    }
}

fn read_variants(
    key: &Ident,
    input: ParseStream<'_>,
    errors: &mut Errors,
) -> syn::Result<Vec<VariantKeys>> {
    if input.is_empty() || input.peek(syn::Token![,]) {
        return Ok(Vec::new());
    }
    let entry = |input: ParseStream<'_>| {
        let tag = keys::field(input)?;
        let keys =
            keys::parenthesised(input).ok_or_else(|| syn::Error::new(tag.span(), "no keys"))?;
        Ok((tag, keys.stream()))
    };
    let known = [HINTS.as_slice(), &["name", "confirm", "scopes"]].concat();
    let mut variants: Vec<VariantKeys> = Vec::new();
    for (tag, tokens) in keys::list(key, input, "refund(destructive), status(read_only)", entry)? {
        if variants.iter().any(|earlier| earlier.tag.value() == tag.value()) {
            errors
                .on(&tag, format!("`{}` is written twice; put its keys in one entry", tag.value()));
        }
        let mut variant = VariantKeys {
            tag,
            name: None,
            hints: HintKeys::default(),
            confirm: None,
            scopes: Vec::new(),
        };
        keys::read_keys(tokens, &known, errors, |key, input, _| {
            match key.to_string().as_str() {
                "name" => variant.name = Some(keys::value(key, input, r#""refund_order""#)?),
                "confirm" => variant.confirm = keys::confirm(key, input)?,
                "scopes" => {
                    variant.scopes =
                        keys::list(key, input, r#""orders:write""#, <LitStr as Parse>::parse)?
                }
                _ => variant.hints.read(key, input)?,
            }
            Ok(())
        });
        variants.push(variant);
    }
    Ok(variants)
}
