//! Subscribing to events, and waiting for one.

use std::collections::BTreeMap;

use crate::{
    AgentStatus, EventEnvelope, Extra, OutputMatch, PaneId, PaneReadResult, PaneScrollInfo,
    ReadSource, TabId, WorkspaceId,
};

tagged_enums! {
    /// Something to be told about.
    pub enum Subscription by "type" {
        /// A workspace was opened.
        "workspace.created" => WorkspaceCreated {}
        /// A workspace changed.
        "workspace.updated" => WorkspaceUpdated {}
        /// A workspace's reported values changed.
        "workspace.metadata_updated" => WorkspaceMetadataUpdated {}
        /// A workspace was renamed.
        "workspace.renamed" => WorkspaceRenamed {}
        /// A workspace changed place.
        "workspace.moved" => WorkspaceMoved {}
        /// A block of workspaces changed place.
        "workspace.reordered" => WorkspaceReordered {}
        /// A workspace was closed.
        "workspace.closed" => WorkspaceClosed {}
        /// A workspace got the focus.
        "workspace.focused" => WorkspaceFocused {}
        /// A worktree was made.
        "worktree.created" => WorktreeCreated {}
        /// A worktree was opened.
        "worktree.opened" => WorktreeOpened {}
        /// A worktree was removed.
        "worktree.removed" => WorktreeRemoved {}
        /// A tab was opened.
        "tab.created" => TabCreated {}
        /// A tab was closed.
        "tab.closed" => TabClosed {}
        /// A tab got the focus.
        "tab.focused" => TabFocused {}
        /// A tab was renamed.
        "tab.renamed" => TabRenamed {}
        /// A tab changed place.
        "tab.moved" => TabMoved {}
        /// A pane was opened.
        "pane.created" => PaneCreated {}
        /// A pane was closed.
        "pane.closed" => PaneClosed {}
        /// A pane changed.
        "pane.updated" => PaneUpdated {}
        /// A pane got the focus.
        "pane.focused" => PaneFocused {}
        /// A pane went to another tab.
        "pane.moved" => PaneMoved {}
        /// A pane's program ended.
        "pane.exited" => PaneExited {}
        /// An agent came to a pane or left it.
        "pane.agent_detected" => PaneAgentDetected {}
        /// A pane printed a match.
        "pane.output_matched" => PaneOutputMatched {
            /// The pane.
            pane_id: PaneId,
            /// What to look for.
            r#match: OutputMatch,
            /// Which part of the pane.
            source: ReadSource,
            /// How many lines, counted from the end.
            lines: Option<u32>,
            /// Whether to drop escape sequences.
            strip_ansi: bool = true,
        }
        /// An agent's status changed.
        "pane.agent_status_changed" => PaneAgentStatusChanged {
            /// The pane.
            pane_id: PaneId,
            /// Only with this status.
            agent_status: Option<AgentStatus>,
        }
        /// A pane scrolled.
        "pane.scroll_changed" => PaneScrollChanged {
            /// The pane.
            pane_id: PaneId,
        }
        /// A tab's layout changed.
        "layout.updated" => LayoutUpdated {}
    }

    /// The event that `events.wait` waits for.
    pub enum EventMatch by "event" {
        /// A workspace was opened.
        "workspace_created" => WorkspaceCreated {
            /// Only with this workspace.
            workspace_id: Option<WorkspaceId>,
        }
        /// A workspace changed.
        "workspace_updated" => WorkspaceUpdated {
            /// The workspace.
            workspace_id: WorkspaceId,
        }
        /// A workspace was closed.
        "workspace_closed" => WorkspaceClosed {
            /// The workspace.
            workspace_id: WorkspaceId,
        }
        /// A workspace was renamed.
        "workspace_renamed" => WorkspaceRenamed {
            /// The workspace.
            workspace_id: WorkspaceId,
            /// Only with this new name.
            label: Option<String>,
        }
        /// A workspace changed place.
        "workspace_moved" => WorkspaceMoved {
            /// The workspace.
            workspace_id: WorkspaceId,
        }
        /// A workspace got the focus.
        "workspace_focused" => WorkspaceFocused {
            /// The workspace.
            workspace_id: WorkspaceId,
        }
        /// A tab was opened.
        "tab_created" => TabCreated {
            /// Only with this tab.
            tab_id: Option<TabId>,
            /// Only with this workspace.
            workspace_id: Option<WorkspaceId>,
        }
        /// A tab was closed.
        "tab_closed" => TabClosed {
            /// The tab.
            tab_id: TabId,
        }
        /// A tab was renamed.
        "tab_renamed" => TabRenamed {
            /// The tab.
            tab_id: TabId,
            /// Only with this new name.
            label: Option<String>,
        }
        /// A tab changed place.
        "tab_moved" => TabMoved {
            /// The tab.
            tab_id: TabId,
        }
        /// A tab got the focus.
        "tab_focused" => TabFocused {
            /// The tab.
            tab_id: TabId,
        }
        /// A pane was opened.
        "pane_created" => PaneCreated {
            /// Only with this pane.
            pane_id: Option<PaneId>,
            /// Only with this workspace.
            workspace_id: Option<WorkspaceId>,
        }
        /// A pane was closed.
        "pane_closed" => PaneClosed {
            /// The pane.
            pane_id: PaneId,
        }
        /// A pane got the focus.
        "pane_focused" => PaneFocused {
            /// The pane.
            pane_id: PaneId,
        }
        /// A pane went to another tab.
        "pane_moved" => PaneMoved {
            /// The pane.
            pane_id: PaneId,
        }
        /// A pane printed something.
        "pane_output_changed" => PaneOutputChanged {
            /// The pane.
            pane_id: PaneId,
            /// The lowest revision that counts.
            min_revision: Option<u64>,
        }
        /// A pane's program ended.
        "pane_exited" => PaneExited {
            /// The pane.
            pane_id: PaneId,
        }
        /// An agent came to a pane or left it.
        "pane_agent_detected" => PaneAgentDetected {
            /// The pane.
            pane_id: PaneId,
            /// Only with this kind of agent.
            agent: Option<String>,
        }
        /// An agent's status changed.
        "pane_agent_status_changed" => PaneAgentStatusChanged {
            /// The pane.
            pane_id: PaneId,
            /// The agent's status.
            agent_status: AgentStatus,
        }
    }
}

