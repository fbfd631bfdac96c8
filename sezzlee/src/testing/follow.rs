//! Putting a stored result together again, by the calls that an agent would make.

use std::time::Duration;

use axum::http::StatusCode;
use serde_json::{Value, json};
use sezzlee_runtime::{ErrorCode, support::name_of_step};

use super::{Client, Error};

const POLL_PERIOD: Duration = Duration::from_millis(50);

/// A value that is being read.
struct PartialValue {
    pointer: String,
    so_far: Value,
    /// `None` once its last page has been asked for.
    next_offset: Option<u64>,
}

impl PartialValue {
    fn at(pointer: &str) -> Self {
        Self { pointer: pointer.to_owned(), so_far: Value::Null, next_offset: Some(0) }
    }
}

impl Client {
    /// Items that are too large for a page may nest a hundred deep, so they wait in a list of their
    /// own rather than on the stack.
    pub(super) async fn read_part(&self, handle: &str, pointer: &str) -> Result<Value, Error> {
        let (mut part, mut around) = (PartialValue::at(pointer), Vec::<PartialValue>::new());
        loop {
            let Some(offset) = part.next_offset else {
                let Some(mut outer) = around.pop() else { return Ok(part.so_far) };
                append(&mut outer.so_far, self.as_page(handle, &part.pointer, part.so_far).await?);
                part = outer;
                continue;
            };
            let select = json!({ "pointer": part.pointer, "offset": offset });
            let result = self.read_result(handle, select).await?;
            let mut answer = result.json();
            let next_offset = answer["nextOffset"].as_u64();
            match (result.error_code(), answer.pointer("/next/arguments/select/pointer")) {
                (Some(ErrorCode::ResultPending), _) => tokio::time::sleep(POLL_PERIOD).await,
                (Some(ErrorCode::ResponseTooLarge), Some(Value::String(item))) => {
                    around.push(PartialValue { next_offset, ..part });
                    part = PartialValue::at(item);
                }
                (None, _) if answer.is_object() => {
                    append(&mut part.so_far, answer["body"].take());
                    part.next_offset = next_offset;
                }
                _ => return Err(Error { status: StatusCode::OK, body: result.text().to_owned() }),
            }
        }
    }

    /// Gives a page with only the item `value`, which is at `pointer`.
    async fn as_page(&self, handle: &str, pointer: &str, value: Value) -> Result<Value, Error> {
        let (parent, step) = pointer.rsplit_once('/').unwrap_or_default();
        // An index and a key look alike, so an empty page shows what the parent is.
        let empty = self.read_result(handle, json!({ "pointer": parent, "limit": 0 })).await?;
        if empty.json()["body"].is_array() {
            return Ok(Value::Array(vec![value]));
        }
        let key = match step.strip_prefix("~v") {
            Some(ordinal) => {
                Box::pin(self.read_part(handle, &format!("{parent}/~k{ordinal}"))).await?
            }
            None => name_of_step(step).into(),
        };
        Ok(Value::from_iter([(key.as_str().unwrap_or_default(), value)]))
    }
}

fn append(whole: &mut Value, page: Value) {
    match (whole, page) {
        (Value::Array(items), Value::Array(more)) => items.extend(more),
        (Value::Object(entries), Value::Object(more)) => entries.extend(more),
        (Value::String(text), Value::String(more)) => text.push_str(&more),
        (whole, first) => *whole = first,
    }
}
