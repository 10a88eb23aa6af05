//! The types against JSON: written by hand, and generated from schemas.

#![allow(clippy::unwrap_used, reason = "a failed step should fail the test")]

mod generated;
mod lines;
mod recordings;
