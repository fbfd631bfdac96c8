//! `tasks/get`, `tasks/update` and `tasks/cancel`, on whichever replica is asked.

use std::collections::BTreeMap;

use sezzlee_runtime::{
    invoke::redaction_of,
    questions::{Inquiry, UserReply, binding_of},
    store::{Key, Owner, StoreError},
};

use super::record::{CANCELLATION, PULSE, TASK, TaskRecord, TaskState};
use crate::{
    access::Requester,
    front::owner_of,
    jsonrpc::{Code, Error},
    mcp::{
        Mcp,
        methods::{call::CallContext, render::error_of},
        wire::{
            elicitation::{InputRequest, QuestionId},
            outbound::Outbound,
            params::TaskMethod,
        },
    },
};

impl Mcp {
    pub(in crate::mcp) async fn serve_task(
        &self,
        method: TaskMethod,
        id: &str,
        replies: Vec<(String, UserReply)>,
        context: CallContext<'_>,
    ) -> Result<Outbound, Error> {
        let key = Key::parse(id).ok_or_else(unknown)?;
        let (record, owner) =
            (self.task(key, context.requester).await?, owner_of(context.requester));
        let invoker = &self.toolbox.invoker;
        match (method, &record.state) {
            (TaskMethod::Get, _) => return self.describe_task(key, record, context).await,
            (TaskMethod::Update, TaskState::InputRequired(inquiry)) => {
                for (name, reply) in &replies {
                    if let Some(QuestionId { inquiry: named, index }) = QuestionId::parse(name)
                        && named == inquiry.key
                    {
                        let delivering = invoker.questions().deliver(named, index, &owner, reply);
                        delivering.await.map_err(|failure| error_of(&failure))?;
                    }
                }
            }
            (TaskMethod::Cancel, TaskState::Working | TaskState::InputRequired(_)) => {
                let lifetime = self.toolbox.limits.result_lifetime;
                invoker
                    .records()
                    .put_awaited(CANCELLATION, key, &owner, b"", lifetime)
                    .await
                    .map_err(store_down)?;
                invoker.signals().raise(key);
            }
            _ => {}
        }
        Ok(Outbound::new(self.results.spliced(context.id, context.revision, |_| {})))
    }

    /// A task whose tool the caller may no longer use, that now hides more, or that was another
    /// tenant's, is unknown.
    async fn task(&self, key: Key, requester: &Requester) -> Result<TaskRecord, Error> {
        let (records, owner) = (self.toolbox.invoker.records(), owner_of(requester));
        let record: Option<TaskRecord> =
            records.get_json(TASK, key, &owner).await.map_err(store_down)?;
        let record = record.ok_or_else(unknown)?;
        let tool = self.toolbox.find_usable(&record.tool, requester).ok_or_else(unknown)?;
        let is_as_it_was = redaction_of(&tool) == record.redaction
            && binding_of(&tool, requester.caller.as_ref(), &requester.head) == record.setting;
        if is_as_it_was { Ok(record) } else { Err(unknown()) }
    }

    async fn describe_task(
        &self,
        key: Key,
        mut record: TaskRecord,
        CallContext { id, revision, requester, .. }: CallContext<'_>,
    ) -> Result<Outbound, Error> {
        let (records, owner) = (self.toolbox.invoker.records(), owner_of(requester));
        let mut pulse = None;
        if !record.state.is_final() {
            pulse = records.get(PULSE, key, &owner).await.map_err(store_down)?;
        }
        if !record.state.is_final() && pulse.is_none() {
            let caution = caution(record.is_read_only);
            let message = format!("The server that ran this task has stopped. {caution}");
            record.state = TaskState::Failed(Error::new(Code::INTERNAL_ERROR, message));
        }
        let mut open = Vec::new();
        if let TaskState::InputRequired(inquiry) = &record.state {
            open = self.unanswered(inquiry, &owner).await?;
            if open.is_empty() {
                record.state = TaskState::Working;
            }
        }

        Ok(Outbound::new(self.results.spliced(id, revision, |task| {
            record.write(task, key, self.toolbox.limits.result_lifetime);
            match &record.state {
                TaskState::Working => {
                    if let Some(report) = pulse.filter(|report| !report.is_empty()) {
                        task.text("statusMessage", &String::from_utf8_lossy(&report));
                    }
                }
                TaskState::InputRequired(inquiry) => {
                    task.value("inputRequests", &requests(inquiry, &open))
                }
                TaskState::Completed(result) => task.json("result", result.get()),
                TaskState::Failed(error) => {
                    task.text("statusMessage", error.message());
                    task.value("error", error);
                }
                TaskState::Cancelled => {}
            }
        })))
    }

    /// The index of each question that has no reply yet.
    async fn unanswered(&self, inquiry: &Inquiry, owner: &Owner) -> Result<Vec<usize>, Error> {
        let mut open = Vec::new();
        for index in 0..inquiry.questions.len() {
            let reply = self.toolbox.invoker.questions().reply_to(inquiry.key, index, owner).await;
            if reply.map_err(|failure| error_of(&failure))?.is_none() {
                open.push(index);
            }
        }
        Ok(open)
    }
}

/// A task never uses a key twice, so the handler's own keys will not do.
fn requests<'a>(inquiry: &'a Inquiry, open: &[usize]) -> BTreeMap<String, InputRequest<'a>> {
    let request = |&index: &usize| {
        let id = QuestionId { inquiry: inquiry.key, index };
        (id.to_string(), InputRequest::of(&inquiry.questions[index]))
    };
    open.iter().map(request).collect()
}

/// What to do about a task whose outcome is not known.
pub(super) fn caution(is_read_only: bool) -> &'static str {
    if is_read_only {
        "It changed nothing, and can be run again."
    } else {
        "Its write may have been applied; check before repeating it."
    }
}

/// The one answer for a task that never was, has expired, or is another caller's.
fn unknown() -> Error {
    Error::invalid_params("No task has this id; it may have expired.")
}

fn store_down(_: StoreError) -> Error {
    Error::new(
        Code::INTERNAL_ERROR,
        "The store that keeps tasks is full or unavailable; try again.",
    )
}
