//! From a handler to a tool and back: schemas, arguments, routing, results, families and search.
//!
//! All the tools of one binary share a registry, so each test's server leaves out those that its
//! router does not serve, and tools with a written `route` have paths of their own.

#[macro_use]
mod app;
#[path = "../shared_store.rs"]
mod shared_store;

mod arguments;
mod attributes;
mod deadlines;
mod diagnostics;
mod embedder;
mod extractors;
mod fail_closed;
mod families;
mod manual;
mod openapi;
mod portable_rules;
mod properties;
mod real_routers;
mod rejections;
mod reload;
mod results;
mod routing;
mod schemas;
mod search;
mod server_rules;
mod specs;
mod stored;
mod subtraction;
mod uploads;
mod validators;
mod variants;
