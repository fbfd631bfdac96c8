//! Every way to a tool leads through its question.

use sezzlee::{
    Caller, ErrorCode, Listing, Member, ToolSpec,
    testing::{self, Client},
};

use super::*;
use crate::a2a_client::{agent, send};

async fn user(builder: ServerBuilder, answer: testing::Answer) -> Client {
    let server = builder.build().await.unwrap();
    Client::new(&server).caller(Caller::new("ann")).answering(move |_| answer.clone())
}

#[tokio::test]
async fn a_client_that_cannot_ask_is_told_why_as_its_revision_prescribes() {
    let app = App::new();
    let site = serve(builder(&app)).await;
    let mut only_urls = asking("refund", order());
    only_urls["_meta"]["io.modelcontextprotocol/clientCapabilities"]["elicitation"] =
        json!({ "url": {} });
    for params in [json!({ "name": "refund", "arguments": order() }), only_urls] {
        let answer = site.call_as("ann", params).answer().await;
        assert_eq!(answer.error(), (400, -32021));
        let error = &answer.json["error"];
        assert_eq!(error["data"]["requiredCapabilities"], json!({ "elicitation": { "form": {} } }));
        assert!(error["message"].as_str().unwrap().contains("once a person has approved"));
    }

    // An older revision has neither capabilities in a request nor answers in one.
    let state = site.question_of(asking("refund", order())).await;
    let older = site.mcp(HANDSHAKE, "tools/call", approved(asking("refund", order()), &state));
    assert_eq!(older.bearer_auth("token-ann").answer().await.text_as_json()["error"], "cannot_ask");
    assert!(app.steps().is_empty());
}

#[tokio::test]
async fn nobody_is_asked_about_arguments_that_do_not_pass() {
    let site = serve(builder(&App::new())).await;
    let answer = site.call_as("ann", asking("refund", json!({ "cents": -1 }))).answer().await;
    assert_eq!(answer.text_as_json()["error"], "validation_failed");
}

#[tokio::test]
async fn the_invoke_tools_ask_as_a_direct_call_does() {
    let app = App::new();
    let searching =
        || builder(&app).listing(Listing::Search).confirm_when(|tool| tool.name() == "greet");
    for (invoker, tool, arguments) in [
        ("invoke_tool", "refund", order()),
        ("invoke_read_only_tool", "greet", json!({ "name": "you" })),
    ] {
        let call = json!({ "name": tool, "arguments": arguments });
        let wary = user(searching(), testing::Answer::Decline).await;
        assert_eq!(
            wary.call(invoker, &call).await.unwrap().error_code(),
            Some(ErrorCode::Declined)
        );
        let willing = user(searching(), testing::Answer::Approve).await;
        assert_eq!(willing.call(invoker, &call).await.unwrap().json()["status"], 200);
    }
    assert_eq!(app.steps(), ["refunded"]);
}

#[tokio::test]
async fn a_batch_and_a2a_have_nobody_to_ask() {
    let app = App::new();
    let site = serve(builder(&app).a2a(agent())).await;
    let session = site.session(json!({ "elicitation": {} })).await;
    let batch = json!([call_message("refund", order())]);
    let answer = site
        .post("/mcp", batch)
        .bearer_auth("token-ann")
        .header("mcp-session-id", session)
        .answer()
        .await;
    assert!(
        answer.json[0]["result"]["content"][0]["text"].as_str().unwrap().contains("cannot_ask")
    );

    let answer = send(&site, "refund", order()).bearer_auth("token-ann").answer().await;
    assert_eq!(answer.json["error"]["data"][0]["reason"], "CANNOT_ASK");
    assert!(app.steps().is_empty());
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Command {
    /// Holds.
    HoldAll,
    /// Drops.
    DropAll,
}

/// Runs a command.
#[sezzlee::tool]
#[sezzlee::family("kind", variants(drop_all(confirm = "Drop everything?", scopes("all"))))]
async fn command(Json(_): Json<Command>) {}

#[tokio::test]
async fn members_variants_specs_and_rules_can_each_ask() {
    let app = App::new();
    let member = |name| Member::new(name, name, "Echoes.", json!({ "type": "object" }));
    app.set_members([
        member("asks").confirm("Sure?"),
        member("plain"),
        member("typo").confirm("{amount}?"),
    ]);
    let server = (app.guarding(app.router().route("/command", post(command))))
        .tool(ToolSpec::route("GET /pretty", "spec", "Reads.").confirm(true))
        .confirm_when(|tool| tool.has_tag("admin"))
        .confirm_when(|tool| tool.name() == "picture" && panic!("a bug"))
        .build()
        .await
        .unwrap();
    let tools = server.catalog().tools();
    let asking: Vec<_> =
        tools.iter().filter(|tool| tool.needs_approval()).map(|tool| tool.name()).collect();
    assert_eq!(asking, ["asks", "audit", "drop_all", "picture", "spec"]);
    assert!(server.catalog().tool("drop_all").unwrap().scopes().eq(["all"]));
    let diagnostics = server.catalog().diagnostics();
    assert!(
        diagnostics
            .iter()
            .any(|found| found.subject() == "typo" && found.message().contains("{amount}"))
    );

    let wary =
        Client::new(&server).caller(Caller::new("ann")).answering(|_| testing::Answer::Decline);
    assert_eq!(wary.call("asks", json!({})).await.unwrap().error_code(), Some(ErrorCode::Declined));
    assert!(!wary.call("plain", json!({})).await.unwrap().is_error());
}

/// Wipes a disk.
#[sezzlee::tool(destructive, name = "wipe")]
#[sezzlee::prompt(name = "wipe_prompt")]
#[sezzlee::resource("old://disk", fill(disk = "old"))]
#[sezzlee::resource("new://disk", fill(disk = "new"))]
async fn wipe(State(app): State<App>, axum::extract::Path(_): axum::extract::Path<String>) {
    app.note("wiped");
}

#[tokio::test]
async fn another_view_of_a_handler_is_no_way_around_its_tool() {
    let app = App::new();
    let wiping = || {
        let router = Router::new().route("/wipe/{disk}", sezzlee::routing::get(wipe));
        app.guarding(router.with_state(app.clone()))
    };
    let site =
        serve(wiping().confirm_when(|tool| tool.name() == "wipe" && tool.uri().is_none())).await;
    let send =
        |method, params| site.mcp(STATELESS, method, params).bearer_auth("token-ann").answer();
    let prompted = send("prompts/get", asking("wipe_prompt", json!({ "disk": "a" }))).await;
    assert_eq!(prompted.result()["resultType"], "input_required");

    let reading = |uri| json!({ "uri": uri, "_meta": asking("", json!({}))["_meta"] });
    let asked = send("resources/read", reading("old://disk")).await;
    assert!(asked.body.contains("Resource: old://disk"), "{asked:?}");
    let moved = approved(reading("new://disk"), asked.result()["requestState"].as_str().unwrap());
    assert_eq!(send("resources/read", moved).await.error(), (200, -32602));

    let hiding = wiping().visibility(|tool, _, _| tool.hints().destructive != Some(true));
    let client = user(hiding, testing::Answer::Approve).await;
    assert!(
        client.list_prompts().await.unwrap().is_empty()
            && client.read_resource("old://disk").await.is_err()
    );
    assert!(app.steps().is_empty());
}
