//! The Agent2Agent protocol 1.0 over JSON-RPC: each skill is a tool, answered with one message.

mod card;
mod errors;
mod params;
mod security;
mod send;
mod settings;

use std::{convert::Infallible, sync::Arc};

use axum::{
    body::Body,
    http::{
        Method, StatusCode,
        header::{ALLOW, CACHE_CONTROL},
        request::Parts,
    },
    response::{IntoResponse, Response},
};
use serde::Serialize;

pub use self::settings::A2a;
use self::{
    errors::{TASK_NOT_FOUND, UNSUPPORTED_OPERATION, VERSION_NOT_SUPPORTED},
    params::{A2aParams, ListTasks},
};
use crate::{
    access::{Requester, challenge::Scheme, header, oauth::ProtectedResource},
    front::{
        Toolbox,
        http::{Refusal, json_response, json_response_in},
        leased,
        service::PathService,
    },
    jsonrpc::{
        self, Error, Id, UnknownId,
        read::{self, Message, Sent},
    },
};

const ENDPOINT: &str = "/a2a";
const CARD: &str = "/.well-known/agent-card.json";
pub(crate) const PATHS: [&str; 3] = [ENDPOINT, "/a2a/", CARD];

const VERSION: &str = "1.0";

impl A2a {
    pub(crate) fn services(
        self,
        toolbox: &Arc<Toolbox>,
        resource: Option<ProtectedResource>,
        app_version: &str,
    ) -> [(String, PathService); 3] {
        let api_key_header =
            self.api_key_header.as_deref().and_then(|name| header::name(name).ok());
        let agent = Arc::new(Agent {
            scheme: Scheme { api_key_header, resource, refuses_bad_credentials: true },
            settings: self,
            app_version: app_version.to_owned(),
            toolbox: Arc::clone(toolbox),
        });
        PATHS.map(|path| match path {
            CARD => (path.to_owned(), PathService::new(&agent, card::serve)),
            _ => (path.to_owned(), PathService::new(&agent, serve)),
        })
    }
}

/// The app, as the agent that A2A takes it for.
struct Agent {
    settings: A2a,
    scheme: Scheme,
    app_version: String,
    toolbox: Arc<Toolbox>,
}

async fn serve(
    agent: Arc<Agent>,
    mut requester: Requester,
    mut body: Body,
) -> Result<Response, Infallible> {
    Ok(agent.respond(&mut requester, &mut body).await.unwrap_or_else(refuse))
}

