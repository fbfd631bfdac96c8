//! Serves a remote API as MCP tools, from its OpenAPI document. See `docs/gateway.md`.
//!
//! ```sh
//! cargo run -p gateway -- --openapi api.yaml --upstream https://api.example.com/v1
//! ```

mod credential;
mod document;
mod mask;
mod options;
mod report;
mod scheme;
mod upstream;
mod yaml;

use std::{io, net::Ipv4Addr, process::ExitCode, sync::Arc};

use axum::http::Method;
use clap::Parser;
use sezzlee::{BoxError, Listing, Server};
use tokio::net::TcpListener;
use tracing_subscriber::filter::LevelFilter;

use self::{credential::Credential, options::Options, upstream::Upstream};

#[tokio::main]
async fn main() -> ExitCode {
    match run().await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("gateway: {error}");
            ExitCode::FAILURE
        }
    }
}

async fn run() -> Result<(), BoxError> {
    let options = Options::parse();
    let server = build(&options).await?;
    report::summarize(&server.catalog())?;
    if options.list {
        return Ok(report::list(&server.catalog())?);
    }

    // Not before the build, whose warnings the summary has given already.
    tracing_subscriber::fmt().with_max_level(LevelFilter::WARN).with_writer(io::stderr).init();
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, options.port))
        .await
        .map_err(|error| format!("cannot listen on port {}: {error}; set PORT", options.port))?;
    println!("listening on http://{}/mcp", listener.local_addr()?);
    Ok(axum::serve(listener, server).await?)
}

async fn build(options: &Options) -> Result<Server, BoxError> {
    let document = document::read(&options.document)
        .map_err(|error| format!("{}: {error}", options.document.display()))?;
    let credential = Credential::from_environment(&document, options.scheme.as_deref())?;
    let upstream = Arc::new(Upstream::new(&options.upstream, credential)?);
    let backend = tower::service_fn(move |request| {
        let upstream = Arc::clone(&upstream);
        async move { upstream.send(request).await }
    });

    let builder = Server::remote(backend)
        .openapi(&document)
        .operations(|operation| {
            let tool = operation.tool();
            Some(if operation.method() == Method::GET { tool.read_only(true) } else { tool })
        })
        .listing(if options.search { Listing::Search } else { Listing::Direct })
        .output_schemas(options.output_schemas)
        .server_info("gateway", env!("CARGO_PKG_VERSION"))
        .allow_anonymous();
    // The builder has its own copy, and a large document is much of the peak memory.
    drop(document);
    Ok(builder.build().await?)
}
