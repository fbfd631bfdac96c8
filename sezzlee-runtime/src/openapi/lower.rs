//! From one operation to what its spec says.

use std::{borrow::Cow, collections::BTreeMap};

use super::{
    api_document::{ApiDocument, entries, items, text, to_value},
    credentials::Credentials,
    operation::Listed,
};
use crate::{
    json::Json,
    schema::{Components, Direction, Document, Lookup, Node, Schema, Wholes},
    spec::{Interface, ToolSpec, WrittenType, for_agents},
    tool::Publishing,
};

/// The work on one document. Its operations share the schemas that they refer to.
pub(super) struct Lowering<'s, 'a> {
    pub(super) api: &'s ApiDocument<'a>,
    pub(super) publishing: &'s Publishing,
    pub(super) credentials: Credentials,
    components: Components<'s>,
    pub(super) requests: Wholes,
    responses: Wholes,
}

impl<'s, 'a> Lowering<'s, 'a> {
    pub(super) fn new(
        api: &'s ApiDocument<'a>,
        lookup: Lookup<'s>,
        publishing: &'s Publishing,
    ) -> Self {
        Self {
            api,
            publishing,
            credentials: Credentials::of(api),
            components: Components::new(lookup, api.is_3_0),
            requests: Wholes::new(Direction::Request),
            responses: Wholes::new(Direction::Response),
        }
    }

    /// Completes `spec`, and gives its interface, whose documents have no definitions yet.
    pub(super) fn operation(
        &mut self,
        spec: &mut ToolSpec,
        listed: &Listed<'a>,
    ) -> Result<Interface, String> {
        let operation = &listed.operation;
        if spec.name.is_empty() {
            spec.name.clone_from(&operation.tool_name);
        }
        if spec.description.is_empty() {
            spec.description = description(listed);
        }
        if operation.is_deprecated() {
            spec.description.insert_str(0, "Deprecated. ");
        }
        spec.tags.extend_from_slice(operation.tags());
        spec.route = Some(operation.route());

        let mut interface = Interface {
            parameters: self.parameters(listed, spec)?,
            credentials: self.credentials.names(),
            base_paths: self.base_paths(listed),
            ..Interface::default()
        };
        if let (Some(body), WrittenType::Unwritten | WrittenType::Type(_)) =
            (listed.object.get("requestBody"), spec.body)
        {
            interface.body = self.body(body).map_err(|cause| format!("in its body, {cause}"))?;
        }
        let needs_output = matches!(spec.output, WrittenType::Unwritten)
            && (!self.publishing.omit_output_schemas
                || !spec.hide_output.is_empty()
                || !spec.show_output.is_empty());
        self.responses(listed.object, needs_output, &mut interface)
            .map_err(|cause| format!("in its response, {cause}"))?;
        if let (Some(output), true) = (&interface.output, self.responses.has_write_only) {
            let secret = write_only_names(&self.responses.document(output.root.clone()));
            let unnamed: Vec<String> =
                secret.into_iter().filter(|name| !spec.hide_output.contains(name)).collect();
            spec.hide_output.extend(unnamed);
        }
        Ok(interface)
    }

    pub(super) fn with_definitions(&self, mut interface: Interface) -> Interface {
        if let Some(body) = &mut interface.body {
            body.document = self.requests.document(body.document.root.clone());
        }
        interface.output = interface.output.map(|output| self.responses.document(output.root));
        interface
    }

    /// The schema of a parameter or of a media type. One that has none admits anything.
    pub(super) fn schema_in(
        &mut self,
        holder: Json<'a>,
        direction: Direction,
    ) -> Result<Schema, String> {
        let Some(schema) = holder.get("schema") else { return Ok(Node::anything()) };
        let wholes =
            if direction == Direction::Request { &mut self.requests } else { &mut self.responses };
        let read = self.components.read(&to_value(schema)?);
        read.and_then(|read| wholes.of(&read, &self.components)).map_err(|error| error.to_string())
    }

    /// The innermost `servers` counts, with its variables at their defaults.
    fn base_paths(&self, listed: &Listed<'a>) -> Vec<String> {
        let mut levels = [listed.object, listed.path_item, self.api.root].into_iter();
        let servers = levels.find(|level| items(*level, "servers").next().is_some());
        let path_of = |server: Json<'_>| {
            let mut url = text(server, "url")?.into_owned();
            for (name, variable) in entries(server, "variables") {
                url = url.replace(&format!("{{{name}}}"), &text(variable, "default")?);
            }
            let path = match url.split_once("//") {
                Some((_, after_scheme)) => &after_scheme[after_scheme.find('/')?..],
                None => &url,
            };
            Some(path.trim_end_matches('/').to_owned()).filter(|path| path.starts_with('/'))
        };
        servers.into_iter().flat_map(|level| items(level, "servers")).filter_map(path_of).collect()
    }
}

fn description(Listed { operation, object, path_item }: &Listed<'_>) -> String {
    let [summary, details] = ["summary", "description"].map(|name| {
        let written = text(*object, name).or_else(|| text(*path_item, name));
        for_agents(&written.unwrap_or(Cow::Borrowed("")))
    });
    match (summary.is_empty(), details.is_empty()) {
        (true, true) => operation.route(),
        (false, true) => summary,
        _ if details.starts_with(&summary) => details,
        _ => format!("{summary}\n\n{details}"),
    }
}

/// The names that a result has only as `writeOnly` fields.
fn write_only_names(result: &Document) -> Vec<String> {
    let mut is_write_only = BTreeMap::new();
    result.each_node(|node| {
        for (name, field) in &node.object().fields {
            *is_write_only.entry(name).or_insert(true) &=
                field.note("writeOnly") == Some(&true.into());
        }
    });
    is_write_only.into_iter().filter(|(_, always)| *always).map(|(name, _)| name.clone()).collect()
}
