//! What a client of Herdr's JSON API can rely on, checked over a real socket.
//!
//! Each test starts a server of its own in a throw-away home: our host, or real Herdr 0.8.2 when
//! `HERDR_BIN` names it. Herdr's behaviour is the truth. Where our host differs on purpose, the
//! test gives both values to `either` and says why.
//!
//! | Variable | Effect |
//! |---|---|
//! | `HERDR_BIN` | Test this Herdr binary instead of our host. |
//! | `HERDR_SCHEMA` | Validate against this published schema too, besides our own. |
//! | `HERDR_RECORD` | With `HERDR_BIN`, write one message of each shape to this directory. |
//! | `HERDR_SDK_PYTHON` | The interpreter for the ignored test in `sdk`. |

#![allow(
    clippy::unwrap_used,
    reason = "a helper that fails should fail its test"
)]

mod harness;

mod agent_programs;
mod agent_reports;
mod input;
mod integrations;
mod layouts;
mod metadata;
mod moves;
mod panes;
mod plugins;
mod reads;
mod sdk;
mod server;
mod splits;
mod subscriptions;
mod tabs;
mod waits;
mod workspaces;
mod worktrees;
