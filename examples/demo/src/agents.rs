//! How the service is offered to agents.

use sezzlee::{A2a, BoxError, BuildError, DiagnosticCode, Listing, Member, Server, ServerBuilder};
use sqlx::AnyPool;

use crate::{api, auth, methods};

const SOURCE: &str = "dynamic-methods";

pub fn server(db: &AnyPool) -> ServerBuilder {
    let table = db.clone();
    settings(db).family_source(SOURCE, move || methods::members(table.clone()))
}

fn settings(db: &AnyPool) -> ServerBuilder {
    Server::builder(api::routes(db))
        .server_info("order-service", env!("CARGO_PKG_VERSION"))
        .authenticate(async |request| Ok(auth::user(&request.headers)))
        .listing(Listing::Search)
        .a2a(A2a::new("Order service", "Arranges the packing and delivery of orders."))
}

/// Why the catalog would leave `member` out, if it would. This asks a catalog that is never
/// served, so no replica sees a bad row even for a moment.
pub async fn objection_to(member: Member, db: &AnyPool) -> Result<Option<String>, BuildError> {
    let alone = move || std::future::ready(Ok::<_, BoxError>(vec![member.clone()]));
    let findings = settings(db).family_source(SOURCE, alone).build().await?.catalog().diagnostics();
    let rejection =
        findings.iter().find(|finding| finding.code() == DiagnosticCode::FamilyMemberRejected);
    Ok(rejection.map(|finding| finding.message().to_owned()))
}
