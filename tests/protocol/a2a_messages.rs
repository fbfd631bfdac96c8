//! A2A's JSON-RPC endpoint, written to and read with the official types.

use a2a::{JsonRpcResponse, Message, Part, PartContent, Role, SendMessageResponse, error_code};
use reqwest::RequestBuilder;
use serde_json::{Value, json};

use crate::{
    a2a_client::{agent, envelope, params, rpc, send},
    app::App,
    wire::*,
};

async fn response(request: RequestBuilder) -> JsonRpcResponse {
    serde_json::from_value(request.answer().await.json).unwrap()
}

async fn reply(request: RequestBuilder) -> Message {
    let response = response(request).await;
    match serde_json::from_value(response.result.unwrap_or_else(|| panic!("{:?}", response.error)))
    {
        Ok(SendMessageResponse::Message(message)) => message,
        other => panic!("not a message: {other:?}"),
    }
}

async fn code(request: RequestBuilder) -> i32 {
    response(request).await.error.unwrap().code
}

#[tokio::test]
async fn json_text_bytes_and_nothing_each_get_their_kind_of_part() {
    let app = App::new();
    app.open_gate();
    app.add_member("echo", json!({ "type": "object", "additionalProperties": true }));
    let site = serve(app.open().a2a(agent())).await;
    let empty = "The call succeeded (status 200) and returned no content.";
    for (skill, arguments, expected) in [
        ("echo", json!({ "a": [1] }), PartContent::Data(json!({ "a": [1] }))),
        ("greet", json!({ "name": "you" }), PartContent::Text("Hello, you!".into())),
        ("picture", json!({}), PartContent::Raw(b"\x89PNG\xff".into())),
        ("transfer", json!({}), PartContent::Text(empty.into())),
    ] {
        let message = reply(send(&site, skill, arguments)).await;
        assert_eq!(message.role, Role::Agent);
        assert_eq!(
            message.parts.into_iter().map(|part| part.content).collect::<Vec<_>>(),
            [expected]
        );
    }
}

