//! Both generations of MCP on one endpoint.

use std::sync::Arc;

use futures_util::FutureExt;
use reqwest::Method;
use rmcp::{
    ClientHandler, ClientLifecycleMode, ClientServiceExt, RoleClient,
    model::{CallToolRequestParams, ProtocolVersion},
    service::NotificationContext,
    transport::{
        StreamableHttpClientTransport, streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use serde_json::json;
use tokio::sync::Notify;

use crate::{app::App, wire::*};

pub fn lifecycles() -> [ClientLifecycleMode; 2] {
    let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
    [ClientLifecycleMode::Initialize, ClientLifecycleMode::Discover { preferred_versions }]
}

fn transport(site: &Site) -> StreamableHttpClientTransport<reqwest::Client> {
    StreamableHttpClientTransport::with_client(
        http_client(),
        StreamableHttpClientTransportConfig::with_uri(site.url("/mcp")),
    )
}

#[tokio::test]
async fn the_official_client_lists_and_calls_in_both_generations() {
    let site = serve(App::new().open()).await;
    for lifecycle in lifecycles() {
        let client = soon(().serve_with_lifecycle(transport(&site), lifecycle)).await.unwrap();
        let tools = soon(client.list_all_tools()).await.unwrap();
        assert!(tools.iter().any(|tool| tool.name == "pretty"));
        let result = soon(client.call_tool(CallToolRequestParams::new("pretty"))).await.unwrap();
        assert_eq!(result.structured_content, Some(json!({ "text": "two\nlines" })));
    }
}

#[tokio::test]
async fn the_official_client_hears_of_a_reload_after_a_handshake() {
    struct Listener(Arc<Notify>);
    impl ClientHandler for Listener {
        async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
            self.0.notify_one();
        }
    }

    let (site, heard) = (serve(App::new().open()).await, Arc::new(Notify::new()));
    let client = Listener(Arc::clone(&heard))
        .serve_with_lifecycle(transport(&site), ClientLifecycleMode::Initialize);
    let _client = soon(client).await.unwrap();
    // The client opens its stream in the background, and does not say when.
    soon(async {
        while heard.notified().now_or_never().is_none() {
            site.server.catalog().reload().await.unwrap();
        }
    })
    .await;
}

#[tokio::test]
async fn initialize_agrees_on_the_asked_revision_or_offers_the_last_with_a_handshake() {
    let site = serve(App::new().open().server_info("shop", "1.2").instructions("Be brief.")).await;
    for (asked, agreed) in [
        ("2025-03-26", "2025-03-26"),
        ("2025-06-18", "2025-06-18"),
        (HANDSHAKE, HANDSHAKE),
        ("2024-11-05", "2024-11-05"),
        ("2024-10-07", HANDSHAKE),
        (STATELESS, HANDSHAKE),
    ] {
        let request = message(HANDSHAKE, "initialize", json!({ "protocolVersion": asked }));
        let answer = site.post("/mcp", request).answer().await;
        let expected = json!({
            "protocolVersion": agreed,
            "serverInfo": { "name": "shop", "version": "1.2" },
            "capabilities": { "tools": { "listChanged": true } },
            "instructions": "Be brief.",
        });
        assert_eq!(answer.result(), &expected);
    }
}

#[tokio::test]
async fn discover_names_every_revision_and_the_server() {
    let site = serve(App::new().open().server_info("shop", "1.2")).await;
    let answer = site.mcp(STATELESS, "server/discover", json!({})).answer().await;
    let result = answer.result();
    assert_eq!(
        result["supportedVersions"],
        json!([STATELESS, HANDSHAKE, "2025-06-18", "2025-03-26"])
    );
    assert_eq!(result["capabilities"], json!({ "tools": { "listChanged": true } }));
    assert_eq!(result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"], "shop");
}

#[tokio::test]
async fn only_the_stateless_revision_gets_result_types_and_cache_hints() {
    let site = serve(App::new().open()).await;
    for revision in BOTH {
        let answer = site.mcp(revision, "tools/list", json!({})).answer().await;
        assert!(answer.tool_names().is_sorted());
        for field in ["resultType", "ttlMs", "cacheScope"] {
            assert_eq!(answer.result().get(field).is_some(), revision == STATELESS, "{field}");
        }
    }
}

#[tokio::test]
async fn an_unknown_revision_is_refused_with_the_supported_ones() {
    let site = serve(App::new().open()).await;
    for revision in ["2099-01-01", "2024-10-07"] {
        let answer = site.mcp(revision, "tools/list", json!({})).answer().await;
        assert_eq!(answer.error(), (400, -32022));
        assert_eq!(answer.json["error"]["data"]["requested"], revision);
        assert_eq!(answer.json["error"]["data"]["supported"][0], STATELESS);
        assert_eq!(site.listen(revision).answer().await.error(), (400, -32022));
    }
}

#[tokio::test]
async fn a_stateless_request_needs_both_required_meta_fields() {
    let site = serve(App::new().open()).await;
    for field in ["protocolVersion", "clientCapabilities"] {
        let mut request = message(STATELESS, "tools/list", json!({}));
        let meta = request["params"]["_meta"].as_object_mut().unwrap();
        meta.remove(&format!("io.modelcontextprotocol/{field}"));
        assert_eq!(site.list().body(request.to_string()).answer().await.error(), (400, -32602));
    }
}

#[tokio::test]
async fn each_generation_lacks_the_methods_of_the_other() {
    let site = serve(App::new().open()).await;
    for method in ["initialize", "ping", "logging/setLevel"] {
        assert_eq!(site.mcp(STATELESS, method, json!({})).answer().await.error(), (404, -32601));
    }
    for method in ["subscriptions/listen", "logging/setLevel"] {
        assert_eq!(site.mcp(HANDSHAKE, method, json!({})).answer().await.error(), (200, -32601));
    }
    assert_eq!(site.mcp(HANDSHAKE, "ping", json!({})).answer().await.result(), &json!({}));
}

#[tokio::test]
async fn a_client_may_initialize_on_one_replica_and_call_on_another() {
    let (one, another) = (serve(App::new().open()).await, serve(App::new().open()).await);
    let hello = one.mcp(HANDSHAKE, "initialize", json!({ "protocolVersion": HANDSHAKE }));
    let hello = hello.answer().await;
    let session = hello.header("mcp-session-id").unwrap();

    let params = json!({ "name": "greet", "arguments": { "name": "you" } });
    let call = another.mcp(HANDSHAKE, "tools/call", params).header("mcp-session-id", session);
    let answer = call.answer().await;
    assert_eq!(answer.text(), "Hello, you!");
    assert_eq!(answer.header("content-type"), Some("application/json"));
    let stateless = another.greet().header("mcp-session-id", session).answer().await;
    assert_eq!((stateless.status, stateless.header("mcp-session-id")), (200, None));
}

#[tokio::test]
async fn only_gemini_cli_gets_a_word_before_an_error_and_on_any_replica() {
    let (one, another) = (serve(App::new().open()).await, serve(App::new().open()).await);
    for (client, start) in [
        (json!({ "name": "gemini-cli-mcp-client" }), "Error: {"),
        (json!({ "name": "other" }), "{"),
        (json!(7), "{"),
    ] {
        let hello = json!({ "protocolVersion": HANDSHAKE, "clientInfo": client });
        let hello = one.mcp(HANDSHAKE, "initialize", hello).answer().await;
        let call = another.mcp(HANDSHAKE, "tools/call", json!({ "name": "greet" }));
        let answer =
            call.header("mcp-session-id", hello.header("mcp-session-id").unwrap()).answer().await;
        assert!(answer.text().starts_with(start), "{}", answer.text());
    }
}

#[tokio::test]
async fn delete_and_a_get_that_opens_no_stream_are_not_allowed() {
    let site = serve(App::new().open()).await;
    let stateless_get = site.get("/mcp").header("accept", "text/event-stream");
    for request in [
        site.http(Method::DELETE, "/mcp"),
        site.get("/mcp"),
        stateless_get.header("mcp-protocol-version", STATELESS),
    ] {
        let answer = request.answer().await;
        assert_eq!((answer.status, answer.header("allow")), (405, Some("GET, POST")));
    }
}

#[tokio::test]
async fn a_client_of_2024_11_05_goes_on_after_its_handshake() {
    let (site, old) = (serve(App::new().open()).await, "2024-11-05");
    let hello = site.mcp(old, "initialize", json!({ "protocolVersion": old })).answer().await;
    assert_eq!(hello.result()["protocolVersion"], old);
    let call = site.mcp(old, "tools/call", json!({ "name": "audit" }));
    assert_eq!(call.answer().await.text(), "audited");
    site.listen(old).events().await;
}
