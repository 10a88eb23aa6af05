//! The split tree of one tab, and its geometry.

use std::cmp::Reverse;

use herdr_proto::{PaneDirection, PaneLayoutRect, SplitDirection};
use serde::{Deserialize, Serialize};

use super::PaneKey;
use crate::answer::{Outcome, unknown};

/// What a tab fills: the size of Herdr's terminal when no client is attached.
pub(super) const AREA: Rect = Rect {
    start: [0, 0],
    size: [120, 40],
};

/// The dimension that a split divides.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Axis {
    Right,
    Down,
}

impl Axis {
    pub(crate) fn parse(direction: &SplitDirection) -> Outcome<Self> {
        match direction {
            SplitDirection::Right => Ok(Self::Right),
            SplitDirection::Down => Ok(Self::Down),
            other => Err(unknown("direction", other)),
        }
    }

    pub(super) fn direction(self) -> SplitDirection {
        match self {
            Self::Right => SplitDirection::Right,
            Self::Down => SplitDirection::Down,
        }
    }

    fn across(self) -> Self {
        match self {
            Self::Right => Self::Down,
            Self::Down => Self::Right,
        }
    }
}

/// One of the four sides of a pane.
#[derive(Debug, Clone, Copy)]
pub(super) struct Side {
    axis: Axis,
    forward: bool,
}

impl Side {
    pub(super) fn parse(direction: &PaneDirection) -> Outcome<Self> {
        let (axis, forward) = match direction {
            PaneDirection::Left => (Axis::Right, false),
            PaneDirection::Right => (Axis::Right, true),
            PaneDirection::Up => (Axis::Down, false),
            PaneDirection::Down => (Axis::Down, true),
            other => return Err(unknown("direction", other)),
        };
        Ok(Self { axis, forward })
    }

    fn opposite(self) -> Self {
        Self {
            forward: !self.forward,
            ..self
        }
    }
}

/// Cells, indexed by [`Axis`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Rect {
    pub(super) start: [u16; 2],
    pub(super) size: [u16; 2],
}

impl Rect {
    pub(super) fn end(self, axis: Axis) -> u16 {
        self.start[axis as usize] + self.size[axis as usize]
    }

    fn edge(self, side: Side) -> u16 {
        if side.forward {
            self.end(side.axis)
        } else {
            self.start[side.axis as usize]
        }
    }

    fn overlap(self, other: Self, axis: Axis) -> u16 {
        let start = self.start[axis as usize].max(other.start[axis as usize]);
        self.end(axis).min(other.end(axis)).saturating_sub(start)
    }

    pub(super) fn divide(self, axis: Axis, ratio: f64) -> [Self; 2] {
        let index = axis as usize;
        // Single precision rounds the halves as Herdr does.
        let share = (f32::from(self.size[index]) * usable(ratio) as f32).round() as u16;
        let (mut first, mut second) = (self, self);
        first.size[index] = share;
        second.start[index] += share;
        second.size[index] -= share;
        [first, second]
    }
}

impl From<Rect> for PaneLayoutRect {
    fn from(rect: Rect) -> Self {
        let Rect {
            start: [x, y],
            size: [width, height],
        } = rect;
        wire!(PaneLayoutRect {
            x,
            y,
            width,
            height
        })
    }
}

/// A tree of splits whose leaves are panes, or descriptions of panes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Node<T = PaneKey> {
    Pane(T),
    Split(Axis, f64, Box<Node<T>>, Box<Node<T>>),
}

impl<T> Node<T> {
    /// A split in which each side keeps at least a tenth.
    pub(super) fn split(axis: Axis, ratio: f64, first: Self, second: Self) -> Self {
        Self::Split(axis, usable(ratio), Box::new(first), Box::new(second))
    }

    pub(super) fn leaves(&self) -> Vec<&T> {
        let (mut leaves, mut pending) = (Vec::new(), vec![self]);
        while let Some(node) = pending.pop() {
            match node {
                Self::Pane(leaf) => leaves.push(leaf),
                Self::Split(_, _, first, second) => pending.extend([&**second, &**first]),
            }
        }
        leaves
    }

    fn has(&self, wanted: &T) -> bool
    where
        T: PartialEq,
    {
        match self {
            Self::Pane(leaf) => leaf == wanted,
            Self::Split(_, _, first, second) => first.has(wanted) || second.has(wanted),
        }
    }

    /// The same tree with other leaves. Where a leaf gives `None`, its sibling takes the space.
    pub(super) fn filter_map<U>(
        &self,
        leaf: &mut impl FnMut(&T) -> Option<Node<U>>,
    ) -> Option<Node<U>> {
        match self {
            Self::Pane(pane) => leaf(pane),
            Self::Split(axis, ratio, first, second) => {
                match (first.filter_map(leaf), second.filter_map(leaf)) {
                    (Some(first), Some(second)) => Some(Node::split(*axis, *ratio, first, second)),
                    (first, second) => first.or(second),
                }
            }
        }
    }

    /// The rectangle of every leaf, and every split, parents first.
    pub(super) fn geometry(&self) -> (Vec<(&T, Rect)>, Vec<Divider>) {
        let (mut panes, mut dividers) = (Vec::new(), Vec::new());
        let mut pending = vec![(self, AREA, Vec::new())];
        while let Some((node, rect, path)) = pending.pop() {
            match node {
                Self::Pane(leaf) => panes.push((leaf, rect)),
                Self::Split(axis, ratio, first, second) => {
                    let [near, far] = rect.divide(*axis, *ratio);
                    pending.push((second, far, [&path[..], &[true]].concat()));
                    pending.push((first, near, [&path[..], &[false]].concat()));
                    dividers.push(Divider {
                        axis: *axis,
                        ratio: *ratio,
                        rect,
                        at: near.end(*axis),
                        path,
                    });
                }
            }
        }
        (panes, dividers)
    }

