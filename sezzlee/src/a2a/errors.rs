//! The errors of A2A, with the detail objects that its specification recommends.

use serde::Serialize;
use sezzlee_runtime::{ErrorCode, errors::Failure};

use crate::jsonrpc::{Code, Error};

pub(super) const TASK_NOT_FOUND: Reason = Reason { code: Code(-32001), name: "TASK_NOT_FOUND" };
const PUSH_NOT_SUPPORTED: Reason =
    Reason { code: Code(-32003), name: "PUSH_NOTIFICATION_NOT_SUPPORTED" };
pub(super) const UNSUPPORTED_OPERATION: Reason =
    Reason { code: Code(-32004), name: "UNSUPPORTED_OPERATION" };
pub(super) const CONTENT_TYPE_NOT_SUPPORTED: Reason =
    Reason { code: Code(-32005), name: "CONTENT_TYPE_NOT_SUPPORTED" };
pub(super) const VERSION_NOT_SUPPORTED: Reason =
    Reason { code: Code(-32009), name: "VERSION_NOT_SUPPORTED" };

/// The specification leaves this code to servers, and keeps those below it for itself.
const ACCESS_DENIED: Code = Code(-32000);

/// One of the specification's own errors.
pub(super) struct Reason {
    code: Code,
    name: &'static str,
}

impl Reason {
    pub(super) fn with(self, message: &str) -> Error {
        let info = ErrorDetail::ErrorInfo { reason: self.name, domain: "a2a-protocol.org" };
        Error::new(self.code, message).with_data(&[info])
    }
}

pub(super) fn no_push_notifications() -> Error {
    PUSH_NOT_SUPPORTED.with("This agent sends no push notifications.")
}

#[derive(Serialize)]
#[serde(tag = "@type", rename_all_fields = "camelCase")]
enum ErrorDetail<'a> {
    #[serde(rename = "type.googleapis.com/google.rpc.ErrorInfo")]
    ErrorInfo { reason: &'a str, domain: &'static str },
    #[serde(rename = "type.googleapis.com/google.rpc.BadRequest")]
    BadRequest { field_violations: Vec<Violation<'a>> },
    #[serde(rename = "type.googleapis.com/google.protobuf.Struct")]
    Whole { value: &'a Failure },
}

#[derive(Serialize)]
struct Violation<'a> {
    field: &'a str,
    description: &'a str,
}

/// A failed call as a JSON-RPC error. Its last detail is the failure as an MCP client would get it.
pub(super) fn of_failure(failure: &Failure) -> Error {
    let reason = failure.code.as_str().to_ascii_uppercase();
    let mut details = vec![ErrorDetail::ErrorInfo { reason: &reason, domain: "sezzlee" }];
    if !failure.fields.is_empty() {
        let fields = failure.fields.iter();
        let violations =
            fields.map(|field| Violation { field: &field.name, description: &field.message });
        details.push(ErrorDetail::BadRequest { field_violations: violations.collect() });
    }
    details.push(ErrorDetail::Whole { value: failure });

    let code = match failure.code {
        ErrorCode::UnknownTool
        | ErrorCode::UnknownArgument
        | ErrorCode::ValidationFailed
        | ErrorCode::BadRequest
        | ErrorCode::NotFound
        | ErrorCode::Conflict => Code::INVALID_PARAMS,
        ErrorCode::Unauthenticated | ErrorCode::Forbidden | ErrorCode::ClaimMissing => {
            ACCESS_DENIED
        }
        _ => Code::INTERNAL_ERROR,
    };
    Error::new(code, &failure.message).with_data(&details)
}
