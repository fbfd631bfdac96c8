use serde::Serialize;
use serde_json::value::RawValue;
use sezzlee_runtime::{Hints, Tool};

/// A tool as the protocol describes it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Definition<'a> {
    pub(super) name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) title: Option<&'a str>,
    pub(super) description: &'a str,
    pub(super) input_schema: &'a RawValue,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) output_schema: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) annotations: Option<Annotations>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) version: Option<String>,
}

impl<'a> Definition<'a> {
    pub(super) fn of(tool: &'a Tool) -> Self {
        Self {
            name: tool.name(),
            title: tool.title(),
            description: tool.description(),
            input_schema: tool.input_schema(),
            output_schema: tool.output_schema(),
            annotations: (tool.hints() != Hints::default()).then(|| Annotations(tool.hints())),
            version: None,
        }
    }
}

pub(super) struct Annotations(pub(super) Hints);

impl Serialize for Annotations {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Hints { read_only, destructive, idempotent, open_world } = self.0;
        let hints = [
            ("readOnlyHint", read_only),
            ("destructiveHint", destructive),
            ("idempotentHint", idempotent),
            ("openWorldHint", open_world),
        ];
        serializer.collect_map(hints.into_iter().filter_map(|(name, hint)| Some((name, hint?))))
    }
}
