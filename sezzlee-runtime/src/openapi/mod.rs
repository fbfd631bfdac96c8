//! Lowering the operations of OpenAPI documents into specs.
//!
//! | Step | Module |
//! |---|---|
//! | Finding operations, and naming their tools | `api_document`, `operation` |
//! | Choosing among them | this one |
//! | What one takes and gives | `lower`, with `parameters`, `body` and `responses` |

mod api_document;
mod body;
mod credentials;
mod lower;
mod operation;
mod parameters;
mod responses;

use std::{collections::HashMap, sync::Arc};

pub use operation::Operation;

use self::{
    api_document::{ApiDocument, MAX_NESTING},
    lower::Lowering,
    operation::Listed,
};
use crate::{
    errors::{
        Diagnostic,
        DiagnosticCode::{InvalidSetting, NameCollision, OperationLeftOut, OperationUnresolved},
        Mistake,
    },
    json::Parsed,
    spec::{OperationName, ToolSpec},
    tool::Publishing,
};

type ChooseOperation = Box<dyn FnMut(&Operation) -> Option<ToolSpec> + Send>;

/// A server's documents, and the functions that select operations from them.
#[derive(Default)]
pub struct Documents {
    pub(crate) texts: Vec<String>,
    pub(crate) selections: Vec<ChooseOperation>,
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
}

/// Has `None` for a text that is not JSON.
pub(crate) fn parse<'a>(
    texts: &'a [String],
    mistakes: &mut Vec<Diagnostic>,
) -> Vec<Option<Parsed<'a>>> {
    let mut documents = Vec::new();
    for text in texts {
        let parsed = Parsed::new(text, MAX_NESTING);
        if let Err(error) = &parsed {
            mistakes.push(unusable(&format!("it is {error}; for YAML, pass the parsed value")));
        }
        documents.push(parsed.ok());
    }
    documents
}

fn unusable(cause: &str) -> Diagnostic {
    Mistake::new(InvalidSetting, format!("the document cannot be used: {cause}")).about("openapi")
}

/// The operations of all the documents.
#[derive(Default)]
pub(crate) struct Operations<'a> {
    /// Whether the server was given any document, even one that cannot be used.
    has_documents: bool,
    apis: Vec<ApiDocument<'a>>,
    /// Each with its document's index.
    all: Vec<(usize, Listed<'a>)>,
    /// The paths that cannot be read, each with the cause.
    unreadable: Vec<(String, String)>,
    by_id: HashMap<String, Vec<usize>>,
    by_route: HashMap<String, Vec<usize>>,
}

impl<'a> Operations<'a> {
    pub(crate) fn list(
        documents: &'a [Option<Parsed<'a>>],
        mistakes: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut operations = Self { has_documents: !documents.is_empty(), ..Self::default() };
        for parsed in documents.iter().flatten() {
            match ApiDocument::new(parsed) {
                Ok(api) => operations.add(api),
                Err(cause) => mistakes.push(unusable(&cause)),
            }
        }
        operations.name_and_index();
        operations
    }

    fn add(&mut self, api: ApiDocument<'a>) {
        let (listed, unreadable) = operation::list(&api);
        let document = self.apis.len();
        self.all.extend(listed.into_iter().map(|listed| (document, listed)));
        self.unreadable.extend(unreadable);
        self.apis.push(api);
    }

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

    /// Every method and path, whether or not a tool is on it.
    pub(crate) fn routes(&self) -> impl Iterator<Item = String> {
        let of_any_method = self.unreadable.iter().map(|(path, _)| format!("* {path}"));
        of_any_method.chain(self.all.iter().map(|(_, listed)| listed.operation.route()))
    }

    pub(crate) fn warnings(&self) -> impl Iterator<Item = Diagnostic> {
        self.unreadable.iter().map(|(path, cause)| Diagnostic::new(OperationLeftOut, path, cause))
    }

    pub(crate) fn select(
        &self,
        mut selections: Vec<ChooseOperation>,
        mistakes: &mut Vec<Diagnostic>,
    ) -> Vec<ToolSpec> {
        if !self.has_documents && !selections.is_empty() {
            let message = "there is no document to select from; add `.openapi(&document)`";
            mistakes.push(Mistake::new(InvalidSetting, message).about("operations"));
        }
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

    /// Gives each spec that names an operation its interface.
    pub(crate) fn lower_into(&self, specs: &mut [ToolSpec], publishing: &Publishing) {
        // Without any document, a spec stays as it is, and is told so when it is built.
        if !self.has_documents {
            return;
        }
        let mut wanted: Vec<Vec<(&mut ToolSpec, &Listed<'_>)>> =
            self.apis.iter().map(|_| Vec::new()).collect();
        for spec in specs {
            match self.find(spec) {
                Some(Ok((document, listed))) => wanted[*document].push((spec, listed)),
                Some(Err(mistake)) => spec.interface = Some(Err(mistake)),
                None => {}
            }
        }
        for (api, wanted) in self.apis.iter().zip(wanted) {
            lower_all(api, wanted, publishing);
        }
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
            [] => Err(spec.missing_operation(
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

fn lower_all<'a>(
    api: &ApiDocument<'a>,
    wanted: Vec<(&mut ToolSpec, &Listed<'a>)>,
    publishing: &Publishing,
) {
    let lookup = |reference: &str| api_document::to_value(api.target_of(reference)?);
    let mut lowering = Lowering::new(api, &lookup, publishing);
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
