//! Waits on agents and events.
//!
//! Each begins with one job on the writer that both probes the state and notes the hub's
//! sequence, so no change can fall between the two. After that it sleeps until the hub has
//! something for it, probes again, and reads what came in order.

mod agents;
mod events;

use std::time::Duration;

use herdr_proto::AgentStatus;
use tokio::time::{Instant, sleep_until};

pub(super) use self::events::{history_gap, status_event};
use crate::{
    answer::{Outcome, unknown},
    hub::Cursor,
};

/// When a wait gives up, if ever.
#[derive(Clone, Copy)]
pub(super) struct Deadline(Option<Instant>);

impl Deadline {
    pub(super) fn after_ms(limit: Option<u64>) -> Self {
        Self(limit.and_then(|limit| Instant::now().checked_add(Duration::from_millis(limit))))
    }

    /// Runs `future` until the deadline. What is ready at once wins even over a deadline of zero.
    pub(super) async fn allows<T>(self, future: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            value = future => Some(value),
            () = sleep_until(self.0.unwrap_or_else(Instant::now)), if self.0.is_some() => None,
        }
    }

    /// A wait whose subject never stops changing would otherwise never see its timer.
    pub(super) fn has_passed(self) -> bool {
        self.0.is_some_and(|deadline| deadline <= Instant::now())
    }

    /// Sleeps until the cursor has something, and says whether it has.
    async fn wakes(self, cursor: &mut Cursor) -> bool {
        !self.has_passed() && self.allows(cursor.ready()).await.is_some()
    }
}

pub(super) fn check_status(status: &AgentStatus) -> Outcome<()> {
    match status {
        AgentStatus::Other(other) => Err(unknown("agent status", other)),
        _ => Ok(()),
    }
}
