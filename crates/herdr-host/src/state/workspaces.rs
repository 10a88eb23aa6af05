//! Making, ordering and closing workspaces.

use herdr_proto::{
    ErrorCode, WorkspaceCloseParams, WorkspaceCreateParams, WorkspaceId, WorkspaceMoveBlockParams,
    WorkspaceMoveParams, WorkspaceRenameParams, WorkspaceWorktreeInfo,
};

use super::{Launch, Place, State, Workspace, check_label, layout::Node, reorder, spell};
use crate::{answer::Outcome, terminal::Ending};

impl Workspace {
    pub(super) fn new(id: WorkspaceId, label: Option<String>) -> Self {
        Self {
            id,
            label,
            tabs: Vec::new(),
            active: 0,
            made_tabs: 0,
            made_panes: 0,
            tokens: Default::default(),
            worktree: None,
        }
    }
}

impl State {
    pub(super) fn create_workspace(&mut self, params: WorkspaceCreateParams) -> Outcome {
        let source = match &params.source_workspace_id {
            Some(id) => Some(self.workspace_focus(self.find_workspace(id)?)),
            None => self.focus(),
        };
        let mut launch = Launch::shell(params.cwd, params.env);
        launch.cwd = launch.cwd.or_else(|| source.map(|place| self.cwd(place)));
        let place = self.open_workspace(launch, params.label, None, params.focus)?;
        reply!(WorkspaceCreatedReply {
            workspace: self.workspace_info(place.workspace),
            tab: self.tab_info(place),
            root_pane: self.pane_info(place),
        })
    }

    /// Opens a workspace with one pane, and emits the events of all that it made.
    pub(crate) fn open_workspace(
        &mut self,
        launch: Launch,
        label: Option<String>,
        worktree: Option<WorkspaceWorktreeInfo>,
        focus: bool,
    ) -> Outcome<Place> {
        check_label(&label)?;
        launch.check()?;
        let index = self.push_workspace(label);
        self.workspaces[index].worktree = worktree;
        let place = self
            .spawn_tab(
                index,
                &Node::Pane(launch),
                None,
                ErrorCode::WorkspaceCreateFailed,
            )
            .inspect_err(|_| drop(self.workspaces.pop()))?;
        if focus {
            self.show(place);
        }
        self.emit(wire!(EventData::WorkspaceCreated {
            workspace: self.workspace_info(index)
        }));
        self.announce_tab(place);
        Ok(place)
    }

    /// Adds a workspace, to which the caller must add a tab.
    pub(super) fn push_workspace(&mut self, label: Option<String>) -> usize {
        self.made_workspaces += 1;
        let id = format!("w{}", spell(self.made_workspaces));
        self.workspaces.push(Workspace::new(id.into(), label));
        self.workspaces.len() - 1
    }

    /// Sets the checkout that a workspace stands for, and emits `workspace_updated` on a change.
    pub(crate) fn set_worktree(&mut self, index: usize, worktree: Option<WorkspaceWorktreeInfo>) {
        if self.workspaces[index].worktree != worktree {
            self.workspaces[index].worktree = worktree;
            self.emit(wire!(EventData::WorkspaceUpdated {
                workspace: self.workspace_info(index)
            }));
            self.save_soon();
        }
    }

    pub(super) fn rename_workspace(&mut self, params: WorkspaceRenameParams) -> Outcome {
        let index = self.find_workspace(&params.workspace_id)?;
        check_label([&params.label])?;
        self.workspaces[index].label = Some(params.label.clone());
        let workspace_id = self.workspaces[index].id.clone();
        self.emit(wire!(EventData::WorkspaceRenamed {
            workspace_id,
            label: params.label
        }));
        self.save_soon();
        reply!(WorkspaceInfoReply {
            workspace: self.workspace_info(index)
        })
    }

