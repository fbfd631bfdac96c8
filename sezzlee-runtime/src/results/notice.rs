//! The short answer that stands in for a result: why, its handle, its outline, and the next call.

use axum::http::StatusCode;
use serde::Serialize;
use serde_json::{
    Map, Value,
    value::{RawValue, to_raw_value},
};

use super::{
    Head, Reader,
    preview::illustrate,
    select::{Misfit, Select, Subject, to_largest_part},
};
use crate::{
    errors::{ErrorCode, Failure},
    store::{Key, StoreError},
};

/// It leaves room under 4,000 bytes for a protocol's own fields.
const NOTICE_BYTES: usize = 3600;

pub(crate) const APPLIED: &str = "The call was applied; do not repeat it.";

/// The size of a notice under this limit on results.
pub(super) fn notice_bytes(text_limit: usize) -> usize {
    NOTICE_BYTES.min(text_limit)
}

/// A call of the front end's tool for stored results.
pub(super) fn next_call(reading_tool: &str, key: Key, select: &Select) -> Option<Box<RawValue>> {
    #[derive(Serialize)]
    struct NextCall<'a> {
        name: &'a str,
        arguments: NextArguments<'a>,
    }

    #[derive(Serialize)]
    struct NextArguments<'a> {
        handle: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        select: Option<&'a Select>,
    }

    let select = (!select.is_empty()).then_some(select);
    let arguments = NextArguments { handle: key.to_string(), select };
    to_raw_value(&NextCall { name: reading_tool, arguments }).ok()
}

/// Tells the agent of a write that has outlived its deadline how to learn its outcome.
pub(crate) fn offer_outcome(
    failure: &mut Failure,
    reading_tool: &str,
    key: Key,
    announcement: Result<(), StoreError>,
) {
    let advice = match announcement {
        Ok(()) => {
            failure.handle = Some(key.to_string());
            failure.next = next_call(reading_tool, key, &Select::default());
            format!(" Its outcome will be stored: read it with {reading_tool}, as in `next`.")
        }
        Err(error) => format!(" Its outcome cannot be kept, since {}.", why(&error)),
    };
    failure.message.push_str(&advice);
}

/// It is written before the store is asked, while the result is still parsed.
pub(crate) struct Notice {
    pub(super) key: Key,
    /// As it reads once the result is stored.
    failure: Failure,
    /// How much of its message holds either way.
    cause_len: usize,
    /// If the result is not stored: those headers that fit, where not all do, and a body that fits.
    short_headers: Option<Box<RawValue>>,
    whole: Option<Box<RawValue>>,
}

impl Notice {
    pub(crate) fn failure(&self) -> &Failure {
        &self.failure
    }

    pub(super) fn keep_in_case(&mut self, whole: Subject<'_>) {
        self.whole = match whole {
            Subject::Json(json) => RawValue::from_string(json.to_compact()).ok(),
            Subject::Text(text) => to_raw_value(text).ok(),
        };
    }

    pub(super) fn stored(self) -> Failure {
        self.failure
    }

    pub(super) fn not_stored(self, error: &StoreError) -> Failure {
        let mut failure = self.failure;
        failure.message.truncate(self.cause_len);
        failure.message.push_str(&format!(" It was not kept, since {}.", why(error)));
        if !failure.message.contains(APPLIED) {
            failure.message.push_str(" Narrow it with the tool's arguments, or try again later.");
        }
        (failure.handle, failure.next) = (None, None);
        failure.headers = failure.headers.take().or(self.short_headers);
        if let Some(whole) = self.whole {
            (failure.body, failure.sample) = (Some(whole), None);
            failure.message.push_str(" `body` holds all of it.");
        }
        failure
    }
}

/// What an agent may know of it.
pub(super) fn why(error: &StoreError) -> &'static str {
    match error {
        StoreError::Full => "the server's store is full",
        StoreError::Unavailable(_) => "the server's store is unavailable",
    }
}

