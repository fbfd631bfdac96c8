//! Where a handler is written, and what names are around it.

use axum::extract::Path;
use serde_json::json;
use sezzlee::{Router, routing::get};

use super::Tools;

#[tokio::test]
async fn a_raw_identifier_loses_its_prefix() {
    /// Is named by a keyword.
    #[sezzlee::tool]
    async fn r#move(Path(r#type): Path<String>) -> String {
        r#type
    }

    let tools = Tools::of(Router::new().route("/{type}", get(r#move))).await;
    assert_eq!(tools.call("move", json!({ "type": "a" })).await, "a");
}

macro_rules! echo {
    ($function:ident, $name:literal, $doc:expr, $route:literal, $id:ty, $output:ty) => {
        #[doc = $doc]
        #[sezzlee::tool(name = $name, route = $route, output = $output)]
        async fn $function(Path(id): Path<$id>) -> String {
            id.to_string()
        }
    };
}

echo!(echo_number, "echo-number", " Echoes a number.", "GET /number/{id}", u8, ());
echo!(echo_flag, "echo-flag", concat!("Echoes ", "a flag."), "GET /flag/{id}", bool, ());

#[tokio::test]
async fn a_macro_may_write_handlers() {
    let router = Router::new().route("/number/{id}", get(echo_number));
    let tools = Tools::of(router.route("/flag/{id}", get(echo_flag))).await;
    assert_eq!(tools.get("echo-number")["description"], "Echoes a number.");
    assert_eq!(tools.get("echo-flag")["description"], "Echoes a flag.");
    assert_eq!(tools.get("echo-flag").get("outputSchema"), None);
    assert_eq!(tools.call("echo-number", json!({ "id": 4 })).await, "4");
    assert_eq!(tools.call("echo-flag", json!({ "id": true })).await, "true");
}

/// Stands in the module.
#[sezzlee::tool(name = "outer")]
async fn shadowed() -> &'static str {
    "outer"
}

#[tokio::test]
async fn a_handler_in_a_function_is_told_from_its_namesake_outside() {
    /// Stands in a function.
    #[sezzlee::tool(name = "inner")]
    #[tracing::instrument]
    async fn shadowed() -> &'static str {
        "inner"
    }

    let router = Router::new().route("/a", get(shadowed)).route("/b", get(self::shadowed));
    let tools = Tools::of(router).await;
    assert_eq!(tools.call("inner", json!({})).await, "inner");
    assert_eq!(tools.call("outer", json!({})).await, "outer");
}

/// Handlers that share a name with a module, a macro, an attribute or a function of the prelude.
mod namesakes {
    use axum::extract::Path;
    use tracing::warn;

    #[expect(unused_imports, reason = "the handler shadows all that it brings")]
    use self::search::*;

    mod search {
        pub(super) type Id = u32;

        #[expect(dead_code)]
        pub(super) fn search() {}
    }

    /// Is named like a module, and like a function from a glob.
    #[sezzlee::tool]
    pub(super) async fn search(_: Path<search::Id>) {}

    /// Is named like a macro and a built-in attribute.
    #[sezzlee::tool]
    pub(super) async fn warn() {
        warn!("called");
    }

    /// Is named like a macro of the prelude.
    #[sezzlee::tool]
    pub(super) async fn write() {}

    /// Is named like a function of the prelude.
    #[sezzlee::tool]
    #[tracing::instrument]
    pub(super) async fn drop() {}
}

#[tokio::test]
async fn a_handler_may_share_its_name_with_other_things() {
    let router = Router::new()
        .route("/search/{id}", get(namesakes::search))
        .route("/warn", get(namesakes::warn))
        .route("/write", get(namesakes::write))
        .route("/drop", get(namesakes::drop));
    assert_eq!(Tools::of(router).await.names(), ["drop", "search", "warn", "write"]);
}

#[no_implicit_prelude]
#[expect(dead_code, unused_macros, non_camel_case_types)]
mod hostile {
    struct Option;
    struct Some;
    struct None;
    struct Result;
    struct bool;
    mod core {}
    mod std {}
    mod sezzlee {}
    mod linkme {}

    macro_rules! assert {
        () => {};
    }
    macro_rules! concat {
        () => {};
    }
    macro_rules! matches {
        () => {};
    }

    /// Is surrounded by impostors.
    #[::sezzlee::tool(
        title = "Surrounded",
        read_only,
        route = "GET /hostile/{id}",
        timeout_ms = 900
    )]
    pub(super) async fn surrounded(
        _: ::axum::http::Method,
        id: ::axum::extract::Path<u8>,
    ) -> ::axum::Json<u8> {
        ::axum::Json(id.0)
    }
}

#[tokio::test]
async fn the_expansion_needs_no_name_from_the_prelude() {
    let tools = Tools::of(Router::new().route("/hostile/{id}", get(hostile::surrounded))).await;
    assert_eq!(tools.call("surrounded", json!({ "id": 4 })).await, "4");
}
