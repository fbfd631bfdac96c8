//! OAuth protected-resource metadata (RFC 9728), and the challenges that point to it.

use axum::http::{HeaderValue, Uri};
use serde::Serialize;

const WELL_KNOWN: &str = "/.well-known/oauth-protected-resource";

/// Tells OAuth clients where to get a token for this server.
#[derive(Clone, Debug, Serialize)]
#[must_use]
pub struct ResourceMetadata {
    resource: String,
    authorization_servers: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    scopes_supported: Vec<String>,
    bearer_methods_supported: [&'static str; 1],
}

impl ResourceMetadata {
    /// `resource` is the public URL of the MCP endpoint, and so the audience of its tokens.
    /// `authorization_server` is the issuer of those tokens.
    pub fn new(resource: impl Into<String>, authorization_server: impl Into<String>) -> Self {
        Self {
            resource: resource.into(),
            authorization_servers: vec![authorization_server.into()],
            scopes_supported: Vec::new(),
            bearer_methods_supported: ["header"],
        }
    }

    /// Adds another issuer.
    pub fn authorization_server(mut self, issuer: impl Into<String>) -> Self {
        self.authorization_servers.push(issuer.into());
        self
    }

    /// Sets the scopes that a client should ask for at first.
    pub fn scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.scopes_supported = scopes.into_iter().map(Into::into).collect();
        self
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let is_quotable = |text: &str| {
            text.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte))
        };
        let is_url = |text: &str| {
            is_quotable(text)
                && !text.contains(['#', '?', '{', '}'])
                && text.parse::<Uri>().is_ok_and(|uri| uri.scheme().is_some())
        };
        if let Some(url) =
            [&self.resource].into_iter().chain(&self.authorization_servers).find(|url| !is_url(url))
        {
            return Err(format!(
                "{url:?} is not an absolute URL without a query; write it as \"https://api.example.com/mcp\""
            ));
        }
        match self.scopes_supported.iter().find(|scope| scope.is_empty() || !is_quotable(scope)) {
            Some(scope) => {
                Err(format!("{scope:?} is not one scope; give each as an item of its own"))
            }
            None => Ok(()),
        }
    }

    /// Clients try the path that ends in the resource's own, and then the bare one.
    pub(crate) fn paths(&self) -> Vec<String> {
        let mut paths = vec![self.origin_and_path().1, WELL_KNOWN.to_owned()];
        paths.dedup();
        paths
    }

    fn origin_and_path(&self) -> (String, String) {
        let uri: Uri = self.resource.parse().unwrap_or_default();
        let origin = format!(
            "{}://{}",
            uri.scheme_str().unwrap_or_default(),
            uri.authority().map_or("", |authority| authority.as_str())
        );
        (origin, format!("{WELL_KNOWN}{}", uri.path().trim_end_matches('/')))
    }
}

/// The challenge for a request that was not let in.
pub(super) fn first_challenge(
    metadata: Option<&ResourceMetadata>,
    had_credentials: bool,
) -> String {
    let mut challenge = String::from(r#"Bearer realm="agents""#);
    if had_credentials {
        challenge.push_str(r#", error="invalid_token""#);
    }
    if let Some(metadata) = metadata.filter(|metadata| !metadata.scopes_supported.is_empty()) {
        challenge.push_str(&format!(r#", scope="{}""#, metadata.scopes_supported.join(" ")));
    }
    challenge
}

/// Adds the address of the metadata to a `Bearer` challenge that lacks it.
pub(super) fn pointing_to(
    metadata: Option<&ResourceMetadata>,
    challenge: &str,
) -> Option<HeaderValue> {
    let Some(metadata) = metadata.filter(|_| !challenge.contains("resource_metadata=")) else {
        return challenge.parse().ok();
    };
    let (origin, path) = metadata.origin_and_path();
    let separator = if challenge.contains('=') { "," } else { "" };
    format!(r#"{}{separator} resource_metadata="{origin}{path}""#, challenge.trim_end())
        .parse()
        .ok()
}
