//! Opening the database, and filling it if it is empty.

use sezzlee::BoxError;
use sqlx::{AnyPool, any::AnyPoolOptions};

const TABLES: &str = include_str!("../sql/tables.sql");
const NOTIFY: &str = include_str!("../sql/notify.sql");

pub async fn in_memory() -> Result<AnyPool, BoxError> {
    sqlx::any::install_default_drivers();
    // The data lives and dies with its connection. So there is one, which is never retired, nor
    // tested: a request that is cancelled during the test would close it.
    let options = AnyPoolOptions::new().max_connections(1).test_before_acquire(false);
    let db = options.idle_timeout(None).max_lifetime(None).connect("sqlite::memory:").await?;
    sqlx::raw_sql(TABLES).execute(&db).await?;
    Ok(db)
}

pub async fn postgres(url: &str) -> Result<AnyPool, BoxError> {
    if !url.starts_with("postgres") {
        return Err("DATABASE_URL must be a postgres:// URL; unset it to use SQLite".into());
    }
    sqlx::any::install_default_drivers();
    let db = AnyPool::connect(url).await?;

    // Replicas may start together. The first to get the lock creates the tables.
    let mut setup = db.begin().await?;
    sqlx::raw_sql("SELECT pg_advisory_xact_lock(hashtext('order-service setup'))")
        .execute(&mut *setup)
        .await?;
    let is_empty = "SELECT NOT EXISTS (
        SELECT FROM pg_tables WHERE schemaname = current_schema AND tablename = 'methods')";
    if sqlx::query_scalar(is_empty).fetch_one(&mut *setup).await? {
        sqlx::raw_sql(TABLES).execute(&mut *setup).await?;
        sqlx::raw_sql(NOTIFY).execute(&mut *setup).await?;
    }
    setup.commit().await?;
    Ok(db)
}
