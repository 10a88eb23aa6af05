//! The gothalo bridge, without a server around it.

pub mod screen;
pub mod transcript;
