//! What a program can learn about a tool.

use axum::http::Method;
use serde_json::value::RawValue;

use super::{Bodies, Origin, Tool};
use crate::spec::{Hints, TaskSupport, ToolKind};

impl Tool {
    /// Whether it is offered as a tool, a resource or a prompt.
    pub fn kind(&self) -> ToolKind {
        self.endpoint.spec.kind
    }

    /// For a resource, its URI or the template of its URIs.
    pub fn uri(&self) -> Option<&str> {
        self.endpoint.spec.uri.as_deref()
    }

    /// For a resource, the media type under which it is listed, if that is known.
    pub fn media_type(&self) -> Option<&str> {
        let of_json = self.endpoint.output.is_some().then_some("application/json");
        self.endpoint.spec.media_type.as_deref().or(of_json)
    }

    /// Whether a person must approve each call.
    pub fn needs_approval(&self) -> bool {
        self.confirmation.is_some() || self.tools_beside().any(Self::needs_approval)
    }

    /// For a resource or a prompt, the tools that its handler is as well.
    pub fn tools_beside(&self) -> impl Iterator<Item = &Self> {
        self.endpoint.beside.get().into_iter().flatten().map(|tool| &**tool)
    }

    /// Whether a client may run it as a task.
    pub fn task(&self) -> TaskSupport {
        self.endpoint.spec.task
    }

    /// The name by which agents call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name that clients show to people.
    pub fn title(&self) -> Option<&str> {
        match &self.origin {
            Origin::Member { member, .. } => member.title.as_deref(),
            _ => self.endpoint.spec.title.as_deref(),
        }
    }

    /// What it does, for the agent.
    pub fn description(&self) -> &str {
        match (&self.origin, &self.endpoint.bodies) {
            (Origin::Member { member, .. }, _) => &member.description,
            (Origin::Variant(index), Bodies::Variants(variants)) => &variants[*index].description,
            _ => &self.endpoint.spec.description,
        }
    }

    /// Its tags, in order; a member's include its endpoint's.
    pub fn tags(&self) -> &[String] {
        &self.tags
    }

    /// Whether it has this tag, in any case: `Staff` is `staff`.
    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags.iter().any(|own| own.eq_ignore_ascii_case(tag))
    }

    /// The OAuth scopes that a caller must have; a member's include its endpoint's.
    pub fn scopes(&self) -> impl Iterator<Item = &str> {
        let own = self.member().into_iter().flat_map(|member| &member.scopes);
        let of_variant = self.variant().into_iter().flat_map(|variant| &variant.scopes);
        self.endpoint.spec.scopes.iter().chain(own).chain(of_variant).map(String::as_str)
    }

    /// What its author has said about its behaviour.
    pub fn hints(&self) -> Hints {
        self.hints
    }

    /// For a member of a family, the name of its source, or of its handler if it is a variant.
    pub fn family(&self) -> Option<&str> {
        match &self.endpoint.bodies {
            Bodies::Own(_) => None,
            Bodies::Members { source, .. } => Some(source),
            Bodies::Variants(_) => Some(&self.endpoint.spec.name),
        }
    }

    /// The HTTP method of its route.
    pub fn method(&self) -> &Method {
        &self.endpoint.method
    }

    /// The full path of its route, such as `/orders/{id}`.
    pub fn route(&self) -> &str {
        &self.endpoint.route.template
    }

    /// Whether it is listed directly even under `Listing::Search`.
    pub fn is_pinned(&self) -> bool {
        self.endpoint.spec.pinned
    }

    /// Whether it is offered as an A2A skill.
    pub fn is_skill(&self) -> bool {
        self.endpoint.spec.skill
    }

    /// The published schema of its arguments.
    pub fn input_schema(&self) -> &RawValue {
        &self.input_schema
    }

    /// The published schema of its result, if it has one.
    pub fn output_schema(&self) -> Option<&RawValue> {
        self.endpoint.output.as_ref().map(|output| &*output.published)
    }

    /// A hash of its published form, which is the same on every replica.
    pub fn version(&self) -> String {
        format!("{:016x}", self.version)
    }

    /// Its arguments in one line, such as `id: integer (required), q: string`.
    pub fn parameters(&self) -> &str {
        &self.summary.parameters
    }
}
