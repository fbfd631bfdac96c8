//! `WWW-Authenticate`: how a client that was refused learns what to send.

use axum::http::{HeaderName, HeaderValue, StatusCode, header::AUTHORIZATION, request::Parts};
use sezzlee_runtime::errors::Failure;

use super::oauth::ProtectedResource;

/// How the callers of one endpoint authenticate.
#[derive(Default)]
pub(crate) struct Scheme {
    /// The header of an API key; `None` for bearer tokens.
    pub(crate) api_key_header: Option<HeaderName>,
    /// The endpoint as OAuth knows it.
    pub(crate) resource: Option<ProtectedResource>,
    /// Whether a credential that `authenticate` rejects gets 401 even where anyone may enter.
    pub(crate) refuses_bad_credentials: bool,
}

/// A 401 or 403 for one call, from the app's router or for the tool's scopes.
pub(crate) struct Denial {
    pub(crate) status: StatusCode,
    bearer_challenge: Option<String>,
}

impl Denial {
    pub(crate) fn of(failure: &Failure) -> Option<Self> {
        let status = StatusCode::from_u16(failure.status?).ok()?;
        if !matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
            return None;
        }
        let challenges = failure.challenge.as_ref();
        let text = challenges.map(|header| String::from_utf8_lossy(header.as_bytes()));
        Some(Self { status, bearer_challenge: text.and_then(|text| bearer_among(&text)) })
    }
}

impl Scheme {
    pub(crate) fn has_credentials(&self, head: &Parts) -> bool {
        head.headers.contains_key(self.api_key_header.as_ref().unwrap_or(&AUTHORIZATION))
    }

    /// Whether a token with this audience is meant for the URL that was asked.
    #[cfg(feature = "oauth")]
    pub(super) fn has_audience(&self, audience: &str, head: &Parts) -> bool {
        self.resource.as_ref().is_some_and(|resource| resource.has_audience(audience, head))
    }

    /// The server's own challenge.
    pub(crate) fn challenge(&self, head: &Parts) -> Option<HeaderValue> {
        if let Some(header) = &self.api_key_header {
            return format!(r#"ApiKey realm="agents", header="{header}""#).parse().ok();
        }
        let mut challenge = String::from(r#"Bearer realm="agents""#);
        if self.has_credentials(head) {
            challenge.push_str(r#", error="invalid_token""#);
        }
        if let Some(resource) = &self.resource {
            let scopes = resource.first_scopes(head).join(" ");
            if !scopes.is_empty() {
                challenge.push_str(&format!(r#", scope="{scopes}""#));
            }
        }
        self.pointing_to_metadata(challenge, head)
    }

    /// The challenge on which a client can act after the router has denied its call, if any.
    pub(crate) fn challenge_after(&self, denial: &Denial, head: &Parts) -> Option<HeaderValue> {
        match &denial.bearer_challenge {
            Some(challenge) if self.api_key_header.is_none() => {
                self.pointing_to_metadata(challenge.clone(), head)
            }
            _ if denial.status == StatusCode::UNAUTHORIZED && self.resource.is_some() => {
                self.challenge(head)
            }
            _ => None,
        }
    }

    fn pointing_to_metadata(&self, mut challenge: String, head: &Parts) -> Option<HeaderValue> {
        let is_pointer = |element: &str| {
            let name = element.split('=').next().and_then(|name| name.split_whitespace().last());
            name.is_some_and(|name| name.eq_ignore_ascii_case("resource_metadata"))
        };
        if let Some(resource) = &self.resource
            && !elements(&challenge).any(is_pointer)
        {
            let separator = if challenge.contains('=') { "," } else { "" };
            let url = resource.metadata_url(head.uri.path());
            challenge.push_str(&format!(r#"{separator} resource_metadata="{url}""#));
        }
        challenge.parse().ok()
    }
}

/// The `Bearer` challenge of a header that may list several (RFC 9110, 11.6.1).
fn bearer_among(challenges: &str) -> Option<String> {
    let is_bearer = |scheme: &str| scheme.eq_ignore_ascii_case("bearer");
    let mut rest =
        elements(challenges).skip_while(|element| !scheme_of(element).is_some_and(is_bearer));
    let mut challenge = rest.next()?.to_owned();
    for parameter in rest.take_while(|element| scheme_of(element).is_none()) {
        challenge.push_str(", ");
        challenge.push_str(parameter);
    }
    Some(challenge)
}

/// The scheme that this element begins; `None` if it is only a further `name=value`.
fn scheme_of(element: &str) -> Option<&str> {
    let (word, rest) = element.split_at(element.find([' ', '\t', '=']).unwrap_or(element.len()));
    (!rest.trim_start().starts_with('=')).then_some(word)
}

/// The parts between the commas that stand outside quotes.
fn elements(header: &str) -> impl Iterator<Item = &str> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let is_separator = move |character| {
        match character {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = is_quoted,
            '"' => is_quoted = !is_quoted,
            ',' => return !is_quoted,
            _ => {}
        }
        false
    };
    header.split(is_separator).map(str::trim).filter(|element| !element.is_empty())
}
