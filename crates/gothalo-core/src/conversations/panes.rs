//! Keeps, for each pane with an agent, the locator of that agent's conversation.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use herdr_proto::AgentStatus;
use tokio::sync::broadcast::{self, error::TryRecvError};
use tokio::sync::{Mutex, watch};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::live::no_such_agent;
use crate::transcript::{Locator, SessionRef};
use crate::{Agent, AgentChange, Bridge, Environment, PaneRef, Result, StateSeq};

/// A change that nobody is waiting for is followed up this long after, by when clients have been told of it.
const SURVEY_GAP: Duration = Duration::from_millis(50);

/// Herdr raises no event when an agent reports a new session, so it is asked this often while a chat
/// is open or a message is awaited: once for each such pane, however many phones there are.
const ASK_EVERY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Panes {
    /// Each with what ends its task.
    followed: HashMap<PaneRef, (Arc<Followed>, DropGuard)>,
    /// Says whether more than statuses has changed since the last survey, which visits every agent.
    surveyed: Option<watch::Receiver<()>>,
}

/// A pane that has an agent, or had one whose conversation someone still watches.
pub(super) struct Followed {
    pub(super) pane: PaneRef,
    pub(super) sighting: watch::Sender<Option<Sighting>>,
    /// Shared by the panes of one session, so that their background reading takes turns.
    pub(super) turn: Arc<Mutex<()>>,
    /// The sighting's locator, once its environment has been added.
    locator: watch::Sender<Option<Locator>>,
    /// The agent's environment, and the sighting for which it was read.
    environment: Mutex<Option<(Sighting, Option<Arc<Environment>>)>>,
}

/// What the live model says of an agent.
#[derive(Clone, PartialEq)]
pub(super) struct Sighting {
    /// The agent's seq when it was first seen, which tells it from an earlier one in the pane.
    arrival: StateSeq,
    terminal: String,
    /// A change of status is a likely time for a conversation's file to appear.
    status: AgentStatus,
    locator: Locator,
}

impl Sighting {
    fn is_same_run(&self, other: &Self) -> bool {
        (self.arrival, &self.locator.kind, &self.locator.session)
            == (other.arrival, &other.locator.kind, &other.locator.session)
    }
}

impl Followed {
    pub(super) fn locators(&self) -> watch::Receiver<Option<Locator>> {
        self.locator.subscribe()
    }

    pub(super) fn is_at_rest(&self) -> bool {
        use AgentStatus::{Blocked, Done, Idle};
        let sighting = self.sighting.borrow();
        sighting
            .as_ref()
            .is_some_and(|it| matches!(it.status, Idle | Done | Blocked))
    }

    fn restate(&self, status: &AgentStatus) {
        self.sighting.send_if_modified(|sighting| {
            let known = sighting.as_mut().map(|it| &mut it.status);
            known.is_some_and(|known| std::mem::replace(known, status.clone()) != *status)
        });
    }

    fn sight(&self, agent: &Agent, shares_directory: bool) {
        let mut locator = Locator::new(agent.kind(), agent.directory().unwrap_or(Path::new("")));
        let session = agent.info().agent_session.as_ref();
        locator.session = session.map(|session| SessionRef {
            agent: session.agent.clone(),
            value: session.value.clone(),
        });
        self.sighting.send_if_modified(|sighting| {
            let before = sighting
                .as_ref()
                .filter(|before| before.locator.kind == locator.kind);
            // A neighbour that has left may still have the newest conversation in the directory.
            let shared = before.is_some_and(|before| before.locator.shares_directory);
            locator.shares_directory = shares_directory || shared;
            let arrival = before.map_or(agent.seq(), |before| before.arrival);
            let now = Some(Sighting {
                arrival,
                terminal: agent.info().terminal_id.to_string(),
                status: agent.status().clone(),
                locator,
            });
            std::mem::replace(sighting, now) != *sighting
        });
    }
}

impl Bridge {
    pub(crate) fn start_conversations(&self) {
        let (mut changed, mut changes) = (self.0.model.watch(), self.0.model.changes());
        self.background(|bridge| async move {
            while changed.changed().await.is_ok() {
                tokio::time::sleep(SURVEY_GAP).await;
                bridge.follow_up(&mut changes);
            }
        });
        self.background(Self::ask_for_sessions);
    }

    fn follow_up(&self, changes: &mut broadcast::Receiver<AgentChange>) {
        let mut panes = self.0.conversations.panes.lock();
        let mut restated = Vec::new();
        loop {
            match changes.try_recv() {
                Ok(change) => restated.extend(change.after),
                Err(TryRecvError::Lagged(_)) => panes.surveyed = None,
                Err(_) => break,
            }
        }
        self.survey(&mut panes);
        for agent in restated {
            if let Some((followed, _)) = panes.followed.get(agent.pane()) {
                followed.restate(agent.status());
            }
        }
    }

