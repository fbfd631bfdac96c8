//! Whether calls scale from one worker to two. The requests are made in the process, because a
//! client over loopback would need one of the two cores.

use std::time::{Duration, Instant};

use axum::{
    body::{Body, Bytes, to_bytes},
    extract::Request,
    http::request::Parts,
};
use serde_json::json;
use sezzlee::{BoxError, Server};
use tower::Service;

use crate::{
    http::{call, post},
    process::pin_to_core,
    servers::{guarded, with_members},
    speed::median,
    work::{NewOrder, Rows},
};

const ROUNDS: usize = 9;
const ROUND: Duration = Duration::from_millis(200);

pub async fn run() -> Result<(), BoxError> {
    let plain = with_members(Vec::new).build().await?;
    let with_callers = guarded(with_members(Vec::new)).build().await?;
    let order = NewOrder::sample(3);
    let cases = [
        ("REST", &plain, post("/orders", "", &order)),
        ("small call", &plain, call("place_order", &order)),
        ("small call with a caller", &with_callers, call("place_order", &order)),
        ("100 KB result", &plain, call("report", &json!({}))),
        ("100 KB arguments", &plain, call("import", &Rows::of_size(100_000))),
    ];
    println!("{:<26} {:>10} {:>10}  ratio", "requests a second", "1 worker", "2 workers");
    for (name, server, request) in cases {
        let mut rounds = Vec::new();
        for _ in 0..ROUNDS {
            rounds.push([rate(server, &request, 1)?, rate(server, &request, 2)?]);
        }
        let [one, two] = [0, 1].map(|index| median(rounds.iter().map(|rates| rates[index])));
        let ratio = median(rounds.iter().map(|[one, two]| two / one));
        println!("{name:<26} {one:>10.0} {two:>10.0}  {ratio:.2}");
    }
    Ok(())
}

fn rate(server: &Server, request: &[u8], workers: usize) -> Result<f64, BoxError> {
    std::thread::scope(|scope| {
        let work = |core| {
            scope.spawn(move || {
                pin_to_core(core)?;
                let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
                runtime.block_on(ask_again_and_again(server.clone(), request))
            })
        };
        let workers: Vec<_> = (0..workers).map(work).collect();
        workers.into_iter().map(|worker| worker.join().map_err(|_| "a worker panicked")?).sum()
    })
}

async fn ask_again_and_again(mut server: Server, request: &[u8]) -> Result<f64, BoxError> {
    let (head, body) = read(request)?;
    let (started, mut count) = (Instant::now(), 0_u32);
    while started.elapsed() < ROUND {
        let Ok(response) =
            server.call(Request::from_parts(head.clone(), Body::from(body.clone()))).await;
        let is_success = response.status().is_success();
        let answer = to_bytes(response.into_body(), usize::MAX).await?;
        if !is_success
            || answer.ends_with(br#""isError":true}}"#)
            || count == 0 && is_error(&answer)?
        {
            return Err(String::from_utf8_lossy(&answer).into());
        }
        count += 1;
    }
    Ok(f64::from(count) / started.elapsed().as_secs_f64())
}

fn is_error(answer: &[u8]) -> Result<bool, BoxError> {
    let answer: serde_json::Value = serde_json::from_slice(answer)?;
    Ok(answer.get("error").is_some() || answer["result"]["isError"] == true)
}

fn read(request: &[u8]) -> Result<(Parts, Bytes), BoxError> {
    let mut headers = [httparse::EMPTY_HEADER; 16];
    let mut parsed = httparse::Request::new(&mut headers);
    let body = Bytes::copy_from_slice(&request[parsed.parse(request)?.unwrap()..]);
    let mut head = Request::post(parsed.path.unwrap_or_default());
    for header in parsed.headers {
        head = head.header(header.name, header.value);
    }
    Ok((head.body(())?.into_parts().0, body))
}
