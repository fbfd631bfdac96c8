//! The load of a case whose server speaks over its standard input and output.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use sezzlee::BoxError;

use super::{CONNECTIONS, Sample, case::Case};
use crate::{http::json_rpc, process::ServerProcess};

pub fn initialize(server: &mut ServerProcess) -> Result<(), BoxError> {
    let client = json!({ "name": "bench", "version": "1" });
    let params =
        json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
    server.write_line(&json_rpc("initialize", &params).to_string())?;
    server.read_line()?;
    server.write_line(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#)
}

/// The case's request is the parameters of a call. It and its answer are small, so that those in
/// flight fit the pipes.
pub fn measure(
    case: &Case,
    server: &mut ServerProcess,
    length: Duration,
) -> Result<Sample, BoxError> {
    let params = str::from_utf8(&case.requests[0])?;
    // Ids in flight must differ, and those of one length give answers of one length.
    let mut requests = (1_000_000..).map(|id: u32| {
        format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{params}}}"#)
    });
    let mut send = |server: &mut ServerProcess| {
        server.write_line(&requests.next().unwrap_or_default()).map(|()| Instant::now())
    };
    send(server)?;
    let expected = server.read_line()?;
    if !(case.is_right)(&serde_json::from_str::<Value>(&expected)?) {
        return Err(format!("a wrong answer: {expected:.600}").into());
    }

    let (started, cpu_before) = (Instant::now(), server.cpu_time()?);
    let in_flight = (0..CONNECTIONS).map(|_| send(server));
    let mut in_flight = in_flight.collect::<Result<VecDeque<_>, _>>()?;
    let mut latencies = Vec::new();
    while let Some(sent) = in_flight.pop_front() {
        if server.read_line()?.len() != expected.len() {
            return Err("an answer changed under load".into());
        }
        latencies.push(sent.elapsed());
        if started.elapsed() < length {
            in_flight.push_back(send(server)?);
        }
    }
    Ok(Sample::new(latencies, started.elapsed(), server.cpu_time()? - cpu_before))
}
