//! Sorts Herdr's events into news, noise and replays. No I/O.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use herdr_proto::{
    AgentInfo, EventKind, PaneId, PaneInfo, PaneLayoutSnapshot, SessionSnapshot, TabInfo,
    WorkspaceInfo,
};
use serde::Deserialize;
use tokio::time::Instant;

use super::feed::Notice;

/// Herdr replays its history to a new subscriber, undated, one event of each kind every 100 ms. A
/// silence this long means that it has caught up.
const CAUGHT_UP: Duration = Duration::from_secs(1);
/// Its history of 512 events is through by then, however noisy the session.
const LONGEST_REPLAY: Duration = Duration::from_secs(60);

/// How much an event matters.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Urgency {
    /// Nothing that a client shows has changed.
    None,
    /// It can wait, and a later one for the same pane replaces it.
    Noise,
    /// Look at once.
    News,
}

/// Compares an event with the state that the bridge already has.
pub(super) fn urgency(known: &SessionSnapshot, notice: &Notice) -> Urgency {
    let Some(Thing::Pane(known)) = subject(notice).and_then(|key| find(known, key)) else {
        return Urgency::News;
    };
    if notice.is_status() && notice.data["agent_status"] == known.agent_status.as_str() {
        return Urgency::Noise;
    }
    let told = (notice.kind == "pane_updated").then(|| PaneInfo::deserialize(&notice.data["pane"]));
    let Some(Ok(told)) = told else {
        return Urgency::News;
    };
    let told = calm(&told);
    if told == *known {
        Urgency::None
    } else if untitled(told) == untitled(*known) {
        Urgency::Noise
    } else {
        Urgency::News
    }
}

/// Whether anything that a client shows differs between two snapshots.
pub(super) fn differs(a: &SessionSnapshot, b: &SessionSnapshot) -> bool {
    let calm = |snapshot: &SessionSnapshot| SessionSnapshot {
        panes: snapshot.panes.iter().map(calm).collect(),
        agents: snapshot.agents.iter().map(calm_agent).collect(),
        ..snapshot.clone()
    };
    a != b && calm(a) != calm(b)
}

/// Whether two records of an agent differ in no more than its status and its restless fields.
pub(super) fn is_restated(known: &AgentInfo, now: &AgentInfo) -> bool {
    let restated = AgentInfo {
        agent_status: now.agent_status.clone(),
        state_change_seq: now.state_change_seq,
        ..calm_agent(known)
    };
    restated == calm_agent(now)
}

/// The panes whose titles differ from those in `earlier`.
pub(super) fn retitled<'a>(earlier: &SessionSnapshot, now: &'a SessionSnapshot) -> Vec<&'a PaneId> {
    fn titles(pane: &PaneInfo) -> impl PartialEq + '_ {
        (&pane.terminal_title_stripped, &pane.title, &pane.tokens)
    }
    let then = earlier.panes.iter().map(|pane| (&pane.pane_id, pane));
    let then: HashMap<_, _> = then.collect();
    let differs = |pane: &&PaneInfo| {
        let then = then.get(&pane.pane_id);
        then.is_some_and(|then| titles(then) != titles(pane))
    };
    let panes = now.panes.iter().filter(differs);
    panes.map(|pane| &pane.pane_id).collect()
}

/// Without the fields that move with every frame of a spinner or line of output.
fn calm(pane: &PaneInfo) -> PaneInfo {
    PaneInfo {
        terminal_title: None,
        revision: 0,
        scroll: None,
        ..pane.clone()
    }
}

fn calm_agent(agent: &AgentInfo) -> AgentInfo {
    AgentInfo {
        terminal_title: None,
        revision: 0,
        ..agent.clone()
    }
}

/// Without the fields that matter, but not within a second.
fn untitled(pane: PaneInfo) -> PaneInfo {
    PaneInfo {
        terminal_title_stripped: None,
        title: None,
        tokens: Default::default(),
        ..pane
    }
}

/// What an event can be about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Sort {
    Workspace,
    Tab,
    Pane,
    /// It goes by its tab's id.
    Layout,
}

