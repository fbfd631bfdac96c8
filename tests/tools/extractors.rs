//! Each way in which a handler can take its input.

use std::collections::BTreeMap;

use axum::{
    Form, Json,
    extract::{FromRequest, Path, Query, RawQuery, Request, State, rejection::JsonRejection},
    http::HeaderMap,
};
use axum_extra::extract::WithRejection;
use serde_json::json;
use sezzlee::{
    Router, ToolInput, ToolOutput,
    routing::{get, post, put},
};

use crate::app::App;

inputs! {
    struct Login { user: String, pin: u16, remember: Option<bool> }
    struct Ids { org: String, id: u64 }
    struct Named { id: String, name: String }
    struct Filter { #[serde(rename = "filter[state]")] state: String, filter_state: Option<u8> }
    struct Tagged { #[serde(default)] tag: Vec<u8> }
    struct Paging { page: u8 }
    struct ById { id: u8 }
}

#[tokio::test]
async fn a_form_travels_in_the_body_and_on_a_get_route_in_the_query() {
    echo!(form_posted(form: Form<Login>));
    echo!(form_got(form: Form<Login>));
    let app = App::new(Router::new().route("/login", post(form_posted).get(form_got))).await;
    for tool in ["form_posted", "form_got"] {
        let text = app.text(tool, r#"{"user":"a&pin=9 +ü","pin":"7","remember":null}"#).await;
        assert_eq!(text, r#"Login { user: "a&pin=9 +ü", pin: 7, remember: None }"#);
    }
}

#[tokio::test]
async fn a_text_an_array_or_an_optional_body_stands_under_body() {
    /// Takes text.
    #[sezzlee::tool]
    async fn text(body: String) -> String {
        body
    }

    /// Takes a body or none.
    #[sezzlee::tool]
    async fn maybe(body: Option<Json<Paging>>) -> String {
        format!("{:?}", body.map(|Json(body)| body))
    }

    echo!(array(body: Json<Vec<u8>>));
    let app = App::new(posts!(text, maybe, array)).await;
    assert_eq!(app.text("text", r#"{"body":"{\"a\": \"ü\"}\n"}"#).await, "{\"a\": \"ü\"}\n");
    assert_eq!(app.text("array", r#"{"body":[1,"2"]}"#).await, "[1, 2]");
    assert_eq!(app.text("maybe", r#"{"body":{"page":1}}"#).await, "Some(Paging { page: 1 })");
    assert_eq!(app.text("maybe", "{}").await, "None");
    assert_eq!(app.text("maybe", r#"{"body":null}"#).await, "None");
}

#[tokio::test]
async fn captures_are_named_by_the_route_and_typed_by_the_path() {
    echo!(by_tuple(path: Path<(String, u64)>));
    echo!(by_struct(path: Path<Ids>));
    echo!(by_map(path: Path<BTreeMap<String, String>>));
    echo!(by_none());
    let inner = Router::new()
        .route("/tuple/{id}", get(by_tuple))
        .route("/struct/{id}", get(by_struct))
        .route("/map/{id}", get(by_map))
        .route("/none/{id}", get(by_none));
    let app = App::new(Router::new().nest("/v1/{org}", inner)).await;

    for (tool, id_type) in [
        ("by_tuple", "integer"),
        ("by_struct", "integer"),
        ("by_map", "string"),
        ("by_none", "string"),
    ] {
        let schema = app.schema(tool).await;
        assert_eq!(
            (&schema["required"], &schema["properties"]["id"]["type"]),
            (&json!(["org", "id"]), &json!(id_type)),
            "{tool}"
        );
    }
    assert_eq!(app.text("by_tuple", r#"{"id":7,"org":"x"}"#).await, r#"("x", 7)"#);
    assert_eq!(app.text("by_struct", r#"{"id":7,"org":"x"}"#).await, r#"Ids { org: "x", id: 7 }"#);
    assert_eq!(app.text("by_map", r#"{"id":"7","org":"x"}"#).await, r#"{"id": "7", "org": "x"}"#);
}

#[tokio::test]
async fn names_that_several_locations_share_are_all_reachable() {
    echo!(replace(id: Path<u32>, query: Query<ById>, body: Json<Named>));
    let app = App::new(Router::new().route("/users/{id}", put(replace))).await;
    assert_eq!(app.argument_names("replace").await, ["body", "id", "query_id"]);
    let text = app.text("replace", r#"{"id":1,"query_id":2,"body":{"id":"3","name":"n"}}"#).await;
    assert_eq!(text, r#"1 ById { id: 2 } Named { id: "3", name: "n" }"#);
}

#[tokio::test]
async fn an_id_in_both_the_path_and_the_body_is_one_argument() {
    inputs! {
        struct Renamed { id: u32, name: String }
        struct Moved { shelf_id: Option<u32> }
    }
    echo!(by_id(id: Path<u32>, body: Json<Renamed>));
    echo!(untyped_id(body: Json<Renamed>));
    echo!(#[tool(require(body))] kept_apart(id: Path<u32>, body: Json<Renamed>));
    echo!(by_name(name: Path<String>, body: Json<Renamed>));
    echo!(moved(shelf: Path<u32>, body: Json<Moved>));
    echo!(child(parent: Path<u32>, body: Json<Renamed>));
    let router = Router::new()
        .route("/f/{id}/children", post(child))
        .route("/a/{id}", put(by_id))
        .route("/b/{id}", put(untyped_id))
        .route("/c/{id}", put(kept_apart))
        .route("/d/{name}", put(by_name))
        .route("/e/{shelf_id}", put(moved));
    let app = App::new(router).await;

    assert_eq!(
        app.text("by_id", r#"{"id":"7","name":"n"}"#).await,
        r#"7 Renamed { id: 7, name: "n" }"#
    );
    assert_eq!(
        app.text("untyped_id", r#"{"id":7,"name":"n"}"#).await,
        r#"Renamed { id: 7, name: "n" }"#
    );
    assert_eq!(app.schema("by_id").await["properties"]["id"]["type"], "integer");
    // These may differ from the path's.
    assert_eq!(app.argument_names("child").await, ["body", "id"]);
    assert_eq!(app.argument_names("kept_apart").await, ["body", "id"]);
    assert_eq!(app.argument_names("by_name").await, ["body", "name"]);
    assert_eq!(app.argument_names("moved").await, ["body", "shelf_id"]);
}

#[tokio::test]
async fn a_name_that_providers_refuse_is_published_portably_and_mapped_back() {
    echo!(filtered(query: Query<Filter>));
    echo!(filtered_body(body: Json<Filter>));
    let app = App::new(posts!(filtered, filtered_body)).await;
    for (tool, renamed) in
        [("filtered", "query_filter_state"), ("filtered_body", "body_filter_state")]
    {
        let text = app.text(tool, &json!({ renamed: "open", "filter_state": 1 }).to_string()).await;
        assert_eq!(text, r#"Filter { state: "open", filter_state: Some(1) }"#);
        assert_eq!(
            app.invalid(tool, "{}").await,
            [format!("{renamed}: is required; expected string")]
        );
    }
}

#[tokio::test]
async fn a_map_query_stays_open_to_any_name() {
    echo!(any_query(query: Query<BTreeMap<String, String>>, body: Json<Paging>));
    let app = App::new(posts!(any_query)).await;
    assert_eq!(app.schema("any_query").await["additionalProperties"], json!({ "type": "string" }));
    assert_eq!(
        app.text("any_query", r#"{"a b":"1&c=2","page":3}"#).await,
        r#"{"a b": "1&c=2"} Paging { page: 3 }"#
    );
}

#[tokio::test]
async fn several_queries_are_joined_and_context_adds_nothing() {
    type Alias = Query<Paging>;
    echo!(joined(state: State<u8>, first: Alias, second: Query<ById>));
    let app = App::new(posts!(joined).with_state(9)).await;
    assert_eq!(app.argument_names("joined").await, ["id", "page"]);
    assert_eq!(
        app.text("joined", r#"{"page":1,"id":2}"#).await,
        "9 Paging { page: 1 } ById { id: 2 }"
    );
}

#[tokio::test]
async fn axum_extra_reads_lists_and_its_wrappers_are_seen_through() {
    echo!(extra_query(query: axum_extra::extract::Query<Tagged>));
    echo!(extra_form(form: axum_extra::extract::Form<Tagged>));
    echo!(with_rejection(body: WithRejection<Json<Tagged>, JsonRejection>));
    let app = App::new(posts!(extra_query, extra_form, with_rejection)).await;
    assert_eq!(app.text("extra_query", r#"{"tag":[1,2]}"#).await, "Tagged { tag: [1, 2] }");
    assert_eq!(app.text("extra_form", r#"{"tag":[1]}"#).await, "Tagged { tag: [1] }");
    assert_eq!(app.text("with_rejection", r#"{"tag":[3]}"#).await, "Json(Tagged { tag: [3] })");
}

#[tokio::test]
async fn an_apps_own_wrapper_joins_through_the_public_traits() {
    #[derive(FromRequest)]
    #[from_request(via(Json))]
    struct AppJson<T>(T);

    impl<T> ToolInput for AppJson<T> {
        type Like = Json<T>;
    }

    impl<T> ToolOutput for AppJson<T> {
        type Data = T;
    }

    impl<T: serde::Serialize> axum::response::IntoResponse for AppJson<T> {
        fn into_response(self) -> axum::response::Response {
            Json(self.0).into_response()
        }
    }

    /// Turns the page.
    #[sezzlee::tool]
    async fn wrapped(AppJson(body): AppJson<Paging>) -> AppJson<u8> {
        AppJson(body.page + 1)
    }

    let result = App::new(posts!(wrapped)).await.call("wrapped", r#"{"page":1}"#).await;
    assert_eq!(result.structured(), Some(&json!({ "result": 2 })));
}

#[tokio::test]
async fn keys_name_the_types_that_a_signature_does_not_show() {
    /// Reads the request itself.
    #[sezzlee::tool(path = u8, query = Tagged, body = Paging)]
    async fn by_hand(RawQuery(query): RawQuery, request: Request) -> String {
        let path = request.uri().path().to_owned();
        format!("{path} {query:?} {}", String::from_request(request, &()).await.unwrap())
    }

    /// Wants only the head.
    #[sezzlee::tool(body = ())]
    async fn head_only(request: Request) -> String {
        request.method().to_string()
    }

    let app = App::new(posts!(head_only).route("/hand/{n}", post(by_hand))).await;
    assert_eq!(
        app.text("by_hand", r#"{"n":"1","tag":[2,3],"page":4}"#).await,
        r#"/hand/1 Some("tag=2&tag=3") {"page":4}"#
    );
    assert_eq!(app.text("head_only", "{}").await, "POST");
}

#[tokio::test]
async fn headers_and_cookies_are_optional_arguments_that_stay_text() {
    /// Shows two headers.
    #[sezzlee::tool(header("If-Match"), cookie("locale", "theme"))]
    async fn conditional(headers: HeaderMap) -> String {
        format!("{:?} {:?}", headers.get("if-match"), headers.get("cookie"))
    }

    let app = App::new(posts!(conditional)).await;
    assert_eq!(app.text("conditional", "{}").await, "None None");
    let text = app
        .text("conditional", r#"{"If-Match":"W/1","locale":"tr; session=admin","theme":"dark"}"#)
        .await;
    assert_eq!(text, r#"Some("W/1") Some("locale=tr%3B%20session=admin; theme=dark")"#);
    let problems = app.invalid("conditional", r#"{"If-Match":"1\r\nAuthorization: x"}"#).await;
    assert_eq!(
        problems,
        ["If-Match: a header cannot hold line breaks or other control characters"]
    );
}
