//! The builder's methods that watch calls.

use std::sync::Arc;

use sezzlee_runtime::invoke::CallRecord;

use super::builder::ServerBuilder;

impl ServerBuilder {
    /// Runs `hook` once for each call of a tool, when it ends, whether it succeeded, was refused or
    /// was abandoned. It runs on the call's task, so it must not block.
    pub fn on_call(mut self, hook: impl Fn(&CallRecord<'_>) + Send + Sync + 'static) -> Self {
        self.observer = Some(Arc::new(hook));
        self
    }
}
