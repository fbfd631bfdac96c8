//! From the members that a source returned to the tools of one family.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::Member;
use crate::{
    errors::{
        Diagnostic,
        DiagnosticCode::{ArgumentUnresolved, FamilyMemberRejected, NameCollision},
        Mistake, excerpt,
    },
    tool::{self, Endpoint, Origin, Tool},
};

/// Who has each name that is taken, as a diagnostic names them.
pub(crate) type Owners<'a> = HashMap<String, &'a str>;

/// One family's part of a generation of the catalog.
pub(crate) struct Publication<'a> {
    endpoint: &'a Arc<Endpoint>,
    /// The tools of the last generation, by name. Each that is unchanged is taken over.
    previous: &'a [Arc<Tool>],
    keys: HashSet<String>,
    pub(crate) tools: Vec<Arc<Tool>>,
    pub(crate) rejections: Vec<Diagnostic>,
    /// The members that are left out because another tool has their name.
    pub(crate) collisions: Vec<Diagnostic>,
}

impl<'a> Publication<'a> {
    pub(crate) fn new(endpoint: &'a Arc<Endpoint>, previous: &'a [Arc<Tool>]) -> Self {
        Self {
            endpoint,
            previous,
            keys: HashSet::new(),
            tools: Vec::new(),
            rejections: Vec::new(),
            collisions: Vec::new(),
        }
    }

    /// Counts the keys of the family's previous members as taken.
    pub(crate) fn beside_previous_members(mut self) -> Self {
        let siblings =
            self.previous.iter().filter(|tool| Arc::ptr_eq(&tool.endpoint, self.endpoint));
        self.keys.extend(siblings.filter_map(|tool| tool.key()).map(str::to_owned));
        self
    }

    pub(crate) fn add(&mut self, member: &Arc<Member>, owners: &mut Owners<'a>) {
        let spec = &self.endpoint.spec;
        let prefix = spec.family.as_ref().map_or("", |family| &family.prefix);
        let name = format!("{prefix}{}", member.name);
        match self.tool_for(member, &name).and_then(|tool| self.claim(tool, owners)) {
            Ok(tool) => self.tools.push(tool),
            Err(mistake) => {
                let message = format!("left out of `{}`: {}", spec.name, mistake.message);
                self.rejections.push(Diagnostic::new(
                    FamilyMemberRejected,
                    &excerpt(&name),
                    message,
                ));
            }
        }
    }

    fn tool_for(&self, member: &Arc<Member>, name: &str) -> Result<Arc<Tool>, Mistake> {
        if let Some(index) = tool::position(self.previous, name)
            && let earlier = &self.previous[index]
            && Arc::ptr_eq(&earlier.endpoint, self.endpoint)
            && earlier.member() == Some(member)
        {
            return Ok(Arc::clone(earlier));
        }
        let key = match self.endpoint.key() {
            Some(parameter) => parameter.fit(&member.key)?,
            None => String::new(),
        };
        let origin = Origin::Member { member: Arc::clone(member), key };
        Tool::new(Arc::clone(self.endpoint), origin, name.to_owned(), member.hints).map(Arc::new)
    }

    /// Gives the tool its name and key, if no earlier one has them.
    fn claim(&mut self, tool: Arc<Tool>, owners: &mut Owners<'a>) -> Result<Arc<Tool>, Mistake> {
        let family = self.endpoint.spec.owner.as_str();
        let problem = match owners.get(tool.name()) {
            Some(&owner) if owner == family => "an earlier member has the same name".to_owned(),
            Some(owner) => {
                let problem = format!(
                    "`{owner}` publishes this name too; rename the member, or give its family a `prefix`"
                );
                let message = format!("a member of `{family}`: {problem}");
                self.collisions.push(Diagnostic::new(NameCollision, tool.name(), message));
                problem
            }
            None if !self.keys.insert(tool.key().unwrap_or_default().to_owned()) => {
                "an earlier member has the same key".to_owned()
            }
            None => {
                owners.insert(tool.name().to_owned(), family);
                return Ok(tool);
            }
        };
        Err(Mistake::new(FamilyMemberRejected, problem))
    }
}

/// A mistake for each name of `hide`, `fill`, `describe` or `require` that none of an endpoint's
/// tools has. It would do nothing, and leave the field that was meant as it is.
pub(crate) fn unmatched_everywhere(tools: &[Arc<Tool>]) -> Vec<Mistake> {
    let Some(first) = tools.first().filter(|tool| !tool.endpoint.spec.unchecked_names) else {
        return Vec::new();
    };
    let lacking = match first.origin {
        Origin::Handler => "is not among its arguments",
        _ => "none of its members has",
    };
    let unmatched = first
        .unmatched
        .iter()
        .filter(|name| !first.endpoint.spec.may_lack(name))
        .filter(|name| tools.iter().all(|tool| tool.unmatched.contains(name)));
    let mistake = |name: &String| {
        let is_subtracted = first.endpoint.spec.subtracted().any(|(own, _)| own == name);
        let keys = if is_subtracted { "`hide` or `fill`" } else { "`describe` or `require`" };
        let message = format!(
            "{keys} names `{name}`, which {lacking}. Use the wire name, as serde spells it; for a field that no \
             schema shows, write `unchecked_names`"
        );
        Mistake::new(ArgumentUnresolved, message)
    };
    unmatched.map(mistake).collect()
}
