//! Orders. Each user sees their own.

use std::num::NonZeroU16;

use axum::{
    Extension, Json,
    extract::{Path, Query, State},
    http::{StatusCode, header::LOCATION},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sezzlee::{Caller, Completion};
use sqlx::{AnyPool, FromRow};

use crate::{agents::Subscribers, error::ApiError};

#[derive(Serialize, JsonSchema, FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Order {
    #[sqlx(rename = "number")]
    order_number: String,
    pub sku: String,
    pub quantity: i64,
    /// `open`, `shipped` or `cancelled`.
    pub status: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Filter {
    /// Only the orders of this SKU.
    sku: Option<String>,
}

/// Lists your orders.
#[sezzlee::tool(read_only, pinned, tags("orders"))]
pub async fn list_orders(
    State(db): State<AnyPool>,
    caller: Caller,
    Query(filter): Query<Filter>,
) -> Result<Json<Vec<Order>>, ApiError> {
    let sql = "SELECT * FROM orders WHERE owner = $1 AND sku = COALESCE($2, sku) ORDER BY number";
    Ok(Json(sqlx::query_as(sql).bind(caller.id()).bind(filter.sku).fetch_all(&db).await?))
}

/// Reads one of your orders by its number, such as ORD-1001.
#[sezzlee::tool(read_only, tags("orders"), keywords("track", "status"))]
#[sezzlee::resource("orders://{orderNumber}", name = "order")]
pub async fn get_order(
    State(db): State<AnyPool>,
    caller: Caller,
    Path(number): Path<String>,
) -> Result<Json<Order>, ApiError> {
    let sql = "SELECT * FROM orders WHERE number = $1 AND owner = $2";
    let order = sqlx::query_as(sql).bind(number).bind(caller.id()).fetch_optional(&db).await?;
    order.map(Json).ok_or(ApiError::NotFound("order"))
}

#[derive(Deserialize, JsonSchema)]
pub struct NewOrder {
    sku: String,
    quantity: NonZeroU16,
}

type Created<T> = (StatusCode, [(axum::http::HeaderName, String); 1], Json<T>);

/// Places an order, and reserves its stock.
#[sezzlee::tool(destructive = false, tags("orders"), keywords("buy", "purchase"))]
pub async fn place_order(
    State(db): State<AnyPool>,
    caller: Caller,
    Json(new): Json<NewOrder>,
) -> Result<Created<Order>, ApiError> {
    let quantity = i64::from(new.quantity.get());
    let mut transaction = db.begin().await?;

    let sql = "UPDATE stock SET available = available - $1 WHERE sku = $2 AND available >= $1";
    let reserved =
        sqlx::query(sql).bind(quantity).bind(&new.sku).execute(&mut *transaction).await?;
    if reserved.rows_affected() == 0 {
        return Err(ApiError::Conflict(format!("{quantity} of {} are not in stock.", new.sku)));
    }

    let sql = "UPDATE order_counter SET last_number = last_number + 1 RETURNING last_number";
    let number: i64 = sqlx::query_scalar(sql).fetch_one(&mut *transaction).await?;
    let order: Order =
        sqlx::query_as("INSERT INTO orders VALUES ($1, $2, $3, $4, 'open') RETURNING *")
            .bind(format!("ORD-{number}"))
            .bind(caller.id())
            .bind(new.sku)
            .bind(quantity)
            .fetch_one(&mut *transaction)
            .await?;
    transaction.commit().await?;

    let location = format!("/orders/{}", order.order_number);
    Ok((StatusCode::CREATED, [(LOCATION, location)], Json(order)))
}

/// Cancels one of your open orders, and releases its stock.
#[sezzlee::tool(destructive, confirm = "Cancel order {orderNumber}?", tags("orders"))]
pub async fn cancel_order(
    State(db): State<AnyPool>,
    Extension(subscribers): Extension<Subscribers>,
    caller: Caller,
    Path(number): Path<String>,
) -> Result<Json<Order>, ApiError> {
    let mut transaction = db.begin().await?;
    let sql = "UPDATE orders SET status = 'cancelled'
               WHERE number = $1 AND owner = $2 AND status = 'open' RETURNING *";
    let cancelled = sqlx::query_as(sql).bind(&number).bind(caller.id());
    let order: Option<Order> = cancelled.fetch_optional(&mut *transaction).await?;
    let Some(order) = order else {
        transaction.rollback().await?;
        let Json(order) = get_order(State(db), caller, Path(number)).await?;
        return Err(ApiError::Conflict(format!("The order is already {}.", order.status)));
    };

    sqlx::query("UPDATE stock SET available = available + $1 WHERE sku = $2")
        .bind(order.quantity)
        .bind(&order.sku)
        .execute(&mut *transaction)
        .await?;
    transaction.commit().await?;
    subscribers.resource_changed(&format!("orders://{number}"));
    Ok(Json(order))
}

/// The caller's order numbers that begin with what they have typed.
pub async fn suggest_numbers(db: AnyPool, typed: Completion) -> Result<Vec<String>, sqlx::Error> {
    let sql = "SELECT number FROM orders WHERE owner = $1 AND substr(number, 1, length($2)) = $2
               ORDER BY number LIMIT 101";
    let owner = typed.caller.as_ref().map(Caller::id);
    sqlx::query_scalar(sql).bind(owner).bind(typed.value.to_uppercase()).fetch_all(&db).await
}
