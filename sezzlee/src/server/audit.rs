//! The builder's methods that watch calls.

use std::sync::Arc;

use sezzlee_runtime::invoke::{CallObserver, CallRecord};

use super::builder::ServerBuilder;

impl ServerBuilder {
    /// Runs `hook` once for each call of a tool, when it ends, whether it succeeded, was refused or
    /// was abandoned. It runs on the call's task, so it must not block. Several hooks run in order.
    pub fn on_call(self, hook: impl Fn(&CallRecord<'_>) + Send + Sync + 'static) -> Self {
        self.observed_by(CallObserver { hook: Arc::new(hook), sees_arguments: false })
    }

    /// As [`on_call`](Self::on_call), for a hook that also gets
    /// [`CallRecord::arguments`]. They are as the agent sent them, and so may hold personal data.
    ///
    /// ```
    /// # fn audited(builder: sezzlee::ServerBuilder) -> sezzlee::ServerBuilder {
    /// builder.on_call_with_arguments(|call| {
    ///     eprintln!("{} {:?} {:?}: {}", call.tool.name(), call.arguments, call.approval, call.outcome);
    /// })
    /// # }
    /// ```
    pub fn on_call_with_arguments(
        self,
        hook: impl Fn(&CallRecord<'_>) + Send + Sync + 'static,
    ) -> Self {
        self.observed_by(CallObserver { hook: Arc::new(hook), sees_arguments: true })
    }

    fn observed_by(mut self, observer: CallObserver) -> Self {
        self.observer = Some(match self.observer.take() {
            Some(earlier) => earlier.and(observer),
            None => observer,
        });
        self
    }
}
