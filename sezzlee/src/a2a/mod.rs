//! The Agent2Agent protocol 1.0 over JSON-RPC: each skill is a tool, answered with one message.

mod card;
mod errors;
mod send;

use std::{convert::Infallible, sync::Arc};

use axum::{
    body::Body,
    http::{HeaderName, Method, StatusCode, Uri, header::ALLOW, request::Parts},
    response::{IntoResponse, Response},
};
use sezzlee_runtime::push_json;

use self::{
    errors::{PUSH_NOT_SUPPORTED, TASK_NOT_FOUND, UNSUPPORTED_OPERATION, VERSION_NOT_SUPPORTED},
    send::Params,
};
use crate::{
    agent::{Agent, Endpoint, Refusal, Visit, json_response},
    jsonrpc::{self, Error, INVALID_REQUEST, Id, Message},
};

const ENDPOINT: &str = "/a2a";
const CARD: &str = "/.well-known/agent-card.json";
pub(crate) const PATHS: [&str; 3] = [ENDPOINT, "/a2a/", CARD];

const VERSION: &str = "1.0";

/// How the app presents itself to other agents. Give it to
/// [`ServerBuilder::a2a`](crate::ServerBuilder::a2a).
#[derive(Clone, Debug)]
#[must_use]
pub struct A2a {
    name: String,
    description: String,
    public_url: Option<String>,
    api_key_header: Option<String>,
}

impl A2a {
    /// The name and description on the agent card, which anyone can read.
    pub fn new(name: impl Into<String>, description: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            public_url: None,
            api_key_header: None,
        }
    }

    /// Sets the URL at which others reach `/a2a`. By default the card builds it from the request's
    /// `Host` and `X-Forwarded-Proto`.
    pub fn public_url(mut self, url: impl Into<String>) -> Self {
        self.public_url = Some(url.into());
        self
    }

    /// Declares on the card that callers send an API key in this header, not a bearer token.
    pub fn api_key_header(mut self, name: impl Into<String>) -> Self {
        self.api_key_header = Some(name.into());
        self
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let is_url = |url: &&String| url.parse::<Uri>().is_ok_and(|uri| uri.scheme().is_some());
        if let Some(url) = self.public_url.as_ref().filter(|url| !is_url(url)) {
            return Err(format!(
                "{url:?} is not an absolute URL; write it as \"https://api.example.com/a2a\""
            ));
        }
        match self.api_key_header.as_ref().filter(|name| HeaderName::try_from(*name).is_err()) {
            Some(name) => Err(format!("{name:?} is not a header name")),
            None => Ok(()),
        }
    }

    pub(crate) fn endpoints(self, agent: &Arc<Agent>, version: &str) -> [(String, Endpoint); 3] {
        let front = Arc::new(FrontEnd {
            settings: self,
            version: version.to_owned(),
            agent: Arc::clone(agent),
        });
        PATHS.map(|path| match path {
            CARD => (path.to_owned(), Endpoint::new(&front, card::serve)),
            _ => (path.to_owned(), Endpoint::new(&front, serve)),
        })
    }
}

struct FrontEnd {
    settings: A2a,
    /// The app's own version.
    version: String,
    agent: Arc<Agent>,
}

async fn serve(front: Arc<FrontEnd>, mut visit: Visit, body: Body) -> Result<Response, Infallible> {
    Ok(front.respond(&mut visit, body).await.unwrap_or_else(refuse))
}

fn refuse(refusal: Refusal) -> Response {
    refusal.into_response_to(Id::UNKNOWN.or_null())
}

impl FrontEnd {
    async fn respond(&self, visit: &mut Visit, body: Body) -> Result<Response, Refusal> {
        self.agent.admit(visit).await?;
        if visit.request.method != Method::POST {
            let refusal = Refusal::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "This is an A2A endpoint: POST a JSON-RPC message to it.",
            );
            return Ok(([(ALLOW, "POST")], refuse(refusal)).into_response());
        }
        let bytes = self.agent.read_json(&visit.request.headers, body).await?;
        let answer = self.answer(&bytes, visit).await;
        Ok(answer.unwrap_or_else(|(id, error)| {
            json_response(StatusCode::OK, error.to_message(id.or_null()))
        }))
    }

    async fn answer<'a>(
        &self,
        bytes: &'a [u8],
        visit: &Visit,
    ) -> Result<Response, (Id<'a>, Error)> {
        let text = jsonrpc::text_of(bytes, self.agent.limits.max_nesting())
            .map_err(|error| (Id::UNKNOWN, error))?;
        let Message::Request { id, method, params } = jsonrpc::parse::<Params<'a>>(text)? else {
            return Err((
                Id::UNKNOWN,
                Error::new(INVALID_REQUEST, "Every A2A message is a request with an `id`."),
            ));
        };
        let error = match &*method {
            _ if !speaks_our_version(&visit.request) => VERSION_NOT_SUPPORTED
                .with("This agent speaks A2A 1.0 only; send the header A2A-Version: 1.0."),
            "SendMessage" => {
                return self.send_message(id, &params, visit).await.map_err(|error| (id, error));
            }
            "GetExtendedAgentCard" => {
                let mut message = jsonrpc::begin_result(id);
                push_json(&mut message, &self.card(visit));
                message.push(b'}');
                return Ok(json_response(StatusCode::OK, message));
            }
            "GetTask" | "CancelTask" => {
                TASK_NOT_FOUND.with("This agent answers at once and keeps no tasks.")
            }
            "ListTasks" | "SubscribeToTask" | "SendStreamingMessage" => {
                UNSUPPORTED_OPERATION.with("This agent has no tasks or streaming; use SendMessage.")
            }
            "CreateTaskPushNotificationConfig"
            | "GetTaskPushNotificationConfig"
            | "ListTaskPushNotificationConfigs"
            | "DeleteTaskPushNotificationConfig" => {
                PUSH_NOT_SUPPORTED.with("This agent sends no push notifications.")
            }
            method => Error::method_not_found(method),
        };
        Err((id, error))
    }
}

/// A request that names no version speaks 0.3. A patch number does not count.
fn speaks_our_version(request: &Parts) -> bool {
    let in_header = request.headers.get("a2a-version").and_then(|version| version.to_str().ok());
    let in_query =
        || request.uri.query()?.split('&').find_map(|pair| pair.strip_prefix("A2A-Version="));
    let patch =
        in_header.or_else(in_query).and_then(|version| version.trim().strip_prefix(VERSION));
    patch.is_some_and(|patch| patch.is_empty() || patch.starts_with('.'))
}
