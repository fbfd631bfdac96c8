//! The service's errors. sezzlee turns their statuses into codes that an agent can act on.

use axum::{
    BoxError, Json,
    http::{StatusCode, header::WWW_AUTHENTICATE},
    response::{IntoResponse, Response},
};
use serde_json::json;

#[derive(Debug, thiserror::Error)]
pub enum ApiError {
    #[error("Send a valid bearer token.")]
    Unauthenticated,
    #[error("Only an administrator may do this.")]
    Forbidden,
    #[error("There is no such {0}.")]
    NotFound(&'static str),
    #[error("{0}")]
    Conflict(String),
    #[error("{0}")]
    Invalid(String),
    #[error("The request could not be completed.")]
    Internal(#[from] BoxError),
}

impl From<sqlx::Error> for ApiError {
    fn from(error: sqlx::Error) -> Self {
        Self::Internal(error.into())
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let status = match &self {
            Self::Unauthenticated => StatusCode::UNAUTHORIZED,
            Self::Forbidden => StatusCode::FORBIDDEN,
            Self::NotFound(_) => StatusCode::NOT_FOUND,
            Self::Conflict(_) => StatusCode::CONFLICT,
            Self::Invalid(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Self::Internal(cause) => {
                tracing::error!("{cause}");
                StatusCode::INTERNAL_SERVER_ERROR
            }
        };
        let challenge =
            matches!(self, Self::Unauthenticated).then_some([(WWW_AUTHENTICATE, "Bearer")]);
        (status, challenge, Json(json!({ "message": self.to_string() }))).into_response()
    }
}
