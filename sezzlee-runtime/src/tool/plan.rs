//! A layout compiled for calls, and the cache that keeps those of the tools in most use.

use std::{
    ops::Deref,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
};

use jsonschema::JsonType;
use quick_cache::sync::Cache;

use super::layout::{BODY_ARGUMENT, Exact, Layout};
use crate::{
    arguments::Checker,
    json::{Json, Parsed, SERDE_NESTING, quoted},
    limits::Effort,
    schema::{SchemaError, Shapes},
    spec::Location,
};

pub(crate) struct Plan {
    pub(crate) checker: Checker,
    /// The shapes of the request's locations, for a tool that hides, fills or takes a form.
    pub(crate) by_location: Option<Shapes>,
    /// One for each slot of `by_location`.
    slot_checkers: Vec<Checker>,
}

impl Plan {
    pub(super) fn compile(layout: &Layout, exact: &Exact) -> Result<Self, SchemaError> {
        let is_untyped = layout.body.as_ref().is_some_and(|body| body.is_untyped);
        // A slow schema is compiled off the async workers, so its validator must not be left for later.
        let compile =
            if exact.is_slow_to_compile() { Checker::compile } else { Checker::compile_lazily };
        let checker =
            compile(&exact.arguments)?.with_untyped_body(is_untyped.then_some(BODY_ARGUMENT));
        let Some(document) = &exact.by_location else {
            return Ok(Self { checker, by_location: None, slot_checkers: Vec::new() });
        };
        let shapes = Shapes::compile(document)?;
        let slot_checkers =
            shapes.slots().iter().map(|slot| compile(&document.with_root(slot.schema.clone())));
        let slot_checkers = slot_checkers.collect::<Result<_, _>>()?;
        Ok(Self { checker, by_location: Some(shapes), slot_checkers })
    }

    pub(super) fn is_in_a_parameter(&self, slot: usize) -> bool {
        let mut locations = self.by_location.iter().flat_map(|shapes| {
            Location::PARAMETERS.map(|location| shapes.root().field(location.name()))
        });
        locations.any(|fields| fields.branches().any(|branch| branch.slots.contains(&slot)))
    }

    /// A fill's value as the field of this slot takes it, or `None` if it cannot. Claims come as the
    /// token's issuer typed them, so a number may stand for a text, and one value for a list.
    pub(crate) fn fit_fill(&self, slot: usize, json: &str, effort: &Effort) -> Option<String> {
        let checker = &self.slot_checkers[slot];
        if let Some(fitted) = checker.fit(json, effort) {
            return Some(fitted);
        }
        let parsed = Parsed::new(json, SERDE_NESTING).ok()?;
        let as_string = |value: Json<'_>| value.as_scalar_text().map(|text| quoted(&text));
        let candidates = if parsed.root().kind() == JsonType::Array {
            let items: Option<Vec<String>> = parsed.root().items().map(as_string).collect();
            vec![format!("[{}]", items?.join(","))]
        } else {
            let string = as_string(parsed.root())?;
            vec![string.clone(), format!("[{json}]"), format!("[{string}]")]
        };
        candidates.iter().find_map(|candidate| checker.fit(candidate, effort))
    }
}

/// A plan takes several times the memory of its tool, so calling every tool of a large catalog
/// must not keep them all.
pub(crate) struct PlanCache {
    plans: Cache<u64, Arc<Plan>>,
    next_key: AtomicU64,
}

impl PlanCache {
    pub(crate) fn new(capacity: usize) -> Self {
        Self { plans: Cache::new(capacity), next_key: AtomicU64::new(0) }
    }

    pub(super) fn new_home(self: &Arc<Self>) -> PlanHome {
        PlanHome::Cached(Arc::clone(self), self.next_key.fetch_add(1, Ordering::Relaxed))
    }
}

/// Where a tool's plan is, once a call has compiled it.
pub(super) enum PlanHome {
    /// For an annotated function. A program has only so many, and workers then share no lock.
    Own(OnceLock<Box<Plan>>),
    /// With its key.
    Cached(Arc<PlanCache>, u64),
}

pub(crate) enum PlanRef<'a> {
    Own(&'a Plan),
    Cached(Arc<Plan>),
}

impl PlanHome {
    pub(super) fn get_or_compile(
        &self,
        compile: impl FnOnce() -> Result<Plan, SchemaError>,
    ) -> Result<PlanRef<'_>, SchemaError> {
        match self {
            Self::Own(own) => {
                if let Some(plan) = own.get() {
                    return Ok(PlanRef::Own(plan));
                }
                let plan = Box::new(compile()?);
                Ok(PlanRef::Own(own.get_or_init(|| plan)))
            }
            Self::Cached(cache, key) => {
                cache.plans.get_or_insert_with(key, || compile().map(Arc::new)).map(PlanRef::Cached)
            }
        }
    }

    pub(super) fn is_compiled(&self) -> bool {
        match self {
            Self::Own(own) => own.get().is_some(),
            Self::Cached(cache, key) => cache.plans.contains_key(key),
        }
    }
}

impl Drop for PlanHome {
    fn drop(&mut self) {
        if let Self::Cached(cache, key) = self {
            cache.plans.remove(key);
        }
    }
}

impl Deref for PlanRef<'_> {
    type Target = Plan;

    fn deref(&self) -> &Plan {
        match self {
            Self::Own(plan) => plan,
            Self::Cached(plan) => plan,
        }
    }
}
