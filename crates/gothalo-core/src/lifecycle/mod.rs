//! Starting and stopping agents, and making and closing panes.
//!
//! Everything that can be checked is checked before anything is made. Operations on one pane run one
//! at a time, in a queue of their own: a start takes seconds, and its agent may need an answer meanwhile.

mod foreground;
mod kinds;
mod launch;
mod panes;
mod restart;
mod shell;
mod start;
mod stop;

pub use kinds::{Available, AvailableAgent};
pub use launch::FirstPrompt;
pub use panes::{Direction, NewPane, PaneMade, PaneRequest};
pub use restart::{RestartRequest, Restarted};
pub use start::{StartRequest, Started};

use crate::PaneRef;
use crate::queue::Queues;

pub(crate) const FEATURES: &[&str] = &["restart_resume"];

#[derive(Default)]
pub(crate) struct Lifecycle {
    operations: Queues<PaneRef>,
    kinds: kinds::Cache,
}

/// Clients send an empty string for a field that they do not mean.
fn given(field: Option<&String>) -> Option<&str> {
    field
        .map(String::as_str)
        .filter(|text| !text.trim().is_empty())
}
