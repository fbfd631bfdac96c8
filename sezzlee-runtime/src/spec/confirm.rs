/// Whether a person must approve each call, and in which words they are asked.
///
/// It is made from a `bool`, or from a question such as `"Cancel order {orderNumber}?"`, in which
/// `{name}` stands for an argument.
///
/// ```
/// use axum::extract::Path;
/// use serde_json::json;
/// use sezzlee::{ErrorCode, testing::Answer};
///
/// /// Cancels an order.
/// #[sezzlee::tool(destructive, confirm = "Cancel order {id}?")]
/// async fn cancel_order(Path(id): Path<u32>) {}
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// # use sezzlee::routing::*;
/// # let api = sezzlee::Router::new().route("/orders/{id}", delete(cancel_order));
/// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
/// # let client = sezzlee::testing::Client::new(&builder.build().await?);
/// let client = client.answering(|question| {
///     assert!(question.message.starts_with("Cancel order 7?"));
///     Answer::Decline
/// });
/// let result = client.call("cancel_order", json!({ "id": 7 })).await?;
/// assert_eq!(result.error_code(), Some(ErrorCode::Declined));
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Confirm {
    pub(crate) is_needed: bool,
    pub(crate) question: Option<Box<str>>,
}

impl From<bool> for Confirm {
    fn from(is_needed: bool) -> Self {
        Self { is_needed, question: None }
    }
}

impl From<&str> for Confirm {
    fn from(question: &str) -> Self {
        Self { is_needed: true, question: (!question.trim().is_empty()).then(|| question.into()) }
    }
}

impl From<String> for Confirm {
    fn from(question: String) -> Self {
        question.as_str().into()
    }
}
