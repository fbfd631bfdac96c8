//! What a client of the handshake revisions said at `initialize`.
//!
//! It is written into the session id, which the client sends back. So it reaches every replica, takes
//! no room in the store and never expires. A client that edits it only misleads us about itself.

use axum::http::{HeaderName, HeaderValue, request::Parts};
use sezzlee_runtime::{questions::Abilities, store::Key};

pub(crate) const SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");

const GEMINI_CLI: &str = "gemini-cli-mcp-client";

const FORMS: &str = "form";
const URLS: &str = "url";
const LABELLED: &str = "labelled";

#[derive(Clone, Copy, Default)]
pub(crate) struct Session {
    /// `None` for a client that sends no session id.
    pub(crate) key: Option<Key>,
    pub(crate) abilities: Abilities,
    /// Gemini CLI takes any text that is JSON for structured content, even that of an error, and
    /// holds it to the tool's output schema. Its model then gets the validator's complaint in place
    /// of the error and its handle. A word before the JSON prevents that.
    labels_errors: bool,
}

impl Session {
    pub(crate) fn new(client_name: Option<&str>, abilities: Abilities) -> Self {
        Self { key: Some(Key::random()), abilities, labels_errors: client_name == Some(GEMINI_CLI) }
    }

    pub(crate) fn of_request(head: &Parts) -> Self {
        let Some(id) = head.headers.get(SESSION_ID).and_then(|id| id.to_str().ok()) else {
            return Self::default();
        };
        let mut words = id.split('.');
        let mut session = Self { key: words.next().and_then(Key::parse), ..Self::default() };
        for word in words {
            session.abilities.forms |= word == FORMS;
            session.abilities.urls |= word == URLS;
            session.labels_errors |= word == LABELLED;
        }
        session
    }

    pub(crate) fn id(self) -> Option<HeaderValue> {
        let Abilities { forms, urls } = self.abilities;
        let mut id = self.key?.to_string();
        for (word, applies) in [(FORMS, forms), (URLS, urls), (LABELLED, self.labels_errors)] {
            if applies {
                id.extend([".", word]);
            }
        }
        id.try_into().ok()
    }

    /// The text of a failed call.
    pub(crate) fn error_text(self, json: String) -> String {
        if self.labels_errors { format!("Error: {json}") } else { json }
    }
}
