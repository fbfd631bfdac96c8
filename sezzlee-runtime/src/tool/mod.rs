//! One published tool, and how its arguments become a request.
//!
//! An [`Endpoint`] is what a spec and its route say. With a body schema, the handler's own or a
//! member's, it gives a [`Layout`]: the published arguments and where each goes. A [`Plan`] is a
//! layout compiled for calls.

mod accessors;
mod annotate;
mod body;
mod endpoint;
mod flattened;
mod join;
mod layout;
mod locations;
mod output;
mod parameters;
mod plan;
mod query;
mod shared_id;
mod subtraction;
mod trial;
mod untagged;
mod usage;

use std::{
    fmt,
    sync::{Arc, OnceLock},
    time::Duration,
};

use axum::http::{Method, StatusCode};
pub(crate) use body::{Tag, ToolBody};
pub use endpoint::Publishing;
pub(crate) use endpoint::{Bodies, Endpoint};
pub(crate) use layout::{BODY_ARGUMENT, Layout};
pub use output::body_schema;
pub(crate) use output::{HEADERS_FIELD, OutputSchema};
pub(crate) use plan::{Plan, PlanCache};
use serde_json::value::RawValue;
pub(crate) use usage::Confirmation;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use self::{
    layout::{Arrangement, Exact},
    plan::{PlanHome, PlanRef},
};
use crate::{
    errors::{
        DiagnosticCode::{
            self, ArgumentUnresolved, FamilyMemberRejected, HintContradicted, InvalidSetting,
        },
        Failure, Mistake,
    },
    family::Member,
    limits::Effort,
    schema::{self, Audience, MirroredArgument, SchemaError, SchemaStyle, Summary},
    spec::{FillOrigin, Hints, MemberSource, TaskSupport, VariantSpec, scope::check_scope},
};

/// A tool of the catalog: a handler, or one member of a family.
///
/// A resource or a prompt is one too, of another [`kind`](Self::kind).
///
/// ```
/// /// Lists the staff.
/// #[sezzlee::tool(read_only, tags("people"))]
/// async fn list_staff() {}
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// # use sezzlee::routing::*;
/// # let api = sezzlee::Router::new().route("/staff", get(list_staff));
/// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
/// # let server = builder.build().await?;
/// let tool = server.catalog().tool("list_staff").unwrap();
/// assert_eq!(tool.description(), "Lists the staff.");
/// assert_eq!(tool.tags(), ["people"]);
/// # Ok(()) }
/// ```
pub struct Tool {
    pub(crate) endpoint: Arc<Endpoint>,
    pub(crate) origin: Origin,
    pub(crate) layout: Layout,
    /// A member keeps only its schema's text, since the nodes would double a large catalog's memory.
    exact: Option<Exact>,
    /// The names of `hide`, `fill`, `describe` and `require` that its schemas do not have.
    pub(crate) unmatched: Box<[String]>,
    pub(crate) confirmation: Option<Box<Confirmation>>,
    name: Box<str>,
    hints: Hints,
    tags: Box<[String]>,
    input_schema: Box<RawValue>,
    version: u64,
    mirrored: Vec<MirroredArgument>,
    pub(crate) summary: Summary,
    plan: PlanHome,
    is_slow_to_compile: bool,
    /// It outlives a reload with the tool, so only changed tools are embedded again.
    pub(crate) embedding: OnceLock<Box<[f32]>>,
}

pub(crate) enum Origin {
    Handler,
    Member {
        member: Arc<Member>,
        key: String,
    },
    /// An index into the endpoint's variants.
    Variant(usize),
}

