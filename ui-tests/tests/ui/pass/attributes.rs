//! How the two attributes are spelt, and what stands beside them.

use axum::extract::{Path, Query};
use serde_json::json;
use sezzlee::{Router, routing::get};

use super::Tools;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Page {
    page: u32,
}

/// Makes a test that these attributes turn a dispatcher into a family.
macro_rules! is_a_family {
    ($test:ident, $(use $import:path $(as $name:ident)?;)* $(#[$attribute:meta])*) => {
        #[tokio::test]
        async fn $test() {
            $(use $import $(as $name)?;)*

            /// Runs a method.
            $(#[$attribute])*
            async fn dispatch(Path(id): Path<u32>) -> String {
                format!("method {id}")
            }

            let tools = Tools::of(Router::new().route("/{id}", get(dispatch))).await;
            assert_eq!(tools.names(), ["first_method"]);
            assert_eq!(tools.call("first_method", json!({})).await, "method 7");
        }
    };
}

is_a_family!(family_stands_below_tool,
    #[sezzlee::tool]
    #[sezzlee::family("id", source = "methods")]
);

is_a_family!(family_stands_above_tool,
    #[sezzlee::family("id", source = "methods",)]
    #[::sezzlee::tool()]
);

is_a_family!(both_may_be_imported,
    use sezzlee::family;
    use sezzlee::tool;
    #[tool]
    #[family("id", source = "methods")]
);

is_a_family!(both_may_be_imported_with_family_first,
    use sezzlee::family;
    use sezzlee::tool;
    #[family("id", source = "methods")]
    #[tool]
);

is_a_family!(both_may_come_through_an_alias_of_the_crate,
    use sezzlee as mcp;
    #[mcp::tool]
    #[mcp::family("id", source = "methods")]
);

is_a_family!(both_may_be_conditional,
    #[cfg_attr(test, sezzlee::tool)]
    #[cfg_attr(test, sezzlee::family("id", source = "methods"))]
);

is_a_family!(other_attributes_may_stand_between_them,
    #[sezzlee::family("id", source = "methods")]
    #[axum::debug_handler]
    #[tracing::instrument]
    #[sezzlee::tool]
);

#[tokio::test]
async fn other_attributes_stand_in_any_order() {
    /// Ours is first.
    #[sezzlee::tool]
    #[axum::debug_handler]
    #[tracing::instrument]
    async fn ours_first(Path(id): Path<u32>) -> String {
        id.to_string()
    }

    #[tracing::instrument]
    #[axum::debug_handler]
    #[sezzlee::tool]
    /// Ours is last.
    async fn ours_last(Path(id): Path<u32>) -> String {
        id.to_string()
    }

    let router = Router::new().route("/a/{id}", get(ours_first)).route("/b/{id}", get(ours_last));
    let tools = Tools::of(router).await;
    assert_eq!(tools.call("ours_first", json!({ "id": 1 })).await, "1");
    assert_eq!(tools.call("ours_last", json!({ "id": 2 })).await, "2");
    assert_eq!(tools.get("ours_last")["description"], "Ours is last.");
}

#[tokio::test]
async fn cfg_chooses_between_functions_and_between_parameters() {
    /// Compiled out.
    #[sezzlee::tool]
    #[cfg(not(test))]
    async fn configured(_: Missing) {}

    /// Compiled out too.
    #[cfg(not(test))]
    #[sezzlee::tool]
    async fn configured(_: Missing) {}

    /// Compiled in.
    #[sezzlee::tool(route = "GET /configured")]
    #[cfg(test)]
    async fn configured(
        #[cfg(not(test))] _: Path<(Missing, Missing)>,
        #[cfg(test)] Query(query): Query<Page>,
        #[cfg(not(test))] _: axum::Json<Missing>,
    ) -> String {
        query.page.to_string()
    }

    let tools = Tools::of(Router::new().route("/configured", get(configured))).await;
    assert_eq!(tools.get("configured")["description"], "Compiled in.");
    assert_eq!(tools.arguments("configured"), ["page"]);
    assert_eq!(tools.call("configured", json!({ "page": 3 })).await, "3");
}

#[tokio::test]
async fn what_the_function_is_excused_from_is_not_raised_again() {
    #[deprecated]
    type OldId = u32;

    /// Takes a deprecated type.
    #[sezzlee::tool]
    #[expect(deprecated)]
    async fn excused(_: Path<OldId>) {}

    /// Is deprecated itself.
    #[sezzlee::tool]
    #[deprecated]
    async fn retired() {}

    #[expect(deprecated)]
    let router = Router::new().route("/a/{id}", get(excused)).route("/b", get(retired));
    assert_eq!(Tools::of(router).await.names(), ["excused", "retired"]);
}

#[tokio::test]
async fn a_library_that_renames_sezzlee_registers_its_tools() {
    let tools = Tools::of(sezzlee_ui_renamed::router()).await;
    assert_eq!(tools.names(), ["first_method", "greet"]);
    assert_eq!(tools.call("greet", json!({ "name": "world" })).await, "Hello, world");
    assert_eq!(tools.call("first_method", json!({})).await, "method 7");
}
