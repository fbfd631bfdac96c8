//! `invoke_tool` and `invoke_read_only_tool`.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use sezzlee_runtime::{
    ErrorCode, Tool,
    errors::Failure,
    invoke::{Delivery, Payload, Select, Selection, Success, TypedArguments},
    support::{Written, read_envelope},
};

use crate::jsonrpc::{read::AsObject, splice};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(super) struct Invoke {
    /// The tool's name, as search_tools gave it.
    pub(super) name: String,
    /// The tool's arguments, as its input schema describes them.
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    arguments: Option<InnerArguments>,
    /// The version that load_tool gave. If the tool has changed since, it does not run.
    version: Option<String>,
    select: Option<Select>,
}

/// As they were written. Unlike a `RawValue`, they are passed over only once.
#[derive(Deserialize)]
#[serde(from = "Written<'de>")]
struct InnerArguments(String);

impl From<Written<'_>> for InnerArguments {
    fn from(Written(json): Written<'_>) -> Self {
        Self(json.to_owned())
    }
}

/// A call of one of the app's tools, which the front end is to make.
pub(crate) struct Invocation {
    pub(crate) tool: Arc<Tool>,
    pub(crate) arguments: Option<String>,
    pub(crate) delivery: Delivery,
    pub(crate) refusal: Option<Failure>,
}

impl Invoke {
    /// A clean call is read as it stands, so that the tool's arguments are checked once, by the tool.
    pub(super) fn read(
        checker: &TypedArguments<Self>,
        sent: Option<&str>,
        max_nesting: usize,
    ) -> Result<Self, Failure> {
        let is_plain = |invoke: &Self| !invoke.select.as_ref().is_some_and(Select::has_conditions);
        match sent.and_then(read_envelope) {
            Some(AsObject(invoke)) if is_plain(&invoke) => Ok(invoke),
            _ => checker.read(sent, max_nesting + 1),
        }
    }

    pub(super) fn of_tool(self, tool: Arc<Tool>, only_if_read_only: bool) -> Invocation {
        let selection = self.select.filter(|select| !select.is_empty()).map(Selection::new);
        let version = self.version.filter(|version| !version.is_empty());
        let (name, is_read_only) = (tool.name(), tool.hints().read_only == Some(true));
        let refusal = if only_if_read_only && !is_read_only {
            let message = format!(
                "{name} is not marked read-only, so it did not run. Call it with invoke_tool."
            );
            Some(Failure::new(ErrorCode::NotReadOnly, message))
        } else if version.is_some_and(|version| version != tool.version()) {
            let message =
                format!("{name} has changed since that version, so it did not run. Load it again.");
            Some(Failure::new(ErrorCode::ToolChanged, message))
        } else {
            None
        };
        let (selection, refusal) = match selection.transpose() {
            Ok(selection) => (selection, refusal),
            Err(failure) => (None, refusal.or(Some(failure))),
        };
        let delivery = Delivery::Selectable(selection.map(Arc::new));
        let arguments = self.arguments.map(|InnerArguments(json)| json);
        Invocation { tool, arguments, delivery, refusal }
    }
}

/// The text of an invocation's result: the head, with any text or JSON as its `body`.
pub(crate) fn describe(success: &Success) -> String {
    let json = splice::extended(&success.head, |fields| match &success.payload {
        Payload::Json { text, .. } => fields.json("body", text),
        Payload::Text(text) => fields.text("body", text),
        Payload::Empty | Payload::Blocks(_) => {}
    });
    String::from_utf8(json).expect("JSON is UTF-8")
}
