//! The session: workspaces of tabs of panes. Only the writer ever touches it.

mod agent;
mod agent_events;
mod agent_view;
mod agents;
mod arrange;
mod call;
mod info;
mod launch;
mod layout;
mod metadata;
mod metadata_reports;
mod moves;
mod panes;
mod plugins;
mod reports;
mod store;
mod tabs;
mod trees;
mod workspaces;

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, mpsc},
    time::Instant,
};

use herdr_proto::{EventData, PaneId, TabId, TerminalId, WorkspaceId, WorkspaceWorktreeInfo};

use self::{agent::Agent, agent_view::AgentView, layout::Layout, metadata::Tokens};
pub(crate) use self::{
    agents::{SHELLS, Sighting, quote},
    info::{PROTOCOL, VERSION},
    launch::Launch,
    layout::Axis,
    metadata::is_name,
    panes::{Arrival, Source},
    plugins::PluginPane,
    store::Store,
};
use crate::{
    answer::Outcome,
    hub::{Change, Cursor, Topic},
    limits::LABEL_BYTES,
    terminal::{Ending, Size, Terminal},
    writer::Handle,
};

/// The smallest terminal that a layout gives, however thin the pane: programs misdraw below it.
const SMALLEST: Size = Size { cols: 20, rows: 5 };

pub(crate) struct State {
    handle: Handle,
    /// The kinds of agent that the detector knows.
    kinds: Vec<String>,
    workspaces: Vec<Workspace>,
    /// Index of the focused workspace, when there is any.
    active: usize,
    panes: HashMap<PaneKey, Pane>,
    /// How many of each have ever been made. No name is given out twice.
    made_workspaces: usize,
    made_panes: u64,
    state_changes: u64,
    /// The focus that clients were last told of.
    announced: Option<(PaneKey, TabId)>,
    view: Option<AgentView>,
    alarm: Option<Instant>,
    store: Option<Store>,
    /// Held by every terminal until its processes have ended.
    running: mpsc::Sender<()>,
}

struct Workspace {
    id: WorkspaceId,
    label: Option<String>,
    /// Never empty between jobs.
    tabs: Vec<Tab>,
    active: usize,
    made_tabs: usize,
    made_panes: usize,
    tokens: Tokens,
    worktree: Option<WorkspaceWorktreeInfo>,
}

struct Tab {
    id: TabId,
    number: usize,
    label: Option<String>,
    layout: Layout,
    zoomed: bool,
}

struct Pane {
    id: PaneId,
    /// The names it had in other workspaces, one of which its programs have in `HERDR_PANE_ID`.
    former_ids: Vec<PaneId>,
    terminal_id: TerminalId,
    terminal: Arc<Terminal>,
    topic: Arc<Topic>,
    label: Option<String>,
    /// What it runs, unless that is the shell.
    command: Option<Vec<String>>,
    /// Where its program was last seen, and the name that this gives a workspace.
    cwd: PathBuf,
    project: String,
    title: Option<String>,
    revision: u64,
    tokens: Tokens,
    agent: Agent,
    plugin: Option<PluginPane>,
}

/// A terminal's identity, which no other terminal of this host ever has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct PaneKey(u64);

/// Where a pane is. It holds only until the workspaces or tabs next change.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Place {
    pub(crate) workspace: usize,
    pub(crate) tab: usize,
    pub(crate) pane: PaneKey,
}

impl State {
    pub(crate) fn new(handle: Handle, running: mpsc::Sender<()>, store: Option<Store>) -> Self {
        let mut state = Self {
            kinds: handle.config.detector.kinds(),
            handle,
            workspaces: Vec::new(),
            active: 0,
            panes: HashMap::new(),
            made_workspaces: 0,
            made_panes: 0,
            state_changes: 0,
            announced: None,
            view: None,
            alarm: None,
            store,
            running,
        };
        state.restore();
        state.settle();
        state
    }

    /// Saves the layout and has every terminal end its processes.
    pub(crate) fn stop(mut self) {
        self.save_if_due();
        for pane in self.panes.values() {
            pane.terminal.end(Ending::HostStopped);
        }
    }

    /// When [`Self::tick`] is next needed.
    pub(crate) fn alarm(&self) -> Option<Instant> {
        self.alarm
    }

    fn set_alarm(&mut self, at: Option<Instant>) {
        self.alarm = self.alarm.into_iter().chain(at).min();
    }

    /// Does what has come due: metadata expires, launches settle, the layout is saved.
    pub(crate) fn tick(&mut self) {
        self.alarm = None;
        for index in 0..self.workspaces.len() {
            self.change_workspace_tokens(index, Tokens::expire);
        }
        for place in self.places() {
            self.change_pane_tokens(place, Tokens::expire);
            self.change_agent(place, |agent| agent.captions.expire());
        }
        self.save_if_due();
    }

