//! Git worktrees.

use crate::{PaneInfo, TabInfo, WorkspaceId, WorkspaceInfo};

records! {
    /// A git worktree.
    pub struct WorktreeInfo {
        /// Whether it has no files checked out.
        is_bare: bool,
        /// Whether it is on no branch.
        is_detached: bool,
        /// Whether it is a linked worktree rather than the main one.
        is_linked_worktree: bool,
        /// Whether git would prune it.
        is_prunable: bool,
        /// The name shown to the user.
        label: String,
        /// Its directory.
        path: String,
        /// The branch.
        branch: Option<String>,
        /// The workspace that is open on it.
        open_workspace_id: Option<WorkspaceId>,
    }

    /// The repository whose worktrees are listed.
    pub struct WorktreeSourceInfo {
        /// The same for all checkouts of a repository.
        repo_key: String,
        /// The repository's name.
        repo_name: String,
        /// The repository's directory.
        repo_root: String,
        /// The checkout that was asked about.
        source_checkout_path: String,
        /// The workspace to start from.
        source_workspace_id: Option<WorkspaceId>,
    }

    /// Parameters of `worktree.create`.
    pub struct WorktreeCreateParams {
        /// The revision that a new branch starts at.
        base: Option<String>,
        /// The branch.
        branch: Option<String>,
        /// The working directory.
        cwd: Option<String>,
        /// Whether to give it the focus.
        focus: bool = false,
        /// The name shown to the user.
        label: Option<String>,
        /// Its directory.
        path: Option<String>,
        /// Trust the repository; from protocol 22.
        trust_repository: bool as sparse,
        /// The workspace.
        workspace_id: Option<WorkspaceId>,
    }

    /// Parameters of `worktree.list`.
    pub struct WorktreeListParams {
        /// The working directory.
        cwd: Option<String>,
        /// Trust the repository; from protocol 22.
        trust_repository: bool as sparse,
        /// The workspace.
        workspace_id: Option<WorkspaceId>,
    }

    /// Parameters of `worktree.open`.
    pub struct WorktreeOpenParams {
        /// The branch.
        branch: Option<String>,
        /// The working directory.
        cwd: Option<String>,
        /// Whether to give it the focus.
        focus: bool = false,
        /// The name shown to the user.
        label: Option<String>,
        /// Its directory.
        path: Option<String>,
        /// Trust the repository; from protocol 22.
        trust_repository: bool as sparse,
        /// The workspace.
        workspace_id: Option<WorkspaceId>,
    }

    /// Parameters of `worktree.remove`.
    pub struct WorktreeRemoveParams {
        /// The workspace.
        workspace_id: WorkspaceId,
        /// Remove it even with uncommitted changes.
        force: bool = false,
        /// Trust the repository; from protocol 22.
        trust_repository: bool as sparse,
    }

    /// The reply to `worktree.list`.
    pub struct WorktreeListReply {
        /// The repository.
        source: WorktreeSourceInfo,
        /// The repository's worktrees.
        worktrees: Vec<WorktreeInfo>,
    }

    /// The reply to `worktree.create`.
    pub struct WorktreeCreatedReply {
        /// The first pane.
        root_pane: PaneInfo,
        /// The tab.
        tab: TabInfo,
        /// The workspace.
        workspace: WorkspaceInfo,
        /// The git checkout.
        worktree: WorktreeInfo,
    }

    /// The reply to `worktree.open`.
    pub struct WorktreeOpenedReply {
        /// Whether a workspace was already open on it.
        already_open: bool,
        /// The first pane.
        root_pane: PaneInfo,
        /// The tab.
        tab: TabInfo,
        /// The workspace.
        workspace: WorkspaceInfo,
        /// The git checkout.
        worktree: WorktreeInfo,
    }

    /// The reply to `worktree.remove`.
    pub struct WorktreeRemovedReply {
        /// The workspace.
        workspace_id: WorkspaceId,
        /// Whether removal was forced.
        forced: bool,
        /// Its directory.
        path: String,
    }
}
