//! Lowering the operations of OpenAPI documents into specs.
//!
//! | Step | Module |
//! |---|---|
//! | Finding operations, and naming their tools | `source`, `operation` |
//! | Choosing among them | this one |
//! | What one takes and gives | `lower`, with `parameters`, `body` and `responses` |

mod body;
mod credentials;
mod lower;
mod operation;
mod parameters;
mod responses;
mod source;

use std::{collections::HashMap, sync::Arc};

pub use operation::Operation;

use self::{
    lower::Lowering,
    operation::Listed,
    source::{MAX_NESTING, Source},
};
use crate::{
    errors::{
        Diagnostic,
        DiagnosticCode::{
            InvalidSetting, NameCollision, OperationLeftOut, OperationUnresolved, ToolNotRouted,
        },
        Mistake,
    },
    json::Parsed,
    spec::{OperationName, ServerWide, ToolSpec},
    tool::Publishing,
};

type Select = Box<dyn FnMut(&Operation) -> Option<ToolSpec> + Send>;

/// A server's documents, and the functions that select operations from them.
#[derive(Default)]
pub struct Documents {
    texts: Vec<String>,
    selections: Vec<Select>,
}

/// What the documents say beyond the specs.
#[derive(Default)]
pub(crate) struct Imported {
    /// Every method and path, whether or not a tool is on it.
    pub(crate) routes: Vec<String>,
    pub(crate) mistakes: Vec<Diagnostic>,
    pub(crate) warnings: Vec<Diagnostic>,
}

impl Documents {
    /// A document that is a string is taken for JSON text.
    pub fn add(&mut self, document: &(impl serde::Serialize + ?Sized)) -> Result<(), String> {
        let mut json = serde_json::to_string(document)
            .map_err(|error| format!("it cannot be written as JSON: {error}"))?;
        if json.starts_with('"') {
            let text: String = serde_json::from_str(&json).map_err(|error| error.to_string())?;
            json = text.trim_start_matches('\u{feff}').to_owned();
        }
        self.texts.push(json);
        Ok(())
    }

    /// Adds a rule that is asked about each operation.
    pub fn select(&mut self, select: impl FnMut(&Operation) -> Option<ToolSpec> + Send + 'static) {
        self.selections.push(Box::new(select));
    }

    /// Adds the selected specs, and gives each spec that names an operation its interface.
    pub(crate) fn import(
        mut self,
        specs: &mut Vec<ToolSpec>,
        server_wide: &ServerWide,
        publishing: &Publishing,
    ) -> Imported {
        let mut imported = Imported::default();
        let mut refuse = |cause: String| {
            imported.mistakes.push(
                Mistake::new(InvalidSetting, format!("the document cannot be used: {cause}"))
                    .about("openapi"),
            );
        };
        let parsed = self.texts.iter().map(|text| Parsed::new(text, MAX_NESTING));
        let parsed: Vec<Parsed<'_>> = parsed
            .filter_map(|parsed| {
                parsed
                    .map_err(|error| {
                        refuse(format!("it is {error}; for YAML, pass the parsed value"))
                    })
                    .ok()
            })
            .collect();
        let sources: Vec<Source<'_>> = parsed
            .iter()
            .filter_map(|parsed| Source::new(parsed).map_err(&mut refuse).ok())
            .collect();
        if self.texts.is_empty() && !self.selections.is_empty() {
            let message = "there is no document to select from; add `.openapi(&document)`";
            imported.mistakes.push(Mistake::new(InvalidSetting, message).about("operations"));
        }

        let mut operations = Operations::default();
        for (document, source) in sources.iter().enumerate() {
            let (listed, unreadable) = operation::list(source);
            operations.all.extend(listed.into_iter().map(|listed| (document, listed)));
            for (path, cause) in unreadable {
                imported.warnings.push(Mistake::new(OperationLeftOut, cause).about(&path));
                imported.routes.push(format!("* {path}"));
            }
        }
        operations.name_and_index();
        imported.routes.extend(operations.all.iter().map(|(_, listed)| listed.operation.route()));

        specs.extend(operations.select(&mut self.selections, &mut imported.mistakes));
        // What a spec hides and fills decides what is read of its operation.
        specs.iter_mut().for_each(|spec| server_wide.apply_to(spec));
        let mut wanted: Vec<Vec<(&mut ToolSpec, &Listed<'_>)>> =
            sources.iter().map(|_| Vec::new()).collect();
        // Without any document, a spec stays as it is, and is told so when it is built.
        let specs = if self.texts.is_empty() { &mut [][..] } else { &mut specs[..] };
        for spec in specs {
            match operations.find(spec) {
                Some(Ok((document, listed))) => wanted[*document].push((spec, listed)),
                Some(Err(mistake)) => spec.interface = Some(Err(mistake)),
                None => {}
            }
        }
        for (source, wanted) in sources.iter().zip(wanted) {
            lower_all(source, wanted, publishing);
        }
        imported
    }
}

fn lower_all<'a>(
    source: &Source<'a>,
    wanted: Vec<(&mut ToolSpec, &Listed<'a>)>,
    publishing: &Publishing,
) {
    let lookup = |reference: &str| source::to_value(source.target_of(reference)?);
    let mut lowering = Lowering::new(source, &lookup, publishing);
    let lowered: Vec<_> =
        wanted.into_iter().map(|(spec, listed)| (lowering.operation(spec, listed), spec)).collect();
    for (interface, spec) in lowered {
        spec.interface = Some(match interface {
            Ok(interface) => Ok(Arc::new(lowering.with_definitions(interface))),
            Err(cause) => Err(Mistake::new(
                OperationUnresolved,
                format!("its operation cannot be a tool: {cause}"),
            )),
        });
    }
}

/// The operations of all the documents, each with its document's index.
#[derive(Default)]
struct Operations<'a> {
    all: Vec<(usize, Listed<'a>)>,
    by_id: HashMap<String, Vec<usize>>,
    by_route: HashMap<String, Vec<usize>>,
}

impl<'a> Operations<'a> {
    fn name_and_index(&mut self) {
        operation::name_tools(
            self.all.iter_mut().map(|(_, listed)| &mut listed.operation).collect(),
        );
        for (index, (_, Listed { operation, .. })) in self.all.iter().enumerate() {
            self.by_route.entry(operation.route()).or_default().push(index);
            if let Some(id) = operation.id() {
                self.by_id.entry(id.to_owned()).or_default().push(index);
            }
        }
    }

