//! The table of results.

use serde_json::Value;

use crate::Extra;
use crate::wire::{self, Decoded, Wire, schema};

/// What a [`Call`](crate::Call) answers with.
pub trait Reply: Into<ResponseResult> {
    /// The result's `type`; `None` when any will do.
    const TAG: Option<&str>;

    /// The reply, unless the result is of another type.
    fn from_result(result: ResponseResult) -> Option<Self>;
}

macro_rules! results {
    ($($tag:literal => $variant:ident($reply:ident),)*) => {
        /// The result of any method.
        #[derive(Debug, Clone, PartialEq)]
        #[non_exhaustive]
        #[allow(clippy::large_enum_variant, reason = "boxes would get in the way of patterns")]
        pub enum ResponseResult {
            $(#[doc = concat!("`", $tag, "`.")] $variant(crate::$reply),)*
            /// A result that this version does not know.
            Other {
                /// Its `type`.
                tag: String,
                /// All its fields.
                extra: Extra,
            },
        }

        impl ResponseResult {
            /// The `type` field, which names the variant.
            pub fn tag(&self) -> &str {
                match self {
                    $(Self::$variant(_) => $tag,)*
                    Self::Other { tag, .. } => tag,
                }
            }
        }

        impl Wire for ResponseResult {
            fn decode(value: Value) -> Decoded<Self> {
                let mut extra = wire::object(value)?;
                let tag: String = wire::take(&mut extra, "type", None)?;
                match tag.as_str() {
                    $($tag => Wire::decode(extra.into()).map(Self::$variant),)*
                    _ => Ok(Self::Other { tag, extra }),
                }
            }

            fn encode(&self) -> Value {
                let mut fields = match self {
                    $(Self::$variant(reply) => reply.encode(),)*
                    Self::Other { extra, .. } => extra.clone().into(),
                };
                fields["type"] = self.tag().into();
                fields
            }
        }

        standard_traits!(ResponseResult, |generator| schema::one_of(&[
            $(schema::variant("type", $tag, crate::$reply::json_schema(generator))),*
        ]));

        $(
            impl From<crate::$reply> for ResponseResult {
                fn from(reply: crate::$reply) -> Self {
                    Self::$variant(reply)
                }
            }

            impl Reply for crate::$reply {
                const TAG: Option<&str> = Some($tag);

                fn from_result(result: ResponseResult) -> Option<Self> {
                    match result {
                        ResponseResult::$variant(reply) => Some(reply),
                        _ => None,
                    }
                }
            }
        )*
    };
}

results! {
    "pong" => Pong(PongReply),
    "session_snapshot" => SessionSnapshot(SessionSnapshotReply),
    "workspace_info" => WorkspaceInfo(WorkspaceInfoReply),
    "workspace_created" => WorkspaceCreated(WorkspaceCreatedReply),
    "workspace_list" => WorkspaceList(WorkspaceListReply),
    "worktree_list" => WorktreeList(WorktreeListReply),
    "worktree_created" => WorktreeCreated(WorktreeCreatedReply),
    "worktree_opened" => WorktreeOpened(WorktreeOpenedReply),
    "worktree_removed" => WorktreeRemoved(WorktreeRemovedReply),
    "tab_info" => TabInfo(TabInfoReply),
    "tab_created" => TabCreated(TabCreatedReply),
    "tab_list" => TabList(TabListReply),
    "agent_info" => AgentInfo(AgentInfoReply),
    "agent_started" => AgentStarted(AgentStartedReply),
    "agent_prompted" => AgentPrompted(AgentPromptedReply),
    "agent_list" => AgentList(AgentListReply),
    "agent_view" => AgentView(AgentViewReply),
    "pane_info" => PaneInfo(PaneInfoReply),
    "pane_list" => PaneList(PaneListReply),
    "pane_current" => PaneCurrent(PaneCurrentReply),
    "pane_swap" => PaneSwap(PaneSwapReply),
    "pane_move" => PaneMove(PaneMoveReply),
    "pane_zoom" => PaneZoom(PaneZoomReply),
    "pane_layout" => PaneLayout(PaneLayoutReply),
    "pane_process_info" => PaneProcessInfo(PaneProcessInfoReply),
    "layout_export" => LayoutExport(LayoutExportReply),
    "layout_apply" => LayoutApply(LayoutApplyReply),
    "layout_split_ratio_set" => LayoutSplitRatioSet(LayoutSplitRatioSetReply),
    "pane_neighbor" => PaneNeighbor(PaneNeighborReply),
    "pane_edges" => PaneEdges(PaneEdgesReply),
    "pane_focus_direction" => PaneFocusDirection(PaneFocusDirectionReply),
    "pane_resize" => PaneResize(PaneResizeReply),
    "pane_read" => PaneRead(PaneReadReply),
    "pane_selection" => PaneSelection(PaneSelectionReply),
    "pane_copy_motion" => PaneCopyMotion(PaneCopyMotionReply),
    "pane_copy_search" => PaneCopySearch(PaneCopySearchReply),
    "pane_graphics_frame_ack" => PaneGraphicsFrameAck(PaneGraphicsFrameAckReply),
    "pane_graphics_info" => PaneGraphicsInfo(PaneGraphicsInfoReply),
    "agent_explain" => AgentExplain(AgentExplainReply),
    "subscription_started" => SubscriptionStarted(SubscriptionStartedReply),
    "wait_matched" => WaitMatched(WaitMatchedReply),
    "output_matched" => OutputMatched(OutputMatchedReply),
    "notification_show" => NotificationShow(NotificationShowReply),
    "client_window_title" => ClientWindowTitle(ClientWindowTitleReply),
    "integration_list" => IntegrationList(IntegrationListReply),
    "integration_install" => IntegrationInstall(IntegrationInstallReply),
    "integration_uninstall" => IntegrationUninstall(IntegrationUninstallReply),
    "agent_manifest_reload" => AgentManifestReload(AgentManifestReloadReply),
    "agent_manifest_status" => AgentManifestStatus(AgentManifestStatusReply),
    "plugin_linked" => PluginLinked(PluginLinkedReply),
    "plugin_list" => PluginList(PluginListReply),
    "plugin_unlinked" => PluginUnlinked(PluginUnlinkedReply),
    "plugin_enabled" => PluginEnabled(PluginEnabledReply),
    "plugin_disabled" => PluginDisabled(PluginDisabledReply),
    "plugin_action_list" => PluginActionList(PluginActionListReply),
    "plugin_action_invoked" => PluginActionInvoked(PluginActionInvokedReply),
    "pane_link_activated" => PaneLinkActivated(PaneLinkActivatedReply),
    "plugin_log_list" => PluginLogList(PluginLogListReply),
    "plugin_pane_opened" => PluginPaneOpened(PluginPaneOpenedReply),
    "plugin_pane_focused" => PluginPaneFocused(PluginPaneFocusedReply),
    "plugin_pane_closed" => PluginPaneClosed(PluginPaneClosedReply),
    "config_reload" => ConfigReload(ConfigReloadReply),
    "client_shell_surface_set" => ClientShellSurfaceSet(ClientShellSurfaceSetReply),
    "ok" => Ok(OkReply),
}

/// The same as `serde_json::from_value`, which would first copy the whole value.
impl TryFrom<Value> for ResponseResult {
    type Error = serde_json::Error;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        Self::decode(value).map_err(serde::de::Error::custom)
    }
}

/// The plain `ok`.
impl Default for ResponseResult {
    fn default() -> Self {
        crate::OkReply::default().into()
    }
}

impl Reply for ResponseResult {
    const TAG: Option<&str> = None;

    fn from_result(result: ResponseResult) -> Option<Self> {
        Some(result)
    }
}
