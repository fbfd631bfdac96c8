//! Resources: other views of a `GET` handler.

use axum::{
    Json,
    extract::{Path, Query},
    http::{StatusCode, header::CONTENT_TYPE},
    response::IntoResponse,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sezzlee::{Caller, Content, Router, ServerBuilder, ToolSpec, routing::get, testing::Client};

use crate::{app::App, wire::*};

#[derive(Serialize, JsonSchema)]
struct Ticket {
    id: u32,
    tenant: String,
    lines: Option<u8>,
    token: &'static str,
}

#[derive(Deserialize, JsonSchema)]
struct Scope {
    tenant: String,
    lines: Option<u8>,
}

/// One ticket.
#[sezzlee::tool(read_only, fill(tenant = "north"), hide_output(token))]
#[sezzlee::resource("tickets://{id}{?lines}", title = "Ticket")]
async fn ticket(
    Path(id): Path<u32>,
    Query(scope): Query<Scope>,
) -> Result<Json<Ticket>, StatusCode> {
    let ticket = Ticket { id, tenant: scope.tenant, lines: scope.lines, token: "secret" };
    if id < 400 { Ok(Json(ticket)) } else { Err(StatusCode::from_u16(id as u16).unwrap()) }
}

/// The newest tickets.
#[sezzlee::resource("tickets://newest")]
#[sezzlee::tool(read_only, tags("admin"))]
async fn newest() -> Content {
    Content::new().link("tickets://7", "Ticket 7")
}

/// A file.
#[sezzlee::resource("files:///{+path}", max_result_bytes = 2000)]
async fn file(Path(path): Path<String>) -> impl IntoResponse {
    match path.as_str() {
        "logo.png" => ([(CONTENT_TYPE, "image/png")], b"\x89PNG".to_vec()),
        "large" => ([(CONTENT_TYPE, "text/plain")], vec![b'x'; 3000]),
        _ => ([(CONTENT_TYPE, "text/markdown; charset=utf-8")], path.into_bytes()),
    }
}

fn builder() -> ServerBuilder {
    let router = Router::new().route("/tickets/{id}", get(ticket)).route("/newest", get(newest));
    App::new().guarding(router.route("/files/{*path}", get(file)))
}

async fn client(caller: &str) -> Client {
    Client::new(&builder().build().await.unwrap()).caller(Caller::new(caller))
}

#[tokio::test]
async fn the_lists_hold_what_the_caller_may_see_and_no_resource_is_a_tool() {
    let files =
        json!({ "name": "file", "description": "A file.", "uriTemplate": "files:///{+path}" });
    let tickets = json!({
        "name": "ticket", "title": "Ticket", "description": "One ticket.",
        "uriTemplate": "tickets://{id}{?lines}", "mimeType": "application/json",
    });
    let ann = client("ann").await;
    assert_eq!(ann.list_resources().await.unwrap(), [files, tickets]);
    assert_eq!(client("admin").await.list_resources().await.unwrap()[0]["uri"], "tickets://newest");
    assert_eq!(ann.list().await.unwrap().len(), 2, "`ticket` and `read_result`");
    assert_eq!(ann.call("file", json!({ "path": "a" })).await.unwrap_err().code(), Some(-32602));
}

#[tokio::test]
async fn a_resource_beside_a_tool_fills_and_hides_as_the_tool_does() {
    let ann = client("ann").await;
    let contents = ann.read_resource("TICKETS://7?lines=2").await.unwrap();
    let text = r#"{"id":7,"tenant":"north","lines":2}"#;
    assert_eq!(
        contents,
        [json!({ "uri": "TICKETS://7?lines=2", "mimeType": "application/json", "text": text })]
    );
    assert!(ann.read_resource("tickets://7?lines=").await.is_ok());
    assert!(ann.read_resource("files:///123").await.is_ok(), "digits for a string stay one");
    for (uri, cause) in [
        ("tickets://7?tenant=south", "Unknown variable"),
        ("tickets://7?lines=1&lines=2", "given twice"),
        ("tickets://seven", "id: "),
        ("tickets://true", "id: "),
        ("tickets://7?lines=256", "lines: "),
        // What is hidden is as if it never was, and so the template gets this one.
        ("tickets://newest", "id: "),
    ] {
        let error = ann.read_resource(uri).await.unwrap_err();
        assert!(error.code() == Some(-32602) && error.body().contains(cause), "{uri}: {error}");
    }
}

#[tokio::test]
async fn contents_are_text_or_bytes_by_media_type_and_a_variable_stays_text() {
    let ann = client("ann").await;
    let read = async |uri| ann.read_resource(uri).await.map(|mut contents| contents.remove(0));
    assert_eq!(
        read("files:///logo.png").await.unwrap(),
        json!({ "uri": "files:///logo.png", "mimeType": "image/png", "blob": "iVBORw==" })
    );
    let text = read("files:///a/b%20%C3%A9%3Fx=1%23.md#top").await.unwrap();
    assert_eq!(
        (&text["text"], &text["mimeType"]),
        (&json!("a/b é?x=1#.md"), &json!("text/markdown"))
    );
    for uri in ["files:///../newest", "files:///a/%2E%2E/%2E%2E/newest"] {
        assert_eq!(read(uri).await.unwrap_err().code(), Some(-32602), "{uri}");
    }
    assert!(read("files:///large").await.unwrap_err().body().contains("response_too_large"));
}

#[tokio::test]
async fn a_404_and_an_unknown_uri_are_not_found_in_the_words_of_each_revision() {
    let site = serve(builder()).await;
    let read = |revision, uri: &str| {
        site.mcp(revision, "resources/read", json!({ "uri": uri }))
            .bearer_auth("token-ann")
            .answer()
    };
    for (revision, code) in [(STATELESS, -32602), (HANDSHAKE, -32002)] {
        for uri in
            ["tickets://404", "tickets://1/2", "tickets://", "tickets://%FF", "other://1", "t"]
        {
            let error =
                json!({ "code": code, "message": "Resource not found", "data": { "uri": uri } });
            assert_eq!(read(revision, uri).await.json["error"], error);
        }
        assert_eq!(read(revision, "tickets://500").await.error(), (200, -32603));
    }
    assert_eq!(read(STATELESS, "tickets://1").await.result()["cacheScope"], "private");
    assert!(read(HANDSHAKE, &"a".repeat(9000)).await.body.contains("at most 8192 bytes"));

    let other = message(STATELESS, "resources/read", json!({ "uri": "tickets://2" })).to_string();
    let mismatched =
        site.mcp(STATELESS, "resources/read", json!({ "uri": "tickets://1" })).body(other);
    assert_eq!(mismatched.bearer_auth("token-ann").answer().await.error(), (400, -32020));
}

#[tokio::test]
async fn a_tool_can_link_to_a_resource() {
    let site = serve(builder()).await;
    let link = async |revision| -> Value {
        let request = site.mcp(revision, "tools/call", json!({ "name": "newest" }));
        request.bearer_auth("token-admin").answer().await.result()["content"][0].clone()
    };
    assert_eq!(
        link(STATELESS).await,
        json!({ "type": "resource_link", "uri": "tickets://7", "name": "Ticket 7" })
    );
    assert_eq!(link("2025-03-26").await["text"], "Ticket 7: tickets://7");
}

#[tokio::test]
async fn an_app_without_resources_or_prompts_declares_none_and_lists_none() {
    let site = serve(App::new().open()).await;
    let hello = site.mcp(HANDSHAKE, "initialize", json!({})).answer().await;
    assert_eq!(hello.result()["capabilities"], json!({ "tools": { "listChanged": true } }));
    for revision in BOTH {
        for (method, field) in [
            ("resources/list", "resources"),
            ("resources/templates/list", "resourceTemplates"),
            ("prompts/list", "prompts"),
        ] {
            assert_eq!(
                site.mcp(revision, method, json!({})).answer().await.result()[field],
                json!([])
            );
        }
    }
}

#[tokio::test]
async fn an_app_with_resources_declares_them_and_completions() {
    let site = serve(builder()).await;
    let hello =
        site.mcp(HANDSHAKE, "initialize", json!({})).bearer_auth("token-ann").answer().await;
    let lists = json!({ "listChanged": true });
    let resources = json!({ "listChanged": true, "subscribe": true });
    assert_eq!(
        hello.result()["capabilities"],
        json!({ "tools": lists, "resources": resources, "completions": {} })
    );
}

#[tokio::test]
async fn a_resource_that_does_not_fit_its_handler_fails_the_build() {
    let greeting = |uri| ToolSpec::route("GET /greet/{name}", "greeting", "Greets.").resource(uri);
    for (specs, cause) in [
        (vec![greeting("greetings://{nmae}")], "variable `nmae`"),
        (vec![greeting("greetings://all")], "requires `name`"),
        (vec![greeting("greetings://{name}/{name}")], "twice"),
        (vec![greeting("/greet/{name}")], "begins with a scheme"),
        (vec![greeting("g://{name}").task(true)], "a resource has no"),
        (vec![greeting("g://{name}"), greeting("G://{name}")], "the same URIs"),
        (
            vec![ToolSpec::route("POST /transfer", "sent", "Sends.").resource("t://all")],
            "method is POST",
        ),
    ] {
        let error = specs
            .into_iter()
            .fold(App::new().open(), ServerBuilder::tool)
            .build()
            .await
            .unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
