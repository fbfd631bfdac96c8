//! sezzlee finds the field of a rejection in its text. These tests hold each text that it reads to
//! the real extractor, so that a release of axum that rewords one fails here.

use axum::{
    Form, Json,
    extract::{Path, Query},
    http::StatusCode,
    routing::{MethodRouter, post},
};
use serde_json::Value;
use sezzlee::ToolSpec;

use crate::app::{App, assert_mentions, builder, fields};

// What the tools publish. It admits more than the handlers read, so axum gets to reject a call.
inputs! {
    struct Loose { a: Option<String>, b: Option<String> }
    struct Nested { rows: Vec<Loose> }
}

inputs! {
    struct Strict { a: String, b: u8 }
    struct Addressed { a: String, b: std::net::Ipv4Addr }
    struct StrictRows { rows: Vec<Addressed> }
}

async fn rejection(spec: ToolSpec, path: &str, handler: MethodRouter, arguments: &str) -> Value {
    let app = App::built(builder(axum::Router::new().route(path, handler)).tool(spec)).await;
    let result = app.call("rejecting", arguments).await;
    assert!(result.is_error(), "{result:?}");
    result.json()
}

fn spec(path: &str) -> ToolSpec {
    ToolSpec::route(format!("POST {path}"), "rejecting", "Rejects.")
}

#[tokio::test]
async fn a_path_names_its_capture() {
    let (one, two) = ("/rejecting/{b}", "/rejecting/{a}/{b}");
    let cases = [
        (one, post(|_: Path<u8>| async {}), "Cannot parse `x` to a `u8`"),
        (two, post(|_: Path<Strict>| async {}), "Cannot parse `b` with value `x` to a `u8`"),
        (
            two,
            post(|_: Path<(String, u8)>| async {}),
            "Cannot parse value at index 1 with value `x` to a `u8`",
        ),
        (
            two,
            post(|_: Path<Addressed>| async {}),
            "Cannot parse `b` with value `x`: invalid IPv4 address syntax",
        ),
    ];
    for (path, handler, message) in cases {
        let arguments = if path == one { r#"{"b":"x"}"# } else { r#"{"a":"x","b":"x"}"# };
        let error = rejection(spec(path), path, handler, arguments).await;
        assert_eq!(error["error"], "bad_request");
        assert_eq!(fields(&error), [format!("b: {message}")]);
    }
}

#[tokio::test]
async fn a_query_a_form_and_json_name_a_bad_field_and_a_missing_one() {
    let path = "/rejecting";
    let cases = [
        (spec(path).query::<Loose>(), post(|_: Query<Addressed>| async {})),
        (spec(path).query::<Loose>(), post(|_: axum_extra::extract::Query<Addressed>| async {})),
        (spec(path).input::<Form<Loose>>(), post(|_: Form<Addressed>| async {})),
        (
            spec(path).input::<Form<Loose>>(),
            post(|_: axum_extra::extract::Form<Addressed>| async {}),
        ),
        (spec(path).body::<Loose>(), post(|_: Json<Addressed>| async {})),
    ];
    for (spec, handler) in cases {
        let error = rejection(spec.clone(), path, handler.clone(), r#"{"a":"x","b":"x"}"#).await;
        assert_eq!(fields(&error), ["b: invalid IPv4 address syntax"], "{error}");
        let error = rejection(spec, path, handler, r#"{"a":"x"}"#).await;
        assert_eq!(fields(&error), ["b: missing field `b`"], "{error}");
    }
}

#[tokio::test]
async fn json_names_a_field_at_depth() {
    let (path, handler) = ("/rejecting", post(|_: Json<StrictRows>| async {}));
    let arguments = r#"{"rows":[{"a":"x","b":"127.0.0.1"},{"a":"x"}]}"#;
    let error = rejection(spec(path).body::<Nested>(), path, handler, arguments).await;
    assert_eq!(fields(&error), ["rows[1].b: missing field `b`"]);
}

#[tokio::test]
async fn a_field_of_a_body_that_stands_under_body_is_named_from_there() {
    let (path, handler) = ("/rejecting", post(|_: Json<Vec<Addressed>>| async {}));
    let arguments = r#"{"body":[{"a":"x","b":"x"}]}"#;
    let error = rejection(spec(path).body::<Vec<Loose>>(), path, handler, arguments).await;
    assert_eq!(error["error"], "validation_failed");
    assert_eq!(fields(&error), ["body[0].b: invalid IPv4 address syntax"]);
}

#[tokio::test]
async fn a_value_of_another_type_than_the_schemas_names_the_fix() {
    #[derive(serde::Deserialize)]
    #[expect(dead_code)]
    struct Ratio {
        b: f32,
    }
    let path = "/rejecting";
    let cases = [
        (spec(path).body::<Loose>(), post(|_: Json<Strict>| async {})),
        (spec(path).query::<Loose>(), post(|_: Query<Strict>| async {})),
        (spec(path).query::<Loose>(), post(|_: Query<Ratio>| async {})),
    ];
    for (spec, handler) in cases {
        let error = rejection(spec, path, handler, r#"{"a":"x","b":"x"}"#).await;
        assert_mentions(&error["message"], &["#[schemars(with"]);
    }
}

#[tokio::test]
async fn any_other_text_reaches_the_agent_whole_and_names_no_field() {
    let texts = [
        "Could not read the field b",
        "Failed to deserialize",
        "Failed to deserialize query string: elsewhere: too long",
        "Invalid URL: Cannot parse value at index 9 with value `x`",
        "Invalid URL: Cannot parse value at index",
    ];
    for text in texts {
        let (path, handler) = ("/rejecting", post((StatusCode::BAD_REQUEST, text)));
        let error = rejection(spec(path).query::<Loose>(), path, handler, "{}").await;
        assert_eq!(
            (error["error"].as_str(), error["body"].as_str()),
            (Some("bad_request"), Some(text))
        );
        assert_eq!(fields(&error), [""; 0]);
    }
}