fn refuse(refusal: Refusal) -> Response {
    refusal.into_response(None, UnknownId::Null)
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct NoTasks {
    tasks: [(); 0],
    next_page_token: &'static str,
    page_size: u8,
    total_size: u8,
}

impl Agent {
    async fn respond(
        &self,
        requester: &mut Requester,
        body: &mut Body,
    ) -> Result<Response, Refusal> {
        self.toolbox.admit(requester, &self.scheme).await?;
        if requester.head.method != Method::POST {
            let reason = "This is an A2A endpoint: POST a JSON-RPC message to it.";
            let refusal = Refusal::new(StatusCode::METHOD_NOT_ALLOWED, reason);
            return Ok(([(ALLOW, "POST")], refuse(refusal)).into_response());
        }
        let (bytes, _room) = self.toolbox.read_json(requester, body).await?;
        let (id, error) = match read::read(&bytes, self.toolbox.invoker.max_nesting(), 0) {
            Sent::One(Message::Request { id, method, params }) => {
                match self.answer(&id, &method, params, requester).await {
                    Ok(response) => return Ok(response),
                    Err(error) => (Some(id), error),
                }
            }
            Sent::One(Message::Invalid { id, error }) => (id, error),
            _ => (None, Error::invalid_request("Every A2A message is one request with an `id`.")),
        };
        Ok(self.json(error.to_response_or(id.as_ref(), UnknownId::Null), requester))
    }

    async fn answer(
        &self,
        id: &Id<'_>,
        method: &str,
        params: Result<A2aParams<'_>, Error>,
        requester: &mut Requester,
    ) -> Result<Response, Error> {
        if !speaks_our_version(&requester.head) {
            return Err(VERSION_NOT_SUPPORTED
                .with("This agent speaks A2A 1.0 only; send the header A2A-Version: 1.0."));
        }
        match (params?, method) {
            (A2aParams::SendMessage(params), _) => self.send_message(id, params, requester).await,
            (A2aParams::ListTasks(params), _) => {
                Ok(self.json(jsonrpc::response(id, no_tasks(&params)?), requester))
            }
            (A2aParams::Unread, "GetExtendedAgentCard") => self.extended_card(id, requester),
            (A2aParams::Unread, "GetTask" | "CancelTask") => {
                Err(TASK_NOT_FOUND.with("This agent answers at once and keeps no tasks."))
            }
            (A2aParams::Unread, "SubscribeToTask" | "SendStreamingMessage") => {
                Err(UNSUPPORTED_OPERATION.with("This agent does not stream; use SendMessage."))
            }
            (
                A2aParams::Unread,
                "CreateTaskPushNotificationConfig"
                | "GetTaskPushNotificationConfig"
                | "ListTaskPushNotificationConfigs"
                | "DeleteTaskPushNotificationConfig",
            ) => Err(errors::no_push_notifications()),
            (A2aParams::Unread, _) => Err(Error::method_not_found(method)),
        }
    }

    fn extended_card(&self, id: &Id<'_>, requester: &Requester) -> Result<Response, Error> {
        if self.toolbox.access.authenticate.is_none() {
            return Err(UNSUPPORTED_OPERATION.with(
                "This agent authenticates nobody, so its public card is all that there is.",
            ));
        }
        let card = match requester.caller {
            Some(_) => self
                .within_room(self.card(requester, |card| jsonrpc::response(id, card)), requester),
            None => Err(Refusal::unauthenticated(&self.scheme, &requester.head)),
        };
        Ok(match card {
            Ok(card) => ([(CACHE_CONTROL, card::CACHING)], card).into_response(),
            Err(refusal) => refusal.into_response(Some(id), UnknownId::Null),
        })
    }

    /// A response that counts among the bytes in flight, and is sent even if room is short.
    fn json(&self, message: Vec<u8>, requester: &mut Requester) -> Response {
        let lease = self.toolbox.bytes().take_anyway(requester.party, message.len());
        let spent = std::mem::take(&mut requester.head.headers);
        json_response_in(spent, StatusCode::OK, leased(message, lease))
    }

    fn within_room(&self, message: Vec<u8>, requester: &Requester) -> Result<Response, Refusal> {
        let lease = self.toolbox.bytes().take(requester.party, message.len());
        Ok(json_response(StatusCode::OK, leased(message, lease.ok_or_else(Refusal::no_room)?)))
    }
}

fn no_tasks(params: &ListTasks<'_>) -> Result<NoTasks, Error> {
    if params.page_token.as_deref().is_some_and(|token| !token.is_empty()) {
        return Err(Error::invalid_params("Invalid `pageToken`: the list has one page."));
    }
    match u8::try_from(params.page_size.unwrap_or(50)) {
        Ok(page_size @ 1..=100) => {
            Ok(NoTasks { tasks: [], next_page_token: "", page_size, total_size: 0 })
        }
        _ => Err(Error::invalid_params("`pageSize` is 1 to 100.")),
    }
}

/// A request that names no version is one of 0.3, and so is refused. A patch number is ignored.
fn speaks_our_version(request: &Parts) -> bool {
    let in_header = request.headers.get("a2a-version").and_then(|version| version.to_str().ok());
    let in_query =
        || request.uri.query()?.split('&').find_map(|pair| pair.strip_prefix("A2A-Version="));
    let patch =
        in_header.or_else(in_query).and_then(|version| version.trim().strip_prefix(VERSION));
    patch.is_some_and(|patch| patch.is_empty() || patch.starts_with('.'))
}
