//! Files, which travel as base64 arguments.

use axum::{body::Bytes, extract::Multipart, http::HeaderMap};
use schemars::JsonSchema;
use serde_json::json;
use sezzlee::Upload;

use crate::{app::App, portable_rules::assert_portable};

/// Describes the bytes that it got.
#[sezzlee::tool]
async fn put_bytes(headers: HeaderMap, body: Bytes) -> String {
    format!(
        "{:?} {:?} {:?}",
        headers["content-type"],
        headers.get("content-disposition"),
        body.as_ref()
    )
}

#[derive(JsonSchema)]
#[allow(dead_code)]
struct Gallery {
    title: String,
    year: Option<u16>,
    photos: Vec<Upload>,
}

async fn describe(mut form: Multipart) -> String {
    let mut parts = Vec::new();
    while let Some(part) = form.next_field().await.unwrap() {
        let head = [part.name(), part.file_name(), part.content_type()]
            .map(Option::unwrap_or_default)
            .join("|");
        parts.push(format!("{head}|{}", part.bytes().await.unwrap().escape_ascii()));
    }
    parts.join("\n")
}

/// Takes a declared form.
#[sezzlee::tool(body = Gallery)]
async fn declared_form(form: Multipart) -> String {
    describe(form).await
}

/// Takes any form.
#[sezzlee::tool]
async fn any_form(form: Multipart) -> String {
    describe(form).await
}

#[tokio::test]
async fn bytes_arrive_with_their_name_and_media_type() {
    let app = App::new(posts!(put_bytes)).await;
    assert_portable(&app.schema("put_bytes").await);
    let text = app
        .text("put_bytes", r#"{"body":{"data":"+/8A","filename":"a.png","mediaType":"image/png"}}"#)
        .await;
    assert_eq!(
        text,
        r#""image/png" Some("attachment; filename=\"a.png\"; filename*=UTF-8''a%2Epng") [251, 255, 0]"#
    );
}

#[tokio::test]
async fn base64_is_read_as_models_write_it() {
    let app = App::new(posts!(put_bytes)).await;
    for data in ["+/8=", "+/8", "-_8", "+/\n8=", "data:application/octet-stream;base64,+/8="] {
        let text = app.text("put_bytes", &json!({ "body": { "data": data } }).to_string()).await;
        assert_eq!(text, r#""application/octet-stream" None [251, 255]"#, "{data}");
    }
    assert!(
        app.invalid("put_bytes", r#"{"body":{"data":"hello, world"}}"#).await[0]
            .starts_with("body.data: is not base64")
    );
    let problems =
        app.invalid("put_bytes", r#"{"body":{"data":"","mediaType":"a/b\r\nx: y"}}"#).await;
    assert_eq!(problems, ["body.mediaType: expected a media type, such as image/png"]);
}

#[tokio::test]
async fn a_declared_multipart_form_has_text_and_file_parts() {
    let app = App::new(posts!(declared_form)).await;
    assert_eq!(app.argument_names("declared_form").await, ["photos", "title", "year"]);
    let arguments = r#"{"title":"a\r\n--b","year":"2020","photos":[{"data":"AAE=","filename":"x\";\r\n.png","mediaType":"image/png"},{"data":"aGk="}]}"#;
    let expected = "title|||a\\r\\n--b\nyear|||2020\nphotos|x%22;%0D%0A.png|image/png|\\x00\\x01\nphotos|photos|application/octet-stream|hi";
    assert_eq!(app.text("declared_form", arguments).await, expected);
}

#[tokio::test]
async fn an_undeclared_multipart_form_takes_any_parts() {
    let app = App::new(posts!(any_form)).await;
    assert_portable(&app.schema("any_form").await);
    assert_eq!(
        app.text("any_form", r#"{"note":"n","file":{"data":"aGk=","filename":"f"}}"#).await,
        "note|||n\nfile|f|application/octet-stream|hi"
    );
}
