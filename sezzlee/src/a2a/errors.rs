//! The errors of A2A, with the detail objects that its specification recommends.

use serde::Serialize;
use serde_json::{Value, json};
use sezzlee_runtime::{ErrorCode, Failure};

use crate::jsonrpc::{Error, INTERNAL_ERROR, INVALID_PARAMS};

pub(super) const TASK_NOT_FOUND: Kind = Kind(-32001, "TASK_NOT_FOUND");
pub(super) const PUSH_NOT_SUPPORTED: Kind = Kind(-32003, "PUSH_NOTIFICATION_NOT_SUPPORTED");
pub(super) const UNSUPPORTED_OPERATION: Kind = Kind(-32004, "UNSUPPORTED_OPERATION");
pub(super) const CONTENT_TYPE_NOT_SUPPORTED: Kind = Kind(-32005, "CONTENT_TYPE_NOT_SUPPORTED");
pub(super) const VERSION_NOT_SUPPORTED: Kind = Kind(-32009, "VERSION_NOT_SUPPORTED");

/// An error's code and reason.
pub(super) struct Kind(i32, &'static str);

impl Kind {
    pub(super) fn with(self, message: &str) -> Error {
        Error::new(self.0, message).with_data(&[error_info(self.1, "a2a-protocol.org")])
    }
}

fn error_info(reason: &str, domain: &str) -> Value {
    json!({ "@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": reason, "domain": domain })
}

/// A failed call as a JSON-RPC error. Its last detail is the failure as an MCP client would get it.
pub(super) fn of_failure(failure: &Failure) -> Error {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Detail<'a> {
        Standard(Value),
        Whole {
            #[serde(rename = "@type")]
            type_url: &'static str,
            value: &'a Failure,
        },
    }

    let mut details =
        vec![Detail::Standard(error_info(&failure.code.as_str().to_ascii_uppercase(), "sezzlee"))];
    if !failure.fields.is_empty() {
        let violations = failure
            .fields
            .iter()
            .map(|field| json!({ "field": field.name, "description": field.message }));
        details.push(Detail::Standard(json!({
            "@type": "type.googleapis.com/google.rpc.BadRequest",
            "fieldViolations": violations.collect::<Value>(),
        })));
    }
    details.push(Detail::Whole {
        type_url: "type.googleapis.com/google.protobuf.Struct",
        value: failure,
    });

    use ErrorCode::{
        BadRequest, Conflict, NotFound, UnknownArgument, UnknownTool, ValidationFailed,
    };
    let is_callers_fault = matches!(
        failure.code,
        UnknownTool | UnknownArgument | ValidationFailed | BadRequest | NotFound | Conflict
    );
    Error::new(if is_callers_fault { INVALID_PARAMS } else { INTERNAL_ERROR }, &failure.message)
        .with_data(&details)
}