#[derive(PartialEq)]
enum Thing<'a> {
    Workspace(&'a WorkspaceInfo),
    Tab(&'a TabInfo),
    /// Without its restless fields.
    Pane(Box<PaneInfo>),
    Layout(&'a PaneLayoutSnapshot),
}

fn find<'a>(snapshot: &'a SessionSnapshot, (sort, id): (Sort, &str)) -> Option<Thing<'a>> {
    let index = ids(snapshot, sort).position(|known| known == id)?;
    Some(match sort {
        Sort::Workspace => Thing::Workspace(&snapshot.workspaces[index]),
        Sort::Tab => Thing::Tab(&snapshot.tabs[index]),
        Sort::Pane => Thing::Pane(Box::new(calm(&snapshot.panes[index]))),
        Sort::Layout => Thing::Layout(&snapshot.layouts[index]),
    })
}

fn ids(of: &SessionSnapshot, sort: Sort) -> Box<dyn Iterator<Item = &str> + '_> {
    match sort {
        Sort::Workspace => Box::new(of.workspaces.iter().map(|it| it.workspace_id.as_str())),
        Sort::Tab => Box::new(of.tabs.iter().map(|it| it.tab_id.as_str())),
        Sort::Pane => Box::new(of.panes.iter().map(|it| it.pane_id.as_str())),
        Sort::Layout => Box::new(of.layouts.iter().map(|it| it.tab_id.as_str())),
    }
}

/// While Herdr may still be replaying, lets through only events that the snapshots bear out.
pub(super) struct ReplayFilter {
    at_start: Arc<SessionSnapshot>,
    ever_seen: HashSet<(Sort, String)>,
    started: Instant,
    latest: Instant,
}

impl ReplayFilter {
    pub(super) fn new(at_start: Arc<SessionSnapshot>, now: Instant) -> Self {
        let mut filter = Self {
            ever_seen: HashSet::new(),
            at_start: Arc::clone(&at_start),
            started: now,
            latest: now,
        };
        filter.note(&at_start);
        filter
    }

    /// Notes that an event arrived, and says whether the replay was over before it did.
    pub(super) fn is_over(&mut self, now: Instant) -> bool {
        let silence = now - std::mem::replace(&mut self.latest, now);
        silence >= CAUGHT_UP || self.has_run_out(now)
    }

    pub(super) fn has_run_out(&self, now: Instant) -> bool {
        now - self.started >= LONGEST_REPLAY
    }

    pub(super) fn note(&mut self, snapshot: &SessionSnapshot) {
        for sort in [Sort::Workspace, Sort::Tab, Sort::Pane, Sort::Layout] {
            let keys = ids(snapshot, sort).map(|id| (sort, id.to_owned()));
            self.ever_seen.extend(keys);
        }
    }

    /// Whether this happened after the bridge subscribed, going by a snapshot taken after it arrived.
    pub(super) fn admits(&self, notice: &Notice, snapshot: &SessionSnapshot) -> bool {
        let known_kind = !matches!(EventKind::from(notice.kind.as_str()), EventKind::Other(_));
        let Some(key) = subject(notice).filter(|_| known_kind) else {
            return true;
        };
        let (then, now) = (find(&self.at_start, key), find(snapshot, key));
        let was_seen = self.ever_seen.contains(&(key.0, key.1.to_owned()));
        match notice.kind.rsplit('_').next() {
            Some("created") => then.is_none() && now.is_some(),
            Some("closed" | "removed") => was_seen && now.is_none(),
            Some("exited") => was_seen,
            _ => now.is_some() && now != then,
        }
    }
}

/// The thing that an event is about.
pub(super) fn subject(notice: &Notice) -> Option<(Sort, &str)> {
    let (sort, record, id) = match notice.kind.split(['_', '.']).next()? {
        "workspace" | "worktree" => (Sort::Workspace, "workspace", "workspace_id"),
        "tab" => (Sort::Tab, "tab", "tab_id"),
        "pane" => (Sort::Pane, "pane", "pane_id"),
        "layout" => (Sort::Layout, "layout", "tab_id"),
        _ => return None,
    };
    let data = &notice.data;
    Some((sort, data[id].as_str().or(data[record][id].as_str())?))
}
