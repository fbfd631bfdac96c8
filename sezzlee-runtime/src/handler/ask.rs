use std::{convert::Infallible, fmt};

use axum::{
    extract::FromRequestParts,
    http::{StatusCode, Uri, request::Parts},
    response::{IntoResponse, Response},
};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{
    errors::truncate,
    questions::{Form, MESSAGE_BYTES, Question, Round, Wanted},
};

/// An extractor with which a handler asks the agent's user.
///
/// **The handler runs again for each round of questions.** A question that has no answer yet stops
/// it at that `.await`. Once the user has answered, it runs from its start, perhaps on another
/// replica, and the same question then returns at once. So ask first, and write afterwards.
///
/// On a REST request, and for a client that cannot ask, each question gives
/// [`AskError::NobodyToAsk`].
///
/// ```standalone_crate
/// use serde_json::json;
/// use sezzlee::{Ask, AskError, Router, Server, routing::post, testing::{Answer, Client}};
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Party {
///     guests: u8,
/// }
///
/// /// Books a table.
/// #[sezzlee::tool]
/// async fn book_table(ask: Ask) -> Result<String, AskError> {
///     let party: Party = ask.form("party", "How many are you?").await?;
///     Ok(format!("Booked for {}.", party.guests))
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// let api = Router::new().route("/tables", post(book_table));
/// let server = Server::builder(api).allow_anonymous().build().await?;
///
/// let client = Client::new(&server).answering(|_| Answer::Accept(json!({ "guests": 4 })));
/// assert_eq!(client.call("book_table", json!({})).await?.text(), "Booked for 4.");
/// # Ok(()) }
/// ```
#[derive(Clone, Default)]
pub struct Ask(Option<Round>);

/// Why a question has no answer.
///
/// As a response it is 409 for the user's refusal, 428 where nobody can be asked, and 500 for the
/// handler's own mistake. Keep the first two in an error type of your own, and an agent gets the codes
/// `declined` and `cannot_ask`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AskError {
    /// The user said no.
    #[error("The user declined to answer.")]
    Declined,
    /// The user closed the question without choosing.
    #[error("The user dismissed the question.")]
    Dismissed,
    /// It is a REST or A2A request, the client cannot ask in this way, or the caller has gone.
    #[error("This needs an answer from the user, who cannot be asked over this connection.")]
    NobodyToAsk,
    /// The type cannot be a form, or the URL cannot be opened.
    #[error("The question cannot be asked: {0}.")]
    Unfit(String),
}

impl Ask {
    /// Shows `message` with a form for the fields of `T`, and gives what the user filled in. An
    /// answer that does not fit `T` is asked for again. Never ask for a secret this way.
    ///
    /// `key` names the question within the call. An answer counts only while the key and the message
    /// stay the same. Questions that are awaited together, as by `join!`, are asked together.
    ///
    /// # Errors
    ///
    /// If the user gives no answer, or a field of `T` is not a text, a number, a boolean, an enum of
    /// names or a list of those names.
    pub async fn form<T: JsonSchema + DeserializeOwned>(
        &self,
        key: &str,
        message: impl AsRef<str>,
    ) -> Result<T, AskError> {
        let form = Form::of::<T>()
            .map_err(|cause| unfit(format!("`{}` cannot be a form: {cause}", T::schema_name())))?;
        let question = question(key, message.as_ref(), Wanted::Form(form.schema()));
        self.round()?.ask(question, |content| form.read(content)).await
    }

    /// Asks the user to open a page of yours, where they can enter what the agent must not see.
    ///
    /// `Ok` means only that they agreed to open it. The page must check for itself who they are.
    ///
    /// # Errors
    ///
    /// If the user does not agree, or `url` is neither HTTPS nor on loopback.
    pub async fn url(
        &self,
        key: &str,
        message: impl AsRef<str>,
        url: impl Into<String>,
    ) -> Result<(), AskError> {
        let url = url.into();
        if !is_safe_to_open(&url) {
            return Err(unfit("its URL must be an absolute one with HTTPS, or on loopback".into()));
        }
        self.round()?.ask(question(key, message.as_ref(), Wanted::Url(url)), |_| Ok(())).await
    }

    fn round(&self) -> Result<&Round, AskError> {
        self.0.as_ref().ok_or(AskError::NobodyToAsk)
    }
}

fn question(key: &str, message: &str, wants: Wanted) -> Question {
    let message = truncate(message, MESSAGE_BYTES).into_owned();
    Question { key: key.to_owned(), message, wants, problem: None }
}

/// An app's own error type may drop the cause, so it is logged here.
fn unfit(cause: String) -> AskError {
    tracing::error!(cause, "a handler's question cannot be asked");
    AskError::Unfit(cause)
}

fn is_safe_to_open(url: &str) -> bool {
    let Ok(url) = url.parse::<Uri>() else { return false };
    match url.scheme_str() {
        Some("https") => true,
        Some("http") => matches!(url.host(), Some("localhost" | "127.0.0.1" | "[::1]")),
        _ => false,
    }
}

impl fmt::Debug for Ask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ask").finish_non_exhaustive()
    }
}

impl<S: Sync> FromRequestParts<S> for Ask {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self(parts.extensions.get::<Round>().cloned()))
    }
}

impl IntoResponse for AskError {
    fn into_response(self) -> Response {
        let status = match self {
            Self::Declined | Self::Dismissed => StatusCode::CONFLICT,
            Self::NobodyToAsk => StatusCode::PRECONDITION_REQUIRED,
            Self::Unfit(_) => StatusCode::INTERNAL_SERVER_ERROR,
        };
        (status, self.to_string()).into_response()
    }
}
