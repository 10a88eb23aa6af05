//! Splitting, moving, resizing and zooming panes.

use std::collections::BTreeMap;

use crate::{
    PaneId, PaneInfo, PaneLayoutSnapshot, PaneRightClickTarget, SplitDirection, TabId, TabInfo,
    WorkspaceId, WorkspaceInfo,
};

records! {
    /// The edges of its tab that a pane touches.
    pub struct PaneEdgesResult {
        /// The pane.
        pane_id: PaneId,
        /// Whether it touches the bottom.
        down: bool,
        /// The tab's layout.
        layout: PaneLayoutSnapshot,
        /// Whether it touches the left.
        left: bool,
        /// Whether it touches the right.
        right: bool,
        /// Whether it touches the top.
        up: bool,
    }

    /// The outcome of moving the focus.
    pub struct PaneFocusDirectionResult {
        /// Whether anything changed.
        changed: bool,
        /// The tab's layout.
        layout: PaneLayoutSnapshot,
        /// The pane to start from.
        source_pane_id: PaneId,
        /// The pane with the focus.
        focused_pane_id: Option<PaneId>,
        /// Why.
        reason: Option<PaneFocusDirectionReason>,
    }

    /// The outcome of moving a pane.
    pub struct PaneMoveResult {
        /// Whether anything changed.
        changed: bool,
        /// The pane with the focus.
        focused_pane_id: PaneId,
        /// The pane.
        pane: PaneInfo,
        /// The pane's id before the move.
        previous_pane_id: PaneId,
        /// The tab it left.
        previous_tab_id: TabId,
        /// The workspace it was in.
        previous_workspace_id: WorkspaceId,
        /// The layout of the tab it joined.
        target_layout: PaneLayoutSnapshot,
        /// The tab that the move emptied.
        closed_tab_id: Option<TabId>,
        /// The workspace that the move emptied.
        closed_workspace_id: Option<WorkspaceId>,
        /// The tab made for the pane.
        created_tab: Option<TabInfo>,
        /// The workspace made for the pane.
        created_workspace: Option<WorkspaceInfo>,
        /// Why.
        reason: Option<PaneMoveReason>,
        /// The layout of the tab it left.
        source_layout: Option<PaneLayoutSnapshot>,
    }

    /// The pane beside another.
    pub struct PaneNeighborResult {
        /// The pane.
        pane_id: PaneId,
        /// The direction.
        direction: PaneDirection,
        /// The tab's layout.
        layout: PaneLayoutSnapshot,
        /// The pane on that side.
        neighbor_pane_id: Option<PaneId>,
    }

    /// The outcome of resizing a pane.
    pub struct PaneResizeResult {
        /// The pane.
        pane_id: PaneId,
        /// Whether anything changed.
        changed: bool,
        /// The pane with the focus.
        focused_pane_id: PaneId,
        /// The tab's layout.
        layout: PaneLayoutSnapshot,
        /// Why.
        reason: Option<PaneResizeReason>,
    }

    /// The outcome of swapping panes.
    pub struct PaneSwapResult {
        /// Whether anything changed.
        changed: bool,
        /// The pane with the focus.
        focused_pane_id: PaneId,
        /// The tab's layout.
        layout: PaneLayoutSnapshot,
        /// The pane to start from.
        source_pane_id: PaneId,
        /// Why.
        reason: Option<PaneSwapReason>,
        /// The pane to act on.
        target_pane_id: Option<PaneId>,
    }

    /// The outcome of zooming.
    pub struct PaneZoomResult {
        /// The pane.
        pane_id: PaneId,
        /// Whether anything changed.
        changed: bool,
        /// Whether the focus moved.
        focus_changed: bool,
        /// The pane with the focus.
        focused_pane_id: PaneId,
        /// The tab's layout.
        layout: PaneLayoutSnapshot,
        /// Whether the zoom changed.
        zoom_changed: bool,
        /// Whether one pane fills the tab.
        zoomed: bool,
        /// Why.
        reason: Option<PaneZoomReason>,
    }

    /// Parameters of `pane.edges`.
    pub struct PaneEdgesParams {
        /// The pane.
        pane_id: Option<PaneId>,
    }

    /// Parameters of `pane.focus_direction`.
    pub struct PaneFocusDirectionParams {
        /// The direction.
        direction: PaneDirection,
        /// The pane.
        pane_id: Option<PaneId>,
    }

    /// Parameters of `pane.move`.
    pub struct PaneMoveParams {
        /// The pane.
        pane_id: PaneId,
        /// Where it goes.
        destination: PaneMoveDestination,
        /// Whether to give it the focus.
        focus: bool = false,
    }

    /// Parameters of `pane.neighbor`.
    pub struct PaneNeighborParams {
        /// The direction.
        direction: PaneDirection,
        /// The pane.
        pane_id: Option<PaneId>,
    }

    /// Parameters of `pane.resize`.
    pub struct PaneResizeParams {
        /// The direction.
        direction: PaneDirection,
        /// How far to move the divider, as a share of the split.
        amount: Option<f64>,
        /// The pane.
        pane_id: Option<PaneId>,
    }

    /// Parameters of `pane.split`.
    pub struct PaneSplitParams {
        /// The direction.
        direction: SplitDirection,
        /// The working directory.
        cwd: Option<String>,
        /// Environment variables to add.
        env: BTreeMap<String, String> as sparse,
        /// Whether to give it the focus.
        focus: bool = false,
        /// The first half's share, from 0 to 1.
        ratio: Option<f64>,
        /// Who handles a right click.
        right_click: PaneRightClickTarget = PaneRightClickTarget::Herdr,
        /// The pane to act on.
        target_pane_id: Option<PaneId>,
        /// The workspace.
        workspace_id: Option<WorkspaceId>,
    }

    /// Parameters of `pane.swap`.
    pub struct PaneSwapParams {
        /// The direction.
        direction: Option<PaneDirection>,
        /// The pane.
        pane_id: Option<PaneId>,
        /// The pane to start from.
        source_pane_id: Option<PaneId>,
        /// The pane to act on.
        target_pane_id: Option<PaneId>,
    }

    /// Parameters of `pane.zoom`.
    pub struct PaneZoomParams {
        /// What to do.
        mode: PaneZoomMode = PaneZoomMode::Toggle,
        /// The pane.
        pane_id: Option<PaneId>,
    }

    /// The reply to `pane.swap`.
    pub struct PaneSwapReply {
        /// The outcome.
        swap: PaneSwapResult,
    }

    /// The reply to `pane.move`.
    pub struct PaneMoveReply {
        /// The outcome.
        move_result: PaneMoveResult,
    }

    /// The reply to `pane.zoom`.
    pub struct PaneZoomReply {
        /// The outcome.
        zoom: PaneZoomResult,
    }

    /// The reply to `pane.neighbor`.
    pub struct PaneNeighborReply {
        /// The answer.
        neighbor: PaneNeighborResult,
    }

    /// The reply to `pane.edges`.
    pub struct PaneEdgesReply {
        /// The answer.
        edges: PaneEdgesResult,
    }

    /// The reply to `pane.focus_direction`.
    pub struct PaneFocusDirectionReply {
        /// The outcome.
        focus: PaneFocusDirectionResult,
    }

    /// The reply to `pane.resize`.
    pub struct PaneResizeReply {
        /// The outcome.
        resize: PaneResizeResult,
    }
}

