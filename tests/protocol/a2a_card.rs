//! The agent card, as the official types read it.

use a2a::{AgentCard, SecurityScheme};
use reqwest::RequestBuilder;
use serde_json::json;
use sezzlee::A2a;

use crate::{
    a2a_client::{CARD, agent, rpc, send},
    app::App,
    wire::*,
};

async fn card(request: RequestBuilder) -> AgentCard {
    serde_json::from_value(request.answer().await.json).unwrap()
}

fn skills(card: &AgentCard) -> Vec<&str> {
    card.skills.iter().map(|skill| &*skill.id).collect()
}

#[tokio::test]
async fn there_is_no_card_unless_the_builder_asks_for_a2a() {
    assert_eq!(serve(App::new().open()).await.get(CARD).answer().await.status, 404);
}

#[tokio::test]
async fn the_card_lists_the_visible_tools_that_say_skill() {
    let site = serve(App::new().guarded().a2a(agent())).await;
    let users = card(site.get(CARD).bearer_auth("token-user")).await;
    assert_eq!(skills(&users), ["greet", "inspect", "picture", "refuse", "transfer"]);
    assert_eq!(users.skills[0].description, "Greets somebody.");
    assert!(users.skills.iter().all(|skill| !skill.tags.is_empty()));
    assert!(!serde_json::to_string(&users).unwrap().contains("audit"));

    let admins = site.get(CARD).bearer_auth("token-admin").answer().await;
    assert_eq!(admins.json["skills"][0]["id"], "audit");
    assert!(admins.header("cache-control").unwrap().contains("private"));
    let extended = rpc(&site, "GetExtendedAgentCard", json!({})).bearer_auth("token-admin");
    assert_eq!(extended.answer().await.result(), &admins.json);
}

#[tokio::test]
async fn a_stranger_learns_how_to_authenticate_and_no_skill() {
    let site = serve(App::new().guarded().a2a(agent())).await;
    let card = card(site.get(CARD)).await;
    assert_eq!(skills(&card), ["sezzlee:no-skills"]);
    assert!(!serde_json::to_string(&card).unwrap().contains("greet"));
    let scheme = &card.security_schemes.unwrap()["bearer"];
    assert!(matches!(scheme, SecurityScheme::HttpAuth(http) if http.scheme == "Bearer"));
    assert!(card.security_requirements.unwrap()[0].contains_key("bearer"));
    assert_eq!(rpc(&site, "GetExtendedAgentCard", json!({})).answer().await.status, 401);
}

#[tokio::test]
async fn the_card_declares_an_api_key_optional_credentials_or_none() {
    let app = App::new();
    let keyed = serve(app.guarded().allow_anonymous().a2a(agent().api_key_header("X-Key"))).await;
    let keyed = card(keyed.get(CARD)).await;
    let scheme = &keyed.security_schemes.unwrap()["apiKey"];
    assert!(matches!(scheme, SecurityScheme::ApiKey(key) if key.name == "X-Key"));
    assert!(keyed.security_requirements.unwrap()[1].is_empty());

    let open = serve(app.open().a2a(agent())).await;
    assert!(card(open.get(CARD)).await.security_schemes.is_none());
}

#[tokio::test]
async fn the_card_names_the_url_at_which_the_agent_is_reached() {
    let url = async |a2a: A2a| {
        let site = serve(App::new().open().a2a(a2a)).await;
        let request =
            site.get(CARD).header("host", "shop.example").header("x-forwarded-proto", "https");
        let interface = card(request).await.supported_interfaces.remove(0);
        assert_eq!(
            (&*interface.protocol_binding, &*interface.protocol_version),
            ("JSONRPC", a2a::VERSION)
        );
        interface.url
    };
    assert_eq!(url(agent()).await, "https://shop.example/a2a");
    assert_eq!(url(agent().public_url("https://edge.example/x")).await, "https://edge.example/x");
}

#[tokio::test]
async fn members_become_skills_with_their_schemas_and_follow_reloads() {
    let app = App::new();
    let site = serve(app.open().a2a(agent())).await;
    assert!(!skills(&card(site.get(CARD)).await).contains(&"assign"));
    app.add_member(
        "assign",
        json!({ "type": "object", "properties": { "order": { "type": "integer" } } }),
    );
    site.server.catalog().reload().await.unwrap();

    let card = card(site.get(CARD)).await;
    assert!(skills(&card).contains(&"assign") && !skills(&card).contains(&"dispatch"));
    let schemas = card.capabilities.extensions.unwrap().remove(0).params.unwrap();
    assert_eq!(schemas["assign"]["properties"], json!({ "order": { "type": "integer" } }));
}

#[tokio::test]
async fn a_card_without_skills_lists_a_notice_that_cannot_be_called() {
    let site = serve(App::new().open().visibility(|_, _, _| false).a2a(agent())).await;
    let card = card(site.get(CARD)).await;
    let [notice] = card.skills.as_slice() else { panic!("{:?}", card.skills) };
    assert!(!notice.tags.is_empty());
    let answer = send(&site, &notice.id, json!({})).answer().await;
    assert_eq!(answer.error(), (200, -32602));
}

#[tokio::test]
async fn the_cards_version_and_etag_change_with_its_skills_and_only_then() {
    let app = App::new();
    let site = serve(app.open().server_info("shop", "1.2.0").a2a(agent())).await;
    let first = site.get(CARD).answer().await;
    assert!(first.json["version"].as_str().unwrap().starts_with("1.2.0"));
    let again = || site.get(CARD).header("if-none-match", first.header("etag").unwrap()).answer();

    site.server.catalog().reload().await.unwrap();
    let unchanged = again().await;
    assert_eq!((unchanged.status, unchanged.header("etag")), (304, first.header("etag")));

    app.add_member("assign", json!({ "type": "object" }));
    site.server.catalog().reload().await.unwrap();
    let changed = again().await;
    assert_eq!(changed.status, 200);
    assert_ne!(changed.header("etag"), first.header("etag"));
    assert_ne!(changed.json["version"], first.json["version"]);
}

#[tokio::test]
async fn the_cards_modes_cover_all_that_a_skill_takes_and_gives() {
    let card = card(serve(App::new().open().a2a(agent())).await.get(CARD)).await;
    assert!(card.default_input_modes.iter().any(|mode| mode == "text/plain"));
    // `picture` answers with an image.
    assert!(card.default_output_modes.iter().any(|mode| mode == "*/*"));
}
