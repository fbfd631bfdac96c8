//! How `OAuth` finds an issuer's keys, follows their rotation, and bears an outage.

use futures_util::future::join_all;
use serde_json::json;
use sezzlee::OAuth;
use tokio::time::Instant;

use super::{RESOURCE, issuer::*};
use crate::{access::shop::Shop, log, wire::*};

const MINUTE: u64 = 60;
const PAUSE_AFTER_FAILURE: u64 = 1;
const PAUSE_BETWEEN_SEARCHES: u64 = 5;

/// How many fetches fit in the time since `start`, if they are `pause` seconds apart.
fn most_fetches(start: Instant, pause: u64) -> usize {
    1 + usize::try_from(start.elapsed().as_secs() / pause).unwrap()
}

#[tokio::test]
async fn the_metadata_is_found_at_each_standard_location() {
    for (issuer_path, location) in [
        ("", "/.well-known/openid-configuration"),
        ("/", "/.well-known/openid-configuration"),
        ("/realm", "/.well-known/oauth-authorization-server/realm"),
        ("/realm", "/.well-known/openid-configuration/realm"),
        ("/realm/", "/realm/.well-known/openid-configuration"),
    ] {
        let issuer = Issuer::start().await;
        let name = format!("{}{issuer_path}", issuer.url);
        issuer.set(OAUTH_METADATA, Page::Json(json!("some other page")));
        issuer.describe(location, &name);
        let site = serve(Shop::default().builder().oauth(OAuth::new(&name, RESOURCE))).await;
        assert_eq!(status(&site, &issuer.token(json!({ "iss": name }))).await, 200, "{location}");
    }
}

#[tokio::test]
async fn documents_that_cannot_be_trusted_give_503_and_the_log_says_why() {
    let issuer = Issuer::start().await;
    let metadata = |name: &str, keys: &str| Page::Json(json!({ "issuer": name, "jwks_uri": keys }));
    let huge = json!({ "keys": [issuer.key.jwk], "padding": "x".repeat(600_000) });
    // It would reach this issuer, but is not a loopback address as written.
    let plain_http = format!("{}/keys", issuer.url.replace("127.0.0.1", "[::ffff:127.0.0.1]"));
    for (path, page, cause) in [
        (
            OAUTH_METADATA,
            metadata("https://other.example", &format!("{}/keys", issuer.url)),
            "names the issuer",
        ),
        (OAUTH_METADATA, metadata(&issuer.url, &plain_http), "is not `https`"),
        ("/keys", Page::Redirect(plain_http.clone()), "is not `https`"),
        ("/keys", Page::Redirect("/keys".into()), "too many redirects"),
        ("/keys", Page::Json(huge), "larger than"),
        ("/keys", Page::Json(json!({})), "missing field"),
    ] {
        issuer.describe(OAUTH_METADATA, &issuer.url);
        issuer.set(path, page);
        assert_eq!(status(&issuer.shop().await, &issuer.token(json!({}))).await, 503, "{cause}");
        assert!(log::take().contains(cause), "{cause}");
    }
}

#[tokio::test]
async fn with_the_issuer_down_the_app_starts_and_answers_503_until_it_is_back() {
    let issuer = Issuer::start().await;
    issuer.set("/keys", Page::Down);
    let start = Instant::now();
    let site = serve(Shop::default().builder().oauth(issuer.oauth()).allow_anonymous()).await;
    let token = issuer.token(json!({}));
    assert_eq!(join_all((0..20).map(|_| status(&site, &token))).await, [503; 20]);
    let fetches = issuer.fetches();
    assert!(fetches <= most_fetches(start, PAUSE_AFTER_FAILURE), "{fetches}");
    assert_eq!(site.get("/invoices").answer().await.body, "invoices");

    issuer.publish(&[&issuer.key.jwk]);
    skip(PAUSE_AFTER_FAILURE).await;
    assert_eq!(status(&site, &token).await, 200);
}

#[tokio::test]
async fn an_issuer_that_never_answers_gives_503() {
    let issuer = Issuer::start().await;
    issuer.set("/keys", Page::Silent);
    let (site, token) = (issuer.shop().await, issuer.token(json!({})));
    let pass_the_deadline = async {
        while issuer.fetches() == 0 {
            tokio::task::yield_now().await;
        }
        skip(5).await;
    };
    assert_eq!(tokio::join!(status(&site, &token), soon(pass_the_deadline)).0, 503);
}

#[tokio::test]
async fn a_new_key_is_taken_at_once_and_the_one_that_it_replaces_is_dropped() {
    for id in ["second", "first"] {
        let issuer = Issuer::start().await;
        let (site, old) = (issuer.shop().await, issuer.token(json!({})));
        assert_eq!(join_all((0..20).map(|_| status(&site, &old))).await, [200; 20]);
        assert_eq!(issuer.fetches(), 1);

        let key = Key::p256(id);
        issuer.publish(&[&key.jwk]);
        let new = issuer.token_by(&key);
        assert_eq!(join_all((0..20).map(|_| status(&site, &new))).await, [200; 20]);
        assert_eq!(issuer.fetches(), 2);
        assert_eq!(status(&site, &old).await, 401);
    }
}

#[tokio::test]
async fn made_up_keys_cause_few_fetches_and_delay_a_rotation_by_seconds() {
    let issuer = Issuer::start().await;
    let site = issuer.shop().await;
    let start = Instant::now();
    for number in 0..30 {
        assert_eq!(status(&site, &issuer.token_by(&Key::p256(&number.to_string()))).await, 401);
    }
    // The first fetch fills the cache, and is no search.
    let searches = issuer.fetches() - 1;
    assert!(searches <= most_fetches(start, PAUSE_BETWEEN_SEARCHES), "{searches}");
    let key = Key::p256("second");
    issuer.publish(&[&key.jwk]);
    skip(PAUSE_BETWEEN_SEARCHES).await;
    assert_eq!(status(&site, &issuer.token_by(&key)).await, 200);
}

#[tokio::test]
async fn a_withdrawn_key_ends_its_remembered_tokens_within_five_minutes() {
    let issuer = Issuer::start().await;
    let (site, token) = (issuer.shop().await, issuer.token(json!({})));
    assert_eq!(status(&site, &token).await, 200);
    issuer.publish(&[]);
    skip(5 * MINUTE).await;
    assert_eq!(status(&site, &token).await, 401);
}

#[tokio::test]
async fn keys_are_renewed_before_a_request_has_to_wait_for_them() {
    let issuer = Issuer::start().await;
    let (site, token) = (issuer.shop().await, issuer.token(json!({})));
    assert_eq!(status(&site, &token).await, 200);
    issuer.set("/keys", Page::Silent);
    skip(4 * MINUTE).await;
    assert_eq!(status(&site, &token).await, 200);
    assert!(!log::take().contains("could not be fetched"));
    soon(async {
        while issuer.fetches() < 2 {
            tokio::task::yield_now().await;
        }
    })
    .await;
}

#[tokio::test]
async fn known_keys_bridge_an_outage_of_up_to_an_hour() {
    let issuer = Issuer::start().await;
    let (site, token) = (issuer.shop().await, issuer.token(json!({})));
    assert_eq!(status(&site, &token).await, 200);
    issuer.set("/keys", Page::Down);
    skip(30 * MINUTE).await;
    assert_eq!(status(&site, &token).await, 200);
    assert_eq!(status(&site, &issuer.token_by(&Key::p256("perhaps new"))).await, 503);
    skip(30 * MINUTE).await;
    assert_eq!(status(&site, &token).await, 503);
}
