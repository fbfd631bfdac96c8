//! The scopes that tools demand: who has them, and what a client is told to ask for.

use std::{collections::BTreeMap, sync::Arc};

use arc_swap::ArcSwapOption;
use axum::http::{StatusCode, request::Parts};
use sezzlee_runtime::{
    BuildError, Caller, DiagnosticCode, ErrorCode, Tool,
    catalog::Catalog,
    errors::{Failure, Mistake},
    support::{check_scope, is_quotable},
};

use super::{Access, Requester};
use crate::ServerBuilder;

/// How much of a challenge may go to scopes that the call does not need. By default nginx refuses
/// a response whose headers exceed 4 KiB.
const OPTIONAL_SCOPE_BYTES: usize = 1500;

/// Gives the scopes that the client of this request should ask for at first.
pub(crate) type FirstScopes = Arc<dyn Fn(&Parts) -> Vec<String> + Send + Sync>;

/// For each scope, every other that is enough in its place.
#[derive(Default)]
pub(crate) struct Hierarchy(BTreeMap<String, Vec<String>>);

/// The read-only tools that demand each scope. Anybody can cause a 401, so it must not cost a walk
/// through the catalog.
#[derive(Default)]
pub(crate) struct ReadersCache(ArcSwapOption<Readers>);

struct Readers {
    generation: u64,
    by_scope: BTreeMap<String, Vec<Arc<Tool>>>,
}

impl ReadersCache {
    fn of(&self, catalog: &Catalog) -> Arc<Readers> {
        let generation = catalog.generation();
        if let Some(known) = self.0.load_full().filter(|known| known.generation == generation) {
            return known;
        }
        let mut by_scope = BTreeMap::<_, Vec<_>>::new();
        for tool in all_offered(catalog).iter().filter(|tool| tool.hints().read_only == Some(true))
        {
            for scope in tool.scopes() {
                by_scope.entry(scope.to_owned()).or_default().push(Arc::clone(tool));
            }
        }
        let readers = Arc::new(Readers { generation, by_scope });
        self.0.store(Some(Arc::clone(&readers)));
        readers
    }
}

impl ServerBuilder {
    /// Lets a caller with the scope `broader` use the tools that demand any of `narrower`, or what
    /// those imply in turn. [`Caller::has_scope`] still tells only what was granted.
    ///
    /// ```standalone_crate
    /// use sezzlee::{Caller, Router, Server, routing::get, testing::Client};
    ///
    /// /// Lists the orders.
    /// #[sezzlee::tool(read_only, scopes("orders:read"))]
    /// async fn list_orders() {}
    ///
    /// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
    /// let server = Server::builder(Router::new().route("/orders", get(list_orders)))
    ///     .authenticate(async |_| Ok(Some(Caller::new("ada").with_scopes(["orders:write"]))))
    ///     .scope_implies("orders:write", ["orders:read"])
    ///     .build()
    ///     .await?;
    ///
    /// let result = Client::new(&server).call("list_orders", serde_json::json!({})).await?;
    /// assert!(!result.is_error());
    /// # Ok(()) }
    /// ```
    pub fn scope_implies(
        mut self,
        broader: impl Into<String>,
        narrower: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let broader = broader.into();
        self.note("scope_implies", check_scope(&broader));
        for scope in narrower {
            let scope = scope.into();
            self.note("scope_implies", check_scope(&scope));
            self.access.hierarchy.add(&broader, scope);
        }
        self
    }
}

impl Hierarchy {
    /// Keeps the relation transitive, so that a call needs one look-up.
    fn add(&mut self, broader: &str, narrower: String) {
        let mut above = self.0.get(broader).cloned().unwrap_or_default();
        above.push(broader.to_owned());
        self.0.entry(narrower.clone()).or_default();
        for (scope, enough) in &mut self.0 {
            if *scope == narrower || enough.contains(&narrower) {
                enough.extend(above.iter().cloned());
                enough.sort();
                enough.dedup();
            }
        }
    }

    fn grants(&self, caller: &Caller, scope: &str) -> bool {
        let mut broader = self.0.get(scope).into_iter().flatten();
        caller.has_scope(scope) || broader.any(|broader| caller.has_scope(broader))
    }
}

