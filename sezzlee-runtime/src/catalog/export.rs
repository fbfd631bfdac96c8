//! The catalog for people: a table to read, and JSON to keep under review.

use std::fmt;

use serde_json::{Value, json, value::RawValue};

use super::{Catalog, lengths::published_bytes};
use crate::{
    errors::DiagnosticCode::ToolNotRouted,
    spec::{Hints, ToolKind},
    tool::Tool,
};

impl Catalog {
    /// Every tool, resource and prompt as indented JSON with sorted keys, which changes only when a tool does.
    ///
    /// Keep it as a test snapshot, and a review shows what agents will see.
    pub fn to_json(&self) -> String {
        let mut tools: Value = self.all().iter().map(|tool| export(tool)).collect();
        tools.sort_all_objects();
        format!("{tools:#}\n")
    }
}

fn export(tool: &Tool) -> Value {
    let parse = |schema: &RawValue| serde_json::from_str::<Value>(schema.get()).ok();
    let hints: serde_json::Map<_, _> =
        written(tool.hints()).map(|(name, value)| (name.to_owned(), value.into())).collect();
    let scopes: Vec<&str> = tool.scopes().collect();
    let mut exported = json!({
        "kind": (tool.kind() != ToolKind::Tool).then(|| tool.kind().as_str()),
        "uri": tool.uri(),
        "confirm": tool.needs_approval().then_some(true),
        "task": tool.may_be_deferred().then_some(true),
        "scopes": (!scopes.is_empty()).then_some(scopes),
        "name": tool.name(),
        "title": tool.title(),
        "description": tool.description(),
        "route": tool.endpoint.written_route(),
        "family": tool.family(),
        "tags": tool.tags(),
        "hints": hints,
        "pinned": tool.is_pinned(),
        "skill": tool.is_skill(),
        "inputSchema": parse(tool.input_schema()),
        "outputSchema": tool.output_schema().and_then(parse),
    });
    if let Value::Object(fields) = &mut exported {
        fields.retain(|_, value| !value.is_null());
    }
    exported
}

fn written(hints: Hints) -> impl Iterator<Item = (&'static str, bool)> {
    let Hints { read_only, destructive, idempotent, open_world } = hints;
    [
        ("read_only", read_only),
        ("destructive", destructive),
        ("idempotent", idempotent),
        ("open_world", open_world),
    ]
    .into_iter()
    .filter_map(|(name, hint)| Some((name, hint?)))
}

impl fmt::Display for Catalog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let snapshot = self.0.current.load();
        let row = |tool: &Tool| {
            let hints = written(tool.hints()).map(|(name, value)| {
                if value { name.to_owned() } else { format!("{name} = false") }
            });
            let marks = [(tool.needs_approval(), "confirm"), (tool.may_be_deferred(), "task")];
            let hints =
                hints.chain(marks.into_iter().filter(|mark| mark.0).map(|mark| mark.1.into()));
            [
                match tool.kind() {
                    ToolKind::Tool => tool.name().to_owned(),
                    kind => format!("{} {}", kind.as_str(), tool.uri().unwrap_or(tool.name())),
                },
                tool.endpoint.written_route(),
                hints.collect::<Vec<_>>().join(", "),
                published_bytes(tool).to_string(),
                tool.parameters().to_owned(),
            ]
        };
        let heading = ["TOOL", "ROUTE", "HINTS", "BYTES", "ARGUMENTS"].map(str::to_owned);
        let rows: Vec<_> =
            [heading].into_iter().chain(self.all().iter().map(|tool| row(tool))).collect();
        let [names, routes, hints, sizes] =
            [0, 1, 2, 3].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
        for [name, route, hint, size, arguments] in &rows {
            writeln!(
                f,
                "{}",
                format!(
                    "{name:names$}  {route:routes$}  {hint:hints$}  {size:>sizes$}  {arguments}"
                )
                .trim_end()
            )?;
        }
        // The tools of the program's other servers would drown this one's.
        let mut own = snapshot.diagnostics.iter().filter(|found| found.code() != ToolNotRouted);
        own.try_for_each(|diagnostic| writeln!(f, "warning: {diagnostic}"))
    }
}
