//! The part of the catalog that the program's code decides. A mistake here fails `build()`.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
    sync::Arc,
};

use axum::http::{Method, Uri};

use super::{Settings, Specs};
use crate::{
    errors::{
        Diagnostic,
        DiagnosticCode::{
            NameCollision, OperationLeftOut, RouteAmbiguous, ToolNotRouted, UnknownFamilySource,
        },
        Mistake,
    },
    family::{unmatched_everywhere, variant_tools},
    resource::UriTemplate,
    routes::{Routes, template::sample_uri},
    spec::{HandlerFunction, Hints, MemberSource, OperationName, TaskSupport, ToolKind, ToolSpec},
    tool::{Bodies, Endpoint, Layout, Origin, PlanCache, Tool},
};

#[derive(Default)]
pub(super) struct Declared {
    /// The handlers and variants.
    pub(super) tools: Vec<Arc<Tool>>,
    /// The most specific first.
    pub(super) resources: Vec<Arc<Tool>>,
    pub(super) prompts: Vec<Arc<Tool>>,
    pub(super) has_tasks: bool,
    /// The families whose members come from a source, each with that source's name.
    pub(super) families: Vec<(String, Arc<Endpoint>)>,
    pub(super) warnings: Vec<Diagnostic>,
    /// The tools that `allow_unrouted_tools` leaves out.
    pub(super) unrouted: Vec<Diagnostic>,
    /// The handler that claims each route, with its path.
    claims: HashMap<String, (HandlerFunction, String)>,
    /// The routes of the tools that code names, rather than selects.
    named_routes: HashSet<(Method, Option<Uri>)>,
}

impl Declared {
    pub(super) fn collect(
        specs: Specs,
        routes: &Routes,
        settings: &Settings,
        plans: &Arc<PlanCache>,
        mistakes: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut declared = Self { warnings: specs.warnings, ..Self::default() };
        let (selected, named): (Vec<_>, Vec<_>) =
            specs.all.into_iter().partition(|spec| spec.is_selected);
        let endpoint_of =
            |spec| Endpoint::new(spec, routes, &settings.publishing, plans).map(Arc::new);
        for spec in named {
            mistakes.extend(declared.add_named(spec, settings, endpoint_of));
        }
        let mut owners = declared.check_names(&settings.reserved_names(), mistakes);
        for spec in selected {
            let subject = subject_of(&spec);
            let found = match unknown_source(&spec, settings) {
                Some(mistake) => vec![mistake],
                None => match endpoint_of(spec) {
                    Ok(endpoint) => declared.add_selected(endpoint, &mut owners),
                    Err(found) => found,
                },
            };
            if let Some(first) = found.first() {
                declared.warnings.push(Diagnostic::new(OperationLeftOut, &subject, &first.message));
            }
        }
        declared.sort_by_kind();
        declared.link_tools_beside();
        declared.check_addresses(mistakes);
        // What could not be built would seem to be misspelt as well.
        if mistakes.is_empty() {
            let offered = || declared.resources.iter().chain(&declared.prompts);
            mistakes.extend(settings.completers.iter().filter_map(|own| own.mistake(offered())));
        }
        declared
    }

    /// Gives the mistakes of a spec that code names.
    fn add_named(
        &mut self,
        spec: ToolSpec,
        settings: &Settings,
        endpoint_of: impl FnOnce(ToolSpec) -> Result<Arc<Endpoint>, Vec<Mistake>>,
    ) -> Vec<Diagnostic> {
        let subject = subject_of(&spec);
        let unknown_source = unknown_source(&spec, settings);
        // Only an attribute can be linked in without being meant for this server.
        let may_be_unrouted = settings.allow_unrouted_tools && spec.handler.is_some();
        let mut found = match endpoint_of(spec) {
            Ok(endpoint) => self.add(endpoint),
            Err(found) => found,
        };
        if may_be_unrouted
            && let Some(unrouted) = found.pop_if(|mistake| mistake.code == ToolNotRouted)
        {
            let message = format!("left out: {}", unrouted.message);
            self.unrouted.push(Diagnostic::new(ToolNotRouted, &subject, message));
            return Vec::new();
        }
        found.into_iter().chain(unknown_source).map(|mistake| mistake.about(&subject)).collect()
    }

    /// Takes the resources and prompts out of the tools.
    fn sort_by_kind(&mut self) {
        self.resources =
            self.tools.extract_if(.., |tool| tool.kind() == ToolKind::Resource).collect();
        self.prompts = self.tools.extract_if(.., |tool| tool.kind() == ToolKind::Prompt).collect();
        self.prompts.sort_by(|left, right| left.name().cmp(right.name()));
        self.resources.sort_by_key(|resource| {
            Reverse(resource.endpoint.uri.as_ref().map(UriTemplate::specificity))
        });
    }

    /// Tells each resource and prompt which tools its handler is as well.
    fn link_tools_beside(&self) {
        for tool in self.resources.iter().chain(&self.prompts) {
            let handler = tool.endpoint.spec.handler.as_ref();
            let is_beside = |other: &&Arc<Tool>| {
                handler.is_some() && other.endpoint.spec.handler.as_ref() == handler
            };
            _ = tool.endpoint.beside.set(self.tools.iter().filter(is_beside).cloned().collect());
        }
    }

