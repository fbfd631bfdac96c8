use crate::{errors::Failure, questions::Inquiry, results::Success};

/// What came of a call. Each front end renders it in one `match`.
#[derive(Debug)]
pub enum Outcome {
    /// The handler ran and succeeded.
    Done(Success),
    /// It was refused, or the handler failed.
    Failed(Failure),
    /// It goes on only as a new call that brings a person's replies.
    NeedsInput(Inquiry),
}
