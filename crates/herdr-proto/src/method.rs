//! The table of methods: each one's name, parameters and reply.

use serde_json::Value;

use crate::wire::{self, Decoded, Wire, schema};
use crate::{Extra, Reply};

/// A method together with the type of its reply. The implementations are in [`call`].
pub trait Call: Into<Method> {
    /// The method's name.
    const NAME: &str;
    /// What the method answers with.
    type Reply: Reply;
}

macro_rules! methods {
    ($($name:literal => $variant:ident($params:ident) -> $reply:ident,)*) => {
        /// A method and its parameters.
        #[derive(Debug, Clone, PartialEq)]
        #[non_exhaustive]
        #[allow(clippy::large_enum_variant, reason = "boxes would get in the way of patterns")]
        pub enum Method {
            $(#[doc = concat!("`", $name, "`.")] $variant(crate::$params),)*
            /// A method that this version does not know.
            Other {
                /// Its name.
                name: String,
                /// Its parameters.
                params: Value,
            },
        }

        impl Method {
            /// The name of every method that this version knows.
            pub const NAMES: &[&str] = &[$($name),*];

            /// Each method's name with the tag of its result, where it has just one.
            pub const RESULTS: &[(&str, Option<&str>)] = &[$(($name, crate::$reply::TAG)),*];

            /// The method's name, such as `pane.read`.
            pub fn name(&self) -> &str {
                match self {
                    $(Self::$variant(_) => $name,)*
                    Self::Other { name, .. } => name,
                }
            }

            /// The parameters as JSON.
            pub fn params(&self) -> Value {
                match self {
                    $(Self::$variant(params) => params.encode(),)*
                    Self::Other { params, .. } => params.clone(),
                }
            }

            fn decode_params(name: &str, params: Value) -> Decoded<Self> {
                match name {
                    $($name => Wire::decode(params).map(Self::$variant),)*
                    _ => Ok(Self::Other { name: name.to_owned(), params }),
                }
            }
        }

        standard_traits!(Method, |generator| schema::one_of(&[$({
            let mut object = schema::Object::default();
            object.field::<crate::$params>(generator, "params");
            schema::variant("method", $name, object.finish())
        }),*]));

        /// One type for each method, so that a call's reply has the right type.
        pub mod call {$(
            #[doc = concat!("Calls `", $name, "`.")]
            #[derive(Debug, Clone, Default, PartialEq)]
            pub struct $variant(pub crate::$params);

            impl From<$variant> for crate::Method {
                fn from(call: $variant) -> Self {
                    Self::$variant(call.0)
                }
            }

            impl crate::Call for $variant {
                const NAME: &str = $name;
                type Reply = crate::$reply;
            }
        )*}
    };
}

// The reply is any `ResponseResult` for `plugin.pane.open`, which has two, and for the methods of
// protocol 22 whose result the schema does not make plain.
methods! {
    "ping" => Ping(PingParams) -> PongReply,
    "server.stop" => ServerStop(EmptyParams) -> OkReply,
    "server.live_handoff" => ServerLiveHandoff(ServerLiveHandoffParams) -> OkReply,
    "server.reload_config" => ServerReloadConfig(EmptyParams) -> ConfigReloadReply,
    "server.agent_manifests" => ServerAgentManifests(EmptyParams) -> AgentManifestStatusReply,
    "server.reload_agent_manifests" => ServerReloadAgentManifests(EmptyParams)
        -> AgentManifestReloadReply,
    "notification.show" => NotificationShow(NotificationShowParams) -> NotificationShowReply,
    "product_announcement.dismiss" => ProductAnnouncementDismiss(ProductAnnouncementDismissParams)
        -> ResponseResult,
    "release_notes.dismiss" => ReleaseNotesDismiss(ReleaseNotesDismissParams) -> ResponseResult,
    "command.invoke" => CommandInvoke(CommandInvokeParams) -> ResponseResult,
    "client.window_title.set" => ClientWindowTitleSet(ClientWindowTitleSetParams)
        -> ClientWindowTitleReply,
    "client.window_title.clear" => ClientWindowTitleClear(EmptyParams) -> ClientWindowTitleReply,
    "client_shell.surface.set" => ClientShellSurfaceSet(ClientShellSurfaceSetParams)
        -> ClientShellSurfaceSetReply,
    "session.snapshot" => SessionSnapshot(EmptyParams) -> SessionSnapshotReply,

    "workspace.create" => WorkspaceCreate(WorkspaceCreateParams) -> WorkspaceCreatedReply,
    "workspace.list" => WorkspaceList(EmptyParams) -> WorkspaceListReply,
    "workspace.get" => WorkspaceGet(WorkspaceTarget) -> WorkspaceInfoReply,
    "workspace.focus" => WorkspaceFocus(WorkspaceTarget) -> WorkspaceInfoReply,
    "workspace.rename" => WorkspaceRename(WorkspaceRenameParams) -> WorkspaceInfoReply,
    "workspace.move" => WorkspaceMove(WorkspaceMoveParams) -> WorkspaceListReply,
    "workspace.move_block" => WorkspaceMoveBlock(WorkspaceMoveBlockParams) -> WorkspaceListReply,
    "workspace.report_metadata" => WorkspaceReportMetadata(WorkspaceReportMetadataParams)
        -> OkReply,
    "workspace.close" => WorkspaceClose(WorkspaceCloseParams) -> OkReply,

    "worktree.list" => WorktreeList(WorktreeListParams) -> WorktreeListReply,
    "worktree.create" => WorktreeCreate(WorktreeCreateParams) -> WorktreeCreatedReply,
    "worktree.open" => WorktreeOpen(WorktreeOpenParams) -> WorktreeOpenedReply,
    "worktree.remove" => WorktreeRemove(WorktreeRemoveParams) -> WorktreeRemovedReply,

    "tab.create" => TabCreate(TabCreateParams) -> TabCreatedReply,
    "tab.list" => TabList(TabListParams) -> TabListReply,
    "tab.get" => TabGet(TabTarget) -> TabInfoReply,
    "tab.focus" => TabFocus(TabTarget) -> TabInfoReply,
    "tab.rename" => TabRename(TabRenameParams) -> TabInfoReply,
    "tab.move" => TabMove(TabMoveParams) -> TabListReply,
    "tab.close" => TabClose(TabTarget) -> OkReply,

    "agent.list" => AgentList(EmptyParams) -> AgentListReply,
    "agent.get" => AgentGet(AgentTarget) -> AgentInfoReply,
    "agent.read" => AgentRead(AgentReadParams) -> PaneReadReply,
    "agent.explain" => AgentExplain(AgentTarget) -> AgentExplainReply,
    "agent.send_keys" => AgentSendKeys(AgentSendKeysParams) -> OkReply,
    "agent.rename" => AgentRename(AgentRenameParams) -> AgentInfoReply,
    "agent.view.set" => AgentViewSet(AgentViewSetParams) -> AgentViewReply,
    "agent.view.clear" => AgentViewClear(AgentViewClearParams) -> AgentViewReply,
    "agent.focus" => AgentFocus(AgentTarget) -> AgentInfoReply,
    "agent.start" => AgentStart(AgentStartParams) -> AgentStartedReply,
    "agent.prompt" => AgentPrompt(AgentPromptParams) -> AgentPromptedReply,
    "agent.wait" => AgentWait(AgentWaitParams) -> AgentInfoReply,

    "pane.split" => PaneSplit(PaneSplitParams) -> PaneInfoReply,
    "pane.swap" => PaneSwap(PaneSwapParams) -> PaneSwapReply,
    "pane.move" => PaneMove(PaneMoveParams) -> PaneMoveReply,
    "pane.zoom" => PaneZoom(PaneZoomParams) -> PaneZoomReply,
    "pane.layout" => PaneLayout(PaneLayoutParams) -> PaneLayoutReply,
    "pane.process_info" => PaneProcessInfo(PaneProcessInfoParams) -> PaneProcessInfoReply,
    "layout.export" => LayoutExport(LayoutExportParams) -> LayoutExportReply,
    "layout.apply" => LayoutApply(LayoutApplyParams) -> LayoutApplyReply,
    "layout.set_split_ratio" => LayoutSetSplitRatio(LayoutSetSplitRatioParams)
        -> LayoutSplitRatioSetReply,
    "pane.neighbor" => PaneNeighbor(PaneNeighborParams) -> PaneNeighborReply,
    "pane.edges" => PaneEdges(PaneEdgesParams) -> PaneEdgesReply,
    "pane.focus_direction" => PaneFocusDirection(PaneFocusDirectionParams)
        -> PaneFocusDirectionReply,
    "pane.resize" => PaneResize(PaneResizeParams) -> PaneResizeReply,
    "pane.scroll" => PaneScroll(PaneScrollParams) -> ResponseResult,
    "pane.edit_scrollback" => PaneEditScrollback(PaneTarget) -> ResponseResult,
    "pane.selection.read" => PaneSelectionRead(PaneSelectionReadParams) -> PaneSelectionReply,
    "pane.copy_motion" => PaneCopyMotion(PaneCopyMotionParams) -> PaneCopyMotionReply,
    "pane.copy_search" => PaneCopySearch(PaneCopySearchParams) -> PaneCopySearchReply,

    "pane.list" => PaneList(PaneListParams) -> PaneListReply,
    "pane.current" => PaneCurrent(PaneCurrentParams) -> PaneCurrentReply,
    "pane.get" => PaneGet(PaneTarget) -> PaneInfoReply,
    "pane.focus" => PaneFocus(PaneTarget) -> PaneInfoReply,
    "pane.input.set" => PaneInputSet(PaneInputSetParams) -> OkReply,
    "pane.link.activate" => PaneLinkActivate(PaneLinkActivateParams) -> PaneLinkActivatedReply,
    "pane.rename" => PaneRename(PaneRenameParams) -> PaneInfoReply,
    "pane.send_text" => PaneSendText(PaneSendTextParams) -> OkReply,
    "pane.send_keys" => PaneSendKeys(PaneSendKeysParams) -> OkReply,
    "pane.send_input" => PaneSendInput(PaneSendInputParams) -> OkReply,
    "pane.read" => PaneRead(PaneReadParams) -> PaneReadReply,
    "pane.graphics.set" => PaneGraphicsSet(PaneGraphicsSetParams) -> OkReply,
    "pane.graphics.clear" => PaneGraphicsClear(PaneGraphicsClearParams) -> OkReply,
    "pane.graphics.info" => PaneGraphicsInfo(PaneTarget) -> PaneGraphicsInfoReply,
    "pane.graphics.stream" => PaneGraphicsStream(PaneGraphicsStreamParams) -> OkReply,
    "pane.report_agent" => PaneReportAgent(PaneReportAgentParams) -> OkReply,
    "pane.report_agent_session" => PaneReportAgentSession(PaneReportAgentSessionParams) -> OkReply,
    "pane.report_metadata" => PaneReportMetadata(PaneReportMetadataParams) -> OkReply,
    "pane.clear_agent_authority" => PaneClearAgentAuthority(PaneClearAgentAuthorityParams)
        -> OkReply,
    "pane.release_agent" => PaneReleaseAgent(PaneReleaseAgentParams) -> OkReply,
    "pane.close" => PaneClose(PaneTarget) -> OkReply,
    "popup.close" => PopupClose(EmptyParams) -> OkReply,

    "events.subscribe" => EventsSubscribe(EventsSubscribeParams) -> SubscriptionStartedReply,
    "events.wait" => EventsWait(EventsWaitParams) -> WaitMatchedReply,
    "pane.wait_for_output" => PaneWaitForOutput(PaneWaitForOutputParams) -> OutputMatchedReply,

    "integration.list" => IntegrationList(EmptyParams) -> IntegrationListReply,
    "integration.install" => IntegrationInstall(IntegrationInstallParams)
        -> IntegrationInstallReply,
    "integration.uninstall" => IntegrationUninstall(IntegrationUninstallParams)
        -> IntegrationUninstallReply,

    "plugin.link" => PluginLink(PluginLinkParams) -> PluginLinkedReply,
    "plugin.list" => PluginList(PluginListParams) -> PluginListReply,
    "plugin.unlink" => PluginUnlink(PluginUnlinkParams) -> PluginUnlinkedReply,
    "plugin.enable" => PluginEnable(PluginSetEnabledParams) -> PluginEnabledReply,
    "plugin.disable" => PluginDisable(PluginSetEnabledParams) -> PluginDisabledReply,
    "plugin.action.list" => PluginActionList(PluginActionListParams) -> PluginActionListReply,
    "plugin.action.invoke" => PluginActionInvoke(PluginActionInvokeParams)
        -> PluginActionInvokedReply,
    "plugin.log.list" => PluginLogList(PluginLogListParams) -> PluginLogListReply,
    "plugin.pane.open" => PluginPaneOpen(PluginPaneOpenParams) -> ResponseResult,
    "plugin.pane.focus" => PluginPaneFocus(PluginPaneFocusParams) -> PluginPaneFocusedReply,
    "plugin.pane.close" => PluginPaneClose(PluginPaneCloseParams) -> PluginPaneClosedReply,
}

impl Method {
    /// Types a method that is given by name.
    ///
    /// # Errors
    ///
    /// When the method is known and its parameters do not fit. The error names the field.
    pub fn from_parts(name: &str, params: Value) -> serde_json::Result<Self> {
        Self::decode_params(name, params).map_err(serde::de::Error::custom)
    }

    pub(crate) fn take(object: &mut Extra) -> Decoded<Self> {
        let name: String = wire::take(object, "method", None)?;
        let params = wire::take(object, "params", None)?;
        Self::decode_params(&name, params).map_err(|mismatch| mismatch.within("params"))
    }

    pub(crate) fn put(&self, object: &mut Extra) {
        object.insert("method".to_owned(), self.name().into());
        object.insert("params".to_owned(), self.params());
    }
}

impl Default for Method {
    fn default() -> Self {
        call::Ping::default().into()
    }
}

impl Wire for Method {
    fn decode(value: Value) -> Decoded<Self> {
        Self::take(&mut wire::object(value)?)
    }

    fn encode(&self) -> Value {
        let mut object = Extra::new();
        self.put(&mut object);
        object.into()
    }
}