    /// A resource is known by its URIs and a prompt by its name, whatever the tools are called.
    fn check_addresses(&self, mistakes: &mut Vec<Diagnostic>) {
        let mut owners = HashMap::new();
        for tool in self.resources.iter().chain(&self.prompts) {
            let (address, what) = match &tool.endpoint.uri {
                Some(uri) => (uri.shape(), "the same URIs; change one"),
                None => (tool.name().to_owned(), "this prompt; rename one with `name = \"..\"`"),
            };
            let owner = &tool.endpoint.spec.owner;
            if let Some(other) = owners.insert(address, owner) {
                let message = format!("both `{other}` and `{owner}` publish {what}");
                mistakes.push(Diagnostic::new(NameCollision, tool.name(), message));
            }
        }
    }

    /// Adds no tool if it has a mistake.
    fn add_selected(
        &mut self,
        endpoint: Arc<Endpoint>,
        owners: &mut HashMap<String, String>,
    ) -> Vec<Mistake> {
        // A second tool on its route would lack what the named one hides and fills.
        if self.named_routes.contains(&shape_of(&endpoint)) {
            return Vec::new();
        }
        let ToolSpec { name, owner, .. } = &endpoint.spec;
        if let Some(other) = owners.get(name) {
            return vec![Mistake::new(
                NameCollision,
                format!("`{other}` publishes its name too; give it another"),
            )];
        }
        let (name, owner) = (name.clone(), owner.clone());
        let (tools, families) = (self.tools.len(), self.families.len());
        let mistakes = self.add(endpoint);
        if mistakes.is_empty() {
            owners.insert(name, owner);
        } else {
            self.tools.truncate(tools);
            self.families.truncate(families);
        }
        mistakes
    }

    pub(super) fn uses(&self, source: &str) -> bool {
        self.families.iter().any(|(name, _)| name == source)
    }

    fn add(&mut self, endpoint: Arc<Endpoint>) -> Vec<Mistake> {
        let mut mistakes = Vec::new();
        let tools = match &endpoint.bodies {
            Bodies::Own(_) => {
                let name = endpoint.spec.name.clone();
                match Tool::new(Arc::clone(&endpoint), Origin::Handler, name, Hints::default()) {
                    Ok(tool) => vec![Arc::new(tool)],
                    Err(mistake) => {
                        mistakes.push(mistake);
                        Vec::new()
                    }
                }
            }
            Bodies::Members { source, .. } => {
                self.families.push((source.clone(), Arc::clone(&endpoint)));
                // What is wrong without any body is the endpoint's mistake, not each member's.
                mistakes.extend(Layout::check_parameters(&endpoint).err());
                Vec::new()
            }
            Bodies::Variants(_) => variant_tools(&endpoint, &mut self.warnings, &mut mistakes),
        };
        mistakes.extend(unmatched_everywhere(&tools));
        mistakes.extend(self.claim_route(&endpoint));
        self.has_tasks |= endpoint.spec.task != TaskSupport::Never;
        let stands_for_its_route =
            endpoint.spec.kind == ToolKind::Tool || endpoint.spec.is_guarded();
        if !endpoint.spec.is_selected && stands_for_its_route {
            self.named_routes.insert(shape_of(&endpoint));
        }
        self.tools.extend(tools);
        mistakes
    }

    /// Several tools may share a route, but only one function can be there.
    fn claim_route(&mut self, endpoint: &Endpoint) -> Option<Mistake> {
        let (handler, route) = (endpoint.spec.handler.as_ref()?, endpoint.written_route());
        let (first, owner) = self
            .claims
            .entry(route.clone())
            .or_insert_with(|| (handler.clone(), endpoint.spec.owner.clone()));
        let message = format!("`{owner}` claims `{route}` too, and only one handler can be there");
        (first != handler).then(|| Mistake::new(RouteAmbiguous, message))
    }

    /// Gives the owner of each name.
    fn check_names(
        &self,
        reserved: &[(&str, &str)],
        mistakes: &mut Vec<Diagnostic>,
    ) -> HashMap<String, String> {
        let mut owners: HashMap<String, String> =
            reserved.iter().map(|&(name, owner)| (name.into(), owner.into())).collect();
        for tool in self.tools.iter().filter(|tool| tool.kind() == ToolKind::Tool) {
            let owner = &tool.endpoint.spec.owner;
            if let Some(other) = owners.insert(tool.name().into(), owner.clone()) {
                let message = format!(
                    "both `{other}` and `{owner}` publish this name; rename one with `name = \"..\"`"
                );
                mistakes.push(Diagnostic::new(NameCollision, tool.name(), message));
            }
        }
        owners
    }
}

/// The same for two routes that differ only in the names of their captures.
fn shape_of(endpoint: &Endpoint) -> (Method, Option<Uri>) {
    (endpoint.method.clone(), sample_uri(&endpoint.route.template.replace("{*", "{")))
}

/// A spec has no name yet if its operation was not found.
fn subject_of(spec: &ToolSpec) -> String {
    match &spec.operation {
        Some(OperationName::Written(operation)) if spec.name.is_empty() => operation.clone(),
        _ => spec.name.clone(),
    }
}

fn unknown_source(spec: &ToolSpec, settings: &Settings) -> Option<Mistake> {
    let MemberSource::Named(name) = &spec.family.as_ref()?.members else { return None };
    if settings.sources.iter().any(|source| source.name() == name) {
        return None;
    }
    let message =
        format!("the builder has no source `{name}`; add `.family_source(\"{name}\", ..)`");
    Some(Mistake::new(UnknownFamilySource, message))
}
