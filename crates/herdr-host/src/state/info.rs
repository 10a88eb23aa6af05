//! The state as the protocol describes it.

use std::path::PathBuf;

use herdr_proto::{
    AgentInfo, AgentStatus, PaneInfo, PaneLayoutSnapshot, SessionSnapshot, TabInfo, WorkspaceInfo,
};

use super::{Place, State, agent::Readiness, layout::AREA};
use crate::terminal::process;

/// The newest protocol whose shapes the host answers in.
pub(crate) const PROTOCOL: u32 = 22;
/// The host's own version.
pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

impl State {
    pub(crate) fn snapshot(&self) -> SessionSnapshot {
        let places = self.places();
        let panes: Vec<_> = places.iter().map(|place| self.pane_info(*place)).collect();
        let agents = places
            .iter()
            .zip(&panes)
            .filter(|(place, _)| self.pane(**place).agent.is_present());
        let focus = self.focus().map(|place| self.ids(place));
        wire!(SessionSnapshot {
            protocol: PROTOCOL,
            version: VERSION.into(),
            workspaces: self.workspace_infos(),
            tabs: self.tab_infos(None),
            layouts: self.tab_places().map(|tab| self.layout_info(tab)).collect(),
            agents: agents
                .map(|(place, pane)| self.agent_in(*place, pane.clone()))
                .collect(),
            panes,
            focused_workspace_id: focus.clone().map(|ids| ids.0),
            focused_tab_id: focus.clone().map(|ids| ids.1),
            focused_pane_id: focus.map(|ids| ids.2),
        })
    }

    pub(crate) fn workspace_infos(&self) -> Vec<WorkspaceInfo> {
        (0..self.workspaces.len())
            .map(|index| self.workspace_info(index))
            .collect()
    }

    pub(crate) fn workspace_info(&self, index: usize) -> WorkspaceInfo {
        let workspace = &self.workspaces[index];
        let tabs = (0..workspace.tabs.len()).map(|tab| self.tab_focus(index, tab));
        let places: Vec<_> = tabs.flat_map(|tab| self.siblings(tab)).collect();
        let project = || self.pane(places[0]).project.clone();
        wire!(WorkspaceInfo {
            workspace_id: workspace.id.clone(),
            number: index + 1,
            label: workspace.label.clone().unwrap_or_else(project),
            focused: self.active == index,
            pane_count: places.len(),
            tab_count: workspace.tabs.len(),
            active_tab_id: workspace.tabs[workspace.active].id.clone(),
            agent_status: self.most_urgent(places.iter().copied()),
            tokens: workspace.tokens.values(),
            worktree: workspace.worktree.clone(),
        })
    }

    pub(super) fn tab_infos(&self, workspace: Option<usize>) -> Vec<TabInfo> {
        self.tab_places()
            .filter(|tab| workspace.is_none_or(|index| tab.workspace == index))
            .map(|tab| self.tab_info(tab))
            .collect()
    }

    pub(crate) fn tab_info(&self, place: Place) -> TabInfo {
        let tab = self.tab(place);
        wire!(TabInfo {
            tab_id: tab.id.clone(),
            workspace_id: self.workspaces[place.workspace].id.clone(),
            number: tab.number,
            label: tab
                .label
                .clone()
                .unwrap_or_else(|| (place.tab + 1).to_string()),
            focused: self.is_shown(place),
            pane_count: self.siblings(place).count(),
            agent_status: self.most_urgent(self.siblings(place)),
        })
    }

    fn most_urgent(&self, places: impl Iterator<Item = Place>) -> AgentStatus {
        use AgentStatus::{Blocked, Done, Idle, Working};
        let urgency = |status: &AgentStatus| {
            [Idle, Working, Done, Blocked]
                .iter()
                .position(|s| s == status)
        };
        let statuses = places.map(|place| self.pane(place).agent.status());
        statuses.max_by_key(urgency).unwrap_or_default()
    }

    /// The directory of a pane's first program.
    pub(crate) fn cwd(&self, place: Place) -> PathBuf {
        let pane = self.pane(place);
        process::cwd(pane.terminal.pid).unwrap_or_else(|| pane.cwd.clone())
    }