    fn select(&self, selections: &mut [Select], mistakes: &mut Vec<Diagnostic>) -> Vec<ToolSpec> {
        let mut selected: Vec<ToolSpec> = Vec::new();
        for (_, Listed { operation, .. }) in &self.all {
            let first_own = selected.len();
            for spec in selections.iter_mut().filter_map(|select| select(operation)) {
                // Keeping either would drop what the other hides and fills.
                if selected[first_own..].iter().any(|earlier| earlier.name == spec.name) {
                    let message = "two calls of `.operations(..)` select it; select it once, or give each its own name";
                    mistakes.push(Mistake::new(NameCollision, message).about(&spec.name));
                }
                selected.push(ToolSpec { is_selected: true, ..spec });
            }
        }
        selected
    }

    /// Gives `None` for a spec that names no operation.
    fn find(&self, spec: &ToolSpec) -> Option<Result<&(usize, Listed<'a>), Mistake>> {
        let under = |index: &HashMap<String, Vec<usize>>, key: &str| {
            index.get(key).cloned().unwrap_or_default()
        };
        let (found, sought) = match (spec.operation.as_ref()?, &spec.route) {
            (OperationName::OfFunction(_), Some(route)) => {
                (under(&self.by_route, route), format!("`{route}`"))
            }
            (OperationName::Written(id), Some(route)) => {
                let mut found = under(&self.by_route, route);
                found.retain(|&index| self.all[index].1.operation.id() == Some(id));
                (found, format!("`{id}` on `{route}`"))
            }
            (OperationName::Written(name), None) if self.by_route.contains_key(name) => {
                (under(&self.by_route, name), format!("`{name}`"))
            }
            (OperationName::Written(id) | OperationName::OfFunction(id), None) => {
                (under(&self.by_id, id), format!("`{id}`"))
            }
        };
        Some(match found[..] {
            [only] => Ok(&self.all[only]),
            [] => Err(Mistake::new(
                // An attribute can be linked in without being meant for this server.
                if spec.handler.is_some() { ToolNotRouted } else { OperationUnresolved },
                format!(
                    "the OpenAPI document has no operation {sought}. Name one by its `operationId`, or by its method and \
                     path as the document writes them: `route = \"GET /orders/{{id}}\"`, `ToolSpec::operation(\"GET /orders/{{id}}\")`"
                ),
            )),
            _ => {
                let routes: Vec<String> =
                    found.iter().map(|&index| self.all[index].1.operation.route()).collect();
                let message = format!(
                    "several operations are {sought} ({}); choose one with `route = \"{1}\"` or `ToolSpec::operation(\"{1}\")`",
                    routes.join(", "),
                    routes[0]
                );
                Err(Mistake::new(OperationUnresolved, message))
            }
        })
    }
}
