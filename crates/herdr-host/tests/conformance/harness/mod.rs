//! A server under test, and the means to talk to it in raw JSON lines.

mod backend;
mod connection;
mod events;
mod expect;
mod fake_agent;
mod recorder;
mod schema;
mod session;
mod steps;

use std::time::Duration;

pub(crate) use backend::either;
pub(crate) use expect::{column, eventually, has};
pub(crate) use fake_agent::KINDS;
pub(crate) use session::Session;

/// How long anything may take. Only a failing test waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);
