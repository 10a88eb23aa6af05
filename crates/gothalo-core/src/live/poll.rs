//! Learns of statuses by asking for them, where that beats subscribing.
//!
//! Herdr serves a subscription to statuses by asking itself about each pane in turn, 100 ms after its
//! last round, and each question costs it more the more panes it has. With 30 agents that delays every
//! other call, and with 300 a round takes a second. One list of all agents is sooner and far cheaper
//! for it, but wakes the bridge, so a small herd at rest is left to the subscription.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::{Stream, StreamExt, stream};
use herdr_client::Client;
use herdr_proto::{AgentInfo, AgentStatus, PaneId, call};
use serde_json::json;
use tokio::time::{Instant, sleep_until};

use super::Agent;
use super::feed::Notice;

/// Between one list and asking for the next.
const PAUSE: Duration = Duration::from_millis(80);
/// How long after an agent has last worked the herd counts as at rest.
const LIVELY: Duration = Duration::from_secs(5);
/// With more agents, a subscription keeps Herdr busy for a good part of its time even at rest.
const SMALL_HERD: usize = 64;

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

struct Poller {
    client: Client,
    last_reply: Vec<u8>,
    answered: Instant,
    known: HashMap<PaneId, (AgentStatus, u64)>,
}

/// A status event for each change from now on. It never ends.
pub(super) async fn statuses(client: Client) -> impl Stream<Item = Notice> + Send + use<> {
    let mut poller = Poller {
        client,
        last_reply: Vec::new(),
        answered: Instant::now(),
        known: HashMap::new(),
    };
    poller.changes().await;
    let round = |mut poller: Poller| async {
        // The time that the session takes over one list's changes is part of the pause.
        sleep_until(poller.answered + PAUSE).await;
        Some((stream::iter(poller.changes().await), poller))
    };
    stream::unfold(poller, round).flatten()
}

impl Poller {
    /// A call that fails shows nothing. The next snapshot tells whether the session is at fault.
    async fn changes(&mut self) -> Vec<Notice> {
        let asked = call::AgentList::default();
        let reply = self
            .client
            .call_for_change(asked, &mut self.last_reply)
            .await;
        self.answered = Instant::now();
        let Ok(Some(list)) = reply else {
            return Vec::new();
        };
        let (mut unlisted, mut notices) = (std::mem::take(&mut self.known), Vec::new());
        for agent in list.agents {
            let pane = agent.pane_id.clone();
            let state = (agent.agent_status.clone(), agent.state_change_seq);
            if unlisted.remove(&pane).as_ref() != Some(&state) {
                notices.push(notice(&pane, Some(agent)));
            }
            self.known.insert(pane, state);
        }
        notices.extend(unlisted.keys().map(|pane| notice(pane, None)));
        notices
    }
}

fn notice(pane: &PaneId, listed: Option<AgentInfo>) -> Notice {
    let status = listed.as_ref().map(|agent| &agent.agent_status);
    Notice {
        kind: "pane.agent_status_changed".to_owned(),
        data: json!({ "pane_id": pane, "agent_status": status }),
        listed: listed.map(Box::new),
    }
}
