//! What an app says of itself as an A2A agent.

use axum::http::Uri;

use super::ENDPOINT;
use crate::access::{
    header,
    oauth::{self, ProtectedResource, ResourceMetadata},
};

/// How the app presents itself to other agents. Give it to
/// [`ServerBuilder::a2a`](crate::ServerBuilder::a2a).
///
/// ```
/// use axum::{body::Body, http::Request};
/// use sezzlee::A2a;
/// use tower::ServiceExt;
///
/// /// Quotes the postage for a parcel.
/// #[sezzlee::tool(read_only, skill)]
/// async fn quote_postage() {}
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// # use sezzlee::routing::*;
/// # let api = sezzlee::Router::new().route("/postage", get(quote_postage));
/// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
/// let agent = A2a::new("Shipping", "Quotes parcels.").public_url("https://api.example.com/a2a");
/// let server = builder.a2a(agent).build().await?;
///
/// let request = Request::get("/.well-known/agent-card.json").body(Body::empty())?;
/// let card = axum::body::to_bytes(server.oneshot(request).await?.into_body(), 10_000).await?;
/// let card: serde_json::Value = serde_json::from_slice(&card)?;
/// assert_eq!(card["skills"][0]["id"], "quote_postage");
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct A2a {
    pub(super) name: String,
    pub(super) description: String,
    pub(super) public_url: Option<String>,
    pub(super) api_key_header: Option<String>,
}

impl A2a {
    /// The name and description on the agent card, which anyone can read.
    pub fn new(name: impl Into<String>, description: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            public_url: None,
            api_key_header: None,
        }
    }

    /// Sets the URL at which others reach `/a2a`. By default the card builds it from the request's
    /// `Host` and `X-Forwarded-Proto`.
    pub fn public_url(mut self, url: impl Into<String>) -> Self {
        self.public_url = Some(url.into());
        self
    }

    /// Declares on the card that callers send an API key in this header, not a bearer token.
    pub fn api_key_header(mut self, name: impl AsRef<str>) -> Self {
        self.api_key_header = Some(name.as_ref().to_owned());
        self
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        if let Some(url) = &self.public_url
            && !url.parse::<Uri>().is_ok_and(|uri| uri.scheme().is_some())
        {
            return Err(format!(
                "{url:?} is not an absolute URL; write it as \"https://api.example.com/a2a\""
            ));
        }
        self.api_key_header.as_deref().map_or(Ok(()), |name| header::name(name).map(drop))
    }

    pub(crate) fn takes_api_key(&self) -> bool {
        self.api_key_header.is_some()
    }

    /// The endpoint as an OAuth resource, unless its callers send an API key.
    pub(crate) fn resource(
        &self,
        metadata: &ResourceMetadata,
        mcp_path: &str,
    ) -> Option<ProtectedResource> {
        if self.takes_api_key() {
            return None;
        }
        Some(match &self.public_url {
            Some(url) if oauth::is_url(url) => metadata.beside_mcp(url, mcp_path),
            _ => {
                let url = format!("{}{ENDPOINT}", metadata.public_root(mcp_path));
                metadata.beside_mcp(&url, mcp_path)
            }
        })
    }
}
