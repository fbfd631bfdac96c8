//! The parameters of each method, as they are written.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, SeqAccess, Visitor},
};
use sezzlee_runtime::support::Written;

use crate::jsonrpc::read::{self, AsObject, Text};

pub(super) const SEND_MESSAGE: &str = "SendMessage";

pub(super) enum A2aParams<'a> {
    SendMessage(SendMessage<'a>),
    ListTasks(ListTasks<'a>),
    /// Those of a method whose answer does not depend on them.
    Unread,
}

impl<'a> read::MethodParams<'a> for A2aParams<'a> {
    const USUAL_METHOD: &'static str = SEND_MESSAGE;

    fn read<D: Deserializer<'a>>(method: &str, params: D) -> Result<Self, D::Error> {
        Ok(match method {
            SEND_MESSAGE => Self::SendMessage(AsObject::deserialize(params)?.0),
            "ListTasks" => Self::ListTasks(AsObject::deserialize(params)?.0),
            _ => {
                IgnoredAny::deserialize(params)?;
                Self::Unread
            }
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
pub(super) struct ListTasks<'a> {
    #[serde(alias = "page_size")]
    pub(super) page_size: Option<i64>,
    #[serde(alias = "page_token")]
    pub(super) page_token: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
pub(super) struct SendMessage<'a> {
    pub(super) message: Option<AsObject<UserMessage<'a>>>,
    pub(super) configuration: Option<AsObject<Configuration>>,
    pub(super) metadata: Option<AsObject<Metadata<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
pub(super) struct UserMessage<'a> {
    #[serde(alias = "context_id")]
    pub(super) context_id: Option<Text<'a>>,
    #[serde(alias = "task_id")]
    pub(super) task_id: Option<Text<'a>>,
    #[serde(default)]
    pub(super) parts: BestPart<'a>,
    pub(super) metadata: Option<AsObject<Metadata<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Configuration {
    #[serde(alias = "task_push_notification_config")]
    pub(super) task_push_notification_config: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
pub(super) struct Metadata<'a> {
    pub(super) skill: Option<Text<'a>>,
}

/// The best that a message's parts hold. The others are not kept, since there may be a million.
#[derive(Default)]
pub(super) enum BestPart<'a> {
    #[default]
    NoParts,
    OnlyFiles,
    Prose,
    /// The first text part that holds a JSON object.
    JsonInText(Text<'a>),
    /// The first data part.
    Data(Written<'a>),
}

impl BestPart<'_> {
    pub(super) fn arguments(&self) -> Option<&str> {
        match self {
            Self::Data(Written(json)) => Some(json),
            Self::JsonInText(text) => Some(without_code_fence(text)),
            Self::NoParts | Self::OnlyFiles | Self::Prose => None,
        }
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for BestPart<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(PartsVisitor)
    }
}

struct PartsVisitor;

impl<'a> Visitor<'a> for PartsVisitor {
    type Value = BestPart<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array of parts")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut parts: A) -> Result<BestPart<'a>, A::Error> {
        #[derive(Deserialize)]
        #[serde(bound = "'de: 'a")]
        struct MessagePart<'a> {
            data: Option<Written<'a>>,
            text: Option<Text<'a>>,
        }

        let mut best = BestPart::NoParts;
        while let Some(AsObject(MessagePart { data, text })) = parts.next_element()? {
            best = match (best, data, text) {
                (best @ BestPart::Data(_), ..) => best,
                (_, Some(data), _) => BestPart::Data(data),
                (best @ BestPart::JsonInText(_), ..) => best,
                (.., Some(text)) if without_code_fence(&text).starts_with('{') => {
                    BestPart::JsonInText(text)
                }
                (BestPart::Prose, ..) | (.., Some(_)) => BestPart::Prose,
                _ => BestPart::OnlyFiles,
            };
        }
        Ok(best)
    }
}

/// Models like to wrap JSON in Markdown.
fn without_code_fence(text: &str) -> &str {
    let fenced = text.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    fenced.map_or(text, |code| code.trim_start_matches("json")).trim()
}
