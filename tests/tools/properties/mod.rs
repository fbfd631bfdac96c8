//! Seeded property tests: each runs the same cases every time.

mod generate;
mod hostile;
mod mutation;
mod published;
mod same_as_rest;
