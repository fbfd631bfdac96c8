//! Reading a stored result, a page at a time.

use std::sync::Arc;

use axum::{body::Bytes, http::StatusCode};
use serde_json::value::RawValue;

use super::{
    ResultStore,
    opened::Opened,
    record::{BODY, BodyKind, RECORD, Ready, ResultRecord, ResultState},
};
use crate::{
    errors::{ErrorCode, Failure},
    handler::Block,
    json::push_key,
    limits::{Effort, Lease, Party, Unfinished},
    results::{
        notice::{next_call, notice_bytes, why},
        preview::illustrate,
        select::{Misfit, Oversized, Page, Scope, Select, Selection, Subject},
    },
    store::{Key, Owner, StoreError},
    tool::{Tool, redaction_of},
};

/// One call of `read_result`.
pub struct ReadRequest<'a> {
    /// As the agent sent it.
    pub handle: &'a str,
    /// The part that is wanted.
    pub selection: Selection,
    /// Who asks, which must be who made the call.
    pub owner: Owner,
    /// The name of the front end's tool, for the calls that an answer suggests.
    pub reading_tool: &'static str,
    /// As in [`Terms`](crate::invoke::Terms).
    pub text_cap: Option<usize>,
}

/// What a handle gives.
pub enum Reading {
    /// `{"body", "total"?, "nextOffset"?}`, after whatever of the head has not been told.
    Page(String),
    /// A write's outcome that is no text: its head as JSON, and its blocks.
    Blocks {
        /// Whose result it is.
        tool: Arc<Tool>,
        /// The text that goes before them.
        head: String,
        /// Whole, since media has no pages.
        blocks: Vec<Block>,
    },
    /// The error that a write ended in, as JSON.
    Failed(String),
}

/// One read of one result.
struct PageJob {
    key: Key,
    tool: Arc<Tool>,
    ready: Ready,
    selection: Selection,
    reading_tool: &'static str,
    text_limit: usize,
}

impl ResultStore {
    /// `visible_tool` gives the tool of a name, if the caller may see it now.
    pub async fn read(
        &self,
        request: ReadRequest<'_>,
        visible_tool: impl FnOnce(&str) -> Option<Arc<Tool>>,
    ) -> Result<Reading, Failure> {
        let ReadRequest { handle, selection, owner, reading_tool, text_cap } = request;
        let key = Key::parse(handle).ok_or_else(unavailable)?;
        let record = self.fetch(RECORD, key, &owner).await?;
        let record: ResultRecord = serde_json::from_slice(&record).map_err(|_| unavailable())?;
        let tool = visible_tool(&record.tool).ok_or_else(unavailable)?;
        if record.redaction != redaction_of(&tool) {
            return Err(unavailable());
        }
        let ready = match record.state {
            ResultState::Pending => return Err(pending()),
            ResultState::Failed(failure) => return Ok(Reading::Failed(failure.get().to_owned())),
            ResultState::Ready(ready) => ready,
        };
        let text_limit = self.text_limit(&tool).min(text_cap.unwrap_or(usize::MAX));
        let job = Arc::new(PageJob { key, tool, ready, selection, reading_tool, text_limit });
        if job.ready.form == BodyKind::Blocks && job.selection.select.is_empty() {
            let (body, _room) = self.fetch_body(&job, &owner).await?;
            return self
                .work(&job, owner.party, move |job, effort| job.blocks(&body, effort))
                .await;
        }

        let opened = match self.opened.get(key) {
            Some(opened) => opened,
            None => {
                let (body, _room) = self.fetch_body(&job, &owner).await?;
                self.work(&job, owner.party, move |job, effort| job.open(&body, effort)).await?
            }
        };
        self.opened.touch(key, Arc::clone(&opened));
        self.work(&job, owner.party, move |job, effort| job.page(&opened, effort)).await
    }

    async fn fetch(&self, kind: &str, key: Key, owner: &Owner) -> Result<Bytes, Failure> {
        self.records
            .get(kind, key, owner)
            .await
            .map_err(|error| store_down(&error))?
            .ok_or_else(unavailable)
    }

    async fn fetch_body(&self, job: &PageJob, owner: &Owner) -> Result<(Bytes, Lease), Failure> {
        let Some(room) = self.capacity.bytes.take(owner.party, job.ready.bytes) else {
            let message = "Too much data is in flight to open the result. Try again.";
            return Err(Failure::new(ErrorCode::RateLimited, message).retry_soon());
        };
        Ok((self.fetch(BODY, job.key, owner).await?, room))
    }

