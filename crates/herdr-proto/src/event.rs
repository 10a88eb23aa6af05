//! Changes to the session.

use std::collections::BTreeMap;

use crate::{
    AgentStatus, PaneId, PaneInfo, PaneLayoutSnapshot, TabId, TabInfo, WorkspaceId, WorkspaceInfo,
    WorktreeInfo,
};

tagged_enums! {
    /// The details of a change to the session.
    pub enum EventData by "type" {
        /// A workspace was opened.
        "workspace_created" => WorkspaceCreated {
            /// The workspace.
            workspace: WorkspaceInfo,
        }
        /// A workspace changed.
        "workspace_updated" => WorkspaceUpdated {
            /// The workspace.
            workspace: WorkspaceInfo,
        }
        /// A workspace's reported values changed.
        "workspace_metadata_updated" => WorkspaceMetadataUpdated {
            /// The workspace.
            workspace: WorkspaceInfo,
        }
        /// A workspace was closed.
        "workspace_closed" => WorkspaceClosed {
            /// The workspace.
            workspace_id: WorkspaceId,
            /// The workspace.
            workspace: Option<WorkspaceInfo>,
        }
        /// A workspace was renamed.
        "workspace_renamed" => WorkspaceRenamed {
            /// The workspace.
            workspace_id: WorkspaceId,
            /// The name shown to the user.
            label: String,
        }
        /// A workspace changed place.
        "workspace_moved" => WorkspaceMoved {
            /// The workspace.
            workspace_id: WorkspaceId,
            /// The position to insert at, from 0.
            insert_index: usize,
            /// The workspaces, in order.
            workspaces: Vec<WorkspaceInfo>,
        }
        /// A block of workspaces changed place.
        "workspace_reordered" => WorkspaceReordered {
            /// The workspaces that move.
            workspace_ids: Vec<WorkspaceId>,
            /// The workspaces, in order.
            workspaces: Vec<WorkspaceInfo>,
            /// The workspace that the block goes before; none means the end.
            before_workspace_id: Option<WorkspaceId>,
        }
        /// A workspace got the focus.
        "workspace_focused" => WorkspaceFocused {
            /// The workspace.
            workspace_id: WorkspaceId,
        }
        /// A worktree was made.
        "worktree_created" => WorktreeCreated {
            /// The workspace.
            workspace: WorkspaceInfo,
            /// The git checkout.
            worktree: WorktreeInfo,
        }
        /// A worktree was opened.
        "worktree_opened" => WorktreeOpened {
            /// Whether a workspace was already open on it.
            already_open: bool,
            /// The workspace.
            workspace: WorkspaceInfo,
            /// The git checkout.
            worktree: WorktreeInfo,
        }
        /// A worktree was removed.
        "worktree_removed" => WorktreeRemoved {
            /// The workspace.
            workspace_id: WorkspaceId,
            /// Whether removal was forced.
            forced: bool,
            /// The git checkout.
            worktree: WorktreeInfo,
            /// The workspace.
            workspace: Option<WorkspaceInfo>,
        }
        /// A tab was opened.
        "tab_created" => TabCreated {
            /// The tab.
            tab: TabInfo,
        }
        /// A tab was closed.
        "tab_closed" => TabClosed {
            /// The tab.
            tab_id: TabId,
            /// The workspace.
            workspace_id: WorkspaceId,
        }
        /// A tab was renamed.
        "tab_renamed" => TabRenamed {
            /// The tab.
            tab_id: TabId,
            /// The workspace.
            workspace_id: WorkspaceId,
            /// The name shown to the user.
            label: String,
        }
        /// A tab changed place.
        "tab_moved" => TabMoved {
            /// The tab.
            tab_id: TabId,
            /// The workspace.
            workspace_id: WorkspaceId,
            /// The position to insert at, from 0.
            insert_index: usize,
            /// The tabs, in order.
            tabs: Vec<TabInfo>,
        }
        /// A tab got the focus.
        "tab_focused" => TabFocused {
            /// The tab.
            tab_id: TabId,
            /// The workspace.
            workspace_id: WorkspaceId,
        }
        /// A pane was opened.
        "pane_created" => PaneCreated {
            /// The pane.
            pane: PaneInfo,
        }
        /// A pane was closed.
        "pane_closed" => PaneClosed {
            /// The pane.
            pane_id: PaneId,
            /// The workspace.
            workspace_id: WorkspaceId,
        }
        /// A pane changed.
        "pane_updated" => PaneUpdated {
            /// The pane.
            pane: PaneInfo,
        }
        /// A pane got the focus.
        "pane_focused" => PaneFocused {
            /// The pane.
            pane_id: PaneId,
            /// The workspace.
            workspace_id: WorkspaceId,
        }
        /// A pane went to another tab.
        "pane_moved" => PaneMoved {
            /// The pane.
            pane: PaneInfo,
            /// The pane's id before the move.
            previous_pane_id: PaneId,
            /// The tab it left.
            previous_tab_id: TabId,
            /// The workspace it was in.
            previous_workspace_id: WorkspaceId,
            /// The tab that the move emptied.
            closed_tab_id: Option<TabId>,
            /// The workspace that the move emptied.
            closed_workspace_id: Option<WorkspaceId>,
            /// The tab made for the pane.
            created_tab: Option<TabInfo>,
            /// The workspace made for the pane.
            created_workspace: Option<WorkspaceInfo>,
        }
        /// A pane printed something.
        "pane_output_changed" => PaneOutputChanged {
            /// The pane.
            pane_id: PaneId,
            /// The workspace.
            workspace_id: WorkspaceId,
            /// A change counter.
            revision: u64,
        }
        /// A pane's program ended.
        "pane_exited" => PaneExited {
            /// The pane.
            pane_id: PaneId,
            /// The workspace.
            workspace_id: WorkspaceId,
        }
        /// An agent came to a pane or left it.
        "pane_agent_detected" => PaneAgentDetected {
            /// The pane.
            pane_id: PaneId,
            /// The workspace.
            workspace_id: WorkspaceId,
            /// The kind of agent, such as `claude`.
            agent: Option<String>,
            /// The agent's last status.
            final_status: Option<AgentStatus>,
            /// Whether the agent left the pane.
            released: bool as sparse,
        }
        /// An agent's status changed.
        "pane_agent_status_changed" => PaneAgentStatusChanged {
            /// The pane.
            pane_id: PaneId,
            /// The workspace.
            workspace_id: WorkspaceId,
            /// The agent's status.
            agent_status: AgentStatus,
            /// The kind of agent, such as `claude`.
            agent: Option<String>,
            /// A name to show in place of the kind.
            display_agent: Option<String>,
            /// Words to show in place of each status.
            state_labels: BTreeMap<String, String> as sparse,
            /// The title to show.
            title: Option<String>,
        }
        /// A tab's layout changed.
        "layout_updated" => LayoutUpdated {
            /// The tab's layout.
            layout: PaneLayoutSnapshot,
        }
    }
}

