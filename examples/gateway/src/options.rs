//! The command line.

use std::path::PathBuf;

/// Serves a remote API as MCP tools, at `http://127.0.0.1:$PORT/mcp`.
#[derive(clap::Parser)]
#[command(
    args_override_self = true,
    after_help = "UPSTREAM_CREDENTIAL is a token, an API key or user:password, sent with every call."
)]
pub struct Options {
    /// The API's OpenAPI 3 document, in JSON or YAML
    #[arg(long = "openapi", value_name = "FILE")]
    pub document: PathBuf,
    /// Where calls go, in place of the document's `servers`
    #[arg(long, value_name = "URL")]
    pub upstream: String,
    /// List the search tools instead of every operation
    #[arg(long)]
    pub search: bool,
    /// Publish the document's response schemas, and hold results to them
    #[arg(long)]
    pub output_schemas: bool,
    /// The security scheme that the credential is for, or its location: header:NAME, query:NAME or
    /// cookie:NAME
    #[arg(long, value_name = "NAME")]
    pub scheme: Option<String>,
    /// Print each tool's name, method and path, and exit
    #[arg(long)]
    pub list: bool,
    /// 0 takes any free port
    #[arg(long, env = "PORT", default_value_t = 3000)]
    pub port: u16,
}
