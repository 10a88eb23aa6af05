//! Splitting and closing panes, typing into them and reading them.

use std::sync::Arc;

use herdr_proto::{
    ErrorBody, ErrorCode, PaneId, PaneReadResult, PaneRenameParams, PaneSplitParams, ReadFormat,
    ReadSource, TabId, WorkspaceId,
};

use super::{
    Axis, Launch, PaneKey, Place, State, check_label,
    launch::{Address, pane_label},
};
use crate::{
    answer::{Outcome, unknown},
    limits::TAB_PANES,
    terminal::{Ending, Span, Terminal, View, keys},
};

/// A pane's terminal with its names, so that it can be read without the writer.
#[derive(Clone)]
pub(crate) struct Source {
    pub(crate) key: PaneKey,
    pub(crate) terminal: Arc<Terminal>,
    pub(crate) workspace_id: WorkspaceId,
    pub(crate) pane_id: PaneId,
    tab_id: TabId,
}

impl Source {
    pub(crate) fn read(
        &self,
        source: ReadSource,
        format: ReadFormat,
        lines: Option<u32>,
    ) -> Outcome<PaneReadResult> {
        let ansi = match &format {
            ReadFormat::Text => false,
            ReadFormat::Ansi => source != ReadSource::Detection,
            other => return Err(unknown("format", other)),
        };
        let span = match &source {
            ReadSource::Visible | ReadSource::Detection => Span::Screen,
            ReadSource::Recent => Span::Recent,
            ReadSource::RecentUnwrapped => Span::Unwrapped,
            other => return Err(unknown("source", other)),
        };
        let read = self.terminal.read(View { span, ansi, lines });
        Ok(wire!(PaneReadResult {
            pane_id: self.pane_id.clone(),
            tab_id: self.tab_id.clone(),
            workspace_id: self.workspace_id.clone(),
            source,
            format,
            text: read.text,
            truncated: read.truncated,
            revision: read.revision,
        }))
    }

    /// Gives a read the names that the pane has now.
    pub(crate) fn rename(&self, read: &mut PaneReadResult) {
        read.pane_id = self.pane_id.clone();
        read.tab_id = self.tab_id.clone();
        read.workspace_id = self.workspace_id.clone();
    }
}

/// How a new pane comes into its tab.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Arrival {
    Unfocused,
    Focused,
    Zoomed,
}

impl Arrival {
    pub(crate) fn with_focus(focus: bool) -> Self {
        if focus {
            Self::Focused
        } else {
            Self::Unfocused
        }
    }
}

/// What became of the tab from which a pane was taken.
#[derive(PartialEq)]
pub(super) enum Left {
    Tab,
    Workspace,
    Nothing,
}

impl State {
    pub(crate) fn source(&self, place: Place) -> Source {
        let (workspace_id, tab_id, pane_id) = self.ids(place);
        let terminal = self.pane(place).terminal.clone();
        Source {
            key: place.pane,
            terminal,
            workspace_id,
            tab_id,
            pane_id,
        }
    }

    pub(super) fn split_pane(&mut self, params: PaneSplitParams) -> Outcome {
        let axis = Axis::parse(&params.direction)?;
        let target = match (&params.target_pane_id, &params.workspace_id) {
            (None, Some(id)) => self
                .find_workspace(id)
                .map(|index| self.workspace_focus(index))
                .map_err(|error| ErrorBody::new(ErrorCode::PaneNotFound, error.message))?,
            (id, _) => self.find_pane_or_focus(id.as_ref())?,
        };
        let launch = Launch::shell(params.cwd, params.env);
        let place = self.open_split(
            target,
            axis,
            params.ratio,
            launch,
            Arrival::with_focus(params.focus),
        )?;
        reply!(PaneInfoReply {
            pane: self.pane_info(place)
        })
    }

