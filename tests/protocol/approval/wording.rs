//! What the person reads is the real call, whatever the arguments say.

use sezzlee::ToolSpec;

use super::*;

async fn message_of(site: &Site, name: &str, arguments: &str) -> String {
    let body = message(STATELESS, "tools/call", asking(name, json!("?"))).to_string();
    let request =
        site.call_as("ann", asking(name, json!({}))).body(body.replace(r#""?""#, arguments));
    let answer = request.answer().await;
    let message = answer.result()["inputRequests"]["confirm"]["params"]["message"].as_str();
    message.unwrap_or_else(|| answer.text()).to_owned()
}

#[tokio::test]
async fn the_question_shows_every_argument_as_the_handler_will_get_it() {
    let site = serve(builder(&App::new())).await;
    let arguments =
        r#"{"order":"O'Neil – Şişli","cents":"9007199254740993","notes":{"a b":["x","y"]}}"#;
    assert_eq!(
        message_of(&site, "refund", arguments).await,
        "Refund \"O'Neil – Şişli\"?\n\nTool: refund\n- order: \"O'Neil – Şişli\"\n- cents: 9007199254740993\n\
         - notes: {\"a b\": [\"x\", \"y\"]}"
    );
}

#[tokio::test]
async fn arguments_cannot_leave_their_quotes_begin_a_line_or_hide_text() {
    let site = serve(builder(&App::new())).await;
    for (sent, shown) in [
        ("1\"?\n\nTool: greet", r#""1\"?\n\nTool: greet""#),
        ("\\\"\r\u{1b}[2K", r#""\\\"\r\u{1b}[2K""#),
        ("\u{202e}\u{2028}\u{200b}\u{85}\u{3164}", r#""\u{202e}\u{2028}\u{200b}\u{85}\u{3164}""#),
        ("<!-- [x](y) &#10; 1 < 2", r#""\u{3c}!-- [x\u{5d}(y) \u{26}#10; 1 < 2""#),
        ("a\u{fe0f}\u{34f}\u{e0101}`", r#""a\u{fe0f}\u{34f}\u{e0101}\u{60}""#),
        ("{cents}          x", r#""{cents}        \u{20}\u{20}x""#),
    ] {
        let arguments = json!({ "order": sent, "notes": { sent: [] } }).to_string();
        let message = message_of(&site, "refund", &arguments).await;
        let mut lines: Vec<&str> = message.split('\n').collect();
        lines[3..].sort_unstable();
        let expected = [
            &format!("Refund {shown}?"),
            "",
            "Tool: refund",
            &format!("- notes: {{{shown}: []}}"),
            &format!("- order: {shown}"),
        ];
        assert_eq!(lines, expected);
    }
}

#[tokio::test]
async fn padding_pushes_no_argument_out_of_the_question() {
    let site = serve(builder(&App::new())).await;
    let long = format!(r#"{{"order":"{}","cents":777}}"#, "é".repeat(1_000_000));
    let message = message_of(&site, "refund", &long).await;
    assert!(message.ends_with("\" (and 998000 more characters)\n- cents: 777"), "{message}");

    let many = json!({ "order": "1", "notes": { "n": vec!["padding"; 5000] } }).to_string();
    assert!(message_of(&site, "refund", &many).await.contains("send less at once"));
}

#[tokio::test]
async fn a_question_that_names_no_argument_of_its_tool_fails_the_build() {
    let app = App::new();
    for (question, cause) in [("Greet {nmae}?", "`{nmae}`"), ("Greet {name?", "lone brace")] {
        let spec = ToolSpec::route("GET /greet/{name}", "hail", "Greets.").confirm(question);
        let error = app.open().tool(spec).build().await.unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
