//! Gathering a server's specs from the attributes, the builder and its documents.

use super::Settings;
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
        #[cfg(feature = "openapi")]
        {
            let documents = std::mem::take(&mut settings.documents);
            let imported =
                documents.import(&mut specs.all, &settings.server_wide, &settings.publishing);
            mistakes.extend(imported.mistakes);
            (specs.warnings, specs.routes) = (imported.warnings, imported.routes);
        }
        #[cfg(not(feature = "openapi"))]
        for spec in &mut specs.all {
            settings.server_wide.apply_to(spec);
        }
        specs.routes.extend(specs.all.iter().filter_map(|spec| spec.route.clone()));
        // The linker's order differs between builds, and replicas must agree.
        specs
            .all
            .sort_by(|left, right| (&left.name, &left.owner).cmp(&(&right.name, &right.owner)));
        specs
    }
}

/// A mistake for each name of the builder's that no tool has, and that so protects nothing.
pub(super) fn unmatched_by_all(
    names: &ServerWide,
    tools: &[std::sync::Arc<Tool>],
) -> Vec<Diagnostic> {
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
