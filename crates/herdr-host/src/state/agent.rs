//! What is known about the agent in one pane, and which witness is believed.
//!
//! There are two witnesses: the pane's process and screen, and reports from hooks. A report wins,
//! except that a dialog on the screen outranks a hook that cannot see dialogs.

use std::time::{Duration, Instant};

use herdr_proto::{AgentSessionInfo, AgentSessionRefKind, AgentStatus};

use super::metadata::{Caption, Captions, Sequences};
use crate::{answer::Outcome, terminal::AgentProcess};

/// How long a started agent is given before an idle screen means that it takes input, as in Herdr.
pub(super) const SETTLE_TIME: Duration = Duration::from_secs(3);

/// The agents whose own integration sees every change of state. The others' report only a session.
const SELF_REPORTING: [&str; 6] = ["kilo", "kimi", "mastracode", "omp", "opencode", "pi"];

#[derive(Default)]
pub(super) struct Agent {
    pub(super) process: Option<AgentProcess>,
    /// The last status that a screen gave, and whether the present screen is a dialog.
    screen: AgentStatus,
    dialog_shown: bool,
    /// The kind whose process has ended here, with none seen since.
    exited: Option<String>,
    authority: Option<Authority>,
    sequences: Sequences,
    start: Option<Start>,
    pub(super) session: Option<AgentSessionInfo>,
    pub(super) name: Option<String>,
    pub(super) captions: Captions,
    /// It has finished since its tab was last focused.
    pub(super) unseen: bool,
    pub(super) state_change_seq: u64,
    /// Counts the agents that have left the pane, so that a wait can tell their successors apart.
    pub(super) generation: u64,
    /// Set by a step that ends the agent, for the caller to announce.
    pub(super) departure: Option<Departure>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Departure {
    Exited,
    Released,
}

/// Who reports, and about which agent.
#[derive(PartialEq)]
pub(super) struct Reporter {
    pub(super) source: String,
    pub(super) agent: String,
}

impl Reporter {
    /// Only the agent's own integration is believed about its session.
    pub(super) fn is_integration(&self) -> bool {
        self.source.strip_prefix("herdr:") == Some(&self.agent)
    }

    fn sees_everything(&self) -> bool {
        self.is_integration() && SELF_REPORTING.contains(&self.agent.as_str())
    }
}

struct Authority {
    by: Reporter,
    state: AgentStatus,
}

/// An agent that `agent.start` has asked for.
struct Start {
    kind: String,
    settled: Instant,
    /// When it is given up on. One that has shown a dialog waits for its answer without limit.
    deadline: Option<Instant>,
    ready: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Readiness {
    NotStartedHere,
    Pending,
    Ready,
}

impl Agent {
    fn runs(&self, kind: &str) -> bool {
        self.process
            .as_ref()
            .is_some_and(|process| process.kind == kind)
    }

    /// The report in force. An integration's counts only while its agent runs.
    fn authority(&self) -> Option<&Authority> {
        let authority = self.authority.as_ref()?;
        (!authority.by.is_integration() || self.runs(&authority.by.agent)).then_some(authority)
    }

    pub(super) fn kind(&self) -> Option<&str> {
        let reported = self.authority().map(|authority| &authority.by.agent);
        reported
            .or(self.process.as_ref().map(|process| &process.kind))
            .map(String::as_str)
    }

    pub(super) fn is_present(&self) -> bool {
        self.name.is_some() || self.kind().is_some()
    }

    pub(super) fn reports_everything(&self) -> bool {
        self.authority()
            .is_some_and(|authority| authority.by.sees_everything())
    }

    /// The status, without regard to whether anyone has looked. A started agent is not idle
    /// until it takes prompts, so that a script can start it, wait for it and prompt it.
    pub(super) fn state(&self) -> AgentStatus {
        match self.witnessed() {
            AgentStatus::Idle if self.readiness() == Readiness::Pending => AgentStatus::Unknown,
            state => state,
        }
    }

    fn witnessed(&self) -> AgentStatus {
        match self.authority() {
            Some(Authority { by, .. })
                if self.dialog_shown && self.runs(&by.agent) && !by.sees_everything() =>
            {
                AgentStatus::Blocked
            }
            Some(authority) => authority.state.clone(),
            None => self.screen.clone(),
        }
    }

    pub(super) fn status(&self) -> AgentStatus {
        match self.state() {
            AgentStatus::Idle if self.unseen => AgentStatus::Done,
            state => state,
        }
    }

    pub(super) fn caption(&self) -> Caption {
        let source = self
            .authority()
            .map(|authority| authority.by.source.as_str());
        self.captions.shown(self.kind(), source)
    }

    pub(super) fn readiness(&self) -> Readiness {
        match &self.start {
            None => Readiness::NotStartedHere,
            Some(Start { ready: false, .. }) => Readiness::Pending,
            Some(Start { ready: true, .. }) => Readiness::Ready,
        }
    }

