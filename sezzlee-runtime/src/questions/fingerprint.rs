//! What an answer is good for: one tool as it is now, at one endpoint, with the same arguments.

#![expect(
    deprecated,
    reason = "`SipHasher`'s successor has no key, and may differ between replicas"
)]

use std::hash::{Hasher, SipHasher};

use axum::http::request::Parts;
use jsonschema::JsonType;

use crate::{handler::Caller, json::Json, spec::FillOrigin, store::Key, tool::Tool};

/// A hash under a key that no client learns, so that none can search for two calls that share one.
pub(crate) fn fingerprint(
    secret: Key,
    tool: &Tool,
    caller: Option<&Caller>,
    origin: &Parts,
) -> Fingerprint {
    let (first, second) = secret.halves();
    let mut print = Fingerprint(SipHasher::new_with_keys(first, second));
    for part in [
        tool.kind().as_str(),
        &tool.version(),
        tool.method().as_str(),
        tool.route(),
        tool.uri().unwrap_or_default(),
        tool.key().unwrap_or_default(),
        &binding_of(tool, caller, origin),
    ] {
        print.text(part);
    }
    print
}

/// A hash of what the server adds to a call: the endpoint that it came to, and its fills. One caller
/// may hold tokens for two tenants.
pub fn binding_of(tool: &Tool, caller: Option<&Caller>, origin: &Parts) -> String {
    let mut parts = vec![origin.uri.path().trim_end_matches('/').to_owned()];
    for fill in &tool.endpoint.spec.fills {
        parts.push(match &fill.origin {
            FillOrigin::Literal(json) => json.clone(),
            FillOrigin::Claim(name) => caller
                .and_then(|caller| caller.claim(name))
                .map(ToString::to_string)
                .unwrap_or_default(),
        });
    }
    Key::of(&parts.join("\n")).to_string()
}

#[derive(Clone)]
pub(crate) struct Fingerprint(SipHasher);

impl Fingerprint {
    /// White space, escapes and the order of keys make no difference.
    pub(crate) fn with_arguments(mut self, arguments: Json<'_>) -> u64 {
        self.value(arguments);
        self.0.finish()
    }

    fn text(&mut self, text: &str) {
        self.0.write(text.as_bytes());
        // No UTF-8 text holds this byte, so the parts cannot run into each other.
        self.0.write_u8(0xff);
    }

    fn value(&mut self, value: Json<'_>) {
        match (value.kind(), value.as_text()) {
            (_, Some(text)) => {
                self.text("\"");
                self.text(&text);
            }
            (JsonType::Array, _) => {
                self.text("[");
                value.items().for_each(|item| self.value(item));
                self.text("]");
            }
            (JsonType::Object, _) => {
                let mut entries: Vec<_> =
                    value.entries().map(|entry| (entry.name(), entry.value)).collect();
                entries.sort_by(|left, right| left.0.cmp(&right.0));
                self.text("{");
                for (name, value) in entries {
                    self.text(":");
                    self.text(&name);
                    self.value(value);
                }
                self.text("}");
            }
            _ => self.text(value.written()),
        }
    }
}