    pub(crate) fn pane_info(&self, place: Place) -> PaneInfo {
        let (pane, (workspace_id, tab_id, pane_id)) = (self.pane(place), self.ids(place));
        let foreground_cwd = pane.terminal.foreground().and_then(process::cwd);
        let caption = pane.agent.caption();
        wire!(PaneInfo {
            pane_id,
            tab_id,
            workspace_id,
            terminal_id: pane.terminal_id.clone(),
            focused: self.is_shown(place) && self.tab(place).layout.focused() == place.pane,
            cwd: Some(self.cwd(place).to_string_lossy().into()),
            foreground_cwd: foreground_cwd.map(|cwd| cwd.to_string_lossy().into()),
            label: pane.label.clone(),
            agent: pane.agent.kind().map(str::to_owned),
            agent_status: pane.agent.status(),
            agent_session: pane.agent.session.clone(),
            title: caption.title,
            display_agent: caption.display_agent,
            state_labels: caption.state_labels,
            terminal_title: pane.title.clone(),
            terminal_title_stripped: stripped(pane.title.as_deref()).map(str::to_owned),
            tokens: pane.tokens.values(),
            scroll: Some(pane.terminal.scroll()),
            revision: pane.revision,
        })
    }

    pub(super) fn agent_info(&self, place: Place) -> AgentInfo {
        self.agent_in(place, self.pane_info(place))
    }

    fn agent_in(&self, place: Place, pane: PaneInfo) -> AgentInfo {
        let agent = &self.pane(place).agent;
        wire!(AgentInfo {
            name: agent.name.clone(),
            launch_pending: agent.readiness() == Readiness::Pending,
            interactive_ready: agent.readiness() == Readiness::Ready,
            screen_detection_skipped: agent.reports_everything(),
            state_change_seq: agent.state_change_seq,
            pane_id: pane.pane_id,
            tab_id: pane.tab_id,
            workspace_id: pane.workspace_id,
            terminal_id: pane.terminal_id,
            focused: pane.focused,
            cwd: pane.cwd,
            foreground_cwd: pane.foreground_cwd,
            agent: pane.agent,
            agent_status: pane.agent_status,
            agent_session: pane.agent_session,
            title: pane.title,
            display_agent: pane.display_agent,
            state_labels: pane.state_labels,
            terminal_title: pane.terminal_title,
            terminal_title_stripped: pane.terminal_title_stripped,
            tokens: pane.tokens,
            revision: pane.revision,
        })
    }

    pub(super) fn layout_info(&self, place: Place) -> PaneLayoutSnapshot {
        let tab = self.tab(place);
        let (panes, dividers) = tab.layout.root.geometry();
        let panes = panes.into_iter().map(|(key, rect)| {
            wire!(PaneLayoutPane {
                pane_id: self.panes[key].id.clone(),
                focused: *key == tab.layout.focused(),
                rect: rect.into(),
            })
        });
        let splits = dividers.into_iter().enumerate().map(|(index, divider)| {
            let path: String = divider
                .path
                .iter()
                .map(|far| if *far { '1' } else { '0' })
                .collect();
            wire!(PaneLayoutSplit {
                id: format!(
                    "split_{index}_{}",
                    if path.is_empty() { "root" } else { &path }
                ),
                direction: divider.axis.direction(),
                ratio: divider.ratio,
                rect: divider.rect.into(),
            })
        });
        wire!(PaneLayoutSnapshot {
            workspace_id: self.workspaces[place.workspace].id.clone(),
            tab_id: tab.id.clone(),
            zoomed: tab.zoomed,
            area: AREA.into(),
            focused_pane_id: self.panes[&tab.layout.focused()].id.clone(),
            panes: panes.collect(),
            splits: splits.collect(),
        })
    }
}

/// A terminal's title without the spinner that agents put before it.
pub(super) fn stripped(title: Option<&str>) -> Option<&str> {
    let title = title?.trim();
    let spinner =
        |c| matches!(c, '\u{2800}'..='\u{28ff}' | '◐'..='◓' | '·' | '✢' | '✳' | '✶' | '✻' | '✽');
    let rest = title
        .strip_prefix(spinner)
        .filter(|rest| rest.chars().next().is_none_or(char::is_whitespace));
    Some(rest.unwrap_or(title).trim()).filter(|title| !title.is_empty())
}
