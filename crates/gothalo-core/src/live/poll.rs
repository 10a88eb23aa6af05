//! Learns of statuses by asking for them, where that beats subscribing.
//!
//! Herdr serves a subscription to statuses by asking itself about each pane in turn, 100 ms after its
//! last round, and each question costs it more the more panes it has. With 30 agents that delays every
//! other call, and with 300 a round takes a second. One list of all agents is sooner and far cheaper
//! for it, but wakes the bridge, so a small herd at rest is left to the subscription.
//!
//! For that list Herdr looks up each agent's directories, which with 300 holds up its terminals for
//! 20 ms. Its list of tabs needs no such thing, and a tab has the status of its only agent.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures_util::{Stream, StreamExt, stream};
use herdr_client::{Client, Error};
use herdr_proto::{
    AgentInfo, AgentStatus, PaneId, PaneListParams, SessionSnapshot, TabId, WorkspaceId, call,
};
use serde_json::json;
use tokio::time::{Instant, sleep_until};

use super::Agent;
use super::feed::Notice;
use super::model::Model;

/// Between one list and asking for the next.
const PAUSE: Duration = Duration::from_millis(80);
/// How long after an agent has last worked the herd counts as at rest.
const LIVELY: Duration = Duration::from_secs(5);
/// With more agents, a subscription keeps Herdr busy for a good part of its time even at rest.
pub(super) const SMALL_HERD: usize = 64;
/// Workspaces in which agents share a tab. Each needs a list of its own, and more than these would cost
/// as much as the list of all agents.
const CROWDED_WORKSPACES: usize = 4;

/// Decides whether to poll.
pub(super) struct Choice {
    is_herdr: bool,
    worked: Option<Instant>,
}

impl Choice {
    /// The built-in host tells of a change at once, and is never polled.
    pub(super) async fn new(client: &Client, may_be_herdr: bool) -> Self {
        let is_built_in = async {
            let capabilities = client
                .call(call::Ping::default())
                .await
                .ok()?
                .capabilities?;
            capabilities.terminal_socket().map(drop)
        };
        Self {
            is_herdr: may_be_herdr && is_built_in.await.is_none(),
            worked: None,
        }
    }

    pub(super) fn polls<'a>(
        &mut self,
        mut agents: impl ExactSizeIterator<Item = &'a Agent>,
    ) -> bool {
        if !self.is_herdr || agents.len() > SMALL_HERD {
            return self.is_herdr;
        }
        if agents.any(|agent| *agent.status() == AgentStatus::Working) {
            self.worked = Some(Instant::now());
        }
        self.worked.is_some_and(|at| at.elapsed() < LIVELY)
    }
}

/// Compares what Herdr lists with what the model has.
pub(super) struct Poller {
    client: Client,
    model: Arc<Model>,
    session: String,
    last_reply: Vec<u8>,
    /// What the last list of tabs said.
    tabs: HashMap<TabId, AgentStatus>,
}

impl Poller {
    pub(super) fn new(client: &Client, model: &Arc<Model>, session: &str) -> Self {
        Self {
            client: client.clone(),
            model: Arc::clone(model),
            session: session.to_owned(),
            last_reply: Vec::new(),
            tabs: HashMap::new(),
        }
    }

    /// A status event for each agent that differs from the model's. It never ends.
    pub(super) fn statuses(self) -> impl Stream<Item = Notice> + Send {
        let round = |(mut poller, due): (Self, Instant)| async move {
            sleep_until(due).await;
            // A call that fails shows nothing. The next snapshot tells whether the session is at fault.
            let changes = poller.changes().await.unwrap_or_default();
            // The time that the session takes over these changes is part of the pause.
            Some((stream::iter(changes), (poller, Instant::now() + PAUSE)))
        };
        stream::unfold((self, Instant::now()), round).flatten()
    }

    /// It is never kept across a wait, or the model would have to copy it in order to amend it.
    fn known(&self) -> Arc<SessionSnapshot> {
        self.model.session(&self.session).unwrap_or_default()
    }