    /// Runs after every job, and tells clients if the job has moved the focus.
    pub(crate) fn settle(&mut self) {
        let focus = self.focus();
        let now = focus.map(|place| (place.pane, self.tab(place).id.clone()));
        if now == self.announced {
            return;
        }
        self.announced = now;
        let Some(place) = focus else { return };
        let (workspace_id, tab_id, pane_id) = self.ids(place);
        self.emit(wire!(EventData::WorkspaceFocused {
            workspace_id: workspace_id.clone()
        }));
        self.emit(wire!(EventData::TabFocused {
            tab_id,
            workspace_id: workspace_id.clone()
        }));
        self.emit_about(
            place.pane,
            wire!(EventData::PaneFocused {
                pane_id,
                workspace_id
            }),
        );
        self.save_soon();
    }

    pub(crate) fn emit(&self, event: EventData) {
        self.handle.hub.publish(None, Change::Event(event.into()));
    }

    fn emit_about(&self, pane: PaneKey, event: EventData) {
        self.handle
            .hub
            .publish(Some(self.topic(pane)), Change::Event(event.into()));
    }

    pub(crate) fn topic(&self, pane: PaneKey) -> &Arc<Topic> {
        &self.panes[&pane].topic
    }

    /// The changes that come after the state as this job sees it: to one pane, or all.
    pub(crate) fn follow(&self, pane: Option<PaneKey>) -> Cursor {
        self.handle.hub.follow(pane.map(|pane| self.topic(pane)))
    }

    fn tab(&self, place: Place) -> &Tab {
        &self.workspaces[place.workspace].tabs[place.tab]
    }

    fn tab_mut(&mut self, place: Place) -> &mut Tab {
        &mut self.workspaces[place.workspace].tabs[place.tab]
    }

    fn pane(&self, place: Place) -> &Pane {
        &self.panes[&place.pane]
    }

    fn pane_mut(&mut self, place: Place) -> &mut Pane {
        self.panes
            .get_mut(&place.pane)
            .expect("a pane in a layout exists")
    }

    fn ids(&self, place: Place) -> (WorkspaceId, TabId, PaneId) {
        let workspace = self.workspaces[place.workspace].id.clone();
        (
            workspace,
            self.tab(place).id.clone(),
            self.pane(place).id.clone(),
        )
    }

    /// The focused pane of a tab.
    fn tab_focus(&self, workspace: usize, tab: usize) -> Place {
        let pane = self.workspaces[workspace].tabs[tab].layout.focused();
        Place {
            workspace,
            tab,
            pane,
        }
    }

    /// The focused pane of a workspace's active tab.
    pub(crate) fn workspace_focus(&self, workspace: usize) -> Place {
        self.tab_focus(workspace, self.workspaces[workspace].active)
    }

    /// The focused pane of the session.
    pub(crate) fn focus(&self) -> Option<Place> {
        (!self.workspaces.is_empty()).then(|| self.workspace_focus(self.active))
    }

    /// The focused pane of every tab, in order.
    fn tab_places(&self) -> impl Iterator<Item = Place> {
        let workspaces = self.workspaces.iter().enumerate();
        workspaces.flat_map(move |(index, workspace)| {
            (0..workspace.tabs.len()).map(move |tab| self.tab_focus(index, tab))
        })
    }

    /// The panes of the tab that holds `place`, in order.
    fn siblings(&self, place: Place) -> impl Iterator<Item = Place> + use<> {
        let panes = self.tab(place).layout.panes().into_iter();
        panes.map(move |pane| Place { pane, ..place })
    }

    /// Every pane, in order.
    pub(crate) fn places(&self) -> Vec<Place> {
        self.tab_places()
            .flat_map(|tab| self.siblings(tab))
            .collect()
    }

    /// Where a terminal is now, unless it has gone.
    pub(crate) fn locate(&self, pane: PaneKey) -> Option<Place> {
        let tab = self
            .tab_places()
            .find(|tab| self.tab(*tab).layout.has(pane))?;
        Some(Place { pane, ..tab })
    }

    pub(crate) fn find_pane(&self, id: &PaneId) -> Outcome<Place> {
        let mut panes = self.panes.iter();
        let found = panes.find(|(_, pane)| pane.id == *id || pane.former_ids.contains(id));
        found
            .and_then(|(key, _)| self.locate(*key))
            .ok_or_else(|| refusal!(PaneNotFound, "pane {id} not found"))
    }

