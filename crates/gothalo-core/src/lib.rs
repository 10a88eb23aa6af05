//! The gothalo bridge: pairing, the live state of every agent, and the guard in front of their keyboards.
//!
//! [`Bridge`] is the whole API. This crate knows nothing of HTTP servers, TLS or git: it declares a
//! trait for each outside part, and is handed them in [`BridgeConfig`].
//!
//! ```
//! use gothalo_core::auth::PairRequest;
//! use gothalo_core::{Bridge, BridgeConfig};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let dir = tempfile::tempdir()?;
//! # let (data_dir, herdr_socket) = (dir.path().join("data"), dir.path().join("herdr.sock"));
//! let bridge = Bridge::start(BridgeConfig::new(data_dir, herdr_socket)).await?;
//!
//! let paired = bridge.pair(PairRequest::new(bridge.pairing_code().code, "Watch")).await?;
//! assert_eq!(bridge.authenticate(paired.bearer.expose())?.device(), Some(&paired.id));
//!
//! for agent in bridge.agents().iter().filter(|agent| agent.is_blocked()) {
//!     // Show `agent.prompt()` to a person first. The seq ties their yes to that prompt.
//!     let approval = bridge.approve(agent.pane(), agent.seq()).await?;
//!     println!("{}: {approval:?}", agent.pane());
//! }
//! bridge.shutdown().await;
//! # Ok(())
//! # }
//! ```

pub mod alerts;
pub mod audit;
pub mod auth;
mod bridge;
mod card;
mod clock;
pub mod conversations;
mod detection;
mod directory;
mod environment;
mod error;
pub mod events;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;
pub mod git;
mod guard;
mod idempotency;
mod ids;
mod import;
pub mod lifecycle;
mod live;
pub mod machine;
mod metrics;
pub mod outbound;
pub mod proxy;
pub mod push;
mod queue;
pub mod screen;
mod secret;
mod store;
pub mod terminal;
pub mod timeline;
pub mod transcript;

pub use auth::{Caller, Device, DeviceId};
pub use bridge::{API_VERSION, Bridge, BridgeConfig, Info};
pub use card::{Blocked, Card, History};
pub use environment::Environment;
pub use error::{Error, ErrorKind, Result};
pub use guard::{Answered, Approval, Receipt, Refusal, SendRequest, Sent};
pub use idempotency::{KeyedWrite, WriteReply};
pub use ids::{DEFAULT_SESSION, PaneRef};
pub use live::{Agent, AgentChange, Discovery, Snapshot, StateSeq};
pub use metrics::Census;
pub use secret::{Secret, random_hex};
pub use store::Holder;
