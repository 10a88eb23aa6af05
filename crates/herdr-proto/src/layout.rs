//! The layout of a tab.

use std::collections::BTreeMap;

use crate::{PaneId, TabId, WorkspaceId};

records! {
    /// A pane's place in its tab.
    pub struct PaneLayoutPane {
        /// The pane.
        pane_id: PaneId,
        /// Whether it has the focus.
        focused: bool,
        /// The cells it covers.
        rect: PaneLayoutRect,
    }

    /// A rectangle of cells.
    pub struct PaneLayoutRect {
        /// The height.
        height: u16,
        /// The width.
        width: u16,
        /// The left column.
        x: u16,
        /// The top row.
        y: u16,
    }

    /// Where the panes of a tab are.
    pub struct PaneLayoutSnapshot {
        /// The tab.
        tab_id: TabId,
        /// The workspace.
        workspace_id: WorkspaceId,
        /// The cells that the tab covers.
        area: PaneLayoutRect,
        /// The pane with the focus.
        focused_pane_id: PaneId,
        /// The panes.
        panes: Vec<PaneLayoutPane>,
        /// The dividers.
        splits: Vec<PaneLayoutSplit>,
        /// Whether one pane fills the tab.
        zoomed: bool,
    }

    /// A divider between panes.
    pub struct PaneLayoutSplit {
        /// The direction.
        direction: SplitDirection,
        /// Its id.
        id: String,
        /// The first half's share, from 0 to 1.
        ratio: f64,
        /// The cells it covers.
        rect: PaneLayoutRect,
    }

    /// A tab as a tree that can be applied again.
    pub struct LayoutDescription {
        /// The tab.
        tab_id: TabId,
        /// The workspace.
        workspace_id: WorkspaceId,
        /// The pane with the focus.
        focused_pane_id: PaneId,
        /// The tree of panes.
        root: LayoutNode,
        /// Whether one pane fills the tab.
        zoomed: bool,
    }

    /// Parameters of `layout.apply`.
    pub struct LayoutApplyParams {
        /// The tree of panes.
        root: LayoutNode,
        /// Whether to give it the focus.
        focus: bool = false,
        /// The tab.
        tab_id: Option<TabId>,
        /// The tab's name.
        tab_label: Option<String>,
        /// The workspace.
        workspace_id: Option<WorkspaceId>,
    }

    /// Parameters of `layout.export`.
    pub struct LayoutExportParams {
        /// The pane.
        pane_id: Option<PaneId>,
        /// The tab.
        tab_id: Option<TabId>,
    }

    /// Parameters of `layout.set_split_ratio`.
    pub struct LayoutSetSplitRatioParams {
        /// The way down to the split: false is the first half, true the second.
        path: Vec<bool>,
        /// The first half's share, from 0 to 1.
        ratio: f64,
        /// The pane.
        pane_id: Option<PaneId>,
        /// The tab.
        tab_id: Option<TabId>,
    }

    /// Parameters of `pane.layout`.
    pub struct PaneLayoutParams {
        /// The pane.
        pane_id: Option<PaneId>,
    }

    /// The reply to `pane.layout`.
    pub struct PaneLayoutReply {
        /// The tab's layout.
        layout: PaneLayoutSnapshot,
    }

    /// The reply to `layout.export`.
    pub struct LayoutExportReply {
        /// The tab's layout.
        layout: LayoutDescription,
    }

    /// The reply to `layout.apply`.
    pub struct LayoutApplyReply {
        /// The tab's layout.
        layout: LayoutDescription,
    }

    /// The reply to `layout.set_split_ratio`.
    pub struct LayoutSplitRatioSetReply {
        /// The tab's layout.
        layout: LayoutDescription,
    }
}

tagged_enums! {
    /// A tree of splits, with panes as leaves.
    pub enum LayoutNode by "type" {
        /// A leaf.
        "pane" => Pane {
            /// A program and its arguments.
            command: Option<Vec<String>>,
            /// The working directory.
            cwd: Option<String>,
            /// Environment variables to add.
            env: BTreeMap<String, String> as sparse,
            /// The name shown to the user.
            label: Option<String>,
            /// The pane.
            pane_id: Option<PaneId>,
        }
        /// Two halves.
        "split" => Split {
            /// The direction.
            direction: SplitDirection,
            /// The left or upper half.
            first: Box<LayoutNode>,
            /// The first half's share, from 0 to 1.
            ratio: f64,
            /// The right or lower half.
            second: Box<LayoutNode>,
        }
    }
}

string_enums! {
    /// Where the second half of a split goes.
    pub enum SplitDirection {
        Right = "right",
        Down = "down",
    }
}
