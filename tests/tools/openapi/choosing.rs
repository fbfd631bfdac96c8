use axum::routing::get;
use serde_json::{Value, json};
use sezzlee::{Hints, Operation, ToolSpec};

use super::{remote, show};
use crate::app::{App, Table, assert_mentions, build_error, builder, member_with};

fn shop() -> Value {
    let broken = json!({ "operationId": "broken", "tags": ["Public"], "parameters": [{ "$ref": "other.json" }] });
    json!({
        "openapi": "3.2.0",
        "paths": {
            "/orders": {
                "get": { "operationId": "orders/list", "tags": ["Public"], "summary": "Lists.", "description": "All of them.\n\n# Errors\nNever." },
                "query": { "tags": ["Public"], "deprecated": true },
                "additionalOperations": { "PURGE": { "operationId": "purge" } },
            },
            "/v1/orders/{id}": { "get": { "operationId": "read", "tags": ["Public"] }, "delete": broken },
            "/v2/orders/{id}": { "get": { "operationId": "read", "tags": ["Public"] } },
        },
    })
}

fn in_v1(operation: &Operation) -> Option<ToolSpec> {
    operation.path().starts_with("/v1").then(|| operation.tool())
}

#[tokio::test]
async fn nothing_is_a_tool_until_it_is_named_or_selected() {
    assert_eq!(App::built(remote(&shop())).await.tool_names(), [""; 0]);

    let builder = remote(&shop())
        .operations(|operation| operation.has_tag("public").then(|| operation.tool()));
    let app = App::built(builder.tool(ToolSpec::operation("purge").destructive(true))).await;
    assert_eq!(
        app.tool_names(),
        ["get_v1_orders_id", "get_v2_orders_id", "orders_list", "purge", "query_orders"]
    );
    assert_eq!(app.text("purge", "{}").await, "PURGE /orders");
    let [left_out] = &app.diagnostics()[..] else { panic!("{:?}", app.diagnostics()) };
    assert_mentions(left_out, &["operation_left_out: `broken`", "other.json"]);

    let tool = |name| app.server.catalog().tool(name).unwrap();
    assert_eq!(tool("orders_list").description(), "Lists.\n\nAll of them.");
    assert_eq!(
        (tool("orders_list").hints(), tool("orders_list").tags()),
        (Hints::default(), &["Public".to_owned()][..])
    );
    assert_eq!(tool("query_orders").description(), "Deprecated. QUERY /orders");
}

#[tokio::test]
async fn a_selection_adds_no_twin_of_a_tool_that_code_names() {
    let named = ToolSpec::operation("GET /v1/orders/{id}").name("own_order").fill("id", "7");
    let builder = remote(&shop()).tool(named).operations(in_v1);
    assert_eq!(App::built(builder).await.tool_names(), ["own_order"]);
}

#[tokio::test]
async fn a_selection_adds_no_twin_of_a_tool_whose_route_names_its_capture_differently() {
    let named = ToolSpec::route("GET /v1/orders/{key}", "own_order", "Reads.");
    let app = App::built(remote(&shop()).tool(named).operations(in_v1)).await;
    assert_eq!(app.tool_names(), ["own_order"]);
}

#[tokio::test]
async fn an_operation_that_is_selected_twice_fails_the_build() {
    let error = build_error(remote(&shop()).operations(in_v1).operations(in_v1)).await;
    assert_mentions(error, &["select it once"]);
}

#[tokio::test]
async fn a_long_or_repeated_name_stays_portable_and_its_own() {
    let long = "x".repeat(70);
    let paths = json!({
        "/a": { "get": { "operationId": long }, "put": { "operationId": format!("{long}y") } },
        "/b/c": { "get": {} },
        "/b/{c}": { "get": { "operationId": "заказ" } },
    });
    let builder = remote(&json!({ "openapi": "3.1.1", "paths": paths }));
    let app = App::built(builder.operations(|operation| Some(operation.tool()))).await;
    assert_eq!((app.tool_names().len(), app.diagnostics()), (4, Vec::new()));
}

#[tokio::test]
async fn a_missing_or_repeated_id_and_a_bad_document_fail_the_build() {
    let named = |id| remote(&shop()).tool(ToolSpec::operation(id));
    let cases = [
        (named("lst"), "has no operation `lst`"),
        (named("read"), "GET /v1/orders/{id}, GET /v2/orders/{id}"),
        (named("broken"), "outside the document"),
        (remote(&json!({ "swagger": "2.0" })), "Swagger 2.0"),
        (remote(&json!({ "openapi": "4.0.0" })), "3.0 to 3.2"),
        (remote(&json!([])), "not an OpenAPI document"),
        (remote(&json!("openapi: 3.1.0")), "YAML"),
        (builder(axum::Router::new()).tool(ToolSpec::operation("read")), ".openapi(&document)"),
        (builder(axum::Router::new()).operations(|_| None), ".openapi(&document)"),
        (
            builder(axum::Router::new()).openapi(&shop()).tool(ToolSpec::operation("purge")),
            "no such path",
        ),
    ];
    for (builder, cause) in cases {
        assert_mentions(build_error(builder).await, &[cause]);
    }
}

#[tokio::test]
async fn json_text_with_a_byte_order_mark_is_the_same_document() {
    let text = format!("\u{feff}{:#}", shop()).replace('\n', "\r\n");
    let mut catalogs = Vec::new();
    for document in [shop(), text.into()] {
        let app =
            App::built(remote(&document).operations(|operation| Some(operation.tool()))).await;
        catalogs.push(app.server.catalog().to_json());
    }
    assert_eq!(catalogs[0], catalogs[1]);
}

#[tokio::test]
async fn an_operation_is_found_under_its_server_or_a_prefix_and_as_the_router_spells_it() {
    let mut document = json!({ "openapi": "3.1.0", "paths": { "/files/{name}": { "get": { "operationId": "file" } } } });
    let api = || {
        axum::Router::new().nest("/api/v3", axum::Router::new().route("/files/{*rest}", get(show)))
    };
    let with_prefix = builder(api()).route_prefix("/api/v3/").openapi(&document);
    document["servers"] = json!([{ "url": "https://{host}/api/{version}", "variables": { "host": { "default": "a.example" }, "version": { "default": "v3" } } }]);
    for builder in [with_prefix, builder(api()).openapi(&document)] {
        let app = App::built(builder.tool(ToolSpec::operation("file"))).await;
        assert!(app.text("file", r#"{"name":"a/b c"}"#).await.starts_with("GET /files/a/b%20c"));
    }
}

#[tokio::test]
async fn an_operation_can_be_a_family() {
    let body = json!({ "content": { "application/json": {} } });
    let key = json!([{ "name": "method", "in": "path", "schema": { "type": "string" } }]);
    let document = json!({ "openapi": "3.1.0", "paths": { "/run/{method}": { "post": { "operationId": "run", "parameters": key, "requestBody": body } } } });
    let table =
        Table::new([member_with("count", json!({ "properties": { "n": { "type": "integer" } } }))]);
    let router = axum::Router::new().route("/run/{method}", axum::routing::post(show));
    let builder = table.behind(router.into()).openapi(&document);
    let app =
        App::built(builder.tool(ToolSpec::operation("run").family("method", "methods"))).await;
    assert_mentions(
        app.text("count", r#"{"n":"1"}"#).await,
        &["POST /run/key-of-count", r#"{"n":1}"#],
    );
}
