//! `read_result`.

use schemars::JsonSchema;
use serde::Deserialize;
use sezzlee_runtime::{
    errors::Failure,
    invoke::{ReadRequest, Reading, Select, Selection},
};

use crate::{
    access::Requester,
    front::{Toolbox, owner_of},
};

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
            owner: owner_of(requester),
            reading_tool: super::READ,
            text_cap: requester.text_cap(),
        };
        let find = |name: &str| toolbox.find_usable(name, requester);
        toolbox.invoker.results().read(request, find).await
    }
}
