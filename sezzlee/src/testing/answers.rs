//! Standing in for the person whom a call asks.

use std::{fmt, sync::Arc};

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{Client, Error, Speech};

/// What a user is asked.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Question {
    /// The words that they read.
    pub message: String,
    /// The JSON Schema of its form, if it has one.
    pub form: Option<Value>,
    /// The page that they are to open, if it has one.
    pub url: Option<String>,
}

/// What a user does with a [`Question`].
#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// They approve the call, or agree to open the page.
    Approve,
    /// They send the form with these fields.
    Accept(Value),
    /// They say no.
    Decline,
    /// They close it without choosing.
    Dismiss,
}

#[derive(Clone)]
pub(super) struct Answerer(Arc<dyn Fn(&Question) -> Answer + Send + Sync>);

impl Client {
    /// Lets the server ask this client's user, whose answers `answer` gives. Without it, the client
    /// is one that cannot ask.
    ///
    /// ```standalone_crate
    /// use serde_json::json;
    /// use sezzlee::{ErrorCode, Router, Server, routing::post, testing::{Answer, Client}};
    ///
    /// /// Empties the bin for good.
    /// #[sezzlee::tool(destructive, confirm)]
    /// async fn empty_bin() {}
    ///
    /// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
    /// let api = Router::new().route("/bin/empty", post(empty_bin));
    /// let server = Server::builder(api).allow_anonymous().build().await?;
    ///
    /// let wary = Client::new(&server).answering(|_| Answer::Decline);
    /// let result = wary.call("empty_bin", json!({})).await?;
    /// assert_eq!(result.error_code(), Some(ErrorCode::Declined));
    /// # Ok(()) }
    /// ```
    pub fn answering(
        mut self,
        answer: impl Fn(&Question) -> Answer + Send + Sync + 'static,
    ) -> Self {
        self.answerer = Some(Answerer(Arc::new(answer)));
        self
    }

    /// Sends a request that runs a handler, and again with the answers to each round of questions.
    pub(super) async fn run(
        &self,
        method: &str,
        params: impl Serialize,
        subject: &str,
        follows_tasks: bool,
    ) -> Result<Value, Error> {
        #[derive(Serialize)]
        struct Retry<'a, P> {
            #[serde(flatten)]
            params: &'a P,
            #[serde(flatten)]
            round: Value,
        }

        if self.answerer.is_none() && !follows_tasks {
            return self.request(method, params, Speech::Handshake).await;
        }
        let (speech, mut round) = (Speech::Stateless { subject, follows_tasks }, json!({}));
        loop {
            let result = self.request(method, Retry { params: &params, round }, speech).await?;
            if result["resultType"] != "input_required" {
                return Ok(result);
            }
            let responses = self.responses(&result["inputRequests"]);
            round = json!({ "inputResponses": responses, "requestState": result["requestState"] });
        }
    }

    pub(super) fn responses(&self, requests: &Value) -> Map<String, Value> {
        let respond = |(key, request): (&String, &Value)| {
            let params = &request["params"];
            let question = Question {
                message: params["message"].as_str().unwrap_or_default().to_owned(),
                form: params.get("requestedSchema").cloned(),
                url: params["url"].as_str().map(str::to_owned),
            };
            let response = match self.answerer.as_ref().map(|answerer| answerer.0(&question)) {
                Some(Answer::Approve) => json!({ "action": "accept" }),
                Some(Answer::Accept(content)) => json!({ "action": "accept", "content": content }),
                Some(Answer::Decline) => json!({ "action": "decline" }),
                Some(Answer::Dismiss) | None => json!({ "action": "cancel" }),
            };
            (key.clone(), response)
        };
        requests.as_object().into_iter().flatten().map(respond).collect()
    }
}

impl fmt::Debug for Answerer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}
