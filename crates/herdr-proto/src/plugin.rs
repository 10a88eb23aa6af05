//! Managing plugins and running their actions.

use std::collections::BTreeMap;

use crate::{
    AgentStatus, InstalledPluginInfo, PaneId, PaneInfo, PluginPlatform, PluginSourceInfo,
    PopupSize, SplitDirection, TabId, WorkspaceId, WorkspaceWorktreeInfo,
};

records! {
    /// What was focused or clicked when an action ran.
    pub struct PluginInvocationContext {
        /// The link that was clicked.
        clicked_url: Option<String>,
        /// Ties the run to its cause.
        correlation_id: Option<String>,
        /// The focused pane's agent.
        focused_pane_agent: Option<String>,
        /// The focused pane's directory.
        focused_pane_cwd: Option<String>,
        /// The pane with the focus.
        focused_pane_id: Option<PaneId>,
        /// The focused pane's status.
        focused_pane_status: Option<AgentStatus>,
        /// What invoked the action.
        invocation_source: Option<String>,
        /// The handler that matched the link.
        link_handler_id: Option<String>,
        /// The selection.
        selected_text: Option<String>,
        /// The tab.
        tab_id: Option<TabId>,
        /// The tab's name.
        tab_label: Option<String>,
        /// The workspace's directory.
        workspace_cwd: Option<String>,
        /// The workspace.
        workspace_id: Option<WorkspaceId>,
        /// The workspace's name.
        workspace_label: Option<String>,
        /// The git checkout.
        worktree: Option<WorkspaceWorktreeInfo>,
    }

    /// An action that can be invoked.
    pub struct PluginActionInfo {
        /// The plugin.
        plugin_id: String,
        /// The action.
        action_id: String,
        /// A program and its arguments.
        command: Vec<String>,
        /// The title to show.
        title: String,
        /// What it applies to.
        contexts: Vec<PluginActionContext> as sparse,
        /// What it does.
        description: Option<String>,
        /// The systems that it runs on.
        platforms: Option<Vec<PluginPlatform>>,
    }

    /// One run of a plugin's command.
    pub struct PluginCommandLogInfo {
        /// The plugin.
        plugin_id: String,
        /// A program and its arguments.
        command: Vec<String>,
        /// The run.
        log_id: String,
        /// When it began.
        started_unix_ms: u64,
        /// How it stands.
        status: PluginCommandStatus,
        /// The action.
        action_id: Option<String>,
        /// Why it could not run.
        error: Option<String>,
        /// The event.
        event: Option<String>,
        /// Its exit status.
        exit_code: Option<i32>,
        /// When it ended.
        finished_unix_ms: Option<u64>,
        /// What it wrote to standard error.
        stderr: Option<String>,
        /// What it wrote to standard output.
        stdout: Option<String>,
    }

    /// A pane that a plugin opened.
    pub struct PluginPaneInfo {
        /// The plugin.
        plugin_id: String,
        /// The pane's id in the plugin's manifest.
        entrypoint: String,
        /// The pane.
        pane: PaneInfo,
    }

    /// Parameters of `plugin.action.invoke`.
    pub struct PluginActionInvokeParams {
        /// The action.
        action_id: String,
        /// What was focused or clicked.
        context: Option<PluginInvocationContext>,
        /// The plugin.
        plugin_id: Option<String>,
    }

    /// Parameters of `plugin.action.list`.
    pub struct PluginActionListParams {
        /// The plugin.
        plugin_id: Option<String>,
    }

    /// Parameters of `plugin.link`.
    pub struct PluginLinkParams {
        /// Its directory.
        path: String,
        /// Whether the plugin runs.
        enabled: bool = true,
        /// Where the plugin came from.
        source: Option<PluginSourceInfo>,
    }

    /// Parameters of `plugin.list`.
    pub struct PluginListParams {
        /// The plugin.
        plugin_id: Option<String>,
    }

    /// Parameters of `plugin.log.list`.
    pub struct PluginLogListParams {
        /// The most entries to return.
        limit: Option<usize>,
        /// The plugin.
        plugin_id: Option<String>,
    }

    /// Parameters of `plugin.pane.close`.
    pub struct PluginPaneCloseParams {
        /// The pane.
        pane_id: PaneId,
    }

    /// Parameters of `plugin.pane.focus`.
    pub struct PluginPaneFocusParams {
        /// The pane.
        pane_id: PaneId,
    }

    /// Parameters of `plugin.pane.open`.
    pub struct PluginPaneOpenParams {
        /// The plugin.
        plugin_id: String,
        /// The pane's id in the plugin's manifest.
        entrypoint: String,
        /// The working directory.
        cwd: Option<String>,
        /// The direction.
        direction: Option<SplitDirection>,
        /// Environment variables to add.
        env: BTreeMap<String, String> as sparse,
        /// Whether to give it the focus.
        focus: bool = false,
        /// The height.
        height: Option<PopupSize>,
        /// Where it goes.
        placement: Option<PluginPanePlacement>,
        /// The pane to act on.
        target_pane_id: Option<PaneId>,
        /// The width.
        width: Option<PopupSize>,
        /// The workspace.
        workspace_id: Option<WorkspaceId>,
    }

    /// Parameters of `plugin.enable` and `plugin.disable`.
    pub struct PluginSetEnabledParams {
        /// The plugin.
        plugin_id: String,
    }

    /// Parameters of `plugin.unlink`.
    pub struct PluginUnlinkParams {
        /// The plugin.
        plugin_id: String,
    }

    /// The reply to `plugin.link`.
    pub struct PluginLinkedReply {
        /// The plugin.
        plugin: InstalledPluginInfo,
    }

    /// The reply to `plugin.list`.
    pub struct PluginListReply {
        /// The plugins.
        plugins: Vec<InstalledPluginInfo>,
    }

    /// The reply to `plugin.unlink`.
    pub struct PluginUnlinkedReply {
        /// The plugin.
        plugin_id: String,
        /// Whether there was one to remove.
        removed: bool,
    }

    /// The reply to `plugin.enable`.
    pub struct PluginEnabledReply {
        /// The plugin.
        plugin: InstalledPluginInfo,
    }

    /// The reply to `plugin.disable`.
    pub struct PluginDisabledReply {
        /// The plugin.
        plugin: InstalledPluginInfo,
    }

    /// The reply to `plugin.action.list`.
    pub struct PluginActionListReply {
        /// The actions.
        actions: Vec<PluginActionInfo>,
    }

    /// The reply to `plugin.action.invoke`.
    pub struct PluginActionInvokedReply {
        /// The action.
        action: PluginActionInfo,
        /// What was focused or clicked.
        context: PluginInvocationContext,
        /// The run that was started.
        log: PluginCommandLogInfo,
    }

    /// The reply to `plugin.log.list`.
    pub struct PluginLogListReply {
        /// The runs.
        logs: Vec<PluginCommandLogInfo>,
    }

    /// The reply to `plugin.pane.open`, except for a popup.
    pub struct PluginPaneOpenedReply {
        /// The pane.
        plugin_pane: PluginPaneInfo,
    }

    /// The reply to `plugin.pane.focus`.
    pub struct PluginPaneFocusedReply {
        /// The pane.
        plugin_pane: PluginPaneInfo,
    }

    /// The reply to `plugin.pane.close`.
    pub struct PluginPaneClosedReply {
        /// The pane.
        pane_id: PaneId,
    }
}

string_enums! {
    /// Where a plugin's pane opens.
    pub enum PluginPanePlacement {
        Overlay = "overlay",
        Popup = "popup",
        Split = "split",
        Tab = "tab",
        Zoomed = "zoomed",
    }

    /// What an action applies to.
    pub enum PluginActionContext {
        Global = "global",
        Workspace = "workspace",
        Tab = "tab",
        Pane = "pane",
        Selection = "selection",
    }

    /// How a plugin's command stands.
    pub enum PluginCommandStatus {
        Running = "running",
        Succeeded = "succeeded",
        Failed = "failed",
    }
}
