//! Prompts, and completing their arguments.

use axum::{BoxError, Json, extract::Path};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use sezzlee::{
    Caller, Completion, Content, Router, ServerBuilder,
    routing::{get, post},
    testing::Client,
};

use crate::{app::App, wire::*};

#[derive(Deserialize, JsonSchema)]
struct Review {
    /// What to review.
    topic: String,
    words: Option<u16>,
    tone: Option<Tone>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Tone {
    Informal,
    /// As to a court.
    Formal,
    Blunt,
}

/// Starts a review.
#[sezzlee::prompt(title = "Review")]
async fn review(Json(Review { topic, words, tone }): Json<Review>) -> Content {
    let request = format!("Review {topic} in {words:?} words, {tone:?}.");
    Content::new()
        .text(request)
        .media("image/png", b"PNG")
        .assistant()
        .text("Gladly.")
        .user()
        .text("Go on.")
}

/// Briefs an administrator.
#[sezzlee::prompt(tags("admin"))]
async fn briefing(Path(day): Path<String>) -> String {
    format!("Sum up {day}.")
}

fn builder() -> ServerBuilder {
    App::new().guarding(
        Router::new().route("/review", post(review)).route("/briefing/{day}", get(briefing)),
    )
}

async fn client(builder: ServerBuilder, caller: &str) -> Client {
    Client::new(&builder.build().await.unwrap()).caller(Caller::new(caller))
}

#[tokio::test]
async fn a_prompt_lists_its_arguments_and_takes_them_as_people_type_them() {
    let ann = client(builder(), "ann").await;
    let prompts = ann.list_prompts().await.unwrap();
    assert_eq!((prompts.len(), &prompts[0]["title"]), (1, &json!("Review")));
    let topic = json!({ "name": "topic", "description": "What to review.", "required": true });
    assert_eq!(
        (&prompts[0]["arguments"][0], &prompts[0]["arguments"][2]["required"]),
        (&topic, &json!(false))
    );

    let messages = ann
        .get_prompt("review", json!({ "topic": "tea", "words": "50", "tone": "" }))
        .await
        .unwrap();
    let roles: Vec<_> = messages.iter().map(|message| message["role"].as_str().unwrap()).collect();
    assert_eq!(roles, ["user", "user", "assistant", "user"]);
    assert_eq!(messages[0]["content"]["text"], "Review tea in Some(50) words, None.");
    assert_eq!(
        messages[1]["content"],
        json!({ "type": "image", "mimeType": "image/png", "data": "UE5H" })
    );
}

#[tokio::test]
async fn a_hidden_prompt_is_unknown_and_a_bad_argument_is_named_in_the_message() {
    let ann = client(builder(), "ann").await;
    for (name, cause) in
        [("briefing", "Unknown prompt: briefing."), ("review", "(s): topic. topic: ")]
    {
        let error = ann.get_prompt(name, json!({})).await.unwrap_err();
        assert!(error.code() == Some(-32602) && error.body().contains(cause), "{error}");
    }
    let messages =
        client(builder(), "admin").await.get_prompt("briefing", json!({ "day": "today" })).await;
    assert_eq!(
        messages.unwrap(),
        [json!({ "role": "user", "content": { "type": "text", "text": "Sum up today." } })]
    );
}

#[tokio::test]
async fn an_enum_completes_by_itself_and_a_hidden_prompt_does_not() {
    let ann = client(builder(), "ann").await;
    assert_eq!(ann.complete("review", "tone", "FOR").await.unwrap(), ["formal", "informal"]);
    assert_eq!(ann.complete("review", "tone", "").await.unwrap().len(), 3);
    assert!(ann.complete("review", "topic", "t").await.unwrap().is_empty());
    for (prompt, argument) in [("review", "other"), ("briefing", "day")] {
        assert_eq!(ann.complete(prompt, argument, "").await.unwrap_err().code(), Some(-32602));
    }
}

#[tokio::test]
async fn a_function_gets_the_caller_and_the_other_arguments_and_is_cut_at_a_hundred() {
    let suggest = async |typed: Completion| -> Result<_, BoxError> {
        let (caller, tone) =
            (typed.caller.unwrap(), typed.arguments.get("tone").ok_or("password=hunter2")?);
        Ok((0..150).map(|index| format!("{} {tone} {}{index}", caller.id(), typed.value)).collect())
    };
    let site = serve(builder().complete("review", "topic", suggest)).await;
    let complete = |others| {
        let (reference, argument) = (
            json!({ "type": "ref/prompt", "name": "review" }),
            json!({ "name": "topic", "value": "t" }),
        );
        let params =
            json!({ "ref": reference, "argument": argument, "context": { "arguments": others } });
        site.mcp(STATELESS, "completion/complete", params).bearer_auth("token-ann").answer()
    };
    let answer = complete(json!({ "tone": "blunt" })).await;
    let completion = &answer.result()["completion"];
    assert_eq!(
        (&completion["values"][99], completion["values"].get(100)),
        (&json!("ann blunt t99"), None)
    );
    assert_eq!((&completion["total"], &completion["hasMore"]), (&json!(150), &json!(true)));

    let failed = complete(json!({})).await;
    assert!(failed.error() == (200, -32603) && !failed.body.contains("hunter2"), "{failed:?}");
    let error = builder().complete("review", "tpoic", suggest).build().await.unwrap_err();
    assert!(error.to_string().contains("`tpoic`"), "{error}");
}
