//! The dispatcher: one route for every row of the `methods` table, and one tool for each row.

use axum::{
    Json,
    extract::{Path, State},
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::RawValue;
use sezzlee::Member;
use sqlx::{AnyPool, FromRow};

use crate::error::ApiError;

pub const SOURCE: &str = "dynamic-methods";

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    method_id: String,
    method: String,
    received: Box<RawValue>,
}

/// Invokes a server method by its id.
#[sezzlee::tool(skill, tags("fulfilment"))]
#[sezzlee::family("methodId", source = "dynamic-methods")]
pub async fn invoke(
    State(db): State<AnyPool>,
    Path(method_id): Path<String>,
    Json(body): Json<Box<RawValue>>,
) -> Result<Json<Receipt>, ApiError> {
    let name = sqlx::query_scalar("SELECT name FROM methods WHERE id = $1").bind(&method_id);
    let method = name.fetch_optional(&db).await?.ok_or(ApiError::NotFound("method"))?;
    // A real dispatcher would run the method here. This one shows exactly what reached it.
    Ok(Json(Receipt { method_id, method, received: body }))
}

/// A row of the table.
#[derive(FromRow)]
pub struct Method {
    pub id: String,
    pub name: String,
    pub description: String,
    pub body_schema: String,
    pub effect: String,
}

impl Method {
    pub fn to_member(&self) -> Member {
        // A schema that is not JSON becomes `null`, so the catalog reports this row and keeps the rest.
        let schema = serde_json::from_str(&self.body_schema).unwrap_or_default();
        let member = Member::new(&self.id, &self.name, &self.description, schema);
        match self.effect.as_str() {
            "read" => member.read_only(true),
            "destroy" => member.destructive(true),
            _ => member,
        }
    }
}

/// The family's source. It runs at start and on each reload.
pub async fn members(db: AnyPool) -> sqlx::Result<Vec<Member>> {
    let rows = sqlx::query_as("SELECT * FROM methods ORDER BY name").fetch_all(&db).await?;
    Ok(rows.iter().map(Method::to_member).collect())
}
