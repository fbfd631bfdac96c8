//! Prompts for writing to customers.

use axum::{
    Json,
    extract::{Path, Query, State},
};
use schemars::JsonSchema;
use serde::Deserialize;
use sezzlee::{Caller, Content};
use sqlx::AnyPool;

use crate::{error::ApiError, orders};

#[derive(Deserialize, JsonSchema)]
pub struct Style {
    /// How the letter should sound.
    tone: Option<Tone>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Tone {
    Formal,
    Friendly,
}

/// Drafts a letter that tells a customer where their order stands.
#[sezzlee::prompt]
pub async fn order_update(
    db: State<AnyPool>,
    caller: Caller,
    Path(number): Path<String>,
    Query(style): Query<Style>,
) -> Result<Content, ApiError> {
    let Json(order) = orders::get_order(db, caller, Path(number.clone())).await?;
    let tone = match style.tone {
        Some(Tone::Formal) => "formal",
        Some(Tone::Friendly) | None => "friendly",
    };
    let facts = format!("{} of {}, {}", order.quantity, order.sku, order.status);
    Ok(Content::new().document(format!("orders://{number}"), "text/plain", facts).text(format!(
        "Write a short, {tone} letter that tells the customer where this order stands."
    )))
}
