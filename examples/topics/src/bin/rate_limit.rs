//! A layer that guards REST guards tool calls too. tower_governor gives each address one
//! allowance, for both together. An agent that has spent it gets `rate_limited`, and the time to
//! wait.
//!
//! ```sh
//! cargo run -p topics --bin rate_limit
//! for i in 1 2 3; do curl http://127.0.0.1:3000/address; done
//! npx @modelcontextprotocol/inspector --cli http://127.0.0.1:3000/mcp \
//!     --method tools/call --tool-name my_address
//! ```

use std::{net::SocketAddr, time::Duration};

use axum::extract::ConnectInfo;
use sezzlee::{BoxError, Router, Server, routing::get};
use tower_governor::{GovernorLayer, governor::GovernorConfigBuilder};

/// Tells you the IP address from which you are calling.
#[sezzlee::tool(read_only)]
async fn my_address(ConnectInfo(peer): ConnectInfo<SocketAddr>) -> String {
    peer.ip().to_string()
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let allowance = GovernorConfigBuilder::default()
        .burst_size(3)
        .period(Duration::from_secs(60))
        .finish()
        .ok_or("the burst and the period must not be zero")?;
    let api = Router::new().route("/address", get(my_address)).layer(GovernorLayer::new(allowance));
    let server = Server::builder(api).allow_anonymous().build().await?;

    let port = std::env::var("PORT").unwrap_or("3000".into());
    let listener = tokio::net::TcpListener::bind(format!("127.0.0.1:{port}")).await?;
    println!("MCP is at http://{}/mcp", listener.local_addr()?);
    // Each tool call then carries the address of the agent's own connection.
    Ok(axum::serve(listener, server.into_make_service_with_connect_info::<SocketAddr>()).await?)
}
