//! Every mistake shows in one build, and the functions are still there for the code that uses them.

use axum::{Json, extract::Path};
use sezzlee::{Router, family, routing::post, tool};

#[derive(serde::Deserialize)]
struct NoSchema {}

#[tool(readonly, name = "new order", route = "POST /orders/{id}", header("Host"))]
async fn six_mistakes(_: Path<(u32, u32)>, _: Json<NoSchema>) {}

/// A tool.
#[tool(title = "Invoke")]
#[family("", source = "")]
fn four_mistakes() -> std::future::Ready<()> {
    std::future::ready(())
}

/// A tool.
#[family("id", source = "methods")]
async fn one_mistake() {}

/// A tool.
#[tool]
async fn mistake_in_its_own_body() -> String {
    7
}

fn main() {
    let _: Router = Router::new()
        .route("/a", post(six_mistakes))
        .route("/b", post(four_mistakes))
        .route("/c", post(one_mistake))
        .route("/d", post(mistake_in_its_own_body));
}
