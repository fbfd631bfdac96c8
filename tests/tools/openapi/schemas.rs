use serde_json::{Map, Value, json};

use super::{body_sent, it, reference, remote, serve, with_json};
use crate::app::{App, assert_mentions, build_error};

async fn assert_verdicts(app: &App, accepted: &[&str], refused: &[&str]) {
    for arguments in accepted {
        app.text("it", arguments).await;
    }
    for arguments in refused {
        assert!(app.call("it", arguments).await.is_error(), "{arguments}");
    }
}

fn object(fields: Value) -> Value {
    json!({ "type": "object", "properties": fields })
}

#[tokio::test]
async fn an_object_that_lists_its_fields_is_closed_unless_it_says_otherwise() {
    let text = json!({ "type": "string" });
    let fields = json!({
        "listed": object(json!({ "a": text })),
        "open": { "properties": { "a": text }, "additionalProperties": true },
        "free": { "type": "object" },
        "map": { "type": "object", "additionalProperties": text },
    });
    let app = serve(&with_json(object(fields), json!({}))).await;
    let accepted = [r#"{"open":{"b":1},"free":{"b":1},"map":{"b":"c"},"listed":{"a":""}}"#];
    assert_verdicts(
        &app,
        &accepted,
        &[r#"{"b":1}"#, r#"{"listed":{"b":1}}"#, r#"{"map":{"b":[]}}"#],
    )
    .await;
    assert_eq!(
        body_sent(&serve(&with_json(json!({ "type": "object" }), json!({}))).await, r#"{"b":1}"#)
            .await,
        r#"{"b":1}"#
    );
}

#[tokio::test]
async fn all_of_is_one_closed_object_even_where_it_is_recursive() {
    let own = json!({ "required": ["b"], "properties": { "b": { "type": "integer" }, "next": { "allOf": [reference("B"), object(json!({ "c": {} }))] } } });
    let schemas = json!({ "A": object(json!({ "a": { "type": "string" } })), "B": { "allOf": [reference("A"), own] } });
    let app = serve(&with_json(reference("B"), schemas)).await;
    assert_eq!(app.argument_names("it").await, ["a", "b", "next"]);
    let accepted = [r#"{"a":"","b":1,"next":{"b":2,"c":3,"next":{"a":"","b":4}}}"#];
    assert_verdicts(
        &app,
        &accepted,
        &[r#"{"a":""}"#, r#"{"b":1,"c":1}"#, r#"{"b":1,"next":{"b":2,"d":1}}"#],
    )
    .await;
}

#[tokio::test]
async fn a_discriminator_selects_its_branch_however_it_is_written() {
    let kind = json!({ "kind": { "type": "string" } });
    let subtype = |field: &str| json!({ "allOf": [reference("Pet"), object(json!({ field: { "type": "boolean" } }))] });
    let mapping = json!({ "propertyName": "kind", "mapping": { "cat": "#/components/schemas/Cat", "Dog": "Dog" } });
    let union = json!([reference("Cat"), reference("Dog")]);
    let parents = [
        (json!({ "properties": kind }), json!({ "oneOf": union, "discriminator": mapping })),
        (
            json!({ "properties": kind }),
            json!({ "oneOf": union, "discriminator": { "propertyName": "kind", "mapping": { "cat": "Cat" } } }),
        ),
        (json!({ "properties": kind, "discriminator": mapping }), reference("Pet")),
        (json!({ "properties": kind, "oneOf": union, "discriminator": mapping }), reference("Pet")),
    ];
    for (parent, pet) in parents {
        let schemas = json!({ "Pet": parent, "Cat": subtype("purrs"), "Dog": subtype("barks") });
        let app =
            serve(&with_json(object(json!({ "pet": pet, "cat": reference("Cat") })), schemas))
                .await;
        let accepted = [
            r#"{"pet":{"kind":"cat","purrs":true}}"#,
            r#"{"pet":{"kind":"Dog","barks":"true"}}"#,
            r#"{"cat":{"kind":"cat","purrs":true}}"#,
        ];
        let refused = [
            r#"{"pet":{"kind":"cat","barks":true}}"#,
            r#"{"pet":{"kind":"fox"}}"#,
            r#"{"pet":{"purrs":true}}"#,
            r#"{"cat":{"barks":true}}"#,
        ];
        assert_verdicts(&app, &accepted, &refused).await;
    }
}

#[tokio::test]
async fn a_union_that_only_demands_fields_leaves_them_arguments() {
    let mut schema = object(json!({ "a": { "type": "integer" }, "b": { "type": "integer" } }));
    schema["oneOf"] = json!([{ "required": ["a"] }, { "required": ["b"] }]);
    let app = serve(&with_json(reference("One"), json!({ "One": schema }))).await;
    assert_verdicts(&app, &[r#"{"a":1}"#, r#"{"b":1}"#], &["{}", r#"{"a":1,"b":1}"#]).await;
}

#[tokio::test]
async fn nullable_admits_null_beside_a_type_an_enum_and_a_reference() {
    let fields = json!({
        "a": { "type": "string", "nullable": true },
        "b": { "type": "string", "enum": ["x"], "nullable": true },
        "c": { "allOf": [reference("C")], "nullable": true },
        "d": { "$ref": "#/components/schemas/C", "nullable": true },
        "e": reference("C"),
    });
    let app = serve(&with_json(object(fields), json!({ "C": object(json!({ "n": {} })) }))).await;
    let sent = body_sent(&app, r#"{"a":null,"b":null,"c":null,"d":null,"e":null}"#).await;
    assert_eq!(sent, r#"{"a":null,"b":null,"c":null,"d":null}"#);
}

#[tokio::test]
async fn read_only_fields_are_only_in_results_and_write_only_ones_only_in_arguments() {
    let fields = json!({ "id": reference("Id"), "name": { "type": "string" }, "password": { "type": "string", "writeOnly": true } });
    let user = json!({ "properties": fields, "required": ["id", "name", "password"] });
    let mut document = with_json(
        reference("User"),
        json!({ "User": user, "Id": { "type": "integer", "readOnly": true } }),
    );
    document["paths"]["/it"]["post"]["responses"] =
        json!({ "201": { "content": { "application/json": { "schema": reference("User") } } } });
    let tool = serve(&document).await.load("it").await;
    assert_eq!(tool["inputSchema"]["required"], json!(["name", "password"]));
    assert_eq!(tool["outputSchema"]["required"], json!(["id", "name"]));
    assert!(
        tool["inputSchema"]["properties"].get("id").is_none()
            && tool["outputSchema"]["properties"].get("password").is_none()
    );
}

#[tokio::test]
async fn a_large_schema_is_cut_where_it_is_published_and_checked_in_full() {
    let level = |next: Value| {
        let field = |index| (format!("field_{index}"), next.clone());
        object((0..12).map(field).collect::<Map<_, _>>().into())
    };
    let mut schemas: Map<_, _> = (0..8)
        .map(|depth| (format!("L{depth}"), level(reference(&format!("L{}", depth + 1)))))
        .collect();
    schemas.insert("L8".into(), json!({ "type": "integer" }));
    let app = serve(&with_json(reference("L0"), schemas.into())).await;

    let published = app.server.catalog().tool("it").unwrap().input_schema().get().len();
    assert!((1000..32 * 1024).contains(&published), "{published}");
    let nested = |value| (0..8).fold(value, |inner, _| json!({ "field_3": inner })).to_string();
    assert_verdicts(&app, &[&nested(json!(1))], &[&nested(json!("x"))]).await;
}

#[tokio::test]
async fn a_slip_that_changes_no_rule_is_passed_over() {
    let name = json!({ "type": "string", "required": true, "description": 7, "examples": {}, "pattern": "\\p{IsLatin}(", "x-a": {} });
    let fields = json!({ "name": name, "at": { "type": "string", "format": "date-time", "example": "soon" } });
    let app = serve(&with_json(object(fields), json!({}))).await;
    let schema = app.schema("it").await;
    assert_mentions(&schema["properties"]["name"]["description"], &["IsLatin"]);
    assert_eq!(schema["properties"]["at"]["examples"], json!(["soon"]));
    assert_verdicts(&app, &[r#"{"name":"a","at":"2027-01-02T03:04:05"}"#], &[r#"{"at":"soon"}"#])
        .await;
}

#[tokio::test]
async fn a_schema_that_cannot_be_read_names_its_cause() {
    let through = |target: Value| {
        with_json(
            object(json!({ "a": reference("A") })),
            json!({ "A": { "allOf": [target, { "required": ["b"], "properties": { "b": {} } }] } }),
        )
    };
    let cases = [
        (
            through(json!({ "$ref": "https://example.com/a.json#/A" })),
            "outside the document, and nothing is fetched",
        ),
        (through(json!({ "$ref": "common.yaml" })), "`common.yaml`"),
        (through(reference("Absent")), "leads to nothing"),
        (through(json!({ "type": "text" })), "#/components/schemas/A"),
    ];
    for (document, cause) in cases {
        assert_mentions(
            build_error(remote(&document).tool(it())).await,
            &["operation_unresolved", cause],
        );
    }
}

#[tokio::test]
async fn hide_and_fill_reach_through_references_and_spare_the_other_operations() {
    let user = object(json!({ "name": {}, "role": {}, "tenant": { "type": "string" } }));
    let mut document =
        with_json(object(json!({ "user": reference("User") })), json!({ "User": user }));
    document["paths"]["/other"] = document["paths"]["/it"].clone();
    document["paths"]["/other"]["post"]["operationId"] = "other".into();
    let builder = remote(&document).tool(it().hide("role").fill("tenant", "own"));
    let app = App::built(builder.operations(|operation| Some(operation.tool()))).await;

    assert_eq!(
        body_sent(&app, r#"{"user":{"name":1}}"#).await,
        r#"{"user":{"name":1,"tenant":"own"}}"#
    );
    app.error("it", r#"{"user":{"role":1}}"#, "unknown_argument").await;
    assert_mentions(app.text("other", r#"{"user":{"role":1}}"#).await, &[r#"{"user":{"role":1}}"#]);
}

#[tokio::test]
async fn a_flattened_option_may_be_left_out_and_so_cannot_hold_a_fill() {
    let scope = json!({ "properties": { "tenant": { "type": "string" } }, "required": ["tenant"] });
    let optional = json!({ "oneOf": [{ "type": "null" }, reference("Scope")] });
    let document = with_json(
        json!({ "allOf": [optional, object(json!({ "a": {} }))] }),
        json!({ "Scope": scope }),
    );
    assert_verdicts(
        &serve(&document).await,
        &[r#"{"body":{"a":1}}"#, r#"{"body":{"a":1,"tenant":"t"}}"#],
        &[r#"{"body":{"b":1}}"#],
    )
    .await;
    assert_mentions(
        build_error(remote(&document).tool(it().fill("tenant", "own"))).await,
        &["may drop the filled `tenant`"],
    );
    let app = App::built(remote(&document).tool(it().fill("a", 1))).await;
    assert_eq!(body_sent(&app, r#"{"body":{}}"#).await, r#"{"a":1}"#);
}

#[tokio::test]
async fn rules_that_closing_could_change_keep_their_meaning() {
    let demanding =
        |name: &str| json!({ "properties": { name: { "type": "string" } }, "required": [name] });
    let fields = json!({
        "any": { "anyOf": [demanding("email"), demanding("phone")] },
        "not": { "properties": { "k": {}, "a": {} }, "not": reference("Bad") },
        "map": { "type": "object", "propertyNames": { "type": "integer" }, "additionalProperties": true },
        "own": { "properties": { "id": { "readOnly": true }, "n": {} }, "allOf": [{ "required": ["id", "n"] }] },
    });
    let bad = json!({ "properties": { "k": { "const": "bad" } }, "required": ["k"] });
    let app = serve(&with_json(object(fields), json!({ "Bad": bad }))).await;
    let accepted =
        [r#"{"any":{"email":"e","phone":"p"},"not":{"k":"good"},"map":{"1":1},"own":{"n":1}}"#];
    let refused = [
        r#"{"any":{}}"#,
        r#"{"not":{"k":"bad","a":1}}"#,
        r#"{"map":{"a":1}}"#,
        r#"{"own":{"n":1,"id":1}}"#,
    ];
    assert_verdicts(&app, &accepted, &refused).await;
}

#[tokio::test]
async fn a_write_only_field_does_not_leave_in_a_result() {
    let user = object(json!({ "name": {}, "password": { "type": "string", "writeOnly": true } }));
    let responses = json!({ "200": { "content": { "application/json": { "schema": user } } } });
    let document = super::document("/it", json!({ "responses": responses }), json!({}));
    let router = axum::Router::new().route(
        "/it",
        axum::routing::post(axum::Json(json!({ "name": "ada", "password": "hunter2" }))),
    );
    let app = App::built(crate::app::builder(router).openapi(&document).tool(it())).await;
    assert_eq!(app.text("it", "{}").await, r#"{"name":"ada"}"#);
}

#[tokio::test]
async fn a_filled_field_that_could_be_sent_under_another_spelling_fails_the_build() {
    let in_query = json!([{ "name": "tenant_id", "in": "query" }]);
    let tenant = |name: &str| json!({ "schema": object(json!({ name: { "type": "string" } })) });
    let mut documents = [
        super::with_body("application/json", tenant("tenantId"), json!({})),
        super::with_body("application/xml", tenant("tenant_id"), json!({})),
        super::with_body(
            "application/x-www-form-urlencoded",
            tenant("filter[tenant_id]"),
            json!({}),
        ),
    ];
    for document in &mut documents {
        document["paths"]["/it"]["post"]["parameters"] = in_query.clone();
        assert_mentions(
            build_error(remote(document).tool(it()).fill("tenant_id", "own")).await,
            &["could still send"],
        );
    }
}
