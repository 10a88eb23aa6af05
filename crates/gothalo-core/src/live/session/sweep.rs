//! Reads the screens that are due, while the session's task goes on with events and guards.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, StreamExt, stream};
use herdr_client::Client;
use herdr_proto::{PaneId, PaneInfo};
use tokio::time::Instant;

use super::{READS_AT_ONCE, Session};
use crate::live::Seen;

/// Screens that are nearly due are read along with those that are, to wake less often.
const READ_AHEAD: Duration = Duration::from_millis(20);

/// The screens that could be read, and the time for which they were due.
pub(super) struct Swept(HashMap<PaneId, Seen>, Instant);

impl Session {
    pub(super) fn begin_sweep(&mut self) -> BoxFuture<'static, Swept> {
        let when = Instant::now() + READ_AHEAD;
        let due = self.tracker.due(when).take(READS_AT_ONCE);
        self.sweeping = due
            .map(|agent| (agent.info().pane_id.clone(), agent.seq()))
            .collect();
        let mut panes = Vec::new();
        for id in self.sweeping.keys() {
            panes.extend(
                self.snapshot()
                    .panes
                    .iter()
                    .find(|pane| pane.pane_id == *id)
                    .cloned(),
            );
        }
        let client = self.client.clone();
        async move { Swept(read_screens(&client, panes).await, when) }.boxed()
    }

    /// A reading counts only if its agent has been neither read nor renewed since the sweep began.
    /// It is dated from then too, however long the task was busy meanwhile.
    pub(super) fn end_sweep(&mut self, Swept(screens, when): Swept) {
        for (pane, seq) in std::mem::take(&mut self.sweeping) {
            if let Some(agent) = self
                .tracker
                .get(&pane)
                .filter(|agent| agent.seq() == seq)
                .cloned()
            {
                self.tracker.observe(agent.info(), screens.get(&pane), when);
            }
        }
        if self.tracker.has_changes() {
            self.amend(Vec::new());
        }
    }
}

/// A screen that cannot be read is left out; the next snapshot tells whether the session is at fault.
pub(super) async fn read_screens(client: &Client, panes: Vec<PaneInfo>) -> HashMap<PaneId, Seen> {
    let read = |pane: PaneInfo| async move {
        let seen = Seen::read(client, &pane).await.ok()?;
        Some((pane.pane_id, seen))
    };
    let screens: Vec<_> = stream::iter(panes)
        .map(read)
        .buffer_unordered(READS_AT_ONCE)
        .collect()
        .await;
    screens.into_iter().flatten().collect()
}
