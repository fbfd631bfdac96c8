//! Verifying access tokens.

use axum::http::{HeaderMap, header::AUTHORIZATION};
use jsonwebtoken::{DecodingKey, Validation, decode, decode_header, jwk::JwkSet};
use serde::Deserialize;
use sezzlee::Caller;

pub struct Verifier {
    pub issuer: String,
    pub audience: String,
    pub keys: JwkSet,
}

#[derive(Deserialize)]
struct Claims {
    sub: String,
    #[serde(default)]
    scope: String,
}

impl Verifier {
    /// The caller, if the request has a token that our issuer made for us and that is valid now.
    pub fn caller(&self, headers: &HeaderMap) -> Option<Caller> {
        let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
        let header = decode_header(token).ok().filter(|_| scheme.eq_ignore_ascii_case("bearer"))?;
        let key = DecodingKey::from_jwk(self.keys.find(&header.kid?)?).ok()?;

        // The key decides the kind of algorithm; the token's own word on that is not trusted.
        let mut validation = Validation::new_for_family(key.family());
        validation.set_issuer(&[&self.issuer]);
        validation.set_audience(&[&self.audience]);
        // Otherwise a claim is checked only where the token has it.
        validation.set_required_spec_claims(&["iss", "aud", "exp", "sub"]);
        validation.validate_nbf = true;

        let claims = decode::<Claims>(token, &key, &validation).ok()?.claims;
        Some(Caller::new(claims.sub).with_claim("scope", claims.scope))
    }
}

pub fn has_scope(caller: &Caller, scope: &str) -> bool {
    let granted = caller.claim("scope").and_then(|granted| granted.as_str());
    granted.is_some_and(|granted| granted.split(' ').any(|granted| granted == scope))
}
