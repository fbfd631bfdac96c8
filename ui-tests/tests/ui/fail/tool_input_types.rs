//! Inputs that have no schema, or that one request cannot carry.

use axum::{
    Form, Json,
    extract::{Path, Query},
};

#[derive(serde::Deserialize)]
struct NoSchema {}

type Aliased = Json<NoSchema>;

/// A tool.
#[sezzlee::tool]
async fn body(_: Json<NoSchema>) {}

/// A tool.
#[sezzlee::tool]
async fn query(_: Path<u32>, _: Query<NoSchema>) {}

/// A tool.
#[sezzlee::tool]
async fn path(_: Path<NoSchema>) {}

/// A tool.
#[sezzlee::tool]
async fn form(_: Form<NoSchema>) {}

/// A tool.
#[sezzlee::tool]
async fn inside_a_list(_: Option<Json<Vec<NoSchema>>>) {}

/// A tool.
#[sezzlee::tool]
async fn behind_an_alias(_: Aliased) {}

/// A tool.
#[sezzlee::tool(body = NoSchema)]
async fn written_body() {}

/// A tool.
#[sezzlee::tool(output = NoSchema)]
async fn written_output() {}

/// A tool.
#[sezzlee::tool]
async fn two_bodies(_: Json<u32>, _: Path<u32>, _: Json<String>) {}

/// A tool.
#[sezzlee::tool]
async fn text_and_json(_: String, _: Json<u32>) {}

struct Wrapper;

impl sezzlee::ToolInput for Wrapper {
    type Like = u32;
}

fn main() {}
