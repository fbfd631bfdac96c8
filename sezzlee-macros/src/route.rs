//! The value of `route = "METHOD /path"`.

use syn::LitStr;

const METHODS: [&str; 8] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "TRACE"];

#[derive(Clone)]
pub(crate) struct RouteKey {
    pub(crate) literal: LitStr,
    pub(crate) method: String,
    pub(crate) path: String,
    pub(crate) captures: Vec<String>,
}

impl RouteKey {
    pub(crate) fn parse(literal: LitStr) -> syn::Result<Self> {
        let text = literal.value();
        let mistake = |message: String| syn::Error::new(literal.span(), message);
        let [method, path] = text.split_whitespace().collect::<Vec<_>>()[..] else {
            return Err(mistake(
                "a route is a method and a full path, as in `route = \"POST /orders/{id}\"`".into(),
            ));
        };
        let method = method.to_ascii_uppercase();
        if !METHODS.contains(&method.as_str()) {
            return Err(mistake(format!(
                "`{method}` is not an HTTP method; write one of {}",
                METHODS.join(", ")
            )));
        }
        let captures = captures(path).map_err(mistake)?;
        Ok(Self { path: path.to_owned(), method, captures, literal })
    }
}

fn captures(path: &str) -> Result<Vec<String>, String> {
    if !path.starts_with('/') {
        return Err(format!("a path starts with a slash; write `/{path}`"));
    }
    if path.contains(['?', '#']) {
        return Err(
            "write the path alone; the query's fields come from the handler's `Query`".into()
        );
    }
    let unescaped = path.replace("{{", "_").replace("}}", "_");
    let mut names: Vec<String> = Vec::new();
    let mut segments = unescaped.split('/').peekable();
    while let Some(segment) = segments.next() {
        if let Some(name) = segment.strip_prefix(':') {
            return Err(format!("axum 0.8 writes a capture as `{{{name}}}`, not `:{name}`"));
        }
        if let Some(name) = segment.strip_prefix('*') {
            let name = if name.is_empty() { "rest" } else { name };
            return Err(format!("axum 0.8 writes a wildcard as `{{*{name}}}`, not `{segment}`"));
        }
        if !segment.contains(['{', '}']) {
            continue;
        }
        let capture = segment.split_once('{').and_then(|(_, rest)| rest.split_once('}'));
        let name = capture.map_or("", |(name, _)| name);
        if name.trim_start_matches('*').is_empty() || segment.matches(['{', '}']).count() != 2 {
            return Err(format!(
                "`{segment}` is not a capture; write `{{name}}`, or `{{*name}}` for the rest of the path"
            ));
        }
        if name.starts_with('*') && segments.peek().is_some() {
            return Err(format!("`{{{name}}}` takes the rest of the path, so it must come last"));
        }
        let name = name.trim_start_matches('*').to_owned();
        if names.contains(&name) {
            return Err(format!(
                "the capture `{{{name}}}` is written twice; give each its own name"
            ));
        }
        names.push(name);
    }
    Ok(names)
}
