//! Which tokens `OAuth` takes.

use std::time::Duration;

use aws_lc_rs::hmac;
use axum::{
    body::{Body, to_bytes},
    http::{HeaderMap, Request, header::AUTHORIZATION},
};
use serde_json::json;
use sezzlee::{Caller, DiagnosticCode, OAuth};
use tokio::time::{Instant, timeout};
use tower::ServiceExt;

use super::{RESOURCE, issuer::*, metadata, pointer};
use crate::{
    a2a_client::{agent, send},
    access::shop::{Shop, call_at},
    wire::*,
};

#[tokio::test]
async fn a_valid_token_gives_a_caller_with_its_claims_and_scopes() {
    let issuer = Issuer::start().await;
    let site = issuer.shop().await;
    let refusal = site.list().answer().await;
    let expected = format!(r#"Bearer realm="agents", scope="books read", {}"#, pointer("/mcp"));
    assert_eq!((refusal.status, refusal.header("www-authenticate")), (401, Some(&*expected)));

    let token = issuer.token(json!({ "tenant": "acme", "scp": ["books"] }));
    let call = |name| site.call(name, json!({})).bearer_auth(&token).answer();
    assert_eq!(call("who").await.text_as_json(), json!(["ada", "acme"]));
    assert_eq!((call("invoices").await.status, call("orders").await.status), (200, 403));
    let narrowed = call_at(&site, "/mcp?tags=billing", "invoices", json!({}));
    assert_eq!(narrowed.bearer_auth(&token).answer().await.text(), "invoices");
    assert_eq!(issuer.fetches(), 1);
}

#[tokio::test]
async fn a_token_with_one_bad_claim_gets_401_even_where_anyone_may_enter() {
    let issuer = Issuer::start().await;
    let site = serve(Shop::default().builder().oauth(issuer.oauth()).allow_anonymous()).await;
    for flaw in [
        json!({ "exp": now() - 1 }),
        json!({ "exp": null }),
        json!({ "exp": "never" }),
        json!({ "nbf": now() + 300 }),
        json!({ "iss": format!("{}/", issuer.url) }),
        json!({ "iss": [issuer.url] }),
        json!({ "iss": null }),
        json!({ "aud": "https://shop.example" }),
        json!({ "aud": "https://shop.example/mcp/other" }),
        json!({ "aud": ["https://shop.example/MCP", "https://other.example/mcp"] }),
        json!({ "aud": [] }),
        json!({ "aud": null }),
        json!({ "sub": "" }),
        json!({ "sub": null }),
        json!({ "cnf": { "jkt": "thumbprint" } }),
    ] {
        let answer = site.list().bearer_auth(issuer.token(flaw.clone())).answer().await;
        assert_eq!(answer.status, 401, "{flaw}");
        assert!(answer.header("www-authenticate").unwrap().contains(r#"error="invalid_token""#));
    }
    for harmless in [
        json!({ "aud": ["other", "HTTPS://Shop.example/mcp/"] }),
        json!({ "nbf": now() + 20 }),
        json!({ "nonce": "n", "typ": "Bearer" }),
    ] {
        assert_eq!(status(&site, &issuer.token(harmless.clone())).await, 200, "{harmless}");
    }
}

#[tokio::test]
async fn only_a_signature_by_a_published_key_in_its_own_algorithm_counts() {
    let issuer = Issuer::start().await;
    let (rsa, edwards, for_pss, for_encryption) =
        (Key::rsa("rsa"), Key::ed25519("ed"), Key::rsa("pss"), Key::p256("enc"));
    issuer.publish(&[
        &json!({ "kty": "unheard-of", "kid": 7 }),
        &json!({ "kty": "oct", "kid": "secret", "k": base64("published") }),
        &changed(for_pss.jwk.clone(), json!({ "alg": "PS256" })),
        &changed(for_encryption.jwk.clone(), json!({ "use": "enc" })),
        &rsa.jwk,
        &edwards.jwk,
    ]);
    let site = issuer.shop().await;
    let claims = issuer.claims(json!({}));
    let without_id = jwt(&json!({ "alg": "RS256" }), &claims, &rsa.sign);
    for token in [issuer.token_by(&rsa), issuer.token_by(&edwards), without_id] {
        assert_eq!(status(&site, &token).await, 200);
    }

    let with_secret = |id: &str, secret: &[u8]| {
        let key = hmac::Key::new(hmac::HMAC_SHA256, secret);
        let sign = |text: &[u8]| hmac::sign(&key, text).as_ref().to_vec();
        jwt(&json!({ "alg": "HS256", "kid": id }), &claims, sign)
    };
    let stranger = Key::ed25519("ed");
    let bringing_its_key = changed(stranger.header.clone(), json!({ "jwk": stranger.jwk }));
    let critical = changed(rsa.header.clone(), json!({ "crit": ["x"], "x": 1 }));
    for (flaw, token) in [
        ("unsigned", jwt(&json!({ "alg": "none", "kid": "rsa" }), &claims, |_| Vec::new())),
        ("an empty signature", jwt(&rsa.header, &claims, |_| Vec::new())),
        ("the public key as a secret", with_secret("rsa", rsa.jwk.to_string().as_bytes())),
        ("its modulus as a secret", with_secret("rsa", rsa.jwk["n"].as_str().unwrap().as_bytes())),
        ("a published secret", with_secret("secret", b"published")),
        ("a stranger's key", jwt(&bringing_its_key, &claims, &stranger.sign)),
        ("another algorithm than the key's", issuer.token_by(&for_pss)),
        ("a key for encryption", issuer.token_by(&for_encryption)),
        ("an extension that must be understood", jwt(&critical, &claims, &rsa.sign)),
        ("no JWT", "opaque".to_owned()),
    ] {
        assert_eq!(status(&site, &token).await, 401, "{flaw}");
    }
}

#[tokio::test]
async fn an_id_token_is_no_access_token_even_with_the_right_audience() {
    let issuer = Issuer::start().await;
    let site = serve(Shop::default().builder().oauth(issuer.oauth().audience("app-id"))).await;
    for (header, claims, expected) in [
        (json!({}), json!({ "scp": "read" }), 200),
        (json!({}), json!({ "azp": "agent" }), 200),
        (json!({ "typ": "application/AT+JWT" }), json!({}), 200),
        (json!({}), json!({}), 401),
        (json!({}), json!({ "azp": "app-id" }), 401),
        (json!({}), json!({ "scp": "read", "nonce": "n" }), 401),
        (json!({}), json!({ "scp": "read", "at_hash": "h" }), 401),
        (json!({}), json!({ "scp": "read", "token_use": "id" }), 401),
        (json!({}), json!({ "scp": "read", "typ": "Refresh" }), 401),
        (json!({ "typ": "logout+jwt" }), json!({ "scp": "read" }), 401),
        (json!({}), json!({ "aud": null, "token_use": "access", "client_id": "app-id" }), 200),
        (json!({}), json!({ "aud": null, "token_use": "access", "client_id": "other" }), 401),
        (json!({}), json!({ "aud": "other", "token_use": "access", "client_id": "app-id" }), 401),
        (json!({}), json!({ "aud": null, "scp": "read", "client_id": "app-id" }), 401),
        // A set audience takes the place of the resource's URL.
        (json!({}), json!({ "scp": "read", "aud": RESOURCE }), 401),
    ] {
        let all_claims = changed(issuer.claims(json!({ "aud": "app-id" })), claims.clone());
        let token = jwt(&changed(issuer.key.header.clone(), header), &all_claims, &issuer.key.sign);
        assert_eq!(status(&site, &token).await, expected, "{claims}");
    }
}

#[tokio::test]
async fn a_token_that_has_passed_is_refused_once_it_expires() {
    let issuer = Issuer::start().await;
    let site = issuer.shop().await;
    assert_eq!(status(&site, &issuer.token(json!({}))).await, 200);
    let expiry = now() + 3;
    let token = issuer.token(json!({ "exp": expiry }));
    assert_eq!(status(&site, &token).await, 200);
    while now() < expiry {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    assert_eq!(status(&site, &token).await, 401);
}

#[tokio::test]
async fn a_token_counts_only_as_the_one_bearer_credential() {
    let issuer = Issuer::start().await;
    let (site, token) = (issuer.shop().await, issuer.token(json!({})));
    for (request, expected) in [
        (site.list().header(AUTHORIZATION, format!("bearer  {token}")), 200),
        (site.list().header(AUTHORIZATION, format!("DPoP {token}")), 401),
        (site.list().bearer_auth(&token).bearer_auth("another"), 401),
        (call_at(&site, &format!("/mcp?access_token={token}"), "who", json!({})), 401),
    ] {
        assert_eq!(request.answer().await.status, expected);
    }
    assert!(!crate::log::take().contains(&token));
}

#[tokio::test]
async fn one_tenants_token_opens_no_other_endpoint_even_after_it_has_passed() {
    let issuer = Issuer::start().await;
    let oauth = OAuth::new(&issuer.url, "https://shop.example/t/a/mcp");
    let builder = Shop::default().builder().oauth(oauth).path("/t/{tenant}/mcp");
    let site = serve(builder.a2a(agent())).await;
    let token = issuer.token(json!({ "aud": "https://shop.example/t/a/mcp" }));
    for (request, expected) in [
        (call_at(&site, "/t/a/mcp", "who", json!({})), 200),
        (call_at(&site, "/t/b/mcp", "who", json!({})), 401),
        (send(&site, "who", json!({})), 401),
    ] {
        assert_eq!(request.bearer_auth(&token).answer().await.status, expected);
    }
}

#[tokio::test]
async fn a2a_takes_a_token_for_its_own_url_or_for_the_resource() {
    let issuer = Issuer::start().await;
    let site = serve(Shop::default().builder().oauth(issuer.oauth()).a2a(agent())).await;
    let own = issuer.token(json!({ "aud": "https://shop.example/a2a" }));
    for token in [&own, &issuer.token(json!({}))] {
        let answer = send(&site, "who", json!({})).bearer_auth(token).answer().await;
        assert_eq!(answer.result()["message"]["parts"][0]["data"][0], "ada");
    }
    assert_eq!(status(&site, &own).await, 401);
}

#[tokio::test]
async fn the_app_can_check_a_token_itself_with_the_servers_keys() {
    let issuer = Issuer::start().await;
    let oauth = issuer.oauth();
    let site = serve(Shop::default().builder().oauth(oauth.clone())).await;
    assert_eq!(status(&site, &issuer.token(json!({}))).await, 200);
    let caller_with = async |claims| {
        let bearer = format!("Bearer {}", issuer.token(claims)).parse().unwrap();
        oauth.caller(&HeaderMap::from_iter([(AUTHORIZATION, bearer)])).await.unwrap()
    };
    let expiry = now() + 300;
    let caller = caller_with(json!({ "sub": "bob", "exp": expiry })).await.unwrap();
    assert_eq!((caller.id(), caller.claim("exp")), ("bob", Some(&json!(expiry))));
    assert!(caller_with(json!({ "aud": "x:y" })).await.is_none());
    assert_eq!(issuer.fetches(), 1);
}

#[tokio::test]
async fn an_unsafe_or_ambiguous_setting_fails_the_build() {
    let with = |oauth| Shop::default().builder().oauth(oauth);
    let good = || OAuth::new("http://localhost:1", RESOURCE);
    for (builder, cause) in [
        (with(OAuth::new("http://login.example", RESOURCE)), "must be an `https` URL"),
        (
            with(OAuth::new("http://localhost:1", "http://shop.example/mcp")),
            "must be an `https` URL",
        ),
        (with(OAuth::new("login.example", RESOURCE)), "not an absolute URL"),
        (with(good().scopes(["a b"])), "not one scope"),
        (with(good().audience("")), "is empty"),
        (with(good().scope_prefix("a b")), "cannot begin a scope"),
        (with(good()).a2a(agent().api_key_header("x-key")), "checks no API key"),
        (with(good()).oauth(good()), "given twice"),
        (with(good()).authenticate(async |_| Ok(None)), "takes the place"),
        (with(good()).resource_metadata(metadata(RESOURCE)), "takes the place"),
    ] {
        let error = builder.build().await.unwrap_err();
        let [mistake] = error.diagnostics() else { panic!("{error}") };
        assert_eq!((mistake.code(), mistake.subject()), (DiagnosticCode::InvalidSetting, "oauth"));
        assert!(mistake.message().contains(cause), "{mistake}");
    }
}

#[tokio::test]
async fn a_client_is_told_each_scope_as_the_issuer_must_be_asked_for_it() {
    let issuer = Issuer::start().await;
    let site =
        serve(Shop::default().builder().oauth(issuer.oauth().scope_prefix("api://s/"))).await;
    let asks_for = async |request: reqwest::RequestBuilder, scopes: &str| {
        let answer = request.answer().await;
        let challenge = answer.header("www-authenticate").unwrap();
        assert!(challenge.contains(&format!(r#"scope="{scopes}""#)), "{challenge}");
    };
    asks_for(site.list(), "api://s/books api://s/read").await;
    let call =
        |name| site.call(name, json!({})).bearer_auth(issuer.token(json!({ "scp": "books" })));
    asks_for(call("orders"), "api://s/books api://s/read").await;
    assert_eq!(call("invoices").answer().await.text(), "invoices");
}

#[tokio::test(start_paused = true)]
async fn a_stream_of_notices_ends_with_its_token() {
    const LIFETIME: u64 = 600;
    let builder = Shop::default()
        .builder()
        .authenticate(async |_| Ok(Some(Caller::new("ada").with_claim("exp", now() + LIFETIME))));
    // No socket is used, because a paused clock jumps ahead while one is awaited.
    let (site, _listener) = Site::new(builder).await;
    for revision in BOTH {
        let request = Request::try_from(site.listen(revision).build().unwrap()).unwrap();
        let began = Instant::now();
        let stream = soon(site.server.clone().oneshot(request.map(Body::new))).await.unwrap();
        assert_eq!(stream.headers()["content-type"], "text/event-stream");
        let to_its_end = to_bytes(stream.into_body(), usize::MAX);
        timeout(Duration::from_secs(2 * LIFETIME), to_its_end).await.unwrap().unwrap();
        // `exp` is on the system's clock, which goes on while tokio's is paused.
        let lasted = began.elapsed().as_secs();
        assert!((LIFETIME - 30..=LIFETIME).contains(&lasted), "{revision}: {lasted} s");
    }
}
