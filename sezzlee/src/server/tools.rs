//! The builder's methods that declare tools.

use std::sync::Arc;

use axum::BoxError;
use sezzlee_runtime::{
    FillValue, Tool, ToolSpec,
    catalog::{Completer, Completion},
};

use super::builder::ServerBuilder;

impl ServerBuilder {
    /// Adds a tool that no attribute declares.
    ///
    /// ```standalone_crate
    /// use axum::{Router, extract::Path, routing::get};
    /// use sezzlee::{Server, ToolSpec, testing::Client};
    ///
    /// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
    /// let api = Router::new().route("/ping/{host}", get(async |Path(host): Path<String>| host));
    /// let ping = ToolSpec::route("GET /ping/{host}", "ping", "Pings a host.").read_only(true);
    /// let server = Server::builder(api).allow_anonymous().tool(ping).build().await?;
    ///
    /// let result = Client::new(&server).call("ping", serde_json::json!({ "host": "db" })).await?;
    /// assert_eq!(result.text(), "db");
    /// # Ok(()) }
    /// ```
    pub fn tool(mut self, spec: ToolSpec) -> Self {
        self.catalog.specs.push(spec);
        self
    }

    /// Adds an OpenAPI document of version 3.0 to 3.2, as anything that serialises to one, or as
    /// JSON text. None of its operations is a tool until code names or selects it.
    ///
    /// ```standalone_crate
    /// use axum::{Router, routing::get};
    /// use serde_json::json;
    /// use sezzlee::{Server, ToolSpec, testing::Client};
    ///
    /// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
    /// let api = Router::new().route("/time", get(async || "noon"));
    /// let time = json!({ "operationId": "tell_time", "summary": "Tells the time." });
    /// let document = json!({ "openapi": "3.1.0", "paths": { "/time": { "get": time } } });
    ///
    /// let builder = Server::builder(api).allow_anonymous().openapi(&document);
    /// let server = builder.tool(ToolSpec::operation("tell_time")).build().await?;
    /// assert_eq!(Client::new(&server).call("tell_time", json!({})).await?.text(), "noon");
    /// # Ok(()) }
    /// ```
    #[cfg(feature = "openapi")]
    pub fn openapi(mut self, document: &(impl serde::Serialize + ?Sized)) -> Self {
        let outcome = self.catalog.documents.add(document);
        self.note("openapi", outcome);
        self
    }

    /// Makes a tool of each operation for which `select` gives one, unless code names a tool on its
    /// route already. One that cannot be a tool is left out with a diagnostic.
    #[cfg(feature = "openapi")]
    pub fn operations(
        mut self,
        select: impl FnMut(&crate::Operation) -> Option<ToolSpec> + Send + 'static,
    ) -> Self {
        self.catalog.documents.select(select);
        self
    }

    /// Puts this path before each written `route` and each operation's path, for an app that nests
    /// its router under a prefix from its configuration.
    pub fn route_prefix(mut self, prefix: impl AsRef<str>) -> Self {
        self.route_prefix = prefix.as_ref().trim_end_matches('/').to_owned();
        if !self.route_prefix.is_empty() && !self.route_prefix.starts_with('/') {
            self.note("route_prefix", Err("a prefix starts with a slash, as \"/api\" does".into()));
        }
        self
    }

    /// Has a person approve each call of every tool for which `rule` holds, whatever the tool says.
    /// It is asked once for each tool, and again when a member changes.
    ///
    /// ```
    /// # fn careful(builder: sezzlee::ServerBuilder) -> sezzlee::ServerBuilder {
    /// builder.confirm_when(|tool| !tool.hints().is_read_only())
    /// # }
    /// ```
    pub fn confirm_when(mut self, rule: impl Fn(&Tool) -> bool + Send + Sync + 'static) -> Self {
        self.catalog.publishing.confirm_when.push(Arc::new(rule));
        self
    }

    /// Suggests values for one argument of the prompt or resource with this name, as a user types.
    /// The first 100 are shown. An enum needs no function.
    ///
    /// ```standalone_crate
    /// use axum::{BoxError, extract::Path};
    /// use sezzlee::{Completion, Router, Server, routing::get, testing::Client};
    ///
    /// /// Plans a trip.
    /// #[sezzlee::prompt]
    /// async fn plan_trip(Path(city): Path<String>) -> String {
    ///     format!("Plan three days in {city}.")
    /// }
    ///
    /// # #[tokio::main] async fn main() -> Result<(), BoxError> {
    /// let server = Server::builder(Router::new().route("/trips/{city}", get(plan_trip)))
    ///     .allow_anonymous()
    ///     .complete("plan_trip", "city", async |typed: Completion| {
    ///         let cities = ["Lima", "Lisbon", "Oslo"].into_iter().map(String::from);
    ///         Ok::<_, BoxError>(cities.filter(|city| city.starts_with(&typed.value)).collect())
    ///     })
    ///     .build()
    ///     .await?;
    ///
    /// assert_eq!(Client::new(&server).complete("plan_trip", "city", "Li").await?, ["Lima", "Lisbon"]);
    /// # Ok(()) }
    /// ```
    pub fn complete<F, E>(
        mut self,
        name: impl Into<String>,
        argument: impl Into<String>,
        suggest: impl Fn(Completion) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Vec<String>, E>> + Send + 'static,
        E: Into<BoxError>,
    {
        self.catalog.completers.push(Completer::new(name.into(), argument.into(), suggest));
        self
    }

    /// Hides this field in every tool that has it. No tool takes it, typed or not.
    pub fn hide(mut self, field: impl Into<String>) -> Self {
        self.catalog.server_wide.hide.push(field.into());
        self
    }

    /// Fills this field in every tool that has it, unless that tool fills it itself.
    pub fn fill(mut self, field: impl Into<String>, value: impl Into<FillValue>) -> Self {
        self.catalog.server_wide.fill(field.into(), value.into());
        self
    }

    /// Removes this field from the results of every tool, typed or not.
    ///
    /// ```
    /// #[derive(serde::Serialize, schemars::JsonSchema)]
    /// struct Account {
    ///     name: &'static str,
    ///     password_hash: &'static str,
    /// }
    ///
    /// /// Reads the caller's account.
    /// #[sezzlee::tool(read_only)]
    /// async fn my_account() -> axum::Json<Account> {
    ///     axum::Json(Account { name: "Ada", password_hash: "$argon2id$.." })
    /// }
    ///
    /// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
    /// # use sezzlee::routing::*;
    /// # let api = sezzlee::Router::new().route("/account", get(my_account));
    /// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
    /// let server = builder.hide_output("password_hash").build().await?;
    ///
    /// # let client = sezzlee::testing::Client::new(&server);
    /// assert_eq!(client.call("my_account", serde_json::json!({})).await?.text(), r#"{"name":"Ada"}"#);
    /// # Ok(()) }
    /// ```
    pub fn hide_output(mut self, field: impl Into<String>) -> Self {
        self.catalog.server_wide.hide_output.push(field.into());
        self
    }
}
