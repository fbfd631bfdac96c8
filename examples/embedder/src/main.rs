//! Finds tools by what a query means, though it shares no word with them.
//!
//! `cargo run --release -p embedder --features model -- "I want my money back"`

use embedder::LocalModel;
use sezzlee::{BoxError, Listing, Router, Server, routing::post, testing::Client};

/// Refunds a payment.
#[sezzlee::tool]
async fn refund_payment() {}

/// Tracks a parcel on its way to the customer.
#[sezzlee::tool(read_only)]
async fn track_parcel() {}

/// Resets the password of an account.
#[sezzlee::tool]
async fn reset_password() {}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let api = Router::new()
        .route("/refunds", post(refund_payment))
        .route("/tracking", post(track_parcel))
        .route("/password-resets", post(reset_password));
    let server = Server::builder(api)
        .allow_anonymous()
        .listing(Listing::Search)
        .embedder(LocalModel::load().await?)
        .build()
        .await?;
    server.catalog().embedded().await;

    for query in std::env::args().skip(1) {
        println!("{query}: {:?}", Client::new(&server).search(&query).await?);
    }
    Ok(())
}
