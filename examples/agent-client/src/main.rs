//! Runs a scenario against the demo, and prints each step's answer.
//!
//! ```sh
//! cargo run -p demo
//! SEZZLEE_AUTH=token SEZZLEE_USER=alice cargo run -p agent-client -- --scenario family
//! ```

use std::{env, process::ExitCode};

use agent_client::{Agent, Error, Generation, Report, approval, family};

const USAGE: &str = "\
usage: agent-client --scenario family|approval [--handshake]

  --handshake    speak 2025-11-25, and not 2026-07-28
  SEZZLEE_URL    the MCP endpoint; by default http://127.0.0.1:$PORT/mcp, or port 3000
  SEZZLEE_AUTH   `token` to send SEZZLEE_USER as a bearer token, or `none`, the default
  SEZZLEE_USER   `alice` or `bob`, for the demo";

#[tokio::main]
async fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let (scenario, generation) = match arguments[..] {
        ["--scenario", name @ ("family" | "approval")] => (name, Generation::Stateless),
        ["--scenario", name @ ("family" | "approval"), "--handshake"] => {
            (name, Generation::Handshake)
        }
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    match run(scenario, generation).await {
        Ok(report) => {
            print!("{report}");
            if report.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
        }
        Err(error) => {
            eprintln!("{error}\n\n{USAGE}");
            ExitCode::FAILURE
        }
    }
}

async fn run(scenario: &str, generation: Generation) -> Result<Report, Error> {
    let url = env::var("SEZZLEE_URL").unwrap_or_else(|_| {
        format!("http://127.0.0.1:{}/mcp", env::var("PORT").as_deref().unwrap_or("3000"))
    });
    let token = match env::var("SEZZLEE_AUTH").as_deref() {
        Ok("token") => Some(env::var("SEZZLEE_USER").map_err(|_| "SEZZLEE_USER is not set")?),
        Ok("none") | Err(_) => None,
        Ok(other) => return Err(format!("SEZZLEE_AUTH cannot be `{other}`").into()),
    };
    let agent = Agent::connect(&url, token.as_deref(), generation).await;
    let agent = agent.map_err(|error| format!("cannot connect to {url}: {error}"))?;
    Ok(if scenario == "family" { family::run(&agent).await } else { approval::run(&agent).await })
}
