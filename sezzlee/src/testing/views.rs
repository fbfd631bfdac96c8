//! Resources, prompts and completion.

use axum::{
    body::BodyDataStream,
    http::{StatusCode, header::CONTENT_TYPE},
};
use futures_util::StreamExt;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Client, Error, Named, Speech, items, result_of};

/// The changes of a resource, from [`Client::subscribe`].
#[derive(Debug)]
pub struct Subscription(BodyDataStream);

impl Client {
    /// The resources that have one URI, and then the templates, as their lists give them.
    ///
    /// # Errors
    ///
    /// If the request is refused.
    pub async fn list_resources(&self) -> Result<Vec<Value>, Error> {
        let fixed = self.request("resources/list", json!({}), Speech::Handshake).await?;
        let templates =
            self.request("resources/templates/list", json!({}), Speech::Handshake).await?;
        Ok([items(fixed, "resources"), items(templates, "resourceTemplates")].concat())
    }

    /// The contents of a resource, each with its `uri`, `mimeType`, and `text` or `blob`.
    ///
    /// # Errors
    ///
    /// If there is no such resource for this caller, or its handler fails.
    pub async fn read_resource(&self, uri: &str) -> Result<Vec<Value>, Error> {
        Ok(items(self.run("resources/read", json!({ "uri": uri }), uri, false).await?, "contents"))
    }

    /// Follows the changes of a resource from now on.
    ///
    /// # Errors
    ///
    /// If the request is refused, or no resource that this caller sees has such a URI.
    pub async fn subscribe(&self, uri: &str) -> Result<Subscription, Error> {
        let params = json!({ "notifications": { "resourceSubscriptions": [uri] } });
        let speech = Speech::Stateless { subject: "", follows_tasks: false };
        let response = self.send("subscriptions/listen", params, speech).await?;
        if response.headers().get(CONTENT_TYPE).is_none_or(|own| own != "text/event-stream") {
            return Err(result_of(response).await.map_or_else(|error| error, Error::unsent));
        }
        let mut subscription = Subscription(response.into_body().into_data_stream());
        let acknowledgement = subscription.message().await.unwrap_or_default();
        if acknowledgement["params"]["notifications"]["resourceSubscriptions"][0] != uri {
            return Err(Error { status: StatusCode::OK, body: acknowledgement.to_string() });
        }
        Ok(subscription)
    }

    /// The prompts, as `prompts/list` gives them.
    ///
    /// # Errors
    ///
    /// If the request is refused.
    pub async fn list_prompts(&self) -> Result<Vec<Value>, Error> {
        Ok(items(self.request("prompts/list", json!({}), Speech::Handshake).await?, "prompts"))
    }

    /// The messages of a prompt, each with its `role` and `content`.
    ///
    /// # Errors
    ///
    /// If there is no such prompt for this caller, the arguments do not fit, or its handler fails.
    pub async fn get_prompt(
        &self,
        name: &str,
        arguments: impl Serialize,
    ) -> Result<Vec<Value>, Error> {
        Ok(items(
            self.run("prompts/get", Named { name, arguments }, name, false).await?,
            "messages",
        ))
    }

    /// The suggestions for an argument of which a user has typed `start`. `subject` is the name of a
    /// prompt, or the URI template of a resource.
    ///
    /// # Errors
    ///
    /// If this caller sees no such prompt or resource, or it has no such argument.
    pub async fn complete(
        &self,
        subject: &str,
        argument: &str,
        start: &str,
    ) -> Result<Vec<String>, Error> {
        let reference = if subject.contains(':') {
            json!({ "type": "ref/resource", "uri": subject })
        } else {
            json!({ "type": "ref/prompt", "name": subject })
        };
        let params = json!({ "ref": reference, "argument": { "name": argument, "value": start } });
        let mut result = self.request("completion/complete", params, Speech::Handshake).await?;
        Ok(serde_json::from_value(result["completion"]["values"].take()).unwrap_or_default())
    }
}

impl Subscription {
    /// Waits for the next change, and gives its URI. `None` means that the server has shut down.
    pub async fn changed(&mut self) -> Option<String> {
        self.message().await?["params"]["uri"].as_str().map(str::to_owned)
    }

    /// In process, each event arrives in one piece.
    async fn message(&mut self) -> Option<Value> {
        loop {
            if let Some(data) = self.0.next().await?.ok()?.strip_prefix(b"data:") {
                return serde_json::from_slice(data).ok();
            }
        }
    }
}
