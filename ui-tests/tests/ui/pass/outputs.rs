//! Any return type is accepted, and a `Json<T>` that shows gives the output schema.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, IntoResponseParts, Response},
};
use serde::Serialize;
use serde_json::{Value, json};
use sezzlee::{Router, ToolOutput, routing::get};

use super::Tools;

#[derive(Serialize, schemars::JsonSchema)]
struct Total {
    total: u32,
}

#[derive(Serialize)]
struct NoSchema {
    total: u32,
}

const TOTAL: Total = Total { total: 1 };

type ApiResult<T> = Result<Json<T>, StatusCode>;

/// Has a bound that no stand-in for an `impl Trait` would meet.
struct Reply<T: Into<Total>>(T);

impl<T: Into<Total>> IntoResponse for Reply<T> {
    fn into_response(self) -> Response {
        Json::<Total>(self.0.into()).into_response()
    }
}

impl<T: Into<Total>> ToolOutput for Reply<T> {
    type Data = Total;
}

/// Makes a test for each handler: it answers with `TOTAL`, and has an output schema or not.
macro_rules! returns {
    ($has_schema:literal: $($test:ident $(($($keys:tt)*))? -> $returned:ty $body:block)*) => {$(
        #[tokio::test]
        async fn $test() {
            /// Counts.
            #[sezzlee::tool($($($keys)*)?)]
            async fn count() -> $returned $body

            let tools = Tools::of(Router::new().route("/", get(count))).await;
            let schema = tools.get("count").get("outputSchema");
            let fields = schema.map(|schema| schema["required"].clone());
            assert_eq!(fields, $has_schema.then(|| json!(["total"])));
            assert_eq!(tools.call("count", json!({})).await, r#"{"total":1}"#);
        }
    )*};
}

returns! { true:
    json_has_a_schema -> Json<Total> { Json(TOTAL) }
    an_alias_has_a_schema -> ApiResult<Total> { Ok(Json(TOTAL)) }
    a_tuple_has_a_schema -> (StatusCode, Json<Total>) { (StatusCode::CREATED, Json(TOTAL)) }
    an_apps_own_response_has_a_schema -> Reply<Total> { Reply(TOTAL) }
    an_opaque_error_keeps_the_schema -> Result<Json<Total>, impl IntoResponse> {
        Ok::<_, StatusCode>(Json(TOTAL))
    }
    opaque_parts_keep_the_schema -> (impl IntoResponseParts, Json<Total>) {
        ([("x-kind", "total")], Json(TOTAL))
    }
    the_key_gives_a_schema(output = Total) -> impl IntoResponse { Json(TOTAL) }
}

returns! { false:
    an_opaque_response_has_none -> impl IntoResponse { Json(TOTAL) }
    an_opaque_ok_arm_has_none -> Result<impl IntoResponse, StatusCode> { Ok(Json(TOTAL)) }
    opaque_json_has_none -> Json<impl Serialize> { Json(TOTAL) }
    an_alias_of_opaque_json_has_none -> ApiResult<impl Serialize> { Ok(Json(TOTAL)) }
    an_opaque_type_under_a_bound_has_none -> Reply<impl Into<Total>> { Reply(TOTAL) }
    a_response_has_none -> Response { Json(TOTAL).into_response() }
    untyped_json_has_none -> Json<Value> { Json(json!(TOTAL)) }
    a_type_without_a_schema_has_none -> Json<NoSchema> { Json(NoSchema { total: 1 }) }
    the_key_takes_the_schema_away(output = ()) -> Json<Total> { Json(TOTAL) }
}

#[tokio::test]
async fn a_lifetime_does_not_make_a_handler_generic() {
    /// Borrows for ever.
    #[sezzlee::tool]
    async fn borrowed<'a>() -> Json<&'a str> {
        Json("text")
    }

    let tools = Tools::of(Router::new().route("/", get(borrowed))).await;
    assert_eq!(tools.get("borrowed")["outputSchema"]["properties"]["result"]["type"], "string");
}
