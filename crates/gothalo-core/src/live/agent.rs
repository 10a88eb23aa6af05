//! An agent as the bridge knows it.

use std::path::Path;
use std::sync::Arc;

use herdr_proto::{AgentInfo, AgentStatus};
use parking_lot::{Mutex, MutexGuard};
use serde::Serialize;

use super::trail::Trail;
use super::{StateSeq, Ticket};
use crate::screen::Prompt;
use crate::{PaneRef, ids};

/// One agent at one moment. Cloning it is cheap.
#[derive(Debug, Clone)]
pub struct Agent {
    pub(super) pane: PaneRef,
    pub(super) info: Arc<AgentInfo>,
    pub(super) prompt: Option<Arc<Prompt>>,
    pub(crate) ticket: Arc<Ticket>,
    pub(super) trail: Arc<Mutex<Trail>>,
}

impl Agent {
    /// Its pane.
    pub fn pane(&self) -> &PaneRef {
        &self.pane
    }

    /// Herdr's record of it. The ids in there have no session prefix, and the seq is Herdr's.
    pub fn info(&self) -> &AgentInfo {
        &self.info
    }

    /// Whether it waits for a person, by its status or by its screen.
    pub(crate) fn waits(&self) -> bool {
        self.is_blocked() || self.needs_input()
    }

    /// Which program it is, such as `claude`.
    pub fn kind(&self) -> &str {
        self.info.agent.as_deref().unwrap_or_default()
    }

    /// Its status according to Herdr.
    pub fn status(&self) -> &AgentStatus {
        &self.info.agent_status
    }

    /// The number that an approval must carry.
    pub fn seq(&self) -> StateSeq {
        self.ticket.seq
    }

    /// The dialog that it waits at, if that was understood.
    pub fn prompt(&self) -> Option<&Prompt> {
        self.prompt.as_deref()
    }

    pub(crate) fn trail(&self) -> MutexGuard<'_, Trail> {
        self.trail.lock()
    }

    /// Whether Herdr calls it blocked.
    pub fn is_blocked(&self) -> bool {
        self.info.agent_status == AgentStatus::Blocked
    }

    /// Whether its screen shows a live dialog although Herdr does not call it blocked.
    pub fn needs_input(&self) -> bool {
        self.prompt.is_some() && !self.is_blocked()
    }

    /// Its terminal's title, without the spinner; empty if there is none.
    pub fn title(&self) -> &str {
        self.info
            .terminal_title_stripped
            .as_deref()
            .unwrap_or_default()
            .trim()
    }

    /// Its workspace's id as clients see it.
    pub fn workspace(&self) -> String {
        ids::qualify(self.pane.session(), self.info.workspace_id.as_str())
    }

    /// The directory that it was started in, which a tool that it runs elsewhere does not change.
    pub(crate) fn start_directory(&self) -> Option<&Path> {
        let cwd = self.info.cwd.as_deref().map(Path::new);
        cwd.filter(|dir| dir.is_absolute()).or(self.directory())
    }

    /// The directory that it works in.
    pub fn directory(&self) -> Option<&Path> {
        let known = [&self.info.foreground_cwd, &self.info.cwd]
            .into_iter()
            .flatten();
        known.map(Path::new).find(|dir| dir.is_absolute())
    }
}

/// An agent appeared, left, or got a new seq.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct AgentChange {
    /// How it was; `None` if it has just appeared.
    pub before: Option<Agent>,
    /// How it is; `None` if it has left.
    pub after: Option<Agent>,
    /// Whether this is the first look at its session since the bridge started or reconnected, so
    /// that the change happened at some unknown earlier time, or not at all.
    pub first_look: bool,
}

/// What the bridge finds out about an agent from outside Herdr.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Facts {
    pub(crate) branch: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) last_activity_ts: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) subagents: Option<SubagentCount>,
    /// The running subagents that have shown life lately. One that was killed never reports its end.
    #[serde(skip)]
    pub(crate) busy_subagents: usize,
}

/// How many agents a conversation has delegated to, and how many of them still work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub(crate) struct SubagentCount {
    pub(crate) total: usize,
    pub(crate) running: usize,
}
