//! All sessions, merged. Each session's task writes its own part; everyone reads.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use herdr_proto::{AgentInfo, AgentStatus, PaneInfo, SessionSnapshot};
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{broadcast, watch};

use super::view::View;
use super::{Agent, AgentChange, Facts, Snapshot};
use crate::{ErrorKind, PaneRef, Result};

/// Changes that a watcher of agents may fall behind by before it must list them afresh. A reconnect
/// makes one for every agent at once.
const CHANGE_BACKLOG: usize = 2048;

pub(crate) struct Model {
    parts: Mutex<Parts>,
    changed: watch::Sender<()>,
    rearranged: watch::Sender<()>,
    changes: broadcast::Sender<AgentChange>,
}

#[derive(Default)]
struct Parts {
    sessions: BTreeMap<String, Link>,
    facts: HashMap<PaneRef, Facts>,
    /// Made by the first reader after a change, and shared by the rest.
    rendered: Option<Arc<Snapshot>>,
    /// The length of the last one that was made.
    bytes: usize,
}

/// How the bridge stands with one session.
pub(super) enum Link {
    Connecting,
    Down(String),
    Up(View),
}

impl Default for Model {
    fn default() -> Self {
        Self {
            parts: Mutex::default(),
            changed: watch::Sender::new(()),
            rearranged: watch::Sender::new(()),
            changes: broadcast::Sender::new(CHANGE_BACKLOG),
        }
    }
}

impl Model {
    /// The merged snapshot, unless no session answers.
    pub(crate) fn snapshot(&self) -> Result<Arc<Snapshot>> {
        let mut parts = self.parts.lock();
        if let Some(rendered) = &parts.rendered {
            return Ok(Arc::clone(rendered));
        }
        if parts.views().next().is_none() {
            let reason = parts.sessions.values().find_map(|link| match link {
                Link::Down(reason) => Some(reason.as_str()),
                _ => None,
            });
            return Err(ErrorKind::Backend.because(reason.unwrap_or("herdr has not answered yet")));
        }
        let Parts {
            sessions,
            facts,
            bytes,
            ..
        } = &mut *parts;
        let rendered = Arc::new(Snapshot::render(sessions, facts, *bytes));
        *bytes = rendered.json().len();
        Ok(Arc::clone(parts.rendered.insert(rendered)))
    }

    /// The agents of the sessions that answer.
    pub(crate) fn agents(&self) -> Vec<Agent> {
        self.parts
            .lock()
            .views()
            .flat_map(|(_, view)| view.agents.values().cloned())
            .collect()
    }

    /// Whether one of those works, or has a subagent that does.
    pub(crate) fn is_at_work(&self) -> bool {
        let parts = self.parts.lock();
        let mut agents = parts.views().flat_map(|(_, view)| view.agents.values());
        agents.any(|agent| {
            *agent.status() == AgentStatus::Working
                || parts
                    .facts
                    .get(agent.pane())
                    .is_some_and(|it| it.busy_subagents > 0)
        })
    }

    pub(crate) fn agent(&self, pane: &PaneRef) -> Option<Agent> {
        self.parts.lock().agent(pane).cloned()
    }

    /// Herdr's own snapshot of each session that answers, by name, with bare ids.
    pub(crate) fn sessions(&self) -> BTreeMap<String, Arc<SessionSnapshot>> {
        self.parts
            .lock()
            .views()
            .map(|(name, view)| (name.clone(), Arc::clone(&view.snapshot)))
            .collect()
    }

    /// The same for one session.
    pub(crate) fn session(&self, name: &str) -> Option<Arc<SessionSnapshot>> {
        let parts = self.parts.lock();
        Some(Arc::clone(&parts.sessions.get(name)?.view()?.snapshot))
    }

    pub(crate) fn facts(&self, pane: &PaneRef) -> Facts {
        self.parts
            .lock()
            .facts
            .get(pane)
            .cloned()
            .unwrap_or_default()
    }

