use std::convert::Infallible;

use axum::response::{IntoResponseParts, ResponseParts};

use crate::errors::FieldError;

/// A response part that tells an agent that its input was refused, whatever the status.
///
/// It is for handlers that answer 200 with the errors inside, as a form does. A REST client sees no
/// difference; an agent gets `validation_failed` with these fields. An empty one has no effect.
///
/// ```
/// use axum::response::{Html, IntoResponse};
/// use sezzlee::{ErrorCode, ValidationErrors};
///
/// /// Subscribes an address to the newsletter.
/// #[sezzlee::tool]
/// async fn subscribe(address: String) -> impl IntoResponse {
///     let problem = (!address.contains('@')).then_some(("body", "is not an email address"));
///     (ValidationErrors::from_iter(problem), Html("<form>..</form>"))
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// # use sezzlee::routing::*;
/// # let api = sezzlee::Router::new().route("/subscribers", post(subscribe));
/// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
/// # let client = sezzlee::testing::Client::new(&builder.build().await?);
/// let result = client.call("subscribe", serde_json::json!({ "body": "ada" })).await?;
/// assert_eq!(result.error_code(), Some(ErrorCode::ValidationFailed));
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ValidationErrors(pub(crate) Vec<FieldError>);

impl ValidationErrors {
    /// No errors yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds what is wrong with one field.
    pub fn field(mut self, name: impl Into<String>, message: impl Into<String>) -> Self {
        self.0.push(FieldError::new(name, message));
        self
    }
}

impl<N: Into<String>, M: Into<String>> FromIterator<(N, M)> for ValidationErrors {
    fn from_iter<I: IntoIterator<Item = (N, M)>>(fields: I) -> Self {
        Self(fields.into_iter().map(|(name, message)| FieldError::new(name, message)).collect())
    }
}

impl IntoResponseParts for ValidationErrors {
    type Error = Infallible;

    fn into_response_parts(self, mut parts: ResponseParts) -> Result<ResponseParts, Infallible> {
        if !self.0.is_empty() {
            parts.extensions_mut().get_or_insert_default::<Self>().0.extend(self.0);
        }
        Ok(parts)
    }
}
