//! Asking a person before or during a call.
//!
//! No call waits for an answer. It ends with its questions, which go to the store with all that was
//! answered before. A later call brings the replies, on any replica, and runs from its start.

mod approval;
mod fingerprint;
mod form;
mod ledger;
mod pending;
mod round;

pub(crate) use approval::{Template, approval_of, is_approved};
pub use fingerprint::binding_of;
pub(crate) use fingerprint::fingerprint;
pub(crate) use form::Form;
pub(crate) use pending::Pending;
pub use pending::{Inquiry, Questions};
pub(crate) use round::{OpenRound, Round, Unanswered};
use serde::{Deserialize, Serialize};

/// How often one call may come back with questions.
pub const MAX_ROUNDS: usize = 16;
/// How many questions it may put at once.
pub(crate) const MAX_QUESTIONS: usize = 16;

/// The size of a question's text.
pub(crate) const MESSAGE_BYTES: usize = 16_000;
/// The size of a filled form.
const CONTENT_BYTES: usize = 64 * 1024;

/// What is put to the user.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question {
    /// By which its answer comes back.
    pub key: String,
    /// For the user to read.
    pub message: String,
    /// What the user is to do.
    pub wants: Wanted,
    /// Why the last answer to it was not taken.
    pub problem: Option<String>,
}

/// What a question asks the user to do.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wanted {
    /// The JSON Schema of a flat object, as text.
    Form(String),
    /// A page for the person to open.
    Url(String),
}

impl Question {
    /// What the person reads.
    pub fn text(&self) -> String {
        match &self.problem {
            Some(problem) => format!("{}\n\nThat answer was not taken: {problem}", self.message),
            None => self.message.clone(),
        }
    }

    pub(crate) fn needs(&self) -> Ability {
        match self.wants {
            Wanted::Form(_) => Ability::Forms,
            Wanted::Url(_) => Ability::Urls,
        }
    }
}

/// What a person did with a question.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UserReply {
    /// With the form's content, as JSON text.
    Accepted(Option<String>),
    /// The user said no.
    Declined,
    /// The user closed the question without choosing.
    Dismissed,
}

impl UserReply {
    /// Gives `None` if the content is too long to keep.
    pub fn accepted(content: Option<&str>) -> Option<Self> {
        let fits = content.is_none_or(|content| content.len() <= CONTENT_BYTES);
        fits.then(|| Self::Accepted(content.map(str::to_owned)))
    }
}

/// What a client brings back.
#[derive(Clone, Debug, Default)]
pub struct Replies {
    /// Names the [`Inquiry`] that they answer. Without it, they approve nothing.
    pub inquiry: Option<String>,
    /// Each under its question's key.
    pub by_key: Vec<(String, UserReply)>,
}

/// A way in which a client can reach its user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ability {
    /// Showing a form.
    Forms,
    /// Opening a URL.
    Urls,
}

/// How a client has declared that it can ask.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Abilities {
    /// It can show a form.
    pub forms: bool,
    /// It can open a URL.
    pub urls: bool,
}

impl Abilities {
    pub(crate) fn has(self, ability: Ability) -> bool {
        match ability {
            Ability::Forms => self.forms,
            Ability::Urls => self.urls,
        }
    }
}

/// All that the person has said to one call so far.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Transcript {
    pub(crate) is_approved: bool,
    pub(crate) rounds: usize,
    pub(crate) answers: Vec<AnsweredQuestion>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct AnsweredQuestion {
    pub(crate) key: String,
    /// The words that it answers. `None` if the client gave it unasked.
    pub(crate) message: Option<String>,
    pub(crate) reply: UserReply,
}
