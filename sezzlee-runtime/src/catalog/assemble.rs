//! Joining the declared tools with the members that the sources returned.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::{Snapshot, declared::Declared, source::Answer};
use crate::{
    Diagnostic,
    DiagnosticCode::{
        FamilyMemberRejected, FamilySourceFailed, FamilySourceStale, FamilyWithoutMembers,
        NameCollision, NameNotPortable, TooManyListedTools, UnknownFamilySource,
    },
    Member, Tool, excerpt,
    plan::{Endpoint, Mistake},
    search::{Embeddings, Searcher},
    tool::Origin,
};

/// The most functions that OpenAI's API takes in one request.
const MAX_LISTED_TOOLS: usize = 128;

pub(super) struct Assembler {
    pub(super) declared: Declared,
    pub(super) search_tools: Option<&'static [&'static str]>,
    pub(super) embeddings: Option<Arc<Embeddings>>,
}

impl Assembler {
    /// Builds the generation after `previous`, taking over each of its tools that is unchanged.
    pub(super) fn assemble(&self, answers: &[Answer], previous: &Snapshot) -> Snapshot {
        let mut next = Snapshot {
            generation: previous.generation + 1,
            tools: self.declared.tools.clone(),
            diagnostics: self
                .declared
                .warnings
                .iter()
                .cloned()
                .chain(answers.iter().filter_map(source_trouble))
                .collect(),
            ..Snapshot::default()
        };
        let mut owners = self.owners(&next.tools);
        for (source, endpoint) in &self.declared.families {
            let answer = answers.iter().find(|answer| answer.source == *source);
            if let Some(members) = answer.and_then(|answer| answer.members.as_ref()) {
                let keys = HashSet::with_capacity(members.len());
                Family { endpoint, previous, next: &mut next, owners: &mut owners, keys }
                    .publish(members);
            }
        }
        next.tools.sort_unstable_by(|left, right| left.name().cmp(right.name()));
        self.warn_about_clients(&mut next);

        let is_same = next.tools.len() == previous.tools.len()
            && next.tools.iter().zip(&previous.tools).all(|(new, old)| Arc::ptr_eq(new, old));
        let index = || Arc::new(Searcher::new(&next.tools, self.embeddings.clone()));
        next.searcher = self
            .search_tools
            .map(|_| previous.searcher.clone().filter(|_| is_same).unwrap_or_else(index));
        next
    }

    /// Why `member` would not join `current`, were its source to return it too.
    pub(super) fn objections(
        &self,
        source: &str,
        member: Member,
        current: &Snapshot,
    ) -> Vec<Diagnostic> {
        let members = [Arc::new(member)];
        let (mut next, mut owners) = (Snapshot::default(), self.owners(&current.tools));
        for (_, endpoint) in self.declared.families.iter().filter(|(name, _)| *name == source) {
            let siblings =
                current.tools.iter().filter(|tool| Arc::ptr_eq(&tool.endpoint, endpoint));
            let keys = siblings.filter_map(|tool| tool.key()).map(str::to_owned).collect();
            Family { endpoint, previous: current, next: &mut next, owners: &mut owners, keys }
                .publish(&members);
        }
        next.diagnostics.retain(|diagnostic| diagnostic.code() == FamilyMemberRejected);
        if !self.declared.uses(source) {
            next.diagnostics.push(Diagnostic::new(
                UnknownFamilySource,
                source,
                "no family takes its members from this source",
            ));
        }
        next.diagnostics
    }

    fn owners(&self, tools: &[Arc<Tool>]) -> HashMap<String, &'static str> {
        let built_in = self
            .search_tools
            .unwrap_or_default()
            .iter()
            .map(|&name| (name.to_owned(), "Listing::Search"));
        built_in
            .chain(
                tools
                    .iter()
                    .map(|tool| (tool.name().to_owned(), tool.endpoint.declaration.function)),
            )
            .collect()
    }

    fn warn_about_clients(&self, next: &mut Snapshot) {
        let is_listed = |tool: &&Arc<Tool>| self.search_tools.is_none() || tool.is_pinned();
        let listed =
            next.tools.iter().filter(is_listed).count() + self.search_tools.map_or(0, <[_]>::len);
        if listed > MAX_LISTED_TOOLS {
            let message = format!(
                "{listed} tools are listed, and some clients take at most {MAX_LISTED_TOOLS}; use `Listing::Search` and pin only a few"
            );
            next.diagnostics.push(Diagnostic::new(TooManyListedTools, "listing", message));
        }
        let unportable = next.tools.iter().filter(|tool| tool.name().contains(['.', '/']));
        next.diagnostics.extend(unportable.map(|tool| {
            Diagnostic::new(
                NameNotPortable,
                tool.name(),
                "some model providers refuse `.` and `/` in a name; use `_` or `-`",
            )
        }));
    }
}

