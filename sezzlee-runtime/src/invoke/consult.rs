//! The person's part in a call: the approval before it, and the questions with which it may end.

use std::{ops::ControlFlow, sync::Arc};

use axum::http::StatusCode;

use super::{
    Call, Invoker, Outcome,
    report::{Approval, Report},
};
use crate::{
    arguments::Allowance,
    errors::{ErrorCode, Failure},
    limits::Effort,
    questions::{
        Ability, AnsweredQuestion, MAX_QUESTIONS, MAX_ROUNDS, Pending, Question, Replies,
        Transcript, Unanswered, approval_of, fingerprint, is_approved,
    },
    store::Key,
};

impl Invoker {
    /// Goes on with all that the person has said, once that includes any approval that is needed.
    pub(super) async fn consult(
        &self,
        call: &mut Call<'_>,
        report: &mut Report,
    ) -> ControlFlow<Outcome, Transcript> {
        let replies = call.options.replies.take().unwrap_or_default();
        let transcript = match self.hear(call, *replies, report).await {
            Ok(transcript) => transcript,
            Err(failure) => return ControlFlow::Break(Outcome::Failed(failure)),
        };
        if transcript.is_approved {
            report.note(Approval::Given);
        } else if call.tool.needs_approval() {
            let outcome = self.seek_approval(call, transcript).await;
            return ControlFlow::Break(outcome.unwrap_or_else(Outcome::Failed));
        }
        ControlFlow::Continue(transcript)
    }

    async fn hear(
        &self,
        call: &Call<'_>,
        Replies { inquiry, mut by_key }: Replies,
        report: &mut Report,
    ) -> Result<Transcript, Failure> {
        let Some(inquiry) = inquiry else {
            by_key.truncate(MAX_QUESTIONS);
            let unasked = |(key, reply)| AnsweredQuestion { key, message: None, reply };
            let answers = by_key.into_iter().map(unasked).collect();
            return Ok(Transcript { answers, ..Transcript::default() });
        };
        let Pending { is_approval, questions, mut transcript, .. } =
            self.redeem(call, &inquiry).await?;
        for Question { key, message, .. } in questions {
            // One that was left out is asked again.
            let Some(index) = by_key.iter().position(|(own, _)| *own == key) else { continue };
            let (_, reply) = by_key.swap_remove(index);
            if !is_approval {
                transcript.answers.push(AnsweredQuestion { key, message: Some(message), reply });
            } else if is_approved(&reply) {
                transcript.is_approved = true;
            } else {
                report.note(Approval::Refused);
                let message = format!(
                    "The user did not approve, so {} did not run. Do not call it again unless they ask for it.",
                    call.tool.name()
                );
                return Err(Failure::new(ErrorCode::Declined, message));
            }
        }
        Ok(transcript)
    }

    /// Takes an inquiry out of the store, if it was opened by this very call.
    async fn redeem(&self, call: &Call<'_>, inquiry: &str) -> Result<Pending, Failure> {
        let (key, owner) = (Key::parse(inquiry).ok_or_else(stale)?, call.owner());
        let pending = self.questions.find(key, &owner).await?.ok_or_else(stale)?;
        let is_the_same_call = self.fingerprint(call, pending.secret).await? == pending.fingerprint;
        if is_the_same_call && self.questions.close(key, &owner).await? {
            Ok(pending)
        } else {
            Err(stale())
        }
    }

    async fn seek_approval(
        &self,
        call: &Call<'_>,
        transcript: Transcript,
    ) -> Result<Outcome, Failure> {
        if !call.options.abilities.forms {
            let message = format!(
                "{} runs only once a person has approved it, and this client cannot ask one, so it did not run. Tell the user to do it in the app, or from a client that can ask for confirmation.",
                call.tool.name()
            );
            let mut failure = Failure::new(ErrorCode::CannotAsk, message);
            failure.lacks = Some(Ability::Forms);
            return Err(failure);
        }
        let tool = Arc::clone(call.tool);
        let describe = move |arguments: Option<&str>, allowance: Allowance<'_>| {
            let plan = tool.plan_for_call()?;
            plan.checker.check(arguments, allowance, |checked| approval_of(&tool, checked))
        };
        let question = self.examine(call, describe).await?;
        self.inquire(call, vec![question], transcript, true).await
    }

    /// Ends a call with these questions.
    pub(super) async fn inquire(
        &self,
        call: &Call<'_>,
        questions: Vec<Question>,
        mut transcript: Transcript,
        is_approval: bool,
    ) -> Result<Outcome, Failure> {
        transcript.rounds += 1;
        if transcript.rounds > MAX_ROUNDS {
            let message = format!(
                "The call still had questions for the user after {MAX_ROUNDS} rounds, and was stopped."
            );
            return Err(Failure::new(ErrorCode::CannotAsk, message));
        }
        let secret = Key::random();
        let fingerprint = self.fingerprint(call, secret).await?;
        let pending = Pending { secret, fingerprint, is_approval, questions, transcript };
        self.questions.open(pending, &call.owner()).await.map(Outcome::NeedsInput)
    }

    async fn fingerprint(&self, call: &Call<'_>, secret: Key) -> Result<u64, Failure> {
        let print = fingerprint(secret, call.tool, call.caller, call.origin);
        let finish = move |arguments: Option<&str>, allowance: Allowance<'_>| {
            let parsed = allowance.parse(arguments.unwrap_or("{}"))?;
            Ok(print.clone().with_arguments(parsed.root()))
        };
        self.examine(call, finish).await
    }

    /// Looks at the arguments here if that is little work, and else on a thread that may block.
    async fn examine<T: Send + 'static>(
        &self,
        call: &Call<'_>,
        look: impl Fn(Option<&str>, Allowance<'_>) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let max_depth = self.max_nesting();
        let job = move |arguments: Option<&str>, effort: &Effort| {
            look(arguments, Allowance { max_depth, max_bytes: usize::MAX, effort })
        };
        {
            let effort = Effort::inline();
            let outcome = job(call.arguments, &effort);
            if !effort.gave_up() {
                return outcome;
            }
        }
        self.off_worker(call.tool.name(), call.party, call.arguments, job).await
    }
}

/// The one answer for replies that are used, late, or another call's.
fn stale() -> Failure {
    Failure::new(
        ErrorCode::StaleAnswer,
        "This answer has been used or has expired, or was given to another call, so nothing ran now. Make the call anew to ask again.",
    )
}

/// Says that a question went unanswered. Only the statuses of `AskError` make that the cause, since a
/// handler may have gone on without the answer, and failed for another reason.
pub(super) fn blame(failure: &mut Failure, unanswered: Unanswered) {
    const DECLINED: &str = "The user declined a question of this call.";
    const CANNOT_ASK: &str = "The call has a question for the user, and this client cannot ask it.";

    let status = failure.status.and_then(|status| StatusCode::from_u16(status).ok());
    match (unanswered, status) {
        (Unanswered::Declined, Some(StatusCode::CONFLICT)) => {
            (failure.code, failure.message) = (ErrorCode::Declined, DECLINED.into());
        }
        (Unanswered::Lacks(ability), Some(StatusCode::PRECONDITION_REQUIRED)) => {
            (failure.code, failure.lacks) = (ErrorCode::CannotAsk, Some(ability));
            failure.message = format!(
                "{CANNOT_ASK} Tell the user to do it in the app, or from a client that can."
            );
        }
        (_, Some(status)) if status.is_success() => {}
        (Unanswered::Declined, _) => failure.message.extend([" ", DECLINED]),
        (Unanswered::Lacks(_), _) => failure.message.extend([" ", CANNOT_ASK]),
    }
}
