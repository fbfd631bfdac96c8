//! Headers and cookies that cannot be arguments.

/// A tool.
#[sezzlee::tool(header("Authorization"))]
async fn credential() {}

/// A tool.
#[sezzlee::tool(header("If-Match", "X-API-KEY"))]
async fn api_key() {}

/// A tool.
#[sezzlee::tool(header("content-length"))]
async fn framing() {}

/// A tool.
#[sezzlee::tool(header("X-Forwarded-For"))]
async fn forwarding() {}

/// A tool.
#[sezzlee::tool(header("Cookie"))]
async fn whole_cookie() {}

/// A tool.
#[sezzlee::tool(header("If-Match", "if-match"))]
async fn repeated() {}

/// A tool.
#[sezzlee::tool(header("If-Match:"))]
async fn header_with_a_colon() {}

/// A tool.
#[sezzlee::tool(cookie("locale=en"))]
async fn cookie_with_a_value() {}

fn main() {}
