//! Names that clients refuse, and tools that say nothing of themselves.

/// A tool.
#[sezzlee::tool(name = "list orders")]
async fn name_with_a_space() {}

/// A tool.
#[sezzlee::tool(name = "")]
async fn empty_name() {}

/// A tool.
#[sezzlee::tool(name = "a_very_long_namea_very_long_namea_very_long_namea_very_long_names")]
async fn long_name() {}

/// A tool.
#[sezzlee::tool]
async fn sipariş() {}

#[sezzlee::tool]
async fn undocumented() {}

///
#[sezzlee::tool]
async fn blank_doc_comment() {}

/// A tool.
#[sezzlee::tool(description = " ")]
async fn blank_description() {}

fn main() {}
