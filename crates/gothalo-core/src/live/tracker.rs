//! Decides when an agent's seq moves, and when its screen is worth another look. No I/O.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use herdr_proto::{AgentInfo, AgentStatus, PaneId};
use tokio::time::Instant;

use super::sight::{Seen, Sight};
use super::{Agent, AgentChange, Sequence};
use crate::PaneRef;
use crate::screen::{Focus, reader};

/// Herdr says nothing when one dialog replaces another, so a waiting agent is read this often.
const WATCH_WAITING: Duration = Duration::from_secs(1);
/// Any other agent is read this often, in case it waits at a dialog that Herdr has missed.
const WATCH_OTHERS: Duration = Duration::from_secs(6);
/// A dialog under another status must last this long, since Herdr is usually just a moment behind.
const SECOND_OPINION: Duration = Duration::from_millis(1500);
/// A prompt keeps its seq through a repaint that is unreadable for this long.
const REPAINT: Duration = Duration::from_millis(500);
/// A prompt still there this long after its answer either lost the key or is its own twin.
const ANSWER_AGAIN: Duration = Duration::from_secs(2);

/// A chat may stay open this long on a phone after its agent has gone.
const FAREWELL: Duration = Duration::from_secs(60);

/// The agents of one session.
pub(super) struct Tracker {
    session: String,
    sequence: Arc<Sequence>,
    agents: BTreeMap<PaneId, Tracked>,
    /// When each pane that lately had an agent lost it.
    left: BTreeMap<PaneId, Instant>,
    changes: Vec<AgentChange>,
    first_look: bool,
}

struct Tracked {
    agent: Agent,
    /// What the seq names.
    sight: Sight,
    /// Since when the screen has shown something else, which is not believed yet.
    doubted: Option<Instant>,
    due: Option<Instant>,
}

impl Tracker {
    pub(super) fn new(session: String, sequence: Arc<Sequence>) -> Self {
        Self {
            session,
            sequence,
            agents: BTreeMap::new(),
            left: BTreeMap::new(),
            changes: Vec::new(),
            first_look: true,
        }
    }

    /// Anything may have happened during a gap, a restart of the host included, so every seq will move.
    pub(super) fn lose_track(&mut self) {
        self.first_look = true;
    }

    pub(super) fn get(&self, pane: &PaneId) -> Option<&Agent> {
        self.agents.get(pane).map(|tracked| &tracked.agent)
    }

    pub(super) fn agents(&self) -> impl ExactSizeIterator<Item = &Agent> {
        self.agents.values().map(|tracked| &tracked.agent)
    }

    /// Whether `info` is the occupant and the state that the present seq was issued for.
    pub(super) fn is_current(&self, info: &AgentInfo) -> bool {
        let known = self
            .get(&info.pane_id)
            .filter(|_| !self.first_look)
            .map(Agent::info);
        known.is_some_and(|known| {
            (
                &known.terminal_id,
                &known.agent,
                &known.agent_status,
                known.state_change_seq,
            ) == (
                &info.terminal_id,
                &info.agent,
                &info.agent_status,
                info.state_change_seq,
            )
        })
    }

    /// Whether `info` is a later state of the same terminal than any that has been taken in.
    pub(super) fn is_behind(&self, info: &AgentInfo) -> bool {
        self.get(&info.pane_id)
            .map(Agent::info)
            .is_some_and(|known| {
                known.terminal_id == info.terminal_id
                    && known.state_change_seq < info.state_change_seq
            })
    }

    /// Whether this screen shows something other than what the agent's seq names.
    pub(super) fn is_news(&self, pane: &PaneId, seen: &Seen) -> bool {
        self.agents.get(pane).is_some_and(|tracked| {
            !Sight::of(seen, tracked.agent.is_blocked()).matches(&tracked.sight)
        })
    }

    /// Whether the next seq of this agent must be tied to its screen from the start.
    pub(super) fn wants_screen(&self, info: &AgentInfo) -> bool {
        let waiting = info.agent_status == AgentStatus::Blocked
            || self.get(&info.pane_id).is_some_and(Agent::needs_input)
            || self.open_question(info).is_some();
        waiting && !self.is_current(info)
    }

    /// The unanswered question of an agent that has come to rest. Herdr says so of Claude Code as
    /// soon as a box is checked or a field opened.
    fn open_question(&self, info: &AgentInfo) -> Option<&Sight> {
        let Tracked { agent, sight, .. } = self.agents.get(&info.pane_id)?;
        let rests = matches!(info.agent_status, AgentStatus::Idle | AgentStatus::Done);
        let asks = agent
            .prompt()
            .is_some_and(|prompt| !prompt.kind.is_permission());
        (rests && asks && agent.ticket.answered().is_none()).then_some(sight)
    }

    /// The agents whose screens should be read by `when`, the most overdue first. When a host cannot be
    /// read as often as it should, one that waits or may wait still gets six looks to another's one.
    pub(super) fn due(&self, when: Instant) -> impl Iterator<Item = &Agent> {
        let due = self.agents.values().filter_map(|tracked| {
            let late = when.checked_duration_since(tracked.due?)?;
            let is_urgent = tracked.agent.waits() || tracked.doubted.is_some();
            let usual = if is_urgent {
                WATCH_WAITING
            } else {
                WATCH_OTHERS
            };
            Some((late.div_duration_f64(usual), &tracked.agent))
        });
        let mut due = Vec::from_iter(due);
        due.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        due.into_iter().map(|(_, agent)| agent)
    }

    pub(super) fn next_due(&self) -> Option<Instant> {
        self.agents.values().filter_map(|tracked| tracked.due).min()
    }

