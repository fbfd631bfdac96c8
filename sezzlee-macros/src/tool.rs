//! The keys of `#[sezzlee::tool]`, most of which `resource` and `prompt` have too.

use proc_macro2::TokenStream;
use syn::{
    Ident, Lit, LitInt, LitStr, Token, Type,
    parse::{Parse, ParseStream},
};

use crate::{
    errors::Errors,
    keys::{self, HintKeys, WrittenKeys},
    route::RouteKey,
};

#[derive(Default)]
pub(crate) struct ToolKeys {
    pub(crate) written: WrittenKeys,
    /// That of a resource.
    pub(crate) uri: Option<LitStr>,
    pub(crate) media_type: Option<LitStr>,
    pub(crate) name: Option<LitStr>,
    pub(crate) title: Option<LitStr>,
    pub(crate) description: Option<LitStr>,
    pub(crate) hints: HintKeys,
    pub(crate) tags: Vec<LitStr>,
    pub(crate) keywords: Vec<LitStr>,
    pub(crate) route: Option<RouteKey>,
    /// The operation's id, where `openapi` names one.
    pub(crate) operation: Option<LitStr>,
    pub(crate) describe: Vec<(LitStr, LitStr)>,
    pub(crate) require: Vec<LitStr>,
    pub(crate) hide: Vec<LitStr>,
    pub(crate) fill: Vec<FillKey>,
    pub(crate) hide_output: Vec<LitStr>,
    pub(crate) show_output: Vec<LitStr>,
    pub(crate) show_headers: Vec<LitStr>,
    pub(crate) unchecked_names: bool,
    pub(crate) headers: Vec<LitStr>,
    pub(crate) cookies: Vec<LitStr>,
    pub(crate) path: Option<Type>,
    pub(crate) query: Option<Type>,
    pub(crate) body: Option<Type>,
    pub(crate) output: Option<Type>,
    pub(crate) context: Vec<Type>,
    pub(crate) scopes: Vec<LitStr>,
    pub(crate) confirm: Option<LitStr>,
    pub(crate) task: Option<TaskKey>,
    pub(crate) pinned: bool,
    pub(crate) skill: bool,
    pub(crate) timeout_ms: Option<u64>,
    pub(crate) max_result_bytes: Option<usize>,
}

#[derive(Clone, Copy)]
pub(crate) enum TaskKey {
    Optional,
    Required,
}

#[derive(Clone)]
pub(crate) struct FillKey {
    pub(crate) field: LitStr,
    pub(crate) value: FillSyntax,
}

#[derive(Clone)]
pub(crate) enum FillSyntax {
    Claim(LitStr),
    Text(LitStr),
    /// A number or a boolean, as JSON.
    Literal(String),
}

