//! Tools that a `ToolSpec` declares: for closures, generic handlers and plain routers.

use axum::{
    Form, Json, Router,
    extract::{Path, Query, State},
    http::HeaderMap,
    routing::{delete, get, post},
};
use serde_json::{Value, json};
use sezzlee::{Caller, ToolSpec, claim};

use crate::app::{App, Table, assert_mentions, build_error, builder, member_with};

inputs! {
    struct Paging { limit: Option<u8> }
    struct Note { text: String, tenant: String, #[serde(default)] is_public: bool }
    struct Login { user: String, remember: bool }
}

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Account {
    name: &'static str,
    secret: &'static str,
}

async fn serve(router: Router, spec: ToolSpec) -> App {
    App::built(builder(router).tool(spec)).await
}

#[tokio::test]
async fn a_closure_is_a_tool_with_typed_and_coerced_arguments() {
    let show = |Path(id): Path<u16>, Query(paging): Query<Paging>| async move {
        format!("{id} {paging:?}")
    };
    let spec = ToolSpec::route("GET /spec/{id}", "show", "Shows a record.")
        .path::<u16>()
        .query::<Paging>()
        .read_only(true)
        .title("Show")
        .tags(["records"]);
    let app = serve(Router::new().route("/spec/{id}", get(show)), spec).await;

    assert_eq!(app.text("show", r#"{"id":"7","limit":2}"#).await, "7 Paging { limit: Some(2) }");
    assert_mentions(app.invalid("show", r#"{"id":70000}"#).await.concat(), &["id: ", "65535"]);
    let tool = app.server.catalog().tool("show").unwrap();
    assert_eq!((tool.title(), tool.has_tag("records")), (Some("Show"), true));
    assert_eq!((tool.hints().read_only, tool.hints().destructive), (Some(true), None));
}

#[tokio::test]
async fn each_query_type_adds_its_fields() {
    let spec = ToolSpec::route("GET /spec", "both", "Lists.").query::<Paging>().query::<Login>();
    let app = serve(Router::new().route("/spec", get("")), spec).await;
    assert_eq!(app.argument_names("both").await, ["limit", "remember", "user"]);
}

#[tokio::test]
async fn a_generic_handler_is_a_tool() {
    async fn greet<G: ToString>(State(greeting): State<G>, Path(name): Path<String>) -> String {
        format!("{} {name}", greeting.to_string())
    }
    let router = Router::new().route("/spec/{name}", get(greet::<char>)).with_state('¡');
    let app = serve(router, ToolSpec::route("GET /spec/{name}", "greet", "Greets.")).await;

    assert_eq!(app.schema("greet").await["properties"]["name"]["type"], "string");
    assert_eq!(app.text("greet", r#"{"name":"a/b"}"#).await, "¡ a/b");
}

#[tokio::test]
async fn hide_fill_and_hide_output_hold_as_for_the_attribute() {
    let save = |Json(note): Json<Note>| async move {
        assert_eq!((note.tenant.as_str(), note.is_public), ("north", false));
        Json(Account { name: "ada", secret: "hunter2" })
    };
    let spec = ToolSpec::route("POST /spec", "save", "Saves a note.")
        .body::<Note>()
        .output::<Account>()
        .hide("is_public")
        .fill("tenant", claim("tenant"))
        .hide_output("secret");
    let app = serve(Router::new().route("/spec", post(save)), spec).await;
    app.error("save", r#"{"text":"a"}"#, "claim_missing").await;

    let app = app.as_caller(Caller::new("clerk").with_claim("tenant", "north"));
    assert_eq!(app.argument_names("save").await, ["text"]);
    assert_eq!(app.text("save", r#"{"text":"a"}"#).await, r#"{"name":"ada"}"#);
    app.error("save", r#"{"text":"a","is_public":true}"#, "unknown_argument").await;
}

#[tokio::test]
async fn an_extractor_says_how_the_body_is_sent() {
    let log_in = |headers: HeaderMap, Form(login): Form<Login>| async move {
        format!("{login:?} {:?} {:?}", headers["x-device"], headers["cookie"])
    };
    let spec = ToolSpec::route("POST /spec", "log_in", "Logs in.")
        .input::<Form<Login>>()
        .header("X-Device")
        .cookie("locale");
    let app = serve(Router::new().route("/spec", post(log_in)), spec).await;

    let arguments = r#"{"user":"a&b","remember":"true","X-Device":"tv","locale":"tr"}"#;
    assert_eq!(
        app.text("log_in", arguments).await,
        r#"Login { user: "a&b", remember: true } "tv" "locale=tr""#
    );
}

#[tokio::test]
async fn a_spec_can_be_a_family() {
    let run =
        |Path(key): Path<String>, Json(body): Json<Value>| async move { format!("{key} {body}") };
    let router = Router::new().route("/spec/{method}", post(run));
    let spec = ToolSpec::route("POST /spec/{method}", "run", "Runs.").family("method", "methods");
    let schema = json!({ "type": "object", "properties": { "n": { "type": "integer" } } });
    let table = Table::new([member_with("count", schema)]);
    let app = App::built(table.behind(router.into()).tool(spec)).await;

    assert_eq!(app.tool_names(), ["count"]);
    assert_eq!(app.text("count", r#"{"n":"2"}"#).await, r#"key-of-count {"n":2}"#);
}

#[tokio::test]
async fn what_the_compiler_finds_in_an_attribute_the_build_finds_in_a_spec() {
    let router = || Router::new().route("/spec/{id}", get(|| async {}).merge(delete(|| async {})));
    let spec = || ToolSpec::route("GET /spec/{id}", "show", "Shows.");
    let cases = [
        (ToolSpec::route("/spec/{id}", "show", "Shows."), "a method and a full path"),
        (ToolSpec::route("GET /spec/:id", "show", "Shows."), "{id}"),
        (ToolSpec::route("POST /spec/{id}", "show", "Shows."), "tool_not_routed"),
        (ToolSpec::route("GET /other", "show", "Shows."), "tool_not_routed"),
        (
            ToolSpec::route("DELETE /spec/{id}", "show", "Shows.").read_only(true),
            "hint_contradicted",
        ),
        (spec().name("two words"), "invalid_setting"),
        (spec().description(" "), "no description"),
        (spec().read_only(true).destructive(true), "both read-only and destructive"),
        (spec().header("Authorization"), "Authorization"),
        (spec().path::<(u8, u8)>(), "path_mismatch"),
        (spec().hide("nothing"), "argument_unresolved"),
        (spec().hide_output("secret"), "unchecked_names"),
        (spec().family("id", "absent"), "unknown_family_source"),
    ];
    for (spec, expected) in cases {
        assert_mentions(build_error(builder(router()).tool(spec)).await, &[expected]);
    }

    let twice = build_error(builder(router()).tool(spec()).tool(spec())).await;
    assert_mentions(twice, &["name_collision", "specs.rs:"]);
}