    /// Runs a step here if it is short, and else again on a thread that may block.
    async fn work<T: Send + 'static>(
        &self,
        job: &Arc<PageJob>,
        party: Party,
        step: impl Fn(&PageJob, &Effort) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        {
            let effort = Effort::inline();
            let outcome = step(job, &effort);
            if !effort.gave_up() {
                return outcome;
            }
        }
        let fault = |detail: &str| {
            Failure::internal(job.reading_tool, StatusCode::INTERNAL_SERVER_ERROR, &detail)
        };
        let own_job = Arc::clone(job);
        let off_worker = async {
            let turn = self.capacity.offload.turn(party, job.ready.bytes).await;
            match turn
                .map_err(|detail| fault(&detail))?
                .run(move |effort| step(&own_job, effort))
                .await
            {
                Ok(outcome) => outcome,
                Err(Unfinished::GaveUp) => Err(fault("the result takes too much work to read")),
                Err(Unfinished::Broke(detail)) => Err(fault(&detail)),
            }
        };
        let deadline = self.limits.call_timeout;
        tokio::time::timeout(deadline, off_worker).await.unwrap_or_else(|_| {
            let message = format!("The result was not read within {deadline:?}. Try again.");
            Err(Failure::new(ErrorCode::InvokeTimeout, message).retry_soon())
        })
    }
}

impl PageJob {
    fn blocks(&self, body: &[u8], effort: &Effort) -> Result<Reading, Failure> {
        if !effort.take_on(body.len()) {
            return Err(unavailable());
        }
        let blocks = serde_json::from_slice(body).map_err(|_| unavailable())?;
        let head = self.head().to_owned();
        Ok(Reading::Blocks { tool: Arc::clone(&self.tool), head, blocks })
    }

    fn open(&self, body: &[u8], effort: &Effort) -> Result<Arc<Opened>, Failure> {
        if !effort.take_on(body.len()) || body.len() != self.ready.bytes {
            return Err(unavailable());
        }
        let text = String::from_utf8(body.to_vec()).map_err(|_| unavailable())?;
        Ok(Arc::new(Opened::new(text, self.ready.form)))
    }

    fn head(&self) -> &str {
        self.ready.head.as_deref().map_or("{}", RawValue::get)
    }

    fn page(&self, opened: &Opened, effort: &Effort) -> Result<Reading, Failure> {
        opened.with_body(|whole, text| {
            let (selection, schema) = (&self.selection, self.tool.endpoint.output.as_ref());
            let scope =
                Scope { whole, text, selection, schema, text_limit: self.text_limit, effort };
            let view = opened.view(scope).map_err(|mistake| self.explain(mistake, effort))?;
            scope.check_window(&view).map_err(|mistake| self.explain(mistake, effort))?;
            let page =
                scope.page(&view, self.head().len()).map_err(|item| self.divert(&item, effort))?;
            Ok(Reading::Page(self.envelope(&page)))
        })
    }

    fn envelope(&self, page: &Page) -> String {
        let mut json = self.head().strip_suffix('}').unwrap_or("{").to_owned();
        push_key(&mut json, "body");
        json.push_str(&page.body);
        for (name, number) in [("total", page.total), ("nextOffset", page.next_offset)] {
            if let Some(number) = number {
                json.push_str(&format!(",\"{name}\":{number}"));
            }
        }
        json.push('}');
        json
    }

    fn explain(&self, mistake: Misfit<'_>, effort: &Effort) -> Failure {
        self.illustrated(Failure::invalid_fields(vec![mistake.field]), mistake.found, effort)
    }

    /// A stand-in within a page could be taken for data, so an item that does not fit is an error.
    fn divert(&self, item: &Oversized<'_>, effort: &Effort) -> Failure {
        let mut message =
            "The item at this offset is too large for a page. `next` reads it.".to_owned();
        if let Some(pointer) = &item.key_pointer {
            message.push_str(&format!(" Its key is at the pointer {pointer}."));
        }
        if item.next_offset.is_some() {
            message.push_str(" The other items go on at `nextOffset`.");
        }
        let mut failure = Failure::new(ErrorCode::ResponseTooLarge, message);
        failure.handle = Some(self.key.to_string());
        failure.next_offset = item.next_offset;
        failure.next = next_call(self.reading_tool, self.key, &item.select);
        if failure.json_len() > self.text_limit {
            let bare = Select::of_pointer(item.select.pointer().to_owned());
            failure.next = next_call(self.reading_tool, self.key, &bare);
        }
        self.illustrated(failure, Subject::Json(item.value), effort)
    }

    fn illustrated(&self, mut failure: Failure, subject: Subject<'_>, effort: &Effort) -> Failure {
        if effort.take_on(subject.len()) {
            illustrate(&mut failure, subject, notice_bytes(self.text_limit));
        }
        failure
    }
}

/// The one answer for a handle that is unknown, expired or another caller's, or whose tool is hidden.
fn unavailable() -> Failure {
    Failure::new(
        ErrorCode::ResultUnavailable,
        "No result has this handle; it may have expired. A read can be made again. A write may have been applied, so check before repeating it.",
    )
}

fn pending() -> Failure {
    let message = "The call is still running; do not repeat it. Read this handle again later.";
    Failure::new(ErrorCode::ResultPending, message).retry_soon()
}

fn store_down(error: &StoreError) -> Failure {
    let message = format!("The result cannot be read now, since {}. Try again.", why(error));
    Failure::new(ErrorCode::BackendUnavailable, message).retry_soon()
}
