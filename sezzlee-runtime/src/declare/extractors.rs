//! Which extractors carry arguments, and which responses carry a result.

use axum::{
    Extension, Form, Json,
    body::Bytes,
    extract::{ConnectInfo, Path, Query, State},
};

use crate::{
    handler::Upload,
    spec::{Encoding, InputKind, ListStyle},
};

/// An extractor whose contents are a tool's arguments.
///
/// Implement it for an app's own wrapper by naming the extractor whose part of the request it
/// reads. Any other extractor is context, and adds nothing to the schema.
///
/// ```
/// use axum::{Json, extract::{FromRequest, Request, rejection::JsonRejection}};
///
/// struct Checked<T>(T);
///
/// impl<T> sezzlee::ToolInput for Checked<T> {
///     type Like = Json<T>;
/// }
/// # impl<T: serde::de::DeserializeOwned, S: Send + Sync> FromRequest<S> for Checked<T> {
/// #     type Rejection = JsonRejection;
/// #     async fn from_request(request: Request, state: &S) -> Result<Self, JsonRejection> {
/// #         Ok(Self(Json::from_request(request, state).await?.0))
/// #     }
/// # }
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Note {
///     text: String,
/// }
///
/// /// Pins a note to the board.
/// #[sezzlee::tool]
/// async fn pin_note(Checked(note): Checked<Note>) -> String {
///     note.text
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// # use sezzlee::routing::*;
/// # let api = sezzlee::Router::new().route("/notes", post(pin_note));
/// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
/// # let client = sezzlee::testing::Client::new(&builder.build().await?);
/// assert_eq!(client.call("pin_note", serde_json::json!({ "text": "Hi" })).await?.text(), "Hi");
/// # Ok(()) }
/// ```
pub trait ToolInput {
    /// One of `Path<T>`, `Query<T>`, `Json<T>`, `Form<T>`, `String`, `Bytes` and `Multipart`, or
    /// an `Option` of one.
    type Like: Extractor;
}

/// An extractor that takes nothing from the agent, though it looks as if it might.
///
/// A parameter whose type, or one of whose type arguments, is `Deserialize + JsonSchema` could be
/// an app's own `Query`, so the build fails rather than publish a tool without its arguments.
/// Implement this for one that is read from a token, a session or the state.
///
/// ```
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Claims {
///     tenant: String,
/// }
///
/// impl sezzlee::ToolContext for Claims {}
/// # impl<S: Sync> axum::extract::FromRequestParts<S> for Claims {
/// #     type Rejection = std::convert::Infallible;
/// #     async fn from_request_parts(_: &mut axum::http::request::Parts, _: &S) -> Result<Self, Self::Rejection> {
/// #         Ok(Self { tenant: "acme".into() })
/// #     }
/// # }
///
/// /// Names the caller's tenant.
/// #[sezzlee::tool(read_only)]
/// async fn my_tenant(claims: Claims) -> String {
///     claims.tenant
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// # use sezzlee::routing::*;
/// # let api = sezzlee::Router::new().route("/tenant", get(my_tenant));
/// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
/// # let server = builder.build().await?;
/// let tool = server.catalog().tool("my_tenant").unwrap();
/// assert!(!tool.input_schema().get().contains("tenant"));
/// # Ok(()) }
/// ```
pub trait ToolContext {}

impl<T> ToolContext for State<T> {}
impl<T> ToolContext for Extension<T> {}
impl<T> ToolContext for ConnectInfo<T> {}

/// A response that holds JSON, from whose type a tool's output schema is made.
///
/// Implement it for an app's own JSON response.
///
/// ```
/// struct Created<T>(T);
///
/// impl<T> sezzlee::ToolOutput for Created<T> {
///     type Data = T;
/// }
/// # impl<T: serde::Serialize> axum::response::IntoResponse for Created<T> {
/// #     fn into_response(self) -> axum::response::Response {
/// #         (axum::http::StatusCode::CREATED, axum::Json(self.0)).into_response()
/// #     }
/// # }
///
/// #[derive(serde::Serialize, schemars::JsonSchema)]
/// struct Basket {
///     id: u32,
/// }
///
/// /// Opens an empty basket.
/// #[sezzlee::tool]
/// async fn open_basket() -> Created<Basket> {
///     Created(Basket { id: 1 })
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// # use sezzlee::routing::*;
/// # let api = sezzlee::Router::new().route("/baskets", post(open_basket));
/// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
/// # let client = sezzlee::testing::Client::new(&builder.build().await?);
/// let result = client.call("open_basket", serde_json::json!({})).await?;
/// assert_eq!(result.structured(), Some(&serde_json::json!({ "id": 1 })));
/// # Ok(()) }
/// ```
pub trait ToolOutput {
    /// The type that is serialised.
    type Data;
}

/// What an input deserialises.
pub(super) type Data<T> = <<T as ToolInput>::Like as Extractor>::Data;

/// The extractors whose wire format sezzlee can write.
#[diagnostic::on_unimplemented(
    message = "sezzlee cannot write a request for `{Self}`",
    label = "name the axum extractor that reads the same part of the request",
    note = "`Like` is one of `Path<T>`, `Query<T>`, `Json<T>`, `Form<T>`, `String`, `Bytes` and `Multipart`"
)]
pub trait Extractor {
    type Slot;
    type Data;
    const KIND: InputKind;
    const OPTIONAL: bool = false;
}

