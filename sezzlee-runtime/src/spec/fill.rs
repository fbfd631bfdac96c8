//! The fields that the server writes.

use serde_json::Value;

#[derive(Clone)]
pub(crate) struct Fill {
    pub(crate) field: String,
    pub(crate) origin: FillOrigin,
}

#[derive(Clone)]
pub(crate) enum FillOrigin {
    Claim(String),
    /// A value as JSON.
    Literal(String),
}

/// What the server writes into a filled field: a [`claim`], or a string, number or boolean.
#[derive(Clone)]
pub struct FillValue(pub(crate) FillOrigin);

/// The caller's claim of this name, for `ToolSpec::fill`.
///
/// ```
/// use axum::extract::Path;
/// use sezzlee::{Caller, claim};
///
/// /// Counts the tenant's projects.
/// #[sezzlee::tool(read_only)]
/// async fn count_projects(Path(tenant): Path<String>) -> String {
///     format!("{tenant} has 3")
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// # use sezzlee::routing::*;
/// # let api = sezzlee::Router::new().route("/{tenant}/projects", get(count_projects));
/// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
/// let server = builder.fill("tenant", claim("org")).build().await?;
///
/// let ada = Caller::new("ada").with_claim("org", "acme");
/// let client = sezzlee::testing::Client::new(&server).caller(ada);
/// assert_eq!(client.call("count_projects", serde_json::json!({})).await?.text(), "acme has 3");
/// # Ok(()) }
/// ```
pub fn claim(name: impl Into<String>) -> FillValue {
    FillValue(FillOrigin::Claim(name.into()))
}

macro_rules! literal_from {
    ($($source:ty),*) => {$(
        impl From<$source> for FillValue {
            fn from(value: $source) -> Self {
                Self(FillOrigin::Literal(Value::from(value).to_string()))
            }
        }
    )*};
}

literal_from!(&str, String, bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64);

// By hand, because a literal may be a secret.
impl std::fmt::Debug for FillValue {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.0 {
            FillOrigin::Claim(name) => write!(f, "claim({name:?})"),
            FillOrigin::Literal(_) => f.write_str("a literal"),
        }
    }
}