    async fn ask_for_sessions(self) {
        loop {
            tokio::time::sleep(ASK_EVERY).await;
            let mut watched: HashMap<String, Vec<_>> = HashMap::new();
            for (pane, (followed, _)) in &self.0.conversations.panes.lock().followed {
                if followed.locator.receiver_count() > 0 && followed.sighting.borrow().is_some() {
                    let panes = watched.entry(pane.session().to_owned()).or_default();
                    panes.push(pane.pane_id());
                }
            }
            for (session, panes) in watched {
                // A session that is down is reported by the live model.
                self.background(
                    |bridge| async move { drop(bridge.recheck(&session, panes).await) },
                );
            }
        }
    }

    /// A pane that has an agent, as the model has it now.
    pub(super) fn followed(&self, pane: &PaneRef) -> Option<Arc<Followed>> {
        let mut panes = self.0.conversations.panes.lock();
        self.survey(&mut panes);
        let (followed, _) = panes.followed.get(pane)?;
        followed
            .sighting
            .borrow()
            .is_some()
            .then(|| Arc::clone(followed))
    }

    /// What finds an agent's conversation.
    pub(crate) async fn locator(&self, agent: &Agent) -> Option<Locator> {
        self.locate(&*self.followed(agent.pane())?).await.ok()
    }

    /// Brings a pane's locator up to date, for its streams too. Herdr is asked once a session.
    pub(super) async fn locate(&self, followed: &Followed) -> Result<Locator> {
        let mut known = followed.environment.lock().await;
        loop {
            let sighting = followed.sighting.borrow().clone();
            let environment = match (&sighting, &*known) {
                (Some(now), Some((then, environment))) if now.is_same_run(then) => {
                    environment.clone()
                }
                (Some(now), _) if now.locator.has_reader() => {
                    *known = Some((
                        now.clone(),
                        self.agent_environment(&followed.pane, &now.locator.kind)
                            .await?,
                    ));
                    // The agent may have changed meanwhile.
                    continue;
                }
                _ => None,
            };
            let mut locator = None;
            if let Some(Sighting {
                terminal,
                locator: seen,
                ..
            }) = sighting
            {
                let locator = locator.insert(seen);
                locator.environment = environment;
                if locator.session.is_none() && locator.has_reader() {
                    let crowded = self.has_been_crowded(terminal, locator.shares_directory);
                    locator.shares_directory = crowded.await?;
                }
            }
            followed
                .locator
                .send_if_modified(|sent| std::mem::replace(sent, locator.clone()) != locator);
            return locator.ok_or_else(no_such_agent);
        }
    }

    fn survey(&self, panes: &mut Panes) {
        if panes
            .surveyed
            .as_ref()
            .is_some_and(|model| model.has_changed().is_ok_and(|changed| !changed))
        {
            return;
        }
        panes.surveyed = Some(self.0.model.watch_arrangement());
        let agents = self.agents();
        let mut crowds = HashMap::<_, usize>::new();
        for agent in &agents {
            *crowds.entry((agent.kind(), agent.directory())).or_default() += 1;
        }
        let mut before = std::mem::take(&mut panes.followed);
        for agent in &agents {
            let (followed, task) = before.remove(agent.pane()).unwrap_or_else(|| {
                let mut others = panes
                    .followed
                    .values()
                    .chain(before.values())
                    .map(|(other, _)| other);
                let turn = others.find(|other| other.pane.session() == agent.pane().session());
                self.follow_pane(
                    agent.pane(),
                    turn.map(|other| Arc::clone(&other.turn))
                        .unwrap_or_default(),
                )
            });
            followed.sight(agent, crowds[&(agent.kind(), agent.directory())] > 1);
            panes
                .followed
                .insert(agent.pane().clone(), (followed, task));
        }
        for (pane, (followed, task)) in before {
            // An agent whose session does not answer is only out of sight.
            if let Some(sighting) = &*followed.sighting.borrow()
                && self.0.model.sessions().contains_key(pane.session())
            {
                self.forget_crowd(sighting.terminal.clone());
            }
            followed
                .sighting
                .send_if_modified(|sighting| sighting.take().is_some());
            // An open chat waits for the agent to be restarted.
            if followed.locator.receiver_count() > 0 {
                panes.followed.insert(pane, (followed, task));
            }
        }
    }

    fn follow_pane(&self, pane: &PaneRef, turn: Arc<Mutex<()>>) -> (Arc<Followed>, DropGuard) {
        let followed = Arc::new(Followed {
            pane: pane.clone(),
            sighting: watch::Sender::default(),
            turn,
            locator: watch::Sender::default(),
            environment: Mutex::default(),
        });
        let (ended, own) = (CancellationToken::new(), Arc::clone(&followed));
        let guard = ended.clone().drop_guard();
        self.background(|bridge| async move {
            ended
                .run_until_cancelled(bridge.follow_activity(&own))
                .await;
        });
        (followed, guard)
    }
}
