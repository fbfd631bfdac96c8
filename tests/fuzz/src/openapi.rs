//! What must hold for any OpenAPI document: no panic, portable tools, and calls that stay on
//! their own operation.

use std::{
    convert::Infallible,
    sync::{Arc, Mutex},
};

use axum::{extract::Request, http::Uri, response::IntoResponse};
use serde_json::{Map, Value, json, value::RawValue};
use sezzlee::{ErrorCode, Server, testing::Client};

use crate::portable_rules::assert_portable;

pub async fn check_document(bytes: &[u8]) {
    let Ok(document) = serde_json::from_slice::<&RawValue>(bytes) else { return };
    let requests = Arc::new(Mutex::new(Vec::new()));
    let record = Arc::clone(&requests);
    let upstream = tower::service_fn(move |request: Request| {
        record.lock().unwrap().push((request.method().clone(), request.uri().clone()));
        std::future::ready(Ok::<_, Infallible>(axum::Json(json!({ "a": 1 })).into_response()))
    });
    let builder = Server::remote(upstream).openapi(&document).allow_anonymous();
    // To refuse a whole document is a proper answer.
    let Ok(server) = builder.operations(|operation| Some(operation.tool())).build().await else {
        return;
    };

    let client = Client::new(&server);
    for listed in client.list().await.expect("the list is unreadable") {
        assert_portable(&listed["inputSchema"]);
        let Some(tool) = server.catalog().tool(listed["name"].as_str().unwrap()) else { continue };
        for text in ["a", "..", "../é &?#%2F\r\n"] {
            let arguments = sample(&listed["inputSchema"], text);
            let result = client.call(tool.name(), arguments).await.expect("the call has no result");
            // The upstream never fails, so this would be a contained panic.
            assert_ne!(result.error_code(), Some(ErrorCode::BackendError), "{}", result.text());
            for (method, uri) in requests.lock().unwrap().drain(..) {
                assert_eq!(method, tool.method());
                assert_stays_on(tool.route(), &uri);
            }
        }
    }
}

fn assert_stays_on(route: &str, uri: &Uri) {
    assert!(uri.authority().is_none() && uri.path().starts_with('/'), "{uri}");
    assert!(uri.path().matches('/').count() <= route.matches('/').count(), "{uri} left {route}");
    assert!(dot_segments(uri.path()) <= dot_segments(route), "{uri} climbs out of {route}");
}

fn dot_segments(path: &str) -> usize {
    let path = path.to_ascii_lowercase().replace("%2e", ".");
    path.split('/').filter(|segment| matches!(*segment, "." | "..")).count()
}

/// A value with every property of a published schema, and `text` for each free string.
fn sample(schema: &Value, text: &str) -> Value {
    if let Some(value) = schema["enum"].get(0) {
        return value.clone();
    }
    if let Some(branch) = schema["anyOf"].get(0) {
        return sample(branch, text);
    }
    match schema["type"].as_str() {
        Some("object") => {
            let properties = schema["properties"].as_object().into_iter().flatten();
            let values = properties.map(|(name, schema)| (name.clone(), sample(schema, text)));
            values.collect::<Map<_, _>>().into()
        }
        Some("array") => json!([sample(&schema["items"], text)]),
        Some("integer" | "number") => json!(1),
        Some("boolean") => json!(true),
        _ if schema["description"].as_str().is_some_and(|words| words.contains("ase64")) => {
            json!("AAEC")
        }
        _ => json!(text),
    }
}