string_enums! {
    /// The kinds of change to the session.
    pub enum EventKind {
        WorkspaceCreated = "workspace_created",
        WorkspaceUpdated = "workspace_updated",
        WorkspaceMetadataUpdated = "workspace_metadata_updated",
        WorkspaceClosed = "workspace_closed",
        WorkspaceRenamed = "workspace_renamed",
        WorkspaceMoved = "workspace_moved",
        WorkspaceReordered = "workspace_reordered",
        WorkspaceFocused = "workspace_focused",
        WorktreeCreated = "worktree_created",
        WorktreeOpened = "worktree_opened",
        WorktreeRemoved = "worktree_removed",
        TabCreated = "tab_created",
        TabClosed = "tab_closed",
        TabRenamed = "tab_renamed",
        TabMoved = "tab_moved",
        TabFocused = "tab_focused",
        PaneCreated = "pane_created",
        PaneClosed = "pane_closed",
        PaneUpdated = "pane_updated",
        PaneFocused = "pane_focused",
        PaneMoved = "pane_moved",
        PaneOutputChanged = "pane_output_changed",
        PaneExited = "pane_exited",
        PaneAgentDetected = "pane_agent_detected",
        PaneAgentStatusChanged = "pane_agent_status_changed",
        LayoutUpdated = "layout_updated",
    }
}
