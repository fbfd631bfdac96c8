/// Whether a person must approve each call, and in which words they are asked.
///
/// It is made from a `bool`, or from a question such as `"Cancel order {orderNumber}?"`, in which
/// `{name}` stands for an argument.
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