    /// Opens a pane beside `target`, and emits its events.
    pub(crate) fn open_split(
        &mut self,
        target: Place,
        axis: Axis,
        ratio: Option<f64>,
        mut launch: Launch,
        arrival: Arrival,
    ) -> Outcome<Place> {
        launch.check()?;
        ensure!(
            self.siblings(target).count() < TAB_PANES,
            PaneSplitFailed,
            "a tab holds at most {TAB_PANES} panes"
        );
        launch.cwd.get_or_insert_with(|| self.cwd(target));
        let (workspace, tab, _) = self.ids(target);
        let address = Address {
            workspace,
            tab,
            pane: self.workspaces[target.workspace].name_pane(),
        };
        let ratio = ratio.unwrap_or(0.5);
        let [_, rect] = self
            .tab(target)
            .layout
            .rect(target.pane)
            .divide(axis, ratio);
        let pane = self.spawn(launch, address, rect, ErrorCode::PaneSplitFailed)?;

        let place = Place { pane, ..target };
        self.tab_mut(place)
            .layout
            .split(target.pane, axis, ratio, pane);
        self.tab_mut(place).zoomed = arrival == Arrival::Zoomed;
        if arrival != Arrival::Unfocused {
            self.show(place);
        }
        self.emit_about(
            pane,
            wire!(EventData::PaneCreated {
                pane: self.pane_info(place)
            }),
        );
        self.layout_changed(place);
        Ok(place)
    }

    pub(super) fn rename_pane(&mut self, params: PaneRenameParams) -> Outcome {
        let place = self.find_pane(&params.pane_id)?;
        check_label(&params.label)?;
        self.pane_mut(place).label = pane_label(params.label);
        self.save_soon();
        reply!(PaneInfoReply {
            pane: self.pane_info(place)
        })
    }

    pub(super) fn emit_pane_updated(&self, place: Place) {
        self.emit_about(
            place.pane,
            wire!(EventData::PaneUpdated {
                pane: self.pane_info(place)
            }),
        );
    }

    /// Pastes `text` and presses `names`, all in one write, or nothing if a key is unknown.
    pub(super) fn type_into(
        &self,
        place: Place,
        text: &str,
        names: &[String],
        failure: ErrorCode,
    ) -> Outcome {
        let mode = self.pane(place).terminal.mode();
        let mut input = keys::paste(text, mode);
        for name in names {
            input += &keys::encode(name, mode)
                .ok_or_else(|| refusal!(InvalidKey, "unsupported key {name}"))?;
        }
        self.send(place, input, failure)
    }

    pub(super) fn send(&self, place: Place, input: String, failure: ErrorCode) -> Outcome {
        let sent = self.pane(place).terminal.send(input);
        sent.map_err(|full| ErrorBody::new(failure, full.to_string()))?;
        reply!(OkReply {})
    }

    /// Closes a pane, with its tab and workspace if it was their last, and emits the events.
    pub(crate) fn close_pane(&mut self, place: Place) {
        let (workspace_id, _, pane_id) = self.ids(place);
        self.emit_about(
            place.pane,
            wire!(EventData::PaneClosed {
                pane_id,
                workspace_id
            }),
        );
        if self.workspace_info(place.workspace).pane_count == 1 {
            return self.close_workspace(place.workspace);
        }
        self.remove_pane(place, Ending::Closed);
    }

    pub(super) fn pane_exited(&mut self, place: Place) {
        let (workspace_id, _, pane_id) = self.ids(place);
        self.emit_about(
            place.pane,
            wire!(EventData::PaneExited {
                pane_id,
                workspace_id
            }),
        );
        self.with_saving_held(|state| state.remove_pane(place, Ending::Exited));
    }

    fn remove_pane(&mut self, place: Place, why: Ending) {
        let owner = self.pane(place).plugin.as_ref();
        let rezoom = owner.is_some_and(|owner| owner.covers_zoom) && self.is_zoomed(place);
        match self.detach(place) {
            Left::Tab => {
                self.tab_mut(place).zoomed = rezoom && self.siblings(place).count() > 1;
                self.layout_changed(place);
            }
            Left::Workspace => {}
            Left::Nothing => drop(self.remove_workspace(place.workspace)),
        }
        self.discard(place.pane, why);
        self.save_soon();
    }

    /// Takes a pane out of its tab, and removes the tab if that empties it. The caller must deal
    /// with a workspace that is left without tabs.
    pub(super) fn detach(&mut self, place: Place) -> Left {
        if self.siblings(place).count() > 1 {
            self.tab_mut(place).layout.remove(place.pane);
            self.tab_mut(place).zoomed = false;
            return Left::Tab;
        }
        let workspace = &mut self.workspaces[place.workspace];
        workspace.remove_tab(place.tab);
        if workspace.tabs.is_empty() {
            Left::Nothing
        } else {
            Left::Workspace
        }
    }
}
