//! Reads the screens that are due, while the session's task goes on with events and guards.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, StreamExt, stream};
use herdr_client::{Client, Error};
use herdr_proto::{PaneId, PaneInfo};
use tokio::time::Instant;

use super::{READS_AT_ONCE, Session};
use crate::live::Seen;

/// Screens that are nearly due are read along with those that are, to wake less often.
const READ_AHEAD: Duration = Duration::from_millis(20);

/// The screens that could be read, and the time for which they were due.
pub(super) struct Swept(HashMap<PaneId, Seen>, Instant);

impl Session {
    pub(super) fn begin_sweep(&mut self, screens: usize) -> BoxFuture<'static, Swept> {
        let when = Instant::now() + READ_AHEAD;
        let due = self.tracker.due(when).take(screens);
        self.sweeping = due
            .map(|agent| (agent.info().pane_id.clone(), agent.seq()))
            .collect();
        let panes = self
            .sweeping
            .keys()
            .flat_map(|id| self.known_pane(id))
            .collect();
        let client = self.client.clone();
        async move { Swept(read_screens(&client, panes).await, when) }.boxed()
    }

    /// A reading counts only if its agent has been neither read nor renewed since the sweep began.
    /// It is dated from then too, however long the task was busy meanwhile.
    ///
    /// A sweep does not know whether a pane has just been scrolled back at the desk, so any news that
    /// it finds is read again, as a guard would.
    pub(super) async fn end_sweep(&mut self, Swept(screens, when): Swept) -> Result<(), Error> {
        let mut news = Vec::new();
        for (pane, seq) in std::mem::take(&mut self.sweeping) {
            if let Some(agent) = self
                .tracker
                .get(&pane)
                .filter(|agent| agent.seq() == seq)
                .cloned()
            {
                let seen = screens.get(&pane);
                let is_news = seen.is_some_and(|seen| self.tracker.is_news(&pane, seen));
                self.tracker
                    .observe(agent.info(), seen.filter(|_| !is_news), when);
                news.extend(is_news.then_some(pane));
            }
        }
        if self.tracker.has_changes() {
            self.amend(Vec::new());
        }
        for pane in news {
            match self.look(pane).await {
                Err(error) if error.api().is_none() => return Err(error),
                // If the pane has gone, an event or the next snapshot tells.
                _ => {}
            }
        }
        Ok(())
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
