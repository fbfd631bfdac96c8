//! The inputs that cost the most, each from a caller of its own, and REST requests beside them.

use std::{
    collections::BTreeSet,
    net::SocketAddr,
    time::{Duration, Instant},
};

use futures_util::future::try_join_all;
use serde_json::{Value, json};
use sezzlee::{BoxError, Limits};
use tokio::time::{sleep, timeout};

use crate::http::{Connection, as_caller, call, first_text, json_rpc, post};

/// As many as a request of 4 MiB holds.
const CELLS: usize = 520_000;
/// Longer than a call's deadline.
const PATIENCE: Duration = Duration::from_secs(40);
const REST_PATIENCE: Duration = Duration::from_secs(5);

/// One request, sent on many connections at once.
struct Volley {
    name: &'static str,
    request: Vec<u8>,
    connections: usize,
    /// Without one, the client reads nothing, and hangs up after a while.
    expected: Option<Expected>,
}

enum Expected {
    /// This error, within the limit of a result.
    Error(&'static str),
    Result(Value),
}

fn volleys() -> Vec<Volley> {
    let unread = |name, request: Vec<u8>, connections| Volley {
        name,
        request: as_caller(name, &request),
        connections,
        expected: None,
    };
    let volley = |name, request, connections, expected| Volley {
        expected: Some(expected),
        ..unread(name, request, connections)
    };
    let failing = |tool, connections, code| {
        volley(tool, call(tool, &json!({})), connections, Expected::Error(code))
    };
    let cells = json!({ "cells": vec![json!({ "a": 0 }); CELLS] });
    let password = json!({ "password": "a".repeat(100_000) });
    let batch = vec![json_rpc("tools/call", &json!({ "name": "long_text" })); 64];
    vec![
        volley("pattern", call("set_password", &password), 2, Expected::Error("validation_failed")),
        volley("unwanted", call("steps", &cells), 16, Expected::Error("unknown_argument")),
        volley(
            "filled",
            call("count_cells", &cells),
            16,
            Expected::Result(json!(["north", CELLS])),
        ),
        failing("huge_json", 4, "response_too_large"),
        failing("flood", 32, "response_too_large"),
        unread("batches", post("/mcp", "", &batch), 32),
        unread("endless", call("endless", &json!({})), 1100),
        failing("many_errors", 2, "validation_failed"),
        failing("far_away", 2, "redirected"),
        failing("error_page", 2, "not_found"),
    ]
}

/// What became of a request.
#[derive(PartialEq)]
enum Fate {
    /// Its answer was read, and is right.
    Served,
    /// The server had no room.
    Refused,
    Unread,
}

#[derive(Default)]
pub struct Counts {
    pub served: usize,
    pub refused: usize,
    pub unread: usize,
}

/// Sends each volley at least once. One that is only ever refused shows nothing, so it is an error.
pub async fn send_volleys(
    address: SocketAddr,
    is_running: impl Fn() -> bool,
) -> Result<Counts, BoxError> {
    let volleys = volleys();
    let mut only_refused: BTreeSet<_> = volleys.iter().map(|volley| volley.name).collect();
    let mut counts = Counts::default();
    loop {
        for volley in &volleys {
            let sending = try_join_all((0..volley.connections).map(|_| send(address, volley)));
            let fates = async { timeout(PATIENCE, sending).await? }.await;
            for fate in fates.map_err(|error| format!("{}: {error}", volley.name))? {
                match fate {
                    Fate::Served => counts.served += 1,
                    Fate::Refused => counts.refused += 1,
                    Fate::Unread => counts.unread += 1,
                }
                if fate != Fate::Refused {
                    only_refused.remove(volley.name);
                }
            }
        }
        if !is_running() {
            break;
        }
    }
    if !only_refused.is_empty() {
        return Err(format!("never served: {only_refused:?}").into());
    }
    Ok(counts)
}

async fn send(address: SocketAddr, volley: &Volley) -> Result<Fate, BoxError> {
    let mut connection = Connection::open(address).await?;
    let Some(expected) = &volley.expected else {
        connection.send(&volley.request).await?;
        sleep(Duration::from_secs(2)).await;
        return Ok(Fate::Unread);
    };
    let (status, body) = connection.try_exchange(&volley.request).await?;
    let answer = first_text(&serde_json::from_slice(body)?);
    if status == 503 || answer["error"] == "rate_limited" {
        return Ok(Fate::Refused);
    }
    let is_right = match expected {
        Expected::Error(code) => answer["error"] == *code,
        Expected::Result(result) => answer == *result,
    };
    if !is_right || answer.to_string().len() > Limits::default().result_text_bytes {
        return Err(
            format!("a wrong answer of {} bytes: {:.300}", body.len(), answer.to_string()).into()
        );
    }
    Ok(Fate::Served)
}

/// Asks a REST route until told to stop. Gives the longest wait.
pub async fn probe_rest(
    address: SocketAddr,
    is_running: impl Fn() -> bool,
) -> Result<Duration, BoxError> {
    let mut connection = Connection::open(address).await?;
    let mut longest = Duration::ZERO;
    while is_running() {
        let asked = Instant::now();
        let exchange = connection.exchange(b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n");
        timeout(REST_PATIENCE, exchange).await.map_err(|_| "a REST request got no answer")??;
        longest = longest.max(asked.elapsed());
        sleep(Duration::from_millis(20)).await;
    }
    Ok(longest)
}
