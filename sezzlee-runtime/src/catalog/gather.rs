//! Gathering a server's specs from the attributes, the builder and its documents.

use std::sync::Arc;

use super::Settings;
#[cfg(feature = "openapi")]
use crate::openapi::{self, Documents, Operations};
use crate::{
    declare::declared_specs,
    errors::{Diagnostic, DiagnosticCode::ArgumentUnresolved},
    spec::{ServerWide, ToolSpec},
    tool::Tool,
};

/// Every spec of one server, wherever it was declared.
pub struct Specs {
    pub(super) all: Vec<ToolSpec>,
    pub(super) warnings: Vec<Diagnostic>,
    /// The routes that are known to exist, with or without a tool.
    pub routes: Vec<String>,
}

impl Specs {
    /// Takes the specs and documents out of `settings`.
    #[cfg_attr(not(feature = "openapi"), expect(clippy::ptr_arg, unused_variables))]
    pub fn gather(settings: &mut Settings, mistakes: &mut Vec<Diagnostic>) -> Self {
        let all = declared_specs().chain(std::mem::take(&mut settings.specs)).collect();
        let mut specs = Self { all, warnings: Vec::new(), routes: Vec::new() };

        // Each of these borrows from the one before it.
        #[cfg(feature = "openapi")]
        let Documents { texts, selections } = std::mem::take(&mut settings.documents);
        #[cfg(feature = "openapi")]
        let parsed = openapi::parse(&texts, mistakes);
        #[cfg(feature = "openapi")]
        let operations = Operations::list(&parsed, mistakes);
        #[cfg(feature = "openapi")]
        {
            specs.all.extend(operations.select(selections, mistakes));
            specs.warnings.extend(operations.warnings());
            specs.routes.extend(operations.routes());
        }

        for spec in &mut specs.all {
            settings.server_wide.apply_to(spec);
        }
        // Only now: what a spec hides and fills decides what is read of its operation.
        #[cfg(feature = "openapi")]
        operations.lower_into(&mut specs.all, &settings.publishing);

        specs.routes.extend(specs.all.iter().filter_map(|spec| spec.route.clone()));
        // The linker's order differs between builds, and replicas must agree.
        specs
            .all
            .sort_by(|left, right| (&left.name, &left.owner).cmp(&(&right.name, &right.owner)));
        specs
    }
}

/// A mistake for each name of the builder's that no tool has, and that so protects nothing.
pub(super) fn unmatched_server_wide(names: &ServerWide, tools: &[Arc<Tool>]) -> Vec<Diagnostic> {
    // A tool that names it itself has it, or has said that it is untyped.
    let lacks_input = |tool: &Tool, name: &String| {
        tool.unmatched.contains(name) && tool.endpoint.spec.may_lack(name)
    };
    let inputs = names.subtracted().filter(|name| tools.iter().all(|tool| lacks_input(tool, name)));
    let outputs = names
        .hide_output
        .iter()
        .filter(|name| tools.iter().all(|tool| tool.endpoint.lacks_in_output(name)));
    let mistake = |name: &String| {
        let message = "the builder hides or fills this name, and no tool's schema has it. Use the wire name, as serde \
                       spells it; for untyped data, name it on the tool that has it too, with `unchecked_names`";
        Diagnostic::new(ArgumentUnresolved, name, message)
    };
    inputs.chain(outputs).map(mistake).collect()
}
