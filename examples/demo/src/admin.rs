//! Adding a method while the service runs.
//!
//! ```sh
//! curl -H 'Authorization: Bearer alice' http://127.0.0.1:3000/admin/methods --json '{
//!   "name": "hold_order", "description": "Puts an order on hold.",
//!   "bodySchema": {"type": "object", "properties": {"orderNumber": {"type": "string"}}}
//! }'
//! ```

use axum::{BoxError, Json, Router, extract::State, http::StatusCode, middleware, routing::post};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sezzlee::{Caller, Catalog};
use sqlx::AnyPool;
use uuid::Uuid;

use crate::{
    auth,
    error::ApiError,
    methods::{self, Method},
};

pub fn routes(db: AnyPool, catalog: Catalog) -> Router {
    Router::new()
        .route("/admin/methods", post(add_method))
        .route_layer(middleware::from_fn(auth::require_user))
        .with_state((db, catalog))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct NewMethod {
    #[serde(default = "Uuid::new_v4")]
    id: Uuid,
    name: String,
    description: String,
    body_schema: Value,
    #[serde(default)]
    read_only: bool,
    #[serde(default)]
    destructive: bool,
}

impl NewMethod {
    fn into_row(self) -> Result<Method, ApiError> {
        // PostgreSQL cannot store it.
        if self.description.contains('\0') {
            return Err(ApiError::Invalid("The description holds a NUL character.".into()));
        }
        let effect = match (self.read_only, self.destructive) {
            (true, true) => {
                return Err(ApiError::Invalid("A read-only method cannot be destructive.".into()));
            }
            (true, false) => "read",
            (false, true) => "destroy",
            (false, false) => "write",
        };
        Ok(Method {
            id: self.id.to_string(),
            name: self.name,
            description: self.description,
            body_schema: self.body_schema.to_string(),
            effect: effect.into(),
        })
    }
}

#[derive(Serialize)]
struct Added {
    id: String,
    name: String,
    generation: u64,
}

async fn add_method(
    State((db, catalog)): State<(AnyPool, Catalog)>,
    caller: Caller,
    Json(new): Json<NewMethod>,
) -> Result<(StatusCode, Json<Added>), ApiError> {
    auth::require_admin(&caller)?;
    let method = new.into_row()?;
    if catalog.tool(&method.name).is_some() {
        return Err(ApiError::Conflict(format!("A tool is already named `{}`.", method.name)));
    }
    // Asked before the row is stored, so that no replica sees a bad one even for a moment.
    if let Some(objection) = catalog.check(methods::SOURCE, method.to_member()).first() {
        return Err(ApiError::Invalid(format!("The method would be {}.", objection.message())));
    }

    insert(&method, &db).await?;
    // Other replicas hear of the row from the database. This one has the tool before it answers.
    let generation = catalog.reload().await.map_err(BoxError::from)?.generation;
    Ok((StatusCode::CREATED, Json(Added { id: method.id, name: method.name, generation })))
}

async fn insert(method: &Method, db: &AnyPool) -> Result<(), ApiError> {
    let inserted =
        sqlx::query("INSERT INTO methods VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING")
            .bind(&method.id)
            .bind(&method.name)
            .bind(&method.description)
            .bind(&method.body_schema)
            .bind(&method.effect)
            .execute(db)
            .await?;
    match inserted.rows_affected() {
        0 => Err(ApiError::Conflict("A method already has this id or name.".into())),
        _ => Ok(()),
    }
}
