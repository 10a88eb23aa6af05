//! This computer, as the bridge needs it: browsing, uploads, slash commands, ports, quota and staying awake.
//!
//! It implements traits that [`gothalo_core`] declares, and knows nothing of HTTP servers.

mod awake;

pub use awake::Inhibitor;
