//! Handlers that ask the user.

use axum::extract::Query;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sezzlee::{Ask, AskError, Router, routing::get};

pub fn routes() -> Router {
    Router::new()
        .route("/ask/name", get(test_input_required_result_elicitation))
        .route("/ask/approval", get(approved))
        .route("/ask/twice", get(test_input_required_result_multi_round))
        .route("/ask/context", get(test_input_required_result_prompt))
        .route("/ask/account", get(test_elicitation))
        .route("/ask/defaults", get(test_elicitation_sep1034_defaults))
        .route("/ask/enums", get(test_elicitation_sep1330_enums))
}

#[derive(Deserialize, JsonSchema)]
pub struct Name {
    pub name: String,
}

/// Greets the user by the name that they give.
#[sezzlee::tool(read_only)]
#[sezzlee::tool(read_only, name = "test_streaming_elicitation")]
async fn test_input_required_result_elicitation(ask: Ask) -> Result<String, AskError> {
    let Name { name } = ask.form("user_name", "What is your name?").await?;
    Ok(format!("Hello, {name}!"))
}

/// Runs once the user has approved it.
#[sezzlee::tool(confirm, name = "test_input_required_result_request_state")]
#[sezzlee::tool(confirm, name = "test_input_required_result_tampered_state")]
async fn approved() -> &'static str {
    "state-ok"
}

#[derive(Deserialize, JsonSchema)]
struct Colour {
    color: String,
}

/// Asks one question after another.
#[sezzlee::tool(read_only)]
async fn test_input_required_result_multi_round(ask: Ask) -> Result<String, AskError> {
    let Name { name } = ask.form("step1", "Step 1: What is your name?").await?;
    let Colour { color } = ask.form("step2", "Step 2: What is your favorite color?").await?;
    Ok(format!("{name} likes {color}."))
}

#[derive(Deserialize, JsonSchema)]
struct Context {
    context: String,
}

/// A prompt that asks for its context.
#[sezzlee::prompt]
async fn test_input_required_result_prompt(ask: Ask) -> Result<String, AskError> {
    let Context { context } =
        ask.form("user_context", "What context should the prompt use?").await?;
    Ok(format!("Keep this in mind: {context}"))
}

#[derive(Deserialize, JsonSchema)]
struct Wording {
    message: String,
}

#[derive(Deserialize, JsonSchema)]
struct Account {
    username: String,
    email: String,
}

/// Asks for an account, in the caller's words.
#[sezzlee::tool(read_only)]
async fn test_elicitation(ask: Ask, Query(wording): Query<Wording>) -> Result<String, AskError> {
    let Account { username, email } = ask.form("account", wording.message).await?;
    Ok(format!("User response: {username}, {email}"))
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Profile {
    name: String,
    age: u32,
    score: f64,
    status: Status,
    verified: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Status {
    Active,
    Inactive,
    Pending,
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            name: "John Doe".into(),
            age: 30,
            score: 95.5,
            status: Status::Active,
            verified: true,
        }
    }
}

/// Shows a form whose fields have defaults.
#[sezzlee::tool(read_only)]
async fn test_elicitation_sep1034_defaults(ask: Ask) -> Result<String, AskError> {
    let profile: Profile = ask.form("profile", "Check your profile.").await?;
    Ok(format!("Elicitation completed: action=accept, content={}", json!(profile)))
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Choices {
    untitled_single: Untitled,
    titled_single: Titled,
    #[schemars(extend("enumNames" = ["Option One", "Option Two", "Option Three"]))]
    legacy_enum: Legacy,
    untitled_multi: Vec<Untitled>,
    titled_multi: Vec<Titled>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Untitled {
    Option1,
    Option2,
    Option3,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Titled {
    /// First Option
    Value1,
    /// Second Option
    Value2,
    /// Third Option
    Value3,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Legacy {
    Opt1,
    Opt2,
    Opt3,
}

/// Shows a form with each kind of choice.
#[sezzlee::tool(read_only)]
async fn test_elicitation_sep1330_enums(ask: Ask) -> Result<String, AskError> {
    let choices: Choices = ask.form("choices", "Make your choices.").await?;
    Ok(format!("Elicitation completed: action=accept, content={}", json!(choices)))
}
