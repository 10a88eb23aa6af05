//! The gothalo bridge, without a server around it.

pub mod alerts;
mod environment;
pub mod git;
pub mod outbound;
pub mod push;
pub mod screen;
pub mod transcript;

pub use environment::Environment;
