//! The servers under test. Each has one worker, on core 0.

mod app;
mod costly;
mod described;
mod faulty;
mod peer;
mod replaying;

use std::{path::Path, time::Duration};

pub use app::with_members;
use axum::serve::ListenerExt;
use sezzlee::{A2a, BoxError, Caller, Limits, Listing, OAuth, RedisStore, ServerBuilder};
use tokio::{io::AsyncReadExt, net::TcpListener};

use crate::{
    data,
    issuer::{ISSUER_URL, RESOURCE},
    process::{ServerProcess, pin_to_core},
    soak::MEMORY_CAP,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Kind {
    Axum,
    Rmcp,
    Rmcp1000,
    Sezzlee,
    Sezzlee1000,
    Sezzlee10000,
    /// It authenticates, and has a visibility filter.
    Guarded,
    Guarded1000,
    /// It holds the tools of the data folder, or 4,000 generated ones.
    Searching,
    Faulty,
    /// It replays answers, and so shows what the transport alone costs.
    Replaying,
    /// Its tools are operations of an OpenAPI document.
    Described,
    /// These two pass requests on to a server of the kind `Axum`.
    Gateway,
    Proxy,
    /// It keeps a stored result only briefly, or its store would fill up.
    Storing,
    /// The same, with its store at the URL in `REDIS_URL`.
    Redis,
    /// It takes the token of the benchmark's issuer.
    Oauth,
    Stdio,
    RmcpStdio,
}

impl Kind {
    pub fn is_over_stdio(self) -> bool {
        matches!(self, Self::Stdio | Self::RmcpStdio)
    }
}

pub const REDIS_URL: &str = "REDIS_URL";

enum Served {
    Plain(axum::Router),
    Tools(ServerBuilder),
    Replaying(ServerBuilder),
}

pub async fn serve(kind: Kind, folder: Option<&Path>) -> Result<(), BoxError> {
    pin_to_core(0)?;
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));

    let generated = |count| with_members(move || data::generated_members(count, 0));
    let storing = || {
        let result_lifetime = Duration::from_secs(1);
        generated(0).limits(Limits { result_lifetime, store_bytes: 1 << 30, ..Limits::default() })
    };
    let needs_upstream = matches!(kind, Kind::Gateway | Kind::Proxy);
    let upstream = needs_upstream.then(|| ServerProcess::start(Kind::Axum, None)).transpose()?;
    let upstream = || upstream.as_ref().map(|server| server.address).ok_or("no upstream");
    let server = match kind {
        Kind::Axum => Served::Plain(app::router().into()),
        Kind::Rmcp => Served::Plain(peer::router(0)),
        Kind::Rmcp1000 => Served::Plain(peer::router(1000)),
        Kind::Sezzlee => Served::Tools(
            generated(0).listing(Listing::Search).a2a(A2a::new("bench", "Takes orders.")),
        ),
        Kind::Sezzlee1000 => Served::Tools(generated(1000)),
        Kind::Sezzlee10000 => Served::Tools(generated(10_000)),
        Kind::Guarded => Served::Tools(guarded(generated(0))),
        Kind::Guarded1000 => Served::Tools(guarded(generated(1000))),
        Kind::Searching => {
            let members =
                folder.map_or_else(|| Ok(data::generated_members(4000, 0)), data::members_in)?;
            Served::Tools(with_members(move || members.clone()).listing(Listing::Search))
        }
        Kind::Faulty => {
            rlimit::Resource::AS.set(MEMORY_CAP, MEMORY_CAP)?;
            Served::Tools(faulty::builder())
        }
        Kind::Replaying => Served::Replaying(generated(1000)),
        Kind::Described => Served::Tools(described::in_process()),
        Kind::Gateway => Served::Tools(described::gateway(upstream()?)),
        Kind::Proxy => Served::Plain(described::proxy(upstream()?)),
        Kind::Storing => Served::Tools(storing()),
        Kind::Redis => {
            Served::Tools(storing().store(RedisStore::connect(std::env::var(REDIS_URL)?).await?))
        }
        Kind::Oauth => {
            Served::Tools(generated(0).oauth(OAuth::new(std::env::var(ISSUER_URL)?, RESOURCE)))
        }
        Kind::Stdio => {
            let server = generated(0).build().await?;
            println!("{address}");
            return Ok(server.stdio(Caller::new("clerk")).serve().await?);
        }
        Kind::RmcpStdio => {
            println!("{address}");
            return peer::serve_stdio().await;
        }
    };
    match server {
        Served::Tools(builder) => {
            drop(tokio::spawn(axum::serve(listener, builder.build().await?).into_future()))
        }
        Served::Replaying(builder) => {
            let service = tower::make::Shared::new(replaying::service(builder.build().await?));
            drop(tokio::spawn(axum::serve(listener, service).into_future()))
        }
        Served::Plain(router) => {
            drop(tokio::spawn(axum::serve(listener, router.into_make_service()).into_future()))
        }
    }
    println!("{address}");
    tokio::io::stdin().read_to_end(&mut Vec::new()).await?;
    Ok(())
}

pub fn guarded(builder: ServerBuilder) -> ServerBuilder {
    builder.visibility(|tool, caller, _| caller.is_some() && !tool.has_tag("staff")).authenticate(
        |request| async move {
            let header = request.headers.get("authorization");
            let token = header.and_then(|header| header.to_str().ok()?.strip_prefix("Bearer "));
            Ok(token.map(|user| Caller::new(user).with_claim("tenant", "north")))
        },
    )
}
