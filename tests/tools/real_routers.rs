//! Routers as they come: nested services, versions, prefixes, typed paths and generic handlers.

use axum::{
    Json,
    extract::{Path, State},
};
use axum_extra::routing::TypedPath;
use sezzlee::{Router, ToolSpec, routing::get};

use crate::app::{App, assert_mentions, build_error, builder};

echo!(in_a_service(id: Path<String>));

#[tokio::test]
async fn a_tool_in_a_nested_service_reaches_its_own_handler_and_no_sibling() {
    let inner =
        || Router::new().route("/{id}", get(in_a_service)).route("/admin", get(async || "sibling"));
    let known = Router::new().nest_service("/inner", inner());
    let opaque = axum::Router::new().nest_service("/inner", axum::Router::from(inner()));
    let written = ToolSpec::route("GET /inner/{id}", "in_a_service", "Shows.");
    for builder in [builder(known), builder(opaque).tool(written)] {
        let app = App::built(builder).await;
        for id in ["admin", "a/b", "7"] {
            assert_eq!(
                app.text("in_a_service", &format!(r#"{{"id":"{id}"}}"#)).await,
                format!("{id:?}")
            );
        }
    }
}

#[tokio::test]
async fn a_fallback_holds_no_tool() {
    let router = axum::Router::new()
        .route("/other", axum::routing::get(""))
        .fallback_service(axum::Router::new());
    let spec = ToolSpec::route("GET /fallen", "fallen", "Falls.");
    let error = build_error(builder(router).tool(spec)).await;
    assert_mentions(error, &["tool_not_routed", "a fallback cannot hold a tool"]);
}

#[tokio::test]
async fn one_handler_under_two_versions_and_a_prefix_is_two_tools() {
    /// Names its path.
    #[sezzlee::tool(name = "versioned_1", route = "GET /v1/versioned")]
    #[sezzlee::tool(name = "versioned_2", route = "GET /v2/versioned", read_only)]
    async fn versioned(uri: axum::extract::OriginalUri) -> String {
        uri.to_string()
    }
    let api = Router::new().route("/versioned", get(versioned));
    let prefix = String::from("/shop");
    let router =
        Router::new().nest(&prefix, Router::new().nest("/v1", api.clone()).nest("/v2", api));
    let app = App::built(builder(router).route_prefix(&prefix)).await;

    assert_eq!(app.text("versioned_1", "{}").await, "/shop/v1/versioned");
    assert_eq!(app.text("versioned_2", "{}").await, "/shop/v2/versioned");
}

#[tokio::test]
async fn a_typed_path_gives_the_route_and_the_types_of_its_captures() {
    #[derive(TypedPath, serde::Deserialize, schemars::JsonSchema)]
    #[typed_path("/typed/{id}")]
    struct ById {
        id: u8,
    }
    /// Shows its id.
    #[sezzlee::tool]
    async fn typed(path: ById) -> String {
        path.id.to_string()
    }
    let app = App::new(Router::new().typed_get(typed)).await;
    assert_eq!(app.schema("typed").await["properties"]["id"]["type"], "integer");
    assert_eq!(app.text("typed", r#"{"id":"7"}"#).await, "7");
}

#[tokio::test]
async fn a_handler_that_is_generic_in_its_context_is_a_tool() {
    /// Adds to the state.
    #[sezzlee::tool]
    async fn add<N: Into<u32>, E: Default>(
        State(own): State<N>,
        Path(more): Path<u32>,
    ) -> Result<Json<u32>, E> {
        own.into().checked_add(more).map(Json).ok_or_else(E::default)
    }
    let app =
        App::new(Router::new().route("/add/{more}", get(add::<u8, String>)).with_state(2)).await;
    let result = app.call("add", r#"{"more":3}"#).await;
    assert_eq!(result.structured(), Some(&serde_json::json!({ "result": 5 })));
}
