//! What models send, what handlers get, and what a model is told when a call cannot run.

use axum::{
    Json,
    extract::{Path, Query},
};
use serde_json::{Value, json};
use sezzlee::{
    Router,
    routing::{get, patch},
};
use uuid::Uuid;

use crate::app::{App, assert_mentions, fields};

inputs! {
    struct Count { n: u32 }
    struct Texts { zip: String, note: String }
    struct Page { limit: Option<u32>, sort: Option<Sort>, after: Option<Uuid>, q: Option<String> }
    #[serde(rename_all = "lowercase")]
    enum Sort { New, Old }
    struct Defaults { #[serde(default)] limit: u32 }
    struct Line { sku: String, quantity: u8 }
    struct Order { lines: Vec<Line>, gift: bool, main: Option<Line>, price: f64 }
    #[serde(tag = "kind", rename_all = "lowercase")]
    enum Pay { Card { number: String, month: u8 }, Bank { iban: String } }
    struct Payment { pay: Pay }
    #[serde(untagged)]
    enum Either { Number { x: u32 }, Text { x: String } }
    struct Ambiguous { either: Either }
}

echo!(counted(body: Json<Count>));
echo!(texts(body: Json<Texts>));
echo!(paged(query: Query<Page>));
echo!(defaulted(body: Json<Defaults>));
echo!(order(body: Json<Order>));
echo!(payment(body: Json<Payment>));
echo!(ambiguous(body: Json<Ambiguous>));

/// Answers with the bytes of its body.
#[sezzlee::tool(body = std::collections::HashMap<String, Value>)]
async fn raw(body: String) -> String {
    body
}

#[tokio::test]
async fn an_integer_may_be_written_as_a_string_or_a_whole_decimal() {
    let app = App::new(posts!(counted)).await;
    for n in ["5", r#""5""#, "5.0", r#""5.0""#, "0.5e1", r#"" 5 ""#] {
        assert_eq!(app.text("counted", &format!(r#"{{"n":{n}}}"#)).await, "Count { n: 5 }", "{n}");
    }
}

#[tokio::test]
async fn coercion_never_guesses_or_rounds() {
    let app = App::new(posts!(counted, texts, ambiguous)).await;
    for n in ["5.5", r#""five""#, r#""1,000""#, "true", "[5]", "-1", "4294967296", r#""""#, "null"]
    {
        let problems = app.invalid("counted", &format!(r#"{{"n":{n}}}"#)).await;
        assert!(
            problems.iter().all(|problem| problem.starts_with("n: ")) && !problems.is_empty(),
            "{n}: {problems:?}"
        );
    }
    assert_eq!(
        app.invalid("texts", r#"{"zip":1234,"note":""}"#).await,
        ["zip: expected string, got the number 1234"]
    );
    assert_eq!(
        app.text("ambiguous", r#"{"either":{"x":"5"}}"#).await,
        r#"Ambiguous { either: Text { x: "5" } }"#
    );
}

#[tokio::test]
async fn a_string_is_never_parsed() {
    let text =
        App::new(posts!(texts)).await.text("texts", r#"{"zip":"01234","note":"{\"a\":1}"}"#).await;
    assert_eq!(text, r#"Texts { zip: "01234", note: "{\"a\":1}" }"#);
}

#[tokio::test]
async fn objects_arrays_and_booleans_may_be_written_as_strings() {
    let app = App::new(posts!(order)).await;
    let clean = app.text("order", r#"{"lines":[{"sku":"a","quantity":2}],"gift":true,"main":{"sku":"b","quantity":1},"price":1.5}"#).await;
    let sloppy = json!({
        "lines": r#"[{"sku":"a","quantity":"2"}]"#,
        "gift": "true",
        "main": r#"{"sku":"b","quantity":1.0}"#,
        "price": "1.5",
    });
    assert_eq!(app.text("order", &sloppy.to_string()).await, clean);
    assert_eq!(app.text("order", &json!(sloppy.to_string()).to_string()).await, clean);
}

#[tokio::test]
async fn null_and_an_empty_string_mean_absent_where_they_cannot_be_held() {
    let app = App::new(posts!(paged, defaulted)).await;
    for blank in ["null", r#""""#] {
        let text = app
            .text(
                "paged",
                &format!(r#"{{"limit":{blank},"sort":{blank},"after":{blank},"q":null}}"#),
            )
            .await;
        assert_eq!(text, "Page { limit: None, sort: None, after: None, q: None }");
        assert_eq!(
            app.text("defaulted", &format!(r#"{{"limit":{blank}}}"#)).await,
            "Defaults { limit: 0 }"
        );
    }
    assert_mentions(app.text("paged", r#"{"q":""}"#).await, &[r#"q: Some("")"#]);
}

#[tokio::test]
async fn a_null_that_the_body_admits_reaches_the_handler() {
    inputs! { struct Change { note: Option<String>, size: Option<u8> } }

    /// Answers with the bytes of its body.
    #[sezzlee::tool(body = Change)]
    async fn change(body: String) -> String {
        body
    }

    let app = App::new(Router::new().route("/note", patch(change))).await;
    assert_eq!(app.text("change", r#"{"note":null,"size":""}"#).await, r#"{"note":null}"#);
    assert_eq!(app.text("change", "{}").await, "{}");
}

#[tokio::test]
async fn no_number_or_text_is_altered_on_the_way() {
    echo!(by_id(id: Path<u64>));
    let app = App::new(posts!(raw).route("/things/{id}", get(by_id))).await;
    for id in ["9007199254740993", r#""9007199254740993""#, "9007199254740993.0"] {
        assert_eq!(app.text("by_id", &format!(r#"{{"id":{id}}}"#)).await, "9007199254740993");
    }
    let sent = r#"{"z":340282366920938463463374607431768211455,"a":0.10000000000000000000001,"m":1.50,"t":"\u00e9\n😀","k\"":-0}"#;
    assert_eq!(app.text("raw", sent).await, sent);
    assert_eq!(app.invoke("raw", sent).await.json()["body"], sent);
}

#[tokio::test]
async fn an_unknown_argument_is_refused_with_the_allowed_names() {
    let app = App::new(posts!(paged, order)).await;
    assert_eq!(
        app.call("paged", r#"{"limt":5}"#).await.text(),
        r#"{"error":"unknown_argument","message":"Unknown argument(s): limt. Allowed: after, limit, q, sort.","retryable":false}"#
    );
    let error = app
        .error(
            "order",
            r#"{"lines":[{"sku":"a","qty":1}],"gift":true,"price":1}"#,
            "unknown_argument",
        )
        .await;
    assert_eq!(
        error["message"],
        "Unknown argument(s): lines[0].qty. Allowed: lines[0].quantity, lines[0].sku."
    );
    assert_eq!(fields(&error), ["lines[0].quantity: is required; expected integer"]);
}

#[tokio::test]
async fn every_bad_field_is_named_with_what_was_expected() {
    let app = App::new(posts!(order, paged)).await;
    let problems = app.invalid("order", r#"{"lines":[{"sku":"a","quantity":300},{"quantity":1}],"gift":"maybe","main":{"sku":1,"quantity":1}}"#).await;
    assert_eq!(
        problems,
        [
            r#"gift: expected boolean, got the string "maybe""#,
            "lines[0].quantity: the value is greater than the maximum of 255",
            "lines[1].sku: is required; expected string",
            "main.sku: expected string, got the number 1",
            "price: is required; expected number",
        ]
    );
    assert_eq!(
        app.invalid("order", r#"{"gift":true,"price":1}"#).await,
        ["lines: is required; expected array of object"]
    );
    assert_eq!(
        app.invalid("paged", r#"{"sort":"newest","after":"x"}"#).await,
        [
            r#"after: expected string (uuid), got the string "x""#,
            r#"sort: expected one of "new", "old", got the string "newest""#
        ]
    );
}

#[tokio::test]
async fn a_union_is_explained_by_the_variant_that_was_meant() {
    let app = App::new(posts!(payment)).await;
    let problems = async |pay: &str| app.invalid("payment", &format!(r#"{{"pay":{pay}}}"#)).await;
    assert_eq!(
        problems(r#"{"kind":"card","number":"1"}"#).await,
        ["pay.month: is required; expected integer"]
    );
    assert_eq!(
        problems(r#"{"kind":"cheque","iban":"1"}"#).await,
        [r#"pay.kind: expected one of "card", "bank", got the string "cheque""#]
    );
    assert_eq!(
        problems(r#"{"iban":"1"}"#).await,
        [r#"pay.kind: is required; expected one of "bank""#]
    );
    assert_eq!(
        problems("7").await,
        [
            "pay: expected object with kind, month, number or object with iban, kind, got the number 7"
        ]
    );
}

#[tokio::test]
async fn a_repeated_name_is_refused_unless_the_values_agree() {
    let app = App::new(posts!(counted, raw)).await;
    assert_eq!(app.text("counted", r#"{"n":1,"n":1}"#).await, "Count { n: 1 }");
    assert_eq!(
        app.invalid("counted", r#"{"n":1,"\u006e":2}"#).await,
        ["n: was sent twice with different values; send it once"]
    );
    let many: String = (0..100).map(|index| format!(r#""k{index}":1,"#)).collect();
    assert_eq!(
        app.invalid("raw", &format!(r#"{{"in":{{{many}"k7":2}}}}"#)).await,
        ["in.k7: was sent twice with different values; send it once"]
    );
}

#[tokio::test]
async fn invoke_tool_takes_its_arguments_as_a_string_or_not_at_all() {
    let app = App::new(posts!(counted, paged)).await;
    assert_eq!(
        app.invoke("counted", r#""{\"n\":5}""#).await.text(),
        r#"{"status":200,"body":"Count { n: 5 }"}"#
    );
    for rest in ["", r#","arguments":null"#, r#","arguments":"","version":"","select":{}"#] {
        assert_mentions(
            app.text("invoke_tool", &format!(r#"{{"name":"paged"{rest}}}"#)).await,
            &["limit: None"],
        );
    }
    assert_eq!(
        app.invalid("counted", "[5]").await,
        ["arguments: expected object with n, got array"]
    );
}

#[tokio::test]
async fn nesting_is_limited_inside_a_string_too() {
    let app = App::new(posts!(raw)).await;
    let nested =
        |depth: usize| format!(r#"{{"a":{}{}}}"#, "[".repeat(depth - 1), "]".repeat(depth - 1));
    app.text("raw", &nested(64)).await;
    assert!(!app.invoke("raw", &nested(64)).await.is_error());
    assert_eq!(
        app.invalid("raw", &nested(65)).await,
        ["arguments: nested more than 64 levels deep"]
    );
    assert_eq!(
        app.invalid("raw", &json!(nested(100_000)).to_string()).await,
        ["arguments: is a string that holds JSON, but is nested too deeply"]
    );
}

#[tokio::test]
async fn an_error_stays_small_however_much_is_wrong() {
    let app = App::new(posts!(order)).await;
    let long = "x".repeat(100_000);
    let unknown: String = (0..5000).map(|index| format!(r#""k{index}":1,"#)).collect();
    for arguments in [
        format!(r#"{{"lines":[{}1]}}"#, "1,".repeat(20_000)),
        format!(r#"{{{unknown}"{long}":1,"gift":"{long}"}}"#),
    ] {
        let result = app.call("order", &arguments).await;
        assert!(result.is_error() && result.text().len() < 8000, "{}", result.text().len());
    }
}

#[tokio::test]
async fn a_fault_deep_in_a_recursive_enum_is_found_without_trying_every_branch() {
    inputs! {
        #[serde(tag = "op")]
        enum Formula { Number { n: u8 }, Abs { of: Box<Formula> }, Negate { of: Box<Formula> }, Invert { of: Box<Formula> } }
    }
    echo!(calculate(body: Json<Formula>));
    let app = App::new(posts!(calculate)).await;
    let around = |leaf: &str| {
        format!(r#"{{"body":{}{leaf}{}}}"#, r#"{"of":"#.repeat(55), r#","op":"Invert"}"#.repeat(55))
    };
    assert_mentions(
        app.text("calculate", &around(r#"{"op":"Number","n":1}"#)).await,
        &["Number { n: 1 }"],
    );
    let expected = format!("body{}.n: expected integer, got boolean", ".of".repeat(55));
    assert_eq!(app.invalid("calculate", &around(r#"{"op":"Number","n":true}"#)).await, [expected]);
}