impl Tool {
    pub(crate) fn new(
        endpoint: Arc<Endpoint>,
        origin: Origin,
        name: String,
        own_hints: Hints,
    ) -> Result<Self, Mistake> {
        // What a member's row gets wrong must not stop the app.
        let code =
            if matches!(origin, Origin::Handler) { InvalidSetting } else { FamilyMemberRejected };
        if !is_valid_name(&name) {
            return Err(Mistake::new(code, "a name is 1 to 64 of `A-Za-z0-9_-./`"));
        }
        let hints = own_hints.over(endpoint.spec.hints);
        check_hints(hints, &endpoint.method, code)?;

        let Arrangement { mut layout, exact, unmatched } =
            Arrangement::new(&endpoint, body_of(&endpoint, &origin)?)?;
        let patched =
            if endpoint.method == Method::PATCH { layout.body_arguments() } else { Vec::new() };
        let audience =
            Audience::Arguments { shows_null_under: &patched, kept_note: endpoint.mirror_keyword };
        let portable = schema::portable(&exact.arguments, audience)?;
        let published =
            if endpoint.style == SchemaStyle::Portable { &portable } else { &exact.arguments };

        layout.shrink();
        let mut tags = endpoint.spec.tags.clone();
        if let Origin::Member { member, .. } = &origin {
            tags.extend(member.tags.iter().cloned());
        }
        tags.sort();
        tags.dedup();
        let mut tool = Self {
            name: name.into(),
            hints,
            tags: tags.into(),
            mirrored: schema::mirrored_arguments(published, endpoint.mirror_keyword)?,
            input_schema: schema::published(published, endpoint.style),
            version: 0,
            confirmation: None,
            summary: Summary::of(
                &portable.root,
                endpoint.output.as_ref().map(|output| &*output.field_names),
            ),
            is_slow_to_compile: exact.is_slow_to_compile(),
            plan: match (&origin, &endpoint.spec.handler) {
                (Origin::Member { .. }, _) | (_, None) => endpoint.plans.new_home(),
                (_, Some(_)) => PlanHome::Own(OnceLock::new()),
            },
            embedding: OnceLock::new(),
            unmatched: unmatched.into(),
            exact: (!matches!(origin, Origin::Member { .. })).then_some(exact),
            layout,
            endpoint,
            origin,
        };
        if tool.description().trim().is_empty() {
            return Err(Mistake::new(
                code,
                "it has no description, which agents need to choose it",
            ));
        }
        tool.scopes().try_for_each(check_scope).map_err(|message| Mistake::new(code, message))?;
        tool.check_literal_fills()?;
        usage::check_variables(&tool, &portable.root)?;
        tool.version = tool.hash_published_form();
        tool.confirmation = usage::confirmation(&tool, &portable.root)?;
        Ok(tool)
    }

    /// A literal that does not fit its field would fail every call.
    fn check_literal_fills(&self) -> Result<(), Mistake> {
        let fills = &self.endpoint.spec.fills;
        if self.member().is_some()
            || fills.iter().all(|fill| matches!(fill.origin, FillOrigin::Claim(_)))
        {
            return Ok(());
        }
        let plan = self.plan()?;
        for (index, slot) in plan.by_location.iter().flat_map(|shapes| shapes.slots()).enumerate() {
            if let FillOrigin::Literal(json) = &fills[slot.fill].origin
                && (plan.fit_fill(index, json, &Effort::inline()).is_none()
                    || json == "\"\"" && plan.is_in_a_parameter(index))
            {
                let message = format!(
                    "the value that `fill` writes into `{}` does not fit that field",
                    slot.name
                );
                return Err(Mistake::new(ArgumentUnresolved, message));
            }
        }
        Ok(())
    }

    pub(crate) fn keywords(&self) -> impl Iterator<Item = &str> {
        let own = self.member().into_iter().flat_map(|member| &member.keywords).map(String::as_str);
        self.endpoint.spec.keywords.iter().map(String::as_str).chain(own)
    }

    pub(crate) fn member(&self) -> Option<&Arc<Member>> {
        match &self.origin {
            Origin::Member { member, .. } => Some(member),
            _ => None,
        }
    }

    /// What `variants(..)` says about it.
    fn variant(&self) -> Option<&VariantSpec> {
        let (Origin::Variant(index), Bodies::Variants(variants)) =
            (&self.origin, &self.endpoint.bodies)
        else {
            return None;
        };
        let MemberSource::Variants(written) = &self.endpoint.spec.family.as_ref()?.members else {
            return None;
        };
        written.iter().find(|written| written.tag == variants[*index].tag)
    }

    pub(crate) fn may_be_deferred(&self) -> bool {
        self.task() != TaskSupport::Never
    }

    pub(crate) fn key(&self) -> Option<&str> {
        match &self.origin {
            Origin::Member { key, .. } => Some(key),
            _ => None,
        }
    }

    pub(crate) fn timeout(&self) -> Option<Duration> {
        self.endpoint.spec.timeout
    }

