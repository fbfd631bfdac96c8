//! The limit: a server that reads a request, and sends what sezzlee answered the first time.

use std::{
    convert::Infallible,
    sync::{Arc, Mutex},
};

use axum::{
    body::{Body, Bytes, to_bytes},
    extract::Request,
    http::{HeaderValue, header::CONTENT_TYPE},
    response::Response,
};
use sezzlee::Server;
use tower::{ServiceExt, service_fn, util::BoxCloneService};

/// Each answer, under the name of the tool that was called.
type Answers = Mutex<Vec<(Option<HeaderValue>, Bytes)>>;

pub fn service(server: Server) -> BoxCloneService<Request, Response, Infallible> {
    let shared = Arc::new((server, Answers::default()));
    BoxCloneService::new(service_fn(move |request| {
        let shared = Arc::clone(&shared);
        async move {
            let mut response = Response::new(answer(&shared.0, &shared.1, request).await.into());
            let json = const { HeaderValue::from_static("application/json") };
            response.headers_mut().insert(CONTENT_TYPE, json);
            Ok(response)
        }
    }))
}

async fn answer(server: &Server, answers: &Answers, request: Request) -> Bytes {
    let (head, body) = request.into_parts();
    let body = to_bytes(body, usize::MAX).await.unwrap_or_default();
    let name = head.headers.get("mcp-name");
    if let Some((_, answer)) = answers.lock().unwrap().iter().find(|(own, _)| own.as_ref() == name)
    {
        return answer.clone();
    }
    let name = name.map(|name| HeaderValue::from_bytes(name.as_bytes()).unwrap());
    let asking = server.clone().oneshot(Request::from_parts(head, Body::from(body)));
    let Ok(response) = Box::pin(asking).await;
    let answer = to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
    answers.lock().unwrap().push((name, answer.clone()));
    answer
}
