//! Extractors are recognised by what they are, however they are spelt.

use axum::{
    Extension, Json,
    extract::{FromRequest, Path, Query, Request, State, rejection::JsonRejection},
    http::{HeaderMap, Method},
};
use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::json;
use sezzlee::{Router, ToolInput, routing::post};

use super::Tools;

#[derive(Deserialize, JsonSchema)]
struct Note {
    text: String,
}

#[derive(Deserialize, JsonSchema)]
struct Page {
    page: u32,
}

#[derive(Deserialize)]
struct NoSchema {
    text: String,
}

#[tokio::test]
async fn aliases_and_renamed_imports_carry_arguments() {
    use axum::extract::Query as Params;

    type Id = Path<u32>;
    type Payload<T> = Json<T>;

    /// Reads all three places.
    #[sezzlee::tool]
    async fn aliased(id: Id, query: Params<Page>, body: Payload<Note>) -> String {
        format!("{} {} {}", id.0, query.page, body.text)
    }

    let tools = Tools::of(Router::new().route("/{id}", post(aliased))).await;
    assert_eq!(tools.arguments("aliased"), ["id", "page", "text"]);
    assert_eq!(tools.call("aliased", json!({ "id": 1, "page": 2, "text": "a" })).await, "1 2 a");
}

#[tokio::test]
async fn an_apps_own_wrapper_joins_through_the_trait() {
    struct Checked<T>(T);

    impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Checked<T> {
        type Rejection = JsonRejection;

        async fn from_request(request: Request, state: &S) -> Result<Self, JsonRejection> {
            Json::from_request(request, state).await.map(|Json(body)| Self(body))
        }
    }

    impl<T> ToolInput for Checked<T> {
        type Like = Json<T>;
    }

    /// Takes the wrapper.
    #[sezzlee::tool]
    async fn wrapped(Checked(note): Checked<Note>) -> String {
        note.text
    }

    let tools = Tools::of(Router::new().route("/", post(wrapped))).await;
    assert_eq!(tools.arguments("wrapped"), ["text"]);
    assert_eq!(tools.call("wrapped", json!({ "text": "a" })).await, "a");
}

#[tokio::test]
async fn context_adds_no_argument_whatever_it_is_called() {
    type Query<T> = Extension<T>;

    /// Takes context alone.
    #[sezzlee::tool]
    async fn contextual(
        State(text): State<&'static str>,
        _: Query<Option<fn() -> !>>,
        _: HeaderMap,
        method: Method,
    ) -> String {
        format!("{method} {text}")
    }

    let router = Router::new().route("/", post(contextual)).layer(Extension(None::<fn() -> !>));
    let tools = Tools::of(router.with_state("state")).await;
    assert_eq!(tools.arguments("contextual"), [""; 0]);
    assert_eq!(tools.call("contextual", json!({})).await, "POST state");
}

#[tokio::test]
async fn a_handler_may_take_its_own_rejection() {
    /// Takes a `Result`.
    #[sezzlee::tool]
    async fn fallible(note: Result<Json<Note>, JsonRejection>) -> Result<String, JsonRejection> {
        Ok(note?.0.text)
    }

    let tools = Tools::of(Router::new().route("/", post(fallible))).await;
    assert_eq!(tools.call("fallible", json!({ "text": "a" })).await, "a");
}

#[tokio::test]
async fn a_type_needs_no_schema_where_a_key_stands_in_for_it() {
    /// Has a stand-in for its body.
    #[sezzlee::tool(body = Note)]
    async fn other_body(Json(body): Json<NoSchema>) -> String {
        body.text
    }

    /// Has stand-ins for its path and query.
    #[sezzlee::tool(path = Note, query = Page)]
    async fn other_path(Path(path): Path<NoSchema>, uri: axum::http::Uri) -> String {
        format!("{} {}", path.text, uri.query().unwrap())
    }

    /// Has a stand-in for its query.
    #[sezzlee::tool(query = Note)]
    async fn other_query(Query(query): Query<NoSchema>) -> String {
        query.text
    }

    let router = Router::new().route("/body", post(other_body)).route("/query", post(other_query));
    let tools = Tools::of(router.route("/path/{text}", post(other_path))).await;
    assert_eq!(tools.call("other_body", json!({ "text": "a" })).await, "a");
    assert_eq!(tools.call("other_query", json!({ "text": "b" })).await, "b");
    assert_eq!(tools.call("other_path", json!({ "text": "c", "page": 2 })).await, "c page=2");
}
