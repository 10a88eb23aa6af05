//! How much the bridge has in its care, for monitoring.

use std::collections::BTreeMap;

use crate::Bridge;

/// Counts at one moment. It names no pane, device or directory.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Census {
    /// Sessions that answer.
    pub sessions: usize,
    /// Their panes.
    pub panes: usize,
    /// Their agents, by status. The usual statuses are there even when no agent has them.
    pub agents: BTreeMap<String, usize>,
    /// Paired devices.
    pub devices: usize,
}

impl Bridge {
    /// Counts what it knows, without asking the backend.
    pub fn census(&self) -> Census {
        let usual = ["blocked", "done", "idle", "unknown", "working"];
        let mut agents = BTreeMap::from(usual.map(|status| (status.to_owned(), 0)));
        for agent in self.agents() {
            *agents.entry(agent.status().as_str().into()).or_default() += 1;
        }
        let sessions = self.0.model.sessions();
        Census {
            sessions: sessions.len(),
            panes: sessions.values().map(|it| it.panes.len()).sum(),
            agents,
            devices: self.devices().len(),
        }
    }
}
