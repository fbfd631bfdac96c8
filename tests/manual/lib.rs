//! Makes a doctest of each piece of Rust in the README and the manual. The walk-through is followed
//! by `tests/interop/packages.sh`.

#![cfg(doctest)]

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[doc = include_str!(concat!("../../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme: "README.md",
    a2a: "docs/a2a.md",
    approval: "docs/approval.md",
    architecture: "docs/architecture.md",
    attributes: "docs/attributes.md",
    clients: "docs/clients.md",
    compatibility: "docs/compatibility.md",
    deployment: "docs/deployment.md",
    diagnostics: "docs/diagnostics.md",
    existing_app: "docs/existing-app.md",
    gateway: "docs/gateway.md",
    large_results: "docs/large-results.md",
    oauth: "docs/oauth.md",
    openapi: "docs/openapi.md",
    performance: "docs/performance.md",
    resources: "docs/resources.md",
    results: "docs/results.md",
    schemas: "docs/schemas.md",
    search: "docs/search.md",
    security: "docs/security.md",
    tasks: "docs/tasks.md",
    tool_families: "docs/tool-families.md",
    troubleshooting: "docs/troubleshooting.md",
}
