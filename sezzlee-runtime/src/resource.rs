//! The URI template of a resource: the part of RFC 6570 whose variables can be read back.

use jsonschema::JsonType;
use percent_encoding::percent_decode_str;

use crate::{
    errors::{ErrorCode, Failure, excerpt},
    json::{push_key, quoted},
    schema::Node,
    store::Key,
};

pub(crate) struct UriTemplate {
    /// The text before the first variable, with the scheme in lower case.
    start: String,
    in_path: Vec<Variable>,
    in_query: Vec<String>,
}

struct Variable {
    name: String,
    /// Whether it is written `{+name}`.
    takes_slashes: bool,
    /// The text up to the next variable.
    followed_by: String,
}

/// Says what is wrong with a template. The attribute asks at compile time, hence the plain loops.
pub const fn uri_template_fault(template: &str) -> Option<&'static str> {
    let (bytes, mut at) = (template.as_bytes(), 0);
    while at < bytes.len()
        && (bytes[at].is_ascii_alphanumeric() || matches!(bytes[at], b'+' | b'-' | b'.'))
    {
        at += 1;
    }
    if at == 0 || at == bytes.len() || bytes[at] != b':' || !bytes[0].is_ascii_alphabetic() {
        return Some("a resource's URI begins with a scheme, as \"orders://{id}\" does");
    }
    while at < bytes.len() {
        match bytes[at] {
            b'{' => match end_of_expression(bytes, at) {
                Ok(end) => at = end,
                Err(fault) => return Some(fault),
            },
            b'?' | b'#' => {
                return Some(
                    "write the query as variables at the end, as in \"orders://all{?status,limit}\"",
                );
            }
            b'}' | b'"' | b'<' | b'>' | b'\\' | ..=b' ' | 0x7f.. => {
                return Some("a URI cannot hold this character; percent-encode it, as in \"%20\"");
            }
            _ => {}
        }
        at += 1;
    }
    None
}

/// The position of the brace that closes the one at `start`.
const fn end_of_expression(bytes: &[u8], start: usize) -> Result<usize, &'static str> {
    const FORMS: &str = "write a variable as `{id}`, as `{+path}` if it may hold slashes, or as `{?a,b}` at the end";

    let is_query = start + 1 < bytes.len() && bytes[start + 1] == b'?';
    let has_operator = is_query || start + 1 < bytes.len() && bytes[start + 1] == b'+';
    let (mut at, mut has_name) = (start + 1 + has_operator as usize, false);
    while at < bytes.len() && bytes[at] != b'}' {
        has_name = match bytes[at] {
            b',' if is_query && has_name => false,
            b'_' | b'.' => true,
            byte if byte.is_ascii_alphanumeric() => true,
            _ => return Err(FORMS),
        };
        at += 1;
    }
    if at == bytes.len() || !has_name || is_query && at + 1 < bytes.len() {
        return Err(FORMS);
    }
    if at + 2 < bytes.len() && bytes[at + 1] == b'{' && bytes[at + 2] != b'?' {
        return Err(
            "nothing tells where one variable ends and the next begins; put a `/` between them",
        );
    }
    Ok(at)
}

impl UriTemplate {
    pub(crate) fn parse(template: &str) -> Result<Self, &'static str> {
        if let Some(fault) = uri_template_fault(template) {
            return Err(fault);
        }
        let mut pieces = template.split('{');
        let start = with_lower_scheme(pieces.next().unwrap_or_default());
        let mut parsed = Self { start, in_path: Vec::new(), in_query: Vec::new() };
        for (expression, followed_by) in pieces.filter_map(|piece| piece.split_once('}')) {
            match expression.strip_prefix('?') {
                Some(names) => parsed.in_query.extend(names.split(',').map(str::to_owned)),
                None => parsed.in_path.push(Variable {
                    name: expression.trim_start_matches('+').to_owned(),
                    takes_slashes: expression.starts_with('+'),
                    followed_by: followed_by.to_owned(),
                }),
            }
        }
        Ok(parsed)
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = &str> {
        self.in_path.iter().map(|variable| &variable.name).chain(&self.in_query).map(String::as_str)
    }