    /// Sets the ratio of the split at `path`, and says whether there is one.
    pub(super) fn set_ratio(&mut self, path: &[bool], to: f64) -> bool {
        match (self, path.split_first()) {
            (Self::Pane(_), _) => false,
            (Self::Split(_, ratio, ..), None) => {
                *ratio = usable(to);
                true
            }
            (Self::Split(_, _, first, _), Some((false, rest))) => first.set_ratio(rest, to),
            (Self::Split(_, _, _, second), Some((true, rest))) => second.set_ratio(rest, to),
        }
    }
}

/// Rounding keeps repeated steps of 0.05 from showing as 0.6000000000000001.
fn usable(ratio: f64) -> f64 {
    (ratio.clamp(0.1, 0.9) * 1e6).round() / 1e6
}

/// The line that a split draws.
pub(super) struct Divider {
    pub(super) axis: Axis,
    pub(super) ratio: f64,
    pub(super) rect: Rect,
    pub(super) path: Vec<bool>,
    at: u16,
}

/// A tab's tree and its focus.
pub(super) struct Layout {
    pub(super) root: Node,
    focused: PaneKey,
    /// Where the focus goes back to when the focused pane closes.
    previous: Option<PaneKey>,
}

impl Layout {
    pub(super) fn new(root: Node) -> Self {
        Self {
            focused: *root.leaves()[0],
            root,
            previous: None,
        }
    }

    pub(super) fn panes(&self) -> Vec<PaneKey> {
        self.root.leaves().into_iter().copied().collect()
    }

    pub(super) fn has(&self, pane: PaneKey) -> bool {
        self.root.has(&pane)
    }

    pub(super) fn focused(&self) -> PaneKey {
        self.focused
    }

    pub(super) fn focus(&mut self, pane: PaneKey) {
        if pane != self.focused {
            self.previous = Some(std::mem::replace(&mut self.focused, pane));
        }
    }

    pub(super) fn rect(&self, pane: PaneKey) -> Rect {
        let found = self
            .root
            .geometry()
            .0
            .into_iter()
            .find(|(key, _)| **key == pane);
        found.map_or(AREA, |(_, rect)| rect)
    }

    fn rewrite(&mut self, mut leaf: impl FnMut(PaneKey) -> Option<Node>) {
        if let Some(root) = self.root.filter_map(&mut |pane| leaf(*pane)) {
            self.root = root;
        }
    }

    pub(super) fn split(&mut self, target: PaneKey, axis: Axis, ratio: f64, new: PaneKey) {
        self.rewrite(|pane| match pane == target {
            true => Some(Node::split(axis, ratio, Node::Pane(pane), Node::Pane(new))),
            false => Some(Node::Pane(pane)),
        });
    }

    pub(super) fn swap(&mut self, one: PaneKey, other: PaneKey) {
        let pairs = [(one, other), (other, one)];
        self.rewrite(|pane| {
            let swapped = pairs.iter().find(|(from, _)| *from == pane);
            Some(Node::Pane(swapped.map_or(pane, |(_, to)| *to)))
        });
    }

    /// Removes a pane, which must not be the last.
    pub(super) fn remove(&mut self, gone: PaneKey) {
        let index = self.panes().iter().position(|pane| *pane == gone);
        self.rewrite(|pane| (pane != gone).then_some(Node::Pane(pane)));
        self.previous.take_if(|previous| *previous == gone);
        if self.focused == gone {
            let panes = self.panes();
            let next = panes[index.unwrap_or(0).min(panes.len() - 1)];
            self.focused = self.previous.take().unwrap_or(next);
        }
    }

    /// The nearest pane on that side; among equals, the one that shares most of the edge.
    pub(super) fn neighbor(&self, pane: PaneKey, side: Side) -> Option<PaneKey> {
        let (from, across) = (self.rect(pane), side.axis.across());
        let middle = |rect: Rect| rect.start[across as usize] + rect.end(across);
        let candidates = self
            .root
            .geometry()
            .0
            .into_iter()
            .filter_map(|(key, rect)| {
                let (own, facing) = (from.edge(side), rect.edge(side.opposite()));
                let distance = if side.forward {
                    facing.checked_sub(own)
                } else {
                    own.checked_sub(facing)
                }?;
                let shared = from.overlap(rect, across);
                let rank = (
                    distance,
                    Reverse(shared),
                    middle(from).abs_diff(middle(rect)),
                );
                (*key != pane && shared > 0).then_some((rank, *key))
            });
        candidates.min_by_key(|(rank, _)| *rank).map(|(_, key)| key)
    }

    /// Moves the pane's divider on that side, or else on the other, and says whether it moved.
    pub(super) fn resize(&mut self, pane: PaneKey, side: Side, amount: f64) -> bool {
        let (rect, dividers) = (self.rect(pane), self.root.geometry().1);
        let touching = |side: Side| {
            let distance = |divider: &&Divider| divider.at.abs_diff(rect.edge(side));
            dividers
                .iter()
                .filter(|divider| divider.axis == side.axis && distance(divider) <= 1)
                .filter(|divider| divider.rect.overlap(rect, side.axis.across()) > 0)
                .min_by_key(distance)
        };
        let Some(divider) = touching(side).or_else(|| touching(side.opposite())) else {
            return false;
        };
        let ratio = usable(divider.ratio + if side.forward { amount } else { -amount });
        ratio != divider.ratio && self.root.set_ratio(&divider.path, ratio)
    }
}
