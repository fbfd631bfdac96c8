//! Suggesting values for an argument of a prompt or a resource.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use axum::{BoxError, http::StatusCode};
use futures_util::{FutureExt, TryFutureExt, future::BoxFuture};
use serde::Deserialize;
use serde_json::Value;

use super::LiveCatalog;
use crate::{
    errors::{Diagnostic, DiagnosticCode::ArgumentUnresolved, Failure},
    handler::Caller,
    limits::contained,
    tool::Tool,
};

/// What a user has typed so far, for the function that suggests how it may go on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Completion {
    /// The start of the value.
    pub value: String,
    /// The other arguments that they have filled in. None of them has been checked.
    pub arguments: BTreeMap<String, String>,
    /// Who is asking. Suggest only what they may see.
    pub caller: Option<Caller>,
}

impl Completion {
    #[doc(hidden)]
    pub fn new(value: String, arguments: BTreeMap<String, String>, caller: Option<Caller>) -> Self {
        Self { value, arguments, caller }
    }
}

type Suggest =
    dyn Fn(Completion) -> BoxFuture<'static, Result<Vec<String>, BoxError>> + Send + Sync;

/// The app's function for one argument.
pub struct Completer {
    /// The name of a prompt, or the name or the URI template of a resource.
    owner: String,
    argument: String,
    suggest: Arc<Suggest>,
}

impl Completer {
    /// `owner` names the resource or prompt that has the argument.
    pub fn new<F, E>(
        owner: String,
        argument: String,
        suggest: impl Fn(Completion) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Vec<String>, E>> + Send + 'static,
        E: Into<BoxError>,
    {
        let suggest = move |typed| suggest(typed).map_err(|error| error.into()).boxed();
        Self { owner, argument, suggest: Arc::new(suggest) }
    }

    fn belongs_to(&self, tool: &Tool) -> bool {
        tool.name() == self.owner || tool.uri() == Some(&self.owner)
    }

    pub(super) fn mistake<'a>(
        &self,
        mut all: impl Iterator<Item = &'a Arc<Tool>>,
    ) -> Option<Diagnostic> {
        let has_it = |tool: &Arc<Tool>| {
            self.belongs_to(tool) && arguments_of(tool).iter().any(|own| own.name == self.argument)
        };
        let message = format!(
            "`.complete(..)` names the argument `{}`, and no prompt or resource of this name has it",
            self.argument
        );
        (!all.any(has_it)).then(|| Diagnostic::new(ArgumentUnresolved, &self.owner, message))
    }
}

/// One argument of a prompt, or one variable of a resource.
pub struct ViewArgument {
    /// As the schema publishes it.
    pub name: String,
    /// The schema's description of it.
    pub description: Option<String>,
    /// Whether a request must have it.
    pub is_required: bool,
    /// Its values, if its schema lists them.
    choices: Vec<String>,
}

/// The required ones first, in the order of their declaration.
pub fn arguments_of(tool: &Tool) -> Vec<ViewArgument> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Published {
        properties: BTreeMap<String, Value>,
        required: Vec<String>,
    }

    let Published { properties, required } =
        serde_json::from_str(tool.input_schema().get()).unwrap_or_default();
    let is_offered = |name: &str| {
        tool.endpoint.uri.as_ref().is_none_or(|uri| uri.variables().any(|own| own == name))
    };
    let mut arguments = Vec::new();
    for (name, schema) in properties.into_iter().filter(|(name, _)| is_offered(name)) {
        let description = schema["description"].as_str().map(str::to_owned);
        let (is_required, choices) = (required.contains(&name), choices(&schema));
        arguments.push(ViewArgument { name, description, is_required, choices });
    }
    let position = |name: &String| required.iter().position(|own| own == name);
    arguments.sort_by_key(|argument| position(&argument.name).unwrap_or(usize::MAX));
    arguments
}

fn choices(schema: &Value) -> Vec<String> {
    if schema["type"] == "boolean" {
        return vec!["true".into(), "false".into()];
    }
    let values = schema["enum"].as_array().into_iter().flatten().filter(|value| !value.is_null());
    let own = values.map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    let of_branches = schema["anyOf"].as_array().into_iter().flatten().flat_map(choices);
    own.chain(of_branches).collect()
}

impl LiveCatalog {
    /// The values for an argument, best first.
    pub async fn complete(
        &self,
        tool: &Tool,
        argument: &str,
        typed: Completion,
        deadline: Duration,
    ) -> Result<Vec<String>, Failure> {
        let mut completers = self.0.0.completers.iter();
        if let Some(completer) =
            completers.rfind(|own| own.belongs_to(tool) && own.argument == argument)
        {
            let suggest = Arc::clone(&completer.suggest);
            let suggesting = contained(deadline, async move { suggest(typed).await });
            return suggesting.await.map_err(|detail| {
                Failure::internal(tool.name(), StatusCode::INTERNAL_SERVER_ERROR, &detail)
            });
        }
        let Some(own) = arguments_of(tool).into_iter().find(|own| own.name == argument) else {
            return Err(Failure::invalid_field("argument.name", "is not one of its arguments"));
        };
        let (mut values, start) = (own.choices, typed.value.trim().to_lowercase());
        values.retain(|value| value.to_lowercase().contains(&start));
        values.sort_by_key(|value| !value.to_lowercase().starts_with(&start));
        Ok(values)
    }
}
