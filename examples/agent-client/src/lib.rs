//! Drives the demo as an agent would, through `rmcp`, the official Rust MCP client.

mod agent;
pub mod approval;
pub mod family;
mod report;

pub use agent::{Agent, Answer, Generation};
pub use report::{Report, Step};

pub type Error = Box<dyn std::error::Error + Send + Sync>;
