//! What makes a JWT an access token of our issuer (RFC 9068).

use std::sync::Arc;

use jsonwebtoken::{
    AlgorithmFamily, Header, Validation, decode, decode_header, errors::ErrorKind,
    get_current_timestamp,
};
use serde_json::{Map, Value};
use sezzlee_runtime::Caller;

use super::keys::{IssuerKey, KeySet};

/// How far the issuer's clock may be ahead of ours. Expiry gets no such grace.
const CLOCK_SKEW_SECONDS: u64 = 60;

type Claims = Map<String, Value>;

/// A token that has passed every check but that of its audience, which differs by endpoint.
pub(super) struct VerifiedToken {
    pub(super) caller: Caller,
    pub(super) audiences: Vec<String>,
    pub(super) key: Arc<IssuerKey>,
    expires: u64,
}

/// Why a token is refused. It goes to the log, and holds none of the token's text.
#[derive(Debug, thiserror::Error)]
pub(super) enum Flaw {
    #[error("no key of the issuer has signed it")]
    UnknownKey,
    #[error("{0}")]
    Invalid(&'static str),
}

const EXPIRED: Flaw = Flaw::Invalid("it has expired");

/// Refuses what no key could make good, so that it never causes a fetch.
pub(super) fn read_header(text: &str) -> Result<Header, Flaw> {
    let header = decode_header(text).map_err(|_| Flaw::Invalid("it is not a signed JWT"))?;
    if header.alg.family() == AlgorithmFamily::Hmac {
        return Err(Flaw::Invalid("it is signed with a shared secret"));
    }
    if !(header.typ.is_none() || has_type(&header, "jwt") || has_type(&header, "at+jwt")) {
        return Err(Flaw::Invalid("its `typ` is not that of an access token"));
    }
    Ok(header)
}

impl VerifiedToken {
    pub(super) fn verify(
        text: &str,
        header: &Header,
        keys: &KeySet,
        issuer: &str,
    ) -> Result<Self, Flaw> {
        let mut validation = Validation::new(header.alg);
        validation.set_required_spec_claims(&["exp"]);
        validation.validate_aud = false;
        validation.validate_nbf = true;
        validation.leeway = CLOCK_SKEW_SECONDS;
        for key in keys.candidates(header) {
            let error = match decode::<Claims>(text, &key.decoding, &validation) {
                Ok(token) => return Self::of_claims(token.claims, header, key, issuer),
                Err(error) => error,
            };
            return Err(match error.kind() {
                ErrorKind::InvalidSignature => continue,
                ErrorKind::ExpiredSignature => EXPIRED,
                ErrorKind::ImmatureSignature => Flaw::Invalid("it is not valid yet"),
                ErrorKind::MissingRequiredClaim(_) => Flaw::Invalid("it lacks `exp`"),
                _ => Flaw::Invalid("it is malformed"),
            });
        }
        Err(Flaw::UnknownKey)
    }

    fn of_claims(
        claims: Claims,
        header: &Header,
        key: &Arc<IssuerKey>,
        issuer: &str,
    ) -> Result<Self, Flaw> {
        if text_of(&claims, "iss") != Some(issuer) {
            return Err(Flaw::Invalid("it is of another issuer"));
        }
        let Some(subject) = text_of(&claims, "sub").filter(|subject| !subject.is_empty()) else {
            return Err(Flaw::Invalid("it lacks `sub`"));
        };
        if claims.contains_key("cnf") {
            return Err(Flaw::Invalid("it is bound to its client's key, so it is no bearer token"));
        }
        let mut audiences = audiences_of(&claims);
        if !says_it_is_for_access(header, &claims) {
            if has_marks_of_another_kind(&claims) {
                return Err(Flaw::Invalid("it is an ID token, or another that is not for access"));
            }
            // An ID token needs no mark. Its audience is a client's id, which at some providers
            // names the API too.
            if !describes_a_grant(&claims, &audiences) {
                audiences.retain(|audience| is_uri(audience));
            }
        }
        if audiences.is_empty() {
            return Err(Flaw::Invalid(
                "it lacks `aud`, or has only its client's id there and no scopes",
            ));
        }
        let expires = claims.get("exp").and_then(Value::as_f64).unwrap_or_default() as u64;

        let mut caller = Caller::new(subject);
        for (name, value) in claims {
            caller = caller.with_claim(name, value);
        }
        let token = Self { caller, audiences, key: Arc::clone(key), expires };
        if token.has_expired() { Err(EXPIRED) } else { Ok(token) }
    }

    pub(super) fn has_expired(&self) -> bool {
        get_current_timestamp() >= self.expires
    }
}

/// By the standard's header, or by the claim of Keycloak or of Cognito.
fn says_it_is_for_access(header: &Header, claims: &Claims) -> bool {
    has_type(header, "at+jwt")
        || text_of(claims, "typ") == Some("Bearer")
        || text_of(claims, "token_use") == Some("access")
}

/// `events` is the mark of a logout token.
fn has_marks_of_another_kind(claims: &Claims) -> bool {
    let marks = ["nonce", "at_hash", "c_hash", "s_hash", "events", "token_use"];
    marks.iter().any(|mark| claims.contains_key(*mark))
        || matches!(text_of(claims, "typ"), Some("ID" | "Refresh" | "Offline" | "Logout"))
}

/// Whether it has scopes, or was given to a client that is not itself the audience.
fn describes_a_grant(claims: &Claims, audiences: &[String]) -> bool {
    let mut clients =
        ["client_id", "azp", "appid", "cid"].into_iter().filter_map(|name| text_of(claims, name));
    claims.contains_key("scope")
        || claims.contains_key("scp")
        || clients.any(|client| audiences.iter().all(|audience| audience != client))
}

fn audiences_of(claims: &Claims) -> Vec<String> {
    // Cognito names only the client. An id that is no URI can match only an audience that was set.
    if !claims.contains_key("aud") && text_of(claims, "token_use") == Some("access") {
        let client = text_of(claims, "client_id").filter(|client| !is_uri(client));
        return client.map(str::to_owned).into_iter().collect();
    }
    let values = match claims.get("aud") {
        Some(Value::Array(values)) => values.as_slice(),
        value => value.map(std::slice::from_ref).unwrap_or_default(),
    };
    values.iter().filter_map(Value::as_str).map(str::to_owned).collect()
}

fn is_uri(audience: &str) -> bool {
    audience.contains(':')
}

fn text_of<'a>(claims: &'a Claims, name: &str) -> Option<&'a str> {
    claims.get(name)?.as_str()
}

/// `typ` is a media type, whose `application/` may be left out.
fn has_type(header: &Header, expected: &str) -> bool {
    let written = header.typ.as_deref().unwrap_or_default().to_ascii_lowercase();
    written.strip_prefix("application/").unwrap_or(&written) == expected
}
