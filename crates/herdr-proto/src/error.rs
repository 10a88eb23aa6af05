//! Errors that a server answers with.

use std::fmt;

use crate::Extra;

records! {
    /// Why a request failed.
    pub struct ErrorBody {
        /// For programs.
        code: ErrorCode,
        /// For people.
        message: String,
    }
}

impl ErrorBody {
    /// An error with no unknown fields.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            extra: Extra::new(),
        }
    }
}

impl fmt::Display for ErrorBody {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)
    }
}

impl std::error::Error for ErrorBody {}

string_enums! {
    /// The codes that Herdr 0.8.2 and the built-in host answer with. The API allows any string.
    pub enum ErrorCode as "examples" {
        InternalError = "internal_error",
        /// The built-in host does not have this method. Herdr never sends it.
        Unsupported = "unsupported",
        AgentBlocked = "agent_blocked",
        AgentExplainUnavailable = "agent_explain_unavailable",
        AgentLaunchPending = "agent_launch_pending",
        AgentNameTaken = "agent_name_taken",
        AgentNotFound = "agent_not_found",
        AgentNotIdle = "agent_not_idle",
        AgentNotReady = "agent_not_ready",
        AgentNotRunning = "agent_not_running",
        AgentPaneBusy = "agent_pane_busy",
        AgentPaneNotFound = "agent_pane_not_found",
        AgentPaneUnavailable = "agent_pane_unavailable",
        AgentPromptFailed = "agent_prompt_failed",
        AgentPromptStalled = "agent_prompt_stalled",
        AgentSendKeysFailed = "agent_send_keys_failed",
        AgentStartInputFailed = "agent_start_input_failed",
        AgentTargetAmbiguous = "agent_target_ambiguous",
        AmbiguousPluginAction = "ambiguous_plugin_action",
        AmbiguousWorktreeBranch = "ambiguous_worktree_branch",
        CellSizeUnavailable = "cell_size_unavailable",
        ConfirmationRequired = "confirmation_required",
        DirtyWorktreeRequiresForce = "dirty_worktree_requires_force",
        DuplicatePluginActionId = "duplicate_plugin_action_id",
        DuplicatePluginLinkHandlerId = "duplicate_plugin_link_handler_id",
        DuplicatePluginPaneId = "duplicate_plugin_pane_id",
        EmptyAgentPrompt = "empty_agent_prompt",
        FeatureDisabled = "feature_disabled",
        GraphicsBudgetExceeded = "graphics_budget_exceeded",
        HandoffFailed = "handoff_failed",
        ImageTooLarge = "image_too_large",
        IntegrationInstallFailed = "integration_install_failed",
        IntegrationUninstallFailed = "integration_uninstall_failed",
        InvalidAgent = "invalid_agent",
        InvalidAgentArgument = "invalid_agent_argument",
        InvalidAgentName = "invalid_agent_name",
        InvalidAgentTimeout = "invalid_agent_timeout",
        InvalidAgentView = "invalid_agent_view",
        InvalidEnv = "invalid_env",
        InvalidFrame = "invalid_frame",
        InvalidFrameFile = "invalid_frame_file",
        InvalidImage = "invalid_image",
        InvalidKey = "invalid_key",
        InvalidLayerId = "invalid_layer_id",
        InvalidLayout = "invalid_layout",
        InvalidMetadataRequest = "invalid_metadata_request",
        InvalidMetadataSource = "invalid_metadata_source",
        InvalidMetadataToken = "invalid_metadata_token",
        InvalidMetadataTtl = "invalid_metadata_ttl",
        InvalidPaneSwap = "invalid_pane_swap",
        InvalidParams = "invalid_params",
        InvalidPluginActionId = "invalid_plugin_action_id",
        InvalidPluginActionTitle = "invalid_plugin_action_title",
        InvalidPluginCommand = "invalid_plugin_command",
        InvalidPluginContext = "invalid_plugin_context",
        InvalidPluginEntrypoint = "invalid_plugin_entrypoint",
        InvalidPluginEvent = "invalid_plugin_event",
        InvalidPluginId = "invalid_plugin_id",
        InvalidPluginLinkHandlerAction = "invalid_plugin_link_handler_action",
        InvalidPluginLinkHandlerId = "invalid_plugin_link_handler_id",
        InvalidPluginLinkHandlerPattern = "invalid_plugin_link_handler_pattern",
        InvalidPluginLinkHandlerTitle = "invalid_plugin_link_handler_title",
        InvalidPluginManifestPath = "invalid_plugin_manifest_path",
        InvalidPluginMinHerdrVersion = "invalid_plugin_min_herdr_version",
        InvalidPluginName = "invalid_plugin_name",
        InvalidPluginPaneId = "invalid_plugin_pane_id",
        InvalidPluginPaneSize = "invalid_plugin_pane_size",
        InvalidPluginPaneTitle = "invalid_plugin_pane_title",
        InvalidPluginPlatform = "invalid_plugin_platform",
        InvalidPluginSource = "invalid_plugin_source",
        InvalidPluginVersion = "invalid_plugin_version",
        InvalidRatio = "invalid_ratio",
        InvalidRegex = "invalid_regex",
        InvalidRequest = "invalid_request",
        InvalidStateLabel = "invalid_state_label",
        InvalidStream = "invalid_stream",
        InvalidTarget = "invalid_target",
        LayerLimit = "layer_limit",
        LayoutApplyFailed = "layout_apply_failed",
        LayoutNotFound = "layout_not_found",
        LinkedWorktreeSource = "linked_worktree_source",
        MetadataSequenceSourceLimit = "metadata_sequence_source_limit",
        MetadataTokenLimit = "metadata_token_limit",
        NoActivePane = "no_active_pane",
        NoActiveWorkspace = "no_active_workspace",
        NotGitWorktree = "not_git_worktree",
        NotImplemented = "not_implemented",
        NotLinkedWorktree = "not_linked_worktree",
        PaneLayoutUnavailable = "pane_layout_unavailable",
        PaneMoveFailed = "pane_move_failed",
        PaneNotFound = "pane_not_found",
        PaneSendFailed = "pane_send_failed",
        PaneSplitFailed = "pane_split_failed",
        PlatformUnsupported = "platform_unsupported",
        PluginActionNotFound = "plugin_action_not_found",
        PluginCommandLimitReached = "plugin_command_limit_reached",
        PluginDisabled = "plugin_disabled",
        PluginManifestNotFound = "plugin_manifest_not_found",
        PluginManifestParseFailed = "plugin_manifest_parse_failed",
        PluginManifestReadFailed = "plugin_manifest_read_failed",
        PluginManifestUnavailable = "plugin_manifest_unavailable",
        PluginNotFound = "plugin_not_found",
        PluginPaneNotFound = "plugin_pane_not_found",
        PluginPaneOpenFailed = "plugin_pane_open_failed",
        PluginRegistryLoadFailed = "plugin_registry_load_failed",
        PluginRegistrySaveFailed = "plugin_registry_save_failed",
        PluginRequiresNewerHerdr = "plugin_requires_newer_herdr",
        PluginUserDirCreateFailed = "plugin_user_dir_create_failed",
        PopupNotOpen = "popup_not_open",
        SerializationError = "serialization_error",
        ServerUnavailable = "server_unavailable",
        SplitNotFound = "split_not_found",
        StaleWorktreeOperation = "stale_worktree_operation",
        StreamClosed = "stream_closed",
        StreamConflict = "stream_conflict",
        StreamTransportRequired = "stream_transport_required",
        TabCloseFailed = "tab_close_failed",
        TabCreateFailed = "tab_create_failed",
        TabMoveFailed = "tab_move_failed",
        TabNotFound = "tab_not_found",
        TargetPaneNotFound = "target_pane_not_found",
        Timeout = "timeout",
        UiBusy = "ui_busy",
        UnsupportedAgentKind = "unsupported_agent_kind",
        UnsupportedEventWaitMatch = "unsupported_event_wait_match",
        UnsupportedInAppMode = "unsupported_in_app_mode",
        WorkspaceCreateFailed = "workspace_create_failed",
        WorkspaceMoveBlockFailed = "workspace_move_block_failed",
        WorkspaceMoveFailed = "workspace_move_failed",
        WorkspaceNotFound = "workspace_not_found",
        WorktreeCreateFailed = "worktree_create_failed",
        WorktreeListFailed = "worktree_list_failed",
        WorktreeNotFound = "worktree_not_found",
        WorktreeOpenFailed = "worktree_open_failed",
        WorktreeOperationInProgress = "worktree_operation_in_progress",
        WorktreeRemoveFailed = "worktree_remove_failed",
    }
}
