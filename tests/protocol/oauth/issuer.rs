//! An issuer on loopback that serves what a test tells it to, and keys that sign any token.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::{Duration, SystemTime},
};

use aws_lc_rs::{
    rand::SystemRandom,
    rsa::{self, KeySize},
    signature::{self, ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, Ed25519KeyPair, KeyPair},
};
use axum::{
    http::{StatusCode, Uri},
    response::{IntoResponse, Redirect},
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde_json::{Value, json};
use sezzlee::OAuth;

use super::RESOURCE;
use crate::{access::shop::Shop, wire::*};

pub const OAUTH_METADATA: &str = "/.well-known/oauth-authorization-server";

pub fn base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

pub fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs()
}

/// Moves the clock by which keys age. That of the tokens' expiry is the system's.
pub async fn skip(seconds: u64) {
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(seconds)).await;
    tokio::time::resume();
}

pub fn jwt(header: &Value, claims: &Value, sign: impl Fn(&[u8]) -> Vec<u8>) -> String {
    let signed = format!("{}.{}", base64(header.to_string()), base64(claims.to_string()));
    format!("{signed}.{}", base64(sign(signed.as_bytes())))
}

/// `base` with the members of `changes`, where a null takes one out.
pub fn changed(mut base: Value, changes: Value) -> Value {
    let members = base.as_object_mut().unwrap();
    members.extend(changes.as_object().unwrap().clone());
    members.retain(|_, value| !value.is_null());
    base
}

type Sign = dyn Fn(&[u8]) -> Vec<u8>;

pub struct Key {
    pub jwk: Value,
    pub header: Value,
    pub sign: Box<Sign>,
}

impl Key {
    pub fn p256(id: &str) -> Self {
        let pair = EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING).unwrap();
        let (x, y) = pair.public_key().as_ref()[1..].split_at(32);
        let jwk = json!({ "kty": "EC", "crv": "P-256", "x": base64(x), "y": base64(y) });
        Self::new(id, "ES256", jwk, move |text| {
            pair.sign(&SystemRandom::new(), text).unwrap().as_ref().to_vec()
        })
    }

    pub fn ed25519(id: &str) -> Self {
        let pair = Ed25519KeyPair::generate().unwrap();
        let jwk = json!({ "kty": "OKP", "crv": "Ed25519", "x": base64(pair.public_key()) });
        Self::new(id, "EdDSA", jwk, move |text| pair.sign(text).as_ref().to_vec())
    }

    pub fn rsa(id: &str) -> Self {
        let pair = rsa::KeyPair::generate(KeySize::Rsa2048).unwrap();
        let modulus = base64(pair.public_key().modulus().big_endian_without_leading_zero());
        Self::new(id, "RS256", json!({ "kty": "RSA", "n": modulus, "e": "AQAB" }), move |text| {
            let mut signed = vec![0; pair.public_modulus_len()];
            pair.sign(&signature::RSA_PKCS1_SHA256, &SystemRandom::new(), text, &mut signed)
                .unwrap();
            signed
        })
    }

    fn new(
        id: &str,
        algorithm: &str,
        jwk: Value,
        sign: impl Fn(&[u8]) -> Vec<u8> + 'static,
    ) -> Self {
        Self {
            jwk: changed(jwk, json!({ "kid": id })),
            header: json!({ "alg": algorithm, "kid": id, "typ": "JWT" }),
            sign: Box::new(sign),
        }
    }
}

#[derive(Clone)]
pub enum Page {
    Json(Value),
    Redirect(String),
    Down,
    Silent,
}

pub struct Issuer {
    pub url: String,
    /// The key that it has from the start.
    pub key: Key,
    pages: Arc<Mutex<HashMap<String, Page>>>,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Issuer {
    pub async fn start() -> Self {
        crate::log::capture();
        let listener = listener().await;
        let issuer = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            key: Key::p256("first"),
            pages: Arc::default(),
            requests: Arc::default(),
        };
        let (pages, requests) = (Arc::clone(&issuer.pages), Arc::clone(&issuer.requests));
        let answer = async move |uri: Uri| {
            requests.lock().unwrap().push(uri.path().to_owned());
            let page = pages.lock().unwrap().get(uri.path()).cloned();
            match page {
                Some(Page::Json(document)) => document.to_string().into_response(),
                Some(Page::Redirect(target)) => Redirect::temporary(&target).into_response(),
                Some(Page::Down) => StatusCode::BAD_GATEWAY.into_response(),
                Some(Page::Silent) => std::future::pending().await,
                None => StatusCode::NOT_FOUND.into_response(),
            }
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
        issuer.describe(OAUTH_METADATA, &issuer.url);
        issuer.publish(&[&issuer.key.jwk]);
        issuer
    }

    pub fn set(&self, path: &str, page: Page) {
        self.pages.lock().unwrap().insert(path.to_owned(), page);
    }

    /// Serves at `path` the metadata of an issuer with this name.
    pub fn describe(&self, path: &str, name: &str) {
        let metadata = json!({ "issuer": name, "jwks_uri": format!("{}/keys", self.url) });
        self.set(path, Page::Json(metadata));
    }

    pub fn publish(&self, keys: &[&Value]) {
        self.set("/keys", Page::Json(json!({ "keys": keys })));
    }

    /// How often its keys have been asked for.
    pub fn fetches(&self) -> usize {
        self.requests.lock().unwrap().iter().filter(|path| *path == "/keys").count()
    }

    pub fn oauth(&self) -> OAuth {
        OAuth::new(&self.url, RESOURCE)
    }

    pub async fn shop(&self) -> Site {
        serve(Shop::default().builder().oauth(self.oauth())).await
    }

    /// Claims that are valid, but for `changes`.
    pub fn claims(&self, changes: Value) -> Value {
        let valid = json!({ "iss": self.url, "aud": RESOURCE, "sub": "ada", "exp": now() + 600 });
        changed(valid, changes)
    }

    pub fn token(&self, changes: Value) -> String {
        jwt(&self.key.header, &self.claims(changes), &self.key.sign)
    }

    pub fn token_by(&self, key: &Key) -> String {
        jwt(&key.header, &self.claims(json!({})), &key.sign)
    }
}

/// The HTTP status of a call with this token.
pub async fn status(site: &Site, token: &str) -> u16 {
    site.call("who", json!({})).bearer_auth(token).answer().await.status
}
