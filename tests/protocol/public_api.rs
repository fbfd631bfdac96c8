//! Our router where axum's would stand, and the conventions of the public interface.

use axum::{
    body::Body,
    http::{HeaderValue, Request, StatusCode, header::USER_AGENT},
};
use serde_json::json;
use sezzlee::{
    CallEnding, Caller, ErrorCode, Router,
    routing::{MethodRouter, get},
    testing::Client,
};
use tower::ServiceExt;

use crate::{app::App, wire::*};

fn page() -> MethodRouter {
    get(async || "a page")
}

fn root() -> Request<Body> {
    Request::new(Body::empty())
}

#[tokio::test]
async fn axum_serves_a_router_and_a_method_router_directly() {
    let (one, another) = (listener().await, listener().await);
    let addresses = [one.local_addr().unwrap(), another.local_addr().unwrap()];
    tokio::spawn(axum::serve(one, Router::new().route("/", page())).into_future());
    tokio::spawn(axum::serve(another, page()).into_future());
    let client = http_client();
    for address in addresses {
        assert_eq!(client.get(format!("http://{address}")).answer().await.body, "a page");
    }
}

#[tokio::test]
async fn routers_turn_into_services_and_handlers_as_axums_do() {
    let mut router = Router::new().route("/", page());
    let responses = [
        router.as_service().ready().await.unwrap().oneshot(root()).await,
        router.clone().into_service().oneshot(root()).await,
        page().oneshot(root()).await,
        Router::new().fallback(page()).oneshot(root()).await,
        Router::new().fallback_service(page()).oneshot(root()).await,
        axum::Router::new().route("/", page().into()).oneshot(root()).await,
    ];
    assert_eq!(responses.map(|response| response.unwrap().status()), [StatusCode::OK; 6]);
}

#[tokio::test]
async fn a_header_may_be_given_as_text_or_as_the_http_crates_types() {
    let server = App::new().open().build().await.unwrap();
    for client in [
        Client::new(&server).header("User-Agent", String::from("agent/1")),
        Client::new(&server).header(USER_AGENT, HeaderValue::from_static("agent/1")),
    ] {
        let seen = client.call("inspect", json!({})).await.unwrap().json();
        assert_eq!(seen["headers"]["user-agent"], "agent/1");
        assert!(!format!("{client:?}").contains("agent/1"));
    }
}

#[tokio::test]
async fn a_bad_header_is_reported_by_the_step_that_can_fail() {
    let server = App::new().open().build().await.unwrap();
    let error = Client::new(&server).header("two words", "x").list().await.unwrap_err();
    assert!(error.body().contains("not a header name"));

    let stdio = server.stdio(Caller::new("desktop")).header("x-token", "two\nlines");
    let error = stdio.serve_on(tokio::io::empty(), tokio::io::sink()).await.unwrap_err();
    assert_eq!(error.kind(), std::io::ErrorKind::InvalidInput);
}

#[tokio::test]
async fn a_result_and_a_record_give_their_code_and_status_as_types() {
    let (sender, mut records) = tokio::sync::mpsc::unbounded_channel();
    let builder =
        App::new().open().on_call(move |call| _ = sender.send((call.ending, call.status_code())));
    let client = Client::new(&builder.build().await.unwrap());
    let result = client.call("refuse", json!({ "status": 409 })).await.unwrap();
    assert_eq!(result.error_code(), Some(ErrorCode::Conflict));
    let expected = (CallEnding::Failure(ErrorCode::Conflict), Some(StatusCode::CONFLICT));
    assert_eq!(records.try_recv().unwrap(), expected);
}
