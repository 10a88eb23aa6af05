//! Delivers gothalo's alerts through FCM, Web Push and ntfy.
//!
//! Each is a [`Channel`](gothalo_core::push::Channel). This crate must not know when to alert or
//! whom, and it opens no socket: requests go through the
//! [`Outbound`](gothalo_core::outbound::Outbound) that it is given.
//!
//! ```
//! use std::sync::Arc;
//!
//! use gothalo_core::push::Channel;
//! use gothalo_push::{Settings, WebPush};
//!
//! let data_dir = tempfile::tempdir()?;
//! let client = Arc::new(gothalo_http::HttpClient::default());
//! let first = WebPush::open(&Settings::default(), data_dir.path(), client.clone())?;
//! let second = WebPush::open(&Settings::default(), data_dir.path(), client)?;
//! // The key is made once, since every subscription is tied to it.
//! assert_eq!(first.public_key(), second.public_key());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod fcm;
mod jwt;
mod ntfy;
mod sender;
mod settings;
mod web_push;

pub use fcm::{Fcm, Identity, MESSAGING_SCOPE};
pub use ntfy::Ntfy;
pub use settings::{Settings, SetupError};
pub use web_push::WebPush;
