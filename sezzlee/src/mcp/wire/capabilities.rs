//! What a client says that it can do, and the error for one that lacks something.

use serde::{Deserialize, de::IgnoredAny};
use serde_json::{json, value::RawValue};
use sezzlee_runtime::questions::{Abilities, Ability};

use crate::jsonrpc::{Code, Error};

const MISSING_CAPABILITY: Code = Code(-32021);

pub(crate) const TASKS: &str = "io.modelcontextprotocol/tasks";

/// A capability that is not written properly counts as absent, and the client is still served.
#[derive(Default, Deserialize)]
#[serde(bound = "'de: 'a")]
pub(super) struct ClientCapabilities<'a> {
    elicitation: Option<&'a RawValue>,
    extensions: Option<&'a RawValue>,
}

impl ClientCapabilities<'_> {
    pub(super) fn abilities(&self) -> Abilities {
        #[derive(Deserialize)]
        struct Modes {
            form: Option<IgnoredAny>,
            url: Option<IgnoredAny>,
        }
        match self.elicitation.map(|modes| serde_json::from_str(modes.get())) {
            // One that names no mode has forms.
            Some(Ok(Modes { form, url })) => {
                Abilities { forms: form.is_some() || url.is_none(), urls: url.is_some() }
            }
            _ => Abilities::default(),
        }
    }

    pub(super) fn follows_tasks(&self) -> bool {
        #[derive(Deserialize)]
        struct Extensions {
            #[serde(rename = "io.modelcontextprotocol/tasks")]
            tasks: Option<IgnoredAny>,
        }
        let extensions = self.extensions.map(|all| serde_json::from_str(all.get()));
        matches!(extensions, Some(Ok(Extensions { tasks: Some(_) })))
    }
}

pub(crate) fn lacks_ability(ability: Ability, message: &str) -> Error {
    let mode = match ability {
        Ability::Forms => "form",
        Ability::Urls => "url",
    };
    let required = json!({ "requiredCapabilities": { "elicitation": { mode: {} } } });
    Error::new(MISSING_CAPABILITY, message).with_data(&required)
}

pub(crate) fn lacks_tasks(message: &str) -> Error {
    let required = json!({ "requiredCapabilities": { "extensions": { TASKS: {} } } });
    Error::new(MISSING_CAPABILITY, message).with_data(&required)
}
