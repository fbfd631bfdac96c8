//! Where the agent endpoints stand beside the app's routes, and the settings that `build` refuses.

use std::{future::ready, time::Duration};

use axum::{
    BoxError,
    http::{HeaderValue, StatusCode},
    middleware::map_response,
    response::Response,
    routing::{any, get},
};
use reqwest::Method;
use serde_json::json;
use sezzlee::{DiagnosticCode, Embedder, Limits, ServerBuilder};

use crate::{
    a2a_client::agent,
    app::App,
    oauth::{RESOURCE, WELL_KNOWN, metadata},
    wire::*,
};

async fn stamp(mut response: Response) -> Response {
    response.headers_mut().insert("x-stamp", HeaderValue::from(1));
    response
}

struct Unused;

impl Embedder for Unused {
    async fn embed(&self, _: Vec<String>) -> Result<Vec<Vec<f32>>, BoxError> {
        Err("a server that is never built embeds nothing".into())
    }
}

async fn mistakes(builder: ServerBuilder) -> Vec<(DiagnosticCode, String)> {
    let error = builder.build().await.unwrap_err();
    error.diagnostics().iter().map(|found| (found.code(), found.subject().to_owned())).collect()
}

#[tokio::test]
async fn a_trailing_slash_is_served_without_a_redirect() {
    let site = serve(App::new().open()).await;
    assert_eq!(
        site.post("/mcp/", call_message("audit", json!({}))).answer().await.text(),
        "audited"
    );
}

#[tokio::test]
async fn the_captures_of_the_endpoints_path_do_not_reach_handlers() {
    let builder = App::new().open().path("/t/{tenant}/mcp");
    let site =
        serve(builder.visibility(|_, _, request| request.uri.path().starts_with("/t/a/"))).await;
    let greet = call_message("greet", json!({ "name": "you" }));
    assert_eq!(site.post("/t/a/mcp", &greet).answer().await.text(), "Hello, you!");
    assert_eq!(site.post("/t/b/mcp", &greet).answer().await.error(), (200, -32602));
    assert_eq!(site.post("/mcp", &greet).answer().await.status, 404);
    let seen =
        site.post("/t/a/mcp?x=1", call_message("inspect", json!({}))).answer().await.text_as_json();
    assert_eq!(seen["uri"], "/inspect");
}

#[tokio::test]
async fn the_endpoint_may_stand_at_the_root() {
    let site = serve(App::new().open().path("/")).await;
    assert_eq!(site.post("/", call_message("audit", json!({}))).answer().await.text(), "audited");
}

#[tokio::test]
async fn the_agent_router_serves_tools_and_no_rest_even_when_nested() {
    let (site, listener) = Site::new(App::new().open()).await;
    let agents = site.server.agent_router();
    tokio::spawn(axum::serve(listener, agents.clone().nest("/v/{version}", agents)).into_future());
    assert_eq!(site.greet().answer().await.text(), "Hello, you!");
    assert_eq!(site.get("/greet/you").answer().await.status, 404);
    let nested = site.post("/v/2/mcp", call_message("greet", json!({ "name": "you" })));
    assert_eq!(nested.answer().await.text(), "Hello, you!");
}

#[tokio::test]
async fn an_endpoint_layer_wraps_the_agent_endpoints_alone() {
    let builder = App::new().open().a2a(agent()).resource_metadata(metadata(RESOURCE));
    let site = serve(builder.endpoint_layer(map_response(stamp))).await;
    for (path, is_wrapped) in [
        ("/mcp", true),
        ("/a2a", true),
        ("/audit", false),
        ("/nowhere", false),
        (WELL_KNOWN, false),
    ] {
        assert_eq!(site.get(path).answer().await.header("x-stamp").is_some(), is_wrapped, "{path}");
    }
}