    /// Drops the agents that are not among `present`.
    pub(super) fn keep_only(&mut self, present: impl Fn(&PaneId) -> bool) {
        self.left.retain(|_, at| at.elapsed() < FAREWELL);
        for (pane, gone) in self.agents.extract_if(.., |pane, _| !present(pane)) {
            self.left.insert(pane, Instant::now());
            self.changes.push(AgentChange {
                before: Some(gone.agent),
                after: None,
                first_look: self.first_look,
            });
        }
    }

    pub(super) fn has_left(&self, pane: &PaneId) -> bool {
        self.left.contains_key(pane)
    }

    pub(super) fn has_changes(&self) -> bool {
        !self.changes.is_empty()
    }

    /// What has changed since the last call.
    pub(super) fn take_changes(&mut self) -> Vec<AgentChange> {
        self.first_look = false;
        std::mem::take(&mut self.changes)
    }

    /// Takes in Herdr's record of an agent and, if it was read since, its screen.
    pub(super) fn observe(&mut self, info: &AgentInfo, seen: Option<&Seen>, now: Instant) {
        let blocked = info.agent_status == AgentStatus::Blocked;
        let current = self.is_current(info);
        let sight = seen.map(|seen| Sight::of(seen, blocked));
        let Some(tracked) = self.agents.get_mut(&info.pane_id).filter(|_| current) else {
            let asked = self.open_question(info).zip(sight.as_ref());
            let believed = blocked
                || self.get(&info.pane_id).is_some_and(Agent::needs_input)
                || asked.is_some_and(|(then, now)| then.matches(now));
            return self.renew(info, sight.filter(|_| believed).unwrap_or_default(), now);
        };
        if *tracked.agent.info != *info {
            tracked.agent.info = Arc::new(info.clone());
        }
        let (Some(seen), Some(sight)) = (seen, sight) else {
            // A read that failed is tried again at the usual pace.
            if tracked.due.is_some_and(|due| due <= now) {
                tracked.due = next_look(&tracked.agent, now);
            }
            return;
        };

        if matches!(seen.reading.focus, Focus::Composer { .. }) {
            tracked.agent.trail().has_composer = true;
        }
        let renew_at = if sight.matches(&tracked.sight) {
            tracked.doubted = None;
            tracked.agent.prompt = sight.prompt();
            tracked.sight = sight.clone();
            tracked
                .agent
                .ticket
                .answered()
                .map(|answered| answered + ANSWER_AGAIN)
        } else {
            let unreadable = matches!(seen.reading.focus, Focus::Unknown | Focus::UnknownDialog);
            let patience = match tracked.sight {
                Sight::Nothing if !blocked => SECOND_OPINION,
                Sight::Prompt(_) if unreadable => REPAINT,
                _ => Duration::ZERO,
            };
            Some(*tracked.doubted.get_or_insert(now) + patience)
        };
        match renew_at {
            Some(at) if at <= now => self.renew(info, sight, now),
            later => {
                tracked.due = later
                    .into_iter()
                    .chain(next_look(&tracked.agent, now))
                    .min()
            }
        }
    }

    fn renew(&mut self, info: &AgentInfo, sight: Sight, now: Instant) {
        let before = self
            .agents
            .remove(&info.pane_id)
            .map(|tracked| tracked.agent);
        let last_answer = before
            .as_ref()
            .and_then(|agent| agent.ticket.answered().or(agent.ticket.follows_answer));
        let same_run = before.as_ref().filter(|agent| {
            (&agent.info.terminal_id, &agent.info.agent) == (&info.terminal_id, &info.agent)
        });
        let agent = Agent {
            trail: same_run
                .map(|agent| Arc::clone(&agent.trail))
                .unwrap_or_default(),
            pane: PaneRef::new(&self.session, &info.pane_id),
            info: Arc::new(info.clone()),
            prompt: sight.prompt(),
            ticket: Arc::new(self.sequence.issue(last_answer)),
        };
        self.changes.push(AgentChange {
            before,
            after: Some(agent.clone()),
            first_look: self.first_look,
        });
        let due = next_look(&agent, now);
        self.agents.insert(
            info.pane_id.clone(),
            Tracked {
                agent,
                sight,
                doubted: None,
                due,
            },
        );
    }
}

fn next_look(agent: &Agent, now: Instant) -> Option<Instant> {
    if agent.waits() {
        Some(now + WATCH_WAITING)
    } else {
        reader(agent.kind()).map(|_| now + WATCH_OTHERS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_a_host_that_cannot_keep_up_a_waiting_agent_gets_six_looks_to_anothers_one() {
        let mut tracker = Tracker::new("default".into(), Arc::default());
        let (mut now, mut looks) = (Instant::now(), [0_u32; 100]);
        for n in 0..looks.len() {
            let info = AgentInfo {
                pane_id: n.to_string().as_str().into(),
                agent: Some("claude".into()),
                agent_status: [AgentStatus::Working, AgentStatus::Blocked][usize::from(n == 0)]
                    .clone(),
                ..Default::default()
            };
            tracker.observe(&info, None, now);
        }
        tracker.take_changes();
        // The herd is due 17 looks a second, and gets 4.
        for _ in 0..10_000 {
            now += Duration::from_millis(250);
            let next = tracker.due(now).next().map(|agent| agent.info().clone());
            if let Some(info) = next {
                looks[info.pane_id.as_str().parse::<usize>().unwrap()] += 1;
                tracker.observe(&info, None, now);
            }
        }
        for others in &looks[1..] {
            let times = f64::from(looks[0]) / f64::from(*others);
            assert!((5.5..6.5).contains(&times), "{looks:?}");
        }
    }
}
