//! The public keys with which an issuer signs.

use std::sync::Arc;

use jsonwebtoken::{
    Algorithm, AlgorithmFamily, DecodingKey, Header,
    jwk::{AlgorithmParameters, EllipticCurve, Jwk, KeyOperations, PublicKeyUse},
};
use serde_json::Value;
use tokio::time::Instant;

/// A token that names no key is tried against each.
const MAX_KEYS: usize = 100;

pub(super) struct IssuerKey {
    jwk: Jwk,
    pub(super) decoding: DecodingKey,
    /// The key decides these. A token's own word on its algorithm is not trusted.
    algorithms: Vec<Algorithm>,
}

/// What one fetch found.
pub(super) struct KeySet {
    keys: Vec<Arc<IssuerKey>>,
    pub(super) fetched: Instant,
}

impl IssuerKey {
    /// `None` for a key that is not for signatures, is a shared secret, or is of an unknown kind.
    fn read(jwk: Value) -> Option<Self> {
        let jwk: Jwk = serde_json::from_value(jwk).ok()?;
        let (usage, operations) = (&jwk.common.public_key_use, &jwk.common.key_operations);
        if usage.as_ref().is_some_and(|usage| *usage != PublicKeyUse::Signature)
            || operations.as_ref().is_some_and(|all| !all.contains(&KeyOperations::Verify))
        {
            return None;
        }
        let mut algorithms = match &jwk.algorithm {
            AlgorithmParameters::RSA(_) => AlgorithmFamily::Rsa.algorithms().to_vec(),
            AlgorithmParameters::EllipticCurve(key) => match key.curve {
                EllipticCurve::P256 => vec![Algorithm::ES256],
                EllipticCurve::P384 => vec![Algorithm::ES384],
                _ => return None,
            },
            AlgorithmParameters::OctetKeyPair(key) if key.curve == EllipticCurve::Ed25519 => {
                vec![Algorithm::EdDSA]
            }
            _ => return None,
        };
        if let Some(stated) = jwk.common.key_algorithm {
            let stated = Algorithm::try_from(stated).ok()?;
            algorithms.retain(|algorithm| *algorithm == stated);
        }
        Some(Self { decoding: DecodingKey::from_jwk(&jwk).ok()?, jwk, algorithms })
    }
}

impl KeySet {
    /// A key that `previous` has too keeps its identity, and so its tokens stay verified.
    pub(super) fn read(jwks: Vec<Value>, previous: Option<&Self>) -> Self {
        let known = previous.map_or(&[][..], |previous| &previous.keys);
        let shared = |key: IssuerKey| match known.iter().find(|known| known.jwk == key.jwk) {
            Some(known) => Arc::clone(known),
            None => Arc::new(key),
        };
        let keys =
            jwks.into_iter().filter_map(IssuerKey::read).take(MAX_KEYS).map(shared).collect();
        Self { keys, fetched: Instant::now() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    pub(super) fn contains(&self, key: &Arc<IssuerKey>) -> bool {
        self.keys.iter().any(|own| Arc::ptr_eq(own, key))
    }

    /// The keys that may have signed a token with this header.
    pub(super) fn candidates(&self, header: &Header) -> impl Iterator<Item = &Arc<IssuerKey>> {
        self.keys.iter().filter(|key| {
            let is_named = header.kid.is_none() || header.kid == key.jwk.common.key_id;
            is_named && key.algorithms.contains(&header.alg)
        })
    }
}