impl ToolKeys {
    pub(crate) fn parse(tokens: TokenStream, known: &[&'static str], errors: &mut Errors) -> Self {
        let mut tool = Self::default();
        tool.written =
            keys::read_keys(tokens, known, errors, |key, input, _| tool.read(key, input));
        tool
    }

    /// Whether an OpenAPI document, rather than the signature, says what the tool takes.
    pub(crate) fn is_operation(&self) -> bool {
        self.written.has("openapi")
    }

    /// The names of `hide`, and then those of `fill`.
    pub(crate) fn subtracted(&self) -> impl Iterator<Item = &LitStr> {
        self.hide.iter().chain(self.fill.iter().map(|fill| &fill.field))
    }

    fn read(&mut self, key: &Ident, input: ParseStream<'_>) -> syn::Result<()> {
        let text = |example| keys::value(key, input, example).map(Some);
        let texts = |example| keys::list(key, input, example, <LitStr as Parse>::parse);
        let fields = || keys::list(key, input, r#"is_admin, "user.role""#, keys::field);
        let of_type = || keys::value(key, input, "SomeType").map(Some);
        match key.to_string().as_str() {
            "name" => self.name = text(r#""list_orders""#)?,
            "title" => self.title = text(r#""List orders""#)?,
            "description" => self.description = text(r#""What the tool does.""#)?,
            "tags" => self.tags = texts(r#""orders", "billing""#)?,
            "keywords" => self.keywords = texts(r#""purchase", "sale""#)?,
            "route" => {
                self.route =
                    Some(RouteKey::parse(keys::value(key, input, r#""POST /orders/{id}""#)?)?)
            }
            "openapi" if input.is_empty() || input.peek(Token![,]) => {}
            "openapi" => self.operation = text(r#""listOrders""#)?,
            "describe" => {
                self.describe = keys::list(key, input, r#"id = "The order's number.""#, described)?
            }
            "require" => {
                self.require = keys::list(key, input, r#""Idempotency-Key""#, keys::field)?
            }
            "hide" => self.hide = fields()?,
            "fill" => {
                self.fill = keys::list(
                    key,
                    input,
                    r#"tenant_id = claim("tenant"), channel = "agent""#,
                    FillKey::parse,
                )?
            }
            "hide_output" => self.hide_output = fields()?,
            "show_output" => self.show_output = fields()?,
            "show_header" => self.show_headers = texts(r#""X-Next-Cursor""#)?,
            "unchecked_names" => self.unchecked_names = keys::flag(key, input)?,
            "header" => self.headers = texts(r#""If-Match""#)?,
            "cookie" => self.cookies = texts(r#""locale""#)?,
            "path" if input.peek2(LitStr) => {
                let message = "`path` is the type of the path's captures; for the path itself, write `route = \"GET /orders/{id}\"`";
                return Err(syn::Error::new(key.span(), message));
            }
            "path" => self.path = of_type()?,
            "query" => self.query = of_type()?,
            "body" => self.body = of_type()?,
            "output" => self.output = of_type()?,
            "context" => self.context = keys::list(key, input, "CurrentUser", Type::parse)?,
            "scopes" => self.scopes = texts(r#""orders:write""#)?,
            "media_type" => self.media_type = text(r#""text/markdown""#)?,
            "confirm" => self.confirm = keys::confirm(key, input)?,
            "task" => self.task = task(key, input)?,
            "pinned" => self.pinned = keys::flag(key, input)?,
            "skill" => self.skill = keys::flag(key, input)?,
            "timeout_ms" => self.timeout_ms = Some(positive(key, input, "5000")?),
            "max_result_bytes" => self.max_result_bytes = Some(positive(key, input, "65536")?),
            _ => self.hints.read(key, input)?,
        }
        Ok(())
    }
}

fn task(key: &Ident, input: ParseStream<'_>) -> syn::Result<Option<TaskKey>> {
    let mistake = || syn::Error::new(key.span(), r#"expected `task` or `task = "required"`"#);
    if input.peek(Token![=]) && input.peek2(LitStr) {
        let is_required = keys::value::<LitStr>(key, input, "")?.value() == "required";
        return if is_required { Ok(Some(TaskKey::Required)) } else { Err(mistake()) };
    }
    Ok(keys::flag(key, input).map_err(|_| mistake())?.then_some(TaskKey::Optional))
}

fn described(input: ParseStream<'_>) -> syn::Result<(LitStr, LitStr)> {
    let argument = keys::field(input)?;
    input.parse::<Token![=]>()?;
    Ok((argument, input.parse()?))
}

fn positive<N: TryFrom<u64>>(key: &Ident, input: ParseStream<'_>, example: &str) -> syn::Result<N> {
    let written: LitInt = keys::value(key, input, example)?;
    let number = written
        .base10_parse::<u64>()
        .ok()
        .filter(|&number| number > 0)
        .and_then(|number| number.try_into().ok());
    number.ok_or_else(|| {
        syn::Error::new_spanned(
            &written,
            format!("`{key}` is a number above zero, such as `{key} = {example}`"),
        )
    })
}

impl Parse for FillKey {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let field = keys::field(input)?;
        input.parse::<Token![=]>()?;
        if input.peek(Ident) {
            let function: Ident = input.parse()?;
            return match keys::parenthesised(input).map(|name| syn::parse2(name.stream())) {
                Some(Ok(name)) if function == "claim" => {
                    Ok(Self { field, value: FillSyntax::Claim(name) })
                }
                _ => Err(syn::Error::new(function.span(), "not a claim")),
            };
        }
        let value = match input.parse()? {
            Lit::Str(text) => FillSyntax::Text(text),
            Lit::Bool(flag) => FillSyntax::Literal(flag.value.to_string()),
            Lit::Int(number) => FillSyntax::Literal(number.base10_digits().to_owned()),
            Lit::Float(number) => FillSyntax::Literal(json_number(number.base10_digits())),
            other => return Err(syn::Error::new_spanned(other, "not a JSON value")),
        };
        Ok(Self { field, value })
    }
}

/// Rust allows `1.` and `01.5`; JSON does not.
fn json_number(digits: &str) -> String {
    let (sign, digits) = digits.strip_prefix('-').map_or(("", digits), |digits| ("-", digits));
    let digits = digits.trim_start_matches('0');
    let lead = if digits.starts_with(|first: char| first.is_ascii_digit()) { "" } else { "0" };
    format!("{sign}{lead}{}", digits.trim_end_matches('.'))
}
