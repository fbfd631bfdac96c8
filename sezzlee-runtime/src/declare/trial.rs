//! Reading a text as a handler's type does. Each goes through the code that its extractor has
//! instantiated already, and so costs the app's build little.

use axum::{Json, extract::Query, http::Uri};
use serde::de::DeserializeOwned;

use crate::spec::{Encoding, InputKind, Trial};

pub(super) fn of_json<T: DeserializeOwned>(json: &str) -> Option<String> {
    // `err` and `map` would be instantiated for each tool.
    match Json::<T>::from_bytes(json.as_bytes()) {
        Ok(_) => None,
        Err(rejection) => Some(rejection.body_text()),
    }
}

/// Gives `None` for an input that is neither a query nor a form.
pub(super) const fn of_text<T: DeserializeOwned>(kind: InputKind) -> Option<Trial> {
    match kind {
        #[cfg(feature = "axum-extra")]
        InputKind::Query(crate::spec::ListStyle::RepeatedName)
        | InputKind::Body(Encoding::Form(crate::spec::ListStyle::RepeatedName)) => {
            Some(of_query_with_lists::<T>)
        }
        InputKind::Query(_) | InputKind::Body(Encoding::Form(_)) => Some(of_query::<T>),
        _ => None,
    }
}

pub(super) fn of_query<T: DeserializeOwned>(query: &str) -> Option<String> {
    Query::<T>::try_from_uri(&uri_with(query)).err().map(|rejection| rejection.body_text())
}

#[cfg(feature = "axum-extra")]
fn of_query_with_lists<T: DeserializeOwned>(query: &str) -> Option<String> {
    let read = axum_extra::extract::Query::<T>::try_from_uri(&uri_with(query));
    read.err().map(|rejection| rejection.body_text())
}

fn uri_with(query: &str) -> Uri {
    Uri::try_from(format!("/?{query}")).unwrap_or_default()
}
