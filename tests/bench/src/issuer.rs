//! An OAuth issuer on loopback, with one token.

use std::{net::TcpListener, sync::LazyLock, time::SystemTime};

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use axum::{Json, Router, routing::get};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use serde_json::json;
use sezzlee::BoxError;

pub const RESOURCE: &str = "https://shop.example/mcp";

/// The variable in which a server finds [`Issuer::url`].
pub const ISSUER_URL: &str = "BENCH_ISSUER_URL";

pub static ISSUER: LazyLock<Issuer> = LazyLock::new(|| Issuer::start().expect("an issuer"));

pub struct Issuer {
    pub url: String,
    pub token: String,
}

impl Issuer {
    /// It runs on a thread of its own, since a server may ask it while this one waits for that.
    fn start() -> Result<Self, BoxError> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        listener.set_nonblocking(true)?;
        let (url, pair) =
            (format!("http://{}", listener.local_addr()?), Ed25519KeyPair::generate()?);

        let metadata = json!({ "issuer": url, "jwks_uri": format!("{url}/keys") });
        let key = BASE64.encode(pair.public_key());
        let keys = json!({ "keys": [{ "kty": "OKP", "crv": "Ed25519", "kid": "1", "x": key }] });
        let router = Router::new()
            .route("/.well-known/oauth-authorization-server", get(Json(metadata)))
            .route("/keys", get(Json(keys)));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let serving =
            async { axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await };
        std::thread::spawn(move || runtime.block_on(serving));

        // With its groups, the token is about as long as one that is signed with RSA.
        let groups: Vec<_> = (0..20).map(|index| format!("shop-region-{index}")).collect();
        let expiry = SystemTime::UNIX_EPOCH.elapsed()?.as_secs() + 3600;
        let claims = json!({ "iss": url, "aud": RESOURCE, "sub": "clerk", "exp": expiry, "scope": "orders:write", "groups": groups });
        let header = json!({ "alg": "EdDSA", "kid": "1", "typ": "at+jwt" });
        let signed = [header, claims].map(|part| BASE64.encode(part.to_string())).join(".");
        let token = format!("{signed}.{}", BASE64.encode(pair.sign(signed.as_bytes())));
        Ok(Self { url, token })
    }
}