fn source_trouble(answer: &Answer) -> Option<Diagnostic> {
    let error = answer.error.as_ref()?;
    Some(match answer.members {
        Some(_) => Diagnostic::new(
            FamilySourceStale,
            &answer.source,
            format!("it failed ({error}), so its last members stay"),
        ),
        None => Diagnostic::new(
            FamilySourceFailed,
            &answer.source,
            format!("it failed ({error}), so its families publish nothing"),
        ),
    })
}

struct Family<'a> {
    endpoint: &'a Arc<Endpoint>,
    previous: &'a Snapshot,
    next: &'a mut Snapshot,
    /// The handler behind each name that is taken.
    owners: &'a mut HashMap<String, &'static str>,
    /// The keys that are taken in this family.
    keys: HashSet<String>,
}

impl Family<'_> {
    fn publish(&mut self, members: &[Arc<Member>]) {
        let declaration = self.endpoint.declaration;
        let prefix = declaration.family.as_ref().map_or("", |family| family.prefix);
        for member in members {
            let name = format!("{prefix}{}", member.name);
            let tool = self.tool_for(member, &name).and_then(|tool| self.claim(tool));
            match tool {
                Ok(tool) => self.next.tools.push(tool),
                Err(mistake) => {
                    let message =
                        format!("left out of `{}`: {}", declaration.name, mistake.message);
                    self.next.diagnostics.push(Diagnostic::new(
                        FamilyMemberRejected,
                        &excerpt(&name),
                        message,
                    ));
                }
            }
        }
        if self.keys.is_empty() {
            let message =
                "its source returned no member that can be published, so it publishes nothing";
            self.next.diagnostics.push(Diagnostic::new(
                FamilyWithoutMembers,
                declaration.name,
                message,
            ));
        }
    }

    fn tool_for(&self, member: &Arc<Member>, name: &str) -> Result<Arc<Tool>, Mistake> {
        let is_unchanged = |tool: &&Arc<Tool>| {
            Arc::ptr_eq(&tool.endpoint, self.endpoint) && tool.member() == Some(member)
        };
        if let Some(tool) = self.previous.tool(name).filter(is_unchanged) {
            return Ok(Arc::clone(tool));
        }
        let key = self
            .endpoint
            .key()
            .map(|parameter| parameter.fit(&member.key))
            .transpose()?
            .unwrap_or_default();
        let origin = Origin::Member { member: Arc::clone(member), key };
        let (tool, _) =
            Tool::new(Arc::clone(self.endpoint), origin, name.to_owned(), member.hints)?;
        Ok(Arc::new(tool))
    }

    /// Gives the tool its name and key, if no earlier one has them.
    fn claim(&mut self, tool: Arc<Tool>) -> Result<Arc<Tool>, Mistake> {
        let function = self.endpoint.declaration.function;
        let key = tool.key().unwrap_or_default();
        let problem = match self.owners.get(tool.name()) {
            Some(&owner) if owner == function => "an earlier member has the same name".to_owned(),
            Some(owner) => {
                let problem = format!(
                    "`{owner}` publishes this name too; rename the member, or give its family a `prefix`"
                );
                self.next.collisions.insert(Diagnostic::new(
                    NameCollision,
                    tool.name(),
                    format!("a member of `{function}`: {problem}"),
                ));
                problem
            }
            None if !self.keys.insert(key.to_owned()) => {
                "an earlier member has the same key".to_owned()
            }
            None => {
                self.owners.insert(tool.name().to_owned(), function);
                return Ok(tool);
            }
        };
        Err(Mistake::new(FamilyMemberRejected, problem))
    }
}
