//! OAuth protected-resource metadata (RFC 9728), for each URL at which an endpoint is asked.

use std::sync::Arc;

use axum::{
    Json,
    http::{
        StatusCode, Uri,
        header::{
            ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS, ACCESS_CONTROL_ALLOW_ORIGIN,
        },
        request::Parts,
    },
    routing::{MethodRouter, get},
};
use serde::Serialize;
use sezzlee_runtime::support::{check_scope, is_quotable};

use crate::access::scopes::FirstScopes;

pub(crate) const WELL_KNOWN: &str = "/.well-known/oauth-protected-resource";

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
    ///
    /// Where the endpoint's path has captures, write them here too, as in
    /// `https://api.example.com/t/{tenant}/mcp`. Each URL that fits is then a resource of its own.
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

    /// Sets the scopes that a client should ask for at first, in place of those of the read-only
    /// tools.
    pub fn scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.scopes_supported = scopes.into_iter().map(Into::into).collect();
        self
    }

    pub(crate) fn check(&self, mcp_path: &str) -> Result<(), String> {
        let (origin, path) = split_url(&self.resource);
        let prefix = prefix_before(path, mcp_path);
        if path.contains('{') && !(mcp_path.contains('{') && prefix.is_some()) {
            return Err(format!(
                "{:?} has captures, so it must end in the endpoint's path; set that with `.path(..)`",
                self.resource
            ));
        }
        let without_captures = format!("{origin}{}", prefix.unwrap_or(path));
        let is_resource_a_url = is_url(&without_captures)
            && is_quotable(&self.resource)
            && !self.resource.contains(['#', '?']);
        let bad_url = if is_resource_a_url {
            self.authorization_servers.iter().find(|url| !is_url(url))
        } else {
            Some(&self.resource)
        };
        if let Some(url) = bad_url {
            return Err(format!(
                "{url:?} is not an absolute URL without a query; write it as \"https://api.example.com/mcp\""
            ));
        }
        self.scopes_supported.iter().try_for_each(|scope| check_scope(scope))
    }

    /// The resource as it was written, unless that is only a pattern.
    pub(crate) fn as_written(&self) -> Option<ProtectedResource> {
        (!self.resource.contains('{')).then(|| self.at(&self.resource))
    }

    pub(crate) fn of_mcp(&self, mcp_path: &str) -> ProtectedResource {
        if !mcp_path.contains('{') {
            return self.at(&self.resource);
        }
        let pattern = mcp_path.trim_end_matches('/').to_owned();
        ProtectedResource { pattern: Some(pattern), ..self.at(&self.public_root(mcp_path)) }
    }

    /// The resource at one fixed URL.
    fn at(&self, url: &str) -> ProtectedResource {
        ProtectedResource {
            metadata: Arc::new(Self { resource: url.into(), ..self.clone() }),
            pattern: None,
            alias: None,
            scopes_of_tools: None,
        }
    }

    /// Another endpoint, which takes the tokens of the MCP endpoint too, unless those are each for
    /// one tenant.
    #[cfg(feature = "a2a")]
    pub(crate) fn beside_mcp(&self, url: &str, mcp_path: &str) -> ProtectedResource {
        let alias = (!mcp_path.contains('{')).then(|| self.resource.clone());
        ProtectedResource { alias, ..self.at(url) }
    }

    /// The URL under which the public sees this server's paths, with any prefix of a proxy.
    pub(crate) fn public_root(&self, mcp_path: &str) -> String {
        let (origin, path) = split_url(&self.resource);
        format!("{origin}{}", prefix_before(path, mcp_path).unwrap_or_default())
    }
}

/// One endpoint as a protected resource, or as one for each path that fits its pattern.
#[derive(Clone)]
pub(crate) struct ProtectedResource {
    metadata: Arc<ResourceMetadata>,
    /// A path with captures, below the metadata's `resource`.
    pattern: Option<String>,
    /// A second audience.
    #[cfg_attr(not(feature = "oauth"), expect(dead_code))]
    alias: Option<String>,
    scopes_of_tools: Option<FirstScopes>,
}

impl ProtectedResource {
    #[cfg(feature = "a2a")]
    pub(crate) fn issuers(&self) -> &[String] {
        &self.metadata.authorization_servers
    }

    /// Lets the tools decide the first scopes, unless the app has set them.
    pub(crate) fn with_scopes_of_tools(self, scopes: &FirstScopes) -> Self {
        Self { scopes_of_tools: Some(Arc::clone(scopes)), ..self }
    }

