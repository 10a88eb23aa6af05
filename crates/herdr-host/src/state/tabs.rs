//! Making, ordering and closing tabs.

use herdr_proto::{ErrorCode, PaneId, TabCreateParams, TabId, TabMoveParams, TabRenameParams};

use super::{
    Launch, Place, State, Tab, Workspace, check_label,
    launch::Address,
    layout::{Layout, Node},
    reorder, spell,
};
use crate::{answer::Outcome, terminal::Ending};

impl Workspace {
    pub(super) fn name_pane(&mut self) -> PaneId {
        self.made_panes += 1;
        format!("{}:p{}", self.id, spell(self.made_panes)).into()
    }

    pub(super) fn tab_id(&self, number: usize) -> TabId {
        format!("{}:t{}", self.id, spell(number)).into()
    }

    /// Adds the next tab, and gives its index.
    pub(super) fn push_tab(&mut self, root: Node, label: Option<String>) -> usize {
        self.made_tabs += 1;
        let (id, number) = (self.tab_id(self.made_tabs), self.made_tabs);
        self.tabs.push(Tab {
            id,
            number,
            label,
            layout: Layout::new(root),
            zoomed: false,
        });
        self.tabs.len() - 1
    }

    /// Takes a tab out of the list. If it was active, the one before it becomes so.
    pub(super) fn remove_tab(&mut self, index: usize) -> Tab {
        self.active = self
            .active
            .saturating_sub(usize::from(index <= self.active));
        self.tabs.remove(index)
    }
}

impl State {
    pub(super) fn create_tab(&mut self, params: TabCreateParams) -> Outcome {
        let workspace = self.find_workspace_or_active(params.workspace_id.as_ref())?;
        let launch = Launch::shell(params.cwd, params.env);
        let place = self.open_tab(workspace, launch, params.label, params.focus)?;
        reply!(TabCreatedReply {
            tab: self.tab_info(place),
            root_pane: self.pane_info(place)
        })
    }

    /// Opens a tab with one pane, and emits the events of all that it made.
    pub(crate) fn open_tab(
        &mut self,
        workspace: usize,
        mut launch: Launch,
        label: Option<String>,
        focus: bool,
    ) -> Outcome<Place> {
        launch
            .cwd
            .get_or_insert_with(|| self.cwd(self.workspace_focus(workspace)));
        let place = self.spawn_tab(
            workspace,
            &Node::Pane(launch),
            label,
            ErrorCode::TabCreateFailed,
        )?;
        if focus {
            self.show(place);
        }
        self.announce_tab(place);
        Ok(place)
    }

    /// Starts every pane of a tree in a new tab, or none of them.
    pub(super) fn spawn_tab(
        &mut self,
        workspace: usize,
        tree: &Node<Launch>,
        label: Option<String>,
        failure: ErrorCode,
    ) -> Outcome<Place> {
        check_label(&label)?;
        let mut started = Vec::new();
        for (launch, rect) in tree.geometry().0 {
            let home = &mut self.workspaces[workspace];
            let address = Address {
                workspace: home.id.clone(),
                tab: home.tab_id(home.made_tabs + 1),
                pane: home.name_pane(),
            };
            match self.spawn(launch.clone(), address, rect, failure.clone()) {
                Ok(key) => started.push(key),
                Err(error) => {
                    started
                        .into_iter()
                        .for_each(|key| self.discard(key, Ending::Closed));
                    return Err(error);
                }
            }
        }
        let mut started = started.into_iter();
        let root = tree.filter_map(&mut |_| started.next().map(Node::Pane));
        let tab = self.workspaces[workspace].push_tab(root.expect("a tree has a leaf"), label);
        Ok(self.tab_focus(workspace, tab))
    }

    pub(super) fn announce_tab(&mut self, place: Place) {
        self.emit(wire!(EventData::TabCreated {
            tab: self.tab_info(place)
        }));
        for place in self.siblings(place) {
            self.emit_about(
                place.pane,
                wire!(EventData::PaneCreated {
                    pane: self.pane_info(place)
                }),
            );
        }
        self.layout_changed(place);
    }

    pub(super) fn rename_tab(&mut self, params: TabRenameParams) -> Outcome {
        let place = self.find_tab(&params.tab_id)?;
        check_label([&params.label])?;
        self.tab_mut(place).label = Some(params.label.clone());
        let (workspace_id, tab_id, _) = self.ids(place);
        self.emit(wire!(EventData::TabRenamed {
            tab_id,
            workspace_id,
            label: params.label
        }));
        self.save_soon();
        reply!(TabInfoReply {
            tab: self.tab_info(place)
        })
    }

    pub(super) fn move_tab(&mut self, params: TabMoveParams) -> Outcome {
        let (place, insert_index) = (self.find_tab(&params.tab_id)?, params.insert_index);
        let (workspace_id, tab_id, _) = self.ids(place);
        let Workspace { tabs, active, .. } = &mut self.workspaces[place.workspace];
        ensure!(
            insert_index <= tabs.len(),
            TabMoveFailed,
            "insert_index {insert_index} is out of bounds"
        );
        let moved = reorder(tabs, active, &[place.tab], insert_index);
        let tabs = self.tab_infos(Some(place.workspace));
        if moved {
            self.emit(wire!(EventData::TabMoved {
                tab_id,
                workspace_id,
                insert_index,
                tabs: tabs.clone()
            }));
            self.save_soon();
        }
        reply!(TabListReply { tabs })
    }

    /// Closes the tab that holds `place`, and with its last tab the workspace.
    pub(super) fn close_tab(&mut self, place: Place) {
        let (workspace_id, tab_id, _) = self.ids(place);
        self.emit(wire!(EventData::TabClosed {
            tab_id,
            workspace_id
        }));
        if self.workspaces[place.workspace].tabs.len() == 1 {
            return self.close_workspace(place.workspace);
        }
        for pane in self.workspaces[place.workspace]
            .remove_tab(place.tab)
            .layout
            .panes()
        {
            self.discard(pane, Ending::Closed);
        }
        self.save_soon();
    }
}
