//! The parameters of each method, as they are written.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, de::IgnoredAny};
use serde_json::value::RawValue;
use sezzlee_runtime::{ToolKind, support::Written};

use super::capabilities::ClientCapabilities;
use crate::jsonrpc::read::{self, AsObject, Text};

/// The methods that are served.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MethodName {
    /// Runs a handler.
    Call(ToolKind),
    List(ListKind),
    Complete,
    Subscribe,
    Unsubscribe,
    Task(TaskMethod),
    Listen,
    Initialize,
    Discover,
    Ping,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ListKind {
    Tools,
    Resources,
    ResourceTemplates,
    Prompts,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TaskMethod {
    Get,
    Update,
    Cancel,
}

pub(crate) const CALL_TOOL: &str = "tools/call";
pub(crate) const READ_RESOURCE: &str = "resources/read";
pub(crate) const GET_PROMPT: &str = "prompts/get";

impl MethodName {
    pub(super) fn of(method: &str) -> Option<Self> {
        Some(match method {
            CALL_TOOL => Self::Call(ToolKind::Tool),
            READ_RESOURCE => Self::Call(ToolKind::Resource),
            GET_PROMPT => Self::Call(ToolKind::Prompt),
            "tools/list" => Self::List(ListKind::Tools),
            "resources/list" => Self::List(ListKind::Resources),
            "resources/templates/list" => Self::List(ListKind::ResourceTemplates),
            "prompts/list" => Self::List(ListKind::Prompts),
            "completion/complete" => Self::Complete,
            "resources/subscribe" => Self::Subscribe,
            "resources/unsubscribe" => Self::Unsubscribe,
            "tasks/get" => Self::Task(TaskMethod::Get),
            "tasks/update" => Self::Task(TaskMethod::Update),
            "tasks/cancel" => Self::Task(TaskMethod::Cancel),
            "subscriptions/listen" => Self::Listen,
            "initialize" => Self::Initialize,
            "server/discover" => Self::Discover,
            "ping" => Self::Ping,
            _ => return None,
        })
    }
}

/// All but those of a call are boxed, so that a call need not have room for them.
#[expect(clippy::large_enum_variant, reason = "a call is the usual message")]
pub(super) enum McpParams<'a> {
    Call(CallParams<'a>),
    List(Box<Cursor<'a>>),
    Complete(Box<CompleteParams<'a>>),
    Task(Box<TaskParams<'a>>),
    Initialize(Box<Initialize<'a>>),
    Listen(Box<Listen<'a>>),
    Cancelled(Cancelled<'a>),
    Initialized,
    /// Those of a method that has none of its own, or that is not served.
    Other(Box<OnlyMeta<'a>>),
}

impl<'a> read::MethodParams<'a> for McpParams<'a> {
    const USUAL_METHOD: &'static str = CALL_TOOL;

    fn read<D: Deserializer<'a>>(method: &str, params: D) -> Result<Self, D::Error> {
        Ok(match (MethodName::of(method), method) {
            (Some(MethodName::Call(_) | MethodName::Subscribe | MethodName::Unsubscribe), _) => {
                Self::Call(AsObject::deserialize(params)?.0)
            }
            (Some(MethodName::List(_)), _) => Self::List(AsObject::deserialize(params)?.0),
            (Some(MethodName::Complete), _) => Self::Complete(AsObject::deserialize(params)?.0),
            (Some(MethodName::Task(_)), _) => Self::Task(AsObject::deserialize(params)?.0),
            (Some(MethodName::Initialize), _) => Self::Initialize(AsObject::deserialize(params)?.0),
            (Some(MethodName::Listen), _) => Self::Listen(AsObject::deserialize(params)?.0),
            (_, "notifications/cancelled") => Self::Cancelled(AsObject::deserialize(params)?.0),
            (_, "notifications/initialized") => {
                IgnoredAny::deserialize(params)?;
                Self::Initialized
            }
            _ => Self::Other(AsObject::deserialize(params)?.0),
        })
    }
}

impl<'a> McpParams<'a> {
    pub(super) fn meta(&self) -> Option<&Meta<'a>> {
        let meta = match self {
            Self::Call(params) => &params.meta,
            Self::List(params) => &params.meta,
            Self::Complete(params) => &params.meta,
            Self::Task(params) => &params.meta,
            Self::Initialize(params) => &params.meta,
            Self::Listen(params) => &params.meta,
            Self::Other(params) => &params.meta,
            Self::Cancelled(_) | Self::Initialized => &None,
        };
        meta.as_ref().map(|AsObject(meta)| meta)
    }

    pub(super) fn revision(&self) -> Option<&str> {
        self.meta()?.revision.as_deref()
    }

    pub(super) fn capabilities(&self) -> Option<&ClientCapabilities<'a>> {
        self.meta()?.capabilities.as_ref().map(|AsObject(capabilities)| capabilities)
    }

    /// What the method acts on, and so what the `Mcp-Name` header must say.
    pub(super) fn subject(&self, method: Option<MethodName>) -> Option<&str> {
        match (self, method?) {
            (Self::Call(call), MethodName::Call(ToolKind::Resource)) => call.uri.as_deref(),
            (Self::Call(call), MethodName::Call(_)) => call.name.as_deref(),
            (Self::Task(task), _) => task.task_id.as_deref(),
            _ => None,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
pub(super) struct Meta<'a> {
    #[serde(rename = "io.modelcontextprotocol/protocolVersion")]
    revision: Option<Text<'a>>,
    #[serde(rename = "io.modelcontextprotocol/clientCapabilities")]
    pub(super) capabilities: Option<AsObject<ClientCapabilities<'a>>>,
    pub(super) progress_token: Option<Written<'a>>,
    pub(super) traceparent: Option<Text<'a>>,
    pub(super) tracestate: Option<Text<'a>>,
    pub(super) baggage: Option<Text<'a>>,
}

/// Of `tools/call`, `prompts/get`, and each method that names one resource.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
pub(super) struct CallParams<'a> {
    pub(super) name: Option<Text<'a>>,
    pub(super) uri: Option<Text<'a>>,
    pub(super) arguments: Option<Written<'a>>,
    pub(super) input_responses: Option<&'a RawValue>,
    pub(super) request_state: Option<Text<'a>>,
    #[serde(rename = "_meta")]
    pub(super) meta: Option<AsObject<Meta<'a>>>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
pub(super) struct Cursor<'a> {
    pub(super) cursor: Option<Text<'a>>,
    #[serde(rename = "_meta")]
    meta: Option<AsObject<Meta<'a>>>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
pub(super) struct CompleteParams<'a> {
    #[serde(rename = "ref")]
    pub(super) reference: AsObject<Reference>,
    pub(super) argument: AsObject<TypedArgument>,
    pub(super) context: Option<AsObject<CompletionContext>>,
    #[serde(rename = "_meta")]
    meta: Option<AsObject<Meta<'a>>>,
}

#[derive(Deserialize)]
pub(super) struct Reference {
    #[serde(rename = "type")]
    pub(super) kind: String,
    pub(super) name: Option<String>,
    pub(super) uri: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct TypedArgument {
    pub(super) name: String,
    #[serde(default)]
    pub(super) value: String,
}

#[derive(Deserialize)]
pub(super) struct CompletionContext {
    pub(super) arguments: Option<BTreeMap<String, String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
pub(super) struct TaskParams<'a> {
    pub(super) task_id: Option<Text<'a>>,
    pub(super) input_responses: Option<&'a RawValue>,
    #[serde(rename = "_meta")]
    meta: Option<AsObject<Meta<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
pub(super) struct Initialize<'a> {
    client_info: Option<&'a RawValue>,
    capabilities: Option<&'a RawValue>,
    pub(super) protocol_version: Option<Text<'a>>,
    #[serde(rename = "_meta")]
    meta: Option<AsObject<Meta<'a>>>,
}

/// A client that does not say these properly is still served.
impl Initialize<'_> {
    pub(super) fn client_name(&self) -> Option<&str> {
        #[derive(Deserialize)]
        struct ClientInfo<'a> {
            name: &'a str,
        }
        Some(serde_json::from_str::<ClientInfo<'_>>(self.client_info?.get()).ok()?.name)
    }

    pub(super) fn capabilities(&self) -> ClientCapabilities<'_> {
        self.capabilities.and_then(|all| serde_json::from_str(all.get()).ok()).unwrap_or_default()
    }
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
pub(super) struct Listen<'a> {
    pub(super) notifications: Option<AsObject<WantedNotices>>,
    #[serde(rename = "_meta")]
    meta: Option<AsObject<Meta<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WantedNotices {
    pub(crate) tools_list_changed: Option<bool>,
    pub(crate) resources_list_changed: Option<bool>,
    pub(crate) prompts_list_changed: Option<bool>,
    pub(crate) resource_subscriptions: Option<Vec<String>>,
    pub(crate) task_ids: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
pub(super) struct Cancelled<'a> {
    pub(super) request_id: Option<Written<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(bound = "'de: 'a")]
pub(super) struct OnlyMeta<'a> {
    #[serde(rename = "_meta")]
    meta: Option<AsObject<Meta<'a>>>,
}
