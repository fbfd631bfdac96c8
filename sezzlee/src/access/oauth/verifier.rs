//! From a request's bearer token to its caller. A signature is checked once, not on each request.

use std::sync::Arc;

use axum::{
    BoxError,
    http::{HeaderMap, header::AUTHORIZATION},
};
use jsonwebtoken::crypto::{CryptoProvider, aws_lc};
use quick_cache::{Weighter, sync::Cache};
use sezzlee_runtime::Caller;
use tokio::time::Instant;

use super::{
    discovery::Issuer,
    renewal::KeyCache,
    token::{self, Flaw, VerifiedToken},
};

const MAX_TOKEN_BYTES: usize = 32 * 1024;
const USUAL_TOKEN_BYTES: usize = 1024;
/// Of the tokens' text. Their claims take a few times as much.
const CACHED_BYTES: usize = 8 * 1024 * 1024;

pub(crate) struct Verifier {
    keys: Arc<KeyCache>,
    /// If there are any, they stand in for the URL of each endpoint.
    audiences: Vec<String>,
    verified: Cache<Box<[u8]>, Arc<VerifiedToken>, ByLength>,
}

#[derive(Clone)]
struct ByLength;

impl Weighter<Box<[u8]>, Arc<VerifiedToken>> for ByLength {
    fn weight(&self, text: &Box<[u8]>, _: &Arc<VerifiedToken>) -> u64 {
        text.len() as u64
    }
}

impl Verifier {
    pub(super) fn new(issuer: Issuer, audiences: Vec<String>) -> Self {
        // jsonwebtoken panics if the app has turned on its other backend, and nobody has chosen.
        if CryptoProvider::try_get_default().is_none() {
            _ = aws_lc::DEFAULT_PROVIDER.install_default();
        }
        let tokens = CACHED_BYTES / USUAL_TOKEN_BYTES;
        let verified = Cache::with_weighter(tokens, CACHED_BYTES as u64, ByLength);
        Self { keys: KeyCache::new(issuer), audiences, verified }
    }

    /// Fails only if the issuer's keys cannot be had.
    pub(crate) async fn caller(
        &self,
        headers: &HeaderMap,
        is_this_resource: impl Fn(&str) -> bool,
    ) -> Result<Option<Caller>, BoxError> {
        let Some(text) = bearer_token(headers) else { return Ok(None) };
        let token = match self.remembered(text) {
            Some(token) => token,
            // Boxed, so that the future of every request need not have room for a fetch.
            None => match Box::pin(self.verify(text)).await? {
                Ok(token) => token,
                Err(flaw) => {
                    tracing::debug!(%flaw, "a token was refused");
                    return Ok(None);
                }
            },
        };
        let is_ours = |audience: &String| match self.audiences.as_slice() {
            [] => is_this_resource(audience),
            audiences => audiences.contains(audience),
        };
        if !token.audiences.iter().any(is_ours) {
            let audience = token.caller.claim("aud").map(tracing::field::display);
            tracing::debug!(audience, "a token was refused: it is not for access to this resource");
            return Ok(None);
        }
        Ok(Some(token.caller.clone()))
    }

    fn remembered(&self, text: &[u8]) -> Option<Arc<VerifiedToken>> {
        let token = self.verified.get(text)?;
        let has_its_key = self.keys.with_trusted(|keys| keys.contains(&token.key))?;
        if token.has_expired() || !has_its_key {
            self.verified.remove(text);
            return None;
        }
        Some(token)
    }

    /// The outer error is the issuer's, and the inner one the token's.
    async fn verify(&self, bytes: &[u8]) -> Result<Result<Arc<VerifiedToken>, Flaw>, String> {
        let text = str::from_utf8(bytes).unwrap_or_default();
        let header = match token::read_header(text) {
            Ok(header) => header,
            Err(flaw) => return Ok(Err(flaw)),
        };
        let (arrived, issuer) = (Instant::now(), &self.keys.issuer.name);
        let keys = self.keys.current().await?;
        let mut verdict = VerifiedToken::verify(text, &header, &keys, issuer);
        if matches!(verdict, Err(Flaw::UnknownKey)) && keys.fetched <= arrived {
            let newer = self.keys.search(&keys).await?;
            if !Arc::ptr_eq(&newer, &keys) {
                verdict = VerifiedToken::verify(text, &header, &newer, issuer);
            }
        }
        let verdict = verdict.map(Arc::new);
        if let Ok(token) = &verdict {
            self.verified.insert(bytes.into(), Arc::clone(token));
        }
        Ok(verdict)
    }
}

/// With two such headers, the app's own layers might read the one that was not checked.
fn bearer_token(headers: &HeaderMap) -> Option<&[u8]> {
    let mut values = headers.get_all(AUTHORIZATION).iter();
    let (Some(value), None) = (values.next(), values.next()) else { return None };
    let (scheme, token) = value.as_bytes().split_at_checked("Bearer ".len())?;
    let is_readable = scheme.eq_ignore_ascii_case(b"Bearer ") && token.len() <= MAX_TOKEN_BYTES;
    is_readable.then(|| token.trim_ascii())
}
