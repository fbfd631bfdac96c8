//! Keeps the plans of the tools that are called most.

use std::sync::{
    Arc, LazyLock,
    atomic::{AtomicU64, Ordering},
};

use quick_cache::sync::Cache;

use super::{Mistake, Plan};

/// A plan takes several times the memory of its tool, so calling every tool of a large catalog
/// must not keep them all.
const MAX_PLANS: usize = 1024;

static PLANS: LazyLock<Cache<u64, Arc<Plan>>> = LazyLock::new(|| Cache::new(MAX_PLANS));

/// One tool's claim on the cache.
pub(crate) struct CachedPlan(u64);

impl CachedPlan {
    pub(crate) fn new() -> Self {
        static NEXT_KEY: AtomicU64 = AtomicU64::new(0);
        Self(NEXT_KEY.fetch_add(1, Ordering::Relaxed))
    }

    pub(crate) fn get_or_compile(
        &self,
        compile: impl FnOnce() -> Result<Plan, Mistake>,
    ) -> Result<Arc<Plan>, Mistake> {
        PLANS.get_or_insert_with(&self.0, || compile().map(Arc::new))
    }
}

impl Drop for CachedPlan {
    fn drop(&mut self) {
        PLANS.remove(&self.0);
    }
}