tagged_enums! {
    /// Where a pane moves to.
    pub enum PaneMoveDestination by "type" {
        /// Into an existing tab.
        "tab" => Tab {
            /// The tab.
            tab_id: TabId,
            /// Which side of the target it goes.
            split: SplitDirection,
            /// The first half's share, from 0 to 1.
            ratio: Option<f64>,
            /// The pane to act on.
            target_pane_id: Option<PaneId>,
        }
        /// Into a tab of its own.
        "new_tab" => NewTab {
            /// The name shown to the user.
            label: Option<String>,
            /// The workspace.
            workspace_id: Option<WorkspaceId>,
        }
        /// Into a workspace of its own.
        "new_workspace" => NewWorkspace {
            /// The name shown to the user.
            label: Option<String>,
            /// The tab's name.
            tab_label: Option<String>,
        }
    }
}

string_enums! {
    /// A side of a pane.
    pub enum PaneDirection {
        Left = "left",
        Right = "right",
        Up = "up",
        Down = "down",
    }

    /// How to change the zoom.
    pub enum PaneZoomMode {
        Toggle = "toggle",
        On = "on",
        Off = "off",
    }

    /// Why the focus stayed.
    pub enum PaneFocusDirectionReason {
        NoNeighbor = "no_neighbor",
    }

    /// Why a pane stayed.
    pub enum PaneMoveReason {
        SameTab = "same_tab",
        ZoomedTab = "zoomed_tab",
    }

    /// Why a size stayed.
    pub enum PaneResizeReason {
        Unchanged = "unchanged",
    }

    /// Why two panes were not swapped.
    pub enum PaneSwapReason {
        NoNeighbor = "no_neighbor",
        SamePane = "same_pane",
        NotFound = "not_found",
        CrossTab = "cross_tab",
    }

    /// Why the zoom stayed.
    pub enum PaneZoomReason {
        SinglePane = "single_pane",
        AlreadyZoomed = "already_zoomed",
        AlreadyUnzoomed = "already_unzoomed",
    }
}