    /// The arguments that `uri` gives a resource whose template it matches.
    pub(crate) fn arguments_at(&self, uri: &str) -> Option<Result<String, Failure>> {
        self.endpoint.uri.as_ref()?.arguments(uri, &self.exact.as_ref()?.arguments.root)
    }

    pub(crate) fn plan(&self) -> Result<PlanRef<'_>, SchemaError> {
        self.plan.get_or_compile(|| Plan::compile(&self.layout, &self.exact()?))
    }

    /// A schema that does not compile is the server's fault.
    pub(crate) fn plan_for_call(&self) -> Result<PlanRef<'_>, Failure> {
        let status = StatusCode::INTERNAL_SERVER_ERROR;
        self.plan().map_err(|error| Failure::internal(self.name(), status, &error))
    }

    /// Whether a call would first have to compile its plan, and that may take long.
    pub(crate) fn awaits_long_compiling(&self) -> bool {
        self.is_slow_to_compile && !self.plan.is_compiled()
    }

    fn exact(&self) -> Result<Exact, SchemaError> {
        if let Some(exact) = &self.exact {
            return Ok(exact.clone());
        }
        let again = body_of(&self.endpoint, &self.origin)
            .and_then(|body| Arrangement::new(&self.endpoint, body));
        again.map(|again| again.exact).map_err(|mistake| SchemaError::Invalid(mistake.message))
    }

    fn hash_published_form(&self) -> u64 {
        let Hints { read_only, destructive, idempotent, open_world } = self.hints;
        let mut hasher = Xxh3::new();
        hasher.update(
            &[read_only, destructive, idempotent, open_world].map(|hint| hint.map_or(2, u8::from)),
        );
        let output = self.output_schema().map_or("", RawValue::get);
        for part in [
            self.name(),
            self.title().unwrap_or_default(),
            self.description(),
            self.input_schema.get(),
            output,
        ] {
            hasher.update(part.as_bytes());
            // No UTF-8 text holds this byte, so the parts cannot run into each other.
            hasher.update(&[0xff]);
        }
        hasher.digest()
    }
}

fn check_hints(hints: Hints, method: &Method, code: DiagnosticCode) -> Result<(), Mistake> {
    if hints.is_contradictory() {
        return Err(Mistake::new(code, "it is both read-only and destructive; drop one"));
    }
    if hints.is_read_only() && [Method::PUT, Method::PATCH, Method::DELETE].contains(method) {
        let message = format!(
            "it is marked read-only, so clients run it unasked, and its route's method is {method}. Drop `read_only`, or \
             correct its `route`"
        );
        return Err(Mistake::new(HintContradicted, message));
    }
    Ok(())
}

fn body_of(endpoint: &Endpoint, origin: &Origin) -> Result<Option<ToolBody>, Mistake> {
    Ok(match (origin, &endpoint.bodies) {
        (Origin::Member { member, .. }, _) => {
            Some(endpoint.member_body(member.schema.document()?)?)
        }
        (Origin::Variant(index), Bodies::Variants(variants)) => Some(variants[*index].body.clone()),
        (_, Bodies::Own(body)) => body.clone(),
        _ => None,
    })
}

fn is_valid_name(name: &str) -> bool {
    (1..=64).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-./".contains(&byte))
}

// By hand, because a member's key must not reach a log.
impl fmt::Debug for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut tool = f.debug_struct("Tool");
        tool.field("name", &self.name)
            .field("method", self.method())
            .field("route", &self.route())
            .finish_non_exhaustive()
    }
}

/// The arguments of `tool` that [`Publishing::mirror_keyword`] marks.
pub fn mirrored_arguments(tool: &Tool) -> &[MirroredArgument] {
    &tool.mirrored
}

/// A hash of what a tool keeps out of its results. A new release that hides more must not serve
/// what an old one has stored.
pub fn redaction_of(tool: &Tool) -> String {
    let spec = &tool.endpoint.spec;
    let hidden = spec.hide_output.iter().map(|name| format!("-{name}\n"));
    let names = hidden.chain(spec.show_output.iter().map(|name| format!("+{name}\n")));
    format!("{:016x}", xxh3_64(names.collect::<String>().as_bytes()))
}

/// Finds a tool among tools that are sorted by name.
pub(crate) fn position(tools: &[Arc<Tool>], name: &str) -> Option<usize> {
    tools.binary_search_by(|tool| tool.name().cmp(name)).ok()
}
