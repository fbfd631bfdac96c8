//! Which web pages may use an agent endpoint.

use reqwest::Method;

use crate::{
    a2a_client::{CARD, agent},
    app::App,
    wire::*,
};

const PAGE: &str = "https://app.example";

async fn preflight(site: &Site, origin: &str) -> Answer {
    let request = site.http(Method::OPTIONS, "/mcp").header("origin", origin);
    let request = request.header("access-control-request-method", "POST");
    request.header("access-control-request-headers", "authorization,mcp-name").answer().await
}

#[tokio::test]
async fn an_origin_must_be_loopback_or_allowed() {
    let site = serve(App::new().open().allow_origin("HTTPS://App.Example:443/")).await;
    for origin in [PAGE, "http://localhost:6274", "http://127.0.0.1", "http://[::1]:80"] {
        assert_eq!(site.greet().header("origin", origin).answer().await.status, 200, "{origin}");
    }
    for origin in
        ["https://other.example", "http://app.example", "http://localhost.example", "null", ""]
    {
        for request in [site.greet(), site.listen(HANDSHAKE)] {
            assert_eq!(request.header("origin", origin).answer().await.status, 403, "{origin}");
        }
    }
}

#[tokio::test]
async fn a_public_host_name_without_an_origin_is_served() {
    let site = serve(App::new().open()).await;
    assert_eq!(site.greet().header("host", "shop.example").answer().await.text(), "Hello, you!");
}

#[tokio::test]
async fn an_allowed_page_gets_its_preflight_and_can_read_a_challenge() {
    let site = serve(App::new().guarded().allow_origin(PAGE)).await;
    let answer = preflight(&site, PAGE).await;
    assert_eq!((answer.status, answer.header("access-control-allow-origin")), (200, Some(PAGE)));
    assert_eq!(answer.header("access-control-allow-headers"), Some("authorization,mcp-name"));

    let answer = site.greet().header("origin", PAGE).answer().await;
    assert_eq!((answer.status, answer.header("access-control-allow-origin")), (401, Some(PAGE)));
    assert!(answer.header("access-control-expose-headers").unwrap().contains("www-authenticate"));
}

#[tokio::test]
async fn another_pages_preflight_gets_403() {
    let app = App::new();
    for builder in [app.open(), app.open().allow_origin(PAGE)] {
        let answer = preflight(&serve(builder).await, "https://other.example").await;
        assert_eq!((answer.status, answer.header("access-control-allow-origin")), (403, None));
    }
}

#[tokio::test]
async fn rest_routes_get_neither_the_check_nor_cors() {
    let site = serve(App::new().open().allow_origin(PAGE)).await;
    for origin in [PAGE, "https://other.example"] {
        let answer = site.get("/audit").header("origin", origin).answer().await;
        assert_eq!((answer.status, answer.header("access-control-allow-origin")), (200, None));
    }
}

#[tokio::test]
async fn a2a_keeps_pages_out_as_mcp_does() {
    let site = serve(App::new().open().a2a(agent())).await;
    for request in [site.post("/a2a", "{}"), site.get(CARD)] {
        assert_eq!(request.header("origin", "https://other.example").answer().await.status, 403);
    }
    let form = site.http(Method::POST, "/a2a").header("content-type", "text/plain").body("{}");
    assert_eq!(form.answer().await.status, 415);
}