records! {
    /// The status of a watched pane changed.
    pub struct PaneAgentStatusChangedEvent {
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

    /// A watched pane printed a match.
    pub struct PaneOutputMatchedEvent {
        /// The pane.
        pane_id: PaneId,
        /// The line that matched.
        matched_line: String,
        /// The text that was read.
        read: PaneReadResult,
    }

    /// A watched pane scrolled.
    pub struct PaneScrollChangedEvent {
        /// The pane.
        pane_id: PaneId,
        /// The workspace.
        workspace_id: WorkspaceId,
        /// The scroll position.
        scroll: PaneScrollInfo,
    }

    /// Parameters of `events.subscribe`.
    pub struct EventsSubscribeParams {
        /// What to be told about.
        subscriptions: Vec<Subscription>,
    }

    /// Parameters of `events.wait`.
    pub struct EventsWaitParams {
        /// The event to wait for.
        match_event: EventMatch,
        /// The longest wait, in milliseconds.
        timeout_ms: Option<u64>,
    }

    /// The reply to `events.subscribe`.
    pub struct SubscriptionStartedReply {}

    /// The reply to `events.wait`.
    pub struct WaitMatchedReply {
        /// The event.
        event: EventEnvelope,
    }
}

string_enums! {
    /// The kinds of news from a subscription to one pane.
    pub enum SubscriptionEventKind {
        PaneOutputMatched = "pane.output_matched",
        PaneAgentStatusChanged = "pane.agent_status_changed",
        PaneScrollChanged = "pane.scroll_changed",
    }
}

impl Subscription {
    /// Every subscription that names no pane.
    pub fn session_wide() -> Vec<Self> {
        macro_rules! all {
            ($($variant:ident)*) => { vec![$(Self::$variant { extra: Extra::new() }),*] };
        }
        all! {
            WorkspaceCreated WorkspaceUpdated WorkspaceMetadataUpdated WorkspaceRenamed
            WorkspaceMoved WorkspaceReordered WorkspaceClosed WorkspaceFocused WorktreeCreated
            WorktreeOpened WorktreeRemoved TabCreated TabClosed TabFocused TabRenamed TabMoved
            PaneCreated PaneClosed PaneUpdated PaneFocused PaneMoved PaneExited PaneAgentDetected
            LayoutUpdated
        }
    }

    /// Every change of status in one pane.
    pub fn agent_status(pane_id: PaneId) -> Self {
        Self::PaneAgentStatusChanged {
            pane_id,
            agent_status: None,
            extra: Extra::new(),
        }
    }
}
