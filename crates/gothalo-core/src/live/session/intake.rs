//! From an event to the model, and from there to clients.
//!
//! An event is never believed: it may be late, repeated or replayed. One about a status has the bridge
//! ask for that agent, unless it has just listed it, and any other for a snapshot.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use herdr_client::Error;
use herdr_proto::{AgentInfo, AgentStatus, ErrorCode, PaneId, PaneInfo, call};
use tokio::time::Instant;

use super::sweep::read_screens;
use super::{READS_AT_ONCE, RECONCILE, Session};
use crate::events::NOISE_INTERVAL;
use crate::live::announce;
use crate::live::feed::Notice;
use crate::live::news::{self, Urgency, subject};
use crate::live::sight::is_scrolled;
use crate::{Agent, AgentChange};

/// Noisy panes that get an event each. With more, one event says that the snapshot changed.
const NOISY_PANES: usize = 32;
/// A snapshot stops Herdr's desk and terminals for up to half a millisecond an agent. So the timer
/// waits its usual time for each of this many agents, which keeps that to 0.3% of Herdr's time.
const RECONCILED_AGENTS: usize = 32;
/// The same for a snapshot that shows a new title.
const RETITLED_AGENTS: usize = 100;
/// Neither waits longer than this.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// What a status event says beyond its pane.
pub(super) enum Hint {
    None,
    /// The agent is said to work, so its screen is unlikely to be wanted.
    Working,
    Listed(Box<AgentInfo>),
}

impl Session {
    pub(super) async fn take_in(&mut self, notices: Vec<Notice>) -> Result<(), Error> {
        let (now, known) = (Instant::now(), self.snapshot());
        if notices.iter().any(|notice| !notice.is_status()) {
            self.replay.take_if(|replay| replay.is_over(now));
        }
        let (mut news, mut statuses) = (Vec::new(), BTreeMap::new());
        for mut notice in notices {
            let about = subject(&notice).map(|(_, id)| PaneId::from(id));
            let overtaken = notice.kind == "pane_updated"
                && about.as_ref().is_some_and(|pane| self.untold.remove(pane));
            if let Some(pane) = about.clone().filter(|_| notice.is_status()) {
                let works = notice.data["agent_status"] == AgentStatus::Working.as_str();
                let hint = match notice.listed.take() {
                    Some(listed) => Hint::Listed(listed),
                    None if works => Hint::Working,
                    None => Hint::None,
                };
                statuses.insert(pane, hint);
            }
            match news::urgency(&known, &notice) {
                Urgency::News => news.push(notice),
                Urgency::None if !overtaken => {}
                Urgency::Noise if notice.is_status() => {}
                Urgency::None | Urgency::Noise => {
                    self.refresh_soon();
                    self.noise.extend(about.map(|pane| (pane, notice)));
                }
            }
        }
        // While this is held, the model would have to copy the snapshot in order to amend it.
        drop(known);
        let only_statuses = news
            .iter()
            .all(|it| it.is_status() && subject(it).is_some());
        if only_statuses && self.ask_for(statuses).await? {
            return Ok(());
        }
        if news.is_empty() {
            self.refresh_soon();
            return Ok(());
        }
        self.refresh(news).await.map(drop)
    }

    pub(super) fn refresh_soon(&mut self) {
        let soon = self.after(NOISE_INTERVAL, RETITLED_AGENTS);
        self.next_refresh = self.next_refresh.min(soon);
    }

    /// The time that is `wait` from now, or in a larger herd than `agents`, that much for each so many.
    fn after(&self, wait: Duration, agents: usize) -> Instant {
        let times = self.tracker.agents().len() as f64 / agents as f64;
        Instant::now() + wait.mul_f64(times).clamp(wait, LONGEST_WAIT)
    }

    /// Brings these panes' agents up to date, with a snapshot only if more than a status has changed.
    pub(super) async fn recheck(&mut self, panes: Vec<PaneId>) -> Result<(), Error> {
        let panes = panes.into_iter().map(|pane| (pane, Hint::None));
        if !self.ask_for(panes.collect()).await? {
            self.refresh(Vec::new()).await?;
        }
        Ok(())
    }

