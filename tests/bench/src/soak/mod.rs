//! A long run under faults. It fails at the first wrong answer, and prints the memory as it goes.

mod costly;

use std::{
    cell::Cell,
    net::SocketAddr,
    time::{Duration, Instant},
};

use fastrand::Rng;
use futures_util::future::try_join_all;
use serde_json::{Value, json};
use sezzlee::BoxError;
use tokio::time::{sleep, timeout};

use self::costly::Counts;
use crate::{
    data::Method,
    http::{Connection, call, first_text},
    process::ServerProcess,
    servers::Kind,
};

pub const MEMBERS: usize = 500;
/// The server's address space. It aborts if it needs more.
pub const MEMORY_CAP: u64 = 768 << 20;
const CLIENTS: u64 = 16;
const PAUSE: Duration = Duration::from_millis(2);

pub async fn run(seconds: u64, streams: usize) -> Result<(), BoxError> {
    let server = ServerProcess::start(Kind::Faulty, None)?;
    let mut listeners = Vec::new();
    for _ in 0..streams {
        listeners.push(Connection::listening(server.address).await?);
    }
    // One stream in ten is never read again.
    let mut stalled = listeners.split_off(streams - streams / 10);
    let (started, length) = (Instant::now(), Duration::from_secs(seconds));
    let is_running = move || started.elapsed() < length;

    let listening = try_join_all(listeners.into_iter().map(|mut listener| {
        tokio::spawn(async move {
            let mut notices = 0_u64;
            while is_running() {
                timeout(Duration::from_secs(15), listener.await_text("list_changed")).await??;
                notices += 1;
            }
            Ok::<_, BoxError>(notices)
        })
    }));
    let calling = try_join_all(
        (0..CLIENTS).map(|seed| mixed_calls(server.address, Rng::with_seed(seed), is_running)),
    );
    let watching = async {
        while is_running() {
            sleep(length / 10).await;
            println!("{:>4} s: {:.1} MiB", started.elapsed().as_secs(), server.resident_mib()?);
        }
        Ok(())
    };
    let is_sending = Cell::new(true);
    let sending = async {
        let counts = costly::send_volleys(server.address, is_running).await;
        is_sending.set(false);
        counts
    };
    let probing = costly::probe_rest(server.address, || is_sending.get());
    let listening = async { Ok(listening.await?) };
    let (calls, notices, (), Counts { served, refused, unread }, longest_wait) =
        tokio::try_join!(calling, listening, watching, sending, probing)?;
    let notices: u64 = notices.into_iter().sum::<Result<_, _>>()?;
    try_join_all(stalled.iter_mut().map(|listener| listener.await_text("list_changed"))).await?;

    let writes = timeout(Duration::from_secs(15), finished_writes(server.address)).await;
    let writes = writes.map_err(|_| "an abandoned write did not finish")??;
    println!(
        "{} calls, no wrong answer; {notices} change notices on {streams} streams; all {writes} abandoned writes finished",
        calls.iter().sum::<u64>()
    );
    println!(
        "{served} costly requests served, {refused} refused and {unread} left unread; REST waited {longest_wait:.0?} at most; a peak of {:.0} MiB",
        server.peak_mib()?
    );
    Ok(())
}

/// Waits until every write that began has ended, and gives their number.
async fn finished_writes(address: SocketAddr) -> Result<u64, BoxError> {
    let mut connection = Connection::open(address).await?;
    loop {
        let steps = ask(&mut connection, "steps", &json!({})).await?;
        let [begun, ended]: [u64; 2] = serde_json::from_value(steps)?;
        if begun == 0 {
            return Err("no write was begun".into());
        }
        if begun == ended {
            return Ok(ended);
        }
        sleep(Duration::from_millis(100)).await;
    }
}

async fn mixed_calls(
    address: SocketAddr,
    mut rng: Rng,
    is_running: impl Fn() -> bool,
) -> Result<u64, BoxError> {
    let mut connection = Connection::open(address).await?;
    let mut calls = 0;
    while is_running() {
        let index = rng.usize(..MEMBERS);
        let (name, arguments) = (Method::generated(index, 0).name, Method::arguments(index));
        let echoed = json!([index, arguments]);
        let (tool, arguments, pointer, expected) = match rng.u8(..100) {
            0 => {
                let mut leaving = Connection::open(address).await?;
                leaving.send(&call("two_steps", &json!({}))).await?;
                sleep(PAUSE).await;
                continue;
            }
            1..5 => ("explode", json!({}), "/error", json!("backend_error")),
            5..15 => (name.as_str(), json!({ "methodId": 1 }), "/error", json!("unknown_argument")),
            15..30 => ("search_tools", json!({ "query": name }), "/results/0/name", json!(name)),
            30..60 => {
                ("invoke_tool", json!({ "name": name, "arguments": arguments }), "/body", echoed)
            }
            _ => (name.as_str(), arguments, "", echoed),
        };
        let answer = ask(&mut connection, tool, &arguments).await?;
        expect(answer.pointer(pointer) == Some(&expected), &answer)?;
        calls += 1;
        sleep(PAUSE).await;
    }
    Ok(calls)
}

async fn ask(
    connection: &mut Connection,
    tool: &str,
    arguments: &Value,
) -> Result<Value, BoxError> {
    let answer =
        timeout(Duration::from_secs(15), connection.exchange(&call(tool, arguments))).await??;
    Ok(first_text(&serde_json::from_slice(answer)?))
}

fn expect(is_right: bool, answer: &Value) -> Result<(), BoxError> {
    is_right.then_some(()).ok_or_else(|| format!("a wrong answer: {answer}").into())
}
