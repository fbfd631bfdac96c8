//! Items that are not free, non-generic async functions.

use axum::{Json, extract::State};

/// A tool.
#[sezzlee::tool]
struct NotAFunction;

/// A tool.
#[sezzlee::tool]
fn not_async() {}

/// A tool.
#[sezzlee::tool]
async unsafe fn not_safe() {}

/// A tool.
#[sezzlee::tool]
async fn generic<T>(_: Json<T>) {}

/// A tool.
#[sezzlee::tool]
async fn const_generic<const N: usize>() {}

/// A tool.
#[sezzlee::tool]
async fn opaque_parameter(_: State<impl Clone>) {}

struct Orders;

impl Orders {
    /// A tool.
    #[sezzlee::tool]
    async fn method(&self, _: State<Self>) {}

    /// A tool.
    #[sezzlee::tool]
    async fn associated(_: Json<u32>) {}

    /// A tool.
    #[sezzlee::tool]
    async fn associated_with_self(_: State<Self>) {}

    /// A tool.
    #[sezzlee::tool]
    #[sezzlee::family("id", source = "methods")]
    async fn associated_family(_: axum::extract::Path<u32>) {}
}

/// A tool.
#[sezzlee::tool]
#[sezzlee::tool(read_only)]
async fn written_twice() {}

fn main() {}
