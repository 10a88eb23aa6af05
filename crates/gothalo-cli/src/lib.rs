//! The `gothalo` command line: arguments, configuration, and the commands that talk to a running
//! bridge or host.
//!
//! It uses only the public face of the other crates. The two commands that run a server are handed
//! back to the binary as a [`Next`].
//!
//! ```
//! use gothalo_cli::{Cli, Next};
//! use gothalo_core::Environment;
//!
//! # #[tokio::main]
//! # async fn main() -> anyhow::Result<()> {
//! let cli = <Cli as clap::Parser>::try_parse_from(["gothalo", "host", "--socket", "/tmp/herd.sock"])?;
//! let Next::Host(config) = cli.run(Environment::default()).await? else { panic!("not a host") };
//! assert_eq!(config.socket_path.to_str(), Some("/tmp/herd.sock"));
//! # Ok(())
//! # }
//! ```

pub mod alerts;
mod args;
mod audit;
mod backend;
mod built_in;
mod config;
mod daemon;
mod demo;
mod desk;
mod devices;
mod doctor;
mod herdr_sessions;
mod host;
mod input;
mod inspect;
mod output;
mod pair;
mod presence;
mod serve;
mod service;
mod status;
mod tailscale;
mod tool;
mod version;

pub use args::{Cli, Next};
pub use config::Settings;
pub use host::host_config;
pub use pair::welcome;
pub use presence::Presence;
pub use serve::Serve;
pub use version::Build;
