//! `read_result`.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use sezzlee_runtime::{
    Tool,
    errors::Failure,
    invoke::{ReadRequest, Reading, Select, Selection},
    store::Owner,
};

use crate::{access::Requester, front::Toolbox};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(super) struct ReadArguments {
    /// The handle that an earlier answer gave.
    handle: String,
    select: Option<Select>,
}

impl ReadArguments {
    pub(super) async fn run(
        self,
        toolbox: &Toolbox,
        requester: &Requester,
    ) -> Result<Reading, Failure> {
        let request = ReadRequest {
            handle: &self.handle,
            selection: Selection::new(self.select.unwrap_or_default())?,
            owner: Owner { caller: requester.caller.clone(), party: requester.party },
            reading_tool: super::READ,
            text_cap: requester.text_cap(),
        };
        let is_authorized = |tool: &Arc<Tool>| toolbox.access.authorize(tool, requester).is_ok();
        let find = |name: &str| toolbox.find(name, requester).filter(is_authorized);
        toolbox.invoker.results().read(request, find).await
    }
}
