//! One run of a handler: the answers that it may use, and the questions that it still has.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    task::{Context, Waker},
};

use tokio::sync::Notify;

use super::{Abilities, Ability, AnsweredQuestion, MAX_QUESTIONS, Question, Transcript, UserReply};
use crate::handler::AskError;

/// A request extension, which the handler's `Ask` shares with the call.
#[derive(Clone)]
pub(crate) struct Round(Arc<SharedRound>);

struct SharedRound {
    abilities: Abilities,
    state: Mutex<RoundState>,
    closed: Notify,
}

#[derive(Default)]
struct RoundState {
    unused: Vec<AnsweredQuestion>,
    used: Vec<AnsweredQuestion>,
    questions: Vec<Question>,
    /// The last question that the handler was told has no answer.
    unanswered: Option<Unanswered>,
    call: Option<Waker>,
    has_asked: bool,
    is_closed: bool,
}

/// What becomes of a question that has no answer.
enum Fate {
    Asked,
    /// The call has already ended with other questions.
    Superseded,
    Unasked,
}

#[derive(Clone, Copy)]
pub(crate) enum Unanswered {
    Declined,
    Lacks(Ability),
}

impl Round {
    /// Returns only with an answer, or with the certainty that none will come. `read` takes the
    /// content of an accepted form, or says what is wrong with it.
    pub(crate) async fn ask<T>(
        &self,
        mut question: Question,
        read: impl FnOnce(Option<&str>) -> Result<T, String>,
    ) -> Result<T, AskError> {
        if let Some(answer) = self.take_answer(&question) {
            let outcome = match &answer.reply {
                UserReply::Accepted(content) => read(content.as_deref()).map(Ok),
                UserReply::Declined => Ok(Err(AskError::Declined)),
                UserReply::Dismissed => Ok(Err(AskError::Dismissed)),
            };
            match outcome {
                Ok(outcome) => {
                    let mut state = self.state();
                    state.used.push(answer);
                    state.unanswered = outcome.is_err().then_some(Unanswered::Declined);
                    return outcome;
                }
                Err(problem) => question.problem = Some(problem),
            }
        }
        let closed = self.0.closed.notified();
        match self.put(question) {
            Fate::Unasked => {
                // A loop that asks until it is answered must not hold its worker.
                tokio::task::yield_now().await;
                return Err(AskError::NobodyToAsk);
            }
            Fate::Asked => closed.await,
            Fate::Superseded => {}
        }
        // The call has dropped its future, so this handler is on a task of its own. It will run again
        // with the answer, and must not go on without one. This unwinds it, and prints nothing.
        if cfg!(panic = "unwind") {
            std::panic::resume_unwind(Box::new("the handler was stopped at its question"));
        }
        std::future::pending().await
    }

    /// Each answer serves once in a run, so asking the same again is a new question.
    fn take_answer(&self, question: &Question) -> Option<AnsweredQuestion> {
        let is_for_it = |answer: &AnsweredQuestion| {
            answer.key == question.key
                && answer.message.as_ref().is_none_or(|message| *message == question.message)
        };
        let mut state = self.state();
        let index = state.unused.iter().position(is_for_it)?;
        Some(state.unused.remove(index))
    }

    fn put(&self, question: Question) -> Fate {
        let mut state = self.state();
        if state.is_closed {
            return if state.has_asked { Fate::Superseded } else { Fate::Unasked };
        }
        if !self.0.abilities.has(question.needs()) {
            state.unanswered = Some(Unanswered::Lacks(question.needs()));
            return Fate::Unasked;
        }
        state.has_asked = true;
        // One that has no room now is asked in the next round.
        let is_key_free = state.questions.iter().all(|other| other.key != question.key);
        if is_key_free && state.questions.len() < MAX_QUESTIONS {
            state.questions.push(question);
        }
        if let Some(call) = state.call.take() {
            call.wake();
        }
        Fate::Asked
    }

    fn state(&self) -> MutexGuard<'_, RoundState> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The call's end of a round. Once it is dropped, nobody can be asked.
pub(crate) struct OpenRound {
    round: Round,
    /// Its answers are with the round.
    transcript: Transcript,
}

impl OpenRound {
    pub(crate) fn new(mut transcript: Transcript, abilities: Abilities) -> Self {
        let state =
            RoundState { unused: std::mem::take(&mut transcript.answers), ..RoundState::default() };
        let shared = SharedRound { abilities, state: Mutex::new(state), closed: Notify::new() };
        Self { round: Round(Arc::new(shared)), transcript }
    }

    pub(crate) fn share(&self) -> Round {
        self.round.clone()
    }

    /// If it has none yet, the task is woken when it has.
    pub(crate) fn has_questions(&self, task: &Context<'_>) -> bool {
        let mut state = self.round.state();
        state.call = Some(task.waker().clone());
        !state.questions.is_empty()
    }

    pub(crate) fn unanswered(&self) -> Option<Unanswered> {
        self.round.state().unanswered
    }

    pub(crate) fn into_questions(mut self) -> (Vec<Question>, Transcript) {
        let mut transcript = std::mem::take(&mut self.transcript);
        let mut state = self.round.state();
        transcript.answers = std::mem::take(&mut state.used);
        transcript.answers.append(&mut state.unused);
        (std::mem::take(&mut state.questions), transcript)
    }
}

impl Drop for OpenRound {
    fn drop(&mut self) {
        // Most handlers never took it, and their request is gone by now.
        if Arc::strong_count(&self.round.0) > 1 {
            self.round.state().is_closed = true;
            self.round.0.closed.notify_waiters();
        }
    }
}
