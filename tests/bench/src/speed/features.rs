//! The cases of the other ways to declare, reach and answer a tool.

use serde_json::{Value, json};

use super::{
    case::{Case, at, case, in_both_forms, in_text},
    cases::{ARGUMENTS, RESULT, SMALL},
};
use crate::{
    data::Method,
    http::{call, first_text, mcp, post},
    issuer::ISSUER,
    servers::Kind::{
        Described, Gateway, Oauth, Proxy, Redis, Rmcp, RmcpStdio, Sezzlee, Sezzlee10000, Stdio,
        Storing,
    },
    tickets::{BACKLOG, Tickets},
    work::{NewOrder, REPORT, Rows},
};

pub fn all() -> Vec<Case> {
    [
        tickets(),
        from_a_document(),
        stored_results(),
        spread(),
        resources(),
        approvals(),
        with_a_token(),
        over_stdio(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn tickets() -> Vec<Case> {
    let one = Tickets::of_size(1);
    let works = [
        (["one ticket: sezzlee", "one ticket: rmcp"], "triage", json!(one), json!(one.triage())),
        (["tickets out: sezzlee", "tickets out: rmcp"], "backlog", json!({}), json!(*BACKLOG)),
        (
            ["tickets in: sezzlee", "tickets in: rmcp"],
            "triage",
            json!(*BACKLOG),
            json!(BACKLOG.triage()),
        ),
    ];
    let mut cases = Vec::new();
    for ([sezzlee, rmcp], tool, arguments, result) in works {
        // Floats are compared as they are read back.
        let result = serde_json::from_str(&result.to_string()).unwrap_or_default();
        cases.push(case(sezzlee, "", Sezzlee, call(tool, &arguments), in_both_forms(&result)));
        cases.push(case(rmcp, sezzlee, Rmcp, call(tool, &arguments), in_both_forms(&result)));
    }
    cases
}

fn from_a_document() -> Vec<Case> {
    let (order, rows) = (NewOrder::sample(3), Rows::of_size(100_000));
    let works = [
        (
            [SMALL, "small call: OpenAPI", "small call: proxy", "small call: gateway"],
            ("/orders", "place_order"),
            (json!(order), json!(order.place())),
        ),
        (
            [RESULT, "100 KB result: OpenAPI", "100 KB result: proxy", "100 KB result: gateway"],
            ("/report", "report"),
            (json!({}), json!(*REPORT)),
        ),
        (
            [
                ARGUMENTS,
                "100 KB arguments: OpenAPI",
                "100 KB arguments: proxy",
                "100 KB arguments: gateway",
            ],
            ("/import", "import"),
            (json!(rows), json!(rows.import())),
        ),
    ];
    let mut cases = Vec::new();
    for ([plain, described, proxy, gateway], (path, tool), (arguments, result)) in works {
        let request = || call(tool, &arguments);
        cases.push(case(described, plain, Described, request(), in_both_forms(&result)));
        cases.push(case(proxy, "", Proxy, post(path, "", &arguments), at("", &result)));
        cases.push(case(gateway, proxy, Gateway, request(), in_both_forms(&result)));
    }
    let quote = call("quote", &json!({ "sku": "SKU 77", "quantity": 3 }));
    let receipt = in_both_forms(&json!(NewOrder::sample(3).place()));
    cases.push(case("gateway: path and query", "small call: gateway", Gateway, quote, receipt));
    cases
}

/// A result beyond its limit is stored, and then ten of its rows are read.
fn stored_results() -> Vec<Case> {
    let read = |notice: &Value| {
        let select = json!({ "pointer": "/rows", "offset": 400, "limit": 10 });
        call("read_result", &json!({ "handle": first_text(notice)["handle"], "select": select }))
    };
    let in_memory = "100 KB result: stored and read";
    let cases = [(in_memory, RESULT, Storing), ("100 KB result: through Redis", in_memory, Redis)];
    let case = |(name, against, server)| {
        let has_row = in_text("/body/0", &json!(*REPORT)["rows"][400]);
        Case {
            follow_up: Some(Box::new(read)),
            has_fresh_ids: true,
            ..case(name, against, server, call("report_stored", &json!({})), has_row)
        }
    };
    cases.map(case).into()
}

/// Each member has a schema and a pattern of its own, and most are not in the cache of plans.
fn spread() -> Vec<Case> {
    let request = |index| call(&Method::generated(index, 0).name, &Method::arguments(index));
    let echoes = || Box::new(|answer: &Value| first_text(answer)[1]["amount"] == 7);
    let one = "10,000 members: one of them";
    let in_turn = case("10,000 members: each in turn", one, Sezzlee10000, Vec::new(), echoes());
    vec![
        case(one, SMALL, Sezzlee10000, request(5000), echoes()),
        Case { requests: (0..10_000).map(request).collect(), ..in_turn },
    ]
}

/// Each against the same handler as a tool.
fn resources() -> Vec<Case> {
    let read = |name, against, uri, expected: String| {
        let has_it = at("/result/contents/0/text", &expected.into());
        case(name, against, Sezzlee, mcp("resources/read", json!({ "uri": uri })), has_it)
    };
    let receipt = serde_json::to_string(&NewOrder::sample(3).place()).unwrap_or_default();
    let tickets = serde_json::to_string(&*BACKLOG).unwrap_or_default();
    vec![
        read(
            "small resource",
            "small call: path and query",
            "quotes://SKU%2077?quantity=3",
            receipt,
        ),
        read("tickets out: resource", "tickets out: sezzlee", "tickets://all", tickets),
    ]
}

/// The call that asks, and the one that brings the approval.
fn approvals() -> Vec<Case> {
    let approved = |name, against, tool, arguments: Value, result: Value| {
        let capabilities = json!({ "elicitation": {} });
        let mut params =
            json!({ "name": tool, "arguments": arguments, "capabilities": capabilities });
        let asking = mcp("tools/call", params.clone());
        // A stand-in as long as the state, so that the request need not be written anew.
        const STATE: &str = "STATE-OF-THE-QUESTION-0123456789";
        params["inputResponses"] = json!({ "confirm": { "action": "accept", "content": {} } });
        params["requestState"] = STATE.into();
        let approving = String::from_utf8(mcp("tools/call", params)).unwrap_or_default();
        let approve = move |question: &Value| {
            let state = question["result"]["requestState"].as_str().unwrap_or_default();
            approving.replacen(STATE, state, 1).into_bytes()
        };
        let case = case(name, against, Sezzlee, asking, in_both_forms(&result));
        Case { follow_up: Some(Box::new(approve)), ..case }
    };
    let (order, rows) = (NewOrder::sample(3), Rows::of_size(1000));
    let (arguments, imported) = (json!(rows), json!(rows.import()));
    vec![
        approved(
            "small call: approved",
            SMALL,
            "place_approved_order",
            json!(order),
            json!(order.place()),
        ),
        case("1 KB arguments", "", Sezzlee, call("import", &rows), in_both_forms(&imported)),
        approved(
            "1 KB arguments: approved",
            "1 KB arguments",
            "import_approved",
            arguments,
            imported,
        ),
    ]
}

fn with_a_token() -> Vec<Case> {
    let request = String::from_utf8(call("place_order", &NewOrder::sample(3))).unwrap_or_default();
    let request = request.replacen("Bearer clerk", &format!("Bearer {}", ISSUER.token), 1);
    let receipt = in_both_forms(&json!(NewOrder::sample(3).place()));
    vec![case("small call: OAuth token", SMALL, Oauth, request.into(), receipt)]
}

fn over_stdio() -> Vec<Case> {
    let params = json!({ "name": "place_order", "arguments": NewOrder::sample(3) }).to_string();
    let receipt = json!(NewOrder::sample(3).place());
    let own = "stdio: sezzlee";
    [(own, SMALL, Stdio), ("stdio: rmcp", own, RmcpStdio)]
        .map(|(name, against, server)| {
            case(name, against, server, params.clone().into(), in_both_forms(&receipt))
        })
        .into()
}
