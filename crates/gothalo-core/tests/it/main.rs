//! Tests of the bridge through its public API.
#![allow(clippy::unwrap_used)]

mod bridge;
mod embedding;
mod screens;
mod stores;
mod transcripts;
