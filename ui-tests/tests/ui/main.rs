//! What the attributes refuse (`fail/`) and what they accept (`pass/`).
//!
//! After changing a message, run with `TRYBUILD=overwrite` and read the new snapshots.

// The accepted cases are modules, not trybuild's own programs: they need no second build of the
// dependencies, and clippy sees their expansions.
mod pass;

#[test]
fn each_mistake_gets_one_error_that_says_what_to_write() {
    trybuild::TestCases::new().compile_fail("tests/ui/fail/*.rs");
}
