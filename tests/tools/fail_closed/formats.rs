//! A format is never stricter than its type, and is published only if providers know it.

use std::net::IpAddr;

use axum::Json;
use serde_json::json;
use uuid::Uuid;

use super::assert_refused;
use crate::app::{App, assert_mentions};

// The strings carry the formats that schemars gives to the types of url, chrono and jiff.
inputs! {
    struct Formats {
        #[schemars(email)] email: Option<String>,
        id: Option<Uuid>,
        #[schemars(extend("format" = "duration"))] span: Option<String>,
        #[schemars(extend("format" = "date-time"))] instant: Option<String>,
        #[schemars(url)] link: Option<String>,
        address: Option<IpAddr>,
        #[schemars(extend("format" = "partial-date-time"))] local: Option<String>,
        #[schemars(extend("format" = "partial-time"))] time: Option<String>,
    }
}

echo!(with_formats(body: Json<Formats>));

#[tokio::test]
async fn what_the_rust_type_accepts_its_format_does_too() {
    let app = App::new(posts!(with_formats)).await;
    let mut refused = Vec::new();
    for (field, value) in [
        ("email", "a@bücher.example"),
        ("email", "a@localhost"),
        ("id", "67e5504410b1426f9247bb680e5fe0c8"),
        ("id", "urn:uuid:67e55044-10b1-426f-9247-bb680e5fe0c8"),
        ("id", "{67E55044-10B1-426F-9247-BB680E5FE0C8}"),
        ("span", "PT0.5S"),
        ("span", "-P1W2D"),
        ("instant", "2024-05-01 10:00:00+02:00"),
        ("link", "https://bücher.example/a b?q=ü"),
        ("address", "::ffff:192.0.2.1"),
        ("local", "2024-05-01T10:00:00.5"),
        ("time", "10:00:00"),
    ] {
        if app.call("with_formats", &json!({ field: value }).to_string()).await.is_error() {
            refused.push(value);
        }
    }
    assert_eq!(refused, [""; 0]);
}

#[tokio::test]
async fn a_format_still_refuses_what_is_plainly_not_of_it() {
    let app = App::new(posts!(with_formats)).await;
    for field in ["email", "id", "instant", "link"] {
        assert_refused(&app, "with_formats", &json!({ field: "tomorrow" }).to_string()).await;
    }
}

#[tokio::test]
async fn a_format_that_providers_refuse_is_told_by_example() {
    let schema = App::new(posts!(with_formats)).await.schema("with_formats").await;
    for (field, description) in [
        ("link", "Format: uri, such as https://example.com/path"),
        ("address", "Format: ip, such as 192.0.2.1"),
        ("local", "Format: partial-date-time, such as 2024-05-17T09:30:00"),
        ("time", "Format: partial-time, such as 09:30:00"),
    ] {
        let published = &schema["properties"][field];
        assert_eq!(published.get("format"), None, "{field}");
        assert_eq!(published["description"], description);
    }
    for (field, format) in [("email", "email"), ("id", "uuid"), ("instant", "date-time")] {
        assert_eq!(schema["properties"][field]["format"], format);
    }
}

#[tokio::test]
async fn a_default_that_javascript_would_round_is_told_in_the_description() {
    fn most() -> u64 {
        u64::MAX
    }
    fn ten() -> u64 {
        10
    }
    inputs! {
        struct Bounds { #[serde(default = "most")] until: u64, #[serde(default = "ten")] count: u64 }
    }
    echo!(with_bounds(body: Json<Bounds>));
    let fields =
        App::new(posts!(with_bounds)).await.schema("with_bounds").await["properties"].take();
    assert_eq!(fields["until"].get("default"), None);
    assert_mentions(&fields["until"]["description"], &["18446744073709551615"]);
    assert_eq!(fields["count"]["default"], 10);
}
