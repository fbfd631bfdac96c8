use std::borrow::Cow;

use schemars::JsonSchema;
use serde_json::Value;

use crate::{
    schema::{self, Document, SchemaError},
    spec::{Confirm, Hints},
};

/// One method behind a dispatching endpoint, published as a tool of its own.
///
/// Nothing is checked here: a member that cannot be published is left out of the catalog, with a
/// `family_member_rejected` diagnostic.
///
/// ```
/// use axum::{BoxError, Json, extract::Path};
/// use serde_json::{Value, json};
/// use sezzlee::Member;
///
/// /// Runs one method of the back office.
/// #[sezzlee::tool]
/// #[sezzlee::family("method", source = "methods")]
/// async fn dispatch(Path(method): Path<u32>, Json(body): Json<Value>) -> String {
///     format!("method {method} got {body}")
/// }
///
/// async fn methods() -> Result<Vec<Member>, BoxError> {
///     let schema = json!({ "type": "object", "properties": { "days": { "type": "integer" } } });
///     Ok(vec![Member::new(7, "extend_trial", "Extends a trial.", schema).destructive(false)])
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// # use sezzlee::routing::*;
/// # let api = sezzlee::Router::new().route("/methods/{method}", post(dispatch));
/// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
/// let server = builder.family_source("methods", methods).build().await?;
///
/// # let client = sezzlee::testing::Client::new(&server);
/// let result = client.call("extend_trial", json!({ "days": 14 })).await?;
/// assert_eq!(result.text(), r#"method 7 got {"days":14}"#);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Member {
    pub(crate) key: MemberKey,
    pub(crate) name: String,
    pub(crate) title: Option<String>,
    pub(crate) description: String,
    pub(crate) schema: MemberSchema,
    pub(crate) hints: Hints,
    pub(crate) tags: Vec<String>,
    pub(crate) keywords: Vec<String>,
    pub(crate) scopes: Vec<String>,
    pub(crate) confirm: Confirm,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum MemberSchema {
    /// Kept as text, which takes a twentieth of the memory of a `Value`.
    Written(Box<str>),
    OfType(Box<Result<Document, SchemaError>>),
}

impl MemberSchema {
    pub(crate) fn document(&self) -> Result<Document, SchemaError> {
        match self {
            Self::Written(text) => schema::import(text),
            Self::OfType(generated) => Result::clone(generated),
        }
    }
}

impl Member {
    /// A member whose request body has the JSON Schema `body_schema`.
    ///
    /// The server writes `key` into the family's parameter; agents never see it.
    pub fn new(
        key: impl Into<MemberKey>,
        name: impl Into<String>,
        description: impl Into<String>,
        body_schema: Value,
    ) -> Self {
        Self {
            key: key.into(),
            name: name.into(),
            title: None,
            description: description.into(),
            schema: MemberSchema::Written(body_schema.to_string().into()),
            hints: Hints::default(),
            tags: Vec::new(),
            keywords: Vec::new(),
            scopes: Vec::new(),
            confirm: Confirm::default(),
        }
    }

    /// A member whose request body is a `T`.
    pub fn typed<T: JsonSchema>(
        key: impl Into<MemberKey>,
        name: impl Into<String>,
        description: impl Into<String>,
    ) -> Self {
        let body = schema::of_input_type(schemars::SchemaGenerator::subschema_for::<T>);
        Self {
            schema: MemberSchema::OfType(Box::new(body)),
            ..Self::new(key, name, description, Value::Null)
        }
    }

    /// Sets the name that clients show to people.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.title = Some(title.into());
        self
    }

    /// Says whether the method changes nothing, whatever its endpoint says.
    pub fn read_only(mut self, read_only: bool) -> Self {
        self.hints.read_only = Some(read_only);
        self
    }

    /// Says whether the method may delete or overwrite data, whatever its endpoint says.
    pub fn destructive(mut self, destructive: bool) -> Self {
        self.hints.destructive = Some(destructive);
        self
    }

    /// Says whether repeating a call has no further effect, whatever its endpoint says.
    pub fn idempotent(mut self, idempotent: bool) -> Self {
        self.hints.idempotent = Some(idempotent);
        self
    }

    /// Says whether the method reaches systems outside the app, whatever its endpoint says.
    pub fn open_world(mut self, open_world: bool) -> Self {
        self.hints.open_world = Some(open_world);
        self
    }

    /// Adds tags to the endpoint's. Tags filter and rank a search.
    pub fn tags(mut self, tags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.tags.extend(tags.into_iter().map(Into::into));
        self
    }

    /// Adds keywords to the endpoint's. Keywords only rank a search.
    pub fn keywords(mut self, keywords: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.keywords.extend(keywords.into_iter().map(Into::into));
        self
    }

    /// Has a person approve each call: `true`, or a question such as `"Refund {amount}?"`. Where its
    /// endpoint says `confirm`, `false` changes nothing.
    pub fn confirm(mut self, confirm: impl Into<Confirm>) -> Self {
        self.confirm = confirm.into();
        self
    }

    /// Adds OAuth scopes to the endpoint's. A caller must have them all.
    pub fn scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.scopes.extend(scopes.into_iter().map(Into::into));
        self
    }
}

/// What selects a member's method at its endpoint: a string, an integer or a UUID.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemberKey(pub(crate) String);

macro_rules! key_from {
    ($($source:ty),*) => {$(
        impl From<$source> for MemberKey {
            fn from(key: $source) -> Self {
                Self(key.to_string())
            }
        }
    )*};
}

key_from!(&str, String, &String, Box<str>, Cow<'_, str>, uuid::Uuid, &uuid::Uuid);
key_from!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
