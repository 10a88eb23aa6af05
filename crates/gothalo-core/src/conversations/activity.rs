//! Keeps an agent's `last_activity_ts` and `subagents` in the snapshot up to date.

use std::time::Duration;

use tokio::time::sleep;

use super::panes::Followed;
use crate::live::SubagentCount;
use crate::transcript::{Conversation, Subagent};
use crate::{Bridge, PaneRef};

/// How often the conversation of an agent whose status stands still is looked for again.
const RELOCATE: Duration = Duration::from_secs(15);
/// The same for one that waits for its person, with no subagent running. It writes little meanwhile.
const RELOCATE_AT_REST: Duration = Duration::from_mins(1);
/// The least time between two updates of one agent, each of which makes a new snapshot.
const PACE: Duration = Duration::from_millis(500);
/// A subagent that has written nothing for this long is taken for dead. By default Claude Code gives
/// one command ten minutes at most.
const SILENCE: Duration = Duration::from_mins(15);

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
            let is_still = conversation
                .as_ref()
                .is_some_and(|it| it.subagents().iter().all(|row| row.done));
            let pause = if is_still && followed.is_at_rest() {
                RELOCATE_AT_REST
            } else {
                RELOCATE
            };
            tokio::select! {
                () = self.report_activity(&followed.pane, conversation.as_ref()) => {}
                _ = sightings.changed() => {}
                () = sleep(pause) => {}
            }
        }
    }

    /// Reports now and after each change, for ever.
    async fn report_activity(&self, pane: &PaneRef, conversation: Option<&Conversation>) {
        let Some(conversation) = conversation else {
            self.edit_facts(pane, |facts| {
                (
                    facts.last_activity_ts,
                    facts.subagents,
                    facts.busy_subagents,
                ) = (None, None, 0)
            });
            return std::future::pending().await;
        };
        let mut changes = conversation.changes();
        loop {
            let roster = conversation.subagents();
            let running = roster.iter().filter(|row| !row.done).count();
            let busy = count_busy(conversation, &roster).await;
            self.edit_facts(pane, |facts| {
                facts.busy_subagents = busy;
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

/// The running subagents whose files have lately been written to. One with no file yet is starting.
async fn count_busy(conversation: &Conversation, roster: &[Subagent]) -> usize {
    let mut busy = 0;
    for row in roster.iter().filter(|row| !row.done) {
        let written = async {
            let file = conversation.subagent_file(&row.agent_id).await?;
            tokio::fs::metadata(file)
                .await
                .ok()?
                .modified()
                .ok()?
                .elapsed()
                .ok()
        };
        busy += usize::from(written.await.is_none_or(|age| age < SILENCE));
    }
    busy
}
