//! The cases of plain tools: against rmcp, in each form of call, and with large payloads.

use std::path::Path;

use serde_json::{Value, json};
use sezzlee::BoxError;

use super::case::{Case, at, case, in_both_forms, in_text};
use crate::{
    data::{self, Method},
    http::{call, first_text, json_rpc, mcp, post},
    servers::Kind::{
        Axum, Guarded, Guarded1000, Replaying, Rmcp, Rmcp1000, Searching, Sezzlee, Sezzlee1000,
        Sezzlee10000,
    },
    work::{NewOrder, REPORT, Rows},
};

pub const SMALL: &str = "small call: sezzlee";
pub const RESULT: &str = "100 KB result: sezzlee";
pub const ARGUMENTS: &str = "100 KB arguments: sezzlee";

pub fn all(folder: Option<&Path>) -> Result<Vec<Case>, BoxError> {
    Ok([against_rmcp(), small_calls(), searches(folder)?, large_payloads(), super::features::all()]
        .into_iter()
        .flatten()
        .collect())
}

fn against_rmcp() -> Vec<Case> {
    let (order, rows) = (NewOrder::sample(3), Rows::of_size(100_000));
    let works = [
        (
            ["small call: axum", SMALL, "small call: rmcp", "small call: replayed answer"],
            "/orders",
            "place_order",
            json!(order),
            json!(order.place()),
        ),
        (
            [
                "100 KB result: axum",
                RESULT,
                "100 KB result: rmcp",
                "100 KB result: replayed answer",
            ],
            "/report",
            "report",
            json!({}),
            json!(*REPORT),
        ),
        (
            [
                "100 KB arguments: axum",
                ARGUMENTS,
                "100 KB arguments: rmcp",
                "100 KB arguments: replayed answer",
            ],
            "/import",
            "import",
            json!(rows),
            json!(rows.import()),
        ),
    ];
    let mut cases = Vec::new();
    for ([axum, sezzlee, rmcp, replayed], path, tool, arguments, result) in works {
        cases.push(case(axum, "", Axum, post(path, "", &arguments), at("", &result)));
        if sezzlee == SMALL {
            cases.push(case(
                "REST through sezzlee",
                axum,
                Sezzlee,
                post(path, "", &arguments),
                at("", &result),
            ));
        }
        cases.push(case(sezzlee, axum, Sezzlee, call(tool, &arguments), in_both_forms(&result)));
        cases.push(case(rmcp, sezzlee, Rmcp, call(tool, &arguments), in_both_forms(&result)));
        cases.push(case(
            replayed,
            sezzlee,
            Replaying,
            call(tool, &arguments),
            in_both_forms(&result),
        ));
    }
    for (name, bytes) in
        [("1 MB arguments: sezzlee", 1_000_000), ("4 MB arguments: sezzlee", 4_000_000)]
    {
        let rows = Rows::of_size(bytes);
        cases.push(case(
            name,
            ARGUMENTS,
            Sezzlee,
            call("import", &rows),
            in_both_forms(&json!(rows.import())),
        ));
    }
    let list = "list 1,000: sezzlee";
    for (name, against, server) in [
        (list, "", Sezzlee1000),
        ("list 1,000: rmcp", list, Rmcp1000),
        ("list 1,000: replayed answer", list, Replaying),
        ("list 1,000: with a filter", list, Guarded1000),
    ] {
        let has_all = |answer: &Value| {
            answer["result"]["tools"].as_array().is_some_and(|tools| tools.len() > 1000)
        };
        cases.push(case(name, against, server, mcp("tools/list", json!({})), Box::new(has_all)));
    }
    cases
}

