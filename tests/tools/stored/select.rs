//! Each key of `select`, in `invoke_tool` and in `read_result` alike.

use axum::Json;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::{JSON, LIMIT, Scripted, TEXT, handle_of, rows};
use crate::app::{App, assert_mentions};

fn issues() -> String {
    r#"{"count":3,"items":[
        {"id":1,"state":"open","owner":{"login":"ann","site":"a"},"labels":[{"name":"bug","color":1}],"tags":["x"],"price":1.50,"@odata.id":"u1"},
        {"id":2,"state":"closed","owner":null,"labels":[],"tags":["y","x"],"note":"caf\u00e9 \"two\"","draft":true},
        {"id":9007199254740993,"state":"open","owner":{"login":"bob","site":"b"},"labels":[{"name":"doc"},{"name":"bug"}],"tags":[]}
    ]}"#.into()
}

#[tokio::test]
async fn each_key_selects_the_same_at_once_and_from_the_store() {
    let server = Scripted::new().await;
    let handle = server.store(JSON, issues() + &" ".repeat(LIMIT)).await;
    let big = 9_007_199_254_740_993_u64;
    let ids = |ids: &[u64]| ids.iter().map(|id| json!({ "id": id })).collect::<Value>();
    let matching =
        |conditions| json!({ "pointer": "/items", "fields": ["id"], "where": conditions });
    let holding = |text| json!({ "pointer": "/items", "fields": ["id"], "find": text });
    let cases = [
        (json!({ "pointer": "/items/0/owner/login" }), json!("ann")),
        (
            json!({ "fields": ["count", "items.id"] }),
            json!({ "count": 3, "items": ids(&[1, 2, big]) }),
        ),
        (
            json!({ "pointer": "items/", "fields": ["owner.login", "labels.name", "@odata.id"], "limit": 2 }),
            json!([
                { "owner": { "login": "ann" }, "labels": [{ "name": "bug" }], "@odata.id": "u1" },
                { "owner": null, "labels": [] },
            ]),
        ),
        (matching(json!({ "state": "open", "owner.login": "bob" })), ids(&[big])),
        (matching(json!({ "labels.name": "bug" })), ids(&[1, big])),
        (matching(json!({ "tags": "x" })), ids(&[1, 2])),
        (matching(json!({ "tags": ["x"] })), ids(&[1])),
        (matching(json!({ "owner": { "site": "a", "login": "ann" } })), ids(&[1])),
        (matching(json!({ "owner": null })), ids(&[2])),
        (matching(json!({ "note": null })), ids(&[1, big])),
        (matching(json!({ "price": 1.5 })), ids(&[1])),
        (matching(json!({ "id": big.to_string() })), ids(&[big])),
        (matching(json!({ "id": big - 1 })), ids(&[])),
        (matching(json!({ "draft": "true" })), ids(&[2])),
        (matching(json!(r#"{"state":"closed"}"#)), ids(&[2])),
        (holding("café \"two"), ids(&[2])),
        (holding("login"), ids(&[])),
        (json!({ "pointer": "/items/0/owner", "find": "log" }), json!({ "login": "ann" })),
        (
            json!({ "pointer": "/items", "fields": "[\"id\"]", "where": { "state": "open" }, "offset": "1", "limit": null, "find": "" }),
            ids(&[big]),
        ),
        (json!({ "pointer": "/items", "offset": u64::MAX }), ids(&[])),
    ];
    for (select, expected) in cases {
        let at_once = server.select("fetch", JSON, issues(), select.clone()).await;
        assert_eq!(at_once["body"], expected, "{select}: {at_once}");
        assert_eq!(server.read(&handle, select).await["body"], expected);
    }

    let mut first = matching(json!({ "state": "open" }));
    first["limit"] = 1.into();
    assert_eq!(
        server.read(&handle, first.clone()).await,
        json!({ "body": ids(&[1]), "total": 2, "nextOffset": 1 })
    );
    first["limit"] = 0.into();
    assert_eq!(server.read(&handle, first).await, json!({ "body": [], "total": 2 }));
}

#[tokio::test]
async fn a_text_is_a_list_of_lines() {
    let server = Scripted::new().await;
    let log: String =
        (0..5000).map(|line| format!("{} {line}\n", ["info", "warn"][line % 2])).collect();
    let select = json!({ "find": "warn 49", "offset": 1, "limit": 2 });
    assert_eq!(
        server.select("fetch", TEXT, &log, select.clone()).await,
        json!({ "status": 200, "total": 56, "body": "warn 491\nwarn 493\n" })
    );
    let notice = server.notice("fetch", TEXT, &log).await;
    assert!(notice["sample"].as_str().unwrap().starts_with("info 0\nwarn 1\n"));
    assert_eq!(
        server.read(&handle_of(&notice), json!({ "offset": 4999 })).await,
        json!({ "body": "warn 4999\n", "total": 5000 })
    );
    let inside = server.store(JSON, json!({ "log": log })).await;
    let found = server.read(&inside, json!({ "pointer": "/log", "find": "4998" })).await;
    assert_eq!(found["body"], "info 4998\n");
}

#[tokio::test]
async fn a_mistake_shows_what_is_there_and_the_tool_need_not_run_again() {
    let server = Scripted::new().await;
    let cases = [
        (json!({ "pointer": "/items/0/ownr" }), "pointer", "outlines /items/0"),
        (json!({ "where": { "state": "open" } }), "pointer", "a list at /items"),
        (json!({ "offset": 20 }), "pointer", "a list at /items"),
        (
            json!({ "pointer": "/items", "fields": ["id", "login"] }),
            "fields",
            "no such field: login;",
        ),
        (json!({ "pointer": "/items", "fields": ["owner.name"] }), "fields", "owner.name"),
        (json!({ "pointer": "/items", "where": { "status": "open" } }), "where", "status"),
    ];
    for (select, argument, message) in cases {
        let error = server.select("change", JSON, issues(), select.clone()).await;
        assert_eq!(error["fields"][0]["name"], format!("select.{argument}"), "{select}");
        assert_mentions(&error["fields"][0]["message"], &[message]);
        assert_mentions(&error["message"], &["was applied", "read_result"]);
        assert_mentions(&error["body"], &["\"state\":\"string\""]);
        assert_eq!(
            server.read(&handle_of(&error), json!({ "pointer": "/count" })).await,
            json!({ "body": 3 })
        );
        assert_eq!(server.read(&handle_of(&error), select).await["fields"], error["fields"]);
    }
    let error = server.select("fetch", TEXT, "a\nb", json!({ "fields": ["a"] })).await;
    assert_eq!((&error["error"], &error["sample"]), (&json!("validation_failed"), &json!("a\nb")));

    // No script is set, so the handler would panic if it ran.
    let conditions: Value = (0..21).map(|key| (key.to_string(), 1)).collect();
    let arguments = json!({ "name": "change", "select": { "where": conditions } }).to_string();
    assert_mentions(
        server.app.invalid("invoke_tool", &arguments).await.concat(),
        &["20 conditions"],
    );
}

#[tokio::test]
async fn a_field_that_the_schema_has_is_no_mistake_where_no_item_has_it() {
    #[derive(Serialize, JsonSchema)]
    struct Task {
        id: u32,
        #[serde(skip_serializing_if = "Option::is_none")]
        note: Option<String>,
    }

    /// Lists tasks.
    #[sezzlee::tool(read_only)]
    async fn tasks() -> Json<Vec<Task>> {
        Json(vec![Task { id: 1, note: None }])
    }

    let app = App::new(posts!(tasks)).await;
    let with =
        |field| json!({ "name": "tasks", "select": { "fields": ["id", field] } }).to_string();
    assert_eq!(app.text("invoke_tool", &with("note")).await, r#"{"status":200,"body":[{"id":1}]}"#);
    app.invalid("invoke_tool", &with("notes")).await;
    let loaded = &app.load("tasks").await["outputSchema"];
    assert_eq!(loaded["items"]["properties"]["id"], json!({ "type": "integer" }));
}

#[tokio::test]
async fn a_part_that_is_too_large_is_never_cut_without_a_word() {
    let server = Scripted::new().await;
    let select = json!({ "fields": ["id"] });
    let notice = server.select("fetch", JSON, rows(9000), select.clone()).await;
    assert_eq!(notice["error"], "response_too_large");
    let next = json!({ "handle": notice["handle"], "select": select });
    assert_eq!(notice["next"], json!({ "name": "read_result", "arguments": next }));

    let whole =
        json!([{ "id": 1, "blob": { "a": "x".repeat(LIMIT), "b": 1 } }, { "id": 2, "other": 3 }]);
    let handle = server.store(JSON, whole).await;
    let error = server.read(&handle, json!({ "fields": ["other", "blob.a"] })).await;
    let item = json!({ "pointer": "/0", "fields": ["blob.a"] });
    assert_eq!((&error["next"]["arguments"]["select"], &error["nextOffset"]), (&item, &json!(1)));
    let inner = server.read(&handle, item).await;
    assert_eq!(
        inner["next"]["arguments"]["select"],
        json!({ "pointer": "/0/blob", "fields": ["a"] })
    );
}

#[tokio::test]
async fn a_hidden_field_cannot_be_read_or_probed() {
    let server = Scripted::new().await;
    let probes = [
        json!({ "pointer": "/0/secret" }),
        json!({ "pointer": "/0/~v1" }),
        json!({ "pointer": "/0/~k1" }),
        json!({ "fields": ["secret"] }),
        json!({ "where": { "secret": "hunter2" } }),
        json!({ "where": { "secret": null } }),
        json!({ "where": { "inner": { "secret": "hunter2" } } }),
        json!({ "find": "hunter2" }),
        json!({ "pointer": "/0", "find": "secret" }),
    ];
    // Whatever the secret is, or if there is none, every answer is the same.
    let mut transcripts = Vec::new();
    for hidden in [r#""secret":"hunter2""#, r#""secret":"something else""#, ""] {
        let comma = if hidden.is_empty() { "" } else { "," };
        let row = format!(r#"{{"id":1{comma}{hidden},"inner":{{{hidden}}}}}"#);
        let body = format!("[{}]", vec![row; 2000].join(","));
        let notice = server.notice("fetch_redacted", JSON, &body).await;
        let mut answers = vec![notice.clone()];
        for probe in &probes {
            answers.push(server.read(&handle_of(&notice), probe.clone()).await);
            answers.push(server.select("fetch_redacted", JSON, &body, probe.clone()).await);
        }
        let without_handle = |answer: &Value| {
            answer.to_string().replace(answer["handle"].as_str().unwrap_or("no handle"), "")
        };
        transcripts.push(answers.iter().map(without_handle).collect::<Vec<_>>());
    }
    assert!(transcripts[0] == transcripts[1] && transcripts[1] == transcripts[2]);
}

#[tokio::test]
async fn a_filter_on_the_object_around_a_list_is_refused_whatever_their_sizes() {
    let server = Scripted::new().await;
    let items = json!([{ "state": "closed" }, { "state": "open" }, { "state": "open" }]);
    let wrappers = [
        (json!({ "items": items, "next": "x".repeat(200) }), "/items"),
        (json!({ "orders": items, "users": [] }), "/orders"),
        (json!({ "data": { "items": items }, "ok": true }), "/data/items"),
    ];
    for (body, list) in wrappers {
        for select in [
            json!({ "where": { "state": "open" } }),
            json!({ "find": "open" }),
            json!({ "limit": 1 }),
            json!({ "offset": 20 }),
        ] {
            server.answer(Json(body.clone()));
            let error = server
                .app
                .error(
                    "invoke_tool",
                    &json!({ "name": "fetch", "select": select }).to_string(),
                    "validation_failed",
                )
                .await;
            assert_mentions(&error["fields"], &[&format!("a list at {list}")]);
        }
    }
    let operator = json!({ "name": "fetch", "select": { "where": { "id": { "$gt": 5 } } } });
    assert_mentions(
        server.app.invalid("invoke_tool", &operator.to_string()).await.concat(),
        &["no operators"],
    );
}

#[tokio::test]
async fn no_selection_loses_the_whole_answer_of_a_write() {
    let invoke = |select: Value| json!({ "name": "change", "select": select }).to_string();
    let answer = json!({ "token": "T".repeat(5000) });

    let server = Scripted::new().await;
    server.answer(Json(answer.clone()));
    let error =
        server.app.error("invoke_tool", &invoke(json!({ "limit": 0 })), "validation_failed").await;
    assert_eq!(server.app.client.follow(error["handle"].as_str().unwrap()).await.unwrap(), answer);

    let limits = sezzlee::Limits { store_bytes: 1, ..sezzlee::Limits::default() };
    let full = Scripted::with(|builder| builder.limits(limits)).await;
    full.answer(Json(answer.clone()));
    let error = full
        .app
        .error("invoke_tool", &invoke(json!({ "fields": ["tokn"] })), "validation_failed")
        .await;
    assert_eq!(error["body"], answer);
}

#[tokio::test]
async fn a_condition_that_is_written_twice_is_refused() {
    let app = App::new(sezzlee::Router::new()).await;
    let call = r#"{"name":"any","select":{"where":{"id":1,"id":2}}}"#;
    assert_mentions(app.invalid("invoke_tool", call).await.concat(), &["where"]);
}
