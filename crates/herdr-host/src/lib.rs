//! A headless server for Herdr's JSON API: workspaces, tabs and panes on real PTYs, agents, events
//! and waits, with terminal frames on a second socket.
//!
//! It must not know gothalo, nor what any agent's screen looks like: that is handed in as a
//! [`Detector`].
//!
//! One thread, the writer, owns the state. Connections parse, hand it short jobs and do their own
//! waiting. Each terminal has a thread of its own.
//!
//! ```
//! use herdr_host::{Host, HostConfig};
//! use tokio::io::{AsyncReadExt, AsyncWriteExt};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let dir = tempfile::tempdir()?;
//! let socket = dir.path().join("herdr.sock");
//! let host = Host::start(HostConfig::new(&socket)).await?;
//!
//! let mut client = tokio::net::UnixStream::connect(&socket).await?;
//! client.write_all(b"{\"id\":\"1\",\"method\":\"ping\",\"params\":{}}\n").await?;
//! let mut reply = String::new();
//! client.read_to_string(&mut reply).await?;
//! assert!(reply.contains("pong"));
//!
//! host.shutdown().await;
//! # Ok(())
//! # }
//! ```

#[macro_use]
mod answer;

mod config;
mod detector;
mod disk;
mod error;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;
mod host;
mod hub;
mod integrations;
mod limits;
mod plugins;
mod server;
mod socket;
mod state;
mod terminal;
mod worktrees;
mod writer;

pub use config::{HostConfig, session_socket_path};
pub use detector::{Detection, Detector};
pub use error::Error;
pub use host::{Host, allow_open_files};
pub use integrations::{is_integration_installed, report};
