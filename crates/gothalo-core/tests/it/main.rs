//! Tests of the bridge through its public API.
#![allow(clippy::unwrap_used)]

mod bridge;
mod screens;
mod stores;
mod transcripts;
