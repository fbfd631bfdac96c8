//! The parameters that say who is calling. A model never chooses one.

use super::api_document::{ApiDocument, entries, text};
use crate::{
    redact::is_same_word,
    spec::{Location, headers::reserved_as},
};

/// Documents often list these as plain parameters, in any case style.
const USUAL_NAMES: [&str; 7] = [
    "api_key",
    "x_api_key",
    "access_token",
    "x_access_token",
    "auth_token",
    "oauth_token",
    "private_token",
];
/// A cookie's name holds one of the first, or has one of the second as a word.
const COOKIE_PARTS: [&str; 5] = ["session", "sessid", "token", "csrf", "xsrf"];
const COOKIE_WORDS: [&str; 4] = ["sid", "sess", "auth", "jwt"];

pub(super) struct Credentials {
    /// The API keys of a document's security schemes.
    pub(super) declared: Vec<(Location, String)>,
}

impl Credentials {
    pub(super) fn of(api: &ApiDocument<'_>) -> Self {
        let schemes =
            api.root.get("components").into_iter().flat_map(|all| entries(all, "securitySchemes"));
        let keys = schemes.filter_map(|(_, scheme)| {
            let scheme = api.follow(scheme).ok()?;
            let written = text(scheme, "in")?;
            let location =
                Location::PARAMETERS.into_iter().find(|location| location.name() == written)?;
            Some((location, text(scheme, "name")?.into()))
        });
        Self { declared: keys.collect() }
    }

    pub(super) fn include(&self, location: Location, name: &str) -> bool {
        let is_usual = match location {
            Location::Path | Location::Body => return false,
            Location::Header if reserved_as(name).is_some() => true,
            Location::Cookie if is_like_a_session(&name.to_ascii_lowercase()) => true,
            _ => USUAL_NAMES.iter().any(|usual| is_same_word(usual, name)),
        };
        is_usual
            || self.declared.iter().any(|(own_location, own)| {
                *own_location == location && own.eq_ignore_ascii_case(name)
            })
    }

    /// Those that a query or a cookie could hold.
    pub(super) fn names(&self) -> Vec<String> {
        let declared = self
            .declared
            .iter()
            .filter(|(location, _)| *location != Location::Header)
            .map(|(_, name)| name.as_str());
        declared.chain(USUAL_NAMES).map(str::to_owned).collect()
    }
}

fn is_like_a_session(cookie: &str) -> bool {
    let mut words = cookie.split(|letter: char| !letter.is_ascii_alphanumeric());
    COOKIE_PARTS.iter().any(|part| cookie.contains(part))
        || words.any(|word| COOKIE_WORDS.contains(&word))
}
