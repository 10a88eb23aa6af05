//! Keeps an agent's `last_activity_ts` and `subagents` in the snapshot up to date.

use std::collections::HashMap;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::panes::Followed;
use crate::live::SubagentCount;
use crate::transcript::{Conversation, Subagent};
use crate::{Bridge, PaneRef};

/// How often the conversation of an agent whose status stands still is looked for again.
const RELOCATE: Duration = Duration::from_secs(15);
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
        let mut pulses = Pulses::default();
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
                () = self.report_activity(&followed.pane, conversation.as_ref(), &mut pulses) => {}
                _ = sightings.changed() => {}
                () = sleep(RELOCATE) => {}
            }
        }
    }

    /// Reports now and after each change, for ever.
    async fn report_activity(
        &self,
        pane: &PaneRef,
        conversation: Option<&Conversation>,
        pulses: &mut Pulses,
    ) {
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
            let busy = pulses.count_busy(&roster, Instant::now());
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

/// For each running subagent, the time of its newest record and when that was first seen.
#[derive(Default)]
struct Pulses(HashMap<String, (Option<i64>, Instant)>);

impl Pulses {
    fn count_busy(&mut self, roster: &[Subagent], now: Instant) -> usize {
        let pulse = |row: &Subagent| {
            let known = self.0.get(&row.agent_id).copied();
            let same = known.filter(|(ts, _)| *ts == row.last_activity_ts);
            (
                row.agent_id.clone(),
                same.unwrap_or((row.last_activity_ts, now)),
            )
        };
        self.0 = roster.iter().filter(|row| !row.done).map(pulse).collect();
        self.0
            .values()
            .filter(|(_, seen)| now - *seen < SILENCE)
            .count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subagent_is_busy_until_it_ends_or_falls_silent() {
        let (mut pulses, start) = (Pulses::default(), Instant::now());
        let row = |id: &str, ts, done| Subagent {
            agent_id: id.into(),
            last_activity_ts: Some(ts),
            done,
            ..Subagent::default()
        };
        for (minute, ts, done, busy) in [
            (0, 1, false, 2),
            (14, 2, false, 2),
            (15, 2, false, 1),
            (29, 2, false, 0),
            (30, 3, false, 1),
            (31, 4, true, 0),
        ] {
            let roster = [row("killed", 1, false), row("other", ts, done)];
            let now = start + Duration::from_mins(minute);
            assert_eq!(pulses.count_busy(&roster, now), busy, "minute {minute}");
        }
    }
}
