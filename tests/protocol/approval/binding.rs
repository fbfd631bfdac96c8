//! An approval is for one caller, tool and set of arguments, for a few minutes, once.

use std::{
    future::ready,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::future::join_all;
use sezzlee::{Approval, Caller, Limits, Member, Store};

use super::*;
use crate::shared_store::{Health, SharedStore};

const STALE: (u16, i64) = (200, -32602);

#[tokio::test]
async fn a_call_asks_first_and_runs_once_for_one_approval() {
    let app = App::new();
    let site = serve(builder(&app)).await;
    let asked = site.call_as("ann", asking("refund", order())).answer().await;
    let request = &asked.result()["inputRequests"]["confirm"];
    assert_eq!(
        (&request["method"], &request["params"]["mode"]),
        (&json!("elicitation/create"), &json!("form"))
    );
    assert!(app.steps().is_empty());

    let retry =
        approved(asking("refund", order()), asked.result()["requestState"].as_str().unwrap());
    assert_eq!(site.call_as("ann", retry.clone()).answer().await.text(), "refunded");
    assert_eq!(site.call_as("ann", retry).answer().await.error(), STALE);
    assert_eq!(app.steps(), ["refunded"]);
}

#[tokio::test]
async fn anything_but_a_yes_is_declined_and_cannot_become_one() {
    let app = App::new();
    let site = serve(builder(&app)).await;
    let accepted = |content| json!({ "action": "accept", "content": content });
    let cleared =
        [json!({ "confirm": false }), json!({ "confirm": "false" }), json!("yes")].map(accepted);
    for answer in
        [json!({ "action": "decline" }), json!({ "action": "cancel" })].into_iter().chain(cleared)
    {
        let call = asking("refund", order());
        let state = site.question_of(call.clone()).await;
        let refused = site.call_as("ann", with_answer(call.clone(), &state, answer)).answer().await;
        assert_eq!(refused.text_as_json()["error"], "declined");
        assert_eq!(site.call_as("ann", approved(call, &state)).answer().await.error(), STALE);
    }
    assert!(app.steps().is_empty());
}

#[tokio::test]
async fn a_yes_that_answers_no_question_is_asked_for_again() {
    let app = App::new();
    let site = serve(builder(&app)).await;
    let mut unasked = approved(asking("refund", order()), "");
    unasked.as_object_mut().unwrap().remove("requestState");
    let state = site.question_of(unasked).await;

    let mut unanswered = asking("refund", order());
    unanswered["requestState"] = state.as_str().into();
    assert_ne!(site.question_of(unanswered).await, state);

    let in_arguments = json!({ "order": "A-1", "confirm": true, "requestState": state });
    let refused = site.call_as("ann", asking("refund", in_arguments)).answer().await;
    assert_eq!(refused.text_as_json()["error"], "unknown_argument");
    assert!(app.steps().is_empty());
}

#[tokio::test]
async fn an_approval_does_not_move_to_another_caller_tool_or_arguments_and_is_not_spoilt_by_the_try()
 {
    let app = App::new();
    let tenant_of_header = |head: axum::http::request::Parts| {
        let id = head.headers["authorization"].to_str().unwrap();
        let tenant =
            head.headers.get("x-tenant").map_or("north", |tenant| tenant.to_str().unwrap());
        ready(Ok(Some(Caller::new(id).with_claim("tenant", tenant))))
    };
    let site = serve(app.builder(router(&app)).authenticate(tenant_of_header)).await;
    let call = asking("refund_again", order());
    let state = site.question_of(call.clone()).await;

    let moved = |name, arguments| approved(asking(name, arguments), &state);
    for request in [
        site.call_as("bob", moved("refund_again", order())),
        site.call_as("ann", moved("refund_again", order())).header("x-tenant", "south"),
        site.call_as("ann", moved("refund", order())),
        site.call_as("ann", moved("refund_again", json!({ "order": "A-1", "cents": 50_000 }))),
        site.call_as("ann", moved("refund_again", json!({ "order": "A-1" }))),
        site.call_as("ann", approved(call.clone(), &format!("{state}0"))),
    ] {
        assert_eq!(request.answer().await.error(), STALE);
    }
    assert!(app.steps().is_empty());

    // The same arguments, as another serialiser would write them.
    let body = message(STATELESS, "tools/call", moved("refund_again", json!("?"))).to_string();
    let body = body.replace(r#""?""#, r#"{ "order": "\u0041-1", "cents": 500 }"#);
    assert_eq!(site.call_as("ann", call).body(body).answer().await.text(), "refunded");
}

#[tokio::test]
async fn an_approval_does_not_move_to_another_tenants_endpoint() {
    let app = App::new();
    let site = serve(builder(&app).path("/{tenant}/mcp")).await;
    let send = async |path, params| {
        let mut request = site.call_as("ann", params).build().unwrap();
        request.url_mut().set_path(path);
        RequestBuilder::from_parts(http_client(), request).answer().await
    };
    let asked = send("/north/mcp", asking("refund", order())).await;
    let retry =
        approved(asking("refund", order()), asked.result()["requestState"].as_str().unwrap());
    assert_eq!(send("/south/mcp", retry.clone()).await.error(), STALE);
    assert_eq!(send("/north/mcp", retry).await.text(), "refunded");
}

#[tokio::test]
async fn an_approval_ends_when_its_member_changes_or_gets_another_key() {
    let app = App::new();
    let member = |key, description| {
        Member::new(key, "wire", description, json!({ "type": "object" })).confirm(true)
    };
    for changed in [member("one", "Wires more."), member("two", "Wires.")] {
        app.set_members([member("one", "Wires.")]);
        let site = serve(builder(&app)).await;
        let state = site.question_of(asking("wire", json!({}))).await;
        app.set_members([changed]);
        site.server.catalog().reload().await.unwrap();
        let retry = approved(asking("wire", json!({})), &state);
        assert_eq!(site.call_as("ann", retry).answer().await.error(), STALE);
    }
}

#[tokio::test]
async fn an_approval_that_races_over_two_replicas_runs_once() {
    let (app, store) = (App::new(), SharedStore::default());
    let sites =
        [serve(builder(&app).store(store.clone())).await, serve(builder(&app).store(store)).await];
    let retry =
        approved(asking("refund", order()), &sites[0].question_of(asking("refund", order())).await);
    let answers =
        join_all((0..32).map(|turn| sites[turn % 2].call_as("ann", retry.clone()).answer())).await;
    assert_eq!(answers.iter().filter(|answer| answer.json.get("result").is_some()).count(), 1);
    assert_eq!(app.steps(), ["refunded"]);
}

#[tokio::test]
async fn a_late_approval_runs_nothing() {
    let (app, question_lifetime) = (App::new(), Duration::from_millis(30));
    let site = serve(builder(&app).limits(Limits { question_lifetime, ..Limits::default() })).await;
    let state = site.question_of(asking("refund", order())).await;
    tokio::time::sleep(question_lifetime * 2).await;
    let retry = approved(asking("refund", order()), &state);
    assert_eq!(site.call_as("ann", retry).answer().await.error(), STALE);
    assert!(app.steps().is_empty());
}

#[tokio::test]
async fn one_callers_open_questions_are_bounded_and_freed_on_any_replica() {
    let (app, store) = (App::new(), SharedStore::default());
    let limits = Limits { pending_questions: 2, ..Limits::default() };
    let replica = || serve(builder(&app).store(store.clone()).limits(limits));
    let (one, other, call) = (replica().await, replica().await, asking("refund", order()));
    let state = one.question_of(call.clone()).await;
    one.question_of(call.clone()).await;
    assert_eq!(
        one.call_as("ann", call.clone()).answer().await.text_as_json()["error"],
        "rate_limited"
    );
    assert_eq!(
        one.call_as("bob", call.clone()).answer().await.result()["resultType"],
        "input_required"
    );

    assert_eq!(
        other.call_as("ann", approved(call.clone(), &state)).answer().await.text(),
        "refunded"
    );
    one.question_of(call).await;
}

#[tokio::test]
async fn without_its_store_a_call_is_refused_and_plain_calls_go_on() {
    let (app, store) = (App::new(), SharedStore::default());
    let site = serve(builder(&app).store(store.clone())).await;
    let call = asking("refund", order());
    let retry = approved(call.clone(), &site.question_of(call.clone()).await);
    store.set(Health::Down);
    for params in [call, retry.clone()] {
        assert_eq!(
            site.call_as("ann", params).answer().await.text_as_json()["error"],
            "backend_unavailable"
        );
    }
    assert_eq!(site.greet().bearer_auth("token-ann").answer().await.text(), "Hello, you!");
    store.set(Health::Up);
    assert_eq!(site.call_as("ann", retry).answer().await.text(), "refunded");
}

#[tokio::test]
async fn a_saved_question_of_the_first_format_can_still_be_approved() {
    const STATE: &str = "0123456789abcdef0123456789abcdef";
    let (app, store) = (App::new(), SharedStore::default());
    let site = serve(builder(&app).store(store.clone())).await;
    let saved = include_str!("question.record");
    store
        .put(&format!("sezzlee:question:{STATE}"), saved.into(), Duration::from_secs(60))
        .await
        .unwrap();
    let retry = approved(asking("refund", order()), STATE);
    assert_eq!(site.call_as("ann", retry).answer().await.text(), "refunded");
}

#[tokio::test]
async fn the_audit_hook_sees_each_decision_and_the_arguments_only_if_it_asks() {
    let app = App::new();
    for sees_arguments in [false, true] {
        let records = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&records);
        let hook = move |call: &sezzlee::CallRecord<'_>| {
            log.lock().unwrap().push((
                call.outcome,
                call.approval,
                call.arguments.map(str::to_owned),
            ));
        };
        let builder = builder(&app);
        let site = serve(if sees_arguments {
            builder.on_call_with_arguments(hook)
        } else {
            builder.on_call(hook)
        })
        .await;
        for action in ["decline", "accept"] {
            let call = asking("refund", json!({ "order": "A-1" }));
            let state = site.question_of(call.clone()).await;
            site.call_as("ann", with_answer(call, &state, json!({ "action": action })))
                .answer()
                .await;
        }
        let sent = sees_arguments.then(|| r#"{"order":"A-1"}"#.to_owned());
        let expected = [
            ("input_required", None),
            ("declined", Some(Approval::Refused)),
            ("input_required", None),
            ("success", Some(Approval::Given)),
        ];
        assert_eq!(
            *records.lock().unwrap(),
            expected.map(|(outcome, approval)| (outcome, approval, sent.clone()))
        );
    }
}