fn small_calls() -> Vec<Case> {
    let (order, receipt) = (NewOrder::sample(3), json!(NewOrder::sample(3).place()));
    let named = json!({ "name": "place_order", "arguments": order });
    let handshake =
        post("/mcp", "MCP-Protocol-Version: 2025-11-25\r\n", &json_rpc("tools/call", &named));
    let message = json!({ "message": { "messageId": "1", "role": "ROLE_USER", "parts": [{ "data": order }] }, "metadata": { "skill": "place_order" } });
    let a2a = post("/a2a", "A2A-Version: 1.0\r\n", &json_rpc("SendMessage", &message));
    let with_progress =
        mcp("tools/call", json!({ "name": "place_order", "arguments": order, "progressToken": 1 }));
    let mut sloppy = json!(order);
    (sloppy["quantity"], sloppy["gift"]) = (json!("3"), json!("false"));

    let direct =
        |name, server, request| case(name, SMALL, server, request, in_both_forms(&receipt));
    vec![
        case(
            "small call: invoke_tool",
            SMALL,
            Sezzlee,
            call("invoke_tool", &named),
            in_text("/body", &receipt),
        ),
        direct("small call: family member", Sezzlee, call("place_web_order", &order)),
        direct("small call: 10,000 tools", Sezzlee10000, call("place_order", &order)),
        direct("small call: caller and filter", Guarded, call("place_order", &order)),
        direct("small call: handshake revision", Sezzlee, handshake),
        Case {
            has_fresh_ids: true,
            ..case(
                "small call: A2A",
                SMALL,
                Sezzlee,
                a2a,
                at("/result/message/parts/0/data", &receipt),
            )
        },
        direct(
            "small call: path and query",
            Sezzlee,
            call("quote", &json!({ "sku": "SKU 77", "quantity": 3 })),
        ),
        direct("small call: progress token", Sezzlee, with_progress),
        direct("small call: coerced", Sezzlee, call("place_order", &sloppy)),
        case(
            "small call: refused",
            SMALL,
            Sezzlee,
            call("place_order", &json!({ "sku": 1 })),
            in_text("/error", &json!("validation_failed")),
        ),
    ]
}

fn searches(folder: Option<&Path>) -> Result<Vec<Case>, BoxError> {
    let (queries, name): (Vec<String>, String) = match folder {
        Some(folder) => {
            let queries = data::queries_in(folder)?;
            let name = queries
                .first()
                .and_then(|query| query.relevant.first())
                .cloned()
                .unwrap_or_default();
            (queries.into_iter().map(|query| query.query).collect(), name)
        }
        None => (
            (0..100).map(|index| Method::generated(index, 0).description).collect(),
            Method::generated(0, 0).name,
        ),
    };
    let requests =
        queries.iter().map(|query| call("search_tools", &json!({ "query": query }))).collect();
    let finds_some = || Box::new(|answer: &Value| first_text(answer)["results"][0].is_object());
    Ok(vec![
        Case { requests, ..case("search_tools", SMALL, Searching, Vec::new(), finds_some()) },
        case(
            "search_tools, browsing",
            SMALL,
            Searching,
            call("search_tools", &json!({})),
            finds_some(),
        ),
        case(
            "load_tool",
            SMALL,
            Searching,
            call("load_tool", &json!({ "name": name })),
            in_text("/name", &json!(name)),
        ),
    ])
}

fn large_payloads() -> Vec<Case> {
    let (report, rows) = (json!(*REPORT), Rows::of_size(100_000));
    let (mut unnamed, mut unpriced) = (json!(rows), report.clone());
    for (table, field) in [(&mut unnamed, "name"), (&mut unpriced, "price")] {
        table["rows"]
            .as_array_mut()
            .into_iter()
            .flatten()
            .filter_map(Value::as_object_mut)
            .for_each(|row| _ = row.remove(field));
    }
    let select = json!({ "name": "report", "select": { "pointer": "/rows", "limit": 1 } });
    let mut one_bad_row = json!(rows);
    one_bad_row["rows"][400]["quantity"] = json!("many");
    let picture = json!("QUJD".repeat(250_000));
    vec![
        case(
            "100 KB result: invoke_tool",
            RESULT,
            Sezzlee,
            call("invoke_tool", &json!({ "name": "report" })),
            in_text("/body", &report),
        ),
        case(
            "100 KB result: select",
            RESULT,
            Sezzlee,
            call("invoke_tool", &select),
            in_text("/body/0", &report["rows"][0]),
        ),
        case(
            "100 KB result: hide_output",
            RESULT,
            Sezzlee,
            call("report_redacted", &json!({})),
            in_both_forms(&unpriced),
        ),
        case(
            "100 KB arguments: invoke_tool",
            ARGUMENTS,
            Sezzlee,
            call("invoke_tool", &json!({ "name": "import", "arguments": rows })),
            in_text("/body", &json!(rows.import())),
        ),
        case(
            "100 KB arguments: fill",
            ARGUMENTS,
            Sezzlee,
            call("import_filled", &unnamed),
            in_both_forms(&json!(rows.import())),
        ),
        case(
            "100 KB arguments: refused",
            ARGUMENTS,
            Sezzlee,
            call("import", &one_bad_row),
            in_text("/fields/0/name", &json!("rows[400].quantity")),
        ),
        case(
            "750 KB picture, up and down",
            "",
            Sezzlee,
            call("mirror", &json!({ "body": { "data": picture } })),
            at("/result/content/0/data", &picture),
        ),
    ]
}
