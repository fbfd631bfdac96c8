//! Families whose members are the variants of the body.

use axum::{Form, Json, extract::Path};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Command {
    Refund,
}

#[derive(serde::Deserialize)]
#[serde(tag = "kind")]
enum NoSchema {
    Refund,
}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family("kind", variants)]
async fn no_body(_: Path<String>) {}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family("kind", variants)]
async fn body_not_json(_: Form<Command>) {}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family("kind", variants)]
async fn enum_without_a_schema(_: Json<NoSchema>) {}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family("kind", variants = Command)]
async fn not_a_list(_: Json<Command>) {}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family("kind", variants(refund))]
async fn variant_without_keys(_: Json<Command>) {}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family("kind", variants(refund(destructive), refund(idempotent)))]
async fn repeated_variant(_: Json<Command>) {}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family("kind", variants(refund(pinned)))]
async fn unknown_key(_: Json<Command>) {}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family("kind", variants(refund(read_only, destructive)))]
async fn contradictory_hints(_: Json<Command>) {}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family("kind", variants(refund(name = "refund order")))]
async fn bad_name(_: Json<Command>) {}

/// A tool.
#[sezzlee::tool(hide(kind))]
#[sezzlee::family("kind", variants)]
async fn tag_hidden(_: Json<Command>) {}

fn main() {}
