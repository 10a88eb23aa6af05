//! Reads the screens that are due, while the session's task goes on with events and guards.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use herdr_client::{Client, Error};
use herdr_proto::{PaneId, PaneInfo};
use tokio::time::Instant;

use super::{READS_AT_ONCE, Session};
use crate::live::Seen;
use crate::live::poll::SMALL_HERD;

/// Screens that are nearly due are read along with those that are, to wake less often.
const READ_AHEAD: Duration = Duration::from_millis(20);
/// Screens in one sweep of a large herd or a busy Herdr, where each call holds up the terminals.
const PACED_READS: usize = 2;
/// Such a sweep begins this many times its duration after the last, so a slow host or a busy task reads less.
const PACE: u32 = 8;
/// But not sooner than this: 66 screens a second, of which 300 agents that do not wait need 50.
const SHORTEST_GAP: Duration = Duration::from_millis(30);
/// Nor later, however long a call has hung.
const LONGEST_GAP: Duration = Duration::from_millis(250);

pub(super) struct Swept {
    /// Those that could be read.
    screens: HashMap<PaneId, Seen>,
    /// The time for which they were due.
    when: Instant,
    /// When the next sweep may begin.
    rested: Instant,
}

impl Session {
    pub(super) fn begin_sweep(&mut self, polls: bool) -> BoxFuture<'static, Swept> {
        let is_paced = polls || self.tracker.agents().len() > SMALL_HERD;
        let screens = if is_paced { PACED_READS } else { READS_AT_ONCE };
        let began = Instant::now();
        let when = began + READ_AHEAD;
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
        Box::pin(async move {
            let screens = read_screens(&client, panes).await;
            let gap = (began.elapsed() * PACE).clamp(SHORTEST_GAP, LONGEST_GAP);
            Swept {
                screens,
                when,
                rested: if is_paced { began + gap } else { began },
            }
        })
    }

    /// A reading counts only if its agent has been neither read nor renewed since the sweep began.
    /// It is dated from then too, however long the task was busy meanwhile.
    ///
    /// A sweep does not know whether a pane has just been scrolled back at the desk, so any news that
    /// it finds is read again, as a guard would.
    pub(super) async fn end_sweep(&mut self, swept: Swept) -> Result<(), Error> {
        self.rested = swept.rested;
        let mut news = Vec::new();
        for (pane, seq) in std::mem::take(&mut self.sweeping) {
            if let Some(agent) = self
                .tracker
                .get(&pane)
                .filter(|agent| agent.seq() == seq)
                .cloned()
            {
                let seen = swept.screens.get(&pane);
                if seen.is_none() {
                    // The pane may have gone, or the session may hang.
                    self.refresh_soon();
                }
                let is_news = seen.is_some_and(|seen| self.tracker.is_news(&pane, seen));
                self.tracker
                    .observe(agent.info(), seen.filter(|_| !is_news), swept.when);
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
