//! The gothalo bridge, without a server around it.

mod environment;
pub mod outbound;
pub mod screen;
pub mod transcript;

pub use environment::Environment;
