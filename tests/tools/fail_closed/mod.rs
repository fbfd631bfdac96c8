//! Where sezzlee cannot show that a rule was applied, or that a value keeps its meaning, the build
//! fails or the call is refused. Beside each refusal stands a right program, which must work.
//!
//! The judge is what the handler received and what the answer holds.

mod absence;
mod answers;
mod cost;
mod dialects;
mod formats;
mod hidden_inputs;
mod inputs;
#[path = "../../protocol/log.rs"]
mod log;
mod member_fills;
mod patterns;
mod routes;
mod secrets;
mod unseen_in_schemas;

use base64::{Engine, prelude::BASE64_STANDARD};
use sezzlee::{Caller, Router, ServerBuilder, testing::Client};

use crate::app::{App, assert_mentions, build_error, builder};

/// Builds `router`, which must fail with `code` and a message that holds each of `parts`.
async fn assert_fails(router: impl Into<Router>, code: &str, parts: &[&str]) {
    let error = build_error(builder(router)).await;
    let found = error.diagnostics().iter().find(|found| found.code() == code);
    assert_mentions(found.unwrap_or_else(|| panic!("no {code} in {error}")), parts);
}

/// For a program that may either fail to build or be made safe.
pub async fn try_build(builder: ServerBuilder) -> Option<App> {
    match builder.build().await {
        Ok(server) => Some(App { client: Client::new(&server), server }),
        Err(error) => {
            assert_mentions(error, &["argument_unresolved"]);
            None
        }
    }
}

/// The call must fail before the handler answers.
pub async fn assert_refused(app: &App, tool: &str, arguments: &str) {
    for result in [app.call(tool, arguments).await, app.invoke(tool, arguments).await] {
        let is_refused = result.is_error() && result.json().get("status").is_none();
        assert!(is_refused, "{tool} {arguments}: {}", result.text());
    }
}

/// All that a call shows an agent, made directly and through `invoke_tool`, with media decoded.
pub async fn all_shown(app: &App, tool: &str, arguments: &str) -> String {
    let mut shown = String::new();
    for result in [app.call(tool, arguments).await, app.invoke(tool, arguments).await] {
        shown += &format!("{result:?}");
        for block in result.content() {
            if let Some(data) = block["data"].as_str().or(block["resource"]["blob"].as_str()) {
                shown += &String::from_utf8_lossy(&BASE64_STANDARD.decode(data).unwrap());
            }
        }
    }
    shown
}

fn of_tenant(app: &App, tenant: serde_json::Value) -> App {
    app.as_caller(Caller::new("clerk").with_claim("tenant", tenant))
}
