//! The agent card, which shows each caller the skills that they may use.

use std::{collections::BTreeMap, convert::Infallible, sync::Arc};

use axum::{
    body::Body,
    http::{
        HeaderMap, Method, StatusCode,
        header::{ALLOW, CACHE_CONTROL, ETAG, HOST, IF_NONE_MATCH},
        request::Parts,
        uri::Authority,
    },
    response::{IntoResponse, Response},
};
use serde::Serialize;
use serde_json::value::RawValue;
use sezzlee_runtime::Tool;
use xxhash_rust::xxh3::xxh3_64;

use super::{Agent, ENDPOINT, VERSION, refuse, security::Security};
use crate::{access::Requester, jsonrpc};

/// A card differs by caller, and changes with a reload.
pub(super) const CACHING: &str = "private, max-age=0";

/// A skill has no field for a schema, so the schemas stand in an extension of the card.
const INPUT_SCHEMAS: &str = "urn:sezzlee:a2a:input-schemas:v1";

const JSON: &str = "application/json";
const TEXT: &str = "text/plain";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Card<'a> {
    name: &'a str,
    description: &'a str,
    version: String,
    supported_interfaces: [AgentInterface; 1],
    capabilities: CardCapabilities<'a>,
    default_input_modes: [&'static str; 2],
    default_output_modes: [&'static str; 3],
    skills: Vec<Skill<'a>>,
    #[serde(flatten)]
    security: Security<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AgentInterface {
    url: String,
    protocol_binding: &'static str,
    protocol_version: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CardCapabilities<'a> {
    streaming: bool,
    push_notifications: bool,
    extended_agent_card: bool,
    extensions: [Extension<'a>; 1],
}

#[derive(Serialize)]
struct Extension<'a> {
    uri: &'static str,
    description: &'static str,
    params: BTreeMap<&'a str, &'a RawValue>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Skill<'a> {
    id: &'a str,
    name: &'a str,
    description: &'a str,
    /// The specification wants at least one.
    tags: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_modes: Option<[&'static str; 1]>,
}

pub(super) async fn serve(
    agent: Arc<Agent>,
    mut requester: Requester,
    _: Body,
) -> Result<Response, Infallible> {
    if !matches!(requester.head.method, Method::GET | Method::HEAD) {
        return Ok((StatusCode::METHOD_NOT_ALLOWED, [(ALLOW, "GET, HEAD")]).into_response());
    }
    if let Err(refusal) = agent.toolbox.identify(&mut requester, &agent.scheme).await {
        return Ok(refuse(refusal));
    }
    let card = agent.card(&requester, |card| jsonrpc::to_bytes(card));
    let etag = format!("\"{:016x}\"", xxh3_64(&card));
    let response = if is_cached(&requester.head.headers, &etag) {
        StatusCode::NOT_MODIFIED.into_response()
    } else {
        match agent.within_room(card, &requester) {
            Ok(response) => response,
            Err(refusal) => return Ok(refuse(refusal)),
        }
    };
    Ok(([(CACHE_CONTROL, CACHING), (ETAG, &etag)], response).into_response())
}

fn is_cached(headers: &HeaderMap, etag: &str) -> bool {
    let lists = headers.get_all(IF_NONE_MATCH).iter().filter_map(|list| list.to_str().ok());
    let mut known = lists.flat_map(|list| list.split(',')).map(str::trim);
    known.any(|known| known == "*" || known.trim_start_matches("W/") == etag)
}

impl Agent {
    pub(super) fn skills(&self, requester: &Requester) -> Vec<Arc<Tool>> {
        let access = &self.toolbox.access;
        if !access.lets_in(requester, &self.scheme) {
            return Vec::new();
        }
        let is_offered = |tool: &&Arc<Tool>| tool.is_skill() && access.shows(tool, requester);
        self.toolbox.catalog.snapshot().tools().iter().filter(is_offered).cloned().collect()
    }

    pub(super) fn card(
        &self,
        requester: &Requester,
        write: impl FnOnce(&Card<'_>) -> Vec<u8>,
    ) -> Vec<u8> {
        let tools = self.skills(requester);
        let authenticates = self.toolbox.access.authenticate.is_some();
        let mut skills: Vec<_> = tools.iter().map(|tool| Skill::of(tool)).collect();
        if skills.is_empty() {
            skills.push(Skill::placeholder(authenticates && requester.caller.is_none()));
        }
        let schemas = tools.iter().map(|tool| (tool.name(), tool.input_schema())).collect();
        let mut url = self.settings.public_url.clone().unwrap_or_else(|| own_url(&requester.head));
        // A client calls the URL on the card, so a narrowed card must not lead to the whole agent.
        if let Some(narrowing) = &requester.narrowing {
            url = narrowing.applied_to(url);
        }
        write(&Card {
            name: &self.settings.name,
            description: &self.settings.description,
            version: self.card_version(&skills, &tools),
            supported_interfaces: [AgentInterface {
                url,
                protocol_binding: "JSONRPC",
                protocol_version: VERSION,
            }],
            capabilities: CardCapabilities {
                streaming: false,
                push_notifications: false,
                extended_agent_card: authenticates,
                extensions: [Extension {
                    uri: INPUT_SCHEMAS,
                    description: "Each skill's input as JSON Schema, by skill id. Name the skill in params.metadata.skill, and send the input as a data part.",
                    params: schemas,
                }],
            },
            default_input_modes: [JSON, TEXT],
            // A handler may answer with a file of any type.
            default_output_modes: [JSON, TEXT, "*/*"],
            skills,
            security: Security::of(self, &requester.head),
        })
    }

    /// Clients keep a card until its version changes, so that has the skills' hash as build metadata.
    fn card_version(&self, skills: &[Skill<'_>], tools: &[Arc<Tool>]) -> String {
        let versions: Vec<_> = tools.iter().map(|tool| tool.version()).collect();
        let hash = xxh3_64(&jsonrpc::to_bytes(&(skills, versions)));
        let separator = if self.app_version.contains('+') { '.' } else { '+' };
        format!("{}{separator}{hash:016x}", self.app_version)
    }
}

impl<'a> Skill<'a> {
    fn of(tool: &'a Tool) -> Self {
        let mut tags: Vec<_> = tool.tags().iter().map(String::as_str).collect();
        if tags.is_empty() {
            tags.push(tool.name());
        }
        Self {
            id: tool.name(),
            name: tool.title().unwrap_or(tool.name()),
            description: tool.description(),
            tags,
            output_modes: tool.output_schema().is_some().then_some([JSON]),
        }
    }

    /// A card must list a skill. This one's id is no tool's name, so it cannot be called.
    fn placeholder(may_sign_in: bool) -> Self {
        let description = if may_sign_in {
            "This is only a notice. Authenticate, and ask for the extended card to see the skills."
        } else {
            "This is only a notice. The agent has no skill for you at present."
        };
        Self {
            id: "sezzlee:no-skills",
            name: "No skills",
            description,
            tags: vec!["notice"],
            output_modes: None,
        }
    }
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
