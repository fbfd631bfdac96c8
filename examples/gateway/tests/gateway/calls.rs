use axum::{
    body::Body,
    http::StatusCode,
    response::{IntoResponse, Redirect},
};
use futures_util::stream;
use serde_json::json;

use crate::{
    process::{PETS, Setup},
    upstream::Upstream,
};

#[tokio::test]
async fn a_call_goes_under_the_upstream_url_and_its_answer_comes_back() {
    let upstream = Upstream::start().await;
    let gateway = Setup::new(PETS, &format!("{}/v1/", upstream.url)).start().await;
    assert!(gateway.url.starts_with("http://127.0.0.1:"));

    let pet = gateway.call("get_pet", json!({ "id": "a/é", "note": "x&y" })).await;
    assert_eq!(pet, json!({ "id": "text" }));
    let (head, _) = upstream.take_only_request();
    assert_eq!(head.uri, "/v1/pets/a%2F%C3%A9?note=x%26y");
    assert_eq!(head.headers["host"], upstream.url.strip_prefix("http://").unwrap());

    gateway.call("add_pet", json!({ "name": "Rex" })).await;
    let (head, body) = upstream.take_only_request();
    assert_eq!((head.method.as_str(), &*body), ("POST", r#"{"name":"Rex"}"#));
    assert_eq!(head.headers["content-length"], "14");
}

#[tokio::test]
async fn nothing_of_the_agents_request_is_sent() {
    let upstream = Upstream::start().await;
    let gateway = Setup::new(PETS, &upstream.url).start().await;
    gateway.call("export_pets", json!({})).await;

    let (head, _) = upstream.take_only_request();
    for name in ["authorization", "cookie", "x-forwarded-for", "mcp-protocol-version"] {
        assert!(!head.headers.contains_key(name), "{name}");
    }
    assert!(head.headers["user-agent"].to_str().unwrap().starts_with("sezzlee-gateway/"));
}

#[tokio::test]
async fn only_get_is_read_only() {
    let gateway = Setup::new(PETS, &Upstream::start().await.url).start().await;
    assert_eq!(gateway.tool("get_pet").await.unwrap()["annotations"]["readOnlyHint"], true);
    assert_ne!(gateway.tool("add_pet").await.unwrap()["annotations"]["readOnlyHint"], true);
}

#[tokio::test]
async fn search_takes_the_place_of_the_list() {
    let upstream = Upstream::start().await;
    let gateway = Setup::new(PETS, &upstream.url).flags(&["--search"]).start().await;
    assert_eq!(gateway.tool("export_pets").await, None);
    let found = gateway.call("search_tools", json!({ "query": "export" })).await;
    assert_eq!(found["results"][0]["name"], "export_pets");
}

#[tokio::test]
async fn results_are_held_to_the_document_only_on_request() {
    let upstream = Upstream::start().await;
    let lenient = Setup::new(PETS, &upstream.url).start().await;
    assert_eq!(lenient.tool("get_pet").await.unwrap().get("outputSchema"), None);

    let strict = Setup::new(PETS, &upstream.url).flags(&["--output-schemas"]).start().await;
    let tool = strict.tool("get_pet").await.unwrap();
    assert_eq!(tool["outputSchema"]["type"], "object");
    let result = strict.call("get_pet", json!({ "id": "7" })).await;
    assert_eq!(result["error"], "output_schema_mismatch");
}

#[tokio::test]
async fn a_path_value_cannot_name_another_operation() {
    let upstream = Upstream::start().await;
    let gateway = Setup::new(PETS, &upstream.url).start().await;
    for id in ["export", "..", ".", ""] {
        let result = gateway.call("get_pet", json!({ "id": id })).await;
        assert_eq!(result["error"], "validation_failed", "{id}");
    }
    assert_eq!(upstream.count(), 0);
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let upstream = Upstream::answering(|_| Redirect::temporary("/moved").into_response()).await;
    let gateway = Setup::new(PETS, &upstream.url).start().await;
    assert_eq!(gateway.call("export_pets", json!({})).await["error"], "redirected");
    assert_eq!(upstream.count(), 1);
}

#[tokio::test]
async fn proxy_variables_are_not_read() {
    let (upstream, proxy) = (Upstream::start().await, Upstream::start().await);
    let setup = Setup::new(PETS, &upstream.url).env("no_proxy", "").env("NO_PROXY", "");
    let gateway = setup.env("http_proxy", &proxy.url).env("ALL_PROXY", &proxy.url).start().await;
    gateway.call("export_pets", json!({})).await;
    assert_eq!((upstream.count(), proxy.count()), (1, 0));
}

#[tokio::test]
async fn the_upstreams_challenge_does_not_make_the_client_log_in() {
    let upstream = Upstream::answering(|_| {
        (StatusCode::UNAUTHORIZED, [("www-authenticate", "Bearer")]).into_response()
    })
    .await;
    let gateway = Setup::new(PETS, &upstream.url).start().await;
    assert_eq!(gateway.call("export_pets", json!({})).await["error"], "unauthenticated");
}

#[tokio::test]
async fn an_endless_response_is_cut_off() {
    let upstream = Upstream::answering(|_| {
        let chunk = || Ok::<_, std::io::Error>(vec![b'x'; 64 * 1024]);
        let headers = [("content-type", "text/plain")];
        (headers, Body::from_stream(stream::repeat_with(chunk))).into_response()
    })
    .await;
    let gateway = Setup::new(PETS, &upstream.url).start().await;
    assert_eq!(gateway.call("export_pets", json!({})).await["error"], "response_too_large");
}

#[tokio::test]
async fn a_bad_command_line_names_its_fault() {
    let url = Upstream::start().await.url;
    let with_user = url.replace("//", "//user:hunter2@");
    let cases = [
        (Setup::new(PETS, &url).flags(&["--serch"]), "a similar argument exists: '--search'"),
        (Setup::new(PETS, &url).flags(&["--openapi", "no/such.json"]), "no/such.json: "),
        (Setup::new(PETS, &url).env("PORT", "http"), "invalid value 'http' for '--port <PORT>'"),
        (Setup::new(PETS, ""), "--upstream must be an http or https URL"),
        (Setup::new(PETS, &url.replace("http://", "")), "must be an http or https URL"),
        (Setup::new(PETS, &format!("{url}000000")), "has a port that is not"),
        (Setup::new(PETS, &format!("{url}?key=hunter2")), "no query"),
        (Setup::new(PETS, &with_user), "put them in UPSTREAM_CREDENTIAL"),
    ];
    for (setup, cause) in cases {
        let message = setup.refusal().await;
        assert!(message.contains(cause) && !message.contains("hunter2"), "{message}");
    }
}