    /// The same for two templates that match the same URIs.
    pub(crate) fn shape(&self) -> String {
        let mut shape = self.start.clone();
        for variable in &self.in_path {
            shape.push_str(if variable.takes_slashes { "{+}" } else { "{}" });
            shape.push_str(&variable.followed_by);
        }
        shape
    }

    /// Of several templates that match one URI, the greatest wins.
    pub(crate) fn specificity(&self) -> (usize, bool) {
        let fixed: usize = self.in_path.iter().map(|variable| variable.followed_by.len()).sum();
        (self.start.len() + fixed, self.in_path.iter().all(|variable| !variable.takes_slashes))
    }

    /// The variables of a URI that matches, as a JSON object for `schema` to check.
    pub(crate) fn arguments(&self, uri: &str, schema: &Node) -> Option<Result<String, Failure>> {
        /// Room for the names and the punctuation of a usual template.
        const SPARE_BYTES: usize = 64;

        // Most templates end here, before any pass over the whole URI.
        let rest = self.after_start(uri)?;
        let rest = rest.split_once('#').map_or(rest, |(before, _)| before);
        let (mut rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let mut arguments = String::with_capacity(uri.len() + SPARE_BYTES);
        arguments.push('{');
        for (index, variable) in self.in_path.iter().enumerate() {
            let (value, after) = if index + 1 == self.in_path.len() {
                (rest.strip_suffix(&variable.followed_by)?, "")
            } else {
                rest.split_once(&variable.followed_by)?
            };
            if value.is_empty() || !variable.takes_slashes && value.contains('/') {
                return None;
            }
            let value = percent_decode_str(value).decode_utf8().ok()?;
            push_variable(&mut arguments, &variable.name, &value, schema);
            rest = after;
        }
        rest.is_empty().then(|| self.with_query(arguments, query, schema))
    }

    fn after_start<'a>(&self, uri: &'a str) -> Option<&'a str> {
        let scheme_length = self.start.bytes().position(|byte| byte == b':')?;
        let (scheme, rest) = uri.split_at_checked(scheme_length)?;
        let (own_scheme, own_rest) = self.start.split_at(scheme_length);
        if scheme.eq_ignore_ascii_case(own_scheme) { rest.strip_prefix(own_rest) } else { None }
    }

    fn with_query(
        &self,
        mut arguments: String,
        query: &str,
        schema: &Node,
    ) -> Result<String, Failure> {
        let mut seen = Vec::new();
        for (name, value) in form_urlencoded::parse(query.as_bytes()) {
            if !self.in_query.iter().any(|own| *own == name) {
                let message = format!(
                    "Unknown variable in the URI's query: {}. Allowed: {}.",
                    excerpt(&name),
                    if self.in_query.is_empty() { "none".into() } else { self.in_query.join(", ") }
                );
                return Err(Failure::new(ErrorCode::UnknownArgument, message));
            }
            if seen.contains(&name) {
                return Err(Failure::invalid_field(name, "is given twice"));
            }
            // A template that is expanded with a blank gives `name=`.
            if !value.is_empty() {
                push_variable(&mut arguments, &name, &value, schema);
            }
            seen.push(name);
        }
        arguments.push('}');
        Ok(arguments)
    }
}

/// A plain integer or boolean is written as coercion would leave it, so that it passes the sieve.
fn push_variable(arguments: &mut String, name: &str, value: &str, schema: &Node) {
    let types = schema.object().field(name).and_then(|field| field.written_types);
    let is_plain = match value.as_bytes() {
        b"true" | b"false" | b"0" => true,
        [b'1'..=b'9', digits @ ..] => digits.iter().all(u8::is_ascii_digit),
        _ => false,
    };
    push_key(arguments, name);
    if is_plain && types.is_some_and(|types| !types.contains(JsonType::String)) {
        arguments.push_str(value);
    } else {
        arguments.push_str(&quoted(value));
    }
}

/// What is signalled when a resource changes. It is the same for each spelling and query of a URI.
pub fn topic_of(uri: &str) -> Key {
    let path = uri.split(['?', '#']).next().unwrap_or_default();
    Key::of(&with_lower_scheme(&percent_decode_str(path).decode_utf8_lossy()))
}

fn with_lower_scheme(uri: &str) -> String {
    let (scheme, rest) = uri.split_at(uri.find(':').unwrap_or(0));
    scheme.to_ascii_lowercase() + rest
}
