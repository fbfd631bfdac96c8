//! What is published about a tool.

use std::collections::HashMap;

use axum::{Json, extract::Path, http::StatusCode, response::IntoResponse};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use sezzlee::{
    Listing, Router, SchemaStyle,
    routing::{get, patch, post},
};

use crate::{
    app::{App, Table, assert_mentions, builder, member},
    portable_rules::assert_portable,
};

inputs! {
    struct Addr { city: String }
    struct Shipment { addr: Option<Addr>, note: Option<String> }
    struct Node { name: String, #[serde(default)] kids: Vec<Node> }
    struct Untyped { meta: Value, list: Vec<Value> }
    #[serde(tag = "kind", rename_all = "snake_case")]
    enum Pay { Card { number: String }, Bank(Account), Cash }
    struct Account { iban: String }
    struct Checkout { amount: u32, #[serde(flatten)] pay: Pay }
    /// How soon.
    #[serde(rename_all = "lowercase")]
    enum Speed {
        /// Within a week.
        Slow,
        /// Overnight.
        Fast,
        Unknown,
    }
    struct Delivery { speed: Speed, fallback: Option<Speed> }
    struct Numbers { n: u32, pt: (f64, String), holes: Vec<Option<u8>> }
}

echo!(ship(body: Json<Shipment>));
echo!(amend(body: Json<Shipment>));
echo!(plant(id: Path<u32>, body: Json<Node>));
echo!(pay(body: Json<Pay>));
echo!(check_out(body: Json<Checkout>));
echo!(deliver(body: Json<Delivery>));
echo!(deliver_by_query(query: axum::extract::Query<Delivery>));
echo!(count(body: Json<Numbers>));
echo!(nothing());

#[tokio::test]
async fn an_optional_struct_is_inlined_with_one_type_and_not_required() {
    let schema = App::new(posts!(ship)).await.schema("ship").await;
    let addr = json!({
        "type": "object",
        "properties": { "city": { "type": "string" } },
        "required": ["city"],
        "additionalProperties": false,
    });
    let expected = json!({ "type": "object", "properties": { "addr": addr, "note": { "type": "string" } }, "additionalProperties": false });
    assert_eq!(schema, expected);
}

#[tokio::test]
async fn null_shows_in_a_patch_body() {
    let schema = App::new(Router::new().route("/s", patch(amend))).await.schema("amend").await;
    assert_eq!(
        schema["properties"]["note"],
        json!({ "anyOf": [{ "type": "string" }, { "type": "null" }] })
    );
    assert_portable(&schema);
}

#[tokio::test]
async fn a_recursive_type_is_cut_when_published_and_validated_in_full() {
    let app = App::new(Router::new().route("/trees/{id}", post(plant))).await;
    let schema = app.schema("plant").await;
    assert_portable(&schema);
    assert_eq!(
        schema["properties"]["kids"]["items"]["properties"]["kids"]["items"],
        json!({ "type": "object" })
    );

    let deep = |leaf: &str| {
        format!(
            r#"{{"id":1,"name":"a","kids":[{{"name":"b","kids":[{{"name":"c","kids":[{leaf}]}}]}}]}}"#
        )
    };
    assert_mentions(app.text("plant", &deep(r#"{"name":"d"}"#)).await, &[r#"name: "d""#]);
    assert_eq!(
        app.invalid("plant", &deep(r#"{"name":4}"#)).await,
        ["kids[0].kids[0].kids[0].name: expected string, got the number 4"]
    );
    app.error("plant", &deep(r#"{"name":"d","extra":1}"#), "unknown_argument").await;
}

#[tokio::test]
async fn types_that_all_refer_to_each_other_are_still_published() {
    macro_rules! clique {
        ($($name:ident)*) => { clique!(@each [$($name)*] $($name)*); };
        (@each $all:tt $($name:ident)*) => { $(clique!(@one $name $all);)* };
        (@one $name:ident [$($other:ident)*]) => {
            inputs! { #[allow(non_snake_case)] struct $name { $($other: Option<Box<$other>>),* } }
        };
    }
    clique!(A B C D E F G H I J K L);
    echo!(tangled(body: Json<A>));

    let app = App::new(posts!(tangled)).await;
    assert_portable(&app.schema("tangled").await);
    app.text("tangled", r#"{"B":{"C":{"D":{"E":{"F":{"G":{}}}}}}}"#).await;
}

#[tokio::test]
async fn untyped_values_put_no_boolean_where_a_schema_goes() {
    #[derive(Serialize, JsonSchema)]
    struct Out {
        meta: Value,
        list: Vec<Value>,
    }

    /// Returns its input.
    #[sezzlee::tool]
    async fn untyped(Json(Untyped { meta, list }): Json<Untyped>) -> Json<Out> {
        Json(Out { meta, list })
    }

    let app = App::new(posts!(untyped)).await;
    let tool = app.load("untyped").await;
    assert_portable(&tool["inputSchema"]);
    assert_portable(&tool["outputSchema"]);
    let sent = r#"{"meta":"5","list":[null,{"a":""}]}"#;
    assert_eq!(app.text("untyped", sent).await, sent);
}

#[tokio::test]
async fn a_tagged_enum_stands_under_body_and_every_variant_is_callable() {
    let app = App::new(posts!(pay, check_out)).await;
    let variants = [
        (r#""kind":"card","number":"1""#, "Card"),
        (r#""kind":"bank","iban":"2""#, "Bank"),
        (r#""kind":"cash""#, "Cash"),
    ];
    for (tool, shared) in [("pay", ""), ("check_out", r#""amount":"5","#)] {
        assert_portable(&app.schema(tool).await);
        assert_eq!(app.argument_names(tool).await, ["body"]);
        for (fields, variant) in variants {
            assert_mentions(
                app.text(tool, &format!(r#"{{"body":{{{shared}{fields}}}}}"#)).await,
                &[variant],
            );
        }
        let of_another_variant = format!(r#"{{"body":{{{shared}"kind":"cash","iban":"2"}}}}"#);
        app.error(tool, &of_another_variant, "unknown_argument").await;
    }
}

#[tokio::test]
async fn a_documented_unit_enum_is_a_string_enum_with_the_docs_in_its_description() {
    let app = App::new(posts!(deliver, deliver_by_query)).await;
    let schemas = [app.schema("deliver").await, app.schema("deliver_by_query").await];
    for field in
        schemas.iter().flat_map(|schema| schema["properties"].as_object().unwrap().values())
    {
        let mut values: Vec<&str> =
            field["enum"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
        values.sort_unstable();
        assert_eq!((&field["type"], values), (&json!("string"), vec!["fast", "slow", "unknown"]));
        assert_eq!(
            field["description"],
            "How soon.\n\"slow\": Within a week.\n\"fast\": Overnight."
        );
    }
}

#[tokio::test]
async fn numbers_tuples_and_empty_inputs_are_portable() {
    let app = App::new(posts!(count, nothing)).await;
    let schema = app.schema("count").await;
    assert_portable(&schema);
    assert_eq!(schema["properties"]["n"], json!({ "type": "integer", "minimum": 0 }));
    assert_eq!(
        schema["properties"]["pt"]["items"],
        json!({ "anyOf": [{ "type": "number" }, { "type": "string" }] })
    );
    assert_eq!(schema["properties"]["holes"]["items"]["anyOf"][1], json!({ "type": "null" }));
    assert_eq!(
        app.schema("nothing").await,
        json!({ "type": "object", "properties": {}, "additionalProperties": false })
    );
}

#[tokio::test]
async fn two_types_with_one_name_stay_apart() {
    mod old {
        inputs! { pub struct Item { sku: String } }
    }
    mod new {
        inputs! { pub struct Item { id: u8 } }
    }
    inputs! { struct Both { old: old::Item, new: new::Item } }
    echo!(both(body: Json<Both>));

    let app = App::new(posts!(both)).await;
    let fields = &app.schema("both").await["properties"];
    assert_eq!(
        (&fields["old"]["required"], &fields["new"]["required"]),
        (&json!(["sku"]), &json!(["id"]))
    );
    assert_eq!(
        app.text("both", r#"{"old":{"sku":"a"},"new":{"id":1}}"#).await,
        r#"Both { old: Item { sku: "a" }, new: Item { id: 1 } }"#
    );
}

#[tokio::test]
async fn the_exact_style_keeps_references_nulls_and_bounds() {
    let router = posts!(ship).route("/trees/{id}", post(plant));
    let app = App::built(builder(router).schema_style(SchemaStyle::Exact)).await;
    let schema = app.schema("plant").await;
    assert_eq!(schema["properties"]["kids"]["items"], json!({ "$ref": "#/$defs/Node" }));
    assert_eq!(schema["properties"]["id"]["maximum"], u32::MAX);
    assert!(jsonschema::is_valid(
        &schema,
        &json!({ "id": 1, "name": "a", "kids": [{ "name": "b" }] })
    ));
    assert!(!jsonschema::is_valid(&schema, &json!({ "id": 1, "name": "a", "kids": [{}] })));
    assert_eq!(app.schema("ship").await["properties"]["note"]["type"], json!(["string", "null"]));
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct User {
    #[schemars(length(min = 50))]
    display_name: String,
    age: Option<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    roles: Vec<String>,
}

fn user() -> User {
    User { display_name: "a".into(), age: None, roles: Vec::new() }
}

/// One user.
#[sezzlee::tool]
async fn one_user() -> Result<(StatusCode, Json<User>), StatusCode> {
    Ok((StatusCode::CREATED, Json(user())))
}

/// All users.
#[sezzlee::tool]
async fn all_users() -> Json<Vec<User>> {
    Json(vec![user()])
}

#[tokio::test]
async fn an_output_schema_follows_serialisation_keeps_null_and_has_no_rules() {
    let app = App::new(posts!(one_user)).await;
    let expected = json!({
        "type": "object",
        "properties": {
            "displayName": { "type": "string" },
            "age": { "anyOf": [{ "type": "integer" }, { "type": "null" }] },
            "roles": { "type": "array", "items": { "type": "string" } },
        },
        "required": ["displayName", "age"],
    });
    assert_eq!(app.load("one_user").await["outputSchema"], expected);
    assert_eq!(
        app.call("one_user", "{}").await.structured(),
        Some(&json!({ "displayName": "a", "age": null }))
    );
}

#[tokio::test]
async fn a_result_that_is_not_an_object_is_wrapped_like_its_schema() {
    let app = App::new(posts!(all_users)).await;
    let (schema, result) =
        (app.output_schema("all_users").unwrap(), app.call("all_users", "{}").await);
    assert_eq!(
        result.structured(),
        Some(&json!({ "result": [{ "displayName": "a", "age": null }] }))
    );
    assert!(jsonschema::is_valid(&schema, result.structured().unwrap()));
    assert_eq!(result.text(), r#"[{"displayName":"a","age":null}]"#);
    assert_eq!(
        app.invoke("all_users", "{}").await.text(),
        r#"{"status":200,"body":[{"displayName":"a","age":null}]}"#
    );
}

#[tokio::test]
async fn only_a_typed_json_result_has_an_output_schema() {
    #[derive(Serialize)]
    struct Opaque {}

    /// Untyped.
    #[sezzlee::tool]
    async fn value() -> Json<Value> {
        Json(json!({}))
    }

    /// Without a schema.
    #[sezzlee::tool]
    async fn opaque() -> Json<Opaque> {
        Json(Opaque {})
    }

    /// Named by a key.
    #[sezzlee::tool(output = HashMap<String, u8>)]
    async fn named() -> impl IntoResponse {
        Json(json!({ "a": 1 }))
    }

    /// Turned off by a key.
    #[sezzlee::tool(output = ())]
    async fn unnamed() -> Json<User> {
        Json(user())
    }

    let app = App::new(posts!(value, opaque, named, unnamed)).await;
    for (tool, has_schema) in
        [("value", false), ("opaque", false), ("named", true), ("unnamed", false)]
    {
        assert_eq!(app.load(tool).await.get("outputSchema").is_some(), has_schema, "{tool}");
        assert_eq!(app.call(tool, "{}").await.structured().is_some(), has_schema, "{tool}");
    }
    let without = App::built(builder(posts!(one_user)).output_schemas(false)).await;
    assert_eq!(without.load("one_user").await.get("outputSchema"), None);
    assert_eq!(without.call("one_user", "{}").await.structured(), None);
}

/// Reads stock.
///
/// In all warehouses.
#[sezzlee::tool(name = "stock", title = "Stock", read_only, open_world = false, tags("inventory"))]
async fn read_stock(Path(_sku): Path<String>) {}

#[tokio::test]
async fn only_written_hints_are_listed() {
    let router = posts!(nothing).route("/stock/{sku}", get(read_stock));
    let tools =
        App::built(builder(router).listing(Listing::Direct)).await.client.list().await.unwrap();
    assert_eq!((&tools[0]["name"], tools[0].get("annotations")), (&json!("nothing"), None));
    assert_eq!(tools[2]["annotations"], json!({ "readOnlyHint": true, "openWorldHint": false }));
    assert_eq!(
        (&tools[2]["title"], &tools[2]["description"]),
        (&json!("Stock"), &json!("Reads stock.\n\nIn all warehouses."))
    );
}

#[tokio::test]
async fn the_catalog_prints_as_a_table_and_exports_as_json() {
    let catalog =
        App::new(Router::new().route("/stock/{sku}", get(read_stock))).await.server.catalog();
    let table = "\
TOOL   ROUTE             HINTS                          BYTES  ARGUMENTS
stock  GET /stock/{sku}  read_only, open_world = false    146  sku: string (required)
";
    assert_eq!(catalog.to_string(), table);
    let exported = catalog.to_json();
    assert!(exported.starts_with("[\n  {\n    \"description\": \"Reads stock."), "{exported}");
    assert_eq!(
        serde_json::from_str::<Value>(&exported).unwrap()[0]["inputSchema"]["required"],
        json!(["sku"])
    );
}

#[tokio::test]
async fn the_table_weighs_a_tool_by_the_bytes_of_its_name_description_and_schema() {
    let catalog = Table::new([member("weighed", &"é".repeat(1024))]).serve().await.server.catalog();
    let schema_bytes = catalog.tool("weighed").unwrap().input_schema().get().len();
    let bytes = "weighed".len() + 2048 + schema_bytes;
    assert_mentions(catalog.to_string().lines().nth(1).unwrap(), &["weighed", &bytes.to_string()]);
}
