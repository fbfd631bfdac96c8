//! Challenges that make a client renew its token, and metadata for the URL that was asked.

mod issuer;
mod keys;
mod tokens;

use axum::{
    extract::Request,
    http::{StatusCode, header::WWW_AUTHENTICATE},
    middleware::{Next, from_fn},
    response::{AppendHeaders, IntoResponse},
};
use reqwest::Method;
use serde_json::json;
use sezzlee::{DiagnosticCode, ResourceMetadata, ServerBuilder};

use crate::{a2a_client::agent, app::App, wire::*};

pub const RESOURCE: &str = "https://shop.example/mcp";
pub const WELL_KNOWN: &str = "/.well-known/oauth-protected-resource";

pub fn metadata(resource: &str) -> ResourceMetadata {
    ResourceMetadata::new(resource, "https://login.example")
}

/// The parameter by which a challenge names the metadata of the endpoint at `path`.
pub fn pointer(path: &str) -> String {
    format!(r#"resource_metadata="https://shop.example{WELL_KNOWN}{path}""#)
}

/// A server whose router denies every call with these challenges.
pub fn denying(status: StatusCode, challenges: &'static [&'static str]) -> ServerBuilder {
    let app = App::new();
    let deny = from_fn(move |_: Request, _: Next| async move {
        let headers = challenges.iter().map(|challenge| (WWW_AUTHENTICATE, *challenge));
        (status, AppendHeaders(headers)).into_response()
    });
    app.builder(app.router().layer(deny)).allow_anonymous()
}

async fn resource_at(site: &Site, path: &str) -> serde_json::Value {
    site.get(&format!("{WELL_KNOWN}{path}")).answer().await.json["resource"].take()
}

#[tokio::test]
async fn a_layers_401_without_a_bearer_challenge_gets_the_servers_own() {
    let own = format!(r#"Bearer realm="agents", error="invalid_token", {}"#, pointer("/mcp"));
    for challenges in [&[][..], &[r#"Basic realm="a, Bearer b""#], &["Bearerish"]] {
        let builder = denying(StatusCode::UNAUTHORIZED, challenges);
        let site = serve(builder.resource_metadata(metadata(RESOURCE))).await;
        let answer = site.greet().bearer_auth("stale").answer().await;
        assert_eq!((answer.status, answer.header("www-authenticate")), (401, Some(&*own)));
    }
}

#[tokio::test]
async fn a_denial_on_which_no_client_can_act_stays_the_tools_error() {
    let with_oauth = denying(StatusCode::FORBIDDEN, &[]);
    for (builder, code) in [
        (denying(StatusCode::UNAUTHORIZED, &[]), "unauthenticated"),
        (with_oauth.resource_metadata(metadata(RESOURCE)), "forbidden"),
    ] {
        let answer = serve(builder).await.greet().answer().await;
        assert_eq!((answer.status, &answer.text_as_json()["error"]), (200, &json!(code)));
    }
}

#[tokio::test]
async fn the_bearer_challenge_is_found_among_others() {
    let expected = format!(r#"Bearer error="invalid_token", scope="a,b", {}"#, pointer("/mcp"));
    for challenges in [
        &[r#"Basic realm="x", Bearer error="invalid_token", scope="a,b""#][..],
        &[r#"Bearer error="invalid_token",scope="a,b", Basic realm="x", charset="UTF-8""#],
        &[
            r#"Basic realm="\", Bearer x=\"""#,
            r#"Negotiate, Bearer error="invalid_token", scope="a,b""#,
        ],
    ] {
        let builder = denying(StatusCode::UNAUTHORIZED, challenges);
        let site = serve(builder.resource_metadata(metadata(RESOURCE))).await;
        let answer = site.greet().answer().await;
        assert_eq!((answer.status, answer.header("www-authenticate")), (401, Some(&*expected)));
    }
}

#[tokio::test]
async fn each_tenant_is_sent_to_the_metadata_of_its_own_url() {
    for (resource, prefix) in [
        ("https://shop.example/t/a/mcp", ""),
        ("https://shop.example/mcp", ""),
        ("https://shop.example/t/{tenant}/mcp", ""),
        ("https://shop.example/edge/t/{tenant}/mcp", "/edge"),
    ] {
        let builder = App::new().guarded().resource_metadata(metadata(resource));
        let site = serve(builder.path("/t/{tenant}/mcp")).await;
        for tenant in ["a", "b%20c"] {
            let (path, public) = (format!("/t/{tenant}/mcp"), format!("{prefix}/t/{tenant}/mcp"));
            let refusal = site.post(&path, "{}").answer().await;
            let challenge = refusal.header("www-authenticate").unwrap();
            assert!(challenge.ends_with(&pointer(&public)), "{challenge}");
            assert_eq!(resource_at(&site, &public).await, format!("https://shop.example{public}"));
        }
    }
}

#[tokio::test]
async fn a_tenants_name_cannot_add_to_a_challenge() {
    let builder = App::new().guarded().resource_metadata(metadata(RESOURCE));
    let site = serve(builder.path("/t/{tenant}/mcp")).await;
    let socket = site.begin_post(r#"/t/a",scope="all/mcp"#, "content-length: 0\r\n").await;
    let response = read_all(socket).await;
    assert!(response.contains(&pointer("/t/a%22,scope=%22all/mcp")), "{response}");
}

#[tokio::test]
async fn the_a2a_endpoint_is_a_resource_of_its_own() {
    for (resource, a2a, path) in [
        ("https://shop.example/mcp", agent(), "/a2a"),
        ("https://shop.example/edge/mcp", agent(), "/edge/a2a"),
        ("https://shop.example/mcp", agent().public_url("https://shop.example/agent"), "/agent"),
    ] {
        let site = serve(App::new().guarded().resource_metadata(metadata(resource)).a2a(a2a)).await;
        let refusal = site.post("/a2a", "{}").answer().await;
        assert!(refusal.header("www-authenticate").unwrap().ends_with(&pointer(path)));
        assert_eq!(resource_at(&site, path).await, format!("https://shop.example{path}"));
    }
}

#[tokio::test]
async fn captures_in_a_resource_must_be_those_of_the_endpoints_path() {
    for path in ["/mcp", "/{tenant}/agents"] {
        let metadata = metadata("https://shop.example/t/{tenant}/mcp");
        let error = App::new().open().path(path).resource_metadata(metadata).build().await;
        assert_eq!(error.unwrap_err().diagnostics()[0].code(), DiagnosticCode::InvalidSetting);
    }
}

#[tokio::test]
async fn any_page_gets_its_preflight_for_the_metadata() {
    let site = serve(App::new().guarded().resource_metadata(metadata(RESOURCE))).await;
    let preflight = site.http(Method::OPTIONS, WELL_KNOWN).header("origin", "https://any.example");
    let answer = preflight.header("access-control-request-method", "GET").answer().await;
    assert_eq!(answer.status, 200);
    for header in ["origin", "methods", "headers"] {
        assert_eq!(answer.header(&format!("access-control-allow-{header}")), Some("*"));
    }
}
