//! A JSON or text result: redacted, trimmed as asked, and held to its limit.

use axum::http::StatusCode;

use super::{
    Delivery, Head, Payload, Reader, Structured, Success, Verdict,
    headers::Kind,
    notice::{Notice, notice_bytes},
    parse,
    select::{Misfit, Page, Scope, Selection, Subject},
    stored::{BodyKind, Held},
    unfinished,
};
use crate::{
    errors::{ErrorCode, Failure, FieldError},
    json::{FieldTree, escaped_len, may_have_fields},
    limits::Effort,
};

/// Room for the other fields of an `output_schema_mismatch`.
const MISMATCH_BYTES: usize = 200;

/// What becomes of a body.
enum Fit {
    Text,
    Json(Structured),
    Part(Page),
    /// It goes to the store.
    Held(BodyKind, Notice),
}

impl Reader {
    /// Takes the text out of `received` only once it is sure to be passed on.
    pub(super) fn body(
        &self,
        received: &mut String,
        kind: Kind,
        status: StatusCode,
        mut head: Head,
        effort: &Effort,
    ) -> Result<Verdict, Failure> {
        let mut changed = self.without_hidden(received, kind, status, effort)?;
        if let Some(fields) = &self.tool.endpoint.shown.fields {
            let text = changed.as_deref().unwrap_or(received);
            changed = Some(self.only_shown(fields, text, status, effort)?);
        }
        let fit = self.fit(changed.as_deref().unwrap_or(received), kind, &head, effort)?;
        if effort.gave_up() {
            return Err(unfinished());
        }
        let text = changed.unwrap_or_else(|| std::mem::take(received));
        let payload = match fit {
            Fit::Text => Payload::Text(text),
            Fit::Json(structured) => Payload::Json { text, structured },
            Fit::Part(page) => {
                head.total = page.total;
                Payload::Json { text: page.body, structured: Structured::No }
            }
            Fit::Held(form, notice) => return Ok(Held::new(text, form, head, notice).into()),
        };
        Ok(Verdict::Delivered(Success { head, payload }))
    }

    /// Applies `hide_output`. Gives `None` if that changes nothing.
    fn without_hidden(
        &self,
        text: &str,
        kind: Kind,
        status: StatusCode,
        effort: &Effort,
    ) -> Result<Option<String>, Failure> {
        let Some(redaction) = self.redaction(true, effort) else { return Ok(None) };
        let redacted = match kind {
            Kind::Json => {
                let parsed = parse(text, effort)?.map_err(|_| self.withheld(status, effort))?;
                redaction.json(&parsed)
            }
            _ => redaction.text(text),
        };
        redacted.map_err(|_| self.withheld(status, effort))
    }

    /// Applies `show_output`. What has no fields cannot be shown to hold only those.
    fn only_shown(
        &self,
        fields: &FieldTree,
        text: &str,
        status: StatusCode,
        effort: &Effort,
    ) -> Result<String, Failure> {
        match parse(text, effort)? {
            Ok(parsed) if may_have_fields(parsed.root()) => {
                let mut shown = String::new();
                fields.write(parsed.root(), FieldTree::TOP, &mut shown);
                Ok(shown)
            }
            _ => Err(self.withheld(status, effort)),
        }
    }

    fn fit(&self, text: &str, kind: Kind, head: &Head, effort: &Effort) -> Result<Fit, Failure> {
        if let Some(selection) = self.selection() {
            return with_subject(text, kind, effort, |whole| {
                self.selected(whole, text, selection, head, effort)
            });
        }
        let mut bytes = text.len();
        if bytes <= self.text_limit {
            match self.structure_of(text, kind, head, effort) {
                Ok(structured) => {
                    bytes = self.answer_bytes(text, structured.as_ref(), head);
                    if bytes <= self.text_limit {
                        return Ok(structured.map_or(Fit::Text, Fit::Json));
                    }
                }
                // An error that could not hold the whole result would lose the rest of it.
                Err(failure) => {
                    bytes = escaped_len(text)
                        + head.json_len()
                        + failure.message.len()
                        + MISMATCH_BYTES;
                    if bytes <= self.text_limit || failure.code != ErrorCode::OutputSchemaMismatch {
                        return Err(failure);
                    }
                }
            }
        }
        with_subject(text, kind, effort, |whole| {
            Ok(Fit::Held(BodyKind::of(whole), self.over_limit(whole, bytes, head)?))
        })
    }

    /// The size of the larger half of the answer. `structured` is `None` for a text.
    fn answer_bytes(&self, text: &str, structured: Option<&Structured>, head: &Head) -> usize {
        const BODY_KEY: usize = r#","body":"#.len();

        match (&self.terms.delivery, structured) {
            (Delivery::Plain, _) => text.len(),
            (Delivery::Structured, Some(Structured::Rewritten(json))) => {
                json.len().max(text.len() + self.head_bytes(head))
            }
            (Delivery::Structured, Some(Structured::UnderResult)) => {
                text.len() + r#"{"result":}"#.len()
            }
            (Delivery::Structured, _) => text.len() + self.head_bytes(head),
            (Delivery::Selectable(_), Some(_)) => head.json_len() + BODY_KEY + text.len(),
            (Delivery::Selectable(_), None) => head.json_len() + BODY_KEY + escaped_len(text),
        }
    }

    /// What the head adds to the text of an answer.
    pub(super) fn head_bytes(&self, head: &Head) -> usize {
        match self.terms.delivery {
            Delivery::Plain => 0,
            Delivery::Structured if head.headers.is_empty() => 0,
            Delivery::Structured | Delivery::Selectable(_) => head.json_len(),
        }
    }

    /// A part that is cut short would look complete, so the whole is then stored instead.
    fn selected(
        &self,
        whole: Subject<'_>,
        text: &str,
        selection: &Selection,
        head: &Head,
        effort: &Effort,
    ) -> Result<Fit, Failure> {
        let schema = self.tool.endpoint.output.as_ref();
        let scope = Scope { whole, text, selection, schema, text_limit: self.text_limit, effort };
        let page = scope.view().and_then(|view| {
            scope.check_window(&view)?;
            Ok(scope.page(&view, head.json_len()))
        });
        if effort.gave_up() {
            return Err(unfinished());
        }
        let is_write = !self.tool.hints().is_read_only();
        let notice = match page {
            Ok(_) if is_write && selection.select.only_counts() => {
                let field = FieldError::new(
                    "select.limit",
                    "is 0, which would show nothing of what this write answered",
                );
                self.wrong_selection(Misfit { field, found: whole }, head)
            }
            Ok(Ok(mut page)) if !page.is_cut => {
                if !selection.select.counts() {
                    page.total = None;
                }
                return Ok(Fit::Part(page));
            }
            Ok(_) => self.over_limit(whole, text.len(), head),
            Err(mistake) => self.wrong_selection(mistake, head),
        };
        let mut notice = notice?;
        if is_write && escaped_len(text) + notice_bytes(self.text_limit) <= self.text_limit {
            notice.keep_in_case(whole);
        }
        Ok(Fit::Held(BodyKind::of(whole), notice))
    }
}

/// What only claims to be JSON, or nests too deeply to be read as such, is a text.
pub(super) fn with_subject<T>(
    text: &str,
    kind: Kind,
    effort: &Effort,
    work: impl FnOnce(Subject<'_>) -> Result<T, Failure>,
) -> Result<T, Failure> {
    if kind == Kind::Json
        && let Ok(parsed) = parse(text, effort)?
    {
        return work(Subject::Json(parsed.root()));
    }
    work(Subject::Text(text))
}