    /// Reads the agents of a few panes. Gives `false` if it takes a snapshot to tell what has happened.
    async fn ask_for(&mut self, panes: BTreeMap<PaneId, Hint>) -> Result<bool, Error> {
        // A snapshot costs about as much as asking for a tenth of its agents one by one.
        if panes.len() > READS_AT_ONCE.max(self.tracker.agents().len() / 10) {
            return Ok(false);
        }
        let asked = panes.into_iter().map(|(id, hint)| self.records(id, hint));
        match try_join_all(asked).await {
            Ok(replies) => {
                let of_agents = replies
                    .into_iter()
                    .map(|(agent, pane)| Some((agent?, pane)));
                match of_agents.collect() {
                    Some(records) => Ok(self.restate(records).await),
                    None => Ok(false),
                }
            }
            Err(error) if error.api().is_some() => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// A pane's agent, if it has one, and the pane. Herdr is asked for what `hint` does not tell.
    pub(super) async fn records(
        &self,
        id: PaneId,
        hint: Hint,
    ) -> Result<(Option<AgentInfo>, PaneInfo), Error> {
        let ask_agent = async {
            match self.client.call(call::AgentGet(id.clone().into())).await {
                Err(error) if error.code() == Some(&ErrorCode::AgentNotFound) => Ok(None),
                reply => reply.map(|reply| Some(reply.agent)),
            }
        };
        let ask_pane = async {
            let reply = self.client.call(call::PaneGet(id.clone().into())).await;
            reply.map(|reply| reply.pane)
        };
        let agent = match hint {
            // A list may have been on its way while a guard read the pane.
            Hint::Listed(listed) if self.tracker.is_behind(&listed) => Some(*listed),
            Hint::Working => ask_agent.await?,
            _ => return tokio::try_join!(ask_pane, ask_agent).map(|(pane, agent)| (agent, pane)),
        };
        // Only the pane's record says whether its screen has been scrolled at the desk, so it is
        // asked for afresh unless no screen will be read.
        let reads = agent
            .as_ref()
            .is_none_or(|it| self.tracker.wants_screen(it));
        let pane = match (!reads).then(|| self.known_pane(&id)).flatten() {
            Some(known) => known,
            None => ask_pane.await?,
        };
        Ok((agent, pane))
    }

    /// Whether these records change nothing that a guard, a sweep or a restart goes by. No event tells
    /// of a new conversation, another directory, or scrolling.
    pub(super) fn has_taken_in(&self, now: &AgentInfo, pane: &PaneInfo) -> bool {
        let known = self.tracker.get(&now.pane_id).map(Agent::info);
        self.tracker.is_current(now)
            && known.is_some_and(|known| {
                (&known.agent_session, &known.cwd, &known.foreground_cwd)
                    == (&now.agent_session, &now.cwd, &now.foreground_cwd)
            })
            && self.known_pane(&now.pane_id).as_ref().map(is_scrolled) == Some(is_scrolled(pane))
    }

    /// Publishes fresh records of known agents, provided that only their statuses have changed.
    pub(super) async fn restate(&mut self, mut records: Vec<(AgentInfo, PaneInfo)>) -> bool {
        let all_restated = records.iter().all(|(now, _)| {
            let known = self.tracker.get(&now.pane_id);
            known.is_some_and(|known| news::is_restated(known.info(), now))
        });
        records.retain(|(info, pane)| !self.has_taken_in(info, pane));
        if all_restated && !records.is_empty() {
            let (agents, panes): (Vec<_>, Vec<_>) = records.iter().cloned().unzip();
            self.observe(&agents, &panes).await;
            self.last_reply.clear();
            self.bus.nudge();
            self.amend(records);
        }
        all_restated
    }

    /// Has the tracker take in these records, with the screens that it wants. Says whether a known
    /// agent's status changed.
    async fn observe(&mut self, agents: &[AgentInfo], panes: &[PaneInfo]) -> bool {
        let wanted = agents.iter().filter(|info| self.tracker.wants_screen(info));
        let wanted: HashSet<_> = wanted.map(|info| &info.pane_id).collect();
        let panes = panes.iter().filter(|pane| wanted.contains(&pane.pane_id));
        let screens = read_screens(&self.client, panes.cloned().collect()).await;

        let (now, mut agents) = (Instant::now(), Vec::from_iter(agents));
        // Seqs are issued in Herdr's order, so that they still tell which agent changed last.
        agents.sort_by_key(|info| info.state_change_seq);
        let mut moved = false;
        for info in agents {
            moved |= self
                .tracker
                .get(&info.pane_id)
                .is_some_and(|known| *known.status() != info.agent_status);
            self.tracker.observe(info, screens.get(&info.pane_id), now);
        }
        moved
    }

    /// Takes a snapshot and publishes it, followed by `news`. Says whether a known agent's status changed.
    ///
    /// The model is updated before clients are told, so that what they fetch agrees with what they heard.
    pub(super) async fn refresh(&mut self, news: Vec<Notice>) -> Result<bool, Error> {
        let asked = call::SessionSnapshot::default();
        let reply = self
            .client
            .call_for_change(asked, &mut self.last_reply)
            .await?;
        let earlier = self.snapshot();
        let snapshot = reply.map_or_else(|| Arc::clone(&earlier), |it| Arc::new(it.snapshot));
        let moved = self.observe(&snapshot.agents, &snapshot.panes).await;
        let agents: HashSet<_> = snapshot.agents.iter().map(|info| &info.pane_id).collect();
        self.tracker.keep_only(|pane| agents.contains(pane));
        self.has_new_roster = true;
        self.next_refresh = self.after(RECONCILE, RECONCILED_AGENTS);

        if news::differs(&earlier, &snapshot) {
            self.bus.nudge();
        }
        let panes: HashSet<_> = snapshot.panes.iter().map(|pane| &pane.pane_id).collect();
        let mut noise = std::mem::take(&mut self.noise);
        self.untold
            .extend(news::retitled(&earlier, &snapshot).into_iter().cloned());
        self.untold
            .retain(|pane| !noise.contains_key(pane) && panes.contains(pane));
        noise.retain(|pane, _| panes.contains(pane));
        if noise.len() > NOISY_PANES {
            noise.clear();
        }
        self.replay
            .take_if(|replay| replay.has_run_out(Instant::now()));
        if let Some(replay) = &mut self.replay {
            replay.note(&snapshot);
        }

        let changes = self.tracker.take_changes();
        let agents = self
            .tracker
            .agents()
            .map(|agent| (agent.pane().clone(), agent.clone()));
        self.model.replace(
            &self.name,
            Arc::clone(&snapshot),
            agents.collect(),
            &changes,
        );
        for notice in noise.into_values().chain(news) {
            let is_told = !notice.is_status() && !notice.kind.is_empty();
            if is_told
                && self
                    .replay
                    .as_ref()
                    .is_none_or(|it| it.admits(&notice, &snapshot))
            {
                announce::forward(&self.bus, &self.name, &notice.kind, notice.data);
            }
        }
        self.announce(&changes, |pane| panes.contains(pane));
        Ok(moved)
    }

    /// Publishes the seqs that have moved since, with the records of agents whose statuses did.
    pub(super) fn amend(&mut self, restated: Vec<(AgentInfo, PaneInfo)>) {
        let changes = self.tracker.take_changes();
        self.model.amend(&self.name, restated, &changes);
        self.announce(&changes, |_| true);
    }

    fn announce(&mut self, changes: &[AgentChange], remains: impl Fn(&PaneId) -> bool) {
        for change in changes {
            if let Some(before) = &change.before {
                self.looks.remove(&before.info().pane_id);
            }
            announce::change(&self.bus, change, |agent| remains(&agent.info().pane_id));
        }
    }
}