#[tokio::test]
async fn no_number_is_rounded_in_either_direction() {
    let app = App::new();
    app.add_member(
        "echo",
        json!({ "type": "object", "properties": { "n": { "type": "number" } } }),
    );
    let site = serve(app.open().a2a(agent())).await;
    let number = "0.12345678901234567890123456789";
    let request = envelope("SendMessage", params("echo", vec![Part::data(json!({ "n": "N" }))]));
    let request =
        send(&site, "echo", json!({})).body(request.to_string().replace(r#""N""#, number));
    assert!(request.answer().await.body.contains(&format!(r#""data":{{"n":{number}}}"#)));
}

#[tokio::test]
async fn arguments_come_from_the_first_data_part_or_else_from_json_in_text() {
    let site = serve(App::new().open().a2a(agent())).await;
    let (text, data) = (Part::text, |name: &str| Part::data(json!({ "name": name })));
    for parts in [
        vec![text(r#"{"name":"no"}"#), data("you"), data("no")],
        vec![text("Please greet:"), text(r#" {"name":"you"}"#)],
        vec![text("```json\n{\"name\":\"you\"}\n```")],
    ] {
        let message = reply(rpc(&site, "SendMessage", params("greet", parts))).await;
        assert_eq!(message.text(), Some("Hello, you!"));
    }
    for (parts, expected) in [
        (vec![], error_code::INVALID_PARAMS),
        (vec![text("Greet me.")], error_code::INVALID_PARAMS),
        (vec![text("{broken")], error_code::INVALID_PARAMS),
        (vec![Part::raw(vec![1])], error_code::CONTENT_TYPE_NOT_SUPPORTED),
    ] {
        assert_eq!(code(rpc(&site, "SendMessage", params("greet", parts))).await, expected);
    }
}

#[tokio::test]
async fn the_skill_may_go_unnamed_only_where_one_is_visible() {
    let unnamed = json!({ "message": Message::new(Role::User, vec![Part::data(json!({}))]) });
    let builder = App::new().open().a2a(agent());
    let one =
        serve(builder.visibility(|tool, _, _| ["audit", "pretty"].contains(&tool.name()))).await;
    assert_eq!(reply(rpc(&one, "SendMessage", unnamed.clone())).await.text(), Some("audited"));
    let many = serve(App::new().open().a2a(agent())).await;
    assert_eq!(code(rpc(&many, "SendMessage", unnamed)).await, error_code::INVALID_PARAMS);
}

#[tokio::test]
async fn a_reply_stays_in_the_context_and_has_an_id_of_its_own() {
    let site = serve(App::new().open().a2a(agent())).await;
    let first = reply(send(&site, "audit", json!({}))).await;
    let mut next = params("audit", vec![Part::data(json!({}))]);
    next["message"]["contextId"] = first.context_id.clone().unwrap().into();
    let second = reply(rpc(&site, "SendMessage", next)).await;
    assert_eq!(second.context_id, first.context_id);
    assert_ne!(second.message_id, first.message_id);
}

#[tokio::test]
async fn a_hidden_skill_and_a_tool_that_is_no_skill_answer_as_unknown_ones() {
    let site = serve(App::new().guarded().a2a(agent())).await;
    let ask = |skill| send(&site, skill, json!({})).bearer_auth("token-user").answer();
    let unknown = ask("nothing").await;
    assert_eq!(unknown.error(), (200, -32602));
    for skill in ["audit", "pretty"] {
        assert_eq!(ask(skill).await.body, unknown.body.replace("nothing", skill));
    }
}

#[tokio::test]
async fn access_forwarding_and_the_hook_are_those_of_mcp() {
    let app = App::new();
    let noting = app.clone();
    let site =
        serve(app.guarded().a2a(agent()).on_call(move |call| noting.note(call.outcome))).await;
    let inspect = || send(&site, "inspect", json!({}));
    assert_eq!(inspect().answer().await.status, 401);
    let foreign = inspect().bearer_auth("token-user").header("origin", "https://other.example");
    assert_eq!(foreign.answer().await.status, 403);

    let message = reply(inspect().bearer_auth("token-user")).await;
    assert!(
        matches!(&message.parts[0].content, PartContent::Data(seen) if seen["caller"] == "user")
    );
    assert_eq!(app.steps(), ["success"]);
}

#[tokio::test]
async fn a_failed_call_is_an_error_that_says_whose_fault_it_is() {
    let site = serve(App::new().open().a2a(agent())).await;
    let invalid = response(send(&site, "refuse", json!({ "status": "x" }))).await.error.unwrap();
    let details = invalid.data.unwrap();
    assert_eq!(
        (invalid.code, &details[0]["reason"]),
        (error_code::INVALID_PARAMS, &json!("VALIDATION_FAILED"))
    );
    assert_eq!(details[1]["fieldViolations"][0]["field"], "status");

    let broken = send(&site, "refuse", json!({ "status": 500 })).answer().await;
    assert_eq!(broken.error(), (200, -32603));
    assert!(!broken.body.contains("the handler's words"));

    let challenged = send(&site, "refuse", json!({ "status": 403 })).answer().await;
    assert_eq!(challenged.status, 403);
    assert!(challenged.header("www-authenticate").unwrap().contains("insufficient_scope"));
}

#[tokio::test]
async fn only_version_1_0_is_spoken_and_no_version_means_0_3() {
    let site = serve(App::new().open().a2a(agent())).await;
    let request = |path| {
        site.post(path, envelope("SendMessage", params("audit", vec![Part::data(json!({}))])))
    };
    for version in ["", "0.3", "1.1", "1.01", "2.0"] {
        assert_eq!(
            code(request("/a2a").header("a2a-version", version)).await,
            error_code::VERSION_NOT_SUPPORTED
        );
    }
    assert_eq!(code(request("/a2a")).await, error_code::VERSION_NOT_SUPPORTED);
    for request in
        [request("/a2a/").header("a2a-version", "1.0.2"), request("/a2a?A2A-Version=1.0")]
    {
        assert_eq!(reply(request).await.text(), Some("audited"));
    }
}

#[tokio::test]
async fn what_is_not_offered_gets_the_specifications_own_codes() {
    let app = App::new();
    let site = serve(app.open().a2a(agent())).await;
    let write = || params("transfer", vec![Part::data(json!({}))]);
    let (mut in_task, mut with_push) = (write(), write());
    in_task["message"]["taskId"] = "t".into();
    with_push["configuration"] =
        json!({ "taskPushNotificationConfig": { "url": site.url("/hook") } });
    let task = || json!({ "id": "t" });
    for (method, params, expected) in [
        ("SendMessage", in_task, error_code::TASK_NOT_FOUND),
        ("SendMessage", with_push, error_code::PUSH_NOTIFICATION_NOT_SUPPORTED),
        ("SendMessage", json!({}), error_code::INVALID_PARAMS),
        ("SendStreamingMessage", write(), error_code::UNSUPPORTED_OPERATION),
        ("SubscribeToTask", task(), error_code::UNSUPPORTED_OPERATION),
        ("GetTask", task(), error_code::TASK_NOT_FOUND),
        ("CancelTask", task(), error_code::TASK_NOT_FOUND),
        ("CreateTaskPushNotificationConfig", task(), error_code::PUSH_NOTIFICATION_NOT_SUPPORTED),
        ("GetTaskPushNotificationConfig", task(), error_code::PUSH_NOTIFICATION_NOT_SUPPORTED),
        ("ListTaskPushNotificationConfigs", task(), error_code::PUSH_NOTIFICATION_NOT_SUPPORTED),
        ("DeleteTaskPushNotificationConfig", task(), error_code::PUSH_NOTIFICATION_NOT_SUPPORTED),
        ("message/send", write(), error_code::METHOD_NOT_FOUND),
    ] {
        assert_eq!(code(rpc(&site, method, params)).await, expected, "{method}");
    }
    assert!(app.steps().is_empty());
}

#[tokio::test]
async fn a_message_without_a_readable_id_is_answered_with_a_null_one() {
    let site = serve(App::new().open().a2a(agent())).await;
    for (request, expected) in [
        (site.post("/a2a", "{broken"), (200, -32700)),
        (site.post("/a2a", "[]"), (200, -32600)),
        (site.post("/a2a", json!({ "jsonrpc": "2.0", "method": "SendMessage" })), (200, -32600)),
        (site.get("/a2a"), (405, -32600)),
    ] {
        let answer = request.answer().await;
        assert_eq!((answer.error(), answer.json.get("id")), (expected, Some(&Value::Null)));
    }
}

#[tokio::test]
async fn the_list_of_tasks_is_empty() {
    let site = serve(App::new().open().a2a(agent())).await;
    let answer = rpc(&site, "ListTasks", json!({ "pageSize": 10 })).answer().await;
    let expected = json!({ "tasks": [], "nextPageToken": "", "pageSize": 10, "totalSize": 0 });
    assert_eq!(answer.result(), &expected);
    for params in [json!({ "pageSize": 101 }), json!({ "pageToken": "2" })] {
        assert_eq!(code(rpc(&site, "ListTasks", params)).await, error_code::INVALID_PARAMS);
    }
}

#[tokio::test]
async fn a_method_is_not_held_to_the_parameters_of_another() {
    let site = serve(App::new().open().a2a(agent())).await;
    let odd = || json!({ "message": 5 });
    assert_eq!(code(rpc(&site, "Dance", odd())).await, error_code::METHOD_NOT_FOUND);
    assert_eq!(code(rpc(&site, "GetTask", odd())).await, error_code::TASK_NOT_FOUND);
}

#[tokio::test]
async fn a_result_may_have_256_kib_unless_the_limit_is_changed() {
    /// Answers with a text of this length.
    #[sezzlee::tool(read_only, skill)]
    async fn filler(axum::extract::Path(length): axum::extract::Path<usize>) -> String {
        "x".repeat(length)
    }

    let lowered = sezzlee::Limits { result_text_bytes: 5000, ..Default::default() };
    for (limits, most) in [(Default::default(), 256 << 10), (lowered, 5000)] {
        let router =
            sezzlee::Router::new().route("/filler/{length}", sezzlee::routing::get(filler));
        let site =
            serve(App::new().builder(router).allow_anonymous().limits(limits).a2a(agent())).await;
        reply(send(&site, "filler", json!({ "length": most }))).await;
        let error =
            send(&site, "filler", json!({ "length": most + 1 })).answer().await.json.to_string();
        assert!(error.contains("Narrow it") && !error.contains("handle"), "{error}");
    }
}
