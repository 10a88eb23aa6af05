//! The `layout.*` methods: a tab's whole tree, read or made at once.

use std::path::Path;

use herdr_proto::{
    ErrorBody, ErrorCode, LayoutApplyParams, LayoutDescription, LayoutNode,
    LayoutSetSplitRatioParams, PaneId, TabId,
};

use super::{Axis, Launch, Place, State, layout::Node};
use crate::{
    answer::{Outcome, unknown},
    limits::{LAYOUT_DEPTH, LAYOUT_PANES},
};

impl State {
    pub(super) fn find_layout(&self, tab: Option<&TabId>, pane: Option<&PaneId>) -> Outcome<Place> {
        let found = match (tab, pane) {
            (Some(_), Some(_)) => None,
            (Some(tab), None) => self.find_tab(tab).ok(),
            (None, pane) => self.find_pane_or_focus(pane).ok(),
        };
        found.ok_or_else(|| refusal!(LayoutNotFound, "layout target not found"))
    }

    pub(super) fn describe(&self, place: Place) -> LayoutDescription {
        let (tab, (workspace_id, tab_id, _)) = (self.tab(place), self.ids(place));
        wire!(LayoutDescription {
            workspace_id,
            tab_id,
            zoomed: tab.zoomed,
            focused_pane_id: self.panes[&tab.layout.focused()].id.clone(),
            root: self.describe_node(place, &tab.layout.root),
        })
    }

    fn describe_node(&self, tab: Place, node: &Node) -> LayoutNode {
        match node {
            Node::Pane(key) => {
                let place = Place { pane: *key, ..tab };
                let pane = self.pane(place);
                wire!(LayoutNode::Pane {
                    pane_id: Some(pane.id.clone()),
                    label: pane.label.clone(),
                    cwd: Some(self.cwd(place).to_string_lossy().into()),
                    command: pane.command.clone(),
                    env: Default::default(),
                })
            }
            Node::Split(axis, ratio, first, second) => wire!(LayoutNode::Split {
                direction: axis.direction(),
                ratio: *ratio,
                first: Box::new(self.describe_node(tab, first)),
                second: Box::new(self.describe_node(tab, second)),
            }),
        }
    }

    pub(super) fn apply_layout(&mut self, params: LayoutApplyParams) -> Outcome {
        let replaced = params.tab_id.map(|id| self.find_tab(&id)).transpose()?;
        let beside = match (replaced, params.workspace_id.as_ref()) {
            (Some(_), Some(_)) => {
                return Err(refusal!(
                    InvalidTarget,
                    "give tab_id or workspace_id, not both"
                ));
            }
            (Some(replaced), None) => replaced,
            (None, id) => self.workspace_focus(self.find_workspace_or_active(id)?),
        };
        // Planning copies a directory to every pane that inherits it, so they are counted first.
        ensure!(
            count_panes(&params.root, 1)? <= LAYOUT_PANES,
            InvalidLayout,
            "a layout may have at most {LAYOUT_PANES} panes"
        );
        let tree = plan(params.root, &self.cwd(beside))?;

        let label = params
            .tab_label
            .or_else(|| self.tab(replaced?).label.clone());
        let focus = params.focus || replaced.is_some_and(|replaced| self.is_shown(replaced));
        let mut place =
            self.spawn_tab(beside.workspace, &tree, label, ErrorCode::LayoutApplyFailed)?;
        if let Some(replaced) = replaced {
            self.close_tab(replaced);
            place.tab -= 1;
        }
        if focus {
            self.show(place);
        }
        self.announce_tab(place);
        reply!(LayoutApplyReply {
            layout: self.describe(place)
        })
    }

    pub(super) fn set_split_ratio(&mut self, params: LayoutSetSplitRatioParams) -> Outcome {
        let place = self.find_layout(params.tab_id.as_ref(), params.pane_id.as_ref())?;
        let found = self
            .tab_mut(place)
            .layout
            .root
            .set_ratio(&params.path, params.ratio);
        ensure!(found, SplitNotFound, "the layout has no split at that path");
        self.layout_changed(place);
        reply!(LayoutSplitRatioSetReply {
            layout: self.describe(place)
        })
    }
}

fn count_panes(node: &LayoutNode, depth: usize) -> Outcome<usize> {
    ensure!(
        depth <= LAYOUT_DEPTH,
        InvalidLayout,
        "a layout may be at most {LAYOUT_DEPTH} deep"
    );
    match node {
        LayoutNode::Split { first, second, .. } => {
            Ok(count_panes(first, depth + 1)? + count_panes(second, depth + 1)?)
        }
        _ => Ok(1),
    }
}

/// Checks a requested tree. A pane that names no directory starts where the one it splits does.
fn plan(node: LayoutNode, inherited: &Path) -> Outcome<Node<Launch>> {
    match node {
        LayoutNode::Pane {
            command,
            cwd,
            env,
            label,
            ..
        } => {
            let cwd = Some(cwd.map_or_else(|| inherited.to_owned(), Into::into));
            let launch = Launch {
                command,
                cwd,
                env,
                label,
            };
            launch
                .check()
                .map_err(|error| ErrorBody::new(ErrorCode::InvalidLayout, error.message))?;
            Ok(Node::Pane(launch))
        }
        LayoutNode::Split {
            direction,
            ratio,
            first,
            second,
            ..
        } => {
            let first = plan(*first, inherited)?;
            let inherited = first.leaves()[0].cwd.as_deref().unwrap_or(inherited);
            let second = plan(*second, inherited)?;
            Ok(Node::split(Axis::parse(&direction)?, ratio, first, second))
        }
        other => Err(unknown("layout node", other.tag())),
    }
}
