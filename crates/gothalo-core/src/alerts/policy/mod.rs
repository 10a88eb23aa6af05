//! Decides, for each change of an agent, whether a person should be told. No I/O.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::Decision;
use crate::push::Kind;
use crate::{PaneRef, StateSeq};

/// A state must last this long to be told. Agents pass through `blocked` and `done` on their way
/// to other things, and a person at the desk often answers at once.
const SETTLE: Duration = Duration::from_secs(1);
/// An agent whose dialog keeps changing is told of after this long all the same.
const LONGEST_SETTLE: Duration = Duration::from_secs(10);
/// A subagent may loop for ever, so `done` is held no longer than this.
const LONGEST_HOLD: Duration = Duration::from_secs(2 * 3600);
/// After a gap, the live model needs up to this long to find a dialog that Herdr does not report.
const SECOND_LOOK: Duration = Duration::from_secs(12);

/// An agent, as far as the policy cares.
#[derive(Debug, Clone)]
pub(super) struct Sighting {
    pub(super) seq: StateSeq,
    pub(super) state: State,
    /// Whether a phone has sent it a message or an answer since the last sighting.
    pub(super) asked: bool,
}

/// What tells one state of an agent from another across a gap, which a seq cannot.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct State {
    pub(super) terminal: String,
    /// Herdr's own count, which moves with the status.
    pub(super) turn: u64,
    pub(super) status: String,
    /// A digest of the dialog on screen.
    pub(super) dialog: Option<String>,
    /// Whether this is the end of work that a phone asked for. In the focused tab that is `idle`
    /// and never `done`, although whoever asked is not at the desk. The policy sets it.
    #[serde(default)]
    pub(super) awaited: bool,
    /// Whether this is only the echo of a phone's own refusal or slash command, with no work between.
    #[serde(default)]
    pub(super) echo: bool,
}

impl State {
    pub(super) fn wants(&self) -> Option<Kind> {
        match self.status.as_str() {
            _ if self.echo => None,
            "blocked" => Some(Kind::Blocked),
            _ if self.dialog.is_some() => Some(Kind::NeedsInput),
            "done" => Some(Kind::Done),
            _ if self.awaited => Some(Kind::Done),
            _ => None,
        }
    }

    fn name(&self) -> String {
        match self.wants() {
            Some(Kind::NeedsInput) => "needs_input".into(),
            _ => self.status.clone(),
        }
    }
}

/// What is kept of an agent across a restart.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Memory {
    state: State,
    /// The name of the state before.
    from: Option<String>,
    /// Whether `state` wants an alert that has not been raised yet.
    owed: bool,
    /// Whether an alert is outstanding, for this state or, while one is owed, an earlier one.
    outstanding: bool,
    /// Whether a phone has asked for work whose end it has not been told of.
    #[serde(default)]
    asked: bool,
}

