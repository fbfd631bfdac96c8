//! Each caller may make three calls in three minutes. An agent that has spent them gets
//! `rate_limited`, and the time to wait. A caller is known by id, and an anonymous one by address.
//!
//! ```sh
//! cargo run -p topics --bin rate_limit
//! for i in 1 2 3 4; do
//!     npx @modelcontextprotocol/inspector --cli http://127.0.0.1:3000/mcp \
//!         --method tools/call --tool-name my_address
//! done
//! ```

use std::{net::SocketAddr, time::Duration};

use axum::extract::ConnectInfo;
use sezzlee::{BoxError, Router, Server, routing::get};

/// Tells you the IP address from which you are calling.
#[sezzlee::tool(read_only)]
async fn my_address(ConnectInfo(peer): ConnectInfo<SocketAddr>) -> String {
    peer.ip().to_string()
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let server = Server::builder(Router::new().route("/address", get(my_address)))
        .allow_anonymous()
        .rate_limit(3, Duration::from_secs(180))
        .build()
        .await?;

    let port = std::env::var("PORT").unwrap_or("3000".into());
    let listener = tokio::net::TcpListener::bind(format!("127.0.0.1:{port}")).await?;
    println!("MCP is at http://{}/mcp", listener.local_addr()?);
    // Without their addresses, all anonymous callers would share one allowance.
    Ok(axum::serve(listener, server.into_make_service_with_connect_info::<SocketAddr>()).await?)
}
