//! The types of Herdr's JSON API, protocols 20 to 22: methods, results, events and error codes.
//!
//! This crate knows nothing of sockets or async. Names follow Herdr's schema.
//!
//! Nothing a newer server adds is lost: unknown fields are kept in `extra`, and unknown methods,
//! results, events and codes in an `Other` variant. A known shape with a bad field is an error
//! that names the field.
//!
//! ```
//! use herdr_proto::{Method, PaneReadParams, Request};
//!
//! let params = PaneReadParams { pane_id: "w1:p1".into(), ..Default::default() };
//! let line = serde_json::to_string(&Request::new("1", Method::PaneRead(params)))?;
//! assert_eq!(serde_json::from_str::<Request>(&line)?.method.name(), "pane.read");
//!
//! let bad = r#"{"id":"1","method":"pane.get","params":{"pane_id":7}}"#;
//! let error = serde_json::from_str::<Request>(bad).unwrap_err();
//! assert_eq!(error.to_string(), "expected a string at `params.pane_id`");
//! # Ok::<(), serde_json::Error>(())
//! ```

#[macro_use]
mod wire;

mod agent;
mod agent_view;
mod arrange;
mod error;
mod event;
mod graphics;
mod ids;
mod integration;
mod layout;
mod message;
mod method;
mod pane;
mod plugin;
mod plugin_manifest;
mod report;
mod result;
mod selection;
mod server;
mod subscription;
mod tab;
pub mod terminal;
mod workspace;
mod worktree;

pub use agent::*;
pub use agent_view::*;
pub use arrange::*;
pub use error::*;
pub use event::*;
pub use graphics::*;
pub use ids::*;
pub use integration::*;
pub use layout::*;
pub use message::*;
pub use method::*;
pub use pane::*;
pub use plugin::*;
pub use plugin_manifest::*;
pub use report::*;
pub use result::*;
pub use selection::*;
pub use server::*;
pub use subscription::*;
pub use tab::*;
pub use wire::Extra;
pub use workspace::*;
pub use worktree::*;
