use std::{convert::Infallible, fmt, sync::Arc};

use axum::{
    extract::{FromRequestParts, OptionalFromRequestParts},
    http::{StatusCode, request::Parts},
};
use serde::Serialize;
use serde_json::Value;

/// Who is calling a tool, as the app's `authenticate` function identified them.
///
/// During a tool call it is a request extension and an extractor. A REST request has none unless
/// one of the app's layers inserts it, so `Caller` answers 401 there and `Option<Caller>` is
/// `None`.
#[derive(Clone, PartialEq, Eq)]
pub struct Caller(Arc<Identity>);

#[derive(Clone, PartialEq, Eq)]
struct Identity {
    id: String,
    claims: Vec<(String, Value)>,
}

impl Caller {
    /// A caller with this id and no claims.
    pub fn new(id: impl ToString) -> Self {
        Self(Arc::new(Identity { id: id.to_string(), claims: Vec::new() }))
    }

    /// Sets a claim, for `fill(.. = claim(..))`, the visibility filter and handlers to read.
    ///
    /// A value that is `None`, or has no JSON form, leaves the claim missing.
    #[must_use]
    pub fn with_claim(mut self, name: impl Into<String>, value: impl Serialize) -> Self {
        let name = name.into();
        let claims = &mut Arc::make_mut(&mut self.0).claims;
        claims.retain(|(existing, _)| *existing != name);
        let value = serde_json::to_value(value).ok().filter(|value| !value.is_null());
        claims.extend(value.map(|value| (name, value)));
        self
    }

    /// Grants scopes, by adding them to the claim `scope`.
    ///
    /// ```
    /// # use sezzlee_runtime::Caller;
    /// let caller = Caller::new("ada").with_scopes(["orders:read", "orders:write"]);
    /// assert!(caller.has_scope("orders:write"));
    /// assert!(!caller.has_scope("orders"));
    /// ```
    #[must_use]
    pub fn with_scopes(self, scopes: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut all: Vec<String> = self.scopes_in("scope").map(str::to_owned).collect();
        all.extend(scopes.into_iter().map(|scope| scope.as_ref().to_owned()));
        self.with_claim("scope", all.join(" "))
    }

    /// The caller's id.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// The value of a claim, if the caller has it.
    pub fn claim(&self, name: &str) -> Option<&Value> {
        let mut claims = self.0.claims.iter();
        claims.find(|(existing, _)| existing == name).map(|(_, value)| value)
    }

    /// The scopes in the claims `scope` and `scp`. Each is a list, or a text with spaces between them.
    ///
    /// ```
    /// # use sezzlee_runtime::Caller;
    /// let caller = Caller::new("ada").with_claim("scope", "a b").with_claim("scp", ["c"]);
    /// assert!(caller.scopes().eq(["a", "b", "c"]));
    /// ```
    pub fn scopes(&self) -> impl Iterator<Item = &str> {
        self.scopes_in("scope").chain(self.scopes_in("scp"))
    }

    /// Whether exactly this scope is among its [`scopes`](Self::scopes).
    pub fn has_scope(&self, scope: &str) -> bool {
        self.scopes().any(|granted| granted == scope)
    }

    fn scopes_in(&self, claim: &str) -> impl Iterator<Item = &str> {
        let (text, list) = match self.claim(claim) {
            Some(Value::String(text)) => (text.as_str(), &[][..]),
            Some(Value::Array(list)) => ("", list.as_slice()),
            _ => ("", &[][..]),
        };
        let listed = list.iter().filter_map(Value::as_str);
        text.split(' ').chain(listed).filter(|scope| !scope.is_empty())
    }
}

// Claims may hold secrets, and `Debug` output ends up in logs.
impl fmt::Debug for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Caller").field("id", &self.0.id).finish_non_exhaustive()
    }
}

impl<S: Sync> FromRequestParts<S> for Caller {
    type Rejection = (StatusCode, &'static str);

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Self::Rejection> {
        let caller = parts.extensions.get::<Self>().cloned();
        caller.ok_or((StatusCode::UNAUTHORIZED, "This route needs an authenticated caller."))
    }
}

impl<S: Sync> OptionalFromRequestParts<S> for Caller {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Option<Self>, Infallible> {
        Ok(parts.extensions.get::<Self>().cloned())
    }
}
