//! This computer, as the bridge needs it: browsing, uploads, slash commands, ports, quota and staying awake.
//!
//! It implements traits that [`gothalo_core`] declares, and knows nothing of HTTP servers.
//!
//! ```
//! use gothalo_core::machine::{BrowseRequest, Files};
//! use gothalo_system::Disk;
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let home = tempfile::tempdir()?;
//! std::fs::create_dir(home.path().join("projects"))?;
//!
//! let listing = Disk::default().browse(Some(home.path()), &[], &BrowseRequest::default())?;
//! assert_eq!(listing.entries[0].name, "projects");
//! # Ok(())
//! # }
//! ```

mod awake;
mod browse;
mod commands;
mod disk;
mod file_types;
mod quota;
mod sockets;
mod text;
mod uploads;

pub use awake::Inhibitor;
pub use disk::Disk;
pub use quota::ClaudeQuota;
pub use sockets::Sockets;
