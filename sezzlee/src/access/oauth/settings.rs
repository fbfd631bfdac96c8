//! `OAuth`, and how it joins a server.

use std::sync::{Arc, OnceLock};

use axum::{BoxError, http::HeaderMap};
use reqwest::Url;
use sezzlee_runtime::{Caller, support::is_quotable};

use super::{
    discovery::{Issuer, is_protected},
    metadata::{ResourceMetadata, is_same_url, split_url},
    verifier::Verifier,
};
use crate::{ServerBuilder, access::Authenticator};

/// Checks the JWT access tokens of one issuer. Give it to [`ServerBuilder::oauth`].
///
/// It finds the issuer's keys by itself, when the first token arrives, and follows their rotation.
///
/// ```standalone_crate
/// use sezzlee::{OAuth, Router, Server, testing::Client};
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// let oauth = OAuth::new("https://login.example.com", "https://api.example.com/mcp");
/// let server = Server::builder(Router::new()).oauth(oauth).build().await?;
///
/// let refusal = Client::new(&server).list().await.unwrap_err();
/// assert_eq!(refusal.status(), 401);
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use]
pub struct OAuth {
    issuer: String,
    resource: String,
    audiences: Vec<String>,
    scopes: Vec<String>,
    scope_prefix: String,
    /// Clones share it, and with it the keys and the verified tokens.
    verifier: Arc<OnceLock<Result<Arc<Verifier>, String>>>,
}

impl OAuth {
    /// `issuer` is exactly the `iss` of the tokens. `resource` is the public URL of the MCP
    /// endpoint, and so their audience; it may have captures, as in [`ResourceMetadata::new`].
    /// Both are `https`, unless they are on loopback.
    pub fn new(issuer: impl Into<String>, resource: impl Into<String>) -> Self {
        Self {
            issuer: issuer.into(),
            resource: resource.into(),
            audiences: Vec::new(),
            scopes: Vec::new(),
            scope_prefix: String::new(),
            verifier: Arc::default(),
        }
    }

    /// Accepts this `aud` in place of the resource's URL, for a provider that ignores the `resource`
    /// parameter. Call it again to accept another.
    ///
    /// ```
    /// let oauth = sezzlee::OAuth::new("https://login.example.com", "https://api.example.com/mcp")
    ///     .audience("api://orders");
    /// ```
    pub fn audience(mut self, audience: impl Into<String>) -> Self {
        self.audiences.push(audience.into());
        self.verifier = Arc::default();
        self
    }

    /// Sets the scopes that a client should ask for at first, in place of those of the read-only
    /// tools. It demands nothing of a token; a tool's `scopes(..)` does.
    ///
    /// ```
    /// let oauth = sezzlee::OAuth::new("https://login.example.com", "https://api.example.com/mcp")
    ///     .scopes(["orders:read", "orders:write"]);
    /// ```
    pub fn scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.scopes = scopes.into_iter().map(Into::into).collect();
        self
    }

    /// For a provider, such as Entra ID, that is asked for `api://orders/read` and writes `read` in
    /// the token. Tools name the short form, and clients are told it behind this prefix.
    pub fn scope_prefix(mut self, prefix: impl Into<String>) -> Self {
        self.scope_prefix = prefix.into();
        self
    }

    /// The caller whose bearer token is in `headers`, or `None` if there is no valid one. It is for
    /// the app's REST routes, and for an [`authenticate`](ServerBuilder::authenticate) that does
    /// more than check the token.
    ///
    /// A resource with captures is no token's audience, so then set [`audience`](Self::audience).
    ///
    /// # Errors
    ///
    /// If the issuer's keys cannot be had, or a setting is malformed. Answer that with HTTP 503.
    ///
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
    /// let oauth = sezzlee::OAuth::new("https://login.example.com", "https://api.example.com/mcp");
    /// assert_eq!(oauth.caller(&axum::http::HeaderMap::new()).await?, None);
    /// # Ok(()) }
    /// ```
    pub async fn caller(&self, headers: &HeaderMap) -> Result<Option<Caller>, BoxError> {
        let verifier = self.verifier()?;
        verifier.caller(headers, |audience| is_same_url(audience, &self.resource)).await
    }

    fn verifier(&self) -> Result<&Arc<Verifier>, &str> {
        let make = || {
            self.check()?;
            Ok(Arc::new(Verifier::new(Issuer::new(&self.issuer)?, self.audiences.clone())))
        };
        self.verifier.get_or_init(make).as_ref().map_err(String::as_str)
    }

    fn check(&self) -> Result<(), String> {
        let (origin, _) = split_url(&self.resource);
        if !Url::parse(origin).is_ok_and(|origin| is_protected(&origin)) {
            return Err(format!(
                "the resource {:?} must be an `https` URL, or one on loopback",
                self.resource
            ));
        }
        if !is_quotable(&self.scope_prefix) {
            return Err(format!("{:?} cannot begin a scope", self.scope_prefix));
        }
        if self.audiences.iter().any(String::is_empty) {
            return Err("an audience is empty".into());
        }
        Ok(())
    }
}

impl std::fmt::Debug for OAuth {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("OAuth")
            .field("issuer", &self.issuer)
            .field("resource", &self.resource)
            .finish_non_exhaustive()
    }
}

impl ServerBuilder {
    /// Makes the agent endpoints an OAuth resource server. It takes the place of
    /// [`authenticate`](Self::authenticate) and [`resource_metadata`](Self::resource_metadata).
    ///
    /// The [`Caller`] has the token's `sub` as its id, and all its claims. See [`OAuth`] for an
    /// example. The app's REST routes are not guarded by this.
    pub fn oauth(mut self, oauth: OAuth) -> Self {
        if self.oauth.replace(oauth).is_some() {
            self.note("oauth", Err("it is given twice; a server trusts one issuer".into()));
        }
        self
    }

    /// Runs at build time, so that the order of the builder's calls does not matter.
    pub(crate) fn apply_oauth(&mut self) {
        let Some(oauth) = self.oauth.take() else { return };
        if self.access.authenticate.is_some() || self.resource_metadata.is_some() {
            let message = "it takes the place of `.authenticate(..)` and `.resource_metadata(..)`; to keep those, call `OAuth::caller` from your own function";
            return self.note("oauth", Err(message.into()));
        }
        #[cfg(feature = "a2a")]
        if self.a2a.as_ref().is_some_and(crate::A2a::takes_api_key) {
            let message = "it checks no API key, which `A2a::api_key_header` promises; write `.authenticate(..)`, and call `OAuth::caller` there";
            return self.note("oauth", Err(message.into()));
        }
        self.access.scope_prefix.clone_from(&oauth.scope_prefix);
        let metadata = ResourceMetadata::new(&oauth.resource, &oauth.issuer).scopes(&oauth.scopes);
        let verifier = metadata.check(&self.path).and_then(|()| Ok(oauth.verifier()?));
        match verifier {
            Ok(verifier) => {
                self.access.authenticate = Some(Authenticator::OAuth(Arc::clone(verifier)));
                self.resource_metadata = Some(metadata);
            }
            Err(mistake) => self.note("oauth", Err(mistake)),
        }
    }
}
