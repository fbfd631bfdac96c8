//! The headers that repeat parts of a message must say what the message says.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::{app::App, wire::*};

const MISMATCH: (u16, i64) = (400, -32020);

fn encoded(text: &str) -> String {
    format!("=?base64?{}?=", BASE64_STANDARD.encode(text))
}

#[tokio::test]
async fn each_standard_header_must_be_there_once_and_agree_with_the_body() {
    let site = serve(App::new().open()).await;
    let right =
        [("mcp-protocol-version", STATELESS), ("mcp-method", "tools/call"), ("mcp-name", "audit")];
    for (name, value) in right {
        for sent in [&[][..], &["other"], &[value, "other"]] {
            let others = right.into_iter().filter(|(other, _)| *other != name);
            let request = others.chain(sent.iter().map(|value| (name, *value))).fold(
                site.post("/mcp", message(STATELESS, "tools/call", json!({ "name": "audit" }))),
                |request, (name, value)| request.header(name, value),
            );
            let answer = request.answer().await;
            assert_eq!(
                (answer.error(), &answer.json["id"]),
                (MISMATCH, &json!(1)),
                "{name}: {sent:?}"
            );
        }
    }
}

#[tokio::test]
async fn the_name_header_may_be_in_base64() {
    let site = serve(App::new().open()).await;
    let request = site
        .post("/mcp", message(STATELESS, "tools/call", json!({ "name": "audit" })))
        .header("mcp-protocol-version", STATELESS)
        .header("mcp-method", "tools/call")
        .header("mcp-name", encoded("audit"));
    assert_eq!(request.answer().await.text(), "audited");
}

async fn site_with_mirrored_arguments() -> Site {
    let app = App::new();
    let shard = json!({ "type": "integer", "x-mcp-header": "Shard" });
    let properties = json!({
        "region": { "type": "string", "x-mcp-header": "Region" },
        "dry": { "type": "boolean", "x-mcp-header": "Dry" },
        "place": { "type": "object", "properties": { "shard": shard } },
        "extra": {},
    });
    app.add_member("query", json!({ "type": "object", "properties": properties }));
    serve(app.open()).await
}

#[tokio::test]
async fn a_members_mirrored_argument_is_published_and_accepted_with_its_header() {
    let site = site_with_mirrored_arguments().await;
    assert!(site.list().answer().await.body.contains(r#""x-mcp-header":"Region""#));
    for (arguments, name, value) in [
        (json!({ "region": "west" }), "region", "west"),
        (json!({ "region": " İzmir " }), "region", &encoded(" İzmir ")),
        (json!({ "dry": true }), "dry", "true"),
        (json!({ "place": { "shard": 42 } }), "shard", "42.0"),
        (json!({}), "unheard-of", "x"),
    ] {
        let request =
            site.call("query", arguments.clone()).header(format!("mcp-param-{name}"), value);
        assert_eq!(request.answer().await.text_as_json(), arguments);
    }
    let answer = site.call("query", json!({ "region": null })).answer().await;
    assert_eq!(answer.text_as_json(), json!({}));
}

#[tokio::test]
async fn a_mirrored_argument_that_its_header_does_not_repeat_is_refused() {
    let site = site_with_mirrored_arguments().await;
    let cases: [(Value, Option<(&str, &str)>); 7] = [
        (json!({ "region": "west" }), None),
        (json!({ "region": "west" }), Some(("region", "West"))),
        (json!({ "region": "west" }), Some(("region", "=?base64?d2VzdA?="))),
        (json!({}), Some(("region", "west"))),
        (json!({ "dry": true }), Some(("dry", "True"))),
        (json!({ "place": r#"{"shard":1}"# }), None),
        (
            json!({ "place": { "shard": 9007199254740993_u64 } }),
            Some(("shard", "9007199254740992")),
        ),
    ];
    for (arguments, header) in cases {
        let request = header
            .into_iter()
            .fold(site.call("query", arguments.clone()), |request, (name, value)| {
                request.header(format!("mcp-param-{name}"), value)
            });
        assert_eq!(request.answer().await.error(), MISMATCH, "{arguments} with {header:?}");
    }
}

#[tokio::test]
async fn a_number_beyond_floats_elsewhere_does_not_hide_a_mirrored_argument() {
    let site = site_with_mirrored_arguments().await;
    let params = json!({ "name": "query", "arguments": { "region": "west", "extra": "HUGE" } });
    let body = message(STATELESS, "tools/call", params).to_string().replace(r#""HUGE""#, "1e999");
    assert_eq!(site.call("query", json!({})).body(body).answer().await.error(), MISMATCH);
}

#[tokio::test]
async fn a_mirrored_argument_that_is_written_twice_reaches_the_handler_only_as_its_header_has_it() {
    let site = site_with_mirrored_arguments().await;
    let params = json!({ "name": "query", "arguments": "TWICE" });
    let body = message(STATELESS, "tools/call", params).to_string();
    let body = body.replace(r#""TWICE""#, r#"{"region":"east","region":"west"}"#);
    let send = |region| {
        site.call("query", json!({})).body(body.clone()).header("mcp-param-region", region)
    };
    assert_eq!(send("east").answer().await.error(), MISMATCH);
    assert!(!send("west").answer().await.text().contains("east"));
}

#[tokio::test]
async fn the_handshake_revisions_mirror_nothing() {
    let site = site_with_mirrored_arguments().await;
    let params = json!({ "name": "query", "arguments": { "region": "west" } });
    let answer = site.mcp(HANDSHAKE, "tools/call", params).answer().await;
    assert_eq!(answer.text_as_json(), json!({ "region": "west" }));
}

#[tokio::test]
async fn a_member_whose_marks_break_the_rules_is_left_out() {
    let marked = |kind: &str, header: &str| json!({ "type": kind, "x-mcp-header": header });
    for properties in [
        json!({ "a": marked("string", "") }),
        json!({ "a": marked("string", "two words") }),
        json!({ "a": marked("number", "A") }),
        json!({ "a": marked("string", "Same"), "b": marked("string", "same") }),
        json!({ "a": { "type": "array", "items": marked("string", "A") } }),
    ] {
        let app = App::new();
        app.add_member("marked", json!({ "type": "object", "properties": properties }));
        let catalog = app.open().build().await.unwrap().catalog();
        assert!(catalog.tool("marked").is_none(), "{properties}");
        assert!(catalog.diagnostics().iter().any(|found| found.message().contains("x-mcp-header")));
    }
}