    /// What a client should ask for at first. The metadata lists no more than this, as MCP wants:
    /// the Rust client asks for all that is listed, whatever a challenge says.
    pub(crate) fn first_scopes(&self, head: &Parts) -> Vec<String> {
        match &self.scopes_of_tools {
            Some(of_tools) if self.metadata.scopes_supported.is_empty() => of_tools(head),
            _ => self.metadata.scopes_supported.clone(),
        }
    }

    #[cfg(feature = "oauth")]
    pub(crate) fn has_audience(&self, audience: &str, head: &Parts) -> bool {
        let resource = &self.metadata.resource;
        if self.pattern.is_some() {
            return is_same_url(audience, &format!("{resource}{}", quotable(head.uri.path())));
        }
        is_same_url(audience, resource)
            || self.alias.as_ref().is_some_and(|alias| is_same_url(audience, alias))
    }

    /// The route at which the metadata is served.
    pub(crate) fn metadata_route(&self) -> String {
        let (_, path) = split_url(&self.metadata.resource);
        format!("{WELL_KNOWN}{path}{}", self.pattern.as_deref().unwrap_or_default())
    }

    /// Where a client that asked at `request_path` finds its metadata.
    pub(crate) fn metadata_url(&self, request_path: &str) -> String {
        let (origin, path) = split_url(&self.metadata.resource);
        let own_part = if self.pattern.is_some() { quotable(request_path) } else { String::new() };
        format!("{origin}{WELL_KNOWN}{path}{own_part}")
    }

    /// Serves the metadata to anyone, pages of every origin included.
    pub(crate) fn serve(&self) -> MethodRouter {
        let resource = self.clone();
        let any_origin = [(ACCESS_CONTROL_ALLOW_ORIGIN, "*")];
        let any_request =
            [(ACCESS_CONTROL_ALLOW_METHODS, "*"), (ACCESS_CONTROL_ALLOW_HEADERS, "*")];
        let preflight = (StatusCode::OK, any_origin.clone(), any_request);
        get(async move |head: Parts| (any_origin, Json(resource.metadata_for(&head))))
            .options(preflight)
    }

    fn metadata_for(&self, head: &Parts) -> ResourceMetadata {
        let mut metadata = ResourceMetadata::clone(&self.metadata);
        metadata.scopes_supported = self.first_scopes(head);
        if self.pattern.is_some() {
            let (origin, _) = split_url(&self.metadata.resource);
            let path = head.uri.path().strip_prefix(WELL_KNOWN).unwrap_or_default();
            metadata.resource = format!("{origin}{}", quotable(path));
        }
        metadata
    }
}

/// The origin, and the path without a last slash.
pub(super) fn split_url(url: &str) -> (&str, &str) {
    let host = url.find("://").map_or(0, |scheme| scheme + "://".len());
    let (origin, path) = url.split_at(url[host..].find('/').map_or(url.len(), |end| host + end));
    (origin, path.trim_end_matches('/'))
}

/// What stands before `route` in a public path that ends in it.
fn prefix_before<'a>(public_path: &'a str, route: &str) -> Option<&'a str> {
    let mut prefix = public_path;
    for expected in route.rsplit('/').filter(|segment| !segment.is_empty()) {
        let (before, segment) = prefix.rsplit_once('/')?;
        if segment != expected && !expected.starts_with('{') {
            return None;
        }
        prefix = before;
    }
    Some(prefix)
}

/// A request's path, without a last slash and fit to stand between quotes.
fn quotable(path: &str) -> String {
    path.trim_end_matches('/').replace('"', "%22").replace('\\', "%5C")
}

/// Clients differ on a last slash, and on the case of the scheme and the host.
#[cfg(feature = "oauth")]
pub(super) fn is_same_url(one: &str, other: &str) -> bool {
    if one == other {
        return true;
    }
    let ((origin, path), (other_origin, other_path)) = (split_url(one), split_url(other));
    origin.eq_ignore_ascii_case(other_origin) && path == other_path
}

/// Whether `text` is an absolute URL that can name a resource or an issuer.
pub(crate) fn is_url(text: &str) -> bool {
    is_quotable(text)
        && !text.contains(['#', '?', '{', '}'])
        && text.parse::<Uri>().is_ok_and(|uri| uri.scheme().is_some())
}
