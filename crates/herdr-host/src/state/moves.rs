//! Moving a running pane to another tab or workspace.

use herdr_proto::{PaneMoveDestination, PaneMoveParams, PaneMoveReason, PaneMoveResult};

use super::{Axis, Place, State, check_label, layout::Node, panes::Left};
use crate::{
    answer::{Outcome, unknown},
    limits::TAB_PANES,
};

/// Former names that a pane answers to: its first, which its programs know, and the latest.
const FORMER_IDS: usize = 16;

enum Destination {
    Beside(Place, Axis, f64),
    NewTab(usize, Option<String>),
    NewWorkspace {
        label: Option<String>,
        tab_label: Option<String>,
    },
}

impl State {
    pub(super) fn move_pane(&mut self, params: PaneMoveParams) -> Outcome {
        let from = self.find_pane(&params.pane_id)?;
        let destination = self.destination(from, params.destination)?;
        let target = match destination {
            Destination::Beside(target, ..) if !self.tab(from).zoomed => target,
            _ => from,
        };
        let reason = if self.tab(target).zoomed {
            Some(PaneMoveReason::ZoomedTab)
        } else {
            let same = self.tab(target).id == self.tab(from).id;
            (same && matches!(destination, Destination::Beside(..)))
                .then_some(PaneMoveReason::SameTab)
        };

        let (previous_workspace_id, previous_tab_id, previous_pane_id) = self.ids(from);
        let mut result = PaneMoveResult {
            changed: reason.is_none(),
            reason,
            previous_workspace_id,
            previous_tab_id,
            previous_pane_id,
            ..PaneMoveResult::default()
        };
        let (place, target) = match result.changed {
            true => {
                let place = self.relocate(from, destination, params.focus, &mut result);
                (place, place)
            }
            false => (from, target),
        };
        let source = self.find_tab(&result.previous_tab_id).ok();
        result.pane = self.pane_info(place);
        result.source_layout = source.map(|source| self.layout_info(source));
        result.target_layout = self.layout_info(target);
        result.focused_pane_id = result.target_layout.focused_pane_id.clone();
        if result.changed {
            self.announce_move(place, result.clone());
            source
                .into_iter()
                .chain([place])
                .for_each(|tab| self.layout_changed(tab));
        }
        reply!(PaneMoveReply {
            move_result: result
        })
    }

    fn destination(&self, from: Place, destination: PaneMoveDestination) -> Outcome<Destination> {
        Ok(match destination {
            PaneMoveDestination::Tab {
                tab_id,
                split,
                ratio,
                target_pane_id,
                ..
            } => {
                let (axis, mut target) = (Axis::parse(&split)?, self.find_tab(&tab_id)?);
                if let Some(id) = target_pane_id {
                    let named = self
                        .find_pane(&id)
                        .ok()
                        .filter(|named| self.tab(*named).id == tab_id);
                    target = named.ok_or_else(|| {
                        refusal!(TargetPaneNotFound, "tab {tab_id} has no pane {id}")
                    })?;
                }
                let room = self.siblings(target).count() < TAB_PANES;
                ensure!(
                    room,
                    PaneMoveFailed,
                    "a tab holds at most {TAB_PANES} panes"
                );
                Destination::Beside(target, axis, ratio.unwrap_or(0.5))
            }
            PaneMoveDestination::NewTab {
                workspace_id,
                label,
                ..
            } => {
                check_label(&label)?;
                let named = workspace_id
                    .map(|id| self.find_workspace(&id))
                    .transpose()?;
                Destination::NewTab(named.unwrap_or(from.workspace), label)
            }
            PaneMoveDestination::NewWorkspace {
                label, tab_label, ..
            } => {
                check_label(label.iter().chain(&tab_label))?;
                Destination::NewWorkspace { label, tab_label }
            }
            other => return Err(unknown("destination", other.tag())),
        })
    }

    /// The pane is added before it is taken away. Adding shifts no index, and nothing can fail.
    fn relocate(
        &mut self,
        from: Place,
        to: Destination,
        focus: bool,
        result: &mut PaneMoveResult,
    ) -> Place {
        let (workspaces, leaf) = (self.workspaces.len(), Node::Pane(from.pane));
        let new_tab = !matches!(to, Destination::Beside(..));
        let workspace = match to {
            Destination::Beside(target, axis, ratio) => {
                self.tab_mut(target)
                    .layout
                    .split(target.pane, axis, ratio, from.pane);
                target.workspace
            }
            Destination::NewTab(workspace, label) => {
                self.workspaces[workspace].push_tab(leaf, label);
                workspace
            }
            Destination::NewWorkspace { label, tab_label } => {
                let workspace = self.push_workspace(label);
                self.workspaces[workspace].push_tab(leaf, tab_label);
                workspace
            }
        };
        if workspace != from.workspace {
            let id = self.workspaces[workspace].name_pane();
            let pane = self.pane_mut(from);
            if pane.former_ids.len() == FORMER_IDS {
                pane.former_ids.remove(1);
            }
            pane.former_ids.push(std::mem::replace(&mut pane.id, id));
        }

        let left = self.detach(from);
        result.closed_tab_id = (left != Left::Tab).then(|| result.previous_tab_id.clone());
        if left == Left::Nothing {
            result.closed_workspace_id = Some(self.remove_workspace(from.workspace).id);
        }
        let place = self.locate(from.pane).expect("the pane was just added");
        if focus {
            self.show(place);
        }
        result.created_tab = new_tab.then(|| self.tab_info(place));
        result.created_workspace =
            (workspace == workspaces).then(|| self.workspace_info(place.workspace));
        place
    }

    fn announce_move(&self, place: Place, moved: PaneMoveResult) {
        if let Some(tab_id) = moved.closed_tab_id.clone() {
            let workspace_id = moved.previous_workspace_id.clone();
            self.emit(wire!(EventData::TabClosed {
                tab_id,
                workspace_id
            }));
        }
        if let Some(workspace_id) = moved.closed_workspace_id.clone() {
            self.emit(wire!(EventData::WorkspaceClosed {
                workspace_id,
                workspace: None
            }));
        }
        if let Some(workspace) = moved.created_workspace.clone() {
            self.emit(wire!(EventData::WorkspaceCreated { workspace }));
        }
        if let Some(tab) = moved.created_tab.clone() {
            self.emit(wire!(EventData::TabCreated { tab }));
        }
        let event = wire!(EventData::PaneMoved {
            pane: moved.pane,
            previous_pane_id: moved.previous_pane_id,
            previous_tab_id: moved.previous_tab_id,
            previous_workspace_id: moved.previous_workspace_id,
            closed_tab_id: moved.closed_tab_id,
            closed_workspace_id: moved.closed_workspace_id,
            created_tab: moved.created_tab,
            created_workspace: moved.created_workspace,
        });
        self.emit_about(place.pane, event);
    }
}
