//! Tabs.

use std::collections::BTreeMap;

use crate::{AgentStatus, Extra, PaneInfo, TabId, WorkspaceId};

records! {
    /// A tab.
    pub struct TabInfo {
        /// The tab.
        tab_id: TabId,
        /// The workspace.
        workspace_id: WorkspaceId,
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
    }

    /// Names a tab.
    pub struct TabTarget {
        /// The tab.
        tab_id: TabId,
    }

    /// Parameters of `tab.create`.
    pub struct TabCreateParams {
        /// The working directory.
        cwd: Option<String>,
        /// Environment variables to add.
        env: BTreeMap<String, String> as sparse,
        /// Whether to give it the focus.
        focus: bool = false,
        /// The name shown to the user.
        label: Option<String>,
        /// The workspace.
        workspace_id: Option<WorkspaceId>,
    }

    /// Parameters of `tab.list`.
    pub struct TabListParams {
        /// The workspace.
        workspace_id: Option<WorkspaceId>,
    }

    /// Parameters of `tab.move`.
    pub struct TabMoveParams {
        /// The tab.
        tab_id: TabId,
        /// The position to insert at, from 0.
        insert_index: usize,
    }

    /// Parameters of `tab.rename`.
    pub struct TabRenameParams {
        /// The tab.
        tab_id: TabId,
        /// The name shown to the user.
        label: String,
    }

    /// The reply to `tab.get`, `tab.focus` and `tab.rename`.
    pub struct TabInfoReply {
        /// The tab.
        tab: TabInfo,
    }

    /// The reply to `tab.create`.
    pub struct TabCreatedReply {
        /// The first pane.
        root_pane: PaneInfo,
        /// The tab.
        tab: TabInfo,
    }

    /// The reply to `tab.list` and `tab.move`.
    pub struct TabListReply {
        /// The tabs, in order.
        tabs: Vec<TabInfo>,
    }
}

impl From<TabId> for TabTarget {
    fn from(tab_id: TabId) -> Self {
        Self {
            tab_id,
            extra: Extra::new(),
        }
    }
}
