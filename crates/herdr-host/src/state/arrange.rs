//! The methods that look at a tab's geometry, or change it without starting anything.

use herdr_proto::{
    PaneEdgesParams, PaneFocusDirectionParams, PaneFocusDirectionReason, PaneNeighborParams,
    PaneResizeParams, PaneResizeReason, PaneSwapParams, PaneSwapReason, PaneZoomMode,
    PaneZoomParams, PaneZoomReason,
};

use super::{
    Axis, Place, State,
    layout::{AREA, Side},
};
use crate::answer::{Outcome, unknown};

impl State {
    fn beside(&self, place: Place, side: Side) -> Option<Place> {
        let pane = self.tab(place).layout.neighbor(place.pane, side)?;
        Some(Place { pane, ..place })
    }

    pub(super) fn neighbor(&self, params: PaneNeighborParams) -> Outcome {
        let side = Side::parse(&params.direction)?;
        let place = self.find_pane_or_focus(params.pane_id.as_ref())?;
        let neighbor = wire!(PaneNeighborResult {
            pane_id: self.pane(place).id.clone(),
            direction: params.direction,
            neighbor_pane_id: self
                .beside(place, side)
                .map(|other| self.pane(other).id.clone()),
            layout: self.layout_info(place),
        });
        reply!(PaneNeighborReply { neighbor })
    }

    pub(super) fn edges(&self, params: PaneEdgesParams) -> Outcome {
        let place = self.find_pane_or_focus(params.pane_id.as_ref())?;
        let rect = self.tab(place).layout.rect(place.pane);
        let edges = wire!(PaneEdgesResult {
            pane_id: self.pane(place).id.clone(),
            left: rect.start[0] == AREA.start[0],
            up: rect.start[1] == AREA.start[1],
            right: rect.end(Axis::Right) == AREA.end(Axis::Right),
            down: rect.end(Axis::Down) == AREA.end(Axis::Down),
            layout: self.layout_info(place),
        });
        reply!(PaneEdgesReply { edges })
    }

    pub(super) fn focus_direction(&mut self, params: PaneFocusDirectionParams) -> Outcome {
        let side = Side::parse(&params.direction)?;
        let place = self.find_pane_or_focus(params.pane_id.as_ref())?;
        let target = self
            .beside(place, side)
            .inspect(|target| self.show(*target));
        let layout = self.layout_info(place);
        let focus = wire!(PaneFocusDirectionResult {
            changed: target.is_some(),
            reason: target
                .is_none()
                .then_some(PaneFocusDirectionReason::NoNeighbor),
            source_pane_id: self.pane(place).id.clone(),
            focused_pane_id: Some(layout.focused_pane_id.clone()),
            layout,
        });
        reply!(PaneFocusDirectionReply { focus })
    }

    pub(super) fn resize(&mut self, params: PaneResizeParams) -> Outcome {
        let side = Side::parse(&params.direction)?;
        let place = self.find_pane_or_focus(params.pane_id.as_ref())?;
        let amount = params.amount.unwrap_or(0.05).abs().min(0.5);
        let changed = self.tab_mut(place).layout.resize(place.pane, side, amount);
        if changed {
            self.layout_changed(place);
        }
        let layout = self.layout_info(place);
        let resize = wire!(PaneResizeResult {
            changed,
            reason: (!changed).then_some(PaneResizeReason::Unchanged),
            pane_id: self.pane(place).id.clone(),
            focused_pane_id: layout.focused_pane_id.clone(),
            layout,
        });
        reply!(PaneResizeReply { resize })
    }

    pub(super) fn swap(&mut self, params: PaneSwapParams) -> Outcome {
        let (source, target, absent) = match (
            &params.direction,
            &params.source_pane_id,
            &params.target_pane_id,
        ) {
            (Some(direction), None, None) => {
                let side = Side::parse(direction)?;
                let source = self.find_pane_or_focus(params.pane_id.as_ref())?;
                (
                    Some(source),
                    self.beside(source, side),
                    PaneSwapReason::NoNeighbor,
                )
            }
            (None, Some(source), Some(target)) => (
                self.find_pane(source).ok(),
                self.find_pane(target).ok(),
                PaneSwapReason::NotFound,
            ),
            _ => {
                return Err(refusal!(
                    InvalidPaneSwap,
                    "give a direction, or both source_pane_id and target_pane_id"
                ));
            }
        };
        let shown = source.or(target).or(self.focus());
        let shown = shown.ok_or_else(|| refusal!(PaneLayoutUnavailable, "there is no pane"))?;
        let reason = match source.zip(target) {
            None => Some(absent),
            Some((one, other)) if one.pane == other.pane => Some(PaneSwapReason::SamePane),
            Some((one, other)) if self.tab(one).id != self.tab(other).id => {
                Some(PaneSwapReason::CrossTab)
            }
            Some((one, other)) => {
                self.tab_mut(one).layout.swap(one.pane, other.pane);
                self.show(one);
                self.layout_changed(one);
                None
            }
        };
        let id = |place: Option<Place>| place.map(|place| self.pane(place).id.clone());
        let layout = self.layout_info(shown);
        let swap = wire!(PaneSwapResult {
            changed: reason.is_none(),
            reason,
            source_pane_id: id(source).or(params.source_pane_id).unwrap_or_default(),
            target_pane_id: id(target).or(params.target_pane_id),
            focused_pane_id: layout.focused_pane_id.clone(),
            layout,
        });
        reply!(PaneSwapReply { swap })
    }

    pub(super) fn zoom(&mut self, params: PaneZoomParams) -> Outcome {
        let place = self.find_pane_or_focus(params.pane_id.as_ref())?;
        let was = self.tab(place).zoomed;
        let wanted = match params.mode {
            PaneZoomMode::Toggle => !was,
            PaneZoomMode::On => true,
            PaneZoomMode::Off => false,
            other => return Err(unknown("mode", other)),
        };
        let reason = match (was, wanted) {
            _ if self.siblings(place).count() == 1 => Some(PaneZoomReason::SinglePane),
            (true, true) => Some(PaneZoomReason::AlreadyZoomed),
            (false, false) => Some(PaneZoomReason::AlreadyUnzoomed),
            _ => None,
        };
        let zoom_changed = reason.is_none();
        let focus_changed = self.focus().is_none_or(|focus| focus.pane != place.pane);
        self.tab_mut(place).zoomed ^= zoom_changed;
        if zoom_changed || focus_changed {
            self.show(place);
            self.layout_changed(place);
        }
        let layout = self.layout_info(place);
        let zoom = wire!(PaneZoomResult {
            changed: zoom_changed || focus_changed,
            zoom_changed,
            focus_changed,
            reason,
            pane_id: self.pane(place).id.clone(),
            focused_pane_id: layout.focused_pane_id.clone(),
            zoomed: layout.zoomed,
            layout,
        });
        reply!(PaneZoomReply { zoom })
    }
}
