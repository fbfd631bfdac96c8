//! A small order service that serves REST, MCP and A2A from the same handlers.
//!
//! ```sh
//! cargo run -p demo
//! ```
//!
//! It listens on 127.0.0.1, port `PORT` or 3000. Its data is in memory, unless `DATABASE_URL`
//! names a PostgreSQL database, which any number of replicas can share. With `REDIS_URL`, they
//! share their stored results, questions and tasks too.

mod admin;
mod agents;
mod api;
mod auth;
mod database;
mod error;
mod inventory;
mod letters;
mod methods;
mod orders;
mod replicas;

use std::{env, io::IsTerminal, net::Ipv4Addr};

use sezzlee::{BoxError, RedisStore};
use tokio::{net::TcpListener, signal, sync::watch};

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let log = tracing_subscriber::fmt().with_writer(std::io::stderr);
    log.with_ansi(std::io::stderr().is_terminal()).init();

    let port = env::var("PORT").map_or(Ok(3000), |port| port.parse::<u16>());
    let port = port.map_err(|error| format!("PORT is not a port number: {error}"))?;
    let postgres_url = env::var("DATABASE_URL").ok().filter(|url| !url.is_empty());
    let db = match &postgres_url {
        Some(url) => database::postgres(url).await?,
        None => database::in_memory().await?,
    };

    let (stop, mut stopping) = watch::channel(());
    let subscribers = agents::Subscribers::default();
    let mut builder = agents::server(db.clone(), subscribers.clone())
        .shutdown_on(async move { stopping.changed().await });
    if let Some(url) = env::var("REDIS_URL").ok().filter(|url| !url.is_empty()) {
        builder = builder.store(RedisStore::connect(url).await?);
    }
    let server = builder.build().await?;
    subscribers.connect_to(server.catalog());
    if let Some(url) = postgres_url {
        tokio::spawn(replicas::follow_changes(url, server.catalog()));
    }
    // The admin route reloads the catalog, so it is added once there is one.
    let app = admin::routes(db, server.catalog()).fallback_service(server.clone());

    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
    let listener = listener.map_err(|error| format!("cannot listen on port {port}: {error}"))?;
    print!("{}", server.catalog());
    print_how_to_connect(&format!("http://{}", listener.local_addr()?));

    let shutdown = async move {
        stop_requested().await;
        stop.send_replace(());
    };
    axum::serve(listener, app).with_graceful_shutdown(shutdown).await?;
    // A write goes on after its client hangs up.
    server.calls_finished().await;
    Ok(())
}

fn print_how_to_connect(url: &str) {
    println!(
        "
Listening on {url}. Send `Authorization: Bearer alice`, or `bob`.

  MCP   {url}/mcp
  A2A   {url}/.well-known/agent-card.json
  REST  curl -H 'Authorization: Bearer alice' {url}/orders

Watch an agent use it:

  SEZZLEE_URL={url}/mcp SEZZLEE_AUTH=token SEZZLEE_USER=alice cargo run -p agent-client -- --scenario family
  SEZZLEE_URL={url}/mcp SEZZLEE_AUTH=token SEZZLEE_USER=alice cargo run -p agent-client -- --scenario approval
  npx @modelcontextprotocol/inspector --cli {url}/mcp --header 'Authorization: Bearer alice' --method tools/list"
    );
}

/// Ctrl-C, or the signal that a process manager sends.
async fn stop_requested() {
    #[cfg(unix)]
    if let Ok(mut terminate) = signal::unix::signal(signal::unix::SignalKind::terminate()) {
        return tokio::select! { _ = terminate.recv() => {}, _ = signal::ctrl_c() => {} };
    }
    _ = signal::ctrl_c().await;
}
