//! `hide_output`: the build fails, or the secret is in no answer.

use std::collections::BTreeMap;

use axum::{
    Json,
    body::Bytes,
    extract::{Path, State},
    http::StatusCode,
    response::IntoResponse,
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use sezzlee::{Content, Router, ValidationErrors, routing::post};

use super::{all_shown, assert_fails};
use crate::app::{App, assert_mentions};

const SECRET: &str = "hunter2";

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Profile<Extra> {
    password_hash: &'static str,
    extra: Extra,
}

type Labels = BTreeMap<String, String>;

fn profile<Extra: Default>() -> Json<Profile<Extra>> {
    Json(Profile { password_hash: SECRET, extra: Extra::default() })
}

#[derive(Serialize, JsonSchema)]
struct Login {
    name: &'static str,
    token: &'static str,
}

const LOGIN: Login = Login { name: "ann", token: SECRET };

/// Declares a tool without arguments that gives `$value`.
macro_rules! gives {
    ($name:ident($($key:tt)*) -> $output:ty = $value:expr) => {
        /// Gives a fixed answer.
        #[sezzlee::tool($($key)*)]
        async fn $name() -> $output {
            $value
        }
    };
}

#[tokio::test]
async fn an_untyped_part_does_not_excuse_a_name_that_is_in_no_schema() {
    #[derive(Default, Serialize, JsonSchema)]
    struct Open {
        #[serde(flatten)]
        rest: Labels,
    }
    gives!(beside_map(hide_output(password_hash)) -> Json<Profile<Labels>> = profile());
    gives!(beside_value(hide_output(password_hash)) -> Json<Profile<Value>> = profile());
    gives!(beside_open(hide_output(password_hash)) -> Json<Profile<Vec<Open>>> = profile());
    gives!(one_of_two(hide_output(extra, password_hash)) -> Json<Profile<Labels>> = profile());
    for router in
        [posts!(beside_map), posts!(beside_value), posts!(beside_open), posts!(one_of_two)]
    {
        assert_fails(router, "argument_unresolved", &["password_hash"]).await;
    }
}

#[tokio::test]
async fn the_wire_name_is_removed_beside_a_map() {
    gives!(wire_name(hide_output(passwordHash)) -> Json<Profile<Labels>> = profile());
    let app = App::new(posts!(wire_name)).await;
    assert_eq!(app.text("wire_name", "{}").await, r#"{"extra":{}}"#);
}

#[tokio::test]
async fn the_keys_of_a_map_are_not_steps_of_a_name() {
    type ByName<T> = BTreeMap<&'static str, T>;
    #[derive(Serialize, JsonSchema)]
    struct Directory<Users> {
        users: Users,
        guest: Login,
    }
    fn directory<Users>(users: Users) -> Json<Directory<Users>> {
        Json(Directory { users, guest: Login { name: "guest", token: "public" } })
    }
    fn keyed<T>(value: T) -> ByName<T> {
        // A key may be anything, also a name that the schema has.
        ByName::from([("guest", value)])
    }
    gives!(in_map(hide_output("users.token")) -> Json<Directory<ByName<Login>>> = directory(keyed(LOGIN)));
    gives!(in_maps(hide_output("users.token")) -> Json<Directory<ByName<ByName<Login>>>> = directory(keyed(keyed(LOGIN))));
    gives!(in_lists(hide_output("users.token")) -> Json<Directory<Vec<ByName<Vec<Login>>>>> = directory(vec![keyed(vec![LOGIN])]));
    gives!(in_options(hide_output("users.token")) -> Json<Directory<Option<ByName<Option<Login>>>>> = directory(Some(keyed(Some(LOGIN)))));
    gives!(by_number(hide_output("users.token")) -> Json<Directory<BTreeMap<u32, Login>>> = directory([(7, LOGIN)].into()));

    let app = App::new(posts!(in_map, in_maps, in_lists, in_options, by_number)).await;
    for tool in app.tool_names() {
        let shown = all_shown(&app, &tool, "{}").await;
        assert!(!shown.contains(SECRET), "{tool}: {shown}");
        assert_mentions(app.text(&tool, "{}").await, &["ann", "public"]);
    }
}

#[tokio::test]
async fn a_name_needs_a_schema_to_be_checked_against() {
    #[derive(Serialize)]
    struct Undescribed {
        password: &'static str,
    }
    /// Gives a secret.
    #[sezzlee::tool(hide_output(pasword))]
    async fn opaque_result() -> impl IntoResponse {
        Json(Undescribed { password: SECRET })
    }
    gives!(no_schema(hide_output(pasword)) -> Json<Undescribed> = Json(Undescribed { password: SECRET }));
    gives!(any_value(hide_output(pasword)) -> Json<Value> = Json(json!({ "password": SECRET })));
    gives!(only_text(hide_output(pasword)) -> String = json!({ "password": SECRET }).to_string());
    for router in [posts!(opaque_result), posts!(no_schema), posts!(any_value), posts!(only_text)] {
        assert_fails(router, "argument_unresolved", &["pasword", "unchecked_names"]).await;
    }
}

#[tokio::test]
async fn a_written_output_type_or_unchecked_names_lets_an_opaque_result_be_redacted() {
    /// Gives a secret.
    #[sezzlee::tool(hide_output(token), output = Login)]
    async fn declared_result() -> impl IntoResponse {
        Json(LOGIN)
    }
    /// Gives a secret.
    #[sezzlee::tool(hide_output(token), unchecked_names)]
    async fn unchecked_result() -> impl IntoResponse {
        Json(LOGIN)
    }
    let app = App::new(posts!(declared_result, unchecked_result)).await;
    for tool in ["declared_result", "unchecked_result"] {
        assert_eq!(app.text(tool, "{}").await, r#"{"name":"ann"}"#);
    }
}

/// Answers with the state's bytes, under any status and media type.
#[sezzlee::tool(hide_output(token), unchecked_names)]
async fn replay(
    State(body): State<Bytes>,
    Path((status, media)): Path<(u16, String)>,
) -> impl IntoResponse {
    (StatusCode::from_u16(status).unwrap(), [("content-type", media)], body)
}

async fn replaying(body: &[u8]) -> App {
    let router = Router::new().route("/{status}/{media}", post(replay));
    App::new(router.with_state(Bytes::copy_from_slice(body))).await
}

async fn assert_never_shown(bodies: &[&[u8]]) {
    const MEDIA_TYPES: [&str; 8] = [
        "text/plain",
        "text/html; charset=utf-8",
        "text/event-stream",
        "application/json",
        "application/problem+json",
        "application/x-ndjson",
        "application/octet-stream",
        "nonsense",
    ];
    let mut leaks = Vec::new();
    for body in bodies {
        let app = replaying(body).await;
        for media in MEDIA_TYPES {
            for status in [200, 302, 409, 422, 500] {
                let arguments = json!({ "status": status, "media": media }).to_string();
                if all_shown(&app, "replay", &arguments).await.contains(SECRET) {
                    leaks.push(format!("{status} {media} {}", body.escape_ascii()));
                }
            }
        }
    }
    assert!(leaks.is_empty(), "{}", leaks.join("\n"));
}

#[tokio::test]
async fn json_inside_text_keeps_no_hidden_key() {
    assert_never_shown(&[
        br#"user {"name":"ann","token":"hunter2"} already exists"#,
        b"{\n  \"token\": \"hunter2\"\n}\ndone",
        b"Result:\n{\n  \"token\"\n  :\n  \"hunter2\"\n}\n",
        b"event: user\ndata: {\ndata:   \"token\": \"hunter2\"\ndata: }\n\n",
        br#"{"a":1}{"token":"hunter2"}"#,
        br#"callback([{"tok\u0065n":{"inner":["hunter2"]}}]);"#,
        br#"an odd " quote, then {"token":"hunter2"}"#,
    ])
    .await;
}

#[tokio::test]
async fn broken_json_keeps_no_hidden_key() {
    let deep = format!(r#"{}{{"token":"hunter2"}}{}"#, "[".repeat(500), "]".repeat(500));
    assert_never_shown(&[
        b"{\"a\":1}\n{\"ratio\":NaN,\"token\":\"hunter2\"}\n",
        b"{\"name\":\"\xff\",\"token\":\"hunter2\"}",
        b"\xef\xbb\xbf{\"token\":\"hunter2\"}",
        br#"{"name":"\ud800","token":"hunter2"}"#,
        br#"{"token":"hunter2",}"#,
        br#"{"token":"hunter2"#,
        br#"{"size":1e999,"token":"hunter2"}"#,
        deep.as_bytes(),
    ])
    .await;
}

#[tokio::test]
async fn json_inside_a_json_string_keeps_no_hidden_key() {
    let once = json!({ "error": format!("user {} exists", json!(LOGIN)) }).to_string();
    let twice = json!([once]).to_string();
    let in_text = format!("upstream said: {once}");
    assert_never_shown(&[&once, &twice, &in_text].map(|body| body.as_bytes())).await;
}

#[tokio::test]
async fn json_inside_the_key_of_a_map_keeps_no_hidden_key() {
    assert_never_shown(&[json!({ json!(LOGIN).to_string(): 1 }).to_string().as_bytes()]).await;
}

#[tokio::test]
async fn an_event_that_breaks_its_line_after_the_key_keeps_no_hidden_key() {
    assert_never_shown(&[b"data: {\"token\"\ndata: :\"hunter2\"}\n\n"]).await;
}

#[tokio::test]
async fn other_notations_keep_no_hidden_key() {
    assert_never_shown(&[
        br#"Login { name: "ann", token: "hunter2" } already exists"#,
        b"{'name': 'ann', 'token': 'hunter2'}",
    ])
    .await;
}

#[tokio::test]
async fn text_that_holds_the_name_only_as_a_word_is_untouched() {
    for body in ["Your token has expired.", r#"{"kind":"token","tokens":2,"my_token":"a"}"#] {
        let app = replaying(body.as_bytes()).await;
        assert_eq!(app.text("replay", r#"{"status":200,"media":"text/plain"}"#).await, body);
    }
}

#[tokio::test]
async fn no_other_part_of_an_answer_keeps_a_hidden_key() {
    gives!(in_blocks(hide_output(token), unchecked_names) -> Content = Content::new()
        .text(format!("made {}", json!(LOGIN)))
        .media("application/json", json!(LOGIN).to_string()));
    gives!(in_field_errors(hide_output(token), unchecked_names) -> (ValidationErrors, ()) =
        (ValidationErrors::new().field("name", format!("taken by {}", json!(LOGIN))), ()));
    gives!(in_mismatch(hide_output(token), output = Login) -> Json<Value> = Json(json!([LOGIN])));
    gives!(in_outline(hide_output(token), max_result_bytes = 1000) -> Json<Vec<Login>> =
        Json((0..500).map(|_| LOGIN).collect()));

    let app = App::new(posts!(in_blocks, in_field_errors, in_mismatch, in_outline)).await;
    for tool in app.tool_names() {
        let shown = all_shown(&app, &tool, "{}").await;
        assert!(!shown.contains(SECRET), "{tool}: {shown}");
    }
}

#[tokio::test]
async fn a_table_is_withheld_whatever_begins_it_and_ends_its_lines_and_the_answer_says_so() {
    for table in ["\u{feff}token,id\r\nhunter2,1\r\n", "id,token\r1,hunter2\r"] {
        let result = replaying(table.as_bytes())
            .await
            .call("replay", r#"{"status":200,"media":"text/csv"}"#)
            .await;
        assert!(
            result.text().contains("withheld") && !result.text().contains(SECRET),
            "{result:?}"
        );
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Camel {
    password_hash: String,
}

#[derive(Serialize, JsonSchema)]
struct Snake {
    password_hash: String,
    user: Camel,
}

#[tokio::test]
async fn an_error_loses_a_hidden_name_anywhere_and_in_any_case_style() {
    /// Fails.
    #[sezzlee::tool(hide_output("user.passwordHash"), output = Snake)]
    async fn already_there() -> (StatusCode, Json<Value>) {
        (
            StatusCode::CONFLICT,
            Json(
                json!({ "id": 7, "passwordHash": "hunter2", "old": { "password_hash": "hunter2" } }),
            ),
        )
    }
    let shown = all_shown(&App::new(posts!(already_there)).await, "already_there", "{}").await;
    assert!(shown.contains("id") && !shown.contains("hunter2"), "{shown}");
}

#[tokio::test]
async fn a_result_that_spells_a_hidden_name_in_two_ways_fails_the_build() {
    /// Gives both.
    #[sezzlee::tool(hide_output(password_hash), output = Snake)]
    async fn two_spellings() {}
    assert_fails(posts!(two_spellings), "argument_unresolved", &["also has `passwordHash`"]).await;
}