impl Access {
    /// Refuses a requester who may see the tool, but lacks its scopes.
    pub(crate) fn authorize(&self, tool: &Tool, requester: &Requester) -> Result<(), Failure> {
        let caller = requester.caller.as_ref();
        let is_granted = |scope| caller.is_some_and(|caller| self.hierarchy.grants(caller, scope));
        if tool.scopes().all(is_granted) {
            return Ok(());
        }
        let missing = joined(tool.scopes().filter(|scope| !is_granted(scope)).map(str::to_owned));
        let message = format!("{} did not run: it needs the scope(s) {missing}", tool.name());
        let needed = tool.scopes().map(|scope| self.as_asked(scope));

        Err(match caller {
            Some(caller) => {
                // Version 1 of the TypeScript client asks for this list alone, and would lose the rest.
                let held = caller.scopes().filter(|scope| is_worth_asking(scope));
                let held = within_budget(held.map(|scope| self.as_asked(scope)));
                let scopes = joined(held.chain(needed));
                denial(
                    StatusCode::FORBIDDEN,
                    format!("{message}, which this caller has not been granted."),
                    format!(r#"Bearer error="insufficient_scope", scope="{scopes}""#),
                )
            }
            None if self.authenticate.is_some() => denial(
                StatusCode::UNAUTHORIZED,
                format!("{message}. Sign in first."),
                format!(r#"Bearer realm="agents", scope="{}""#, joined(needed)),
            ),
            // A member, which `check_scopes` lets pass. No challenge could help its client.
            None => {
                tracing::error!(tool = tool.name(), "{NOBODY_HAS_SCOPES}");
                let message = format!("{message}, and this server authenticates nobody.");
                Failure::new(ErrorCode::Forbidden, message)
            }
        })
    }

    /// What reading takes. All else is asked for when a call needs it, and a tool that strangers
    /// cannot see does not show its scopes here either.
    pub(crate) fn first_scopes(&self, catalog: &Catalog, head: &Parts) -> Vec<String> {
        let mut stranger = Requester::unidentified(head.clone());
        // A bad query is refused by the endpoint itself.
        _ = stranger.narrow();
        let readers = self.readers.of(catalog);
        let is_shown = |tools: &[Arc<Tool>]| tools.iter().any(|tool| self.shows(tool, &stranger));
        let scopes = readers.by_scope.iter().filter(|(_, tools)| is_shown(tools));
        let scopes = scopes.map(|(scope, _)| self.as_asked(scope));
        within_budget(scopes).collect()
    }

    /// As a client must name it to the issuer.
    fn as_asked(&self, scope: &str) -> String {
        format!("{}{scope}", self.scope_prefix)
    }

    /// A member comes from data, which must not keep the app from starting.
    pub(crate) fn check_scopes(&self, catalog: &Catalog) -> Result<(), BuildError> {
        if self.authenticate.is_some() {
            return Ok(());
        }
        for tool in all_offered(catalog).iter().filter(|tool| tool.scopes().next().is_some()) {
            if tool.family().is_none() {
                let mistake = Mistake::new(DiagnosticCode::AccessNotConfigured, NOBODY_HAS_SCOPES);
                return Err(mistake.into_build_error(tool.name()));
            }
            tracing::warn!(tool = tool.name(), "{NOBODY_HAS_SCOPES}");
        }
        Ok(())
    }
}

fn all_offered(catalog: &Catalog) -> Vec<Arc<Tool>> {
    [&catalog.tools(), catalog.resources(), catalog.prompts()].concat()
}

const NOBODY_HAS_SCOPES: &str = "the tool has `scopes`, and the server authenticates nobody; call `.oauth(..)` or `.authenticate(..)`, or for stdio alone `.authenticate(async |_| Ok(None))`";

fn denial(status: StatusCode, message: String, challenge: String) -> Failure {
    let is_known = status == StatusCode::FORBIDDEN;
    let code = if is_known { ErrorCode::Forbidden } else { ErrorCode::Unauthenticated };
    let mut failure = Failure::new(code, message);
    failure.status = Some(status.as_u16());
    failure.challenge = challenge.parse().ok();
    failure
}

/// A caller's scopes are not our text, and clients find a challenge's fields by searching for
/// `name=`. MCP leaves `offline_access` to the client.
fn is_worth_asking(scope: &str) -> bool {
    is_quotable(scope) && !scope.contains('=') && scope != "offline_access"
}

fn within_budget(scopes: impl Iterator<Item = String>) -> impl Iterator<Item = String> {
    let mut bytes = 0;
    scopes.take_while(move |scope| {
        bytes += scope.len() + 1;
        bytes <= OPTIONAL_SCOPE_BYTES
    })
}

/// Each scope once, as OAuth writes a list of them.
fn joined(scopes: impl Iterator<Item = String>) -> String {
    let mut distinct = Vec::new();
    for scope in scopes {
        if !distinct.contains(&scope) {
            distinct.push(scope);
        }
    }
    distinct.join(" ")
}