    /// Forgets the agent's process, and all that was said about it, unless it is `running`.
    pub(super) fn process_left_unless(&mut self, running: Option<&AgentProcess>) {
        let Some(AgentProcess { kind, .. }) = self.process.take_if(|known| running != Some(known))
        else {
            return;
        };
        self.authority
            .take_if(|authority| authority.by.agent == kind);
        self.session.take_if(|session| session.agent == kind);
        self.captions.forget_agent(&kind);
        (self.screen, self.dialog_shown) = (AgentStatus::Unknown, false);
        if self.authority.is_none() {
            self.sequences = Sequences::default();
            self.depart(Departure::Exited);
        }
        self.exited = Some(kind);
    }

    fn depart(&mut self, departure: Departure) {
        self.set_name(None);
        self.departure = Some(departure);
    }

    pub(super) fn observe(&mut self, process: AgentProcess, status: Option<AgentStatus>) {
        if self.process.is_none() {
            self.authority
                .take_if(|authority| authority.by.agent != process.kind);
            self.session
                .take_if(|session| session.agent != process.kind);
        }
        (self.process, self.exited) = (Some(process), None);
        self.dialog_shown = status == Some(AgentStatus::Blocked);
        match status {
            Some(AgentStatus::Done) => self.screen = AgentStatus::Idle,
            Some(status) => self.screen = status,
            None => {}
        }
    }

    /// Whether to take a report. Once a source has numbered its reports, it must go on doing so.
    fn admits(&mut self, source: &str, seq: Option<u64>) -> Outcome<bool> {
        Ok((seq.is_some() || !self.sequences.knows(source))
            && self.sequences.accept(source, seq)?)
    }

    /// Takes a hook's report of a state, a session or both. `start` is why the session began.
    pub(super) fn report(
        &mut self,
        by: Reporter,
        seq: Option<u64>,
        state: Option<AgentStatus>,
        session: Option<AgentSessionInfo>,
        start: Option<&str>,
    ) -> Outcome<()> {
        // A hook that outlives its agent must not make the shell look like one.
        let late = start.is_none() && self.exited.as_ref() == Some(&by.agent);
        if late || !self.admits(&by.source, seq)? {
            return Ok(());
        }
        if let Some(session) = session {
            // A second Claude Code, run by the first as a tool, also announces a startup.
            let began_anew = start.is_some_and(|start| start != "startup" || by.agent != "claude");
            let settled = self.session.as_ref().is_some_and(|known| {
                known.agent == session.agent && known.kind == AgentSessionRefKind::Id
            });
            if began_anew || !settled {
                self.session = Some(session);
            }
        }
        if let Some(state) = state.filter(|_| !by.is_integration() || by.sees_everything()) {
            self.authority = Some(Authority { by, state });
        }
        Ok(())
    }

    pub(super) fn clear_authority(
        &mut self,
        source: Option<&str>,
        seq: Option<u64>,
    ) -> Outcome<()> {
        let Some(holder) = self
            .authority
            .as_ref()
            .map(|authority| authority.by.source.clone())
        else {
            return Ok(());
        };
        if source.is_none_or(|source| source == holder) && self.admits(&holder, seq)? {
            (self.authority, self.session) = (None, None);
        }
        Ok(())
    }

    pub(super) fn release(&mut self, by: &Reporter, seq: Option<u64>) -> Outcome<()> {
        let theirs = self
            .authority
            .as_ref()
            .is_none_or(|authority| authority.by == *by);
        if theirs && self.kind() == Some(&by.agent) && self.admits(&by.source, seq)? {
            self.authority = None;
            self.session.take_if(|session| session.source == by.source);
            if !self.runs(&by.agent) {
                self.depart(Departure::Released);
            }
        }
        Ok(())
    }

    pub(super) fn set_name(&mut self, name: Option<String>) {
        self.start.take_if(|_| name.is_none());
        self.name = name;
    }

    pub(super) fn begin_start(&mut self, name: String, kind: String, limit: Duration) {
        let now = Instant::now();
        self.name = Some(name);
        self.start = Some(Start {
            kind,
            settled: now + SETTLE_TIME,
            deadline: Some(now + limit),
            ready: false,
        });
    }

    /// Moves a start along, and says when it next needs to be looked at.
    pub(super) fn follow_start(&mut self) -> Option<Instant> {
        let (now, state, kind) = (
            Instant::now(),
            self.witnessed(),
            self.kind().map(str::to_owned),
        );
        let start = self.start.as_mut().filter(|start| !start.ready)?;
        let wrong = kind.as_ref().is_some_and(|kind| *kind != start.kind);
        match state {
            AgentStatus::Blocked if !wrong => start.deadline = None,
            AgentStatus::Idle if !wrong && (start.deadline.is_none() || now >= start.settled) => {
                start.ready = true;
            }
            _ if wrong || start.deadline.is_some_and(|deadline| now >= deadline) => {
                self.set_name(None)
            }
            _ if now < start.settled => return Some(start.settled),
            _ => return start.deadline,
        }
        None
    }
}