pub enum PathSlot {}
pub enum QuerySlot {}
pub enum FormSlot {}
pub enum BodySlot {}

// No impl asks for `JsonSchema`: a `Query<T>` without it must be an error, not context.
macro_rules! extractor {
    ($(<$generic:ident>)? for $extractor:ty, $slot:ty, $data:ty, $kind:expr) => {
        #[diagnostic::do_not_recommend]
        impl$(<$generic>)? Extractor for $extractor {
            type Slot = $slot;
            type Data = $data;
            const KIND: InputKind = $kind;
        }

        impl$(<$generic>)? ToolInput for $extractor {
            type Like = Self;
        }
    };
}

extractor!(<T> for Path<T>, PathSlot, T, InputKind::Path);
extractor!(<T> for Query<T>, QuerySlot, T, InputKind::Query(ListStyle::Unsupported));
extractor!(<T> for Json<T>, BodySlot, T, InputKind::Body(Encoding::Json));
extractor!(<T> for Form<T>, FormSlot, T, InputKind::Body(Encoding::Form(ListStyle::Unsupported)));
extractor!(for String, BodySlot, String, InputKind::Body(Encoding::Text));
extractor!(for Bytes, BodySlot, Upload, InputKind::Body(Encoding::Bytes));

#[diagnostic::do_not_recommend]
impl<E: Extractor> Extractor for Option<E> {
    type Slot = E::Slot;
    type Data = E::Data;
    const KIND: InputKind = E::KIND;
    const OPTIONAL: bool = true;
}

impl<E: ToolInput> ToolInput for Option<E> {
    type Like = Option<E::Like>;
}

impl<E: ToolInput, Rejection> ToolInput for Result<E, Rejection> {
    type Like = E::Like;
}

#[cfg(feature = "multipart")]
mod multipart {
    use std::collections::BTreeMap;

    use super::*;

    /// A part of a form whose fields are not declared.
    #[derive(schemars::JsonSchema, serde::Deserialize)]
    #[serde(untagged)]
    #[schemars(inline, description = "")]
    pub enum Part {
        Text(String),
        File(Upload),
        Files(Vec<Upload>),
    }

    extractor!(
        for axum::extract::Multipart,
        BodySlot,
        BTreeMap<String, Part>,
        InputKind::Body(Encoding::Multipart)
    );
}

#[cfg(feature = "axum-extra")]
mod extra {
    use axum_extra::extract::{Cached, Form, OptionalQuery, Query, WithRejection};

    use super::{Encoding, Extractor, FormSlot, InputKind, ListStyle, QuerySlot, ToolInput};

    extractor!(<T> for Query<T>, QuerySlot, T, InputKind::Query(ListStyle::RepeatedName));
    extractor!(<T> for Form<T>, FormSlot, T, InputKind::Body(Encoding::Form(ListStyle::RepeatedName)));

    impl<T> ToolInput for OptionalQuery<T> {
        type Like = Option<Query<T>>;
    }

    impl<E: ToolInput, Rejection> ToolInput for WithRejection<E, Rejection> {
        type Like = E::Like;
    }

    impl<E: ToolInput> ToolInput for Cached<E> {
        type Like = E::Like;
    }
}

#[cfg(feature = "validator")]
impl<E: ToolInput> ToolInput for axum_valid::Valid<E> {
    type Like = E::Like;
}

#[cfg(feature = "validator")]
impl<E: ToolInput> ToolInput for axum_valid::ValidEx<E> {
    type Like = E::Like;
}

#[cfg(feature = "garde")]
impl<E: ToolInput> ToolInput for axum_valid::Garde<E> {
    type Like = E::Like;
}

impl<T> ToolOutput for Json<T> {
    type Data = T;
}

impl<R: ToolOutput, E> ToolOutput for Result<R, E> {
    type Data = R::Data;
}

macro_rules! output_after_parts {
    () => {
        impl<R: ToolOutput> ToolOutput for (R,) {
            type Data = R::Data;
        }
    };
    ($first:ident $($rest:ident)*) => {
        impl<$first, $($rest,)* R: ToolOutput> ToolOutput for ($first, $($rest,)* R) {
            type Data = R::Data;
        }
        output_after_parts!($($rest)*);
    };
}

output_after_parts!(A B C D E F G H);
