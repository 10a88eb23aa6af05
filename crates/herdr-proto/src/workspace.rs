//! Workspaces.

use std::collections::BTreeMap;

use crate::{AgentStatus, Extra, PaneInfo, TabId, TabInfo, WorkspaceId};

records! {
    /// A workspace.
    pub struct WorkspaceInfo {
        /// The workspace.
        workspace_id: WorkspaceId,
        /// The tab in front.
        active_tab_id: TabId,
        /// The most pressing status among its agents.
        agent_status: AgentStatus,
        /// Whether it has the focus.
        focused: bool,
        /// The name shown to the user.
        label: String,
        /// The number shown to the user.
        number: usize,
        /// How many panes it holds.
        pane_count: usize,
        /// How many tabs it holds.
        tab_count: usize,
        /// Named values attached by reporters.
        tokens: BTreeMap<String, String> as sparse,
        /// The git checkout.
        worktree: Option<WorkspaceWorktreeInfo>,
    }

    /// The git checkout that a workspace is in.
    pub struct WorkspaceWorktreeInfo {
        /// The checkout's directory.
        checkout_path: String,
        /// Whether it is a linked worktree rather than the main one.
        is_linked_worktree: bool,
        /// The same for all checkouts of a repository.
        repo_key: String,
        /// The repository's name.
        repo_name: String,
        /// The repository's directory.
        repo_root: String,
    }

    /// Names a workspace.
    pub struct WorkspaceTarget {
        /// The workspace.
        workspace_id: WorkspaceId,
    }

    /// Parameters of `workspace.close`.
    pub struct WorkspaceCloseParams {
        /// The workspace.
        workspace_id: WorkspaceId,
        /// Close its worktree group too; from protocol 22.
        close_group: bool as sparse,
    }

    /// Parameters of `workspace.create`.
    pub struct WorkspaceCreateParams {
        /// The working directory.
        cwd: Option<String>,
        /// Environment variables to add.
        env: BTreeMap<String, String> as sparse,
        /// Whether to give it the focus.
        focus: bool = false,
        /// The name shown to the user.
        label: Option<String>,
        /// The workspace to start from.
        source_workspace_id: Option<WorkspaceId>,
    }

    /// Parameters of `workspace.move_block`.
    pub struct WorkspaceMoveBlockParams {
        /// The workspaces that move.
        workspace_ids: Vec<WorkspaceId>,
        /// The workspace that the block goes before; none means the end.
        before_workspace_id: Option<WorkspaceId>,
    }

    /// Parameters of `workspace.move`.
    pub struct WorkspaceMoveParams {
        /// The workspace.
        workspace_id: WorkspaceId,
        /// The position to insert at, from 0.
        insert_index: usize,
    }

    /// Parameters of `workspace.rename`.
    pub struct WorkspaceRenameParams {
        /// The workspace.
        workspace_id: WorkspaceId,
        /// The name shown to the user.
        label: String,
    }

    /// The reply to `workspace.get`, `workspace.focus` and `workspace.rename`.
    pub struct WorkspaceInfoReply {
        /// The workspace.
        workspace: WorkspaceInfo,
    }

    /// The reply to `workspace.create`.
    pub struct WorkspaceCreatedReply {
        /// The first pane.
        root_pane: PaneInfo,
        /// The tab.
        tab: TabInfo,
        /// The workspace.
        workspace: WorkspaceInfo,
    }

    /// The reply to `workspace.list`, `workspace.move` and `workspace.move_block`.
    pub struct WorkspaceListReply {
        /// The workspaces, in order.
        workspaces: Vec<WorkspaceInfo>,
    }
}

impl From<WorkspaceId> for WorkspaceTarget {
    fn from(workspace_id: WorkspaceId) -> Self {
        Self {
            workspace_id,
            extra: Extra::new(),
        }
    }
}
