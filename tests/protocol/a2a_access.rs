//! Authentication and authorization errors, as A2A wants them.

use a2a::{AgentCard, SecurityScheme, error_code};
use axum::http::StatusCode;
use serde_json::json;

use crate::{
    a2a_client::{CARD, agent, rpc, send},
    app::App,
    oauth::{RESOURCE, denying, metadata},
    wire::*,
};

#[tokio::test]
async fn a_handlers_401_or_403_is_the_status_of_the_response() {
    for (status, challenge) in [
        (StatusCode::UNAUTHORIZED, Some(r#"Bearer realm="agents""#)),
        (StatusCode::FORBIDDEN, None),
    ] {
        let site = serve(denying(status, &[]).a2a(agent())).await;
        let answer = send(&site, "audit", json!({})).answer().await;
        assert_eq!(answer.error(), (status.as_u16(), -32000));
        assert_eq!(answer.header("www-authenticate"), challenge);
    }
}

#[tokio::test]
async fn a_rejected_credential_gets_401_though_anyone_may_enter() {
    for (a2a, header) in [(agent(), "authorization"), (agent().api_key_header("X-Key"), "x-key")] {
        let site = serve(App::new().guarded().allow_anonymous().a2a(a2a)).await;
        let greet = || send(&site, "greet", json!({ "name": "you" }));
        assert_eq!(greet().answer().await.status, 200);
        assert_eq!(greet().header(header, "Bearer stale").answer().await.status, 401);
    }
}

#[tokio::test]
async fn the_extended_card_needs_a_caller_though_anyone_may_enter() {
    let site = serve(App::new().guarded().allow_anonymous().a2a(agent())).await;
    let ask = || rpc(&site, "GetExtendedAgentCard", json!({}));
    let refusal = ask().answer().await;
    assert_eq!((refusal.status, &refusal.json["id"]), (401, &json!(1)));
    assert!(refusal.header("www-authenticate").is_some());

    let card = ask().bearer_auth("token-user").answer().await;
    assert_eq!(card.result()["name"], "shop");
    assert!(card.header("cache-control").unwrap().contains("private"));
}

#[tokio::test]
async fn a_server_that_authenticates_nobody_has_no_extended_card() {
    let site = serve(App::new().open().a2a(agent())).await;
    assert_eq!(site.get(CARD).answer().await.json["capabilities"]["extendedAgentCard"], false);
    let answer = rpc(&site, "GetExtendedAgentCard", json!({})).answer().await;
    assert_eq!(answer.error().1, i64::from(error_code::UNSUPPORTED_OPERATION));
}

#[tokio::test]
async fn the_challenge_for_an_api_key_names_its_header() {
    for builder in [App::new().guarded(), denying(StatusCode::UNAUTHORIZED, &["Bearer"])] {
        let site = serve(builder.a2a(agent().api_key_header("X-Key"))).await;
        let answer = send(&site, "audit", json!({})).answer().await;
        let expected = r#"ApiKey realm="agents", header="x-key""#;
        assert_eq!((answer.status, answer.header("www-authenticate")), (401, Some(expected)));
    }
}

#[tokio::test]
async fn the_card_names_the_issuer_and_the_scopes() {
    let metadata = metadata(RESOURCE).scopes(["read"]);
    let site = serve(App::new().guarded().resource_metadata(metadata).a2a(agent())).await;
    let card: AgentCard = serde_json::from_value(site.get(CARD).answer().await.json).unwrap();
    let SecurityScheme::OpenIdConnect(issuer) = &card.security_schemes.unwrap()["issuer1"] else {
        panic!("the issuer's scheme is of another kind");
    };
    assert_eq!(
        issuer.open_id_connect_url,
        "https://login.example/.well-known/openid-configuration"
    );
    assert_eq!(card.security_requirements.unwrap()[1]["issuer1"], ["read"]);
}
