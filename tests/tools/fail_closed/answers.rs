//! A success is told as one, and a write that was applied is never told as a plain failure.

use std::io;

use axum::{
    Json,
    body::Body,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use futures_util::stream;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use serde_json::json;
use sezzlee::{
    Router,
    routing::{get, head},
};

use super::log;
use crate::app::{App, assert_mentions};

#[derive(Serialize, JsonSchema)]
struct Reading {
    ratio: f64,
    history: Vec<f32>,
}

/// Official clients throw away a success whose structure is missing or breaks the output schema.
async fn assert_succeeds(app: &App, tool: &str, arguments: &str) {
    let result = app.call(tool, arguments).await;
    assert!(!result.is_error(), "{tool}: {}", result.text());
    if let Some(schema) = &app.output_schema(tool) {
        let structured = result.structured().unwrap_or_else(|| panic!("{tool}: {result:?}"));
        assert!(jsonschema::is_valid(schema, structured), "{structured} does not fit {schema}");
    }
    assert!(!app.invoke(tool, arguments).await.is_error(), "{tool}");
}

#[tokio::test]
async fn a_write_whose_answer_is_lost_says_that_it_was_applied() {
    /// Creates, and then fails to say what.
    #[sezzlee::tool]
    async fn breaks_off() -> impl IntoResponse {
        let chunks = [Ok("{"), Err(io::Error::other("the disk is gone"))];
        (StatusCode::CREATED, Body::from_stream(stream::iter(chunks)))
    }
    /// Creates, and answers with broken JSON.
    #[sezzlee::tool(hide_output(token), unchecked_names)]
    async fn unredactable() -> impl IntoResponse {
        (StatusCode::CREATED, [("content-type", "application/json")], r#"{"token":"a"#)
    }
    let app = App::new(posts!(breaks_off, unredactable)).await;
    for tool in app.tool_names() {
        for result in [app.call(&tool, "{}").await, app.invoke(&tool, "{}").await] {
            assert_mentions(result.text(), &["was applied", "do not repeat"]);
            assert_ne!(result.json()["retryable"], true);
        }
    }
}

#[tokio::test]
async fn a_float_that_is_not_finite_is_no_mismatch() {
    /// Divides by zero.
    #[sezzlee::tool]
    async fn odd_reading() -> Json<Reading> {
        Json(Reading { ratio: f64::INFINITY, history: vec![1.0, f32::NAN] })
    }
    /// Divides zero by zero.
    #[sezzlee::tool]
    async fn odd_number() -> Json<f64> {
        Json(f64::NAN)
    }
    let app = App::new(posts!(odd_reading, odd_number)).await;
    assert_succeeds(&app, "odd_reading", "{}").await;
    assert_succeeds(&app, "odd_number", "{}").await;
}

#[tokio::test]
async fn a_head_request_succeeds_without_a_body() {
    /// Says whether there is a reading.
    #[sezzlee::tool(read_only)]
    async fn has_reading() -> Json<Reading> {
        Json(Reading { ratio: 1.0, history: Vec::new() })
    }
    let app = App::new(Router::new().route("/reading", head(has_reading))).await;
    assert_succeeds(&app, "has_reading", "{}").await;
}

#[tokio::test]
async fn no_content_is_a_success_where_the_output_is_optional() {
    /// Gives the next reading, if any.
    #[sezzlee::tool(output = Option<Reading>)]
    async fn next_reading() -> StatusCode {
        StatusCode::NO_CONTENT
    }
    assert_succeeds(&App::new(posts!(next_reading)).await, "next_reading", "{}").await;
}

#[tokio::test]
async fn not_modified_is_a_success() {
    /// Gives the reading unless the caller has it.
    #[sezzlee::tool(read_only, header("If-None-Match"), output = Reading)]
    async fn cached_reading(headers: HeaderMap) -> Response {
        if headers.contains_key("if-none-match") {
            return StatusCode::NOT_MODIFIED.into_response();
        }
        Json(Reading { ratio: 1.0, history: Vec::new() }).into_response()
    }
    /// Never has news.
    #[sezzlee::tool(read_only)]
    async fn no_news() -> StatusCode {
        StatusCode::NOT_MODIFIED
    }
    let router = Router::new().route("/cached", get(cached_reading)).route("/news", get(no_news));
    let app = App::new(router).await;
    assert_succeeds(&app, "cached_reading", "{}").await;
    assert_succeeds(&app, "cached_reading", r#"{"If-None-Match":"v1"}"#).await;
    assert_succeeds(&app, "no_news", "{}").await;
}

#[tokio::test]
async fn a_real_mismatch_names_its_field_and_the_fix_in_the_log() {
    fn as_text<S: Serializer>(id: &u64, output: S) -> Result<S::Ok, S::Error> {
        output.collect_str(id)
    }
    #[derive(Serialize, JsonSchema)]
    struct Sensor {
        #[serde(serialize_with = "as_text")]
        serial_number: u64,
    }
    /// Lists sensors.
    #[sezzlee::tool]
    async fn sensors() -> Json<Vec<Sensor>> {
        Json(vec![Sensor { serial_number: 7 }])
    }
    log::capture();
    let app = App::new(posts!(sensors)).await;
    log::take();
    let error = app.error("sensors", "{}", "output_schema_mismatch").await;
    assert_mentions(log::take(), &["serial_number", "schemars(with"]);
    assert_eq!(error["body"], json!([{ "serial_number": "7" }]));
}

#[tokio::test]
async fn an_agents_text_cannot_forge_a_line_of_the_log() {
    /// Fails, and repeats its input.
    #[sezzlee::tool]
    async fn repeat_in_failure(text: String) -> (axum::http::StatusCode, String) {
        (axum::http::StatusCode::INTERNAL_SERVER_ERROR, text)
    }
    super::log::capture();
    let app = App::new(posts!(repeat_in_failure)).await;
    app.error("repeat_in_failure", r#"{"body":"a\nERROR forged"}"#, "backend_error").await;
    let log = super::log::take();
    assert!(log.contains("ERROR forged") && !log.contains("\nERROR forged"), "{log}");
}
