//! The server as a whole, and its window at the desk.

use crate::{
    AgentInfo, PaneId, PaneInfo, PaneLayoutSnapshot, PaneSelectionReadParams, TabId, TabInfo,
    WorkspaceId, WorkspaceInfo,
};

records! {
    /// What a server can do beyond the methods.
    pub struct ServerCapabilities {
        /// Whether it can hand its panes to a new server.
        live_handoff: bool,
        /// Whether the server runs apart from any client.
        detached_server_daemon: bool = false,
        /// The generation of the client endpoint; from protocol 22.
        endpoint_protocol_generation: Option<u32>,
        /// Whether clients can check its health; from protocol 22.
        health_check: bool = false,
        /// Whether clients can pause drawing; from protocol 22.
        surface_interest: bool = false,
    }

    /// A whole session at one moment.
    pub struct SessionSnapshot {
        /// The panes that hold an agent.
        agents: Vec<AgentInfo>,
        /// The layout of each tab.
        layouts: Vec<PaneLayoutSnapshot>,
        /// The panes.
        panes: Vec<PaneInfo>,
        /// The protocol number.
        protocol: u32,
        /// The tabs, in order.
        tabs: Vec<TabInfo>,
        /// The version.
        version: String,
        /// The workspaces, in order.
        workspaces: Vec<WorkspaceInfo>,
        /// The pane with the focus.
        focused_pane_id: Option<PaneId>,
        /// The tab with the focus.
        focused_tab_id: Option<TabId>,
        /// The workspace with the focus.
        focused_workspace_id: Option<WorkspaceId>,
    }

    /// Parameters of `client_shell.surface.set`.
    pub struct ClientShellSurfaceSetParams {
        /// Whether it is in effect.
        active: bool,
    }

    /// Parameters of `client.window_title.set`.
    pub struct ClientWindowTitleSetParams {
        /// The title to show.
        title: String,
    }

    /// Parameters of `command.invoke`.
    pub struct CommandInvokeParams {
        /// The command.
        command_id: String,
        /// The pane.
        pane_id: Option<PaneId>,
        /// The selected text to run it on.
        selection: Option<PaneSelectionReadParams>,
        /// The tab.
        tab_id: Option<TabId>,
        /// The workspace.
        workspace_id: Option<WorkspaceId>,
    }

    /// Parameters of the methods that take none.
    pub struct EmptyParams {}

    /// Parameters of `notification.show`.
    pub struct NotificationShowParams {
        /// The title to show.
        title: String,
        /// The text under the title.
        body: Option<String>,
        /// Where it shows.
        position: Option<ToastHerdrPosition>,
        /// What it plays.
        sound: NotificationShowSound as sparse,
    }

    /// Parameters of `ping`.
    pub struct PingParams {}

    /// Parameters of `product_announcement.dismiss`.
    pub struct ProductAnnouncementDismissParams {
        /// Its id.
        id: String,
        /// The version.
        version: String,
    }

    /// Parameters of `release_notes.dismiss`.
    pub struct ReleaseNotesDismissParams {
        /// The version.
        version: String,
    }

    /// Parameters of `server.live_handoff`.
    pub struct ServerLiveHandoffParams {
        /// The protocol that the new server must speak.
        expected_protocol: Option<u32>,
        /// The version that the new server must have.
        expected_version: Option<String>,
        /// The new server's program.
        import_exe: Option<String>,
    }

    /// The reply to `ping`.
    pub struct PongReply {
        /// The protocol number.
        protocol: u32,
        /// The version.
        version: String,
        /// What else the server can do.
        capabilities: Option<ServerCapabilities>,
    }

    /// The reply to `session.snapshot`.
    pub struct SessionSnapshotReply {
        /// The session.
        snapshot: SessionSnapshot,
    }

    /// The reply to `notification.show`.
    pub struct NotificationShowReply {
        /// Why.
        reason: NotificationShowReason,
        /// Whether it was shown.
        shown: bool,
    }

    /// The reply to `client.window_title.set` and `client.window_title.clear`.
    pub struct ClientWindowTitleReply {
        /// Whether anything changed.
        changed: bool,
        /// Why.
        reason: ClientWindowTitleReason,
    }

    /// The reply to `server.reload_config`.
    pub struct ConfigReloadReply {
        /// Problems with the configuration.
        diagnostics: Vec<String>,
        /// How it stands.
        status: ConfigReloadStatus,
    }

    /// The reply to `client_shell.surface.set`.
    pub struct ClientShellSurfaceSetReply {
        /// Whether it is in effect.
        active: bool,
        /// The version of what the client is shown.
        projection_revision: u64,
    }

    /// The reply of the methods that have nothing to tell.
    pub struct OkReply {}
}

string_enums! {
    /// The sound of a notification.
    pub enum NotificationShowSound {
        None = "none",
        Done = "done",
        Request = "request",
    }

    /// The corner in which a notification shows.
    pub enum ToastHerdrPosition {
        TopLeft = "top-left",
        TopRight = "top-right",
        BottomLeft = "bottom-left",
        BottomRight = "bottom-right",
    }

    /// What happened to the window title.
    pub enum ClientWindowTitleReason {
        Set = "set",
        Cleared = "cleared",
        NoForegroundClient = "no_foreground_client",
    }

    /// How much of the configuration took effect.
    pub enum ConfigReloadStatus {
        Applied = "applied",
        Partial = "partial",
        Failed = "failed",
    }

    /// Why a notification was shown or not.
    pub enum NotificationShowReason {
        Shown = "shown",
        Disabled = "disabled",
        RateLimited = "rate_limited",
        NoForegroundClient = "no_foreground_client",
        Busy = "busy",
    }
}

/// The capability under which the built-in host names its terminal socket.
const TERMINAL_SOCKET: &str = "terminal_socket";
/// The one that says that this socket takes keyboard links.
const TERMINAL_KEYBOARD: &str = "terminal_keyboard";

impl ServerCapabilities {
    /// The socket that serves [terminal streams](crate::terminal). Only the built-in host has one.
    pub fn terminal_socket(&self) -> Option<&std::path::Path> {
        self.extra
            .get(TERMINAL_SOCKET)?
            .as_str()
            .map(std::path::Path::new)
    }

    /// Whether that socket takes [`Keyboard`](crate::terminal::ClientMessage::Keyboard) as a first
    /// line. A host outlives the bridge, so it may be too old for that.
    pub fn has_terminal_keyboard(&self) -> bool {
        self.extra.get(TERMINAL_KEYBOARD) == Some(&true.into())
    }

    /// Announces that the terminal socket takes keyboard links.
    #[must_use]
    pub fn with_terminal_keyboard(mut self) -> Self {
        self.extra.insert(TERMINAL_KEYBOARD.to_owned(), true.into());
        self
    }

    /// Announces the socket that serves terminal streams.
    #[must_use]
    pub fn with_terminal_socket(mut self, path: impl Into<String>) -> Self {
        self.extra
            .insert(TERMINAL_SOCKET.to_owned(), path.into().into());
        self
    }
}