/// What the driver must do.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Effect {
    /// Log this. If the decision is to alert, raise one in place of any that is outstanding.
    Decide(Verdict),
    /// The outstanding alert still holds, under a new seq. Its buttons may follow only if the
    /// bridge has `watched` the dialog all along.
    Keep { watched: bool },
    /// Dismiss the outstanding alert, for this reason.
    Clear(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Verdict {
    pub(super) from: Option<String>,
    pub(super) to: String,
    pub(super) decision: Decision,
    pub(super) reason: String,
}

#[derive(Default)]
pub(super) struct Policy {
    panes: BTreeMap<PaneRef, Watch>,
    /// The panes whose memory may have changed since it was last taken.
    touched: BTreeSet<PaneRef>,
}

#[derive(Default)]
struct Watch {
    memory: Memory,
    /// `None` until the agent is seen in this run.
    seq: Option<StateSeq>,
    timer: Option<(Instant, Wait)>,
}

enum Wait {
    /// For the state to last. `since` is when the agent first wanted something.
    Settle { since: Instant },
    /// For subagents to end. `quiet` is whether none ran at the last count.
    Hold { since: Instant, quiet: bool },
    /// For a remembered dialog to be found again, failing which the agent is in this state.
    SecondLook(State),
}

impl Policy {
    pub(super) fn restore(memories: Vec<(PaneRef, Memory)>) -> Self {
        let watch = |(pane, memory)| {
            (
                pane,
                Watch {
                    memory,
                    ..Watch::default()
                },
            )
        };
        Self {
            panes: memories.into_iter().map(watch).collect(),
            touched: BTreeSet::new(),
        }
    }

    /// Takes in a new seq. `after_gap` means that the agent was out of sight before it.
    pub(super) fn see(
        &mut self,
        pane: &PaneRef,
        agent: Sighting,
        after_gap: bool,
        now: Instant,
    ) -> Vec<Effect> {
        self.touched.insert(pane.clone());
        let known = self.panes.contains_key(pane);
        let watch = self.panes.entry(pane.clone()).or_default();
        watch.memory.asked |= agent.asked;
        if watch.seq.replace(agent.seq) == Some(agent.seq) {
            return Vec::new();
        }
        match (known, after_gap, agent.state.wants()) {
            (true, ..) => watch.follow(agent.state, after_gap, now),
            // Nothing has happened that we know of, and old results are not news.
            (false, true, wants @ (None | Some(Kind::Done))) => {
                watch.memory.state = agent.state;
                let reason = "it had already finished when the bridge first saw it";
                Vec::from_iter(wants.map(|_| watch.decide(Decision::Skipped, reason)))
            }
            (false, ..) => watch.enter(agent.state, now),
        }
    }

    /// The agent has quit, or its pane has closed.
    pub(super) fn lose(&mut self, pane: &PaneRef, now: Instant) -> Vec<Effect> {
        self.touched.insert(pane.clone());
        let gone = State {
            status: "gone".into(),
            ..State::default()
        };
        self.panes
            .remove(pane)
            .map(|mut watch| watch.enter(gone, now))
            .unwrap_or_default()
    }

    /// When [`Policy::wake`] next has something to do.
    pub(super) fn next_wake(&self) -> Option<Instant> {
        self.panes
            .values()
            .filter_map(|watch| Some(watch.timer.as_ref()?.0))
            .min()
    }

    /// Ends the waits that are due. `subagents` says how many still run for a pane.
    pub(super) fn wake(
        &mut self,
        now: Instant,
        subagents: impl Fn(&PaneRef) -> usize,
    ) -> Vec<(PaneRef, Effect)> {
        let mut effects = Vec::new();
        for (pane, watch) in &mut self.panes {
            if let Some((_, wait)) = watch.timer.take_if(|(due, _)| *due <= now) {
                let before = watch.memory.clone();
                let caused = watch.wake(wait, subagents(pane), now);
                effects.extend(caused.into_iter().map(|effect| (pane.clone(), effect)));
                if watch.memory != before {
                    self.touched.insert(pane.clone());
                }
            }
        }
        effects
    }

    /// Every pane, and whether its agent has been seen in this run.
    pub(super) fn panes(&self) -> impl Iterator<Item = (&PaneRef, bool)> {
        self.panes
            .iter()
            .map(|(pane, watch)| (pane, watch.seq.is_some()))
    }

    /// What to store, or with `None` to forget, since the last call.
    pub(super) fn take_memories(&mut self) -> Vec<(PaneRef, Option<Memory>)> {
        let memory = |pane: PaneRef| {
            let memory = self.panes.get(&pane).map(|watch| watch.memory.clone());
            (pane, memory)
        };
        std::mem::take(&mut self.touched)
            .into_iter()
            .map(memory)
            .collect()
    }
}

impl Watch {
    fn follow(&mut self, mut state: State, after_gap: bool, now: Instant) -> Vec<Effect> {
        let old = &self.memory.state;
        let ended = old.status == "working" && self.memory.asked;
        let still = old.awaited && old.turn == state.turn;
        state.awaited =
            (ended || still) && state.status == "idle" && state.terminal == old.terminal;
        state.echo = state.dialog.is_none()
            && matches!(&*state.status, "blocked" | "done")
            && (state.echo && old.status != "working" || old.echo && old.turn == state.turn);
        if after_gap || matches!(self.timer, Some((_, Wait::SecondLook(_)))) {
            if state == *old {
                self.timer = self
                    .memory
                    .owed
                    .then_some((now + SETTLE, Wait::Settle { since: now }));
                let kept = self.memory.outstanding && !self.memory.owed;
                return Vec::from_iter(kept.then_some(Effect::Keep { watched: false }));
            }
            if state
                == (State {
                    dialog: None,
                    ..old.clone()
                })
            {
                self.timer = Some((now + SECOND_LOOK, Wait::SecondLook(state)));
                return Vec::new();
            }
        } else if self.memory.outstanding
            && !self.memory.owed
            && state.dialog.is_some()
            && (&state.terminal, &state.dialog) == (&old.terminal, &old.dialog)
            && state.status != old.status
        {
            // Herdr has changed its mind about the status, but the question is the same.
            self.memory.from = Some(old.name());
            self.memory.state = state;
            let note = self.decide(Decision::Skipped, "this dialog has been alerted already");
            return vec![note, Effect::Keep { watched: true }];
        }
        self.enter(state, now)
    }

    fn enter(&mut self, state: State, now: Instant) -> Vec<Effect> {
        let mut effects = Vec::new();
        let wait = self.timer.take().map(|(_, wait)| wait);
        if self.memory.owed {
            let reason = match wait {
                Some(Wait::Hold { .. }) => "it moved on while its subagents were being waited for",
                _ => "it was over within a second",
            };
            effects.push(self.decide(Decision::Skipped, reason));
        }
        let old = std::mem::replace(&mut self.memory.state, state);
        self.memory.from = Some(old.name()).filter(|name| !name.is_empty());
        self.memory.owed = self.memory.state.wants().is_some();
        if self.memory.owed {
            let since = match wait {
                Some(Wait::Settle { since }) => since,
                _ => now,
            };
            self.timer = Some((
                (now + SETTLE).min(since + LONGEST_SETTLE),
                Wait::Settle { since },
            ));
            return effects;
        }
        self.memory.asked &= old.status != "done" || self.memory.state.status != "idle";
        let reason = match (old.status.as_str(), self.memory.state.status.as_str()) {
            (_, "gone") => "the agent has quit, or its pane has closed".into(),
            _ if self.memory.state.echo => "it only follows from what a phone has just done".into(),
            ("working", "idle") => "it finished in the focused tab, and no phone had asked".into(),
            ("done", "idle") => "someone has looked at it".into(),
            (_, status) => format!("it is {status}, and asks for nothing"),
        };
        effects.extend(self.clear(&reason));
        effects.push(self.decide(Decision::Skipped, reason));
        effects
    }

    fn wake(&mut self, wait: Wait, subagents: usize, now: Instant) -> Vec<Effect> {
        let reason = match (wait, self.memory.state.wants()) {
            (Wait::SecondLook(state), _) => return self.enter(state, now),
            (Wait::Settle { .. }, Some(Kind::Done)) if subagents > 0 => {
                self.timer = Some((
                    now + SETTLE,
                    Wait::Hold {
                        since: now,
                        quiet: false,
                    },
                ));
                let reason = format!("{subagents} of its subagents still run");
                let cleared = self.clear("its turn has ended");
                return cleared
                    .into_iter()
                    .chain([self.decide(Decision::Held, reason)])
                    .collect();
            }
            (Wait::Hold { since, .. }, _) if now >= since + LONGEST_HOLD => {
                "it finished two hours ago, and its subagents may be stuck"
            }
            // The end of the last subagent usually wakes the agent, so that too must settle.
            (Wait::Hold { since, quiet }, _) if subagents > 0 || !quiet => {
                self.timer = Some((
                    now + SETTLE,
                    Wait::Hold {
                        since,
                        quiet: subagents == 0,
                    },
                ));
                return Vec::new();
            }
            (Wait::Hold { .. }, _) => "it and its subagents have finished",
            (_, Some(Kind::Done)) if self.memory.state.awaited => {
                "it has finished what a phone asked for"
            }
            (_, Some(Kind::Done)) => "it has finished",
            (_, Some(Kind::NeedsInput)) => "its screen shows a dialog that Herdr does not report",
            _ => "it waits for an answer",
        };
        (self.memory.owed, self.memory.outstanding) = (false, true);
        self.memory.asked &= self.memory.state.wants() != Some(Kind::Done);
        vec![self.decide(Decision::Alerted, reason)]
    }

    fn clear(&mut self, reason: &str) -> Option<Effect> {
        std::mem::take(&mut self.memory.outstanding).then(|| Effect::Clear(reason.into()))
    }

    fn decide(&self, decision: Decision, reason: impl Into<String>) -> Effect {
        Effect::Decide(Verdict {
            from: self.memory.from.clone(),
            to: self.memory.state.name(),
            decision,
            reason: reason.into(),
        })
    }
}