    async fn changes(&mut self) -> Result<Vec<Notice>, Error> {
        let Some(crowded) = few_crowded_workspaces(&self.known()) else {
            return self.by_agents().await;
        };
        let mut notices = self.by_tabs(&crowded).await?;
        for workspace in crowded {
            // One that has just closed must not hide the changes in the others.
            notices.extend(self.by_panes(workspace).await.unwrap_or_default());
        }
        Ok(notices)
    }

    async fn by_agents(&mut self) -> Result<Vec<Notice>, Error> {
        let asked = call::AgentList::default();
        let reply = self.client.call_for_change(asked, &mut self.last_reply);
        let Some(list) = reply.await? else {
            return Ok(Vec::new());
        };
        let state = |it: &AgentInfo| (it.agent_status.clone(), it.state_change_seq);
        let known = self.known();
        let known = known.agents.iter().map(|it| (&it.pane_id, state(it)));
        let (mut unlisted, mut notices) = (known.collect::<HashMap<_, _>>(), Vec::new());
        for agent in list.agents {
            if unlisted.remove(&agent.pane_id) != Some(state(&agent)) {
                let told = notice(&agent.pane_id, Some(&agent.agent_status));
                let listed = Some(Box::new(agent));
                notices.push(Notice { listed, ..told });
            }
        }
        notices.extend(unlisted.keys().map(|pane| notice(pane, None)));
        Ok(notices)
    }

    async fn by_tabs(&mut self, crowded: &HashSet<WorkspaceId>) -> Result<Vec<Notice>, Error> {
        let asked = call::TabList::default();
        let reply = self.client.call_for_change(asked, &mut self.last_reply);
        if let Some(list) = reply.await? {
            let tabs = list.tabs.into_iter();
            self.tabs = tabs.map(|tab| (tab.tab_id, tab.agent_status)).collect();
        }
        let known = self.known();
        let tabs = known.tabs.iter();
        let changed = tabs.filter(|tab| self.tabs.get(&tab.tab_id) != Some(&tab.agent_status));
        let changed = changed.filter(|tab| !crowded.contains(&tab.workspace_id));
        let changed: HashSet<_> = changed.map(|tab| &tab.tab_id).collect();
        let agents = known.agents.iter();
        let agents = agents.filter(|agent| changed.contains(&agent.tab_id));
        let told = |agent: &AgentInfo| notice(&agent.pane_id, self.tabs.get(&agent.tab_id));
        Ok(agents.map(told).collect())
    }

    async fn by_panes(&self, workspace: WorkspaceId) -> Result<Vec<Notice>, Error> {
        let asked = call::PaneList(PaneListParams {
            workspace_id: Some(workspace),
            ..Default::default()
        });
        let listed = self.client.call(asked).await?.panes;
        let listed = listed.iter().map(|it| (&it.pane_id, &it.agent_status));
        let (listed, known) = (listed.collect::<HashMap<_, _>>(), self.known());
        let told = |agent: &AgentInfo| {
            let status = *listed.get(&agent.pane_id)?;
            (*status != agent.agent_status).then(|| notice(&agent.pane_id, Some(status)))
        };
        Ok(known.agents.iter().filter_map(told).collect())
    }
}

/// Those with a tab whose status may hide one agent's behind another's, or `None` if listing the tabs
/// and the panes of these would spare Herdr little.
fn few_crowded_workspaces(known: &SessionSnapshot) -> Option<HashSet<WorkspaceId>> {
    if known.agents.len() <= SMALL_HERD {
        return None;
    }
    let mut tabs = HashSet::new();
    let later = known.agents.iter().filter(|it| !tabs.insert(&it.tab_id));
    let crowded: HashSet<_> = later.map(|it| it.workspace_id.clone()).collect();
    let panes = known
        .panes
        .iter()
        .filter(|it| crowded.contains(&it.workspace_id));
    (crowded.len() <= CROWDED_WORKSPACES && panes.count() <= SMALL_HERD).then_some(crowded)
}

fn notice(pane: &PaneId, status: Option<&AgentStatus>) -> Notice {
    Notice {
        kind: "pane.agent_status_changed".to_owned(),
        data: json!({ "pane_id": pane, "agent_status": status }),
        listed: None,
    }
}
