//! `Ask`: a handler's own questions.

use std::sync::{Arc, Mutex};

use axum::{
    extract::{Path, State},
    http::StatusCode,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use sezzlee::{
    Ask, AskError, ErrorCode, Router, ServerBuilder,
    routing::post,
    testing::{Answer, Client, Question, ToolResult},
};

use crate::{
    app::App,
    wire::{Exchange, HANDSHAKE, STATELESS, serve},
};

#[derive(Debug, Deserialize, JsonSchema)]
#[expect(dead_code)]
struct Booking {
    /// How many will come.
    #[schemars(range(min = 1, max = 8))]
    guests: u8,
    #[schemars(email)]
    email: Option<String>,
    seating: Option<Seating>,
    #[serde(default)]
    diets: Vec<Seating>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Seating {
    Inside,
    /// On the terrace
    Outside,
}

#[derive(Deserialize, JsonSchema)]
struct Word {
    word: String,
}

#[derive(Deserialize, JsonSchema)]
struct Nested {
    inner: Word,
}

/// Asks as its script says.
#[sezzlee::tool]
#[sezzlee::tool(name = "approved_interview", confirm)]
async fn interview(
    State(app): State<App>,
    ask: Ask,
    Path(script): Path<String>,
) -> Result<String, AskError> {
    app.note("began");
    let word =
        async |key, message: &str| ask.form::<Word>(key, message).await.map(|form| form.word);
    let answer = match script.as_str() {
        "booking" => format!("{:?}", ask.form::<Booking>("booking", "Your table?").await?),
        "in_turn" => word("a", "First?").await? + &word("a", "First?").await?,
        "together" => {
            <[String; 2]>::from(tokio::try_join!(word("a", "A?"), word("b", "B?"))?).concat()
        }
        "shifting" => word("a", &format!("Run {}?", app.steps().len())).await?,
        "fallback" => word("a", "Optional?").await.unwrap_or_else(|error| format!("{error:?}")),
        "spawned" => {
            let (app, ask) = (app.clone(), ask.clone());
            let with_default = async move {
                let word =
                    ask.form::<Word>("a", "A?").await.map_or("default".into(), |form| form.word);
                app.note("written");
                word
            };
            tokio::spawn(with_default).await.unwrap()
        }
        "nested" => ask.form::<Nested>("a", "Nested?").await?.inner.word,
        url => ask.url("key", "Enter your key.", url).await.map(|()| "opened".to_owned())?,
    };
    app.note("finished");
    Ok(answer)
}

/// Hides why it fails, as an app with `anyhow` would.
#[sezzlee::tool]
async fn opaque_interview(ask: Ask) -> Result<String, StatusCode> {
    ask.form::<Word>("a", "A?")
        .await
        .map(|form| form.word)
        .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
}

fn builder(app: &App) -> ServerBuilder {
    let router = Router::new()
        .route("/interview/{script}", post(interview))
        .route("/opaque", post(opaque_interview));
    app.builder(router.with_state(app.clone())).allow_anonymous()
}

/// Calls a tool for a user who gives these answers, and then the last one again.
async fn converse(
    app: &App,
    tool: &str,
    arguments: Value,
    answers: &[Answer],
) -> (ToolResult, Vec<Question>) {
    let (questions, answers) = (Arc::new(Mutex::new(Vec::new())), answers.to_vec());
    let seen = Arc::clone(&questions);
    let client = Client::new(&builder(app).build().await.unwrap()).answering(move |question| {
        let mut seen = seen.lock().unwrap();
        seen.push(question.clone());
        answers[seen.len().min(answers.len()) - 1].clone()
    });
    let result = client.call(tool, arguments).await.unwrap();
    let questions = questions.lock().unwrap().clone();
    (result, questions)
}

async fn run(app: &App, script: &str, answers: &[Answer]) -> (ToolResult, Vec<Question>) {
    converse(app, "interview", json!({ "script": script }), answers).await
}

fn word(word: &str) -> Answer {
    Answer::Accept(json!({ "word": word }))
}

#[tokio::test]
async fn a_type_becomes_a_flat_form_whose_answer_is_coerced_and_checked() {
    let sloppy = json!({ "guests": "4", "email": "", "seating": "outside", "extra": 1 });
    let answers = [Answer::Accept(json!({ "guests": 9 })), Answer::Accept(sloppy)];
    let (result, questions) = run(&App::new(), "booking", &answers).await;
    assert_eq!(
        result.text(),
        "Booking { guests: 4, email: None, seating: Some(Outside), diets: [] }"
    );

    let options = json!([{ "const": "inside", "title": "inside" }, { "const": "outside", "title": "On the terrace" }]);
    let fields = json!({
        "guests": { "type": "integer", "description": "How many will come.", "minimum": 1, "maximum": 8 },
        "email": { "type": "string", "format": "email" },
        "seating": { "type": "string", "oneOf": options },
        "diets": { "type": "array", "items": { "anyOf": options } },
    });
    assert_eq!(
        questions[0].form,
        Some(json!({ "type": "object", "properties": fields, "required": ["guests"] }))
    );
    assert!(
        questions[1].message.starts_with("Your table?\n\nThat answer was not taken: guests: "),
        "{questions:?}"
    );
}

#[tokio::test]
async fn the_handler_runs_again_for_each_round_and_never_beyond_an_open_question() {
    let app = App::new();
    assert_eq!(run(&app, "in_turn", &[word("x"), word("y")]).await.0.text(), "xy");
    assert_eq!(app.steps(), ["began", "began", "began", "finished"]);

    let app = App::new();
    assert_eq!(run(&app, "together", &[word("x"), word("y")]).await.0.text(), "xy");
    assert_eq!(app.steps(), ["began", "began", "finished"]);
}

#[tokio::test]
async fn a_handler_on_a_task_of_its_own_does_not_go_on_while_the_user_is_asked() {
    let app = App::new();
    assert_eq!(run(&app, "spawned", &[word("x")]).await.0.text(), "x");
    assert_eq!(app.steps(), ["began", "began", "written", "finished"]);
}

#[tokio::test]
async fn one_approval_covers_the_rounds_that_follow_it() {
    let (app, arguments) = (App::new(), json!({ "script": "in_turn" }));
    let answers = [Answer::Approve, word("x"), word("y")];
    let (result, questions) = converse(&app, "approved_interview", arguments, &answers).await;
    assert_eq!((result.text(), questions.len()), ("xy", 3));
}

#[tokio::test]
async fn an_answer_does_not_count_for_other_words_and_rounds_have_an_end() {
    let app = App::new();
    let (result, questions) = run(&app, "shifting", &[word("x")]).await;
    assert_eq!((result.error_code(), questions.len()), (Some(ErrorCode::CannotAsk), 16));
    assert!(!app.steps().contains(&"finished"));
}

#[tokio::test]
async fn a_refusal_is_declined_and_any_other_error_after_it_stands() {
    let app = App::new();
    for answer in [Answer::Decline, Answer::Dismiss] {
        let answers = [answer];
        assert_eq!(run(&app, "booking", &answers).await.0.error_code(), Some(ErrorCode::Declined));
        let (opaque, _) = converse(&app, "opaque_interview", json!({}), &answers).await;
        assert_eq!(opaque.error_code(), Some(ErrorCode::BackendError));
        assert!(opaque.text().contains("The user declined a question"));
    }
    assert_eq!(run(&app, "fallback", &[Answer::Dismiss]).await.0.text(), "Dismissed");
}

#[tokio::test]
async fn a_page_is_offered_only_over_https_and_an_unfit_form_is_the_apps_fault() {
    let app = App::new();
    let (result, questions) = run(&app, "https://example.com/key", &[Answer::Approve]).await;
    assert_eq!(
        (result.text(), questions[0].url.as_deref()),
        ("opened", Some("https://example.com/key"))
    );
    for script in ["http://example.com/key", "javascript:alert(1)", "nested"] {
        let (result, questions) = run(&app, script, &[Answer::Approve]).await;
        assert_eq!(
            (result.error_code(), questions.len()),
            (Some(ErrorCode::BackendError), 0),
            "{script}"
        );
    }
}

#[tokio::test]
async fn rest_and_clients_that_cannot_ask_learn_that_nobody_can_be_asked() {
    let site = serve(builder(&App::new())).await;
    assert_eq!(site.post("/interview/booking", "").answer().await.status, 428);
    assert_eq!(
        site.call("interview", json!({ "script": "fallback" })).answer().await.text(),
        "NobodyToAsk"
    );
    assert_eq!(
        site.call("interview", json!({ "script": "booking" })).answer().await.error(),
        (400, -32021)
    );

    let forms =
        json!({ "io.modelcontextprotocol/clientCapabilities": { "elicitation": { "form": {} } } });
    let call = json!({ "name": "interview", "arguments": { "script": "https://example.com" }, "_meta": forms });
    let answer = site.mcp(STATELESS, "tools/call", call).answer().await;
    assert_eq!(
        answer.json["error"]["data"]["requiredCapabilities"],
        json!({ "elicitation": { "url": {} } })
    );
}

#[tokio::test]
async fn an_older_client_gets_each_round_on_one_stream() {
    let site = serve(builder(&App::new())).await;
    let session = site.session(json!({ "elicitation": { "form": {}, "url": {} } })).await;
    for (script, questions, text) in
        [("in_turn", 2, "ww"), ("together", 2, "ww"), ("https://example.com", 1, "opened")]
    {
        let call = json!({ "name": "interview", "arguments": { "script": script } });
        let mut events = site
            .mcp(HANDSHAKE, "tools/call", call)
            .header("mcp-session-id", &session)
            .events()
            .await;
        for _ in 0..questions {
            let question = events.next().await.unwrap();
            assert_eq!(question["params"]["elicitationId"].is_string(), text == "opened");
            let result = json!({ "action": "accept", "content": { "word": "w" } });
            site.post("/mcp", json!({ "jsonrpc": "2.0", "id": question["id"], "result": result }))
                .answer()
                .await;
        }
        assert_eq!(events.rest().await[0]["result"]["content"][0]["text"], text);
    }
}
