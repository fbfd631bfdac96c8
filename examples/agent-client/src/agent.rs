//! A connection to an MCP server, in either generation of the protocol.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rmcp::{
    ClientHandler, ErrorData, RoleClient,
    model::{
        CallToolRequestParams, ClientConfig, ElicitRequestParams, ElicitResult, ElicitationAction,
        ElicitationCapability, ProtocolVersion, ServerNotification, SubscriptionFilter,
    },
    service::{
        ClientLifecycleMode, ClientServiceExt, NotificationContext, RequestContext, RunningService,
        Subscription,
    },
    transport::{
        StreamableHttpClientTransport, streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use serde_json::Value;
use tokio::sync::Notify;

use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    /// Up to 2025-11-25: `initialize`, and a GET stream for notifications.
    Handshake,
    /// From 2026-07-28: each request stands alone, and notifications need a subscription.
    Stateless,
}

pub struct Agent {
    client: RunningService<RoleClient, Host>,
    subscription: Option<Subscription>,
}

/// The result of a tool call.
#[derive(Debug)]
pub struct Answer {
    pub is_error: bool,
    pub text: String,
}

impl Answer {
    /// The text as JSON, or `null`.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_default()
    }
}

impl Agent {
    pub async fn connect(
        url: &str,
        token: Option<&str>,
        generation: Generation,
    ) -> Result<Self, Error> {
        let mut config = StreamableHttpClientTransportConfig::with_uri(url);
        config.auth_header = token.map(str::to_owned);
        let lifecycle = match generation {
            Generation::Handshake => ClientLifecycleMode::Initialize,
            Generation::Stateless => ClientLifecycleMode::Discover {
                preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            },
        };
        let transport = StreamableHttpClientTransport::from_config(config);
        let client = Host::default().serve_with_lifecycle(transport, lifecycle).await?;

        let changes = SubscriptionFilter::builder().tools_list_changed().build();
        let subscription = match generation {
            Generation::Handshake => None,
            Generation::Stateless => Some(client.listen(changes).await?),
        };
        Ok(Self { client, subscription })
    }

    /// The revision of the protocol on which client and server agreed.
    pub fn revision(&self) -> Option<String> {
        self.client.peer_info().map(|server| server.protocol_version.to_string())
    }

    pub async fn listed_tools(&self) -> Result<Vec<String>, Error> {
        Ok(self.client.list_all_tools().await?.into_iter().map(|tool| tool.name.into()).collect())
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Result<Answer, Error> {
        let request = CallToolRequestParams::new(tool.to_owned())
            .with_arguments(serde_json::from_value(arguments)?);
        let result = self.client.call_tool(request).await?;
        let texts = result.content.iter().filter_map(|block| block.as_text());
        Ok(Answer {
            is_error: result.is_error == Some(true),
            text: texts.map(|block| block.text.as_str()).collect(),
        })
    }

    /// Sets what the user says from now on when asked for approval. At first they decline.
    pub fn user_approves(&self, approves: bool) {
        self.client.service().user().approves = approves;
    }

    /// What the user has been asked since this was last called.
    pub fn take_questions(&self) -> Vec<String> {
        std::mem::take(&mut self.client.service().user().questions)
    }

    /// The names that `search_tools` finds, best first.
    pub async fn search(&self, query: &str) -> Result<Vec<String>, Error> {
        let answer = self.call("search_tools", serde_json::json!({ "query": query })).await?;
        let page = answer.json();
        let cards = page["results"].as_array().ok_or(answer.text)?;
        Ok(cards.iter().filter_map(|card| card["name"].as_str()).map(str::to_owned).collect())
    }

    /// Waits for `notifications/tools/list_changed`.
    pub async fn tools_changed(&mut self) -> Result<(), Error> {
        let Some(subscription) = &mut self.subscription else {
            self.client.service().tools_changed.notified().await;
            return Ok(());
        };
        match subscription.next().await? {
            Some(ServerNotification::ToolListChangedNotification(_)) => Ok(()),
            other => Err(format!("the subscription gave {other:?}").into()),
        }
    }
}

/// What the server can reach of the client.
#[derive(Default)]
struct Host {
    tools_changed: Notify,
    user: Mutex<User>,
}

#[derive(Default)]
struct User {
    approves: bool,
    questions: Vec<String>,
}

impl Host {
    fn user(&self) -> MutexGuard<'_, User> {
        self.user.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ClientHandler for Host {
    fn get_info(&self) -> ClientConfig {
        let mut info = ClientConfig::default();
        info.capabilities.elicitation = Some(ElicitationCapability::new());
        info
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.tools_changed.notify_one();
    }

    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let ElicitRequestParams::FormElicitationParams { message, .. } = request else {
            return Ok(ElicitResult::new(ElicitationAction::Cancel));
        };
        let mut user = self.user();
        user.questions.push(message);
        let action =
            if user.approves { ElicitationAction::Accept } else { ElicitationAction::Decline };
        Ok(ElicitResult::new(action))
    }
}
