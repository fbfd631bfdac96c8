use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

/// Stands for a file in the type that describes a multipart form.
///
/// Name that type with `body = T` on a handler that takes `Multipart`. The agent sends
/// `{"data": "<base64>", "filename": "..", "mediaType": ".."}`, and the handler gets a file part.
///
/// ```
/// use axum::extract::Multipart;
///
/// #[derive(schemars::JsonSchema)]
/// struct Scan {
///     page: sezzlee::Upload,
/// }
///
/// /// Files a scanned page.
/// #[sezzlee::tool(body = Scan)]
/// async fn file_scan(mut form: Multipart) -> String {
///     let page = form.next_field().await.unwrap().unwrap();
///     page.text().await.unwrap()
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), axum::BoxError> {
/// # use sezzlee::routing::*;
/// # let api = sezzlee::Router::new().route("/scans", post(file_scan));
/// # let builder = sezzlee::Server::builder(api).allow_anonymous().allow_unrouted_tools();
/// # let client = sezzlee::testing::Client::new(&builder.build().await?);
/// let scan = serde_json::json!({ "page": { "data": "RGVhciBBZGE=", "filename": "letter.txt" } });
/// assert_eq!(client.call("file_scan", scan).await?.text(), "Dear Ada");
/// # Ok(()) }
/// ```
#[derive(Debug, serde::Deserialize)]
pub enum Upload {}

impl JsonSchema for Upload {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Upload".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "object",
            "description": "A file.",
            "properties": {
                "data": {
                    "type": "string",
                    "contentEncoding": "base64",
                    "description": "The file's bytes, in base64."
                },
                "filename": { "type": "string" },
                "mediaType": { "type": "string", "description": "For example image/png." }
            },
            "required": ["data"]
        })
    }
}
