//! The tasks extension: a call that runs on after its answer, and that any replica can tell of.
//!
//! Only the replica that runs a task writes its record. The others leave replies and cancellations
//! beside it, and learn from a record of its own that the runner still lives.

mod methods;
mod record;
mod runner;
