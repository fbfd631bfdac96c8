//! Bearer tokens. A real service would verify a signed token here.

use axum::{
    extract::Request,
    http::{HeaderMap, header::AUTHORIZATION},
    middleware::Next,
    response::Response,
};
use sezzlee::Caller;

use crate::error::ApiError;

/// Identifies the caller of a REST route and of an agent endpoint alike.
pub fn user(headers: &HeaderMap) -> Option<Caller> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    let role = match token {
        "alice" => "admin",
        "bob" => "clerk",
        _ => return None,
    };
    scheme.eq_ignore_ascii_case("bearer").then(|| Caller::new(token).with_claim("role", role))
}

/// The REST layer. Tool calls pass through it too, with the agent's own token.
pub async fn require_user(mut request: Request, next: Next) -> Result<Response, ApiError> {
    let caller = user(request.headers()).ok_or(ApiError::Unauthenticated)?;
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

pub fn require_admin(caller: &Caller) -> Result<(), ApiError> {
    let is_admin = caller.claim("role").is_some_and(|role| role == "admin");
    if is_admin { Ok(()) } else { Err(ApiError::Forbidden) }
}
