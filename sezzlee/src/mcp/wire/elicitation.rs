//! A question for the user, and their answer, as each revision writes them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sezzlee_runtime::{
    questions::{Inquiry, Question, UserReply, Wanted},
    store::Key,
    support::excerpt,
};

use super::revision::Revision;
use crate::jsonrpc::{self, Error, Id, read::AsObject};

const ELICIT: &str = "elicitation/create";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ElicitParams<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    mode: Option<&'static str>,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    requested_schema: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    elicitation_id: Option<&'a str>,
}

impl<'a> ElicitParams<'a> {
    fn of(question: &'a Question, revision: Revision) -> Self {
        let (mode, requested_schema, url) = match &question.wants {
            Wanted::Form(schema) => ("form", serde_json::from_str(schema).ok(), None),
            Wanted::Url(url) => ("url", None, Some(url.as_str())),
        };
        let mode = revision.has_elicitation_modes().then_some(mode);
        Self { mode, message: question.text(), requested_schema, url, elicitation_id: None }
    }
}

/// A question within a result.
#[derive(Serialize)]
pub(crate) struct InputRequest<'a> {
    method: &'static str,
    params: ElicitParams<'a>,
}

impl<'a> InputRequest<'a> {
    pub(crate) fn of(question: &'a Question) -> Self {
        Self { method: ELICIT, params: ElicitParams::of(question, Revision::V2026_07_28) }
    }
}

/// Which question an answer is for, written so that any replica can tell.
#[derive(Clone, Copy)]
pub(crate) struct QuestionId {
    pub(crate) inquiry: Key,
    pub(crate) index: usize,
}

impl QuestionId {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (inquiry, index) = text.split_once('-')?;
        Some(Self { inquiry: Key::parse(inquiry)?, index: index.parse().ok()? })
    }

    pub(crate) fn of_response(id: &Id<'_>) -> Option<Self> {
        Self::parse(id.as_json().trim_matches('"'))
    }
}

impl std::fmt::Display for QuestionId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}-{}", self.inquiry, self.index)
    }
}

/// Each question as a request of its own, as the handshake revisions ask.
pub(crate) fn requests(inquiry: &Inquiry, revision: Revision) -> impl Iterator<Item = Vec<u8>> {
    inquiry.questions.iter().enumerate().map(move |(index, question)| {
        let id = QuestionId { inquiry: inquiry.key, index }.to_string();
        let mut params = ElicitParams::of(question, revision);
        params.elicitation_id = params.url.is_some().then_some(&id);
        jsonrpc::request(&id, ELICIT, params)
    })
}

/// Tells the client to close the questions of [`requests`].
pub(crate) fn withdrawals(inquiry: &Inquiry) -> impl Iterator<Item = Vec<u8>> {
    (0..inquiry.questions.len()).map(|index| {
        let id = QuestionId { inquiry: inquiry.key, index }.to_string();
        jsonrpc::notification("notifications/cancelled", BTreeMap::from([("requestId", id)]))
    })
}

/// Gives `None` for anything but an `ElicitResult` of a size that can be kept.
pub(crate) fn reply_of(result: &RawValue) -> Option<UserReply> {
    #[derive(Deserialize)]
    struct ElicitResult<'a> {
        action: Action,
        #[serde(borrow)]
        content: Option<&'a RawValue>,
    }

    #[derive(Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Action {
        Accept,
        Decline,
        Cancel,
    }

    let AsObject(ElicitResult { action, content }) = serde_json::from_str(result.get()).ok()?;
    match action {
        Action::Accept => UserReply::accepted(content.map(RawValue::get)),
        Action::Decline => Some(UserReply::Declined),
        Action::Cancel => Some(UserReply::Dismissed),
    }
}

/// The replies among `inputResponses`. An object that is none may answer what we did not ask.
pub(crate) fn replies_of(responses: &RawValue) -> Result<Vec<(String, UserReply)>, Error> {
    const MAX_BYTES: usize = 1024 * 1024;

    if responses.get().len() > MAX_BYTES {
        return Err(Error::invalid_params(format!(
            "`inputResponses` has at most {MAX_BYTES} bytes."
        )));
    }
    let all: BTreeMap<String, &RawValue> = serde_json::from_str(responses.get())
        .map_err(|_| Error::invalid_params("`inputResponses` is an object."))?;
    let mut replies = Vec::new();
    for (key, response) in all {
        match reply_of(response) {
            Some(reply) => replies.push((key, reply)),
            None if is_of_another_kind(response) => {}
            None => {
                return Err(Error::invalid_params(format!(
                    "`inputResponses.{}` is not an answer: it has an `action` of accept, decline or cancel, and at most 64 KiB of `content`.",
                    excerpt(&key)
                )));
            }
        }
    }
    Ok(replies)
}

fn is_of_another_kind(response: &RawValue) -> bool {
    #[derive(Deserialize)]
    struct OnlyAction {
        action: Option<serde::de::IgnoredAny>,
    }
    matches!(serde_json::from_str(response.get()), Ok(AsObject(OnlyAction { action: None })))
}
