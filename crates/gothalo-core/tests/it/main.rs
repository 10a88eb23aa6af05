//! Tests of the bridge through its public API.
#![allow(clippy::unwrap_used)]

mod screens;
mod transcripts;
