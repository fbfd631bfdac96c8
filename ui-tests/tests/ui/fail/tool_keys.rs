//! Keys that are unknown, repeated or malformed.

/// A tool.
#[sezzlee::tool(readonly)]
async fn misspelt() {}

/// A tool.
#[sezzlee::tool(desc = "Text.")]
async fn misspelt_description() {}

/// A tool.
#[sezzlee::tool(bdy = Result<u8, u8>)]
async fn misspelt_before_a_generic_type() {}

/// A tool.
#[sezzlee::tool(colour = "red")]
async fn unknown() {}

/// A tool.
#[sezzlee::tool(source = "methods")]
async fn belongs_to_family() {}

/// A tool.
#[sezzlee::tool("list_orders")]
async fn not_a_key() {}

/// A tool.
#[sezzlee::tool(title = "A", title = "B")]
async fn repeated() {}

/// A tool.
#[sezzlee::tool(tags("a"), tags("b"))]
async fn repeated_list() {}

/// A tool.
#[sezzlee::tool(read_only idempotent)]
async fn missing_comma() {}

/// A tool.
#[sezzlee::tool(name)]
async fn no_value() {}

/// A tool.
#[sezzlee::tool(name = list_orders)]
async fn value_not_a_string() {}

/// A tool.
#[sezzlee::tool(pinned = "yes")]
async fn flag_not_a_boolean() {}

/// A tool.
#[sezzlee::tool(tags = ["a", "b"])]
async fn list_without_parentheses() {}

/// A tool.
#[sezzlee::tool(keywords(sale))]
async fn item_not_a_string() {}

/// A tool.
#[sezzlee::tool(path = "/orders")]
async fn path_for_route() {}

/// A tool.
#[sezzlee::tool(body = "Order")]
async fn type_as_a_string() {}

/// A tool.
#[sezzlee::tool(timeout_ms = 0)]
async fn zero_limit() {}

/// A tool.
#[sezzlee::tool(max_result_bytes = -1)]
async fn negative_limit() {}

/// A tool.
#[sezzlee::tool(timeout_ms = "5s")]
async fn limit_not_a_number() {}

/// A tool.
#[sezzlee::tool(read_only, destructive)]
async fn contradictory_hints() {}

fn main() {}
