//! Mistakes in `hide`, `fill` and `hide_output`.

/// A tool.
#[sezzlee::tool(hide(1))]
async fn hide_a_number() {}

/// A tool.
#[sezzlee::tool(hide(""))]
async fn hide_nothing() {}

/// A tool.
#[sezzlee::tool(hide_output(""))]
async fn hide_output_nothing() {}

/// A tool.
#[sezzlee::tool(hide(role, "role"))]
async fn hidden_twice() {}

/// A tool.
#[sezzlee::tool(hide(tenant), fill(tenant = claim("tenant")))]
async fn hidden_and_filled() {}

/// A tool.
#[sezzlee::tool(fill(tenant))]
async fn fill_without_a_value() {}

/// A tool.
#[sezzlee::tool(fill(tenant = header("x-tenant")))]
async fn fill_from_an_unknown_function() {}

/// A tool.
#[sezzlee::tool(fill(tenant = claim(tenant)))]
async fn claim_not_a_string() {}

/// A tool.
#[sezzlee::tool(fill(grade = 'a'))]
async fn fill_not_json() {}

fn main() {}