    pub(super) fn move_workspace(&mut self, params: WorkspaceMoveParams) -> Outcome {
        let (index, insert_index) = (
            self.find_workspace(&params.workspace_id)?,
            params.insert_index,
        );
        ensure!(
            insert_index <= self.workspaces.len(),
            WorkspaceMoveFailed,
            "insert_index {insert_index} is out of bounds"
        );
        let workspace_id = self.workspaces[index].id.clone();
        if reorder(
            &mut self.workspaces,
            &mut self.active,
            &[index],
            insert_index,
        ) {
            let workspaces = self.workspace_infos();
            self.emit(wire!(EventData::WorkspaceMoved {
                workspace_id,
                insert_index,
                workspaces
            }));
            self.save_soon();
        }
        reply!(WorkspaceListReply {
            workspaces: self.workspace_infos()
        })
    }

    pub(super) fn move_workspaces(&mut self, params: WorkspaceMoveBlockParams) -> Outcome {
        let mut block = Vec::new();
        for id in &params.workspace_ids {
            let index = self.find_workspace(id)?;
            ensure!(
                !block.contains(&index),
                WorkspaceMoveBlockFailed,
                "workspace {id} is named twice"
            );
            block.push(index);
        }
        ensure!(
            !block.is_empty(),
            WorkspaceMoveBlockFailed,
            "workspace_ids must not be empty"
        );
        let before = params
            .before_workspace_id
            .map(|id| self.find_workspace(&id))
            .transpose()?;
        ensure!(
            before.is_none_or(|before| !block.contains(&before)),
            WorkspaceMoveBlockFailed,
            "before_workspace_id is one of the workspaces to move"
        );

        let id = |index: &usize| self.workspaces[*index].id.clone();
        let (workspace_ids, before_workspace_id) =
            (block.iter().map(id).collect(), before.as_ref().map(id));
        let before = before.unwrap_or(self.workspaces.len());
        if reorder(&mut self.workspaces, &mut self.active, &block, before) {
            let workspaces = self.workspace_infos();
            self.emit(wire!(EventData::WorkspaceReordered {
                workspace_ids,
                before_workspace_id,
                workspaces
            }));
            self.save_soon();
        }
        reply!(WorkspaceListReply {
            workspaces: self.workspace_infos()
        })
    }

    pub(super) fn close_workspaces(&mut self, params: WorkspaceCloseParams) -> Outcome {
        let named = self.find_workspace(&params.workspace_id)?;
        let repository = |index: usize| Some(&self.workspaces[index].worktree.as_ref()?.repo_key);
        let main = self.workspaces[named]
            .worktree
            .as_ref()
            .filter(|tree| !tree.is_linked_worktree);
        let group = main
            .filter(|_| params.close_group)
            .map(|tree| &tree.repo_key);
        let closing: Vec<usize> = (0..self.workspaces.len())
            .filter(|index| *index == named || (group.is_some() && repository(*index) == group))
            .collect();
        for index in closing.into_iter().rev() {
            self.close_workspace(index);
        }
        reply!(OkReply {})
    }

    /// Ends every pane of a workspace, and emits `workspace_closed`.
    pub(crate) fn close_workspace(&mut self, index: usize) {
        let info = self.workspace_info(index);
        let workspace_id = info.workspace_id.clone();
        self.emit(wire!(EventData::WorkspaceClosed {
            workspace_id,
            workspace: Some(info)
        }));
        for tab in self.remove_workspace(index).tabs {
            for pane in tab.layout.panes() {
                self.discard(pane, Ending::Closed);
            }
        }
        self.save_soon();
    }

    /// Takes a workspace out of the list. If it had the focus, the one after it gets it.
    pub(super) fn remove_workspace(&mut self, index: usize) -> Workspace {
        let workspace = self.workspaces.remove(index);
        let active = self.active - usize::from(index < self.active);
        self.active = active.min(self.workspaces.len().saturating_sub(1));
        workspace
    }
}
