//! Mistakes in code fail `build()`, all at once, each naming the tool, the cause and the fix.

use std::collections::HashMap;

use axum::{
    Json,
    extract::{Path, Query, Request},
    handler::Handler,
};
use serde_json::{Value, json};
use sezzlee::{
    Listing, Router, Server, ServerBuilder,
    routing::{get, post},
};

use crate::app::{
    App, Table, assert_mentions, build_error, builder, dispatcher, member, member_with,
};

inputs! {
    struct Ids { id: u8, org: String }
    struct Listed { tags: Vec<String> }
    struct Nested { ids: Ids }
    struct Paging { page: u32 }
    struct Flattened { q: String, #[serde(flatten)] paging: Paging }
    struct Sorting { sort: String }
    struct FlattenedText { page: u32, #[serde(flatten)] sorting: Sorting }
    struct Open { role: Option<String>, #[serde(flatten)] rest: HashMap<String, Value> }
}

/// The mistake that the build reports about `subject`.
async fn mistake(builder: ServerBuilder, subject: &str) -> String {
    let error = build_error(builder).await;
    let mut about: Vec<String> = error
        .diagnostics()
        .iter()
        .filter(|found| found.subject() == subject)
        .map(ToString::to_string)
        .collect();
    assert_eq!(about.len(), 1, "{error}");
    about.remove(0)
}

#[tokio::test]
async fn a_name_that_two_tools_have_fails_the_build() {
    echo!(
        #[tool(name = "twin")]
        first_twin()
    );
    echo!(
        #[tool(name = "twin")]
        second_twin()
    );
    echo!(search_tools());
    assert_mentions(
        mistake(builder(posts!(first_twin, second_twin)), "twin").await,
        &["name_collision", "first_twin", "second_twin"],
    );
    assert_mentions(
        mistake(builder(posts!(search_tools)), "search_tools").await,
        &["name_collision", "Listing::Search"],
    );
    assert_eq!(
        App::built(builder(posts!(search_tools)).listing(Listing::Direct)).await.tool_names(),
        ["search_tools"]
    );
}

#[tokio::test]
async fn a_handler_on_several_routes_or_a_route_that_two_tools_claim_fails_the_build() {
    echo!(twice());
    echo!(
        #[tool(route = "GET /claimed")]
        claimant_a()
    );
    echo!(
        #[tool(route = "GET /claimed")]
        claimant_b()
    );
    let router = Router::new().route("/a", get(twice).post(twice));
    assert_mentions(
        mistake(builder(router), "twice").await,
        &["route_ambiguous", "GET /a, POST /a", "route = \"GET /a\""],
    );
    let router =
        axum::Router::new().route("/claimed", axum::routing::get(claimant_a).post(claimant_b));
    assert_mentions(
        mistake(builder(router), "claimant_b").await,
        &["route_ambiguous", "claimant_a"],
    );
}

#[tokio::test]
async fn a_path_that_does_not_fit_its_route_fails_the_build() {
    echo!(scalar(id: Path<u8>));
    echo!(pair(ids: Path<(u8, u8)>));
    echo!(named_ids(ids: Path<Ids>));
    let routers = [
        (
            "scalar",
            Router::new().nest("/{org}", Router::new().route("/{id}", get(scalar))),
            "exactly one capture",
        ),
        ("pair", Router::new().route("/{id}", get(pair)), "2 element(s)"),
        ("named_ids", Router::new().route("/{id}/{organisation}", get(named_ids)), "`{org}`"),
    ];
    for (tool, router, cause) in routers {
        assert_mentions(mistake(builder(router), tool).await, &["path_mismatch", cause]);
    }
}

#[tokio::test]
async fn a_body_of_unknown_schema_fails_the_build_on_either_kind_of_router() {
    /// Reads the request itself.
    #[sezzlee::tool]
    async fn opaque_body(_request: Request) {}

    /// The same, with a written route.
    #[sezzlee::tool(route = "POST /opaque")]
    async fn opaque_written(_body: axum::body::Body) {}

    assert_mentions(
        mistake(builder(posts!(opaque_body)), "opaque_body").await,
        &["body_unknown", "body = T"],
    );
    let plain = axum::Router::new().route("/opaque", axum::routing::post(opaque_written));
    assert_mentions(mistake(builder(plain), "opaque_written").await, &["body_unknown"]);
}

#[tokio::test]
async fn a_subtraction_that_cannot_hold_fails_the_build() {
    echo!(#[tool(hide(pgae))] misspelt(body: Json<Paging>));
    echo!(#[tool(hide(page))] needed(body: Json<Paging>));
    echo!(#[tool(hide(role))] open_struct(body: Json<Open>));
    echo!(#[tool(fill(role = "user"))] open_value(body: Json<Value>));
    echo!(#[tool(hide(role))] open_query(query: Query<HashMap<String, String>>));
    echo!(
        #[tool(header("X-Tenant"))]
        overriding()
    );

    /// Has no such field.
    #[sezzlee::tool(hide_output(tokne))]
    async fn misspelt_output() -> Json<Vec<u8>> {
        Json(Vec::new())
    }

    let cases = [
        ("misspelt", "`pgae`"),
        ("needed", "requires it"),
        ("open_struct", "takes any field"),
        ("open_value", "takes any field"),
        ("open_query", "its query"),
        ("overriding", "forwarded"),
        ("misspelt_output", "`tokne`"),
    ];
    for (tool, cause) in cases {
        let router = posts!(
            misspelt,
            needed,
            open_struct,
            open_value,
            open_query,
            overriding,
            misspelt_output
        );
        assert_mentions(
            mistake(builder(router).forward_header("x-tenant"), tool).await,
            &["argument_unresolved", cause],
        );
    }
}

#[tokio::test]
async fn a_query_that_its_extractor_cannot_read_fails_the_build() {
    echo!(listed(query: Query<Listed>));
    echo!(nested(query: Query<Nested>));
    echo!(flattened(query: Query<Flattened>));
    echo!(flattened_text(query: Query<FlattenedText>));
    for (tool, fix) in [
        ("listed", "axum_extra"),
        ("nested", "JSON body"),
        ("flattened", "out of the flattened struct"),
    ] {
        assert_mentions(
            mistake(builder(posts!(listed, nested, flattened)), tool).await,
            &["unsupported_query_shape", fix],
        );
    }
    let text = App::new(posts!(flattened_text))
        .await
        .text("flattened_text", r#"{"page":1,"sort":"a"}"#)
        .await;
    assert_eq!(text, r#"FlattenedText { page: 1, sorting: Sorting { sort: "a" } }"#);
}

#[tokio::test]
async fn a_family_without_its_parameter_or_its_source_fails_the_build() {
    /// Dispatches.
    #[sezzlee::tool]
    #[sezzlee::family("method", source = "methods")]
    async fn astray(Path(_id): Path<String>) {}

    let router = Router::new().route("/x/{id}", post(astray));
    assert_mentions(
        mistake(Table::default().behind(router), "astray").await,
        &["family_parameter_unresolved", "`method`"],
    );
    assert_mentions(
        mistake(builder(dispatcher()), "dispatch").await,
        &["unknown_family_source", ".family_source(\"methods\""],
    );
}

#[tokio::test]
async fn access_that_nobody_configured_is_listed_with_the_other_mistakes() {
    let error = build_error(Server::builder(dispatcher()).allow_unrouted_tools()).await;
    let codes: Vec<&str> = error.diagnostics().iter().map(|found| found.code().as_str()).collect();
    assert_eq!(codes, ["access_not_configured", "unknown_family_source"]);
}

#[tokio::test]
async fn a_tool_that_is_not_routed_names_the_usual_causes() {
    echo!(left_over());
    echo!(wrapped_in_layer());
    echo!(
        #[tool(route = "GET /unrouted/{id}")]
        miswritten()
    );
    async fn stranger() {}

    let strict = |router: Router| Server::builder(router).allow_anonymous();
    let router = Router::new()
        .route("/a", axum::routing::get(left_over))
        .route("/b", get(wrapped_in_layer.layer(tower::layer::util::Identity::new())));
    for tool in ["left_over", "wrapped_in_layer"] {
        assert_mentions(
            mistake(strict(router.clone()), tool).await,
            &["tool_not_routed", "axum::routing::get", "handler.layer", "route = "],
        );
    }
    let cases = [
        (Router::new().fallback(miswritten), "no such path"),
        (Router::new().nest_service("/unrouted", axum::routing::get(miswritten)), "no such path"),
        (Router::new().route("/unrouted/{key}", get(miswritten)), "`/unrouted/{key}`"),
        (Router::new().route("/unrouted/{id}", post(miswritten)), "does not serve GET"),
        (Router::new().route("/unrouted/{id}", get(stranger)), "stranger"),
    ];
    for (router, cause) in cases {
        assert_mentions(
            mistake(strict(router.clone()), "miswritten").await,
            &["tool_not_routed", cause],
        );
        assert_eq!(App::new(router).await.tool_names(), [""; 0]);
    }
}

#[tokio::test]
async fn what_only_some_clients_refuse_is_a_warning() {
    echo!(
        #[tool(name = "orders/list")]
        slashed()
    );
    let app = App::new(posts!(slashed)).await;
    assert_mentions(app.diagnostics().concat(), &["name_not_portable: `orders/list`"]);
    assert!(!app.call("orders/list", "{}").await.is_error());

    let table = Table::new((0..129).map(|index| member(&format!("m{index}"), "A method.")));
    let app = App::built(table.builder().listing(Listing::Direct)).await;
    assert_mentions(app.diagnostics().concat(), &["too_many_listed_tools", "Listing::Search"]);
    assert_eq!(app.client.list().await.unwrap().len(), 130);
    assert_eq!(table.serve().await.diagnostics(), [""; 0]);
}

#[tokio::test]
async fn a_listed_definition_that_is_longer_than_clients_take_is_a_warning() {
    let fields: Value =
        (0..200).map(|index| (format!("field{index}"), json!({ "type": "string" }))).collect();
    let table = Table::new([
        member("fitting", &"é".repeat(1024)),
        member("wordy", &"a".repeat(1025)),
        member_with("wide", json!({ "type": "object", "properties": fields })),
    ]);
    let app = App::built(table.builder().listing(Listing::Direct)).await;
    let [wide, wordy] = &app.diagnostics()[..] else { panic!("{:?}", app.diagnostics()) };
    assert_mentions(wide, &["definition_too_long: `wide`", "input schema", "5000"]);
    assert_mentions(wordy, &["definition_too_long: `wordy`", "1025 characters"]);
    assert_eq!(table.serve().await.diagnostics(), [""; 0]);
}
