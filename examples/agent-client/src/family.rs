//! The `family` scenario: a method behind a dispatcher is found, loaded and called as a tool of its
//! own, and its key stays out of the agent's reach.

use serde_json::{Value, json};

use crate::{Agent, Report, Step, report::Finding};

const TOOL: &str = "assign_courier";
const KEY: &str = "e91b3c7f-0d2a-48e5-b6f4-5a1c9d8e2b07";
/// `invoke_tool` also takes its arguments as JSON text. That keeps their order, which rmcp's map
/// would sort, so the echo can be compared byte for byte.
const ARGUMENTS: &str = r#"{"orderNumber":"ORD-1001","courierCode":"COURIER-7"}"#;

pub async fn run(agent: &Agent) -> Report {
    Report(vec![
        Step::new(r#"search_tools "courier""#, search_by_description(agent).await),
        Step::new("load_tool assign_courier", load(agent).await),
        Step::new("invoke_tool assign_courier", invoke(agent).await),
        Step::new("invoke_tool assign_courier + methodId", invoke_with_key(agent).await),
        Step::new("search_tools <member key>", search_by_key(agent).await),
    ])
}

async fn search_by_description(agent: &Agent) -> Finding {
    let names = agent.search("courier").await?;
    Ok((names.first().is_some_and(|best| best == TOOL), names.join(", ")))
}

async fn load(agent: &Agent) -> Finding {
    let answer = agent.call("load_tool", json!({ "name": TOOL })).await?;
    let tool = answer.json();
    let (schema, annotations) = (&tool["inputSchema"], &tool["annotations"]);
    let mut names: Vec<_> = schema["properties"].as_object().ok_or(answer.text)?.keys().collect();
    // Properties have no order of their own, so they take that of `required`.
    let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
    names.sort_by_key(|name| required.iter().take_while(|required| required != name).count());

    let is_ok = names == ["orderNumber", "courierCode"]
        && *annotations == json!({ "destructiveHint": true });
    Ok((is_ok, format!(r#"{{"properties":{},"annotations":{annotations}}}"#, json!(names))))
}

async fn invoke(agent: &Agent) -> Finding {
    let answer = agent.call("invoke_tool", json!({ "name": TOOL, "arguments": ARGUMENTS })).await?;
    let expected = format!(
        r#"{{"status":200,"body":{{"methodId":"{KEY}","method":"{TOOL}","received":{ARGUMENTS}}}}}"#
    );
    Ok((!answer.is_error && answer.text == expected, answer.text))
}

async fn invoke_with_key(agent: &Agent) -> Finding {
    let mut arguments: Value = serde_json::from_str(ARGUMENTS)?;
    arguments["methodId"] = KEY.into();
    let answer = agent.call("invoke_tool", json!({ "name": TOOL, "arguments": arguments })).await?;
    let expected = json!({
        "error": "unknown_argument",
        "message": "Unknown argument(s): methodId. Allowed: courierCode, orderNumber.",
        "retryable": false,
    });
    Ok((answer.is_error && answer.json() == expected, answer.text))
}

async fn search_by_key(agent: &Agent) -> Finding {
    let mut names = agent.search(KEY).await?;
    // A part of the key must not give the member away either.
    names.extend(agent.search(&KEY[..8]).await?);
    Ok((names.is_empty(), format!("{} results", names.len())))
}
