//! What is in the warehouse.

use std::time::Duration;

use axum::{
    Json,
    extract::{Path, State},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sezzlee::{Caller, Progress};
use sqlx::{AnyPool, FromRow};

use crate::{auth, error::ApiError};

const WALK_TO_A_SHELF: Duration = Duration::from_millis(700);

#[derive(Serialize, JsonSchema, FromRow)]
pub struct Stock {
    sku: String,
    name: String,
    /// Units that no order has reserved.
    available: i64,
}

/// Reads current stock for a SKU, such as KETTLE-1.
#[sezzlee::tool(read_only, idempotent, pinned, tags("inventory"))]
pub async fn inventory_lookup(
    State(db): State<AnyPool>,
    Path(sku): Path<String>,
) -> Result<Json<Stock>, ApiError> {
    let stock = sqlx::query_as("SELECT * FROM stock WHERE sku = $1").bind(sku);
    stock.fetch_optional(&db).await?.map(Json).ok_or(ApiError::NotFound("SKU"))
}

/// Walks the warehouse and reports every SKU that has run out. It takes a while.
#[sezzlee::tool(read_only, task, tags("inventory"))]
pub async fn find_empty_shelves(
    State(db): State<AnyPool>,
    progress: Progress,
) -> Result<Json<Vec<Stock>>, ApiError> {
    let mut shelves: Vec<Stock> = sqlx::query_as("SELECT * FROM stock").fetch_all(&db).await?;
    for visited in 1..=shelves.len() {
        tokio::time::sleep(WALK_TO_A_SHELF).await;
        progress.report(visited as f64, Some(shelves.len() as f64));
    }
    shelves.retain(|shelf| shelf.available == 0);
    Ok(Json(shelves))
}

#[derive(Deserialize)]
pub struct Count {
    available: u32,
}

/// Records a stocktake. That is work for people, so it is not a tool.
pub async fn set_stock(
    State(db): State<AnyPool>,
    caller: Caller,
    Path(sku): Path<String>,
    Json(count): Json<Count>,
) -> Result<Json<Stock>, ApiError> {
    auth::require_admin(&caller)?;
    let stock = sqlx::query_as("UPDATE stock SET available = $1 WHERE sku = $2 RETURNING *")
        .bind(i64::from(count.available))
        .bind(sku);
    stock.fetch_optional(&db).await?.map(Json).ok_or(ApiError::NotFound("SKU"))
}
