//! Keeps an agent's `last_activity_ts` and `subagents` in the snapshot up to date.

use std::time::Duration;

use tokio::time::sleep;

use super::panes::Followed;
use crate::live::SubagentCount;
use crate::transcript::Conversation;
use crate::{Bridge, PaneRef};

/// How often the conversation of an agent whose status stands still is looked for again.
const RELOCATE: Duration = Duration::from_secs(15);
/// The least time between two updates of one agent, each of which makes a new snapshot.
const PACE: Duration = Duration::from_millis(500);

impl Bridge {
    pub(super) async fn follow_activity(self, followed: &Followed) {
        let mut sightings = followed.sighting.subscribe();
        // It is held while the next is opened, so that an unchanged one stays watched.
        let mut conversation;
        loop {
            // At the start every conversation is new, and reading them all at once would take a
            // thread for each.
            let turn = followed.turn.lock().await;
            sightings.mark_unchanged();
            conversation = match self.locate(followed).await {
                Ok(locator) => self.0.conversations.transcripts.open(&locator).await.ok(),
                Err(_) => None,
            };
            drop(turn);
            tokio::select! {
                () = self.report_activity(&followed.pane, conversation.as_ref()) => {}
                _ = sightings.changed() => {}
                () = sleep(RELOCATE) => {}
            }
        }
    }

    /// Reports now and after each change, for ever.
    async fn report_activity(&self, pane: &PaneRef, conversation: Option<&Conversation>) {
        let Some(conversation) = conversation else {
            self.edit_facts(pane, |facts| {
                (facts.last_activity_ts, facts.subagents) = (None, None)
            });
            return std::future::pending().await;
        };
        let mut changes = conversation.changes();
        loop {
            let roster = conversation.subagents();
            let running = roster.iter().filter(|row| !row.done).count();
            self.edit_facts(pane, |facts| {
                facts.last_activity_ts = conversation.last_activity_ts();
                facts.subagents = (!roster.is_empty()).then_some(SubagentCount {
                    total: roster.len(),
                    running,
                });
            });
            sleep(PACE).await;
            changes.next().await;
        }
    }
}
