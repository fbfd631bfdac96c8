//! `show_output` and `show_header`.

use axum::{Json, response::IntoResponse, routing::post};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use sezzlee::{BuildError, Server, ToolSpec};

use super::{JSON, TEXT};
use crate::app::{App, assert_mentions, builder};

#[derive(Serialize, JsonSchema)]
struct User {
    login: String,
    email: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Label {
    Name(String),
    Full { name: String, color: u8 },
}

#[derive(Serialize, JsonSchema)]
struct Issue {
    id: u32,
    body: String,
    owner: Option<User>,
    closer: User,
    kind: Label,
    labels: Vec<Label>,
}

fn issues(count: u32) -> Vec<Issue> {
    let user = || User { login: "ann".into(), email: "LEAK".into() };
    let issue = |id| Issue {
        id,
        body: "LEAK".repeat(100),
        owner: (id % 2 == 0).then(user),
        closer: user(),
        kind: Label::Name("LEAK".into()),
        labels: vec![Label::Name("LEAK".into()), Label::Full { name: "bug".into(), color: 1 }],
    };
    (0..count).map(issue).collect()
}

/// Lists issues.
#[sezzlee::tool(
    output = Vec<Issue>,
    show_output(id, "owner.login", closer, "kind.name", "labels.name"),
    hide_output(email),
    show_header("X-Next-Cursor")
)]
async fn shown_issues(Json(count): Json<u32>) -> impl IntoResponse {
    ([("x-next-cursor", "c2"), ("x-other", "LEAK")], Json(issues(count)))
}

#[tokio::test]
async fn only_the_named_fields_and_headers_are_in_the_schema_the_result_and_the_store() {
    let app = App::new(posts!(shown_issues)).await;
    let rest = |id, owner| json!({ "id": id, "owner": owner, "closer": { "login": "ann" }, "labels": [{ "name": "bug" }] });
    let body = json!([rest(0, json!({ "login": "ann" })), rest(1, Value::Null)]);
    let result = app.call("shown_issues", r#"{"body":2}"#).await;
    let structured = json!({ "_headers": { "x-next-cursor": "c2" }, "result": body });
    assert_eq!((result.json(), result.structured()), (body.clone(), Some(&structured)));
    assert_eq!(
        app.invoke("shown_issues", r#"{"body":2}"#).await.json(),
        json!({ "status": 200, "x-next-cursor": "c2", "body": body })
    );

    let schema = app.output_schema("shown_issues").unwrap();
    assert!(jsonschema::is_valid(&schema, &structured));
    for left_out in ["body", "email", "color"] {
        assert!(!schema.to_string().contains(left_out), "{schema}");
    }
    let required = schema["properties"]["result"]["items"]["required"].as_array().unwrap();
    assert!(required.len() == 4 && !required.contains(&json!("kind")), "{required:?}");

    let notice = app.call("shown_issues", r#"{"body":1000}"#).await;
    let whole = app.client.follow(&notice.handle().unwrap()).await.unwrap();
    assert!(whole[999]["id"] == 999 && !format!("{whole}{}", notice.text()).contains("LEAK"));
}

/// A tool that answers with the media type and the body that it is sent.
async fn parrot(configure: impl FnOnce(ToolSpec) -> ToolSpec) -> Result<Server, BuildError> {
    let answer = async |Json((media_type, body)): Json<(String, String)>| {
        ([("content-type", media_type)], body)
    };
    let spec = ToolSpec::route("POST /parrot", "parrot", "Repeats.").body::<(String, String)>();
    builder(axum::Router::new().route("/parrot", post(answer))).tool(configure(spec)).build().await
}

#[tokio::test]
async fn a_name_that_no_schema_has_fails_the_build() {
    for name in ["login", "owner.name", "id.low", "body"] {
        let configure = |spec: ToolSpec| {
            spec.output::<Vec<Issue>>().hide_output("body").show_output("id").show_output(name)
        };
        assert_mentions(
            parrot(configure).await.unwrap_err(),
            &["`show_output` names", name, "unchecked_names"],
        );
    }
    assert_mentions(parrot(|spec| spec.show_output("id")).await.unwrap_err(), &["`output = T`"]);
    for name in ["no header", "Status"] {
        assert_mentions(
            parrot(|spec| spec.show_header(name)).await.unwrap_err(),
            &["`show_header`", name],
        );
    }
}

#[tokio::test]
async fn a_body_in_which_the_fields_cannot_be_told_apart_is_withheld() {
    let server = parrot(|spec| spec.show_output("id").unchecked_names(true)).await.unwrap();
    let client = sezzlee::testing::Client::new(&server);
    let answer = async |media_type, body| {
        client.call("parrot", json!({ "body": [media_type, body] })).await.unwrap()
    };
    for media_type in [JSON, TEXT] {
        assert_eq!(answer(media_type, r#"{"id":1,"more":"LEAK"}"#).await.text(), r#"{"id":1}"#);
    }
    for (media_type, body) in [
        (TEXT, "id,more\n1,LEAK"),
        (JSON, "\"LEAK\""),
        (JSON, "{LEAK"),
        ("application/pdf", "LEAK"),
    ] {
        let result = answer(media_type, body).await;
        assert!(
            result.is_error() && result.content().len() == 1 && !result.text().contains("LEAK")
        );
        assert_mentions(result.text(), &["was applied"]);
    }
}