    /// Edits a live agent's facts, and says whether that changed them.
    pub(super) fn edit_facts(&self, pane: &PaneRef, edit: impl FnOnce(&mut Facts)) -> bool {
        let mut parts = self.parts.lock();
        if parts.agent(pane).is_none() {
            return false;
        }
        let facts = parts.facts.entry(pane.clone()).or_default();
        let before = facts.clone();
        edit(facts);
        let changed = *facts != before;
        if changed {
            parts.rendered = None;
            self.changed.send_replace(());
        }
        changed
    }

    /// Wakes after any change of the model.
    pub(crate) fn watch(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    /// Wakes when more has changed than statuses, prompts and facts. It is marked before [`Self::watch`] wakes.
    pub(crate) fn watch_arrangement(&self) -> watch::Receiver<()> {
        self.rearranged.subscribe()
    }

    pub(crate) fn changes(&self) -> broadcast::Receiver<AgentChange> {
        self.changes.subscribe()
    }

    /// Says that a session is connecting or down, or with `None` forgets it.
    pub(super) fn set(&self, session: &str, link: Option<Link>, changes: &[AgentChange]) {
        let mut parts = self.parts.lock();
        match link {
            Some(link) => parts.sessions.insert(session.to_owned(), link),
            None => parts.sessions.remove(session),
        };
        self.rearranged.send_replace(());
        self.tell(parts, changes);
    }

    /// Takes in a session's whole state. If that is as it was, nobody is woken.
    pub(super) fn replace(
        &self,
        session: &str,
        snapshot: Arc<SessionSnapshot>,
        agents: BTreeMap<PaneRef, Agent>,
        changes: &[AgentChange],
    ) {
        let mut parts = self.parts.lock();
        let is_new = match parts.view_mut(session) {
            Some(view) => view.replace(snapshot, agents),
            None => {
                let link = Link::Up(View::new(snapshot, agents));
                parts.sessions.insert(session.to_owned(), link);
                true
            }
        };
        if is_new || !changes.is_empty() {
            self.rearranged.send_replace(());
            self.tell(parts, changes);
        }
    }

    /// Takes in new seqs of known agents, and the records that [`View::restate`] takes.
    pub(super) fn amend(
        &self,
        session: &str,
        restated: Vec<(AgentInfo, PaneInfo)>,
        changes: &[AgentChange],
    ) {
        let mut parts = self.parts.lock();
        if let Some(view) = parts.view_mut(session) {
            for (agent, pane) in restated {
                view.restate(agent, &pane);
            }
            let agents = changes.iter().flat_map(|change| change.after.clone());
            view.agents
                .extend(agents.map(|agent| (agent.pane().clone(), agent)));
        }
        self.tell(parts, changes);
    }

    fn tell(&self, mut parts: MutexGuard<'_, Parts>, changes: &[AgentChange]) {
        for gone in changes
            .iter()
            .filter(|change| change.after.is_none())
            .flat_map(|change| &change.before)
        {
            parts.facts.remove(gone.pane());
        }
        parts.rendered = None;
        drop(parts);
        self.changed.send_replace(());
        for change in changes {
            // Sending fails only when nobody listens.
            let _ = self.changes.send(change.clone());
        }
    }
}

impl Parts {
    fn views(&self) -> impl Iterator<Item = (&String, &View)> {
        self.sessions
            .iter()
            .filter_map(|(name, link)| Some((name, link.view()?)))
    }

    fn view_mut(&mut self, session: &str) -> Option<&mut View> {
        self.sessions.get_mut(session)?.view_mut()
    }

    fn agent(&self, pane: &PaneRef) -> Option<&Agent> {
        self.sessions.get(pane.session())?.view()?.agents.get(pane)
    }
}

impl Link {
    fn view(&self) -> Option<&View> {
        match self {
            Self::Up(view) => Some(view),
            _ => None,
        }
    }

    pub(super) fn view_mut(&mut self) -> Option<&mut View> {
        match self {
            Self::Up(view) => Some(view),
            _ => None,
        }
    }
}
