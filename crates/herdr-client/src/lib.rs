//! A client for Herdr's JSON API: calls, waits, subscriptions, session discovery and terminal
//! streams. It works with any server of that API, and knows nothing of gothalo.
//!
//! ```
//! use herdr_client::Client;
//! use herdr_proto::call;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> std::io::Result<()> {
//! # let dir = tempfile::tempdir()?;
//! let client = Client::new("default", dir.path().join("herdr.sock"));
//! match client.call(call::PaneList::default()).await {
//!     Ok(reply) => println!("{} panes", reply.panes.len()),
//!     // Nothing listens there, so the request is safe to send again.
//!     Err(error) => assert!(error.never_sent()),
//! }
//! # Ok(())
//! # }
//! ```

mod cli;
mod client;
mod connection;
mod error;
mod events;
mod terminal;
mod time_limit;

pub use cli::{CliError, HerdrCli, SessionInfo};
pub use client::Client;
pub use error::{Error, ErrorKind};
pub use events::{Events, Notice};
pub use terminal::{
    CursorKey, Frame, InputDecoder, TerminalHandle, TerminalInput, TerminalStream, TerminalUpdate,
};

/// The name of the session that Herdr uses when none is given.
pub const DEFAULT_SESSION: &str = "default";