    pub(crate) fn find_pane_or_focus(&self, id: Option<&PaneId>) -> Outcome<Place> {
        match id {
            Some(id) => self.find_pane(id),
            None => self
                .focus()
                .ok_or_else(|| refusal!(PaneNotFound, "pane not found")),
        }
    }

    /// The focused pane of the tab with this id.
    pub(crate) fn find_tab(&self, id: &TabId) -> Outcome<Place> {
        self.tab_places()
            .find(|place| self.tab(*place).id == *id)
            .ok_or_else(|| refusal!(TabNotFound, "tab {id} not found"))
    }

    /// The index of the workspace with this id, or with this number.
    pub(crate) fn find_workspace(&self, id: &WorkspaceId) -> Outcome<usize> {
        let number = id.as_str().parse::<usize>().ok();
        (0..self.workspaces.len())
            .find(|index| self.workspaces[*index].id == *id || Some(index + 1) == number)
            .ok_or_else(|| refusal!(WorkspaceNotFound, "workspace {id} not found"))
    }

    pub(crate) fn find_workspace_or_active(&self, id: Option<&WorkspaceId>) -> Outcome<usize> {
        if let Some(id) = id {
            return self.find_workspace(id);
        }
        ensure!(
            !self.workspaces.is_empty(),
            WorkspaceNotFound,
            "no active workspace"
        );
        Ok(self.active)
    }

    fn is_shown(&self, place: Place) -> bool {
        self.active == place.workspace && self.workspaces[place.workspace].active == place.tab
    }

    /// Focuses a pane, its tab and its workspace. Every agent in the tab has now been looked at.
    pub(crate) fn show(&mut self, place: Place) {
        self.active = place.workspace;
        self.workspaces[place.workspace].active = place.tab;
        self.tab_mut(place).layout.focus(place.pane);
        self.fit(place);
        for sibling in self.siblings(place) {
            self.change_agent(sibling, |agent| agent.unseen = false);
        }
    }

    /// Gives each terminal of a tab the size of its pane.
    fn fit(&self, place: Place) {
        let tab = self.tab(place);
        for (key, rect) in tab.layout.root.geometry().0 {
            let zoomed = tab.zoomed && *key == tab.layout.focused();
            let size = terminal_size(if zoomed { layout::AREA } else { rect });
            self.panes[key].terminal.set_layout_size(size);
        }
    }

    /// Follows a change to the tree of the tab that holds `place`.
    fn layout_changed(&mut self, place: Place) {
        self.fit(place);
        self.emit(wire!(EventData::LayoutUpdated {
            layout: self.layout_info(place)
        }));
        self.save_soon();
    }
}

fn terminal_size(rect: layout::Rect) -> Size {
    Size {
        cols: rect.size[0].max(SMALLEST.cols),
        rows: rect.size[1].max(SMALLEST.rows),
    }
}

/// Herdr's spelling of the number in an id: `1` to `9`, `A` to `Z` without `I`, `L`, `O` and `U`,
/// then `0`, then `11`.
fn spell(mut number: usize) -> String {
    let digits: Vec<char> = ('1'..='9')
        .chain('A'..='Z')
        .chain(['0'])
        .filter(|c| !"ILOU".contains(*c))
        .collect();
    let mut text = String::new();
    while let Some(rest) = number.checked_sub(1) {
        text.insert(0, digits[rest % digits.len()]);
        number = rest / digits.len();
    }
    text
}

pub(crate) fn check_label<'a>(labels: impl IntoIterator<Item = &'a String>) -> Outcome<()> {
    let short = labels.into_iter().all(|label| label.len() <= LABEL_BYTES);
    ensure!(
        short,
        InvalidParams,
        "a label or name may have at most {LABEL_BYTES} bytes"
    );
    Ok(())
}

/// Rearranges a list while `active` goes on pointing at the same item. The items at `block` go,
/// in that order, before the one at `before`. Says whether anything moved.
fn reorder<T>(items: &mut Vec<T>, active: &mut usize, block: &[usize], before: usize) -> bool {
    let others = |range: std::ops::Range<usize>| range.filter(|index| !block.contains(index));
    let order: Vec<usize> = others(0..before)
        .chain(block.iter().copied())
        .chain(others(before..items.len()))
        .collect();
    *active = order.iter().position(|index| index == active).unwrap_or(0);
    let mut old: Vec<Option<T>> = items.drain(..).map(Some).collect();
    items.extend(order.iter().filter_map(|index| old[*index].take()));
    !order.is_sorted()
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_are_spelt_as_in_herdr() {
        let spelt = [1, 9, 10, 18, 31, 32, 33].map(super::spell);
        assert_eq!(spelt, ["1", "9", "A", "J", "Z", "0", "11"]);
    }
}
