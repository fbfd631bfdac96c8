//! Server CPU time, throughput, latency and memory, with the cases interleaved in rounds.

mod case;
mod cases;
mod features;
mod stdio;

use std::{
    collections::{HashMap, hash_map::Entry},
    path::PathBuf,
    time::{Duration, Instant},
};

use futures_util::future::try_join_all;
use sezzlee::BoxError;

use self::case::Case;
use crate::{
    http::Connection,
    process::{ServerProcess, pin_to_core},
    servers::{Kind, REDIS_URL},
};

const CONNECTIONS: usize = 16;
const IDLE_STREAMS: u32 = 2000;

#[derive(clap::Args)]
pub struct Options {
    /// A folder with `tools.jsonl` and `queries.jsonl` for the search case, in place of generated tools.
    #[arg(long)]
    data: Option<PathBuf>,
    #[arg(long, default_value_t = 9)]
    rounds: usize,
    /// How long each case runs in each round.
    #[arg(long, default_value_t = 200)]
    milliseconds: u64,
    /// Runs only the cases whose name holds one of these.
    only: Vec<String>,
}

/// One round of one case.
struct Sample {
    cpu_micros: f64,
    per_second: f64,
    p99_millis: f64,
}

impl Sample {
    fn new(mut latencies: Vec<Duration>, elapsed: Duration, cpu: Duration) -> Self {
        let count = latencies.len();
        latencies.sort_unstable();
        Self {
            cpu_micros: cpu.as_secs_f64() * 1e6 / count as f64,
            per_second: count as f64 / elapsed.as_secs_f64(),
            p99_millis: latencies[count * 99 / 100].as_secs_f64() * 1e3,
        }
    }
}

pub async fn run(options: Options) -> Result<(), BoxError> {
    let mut cases = cases::all(options.data.as_deref())?;
    cases.retain(|case| {
        options.only.is_empty() || options.only.iter().any(|part| case.name.contains(part))
    });
    cases.retain(|case| case.server != Kind::Redis || std::env::var_os(REDIS_URL).is_some());
    let mut servers = HashMap::new();
    for case in &cases {
        if let Entry::Vacant(entry) = servers.entry(case.server) {
            let server = entry.insert(ServerProcess::start(case.server, options.data.as_deref())?);
            if case.server.is_over_stdio() {
                stdio::initialize(server)?;
            }
        }
    }
    pin_to_core(1)?;
    // On loopback, a server pays for waking a client that sleeps, as it would not over a network.
    tokio::spawn(async {
        loop {
            tokio::task::yield_now().await;
        }
    });

    let mut samples: HashMap<&str, Vec<Sample>> = HashMap::new();
    for round in 0..=options.rounds {
        for case in &cases {
            let server = servers.get_mut(&case.server).ok_or("no server")?;
            let length = Duration::from_millis(options.milliseconds);
            let sample = if case.server.is_over_stdio() {
                stdio::measure(case, server, length)
            } else {
                measure(case, server, length).await
            };
            let sample = sample.map_err(|error| format!("{}: {error}", case.name))?;
            // The first round warms up.
            samples.entry(case.name).or_default().extend((round > 0).then_some(sample));
        }
    }

    println!(
        "{:<36} {:>9} {:>8} {:>7} {:>5}  CPU ratio",
        "case", "CPU µs", "req/s", "p99 ms", "MiB"
    );
    for case in &cases {
        let own = &samples[case.name];
        let [cpu, rate, p99] =
            [|s: &Sample| s.cpu_micros, |s: &Sample| s.per_second, |s: &Sample| s.p99_millis]
                .map(|of| median(own.iter().map(of)));
        // Each round's own ratio, so that a slow minute of the machine cancels out.
        let ratio = samples.get(case.against).map(|other| {
            median(own.iter().zip(other).map(|(own, other)| own.cpu_micros / other.cpu_micros))
        });
        let ratio = ratio.map(|ratio| format!("{ratio:.2} × {}", case.against)).unwrap_or_default();
        println!(
            "{:<36} {cpu:>9.1} {rate:>8.0} {p99:>7.2} {:>5.0}  {ratio}",
            case.name,
            servers[&case.server].resident_mib()?
        );
    }
    if options.only.is_empty() {
        println!("an idle notification stream: {:.1} KiB", idle_stream_kib().await?);
    }
    Ok(())
}

async fn measure(
    case: &Case,
    server: &ServerProcess,
    length: Duration,
) -> Result<Sample, BoxError> {
    let mut connections =
        try_join_all((0..CONNECTIONS).map(|_| Connection::open(server.address))).await?;
    // Each answer is checked in full here, and under load it must be the same.
    let mut expected = Vec::new();
    for request in &case.requests {
        let answer = ask(&mut connections[0], case, request).await?;
        if !(case.is_right)(&serde_json::from_slice(answer)?) {
            return Err(format!("a wrong answer: {:.600}", String::from_utf8_lossy(answer)).into());
        }
        expected.push(answer.to_vec());
    }

    let (started, cpu_before) = (Instant::now(), server.cpu_time()?);
    let load = connections.iter_mut().enumerate().map(async |(index, connection)| {
        let mut latencies = Vec::new();
        let first = index * case.requests.len() / CONNECTIONS;
        for (request, expected) in case.requests.iter().zip(&expected).cycle().skip(first) {
            let sent = Instant::now();
            let answer = ask(connection, case, request).await?;
            if answer.len() != expected.len() || (!case.has_fresh_ids && answer != expected) {
                return Err(BoxError::from("an answer changed under load"));
            }
            latencies.push(sent.elapsed());
            if started.elapsed() > length {
                break;
            }
        }
        Ok(latencies)
    });
    let latencies = try_join_all(load).await?.concat();
    Ok(Sample::new(latencies, started.elapsed(), server.cpu_time()? - cpu_before))
}

async fn ask<'c>(
    connection: &'c mut Connection,
    case: &Case,
    request: &[u8],
) -> Result<&'c [u8], BoxError> {
    let Some(follow_up) = &case.follow_up else { return connection.exchange(request).await };
    let second = follow_up(&serde_json::from_slice(connection.exchange(request).await?)?);
    connection.exchange(&second).await
}

async fn idle_stream_kib() -> Result<f64, BoxError> {
    let server = ServerProcess::start(Kind::Sezzlee, None)?;
    let mut streams = vec![Connection::listening(server.address).await?];
    let before = server.resident_mib()?;
    for _ in 0..IDLE_STREAMS {
        streams.push(Connection::listening(server.address).await?);
    }
    Ok((server.resident_mib()? - before) * 1024.0 / f64::from(IDLE_STREAMS))
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}