impl Reader {
    /// For a result that no store will hold.
    pub(super) fn too_large(&self, size: &str) -> Failure {
        let advice = if self.tool.hints().is_read_only() {
            "Narrow it with the tool's arguments, such as a filter or a smaller page."
        } else {
            APPLIED
        };
        Failure::new(ErrorCode::ResponseTooLarge, format!("The result is {size}. {advice}"))
    }

    /// `bytes` is the size of the answer that it would have made.
    pub(super) fn over_limit(
        &self,
        whole: Subject<'_>,
        bytes: usize,
        head: &Head,
    ) -> Result<Notice, Failure> {
        let size = format!("{bytes} bytes, and the limit is {}", self.text_limit);
        let Some(reading_tool) = self.terms.reading_tool else {
            let mut failure = self.too_large(&size);
            illustrate(&mut failure, whole, notice_bytes(self.text_limit));
            return Err(failure);
        };
        let select = match (self.selection(), whole) {
            (Some(selection), _) => selection.select.clone(),
            (None, Subject::Json(root)) => {
                Select::of_pointer(to_largest_part(root, self.text_limit))
            }
            (None, Subject::Text(_)) => Select::default(),
        };
        let cause = Failure::new(ErrorCode::ResponseTooLarge, format!("The result is {size}."));
        Ok(self.notice(cause, whole, reading_tool, &select, head))
    }

    /// The tool has run, and need not run again for a better `select`.
    pub(super) fn wrong_selection(
        &self,
        mistake: Misfit<'_>,
        head: &Head,
    ) -> Result<Notice, Failure> {
        let cause = Failure::invalid_fields(vec![mistake.field]);
        let Some(reading_tool) = self.terms.reading_tool else { return Err(cause) };
        Ok(self.notice(cause, mistake.found, reading_tool, &Select::default(), head))
    }

    fn notice(
        &self,
        mut failure: Failure,
        shown: Subject<'_>,
        reading_tool: &str,
        select: &Select,
        head: &Head,
    ) -> Notice {
        let (key, max_bytes) = (Key::random(), notice_bytes(self.text_limit));
        if !self.tool.hints().is_read_only() {
            failure.message.extend([" ", APPLIED]);
        }
        let cause_len = failure.message.len();
        failure.message.push_str(&format!(
            " The whole result is stored: read it with {reading_tool}, as in `next`. `select` takes only what you need."
        ));
        failure = failure.with_status(StatusCode::from_u16(head.status).unwrap_or_default());
        failure.handle = Some(key.to_string());
        failure.next = next_call(reading_tool, key, select);
        if failure.json_len() > max_bytes * 2 / 3 {
            failure.next = next_call(reading_tool, key, &Select::default());
        }
        // Headers that do not fit here come with each page instead.
        if !head.headers.is_empty() && failure.json_len() + head.json_len() <= max_bytes * 2 / 3 {
            failure.headers = to_raw_value(&head.headers).ok();
        }
        let short_headers =
            if failure.headers.is_none() { shortest_headers(head, max_bytes / 8) } else { None };
        illustrate(
            &mut failure,
            shown,
            max_bytes - short_headers.as_ref().map_or(0, |json| json.get().len()),
        );
        Notice { key, failure, cause_len, short_headers, whole: None }
    }
}

/// As many of the headers as fit in `bytes`.
fn shortest_headers(head: &Head, mut bytes: usize) -> Option<Box<RawValue>> {
    let Ok(Value::Object(all)) = serde_json::to_value(&head.headers) else { return None };
    let mut all: Vec<_> = all
        .into_iter()
        .map(|(name, value)| (name.len() + value.to_string().len() + 4, name, value))
        .collect();
    all.sort_by_key(|(size, ..)| *size);
    let mut fitting = Map::new();
    for (size, name, value) in all {
        let Some(left) = bytes.checked_sub(size) else { break };
        bytes = left;
        fitting.insert(name, value);
    }
    if fitting.is_empty() { None } else { to_raw_value(&fitting).ok() }
}
