//! Keeping this replica's catalog in step with the table, through PostgreSQL's LISTEN and NOTIFY.

use std::time::Duration;

use sezzlee::{BoxError, Catalog, DiagnosticCode};
use sqlx::postgres::PgListener;

const PAUSE: Duration = Duration::from_secs(1);

pub async fn follow_changes(url: String, catalog: Catalog) {
    loop {
        match reload_until_disconnected(&url, &catalog).await {
            Ok(()) => tracing::warn!("the database closed the listener's connection"),
            Err(error) => tracing::warn!("cannot follow changes of the methods: {error}"),
        }
        tokio::time::sleep(PAUSE).await;
    }
}

async fn reload_until_disconnected(url: &str, catalog: &Catalog) -> Result<(), BoxError> {
    let mut listener = PgListener::connect(url).await?;
    listener.eager_reconnect(false);
    listener.listen("methods_changed").await?;
    loop {
        // This comes first, because a notification is lost if nobody is listening.
        reload(catalog).await?;
        if listener.try_recv().await?.is_none() {
            return Ok(());
        }
    }
}

/// Fails if the table could not be read, which is worth another try. A refusal is not: it lasts
/// until the table changes again.
async fn reload(catalog: &Catalog) -> Result<(), BoxError> {
    match catalog.reload().await {
        Ok(changes) if changes.is_empty() => {}
        Ok(changes) => tracing::info!(?changes, "reloaded the catalog"),
        Err(refusal) => tracing::error!("{refusal}"),
    }
    let unread = [DiagnosticCode::FamilySourceStale, DiagnosticCode::FamilySourceFailed];
    match catalog.diagnostics().iter().find(|finding| unread.contains(&finding.code())) {
        Some(finding) => Err(finding.to_string().into()),
        None => Ok(()),
    }
}