#[tokio::test]
async fn the_apps_routes_fallback_and_layers_stay_its_own() {
    let app = App::new();
    let teapot = app.router().fallback(|| async { StatusCode::IM_A_TEAPOT });
    for (router, fallback) in [(teapot, 418), (app.router(), 404)] {
        let site = serve(app.builder(router.layer(map_response(stamp))).allow_anonymous()).await;
        for (request, status) in [
            (site.get("/audit"), 200),
            (site.http(Method::PUT, "/audit"), 405),
            (site.get("/nowhere"), fallback),
            (site.get("/mcp/below"), fallback),
            (site.get("/a2a"), fallback),
        ] {
            let answer = request.answer().await;
            assert_eq!((answer.status, answer.header("x-stamp")), (status, Some("1")));
        }
        assert_eq!(site.greet().answer().await.header("x-stamp"), None);
    }
}

#[tokio::test]
async fn a_catch_all_route_of_the_app_leaves_room_for_the_endpoint() {
    let app = App::new();
    let router = app.router().route("/{*page}", get(|| async { "a page" }));
    let site = serve(app.builder(router).allow_anonymous()).await;
    assert_eq!(site.greet().answer().await.text(), "Hello, you!");
    assert_eq!(site.get("/about").answer().await.body, "a page");
}

#[tokio::test]
async fn a_route_that_collides_with_an_agent_endpoint_fails_the_build() {
    let app = App::new();
    let handler = || any(|| async {});
    for (router, path) in [
        (app.router().route("/mcp", get(|| async {})), "/mcp"),
        (app.router().route("/mcp/", handler()), "/mcp"),
        (app.router().route("/a2a", handler()), "/mcp"),
        (app.router().nest_service("/mcp", handler()), "/mcp"),
        (app.router().route("/t/{id}/mcp", handler()), "/t/{tenant}/mcp"),
        (app.router().route("/t/{*rest}", handler()), "/t/{tenant}/mcp"),
        (app.router().nest_service("/t", handler()), "/t/{tenant}/mcp"),
        (app.router(), "/a2a"),
    ] {
        let builder = app.builder(router).allow_anonymous().a2a(agent());
        assert_eq!(mistakes(builder.path(path)).await[0].0, DiagnosticCode::RouteAmbiguous);
    }
}

#[tokio::test]
async fn each_invalid_setting_fails_the_build_and_is_named() {
    let open = || App::new().open();
    for (setting, builder) in [
        ("path", open().path("mcp")),
        ("path", open().path("/{*rest}")),
        ("path", open().path("/mcp?x")),
        ("path", open().path("/a b")),
        ("allow_origin", open().allow_origin("*")),
        ("allow_origin", open().allow_origin("https://app.example/page")),
        ("forward_header", open().forward_header("two words")),
        ("forward_header", open().forward_header("Content-Length")),
        ("refresh_every", open().refresh_every(Duration::ZERO)),
        ("family_source", open().family_source("methods", || ready(Ok::<_, BoxError>(vec![])))),
        ("resource_metadata", open().resource_metadata(metadata("/mcp"))),
        (
            "resource_metadata",
            open().resource_metadata(metadata("https://shop.example").scopes(["a b"])),
        ),
        ("limits", open().limits(Limits { caller_share_percent: 0, ..Limits::default() })),
        ("embedder", open().embedder(Unused)),
        ("a2a", open().a2a(agent().public_url("/a2a"))),
        ("a2a", open().a2a(agent().api_key_header("two words"))),
    ] {
        assert_eq!(mistakes(builder).await, [(DiagnosticCode::InvalidSetting, setting.to_owned())]);
    }
}

#[tokio::test]
async fn unconfigured_access_is_reported_beside_the_other_mistakes() {
    let app = App::new();
    let found = mistakes(app.builder(app.router()).allow_origin("*")).await;
    for code in [DiagnosticCode::AccessNotConfigured, DiagnosticCode::InvalidSetting] {
        assert!(found.iter().any(|(found, _)| *found == code), "{found:?}");
    }
}
