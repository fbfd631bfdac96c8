//! The part of the catalog that the program's code decides. A mistake here fails `build()`.

use std::{collections::HashMap, sync::Arc};

use super::Settings;
use crate::{
    Diagnostic,
    DiagnosticCode::{
        self, FamilyMemberRejected, FamilyParameterUnresolved, NameCollision, RouteAmbiguous,
        UnknownFamilySource,
    },
    Hints, Routes, Tool,
    declare::{self, Declaration, Members, SEZZLEE_TOOLS},
    plan::{Bodies, Endpoint, Layout, Mistake},
    tool::{Origin, unmatched_field},
};

#[derive(Default)]
pub(super) struct Declared {
    /// The handlers and variants.
    pub(super) tools: Vec<Arc<Tool>>,
    /// The families whose members come from a source, each with that source's name.
    pub(super) families: Vec<(&'static str, Arc<Endpoint>)>,
    pub(super) warnings: Vec<Diagnostic>,
}

impl Declared {
    pub(super) fn collect(
        routes: &Routes,
        settings: &Settings,
        mistakes: &mut Vec<Diagnostic>,
    ) -> Self {
        // The linker's order differs between builds, and replicas must agree.
        let mut declarations: Vec<&'static Declaration> = SEZZLEE_TOOLS.iter().collect();
        declarations.sort_by_key(|declaration| (declaration.name, declaration.function));

        let mut declared = Self::default();
        let mut routed = HashMap::new();
        for declaration in declarations {
            let mut found = match Endpoint::new(declaration, routes, &settings.publishing) {
                Ok(endpoint) => {
                    let route = format!("{} {}", endpoint.method, endpoint.route.template);
                    let rival = routed.insert(route.clone(), declaration.function).map(|other| {
                        Mistake::new(
                            RouteAmbiguous,
                            format!(
                                "`{other}` claims `{route}` too, and only one handler can be there"
                            ),
                        )
                    });
                    declared.add(Arc::new(endpoint)).into_iter().chain(rival).collect()
                }
                Err(found) => found,
            };
            if settings.allow_unrouted_tools
                && found.iter().any(|mistake| mistake.code == DiagnosticCode::ToolNotRouted)
            {
                continue;
            }
            found.extend(unknown_source(declaration, settings));
            mistakes.extend(
                found.into_iter().map(|mistake| {
                    Diagnostic::new(mistake.code, declaration.name, mistake.message)
                }),
            );
        }
        declared.check_names(settings.search_tools.unwrap_or_default(), mistakes);
        declared
    }

    pub(super) fn uses(&self, source: &str) -> bool {
        self.families.iter().any(|(name, _)| *name == source)
    }

    fn add(&mut self, endpoint: Arc<Endpoint>) -> Vec<Mistake> {
        match &endpoint.body {
            Bodies::Own(_) => {
                let name = endpoint.declaration.name.to_owned();
                match Tool::new(endpoint, Origin::Handler, name, Hints::default()) {
                    Ok((tool, unmatched)) => {
                        self.tools.push(Arc::new(tool));
                        unmatched.into_iter().map(unmatched_field).collect()
                    }
                    Err(mistake) => vec![mistake],
                }
            }
            Bodies::Members { source, .. } => {
                self.families.push((source, Arc::clone(&endpoint)));
                // What is wrong without any body is the endpoint's mistake, not each member's.
                Layout::new(&endpoint, None).err().into_iter().collect()
            }
            Bodies::Variants(_) => self.add_variants(&endpoint),
        }
    }

    fn add_variants(&mut self, endpoint: &Arc<Endpoint>) -> Vec<Mistake> {
        let (
            Bodies::Variants(variants),
            Some(declare::Family { prefix, members: Members::Variants(written), .. }),
        ) = (&endpoint.body, &endpoint.declaration.family)
        else {
            return Vec::new();
        };
        let tags: Vec<&str> = variants.iter().map(|variant| variant.tag.as_str()).collect();
        let unknown =
            written.iter().filter(|written| !tags.contains(&written.tag)).map(|written| {
                let message = format!(
                    "`variants(..)` names `{}`, and its enum's tags are {}",
                    written.tag,
                    tags.join(", ")
                );
                Mistake::new(FamilyParameterUnresolved, message)
            });
        let mut mistakes: Vec<Mistake> = unknown.collect();

        let mut in_no_variant: Option<Vec<&str>> = None;
        for (index, &tag) in tags.iter().enumerate() {
            let written = written.iter().find(|written| written.tag == tag);
            let name = written
                .and_then(|written| written.name)
                .map_or_else(|| format!("{prefix}{tag}"), str::to_owned);
            let hints = written.map(|written| written.hints).unwrap_or_default();
            match Tool::new(Arc::clone(endpoint), Origin::Variant(index), name.clone(), hints) {
                Ok((tool, unmatched)) => {
                    self.tools.push(Arc::new(tool));
                    in_no_variant
                        .get_or_insert_with(|| unmatched.clone())
                        .retain(|field| unmatched.contains(field));
                }
                Err(Mistake { code: FamilyMemberRejected, message }) => {
                    self.warnings.push(Diagnostic::new(FamilyMemberRejected, &name, message));
                }
                Err(mistake) => mistakes.push(mistake),
            }
        }
        mistakes.extend(in_no_variant.into_iter().flatten().map(unmatched_field));
        mistakes
    }

    fn check_names(&self, search_tools: &[&str], mistakes: &mut Vec<Diagnostic>) {
        let mut owners: HashMap<&str, &str> =
            search_tools.iter().map(|&name| (name, "Listing::Search")).collect();
        for tool in &self.tools {
            let function = tool.endpoint.declaration.function;
            if let Some(other) = owners.insert(tool.name(), function) {
                let message = format!(
                    "both `{other}` and `{function}` publish this name; rename one with `name = \"..\"`"
                );
                mistakes.push(Diagnostic::new(NameCollision, tool.name(), message));
            }
        }
    }
}

fn unknown_source(declaration: &Declaration, settings: &Settings) -> Option<Mistake> {
    let Members::Source(name) = declaration.family.as_ref()?.members else { return None };
    let is_known = settings.sources.iter().any(|source| source.name() == name);
    let message =
        || format!("the builder has no source `{name}`; add `.family_source(\"{name}\", ..)`");
    (!is_known).then(|| Mistake::new(UnknownFamilySource, message()))
}
