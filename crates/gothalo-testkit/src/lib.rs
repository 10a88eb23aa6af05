//! What gothalo's tests stand on: a real bridge on port 0, a phone, and an agent that plays back screens.
//!
//! Every helper panics where a test should fail. With `HERDR_BIN` set, the backend is that Herdr
//! instead of the built-in host.
//!
//! ```
//! # #[tokio::main]
//! # async fn main() {
//! let bridge = gothalo_testkit::TestBridge::start().await;
//! let (agent, seq) = bridge.blocked_agent("touch marker.txt").await;
//!
//! assert_eq!(bridge.phone.approve(&agent.pane, seq).await["applied"], true);
//! assert_eq!(bridge.phone.approve(&agent.pane, seq).await["applied"], false);
//! assert_eq!(agent.input().await, "1");
//! # }
//! ```
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod backend;
mod bridge;
mod daemon;
mod emulator;
mod home;
mod link;
mod phone;
pub mod push;
mod replay;
mod rig;
pub mod schemas;
pub mod screens;
mod wait;

pub use backend::TestBackend;
pub use bridge::{ADMIN_TOKEN, ALLOWED_ORIGIN, SessionList, TestBridge};
pub use daemon::{Daemon, Program, listening};
pub use emulator::Emulator;
pub use home::{Home, herdr_bin};
pub use link::FaultyLink;
pub use phone::{Message, Phone, PhoneSocket, Reply};
pub use replay::ReplayAgent;
pub use rig::{OUTSIDE_ADDRESS, in_rig, in_rig_with_address};
pub use wait::{PATIENCE, eventually};
