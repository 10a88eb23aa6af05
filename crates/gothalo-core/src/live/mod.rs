//! The one live model of every session, from which all reads are served.

mod agent;
mod announce;
mod branches;
mod feed;
mod model;
mod news;
mod poll;
mod seq;
mod session;
mod sessions;
mod sight;
mod snapshot;
mod tracker;
mod trail;
mod view;

use std::sync::Arc;
use std::time::Duration;

use herdr_proto::{PaneId, PaneInfo};
use tokio::sync::{broadcast, oneshot};
use tokio::time::{Instant, timeout};

pub use agent::{Agent, AgentChange};
pub(crate) use agent::{Facts, SubagentCount};
pub(crate) use model::Model;
pub use seq::StateSeq;
pub(crate) use seq::{Sequence, Ticket};
use session::Command;
use sessions::CALL_LIMIT;
pub use sessions::Discovery;
pub(crate) use sessions::Sessions;
pub(crate) use sight::Seen;
pub use snapshot::Snapshot;

use crate::screen::{Prompt, reader};
use crate::{Bridge, ErrorKind, PaneRef, Result};

/// A pane as it was just read.
#[derive(Debug, Clone)]
pub(crate) struct Look {
    pub(crate) pane: Arc<PaneInfo>,
    /// Its agent, with a seq that accounts for `seen`.
    pub(crate) agent: Option<Agent>,
    pub(crate) seen: Arc<Seen>,
    /// Whether an agent left this pane a moment ago.
    pub(crate) agent_has_left: bool,
}

impl Look {
    /// The prompt that is on screen and that the agent's seq names.
    pub(crate) fn prompt(&self) -> Option<&Prompt> {
        self.agent.as_ref()?.prompt().and(self.seen.prompt())
    }

    /// Whether the agent shows a composer that a dialog may yet replace.
    pub(crate) fn is_starting(&self) -> bool {
        let reader = self.agent.as_ref().and_then(|agent| reader(agent.kind()));
        reader.is_some_and(|reader| reader.is_starting(&self.seen.screen))
    }
}

impl Bridge {
    /// The state of every session that answers. It fails only when none does.
    pub async fn snapshot(&self) -> Result<Arc<Snapshot>> {
        let model = &self.0.model;
        if let Ok(snapshot) = model.snapshot() {
            return Ok(snapshot);
        }
        // The first connection may be under way, or the backend may be back before the next retry.
        let mut changed = model.watch();
        let any_session =
            async { while model.snapshot().is_err() && changed.changed().await.is_ok() {} };
        tokio::select! {
            () = any_session => {}
            _ = self.refresh(crate::DEFAULT_SESSION) => {}
        }
        model.snapshot()
    }

    /// The agents of every session that answers.
    pub fn agents(&self) -> Vec<Agent> {
        self.0.model.agents()
    }

    /// Every change from now on. A receiver that lags should start again from [`Bridge::agents`].
    pub fn agent_changes(&self) -> broadcast::Receiver<AgentChange> {
        self.0.model.changes()
    }

    /// The agent in a pane. The model answers, and Herdr is asked only if the model has none.
    pub async fn agent(&self, pane: &PaneRef) -> Result<Agent> {
        if self.0.model.agent(pane).is_none() {
            self.refresh(pane.session()).await?;
        }
        self.0.model.agent(pane).ok_or_else(no_such_agent)
    }

    /// Any pane's record, with bare ids. The model answers, and Herdr is asked only if the model has none.
    pub(crate) async fn pane(&self, pane: &PaneRef) -> Result<PaneInfo> {
        let id = pane.pane_id();
        let known = || {
            self.0
                .model
                .session(pane.session())?
                .panes
                .iter()
                .find(|p| p.pane_id == id)
                .cloned()
        };
        if known().is_none() {
            self.refresh(pane.session()).await?;
        }
        known().ok_or_else(|| ErrorKind::NotFound.because(format_args!("pane {pane} not found")))
    }

    /// Brings the model up to date with one session.
    pub(crate) async fn refresh(&self, session: &str) -> Result<()> {
        self.ask(session, Command::Refresh).await
    }

    /// The same for a few of its agents, which costs a large herd's host far less.
    pub(crate) async fn recheck(&self, session: &str, panes: Vec<PaneId>) -> Result<()> {
        self.ask(session, |reply| Command::Recheck(panes, reply))
            .await
    }

    /// Like [`Bridge::refresh`], after a write that has succeeded whether or not this does.
    pub(crate) async fn show_write(&self, session: &str) {
        // A session that fails here is reported as down, which the next read shows instead.
        let _ = self.refresh(session).await;
    }

    /// Reads a pane afresh. Any change that this finds is in the model before it returns.
    pub(crate) async fn look(&self, pane: &PaneRef) -> Result<Look> {
        self.look_since(pane, Instant::now()).await
    }

    /// Like [`Bridge::look`], but content with a reading that is at most `age` old.
    pub(crate) async fn glance(&self, pane: &PaneRef, age: Duration) -> Result<Look> {
        self.look_since(pane, Instant::now() - age).await
    }

    async fn look_since(&self, pane: &PaneRef, since: Instant) -> Result<Look> {
        let look = self
            .ask(pane.session(), |reply| Command::Look {
                pane: pane.pane_id(),
                since,
                reply,
            })
            .await?;
        // Herdr also takes aliases, under which one pane would have several queues.
        if look.pane.pane_id != pane.pane_id() {
            return Err(ErrorKind::NotFound.because(format_args!("pane {pane} not found")));
        }
        Ok(look)
    }

    /// Edits what the snapshot adds to an agent. Clients get a delta if that changes anything.
    pub(crate) fn edit_facts(&self, pane: &PaneRef, edit: impl FnOnce(&mut Facts)) {
        if self.0.model.edit_facts(pane, edit) {
            self.0.events.nudge();
        }
    }

    async fn ask<T>(
        &self,
        session: &str,
        command: impl FnOnce(oneshot::Sender<Result<T>>) -> Command,
    ) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        let unanswered = || {
            ErrorKind::Backend.because(format_args!("herdr session {session:?} does not answer"))
        };
        self.0
            .sessions
            .commands(session)?
            .try_send(command(reply))
            .map_err(|_| unanswered())?;
        let limit = CALL_LIMIT + Duration::from_secs(1);
        timeout(limit, answer)
            .await
            .ok()
            .and_then(Result::ok)
            .ok_or_else(unanswered)?
    }
}

pub(crate) fn no_such_agent() -> crate::Error {
    ErrorKind::NotFound.because("no such agent")
}
