//! One dispatching endpoint as one tool for each member.

use std::collections::BTreeMap;

use axum::{
    Json,
    extract::{Path, Query},
};
use serde_json::{Value, json};
use sezzlee::{
    Limits, Member, Router, SchemaStyle,
    routing::{get, post},
};
use uuid::Uuid;

use crate::{
    app::{App, Table, assert_mentions, dispatcher, member, member_with},
    portable_rules::assert_portable,
};

fn courier() -> Member {
    let fields =
        json!({ "orderNumber": { "type": "string" }, "courierCode": { "type": "string" } });
    let schema = json!({ "type": "object", "properties": fields, "required": ["orderNumber", "courierCode"] });
    Member::new(
        Uuid::from_u128(0xe91b_3c7f_0d2a_48e5_b6f4_5a1c_9d8e_2b07),
        "assign_courier",
        "Assigns a courier to an order.",
        schema,
    )
}

#[tokio::test]
async fn the_server_writes_the_key_and_agents_never_see_or_set_it() {
    let app = Table::new([courier().destructive(true)]).serve().await;
    let key = "e91b3c7f-0d2a-48e5-b6f4-5a1c9d8e2b07";
    assert_eq!(app.tool_names(), ["assign_courier"]);
    assert_eq!(
        app.text("assign_courier", r#"{"orderNumber":"1","courierCode":"2"}"#).await,
        format!(r#"{key} {{"orderNumber":"1","courierCode":"2"}}"#)
    );

    let error = app
        .error(
            "assign_courier",
            r#"{"orderNumber":"1","courierCode":"2","methodId":"other"}"#,
            "unknown_argument",
        )
        .await;
    assert_eq!(
        error["message"],
        "Unknown argument(s): methodId. Allowed: courierCode, orderNumber."
    );
    assert_eq!(app.client.search(key).await.unwrap(), [""; 0]);
    let catalog = app.server.catalog();
    for shown in [
        app.load("assign_courier").await.to_string(),
        catalog.to_json(),
        catalog.to_string(),
        format!("{:?}", catalog.tools()),
    ] {
        assert!(!shown.contains("e91b3c7f"), "{shown}");
    }
    assert_eq!(catalog.tools()[0].family(), Some("methods"));
}

#[tokio::test]
async fn a_key_stays_text_and_reaches_only_the_dispatcher() {
    let keys = ["a/b?c", "export", "..."];
    let table = Table::new(
        keys.iter()
            .zip(0..)
            .map(|(key, index)| Member::new(*key, format!("m{index}"), "A method.", json!({}))),
    );
    let app = App::built(
        table.behind(dispatcher().route("/invoke/export", post(async || "another handler ran"))),
    )
    .await;
    for (index, key) in keys.iter().enumerate() {
        assert_eq!(app.text(&format!("m{index}"), "{}").await, format!("{key} {{}}"));
    }
}

#[tokio::test]
async fn a_key_in_the_query_must_fit_and_the_other_arguments_are_the_endpoints() {
    inputs! { struct Selector { op: u32, dry_run: Option<bool> } }

    /// Dispatches.
    #[sezzlee::family("op", source = "methods")]
    #[sezzlee::tool]
    async fn by_query(
        Path(org): Path<String>,
        Query(query): Query<Selector>,
        Json(body): Json<Value>,
    ) -> Json<Vec<String>> {
        Json(vec![format!("{org} {query:?} {body}")])
    }

    let schema = || json!({ "properties": { "n": { "type": "integer" } } });
    let table = Table::new([
        Member::new("7", "seven", "A method.", schema()),
        Member::new(7_u8, "seven_again", "A method.", schema()),
        Member::new(-1, "negative", "A method.", schema()),
        Member::new(Uuid::nil(), "not_a_number", "A method.", schema()),
        Member::new(
            8,
            "shares_a_name",
            "A method.",
            json!({ "properties": { "org": { "type": "string" } } }),
        ),
    ]);
    let app = App::built(table.behind(Router::new().route("/{org}/rpc", post(by_query)))).await;
    assert_eq!(app.tool_names(), ["seven", "shares_a_name"]);
    assert_mentions(
        app.diagnostics().concat(),
        &["same key", r#"key "-1" does not fit `op`"#, "`not_a_number`"],
    );
    assert_eq!(app.argument_names("shares_a_name").await, ["body", "dry_run", "org"]);
    let result = app.call("seven", r#"{"org":"o","dry_run":true,"n":"1"}"#).await;
    assert_eq!(
        result.structured(),
        Some(&json!({ "result": [r#"o Selector { op: 7, dry_run: Some(true) } {"n":1}"#] }))
    );
}

#[tokio::test]
async fn a_dispatcher_that_reads_only_its_query_gets_the_members_fields_there() {
    /// Dispatches.
    #[sezzlee::tool]
    #[sezzlee::family("action", source = "methods")]
    async fn by_open_query(Query(query): Query<BTreeMap<String, String>>) -> String {
        format!("{query:?}")
    }

    let table = Table::new([
        member_with("find", json!({ "properties": { "n": { "type": "integer" } } })),
        member_with("open", json!({ "additionalProperties": { "type": "string" } })),
    ]);
    let app = App::built(table.behind(Router::new().route("/api", get(by_open_query)))).await;
    assert_eq!(app.text("find", r#"{"n":1}"#).await, r#"{"action": "key-of-find", "n": "1"}"#);
    app.error("find", r#"{"other":"1"}"#, "unknown_argument").await;
    app.error("open", r#"{"action":"key-of-find"}"#, "unknown_argument").await;
}

#[tokio::test]
async fn a_members_hints_override_the_endpoints_without_contradiction() {
    /// Reads.
    #[sezzlee::tool(read_only, idempotent)]
    #[sezzlee::family("key", source = "methods", prefix = "r_")]
    async fn reading(Path(_key): Path<String>) {}

    /// Destroys.
    #[sezzlee::tool(destructive)]
    #[sezzlee::family("key", source = "methods", prefix = "d_")]
    async fn destroying(Path(_key): Path<String>) {}

    let table = Table::new([
        member("plain", "A method."),
        member("wipe", "A method.").destructive(true).idempotent(false),
        member("peek", "A method.").read_only(true),
    ]);
    let app = App::built(table.behind(
        Router::new().route("/r/{key}", post(reading)).route("/d/{key}", post(destroying)),
    ))
    .await;
    let expected = [
        ("r_plain", json!({ "readOnlyHint": true, "idempotentHint": true })),
        ("r_wipe", json!({ "destructiveHint": true, "idempotentHint": false })),
        ("d_plain", json!({ "destructiveHint": true })),
        ("d_peek", json!({ "readOnlyHint": true })),
    ];
    for (tool, hints) in expected {
        assert_eq!(app.load(tool).await["annotations"], hints, "{tool}");
    }
}

#[tokio::test]
async fn each_bad_member_is_left_out_beside_the_good_ones() {
    echo!(taken());
    let doubling: serde_json::Map<_, _> = (0..40)
        .map(|level| {
            let next = json!({ "$ref": format!("#/$defs/d{}", level + 1) });
            (format!("d{level}"), json!({ "properties": { "a": next, "b": next } }))
        })
        .chain([("d40".to_owned(), json!({ "type": "string" }))])
        .collect();
    let two_ways = json!({ "anyOf": [{ "minLength": 1 }, { "maxLength": 9 }] });
    let bad = [
        (member("has space", "A method."), "1 to 64"),
        (member("undescribed", " "), "no description"),
        (Member::new("", "keyless", "A method.", json!({})), "1 to 1024 bytes"),
        (Member::new("other", "good", "A method.", json!({})), "same name"),
        (Member::new("key-of-good", "same_key", "A method.", json!({})), "same key"),
        (
            member("both", "A method.").read_only(true).destructive(true),
            "both read-only and destructive",
        ),
        (member("taken", "A method."), "publishes this name too"),
        (member("load_tool", "A method."), "Listing::Search"),
        (
            member_with("declares_key", json!({ "properties": { "methodId": {} } })),
            "declares `methodId`",
        ),
        (member_with("not_a_schema", json!("text")), "not a JSON object"),
        (
            member_with("bad_type", json!({ "properties": { "a": { "type": "text" } } })),
            "/properties/a/type",
        ),
        (
            member_with("bad_pattern", json!({ "properties": { "a": { "pattern": "(" } } })),
            "not a regular expression",
        ),
        (
            member_with("unknown_class", json!({ "properties": { "a": { "pattern": r"\p{O}" } } })),
            "not a regular expression",
        ),
        (
            member_with(
                "huge_pattern",
                json!({ "properties": { "a": { "pattern": r"\p{L}{5000}" } } }),
            ),
            "too large",
        ),
        (
            member_with(
                "remote",
                json!({ "properties": { "a": { "$ref": "https://example.com/a.json" } } }),
            ),
            "leads to nothing",
        ),
        (
            member_with(
                "circular",
                json!({ "$ref": "#/$defs/a", "$defs": { "a": { "allOf": [{ "$ref": "#/$defs/a" }] } } }),
            ),
            "back to itself",
        ),
        (member_with("doubling", json!({ "$ref": "#/$defs/d0", "$defs": doubling })), "too large"),
        (
            member_with(
                "multiplying",
                json!({ "properties": { "a": { "allOf": vec![two_ways; 40] } } }),
            ),
            "too large",
        ),
        (member_with("huge", json!({ "description": "x".repeat(300_000) })), "the limit is 262144"),
        (member_with("dialect", json!({ "$schema": "https://example.com/mine" })), "dialect"),
        (
            member_with(
                "mirrored",
                json!({ "properties": { "a": { "type": "number", "x-mcp-header": "A" } } }),
            ),
            "x-mcp-header",
        ),
    ];
    let table = Table::new(
        [member("good", "A method.")]
            .into_iter()
            .chain(bad.iter().map(|(member, _)| member.clone())),
    );
    let app = App::built(table.behind(dispatcher().merge(posts!(taken)))).await;

    assert_eq!(app.tool_names(), ["good", "taken"]);
    assert_eq!(app.diagnostics().len(), bad.len());
    for (diagnostic, (_, cause)) in app.diagnostics().iter().zip(&bad) {
        assert_mentions(diagnostic, &["family_member_rejected", cause]);
    }
    assert_eq!(app.text("good", "{}").await, "key-of-good {}");
}

#[tokio::test]
async fn a_members_schema_is_closed_at_its_root_unless_it_says_otherwise() {
    let fields = json!({ "inner": { "type": "object" } });
    let table = Table::new([
        member_with("closed", json!({ "type": "object", "properties": fields })),
        member_with(
            "open",
            json!({ "type": "object", "properties": fields, "additionalProperties": true }),
        ),
    ]);
    let app = table.serve().await;
    app.error("closed", r#"{"more":1}"#, "unknown_argument").await;
    assert_eq!(
        app.text("closed", r#"{"inner":{"more":1}}"#).await,
        r#"key-of-closed {"inner":{"more":1}}"#
    );
    assert_eq!(app.text("open", r#"{"more":1}"#).await, r#"key-of-open {"more":1}"#);
    app.error("open", r#"{"methodId":"key-of-closed"}"#, "unknown_argument").await;
}

#[tokio::test]
async fn a_draft_07_schema_with_definitions_is_published_like_any_other() {
    let schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "$id": "https://example.com/order.json",
        "allOf": [{ "$ref": "#/definitions/Base" }, { "properties": {
            "pair": { "type": "array", "items": [{ "type": "integer" }, { "type": "string" }], "additionalItems": false },
            "again": { "$ref": "https://example.com/order.json#/definitions/Base/properties/id" },
            "note": { "type": "string", "nullable": true },
        } }],
        "definitions": { "Base": { "type": "object", "properties": { "id": { "type": "integer", "minimum": 1 } }, "required": ["id"] } },
    });
    let table = Table::new([member_with("old", schema)]);
    for style in [SchemaStyle::Portable, SchemaStyle::Exact] {
        let app = App::built(table.builder().schema_style(style)).await;
        assert_eq!(app.argument_names("old").await, ["again", "id", "note", "pair"]);
        jsonschema::draft202012::new(&app.schema("old").await).unwrap();
        assert_eq!(
            app.text("old", r#"{"id":"1","pair":["2","3"],"note":null}"#).await,
            r#"key-of-old {"id":1,"pair":[2,"3"],"note":null}"#
        );
        assert_eq!(
            app.invalid("old", r#"{"id":1,"again":0}"#).await,
            ["again: the value is less than the minimum of 1"]
        );
    }
    assert_portable(&table.serve().await.schema("old").await);
}

#[tokio::test]
async fn conditions_and_unions_of_a_member_are_enforced_though_not_published() {
    let text = json!({ "type": "string" });
    let either = json!({ "type": "object", "properties": { "phone": text, "email": text }, "anyOf": [{ "required": ["phone"] }, { "required": ["email"] }] });
    let union = json!({ "oneOf": [{ "properties": { "a": text }, "required": ["a"] }, { "properties": { "b": text }, "required": ["b"] }] });
    let app = Table::new([
        member_with("either", either),
        member_with("union", union),
        member_with("list", json!({ "type": "array" })),
    ])
    .serve()
    .await;
    for tool in ["either", "union", "list"] {
        assert_portable(&app.schema(tool).await);
    }
    assert_eq!(app.text("either", r#"{"email":"e"}"#).await, r#"key-of-either {"email":"e"}"#);
    assert_eq!(app.invalid("either", "{}").await, ["arguments: needs one of phone, email"]);
    assert_eq!(app.text("union", r#"{"body":{"b":"x"}}"#).await, r#"key-of-union {"b":"x"}"#);
    app.error("union", r#"{"body":{"b":"x","c":1}}"#, "unknown_argument").await;
    assert_eq!(app.text("list", r#"{"body":[1]}"#).await, "key-of-list [1]");
}

#[tokio::test]
async fn a_pattern_that_backtracks_is_refused_rather_than_run_for_ever() {
    let with =
        |pattern: &str| json!({ "properties": { "a": { "type": "string", "pattern": pattern } } });
    let app = Table::new([
        member_with("nested", with("^(a+)+$")),
        member_with("fancy", with(r"^(a|aa)+(?=b)\1$")),
        member_with("lookahead", with(r"^(?=.*\d).{3,}$")),
    ])
    .serve()
    .await;
    let hostile = json!({ "a": format!("{}!", "a".repeat(5000)) }).to_string();
    for tool in ["nested", "fancy"] {
        assert!(app.invalid(tool, &hostile).await[0].starts_with("a: "));
    }
    assert_eq!(app.text("lookahead", r#"{"a":"ab1"}"#).await, r#"key-of-lookahead {"a":"ab1"}"#);
}

#[tokio::test]
async fn each_of_more_members_than_the_cache_holds_keeps_its_own_rules() {
    let only = |n: u32| json!({ "properties": { "a": { "type": "integer", "maximum": n, "minimum": n } } });
    let table = Table::new((0..8).map(|n| member_with(&format!("m{n}"), only(n))));
    let limits = Limits { compiled_tools: 1, ..Limits::default() };
    let app = App::built(table.builder().limits(limits)).await;
    for n in (0..8).chain(0..8) {
        let (name, arguments) = (format!("m{n}"), json!({ "a": n }).to_string());
        assert_eq!(app.text(&name, &arguments).await, format!("key-of-{name} {arguments}"));
        assert!(app.invalid(&name, r#"{"a":8}"#).await[0].starts_with("a: "));
    }
}

#[tokio::test]
async fn a_typed_member_takes_its_schema_from_a_rust_type() {
    inputs! {
        struct Refund { order: u32, lines: Vec<RefundLine> }
        struct RefundLine { sku: String }
    }
    let app = Table::new([Member::typed::<Refund>(1, "refund", "Refunds an order.")
        .title("Refund")
        .tags(["money"])])
    .serve()
    .await;
    assert_eq!(app.load("refund").await["title"], "Refund");
    assert_eq!(app.server.catalog().tools()[0].tags(), ["methods", "money"]);
    assert_eq!(
        app.text("refund", r#"{"order":"1","lines":[{"sku":"a"}]}"#).await,
        r#"1 {"order":1,"lines":[{"sku":"a"}]}"#
    );
    app.error("refund", r#"{"order":1,"lines":[{"sku":"a","more":1}]}"#, "unknown_argument").await;
}

#[tokio::test]
async fn a_member_can_be_checked_before_it_is_stored() {
    let catalog = Table::new([member("first", "A method.")]).serve().await.server.catalog();
    assert_eq!(catalog.check("methods", member("second", "A method.")), []);
    let cases = [
        ("methods", member("first", "A method."), "same name"),
        ("methods", Member::new("key-of-first", "second", "A method.", json!({})), "same key"),
        ("methods", member_with("second", json!({ "type": 1 })), "/type"),
        ("nethods", member("second", "A method."), "unknown_family_source"),
    ];
    for (source, member, cause) in cases {
        assert_mentions(&catalog.check(source, member)[0], &[cause]);
    }
    assert_eq!((catalog.generation(), catalog.tools().len()), (1, 1));
}
