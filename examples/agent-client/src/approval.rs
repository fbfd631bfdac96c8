//! The `approval` scenario: an order is cancelled only once the user has said so.

use serde_json::{Value, json};

use crate::{Agent, Report, Step, report::Finding};

pub async fn run(agent: &Agent) -> Report {
    let placed = agent.call("place_order", json!({ "sku": "MUG-2", "quantity": 1 })).await;
    // A second block with its `Location` follows the order.
    let number = placed.ok().and_then(|placed| {
        let mut blocks = serde_json::Deserializer::from_str(&placed.text).into_iter::<Value>();
        Some(blocks.next()?.ok()?["orderNumber"].as_str()?.to_owned())
    });
    let Some(number) = number else {
        return Report(vec![Step::new("place_order", Err("no order was placed".into()))]);
    };
    Report(vec![
        Step::new("place_order", Ok((agent.take_questions().is_empty(), number.clone()))),
        Step::new("cancel_order, declined", cancel(agent, &number, false).await),
        Step::new("get_order", status(agent, &number, "open").await),
        Step::new("cancel_order, approved", cancel(agent, &number, true).await),
        Step::new("get_order", status(agent, &number, "cancelled").await),
    ])
}

async fn cancel(agent: &Agent, number: &str, approves: bool) -> Finding {
    agent.user_approves(approves);
    let answer = agent.call("cancel_order", json!({ "orderNumber": number })).await?;
    let questions = agent.take_questions();
    let [question] = questions.as_slice() else {
        return Err(format!("the user was asked {} times: {}", questions.len(), answer.text).into());
    };
    let question = question.lines().next().unwrap_or_default();
    let (field, expected) = if approves { ("status", "cancelled") } else { ("error", "declined") };
    let outcome = answer.json()[field].take();
    let is_ok = question == format!("Cancel order {number:?}?") && outcome == expected;
    Ok((is_ok, format!("{question} {field}: {outcome}")))
}

async fn status(agent: &Agent, number: &str, expected: &str) -> Finding {
    let status =
        agent.call("get_order", json!({ "orderNumber": number })).await?.json()["status"].take();
    Ok((status == expected, format!("status: {status}")))
}
