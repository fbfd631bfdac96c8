//! Families whose own attribute is wrong.

use axum::extract::Path;

/// A tool.
#[sezzlee::family("id", source = "methods")]
async fn without_tool(_: Path<String>) {}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family("id", source = "methods")]
#[sezzlee::family("id", source = "others")]
async fn written_twice(_: Path<String>) {}

/// A tool.
#[sezzlee::family]
#[sezzlee::tool]
async fn bare_and_first(_: Path<String>) {}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family]
async fn bare_and_second(_: Path<String>) {}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family(source = "methods")]
async fn no_parameter(_: Path<String>) {}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family(source = "methods", "id")]
async fn parameter_last(_: Path<String>) {}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family("", source = "methods")]
async fn empty_parameter(_: Path<String>) {}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family(id, source = "methods")]
async fn parameter_not_a_string(_: Path<String>) {}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family(param = "id", source = "methods")]
async fn parameter_as_a_key(_: Path<String>) {}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family("id" source = "methods")]
async fn missing_comma(_: Path<String>) {}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family("id")]
async fn no_members(_: Path<String>) {}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family("id", source = "methods", variants)]
async fn source_and_variants(_: Path<String>) {}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family("id", "methods")]
async fn source_without_its_key(_: Path<String>) {}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family("id", sorce = "methods")]
async fn misspelt_source(_: Path<String>) {}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family("id", source = "")]
async fn empty_source(_: Path<String>) {}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family("id", source = load_methods)]
async fn source_not_a_string(_: Path<String>) {}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family("id", source = "methods", source = "others")]
async fn repeated_source(_: Path<String>) {}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family("id", source = "methods", read_only)]
async fn belongs_to_tool(_: Path<String>) {}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family("id", source = "methods", prefix = "v2 ")]
async fn bad_prefix(_: Path<String>) {}

/// A tool.
#[sezzlee::tool]
#[sezzlee::family = "id"]
async fn family_as_a_value(_: Path<String>) {}

fn main() {}
