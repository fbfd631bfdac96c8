use axum::extract::Path;

/// Has no URI.
#[sezzlee::resource]
async fn unaddressed() {}

/// Has a path for a URI.
#[sezzlee::resource("/orders/{id}")]
async fn without_scheme(Path(_): Path<u32>) {}

/// Writes a wildcard as axum does.
#[sezzlee::resource("files:///{*path}")]
async fn wildcard(Path(_): Path<String>) {}

/// Has two variables in a row.
#[sezzlee::resource("orders://{year}{month}")]
async fn adjacent(Path(_): Path<(u16, u8)>) {}

/// Writes.
#[sezzlee::resource("orders://all", route = "POST /orders")]
async fn writing() {}

/// Has the keys of a tool.
#[sezzlee::prompt(destructive, task)]
async fn hinted() {}

/// Is a family and a prompt.
#[sezzlee::tool]
#[sezzlee::family("key", source = "methods")]
#[sezzlee::prompt]
async fn dispatch(Path(_): Path<String>) {}

/// Has values that its keys do not take.
#[sezzlee::tool(confirm = 1, task = "always")]
async fn misspelt() {}

#[sezzlee::prompt]
async fn undescribed() {}

fn main() {}
