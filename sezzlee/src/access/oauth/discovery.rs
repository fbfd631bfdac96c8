//! Finding an issuer's keys, by RFC 8414 and OpenID Connect Discovery.

use std::{error::Error, net::IpAddr};

use axum::http::header::ACCEPT;
use reqwest::{Client, Url, redirect::Policy};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use sezzlee_runtime::support::truncate;

const MAX_DOCUMENT_BYTES: usize = 512 * 1024;
const MAX_REDIRECTS: usize = 3;

const OAUTH_METADATA: &str = "/.well-known/oauth-authorization-server";
const OPENID_METADATA: &str = "/.well-known/openid-configuration";

pub(super) struct Issuer {
    /// As the app wrote it, and as metadata and tokens must have it.
    pub(super) name: String,
    url: Url,
    client: Client,
}

#[derive(Deserialize)]
struct IssuerMetadata {
    issuer: String,
    jwks_uri: String,
}

/// Each key is read on its own, so that one of an unknown kind does not spoil the rest.
#[derive(Deserialize)]
struct KeyDocument {
    keys: Vec<Value>,
}

impl Issuer {
    pub(super) fn new(name: &str) -> Result<Self, String> {
        let url = match Url::parse(name) {
            Ok(url) if is_protected(&url) => url,
            _ => {
                return Err(format!(
                    "the issuer {name:?} must be an `https` URL, or one on loopback"
                ));
            }
        };
        let issuer = url.clone();
        let redirects = Policy::custom(move |attempt| {
            if attempt.previous().len() > MAX_REDIRECTS {
                attempt.error("too many redirects")
            } else if !may_lead_to(&issuer, attempt.url()) {
                attempt.error("a redirect to a URL that is not `https`")
            } else {
                attempt.follow()
            }
        });
        let mut client = Client::builder()
            .user_agent(concat!("sezzlee/", env!("CARGO_PKG_VERSION")))
            .redirect(redirects)
            // Fetches are minutes apart.
            .pool_max_idle_per_host(0);
        if is_loopback(&url) {
            client = client.no_proxy();
        }
        if url.scheme() == "http" {
            // Otherwise a test in a container without root certificates could not start.
            client = client.tls_certs_only([]);
        }
        let client = client.build().map_err(|error| {
            format!("no HTTPS client can be made: {}; install `ca-certificates`", causes(&error))
        })?;
        Ok(Self { name: name.to_owned(), url, client })
    }

    /// The metadata is read each time, since the keys may move.
    pub(super) async fn fetch_keys(&self) -> Result<Vec<Value>, String> {
        let mut faults = Vec::new();
        for url in metadata_urls(&self.url) {
            match self.keys_url_from(&url).await {
                Ok(keys_url) => {
                    return match self.get::<KeyDocument>(&keys_url).await {
                        Ok(document) => Ok(document.keys),
                        Err(fault) => Err(format!("{keys_url}: {fault}")),
                    };
                }
                Err(fault) => faults.push(format!("{url}: {fault}")),
            }
        }
        Err(faults.join("; "))
    }

    async fn keys_url_from(&self, metadata_url: &Url) -> Result<Url, String> {
        let IssuerMetadata { issuer, jwks_uri } = self.get(metadata_url).await?;
        if issuer != self.name {
            return Err(format!(
                "it names the issuer {:?}, and `OAuth::new` must be given exactly that",
                truncate(&issuer, 200)
            ));
        }
        match Url::parse(&jwks_uri) {
            Ok(url) if may_lead_to(&self.url, &url) => Ok(url),
            _ => Err(format!("its `jwks_uri` {:?} is not `https`", truncate(&jwks_uri, 200))),
        }
    }

    async fn get<T: DeserializeOwned>(&self, url: &Url) -> Result<T, String> {
        let request = self.client.get(url.clone());
        let request = request.header(ACCEPT, "application/json, application/jwk-set+json");
        let mut response = request.send().await.map_err(|error| causes(&error.without_url()))?;
        if !response.status().is_success() {
            return Err(format!("it answered {}", response.status()));
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| causes(&error))? {
            if body.len() + chunk.len() > MAX_DOCUMENT_BYTES {
                return Err(format!("it is larger than {MAX_DOCUMENT_BYTES} bytes"));
            }
            body.extend_from_slice(&chunk);
        }
        serde_json::from_slice(&body).map_err(|error| truncate(&error.to_string(), 200).into())
    }
}

/// In the order in which MCP has its clients try them.
fn metadata_urls(issuer: &Url) -> Vec<Url> {
    let path = issuer.path().trim_end_matches('/');
    let mut paths = vec![
        format!("{OAUTH_METADATA}{path}"),
        format!("{OPENID_METADATA}{path}"),
        format!("{path}{OPENID_METADATA}"),
    ];
    paths.dedup();
    let at = |path: String| {
        let mut url = issuer.clone();
        url.set_path(&path);
        url
    };
    paths.into_iter().map(at).collect()
}

/// Whether nobody on the network can read or change what goes there.
pub(super) fn is_protected(url: &Url) -> bool {
    url.scheme() == "https" || url.scheme() == "http" && is_loopback(url)
}

/// An issuer that speaks HTTPS cannot send us to plain HTTP, not even on loopback.
fn may_lead_to(issuer: &Url, url: &Url) -> bool {
    url.scheme() == "https" || issuer.scheme() == "http" && is_protected(url)
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    host == "localhost"
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

/// reqwest's own message leaves out what went wrong.
fn causes(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_is_followed_only_from_loopback_to_loopback() {
        for (issuer, target, is_followed) in [
            ("https://login.example", "https://keys.example/jwks", true),
            ("https://login.example", "http://login.example/jwks", false),
            ("https://login.example", "http://127.0.0.1/jwks", false),
            ("http://localhost:1", "http://[::1]:2/jwks", true),
            ("http://localhost:1", "http://localhost.example/jwks", false),
            ("http://localhost:1", "http://127.0.0.1@keys.example/jwks", false),
            ("http://localhost:1", "ftp://localhost/jwks", false),
        ] {
            let (from, to) = (issuer.parse().unwrap(), target.parse().unwrap());
            assert_eq!(may_lead_to(&from, &to), is_followed, "{issuer} to {target}");
        }
    }
}
