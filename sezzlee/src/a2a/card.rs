//! The agent card, which shows each caller the skills that they may use.

use std::{convert::Infallible, sync::Arc};

use axum::{
    body::Body,
    http::{
        Method, StatusCode,
        header::{ALLOW, CACHE_CONTROL, HOST},
        request::Parts,
        uri::Authority,
    },
    response::{IntoResponse, Response},
};
use serde_json::{Map, Value, json};
use sezzlee_runtime::Tool;

use super::{ENDPOINT, FrontEnd, VERSION};
use crate::agent::{Visit, json_response};

/// A skill has no field for a schema, so the schemas stand in an extension of the card.
const INPUT_SCHEMAS: &str = "urn:sezzlee:a2a:input-schemas:v1";

pub(super) async fn serve(
    front: Arc<FrontEnd>,
    mut visit: Visit,
    _: Body,
) -> Result<Response, Infallible> {
    if !matches!(visit.request.method, Method::GET | Method::HEAD) {
        return Ok((StatusCode::METHOD_NOT_ALLOWED, [(ALLOW, "GET, HEAD")]).into_response());
    }
    if let Err(refusal) = front.agent.identify(&mut visit).await {
        return Ok(super::refuse(refusal));
    }
    let card = json_response(StatusCode::OK, front.card(&visit).to_string());
    // It differs by caller, and changes with a reload.
    Ok(([(CACHE_CONTROL, "private, max-age=0")], card).into_response())
}

impl FrontEnd {
    pub(super) fn skills(&self, visit: &Visit) -> Vec<Arc<Tool>> {
        let access = &self.agent.access;
        let is_offered = |tool: &&Arc<Tool>| {
            tool.is_skill() && access.lets_in(visit) && access.shows(tool, visit)
        };
        self.agent.catalog.snapshot().tools().iter().filter(is_offered).cloned().collect()
    }

    pub(super) fn card(&self, visit: &Visit) -> Value {
        let skills = self.skills(visit);
        let schemas = skills.iter().filter_map(|tool| {
            Some((tool.name().to_owned(), serde_json::from_str(tool.input_schema().get()).ok()?))
        });
        let url = self.settings.public_url.clone().unwrap_or_else(|| own_url(&visit.request));
        let mut card = json!({
            "name": self.settings.name,
            "description": self.settings.description,
            "version": self.version,
            "supportedInterfaces": [{ "url": url, "protocolBinding": "JSONRPC", "protocolVersion": VERSION }],
            "capabilities": {
                "streaming": false,
                "pushNotifications": false,
                "extendedAgentCard": true,
                "extensions": [{
                    "uri": INPUT_SCHEMAS,
                    "description": "Each skill's input as JSON Schema, by skill id. Name the skill in params.metadata.skill, and send the input as a data part.",
                    "params": schemas.collect::<Map<String, Value>>(),
                }],
            },
            "defaultInputModes": ["application/json"],
            "defaultOutputModes": ["application/json", "text/plain"],
            "skills": skills.iter().map(|tool| skill(tool)).collect::<Value>(),
        });

        let access = &self.agent.access;
        if access.authenticate.is_some() {
            let (name, scheme) = match &self.settings.api_key_header {
                Some(header) => (
                    "apiKey",
                    json!({ "apiKeySecurityScheme": { "location": "header", "name": header } }),
                ),
                None => ("bearer", json!({ "httpAuthSecurityScheme": { "scheme": "Bearer" } })),
            };
            card["securitySchemes"] = json!({ name: scheme });
            let without = access.allows_anonymous.then(|| json!({ "schemes": {} }));
            card["securityRequirements"] = [json!({ "schemes": { name: { "list": [] } } })]
                .into_iter()
                .chain(without)
                .collect();
        }
        card
    }
}

fn skill(tool: &Tool) -> Value {
    // The specification wants at least one.
    let tags = if tool.tags().is_empty() { json!([tool.name()]) } else { json!(tool.tags()) };
    json!({ "id": tool.name(), "name": tool.title().unwrap_or(tool.name()), "description": tool.description(), "tags": tags })
}

fn own_url(request: &Parts) -> String {
    let in_header =
        request.headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let host =
        in_header.as_ref().or(request.uri.authority()).map_or("localhost", Authority::as_str);
    let is_forwarded_https = request
        .headers
        .get("x-forwarded-proto")
        .is_some_and(|scheme| scheme.as_bytes().starts_with(b"https"));
    let scheme =
        if is_forwarded_https { "https" } else { request.uri.scheme_str().unwrap_or("http") };
    format!("{scheme}://{host}{ENDPOINT}")
}
