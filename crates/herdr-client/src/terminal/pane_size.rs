//! The size of a pane on Herdr, whose API tells the rows but not the columns.
//!
//! The layout is not the answer: it includes borders and a scrollbar, and with nobody at the desk
//! Herdr never resizes a terminal to its place in the layout.

use std::path::{Path, PathBuf};

use herdr_proto::{PaneId, PaneInfo, PaneLayoutParams, PaneProcessInfoParams, call};
use rustix::fs::{Mode, OFlags};

use super::Size;
use crate::{Client, Error};

pub(super) struct Gauge {
    pane: PaneId,
    device: Option<PathBuf>,
}

impl Gauge {
    pub(super) async fn new(client: &Client, pane: &PaneInfo) -> Self {
        Self {
            pane: pane.pane_id.clone(),
            device: device(client, pane).await,
        }
    }

    /// The terminal's own size where the system shows its device, as Linux does. Elsewhere the
    /// columns are an estimate that errs on the wide side.
    pub(super) async fn read(&self, client: &Client) -> Result<Size, Error> {
        match self.device.as_deref().and_then(size_of) {
            Some(size) => Ok(size),
            None => self.estimate(client).await,
        }
    }

    async fn estimate(&self, client: &Client) -> Result<Size, Error> {
        let pane = client
            .call(call::PaneGet(self.pane.clone().into()))
            .await?
            .pane;
        let params = PaneLayoutParams {
            pane_id: Some(pane.pane_id.clone()),
            ..Default::default()
        };
        let layout = client.call(call::PaneLayout(params)).await?.layout;
        let placed = layout
            .panes
            .iter()
            .find(|placed| placed.pane_id == pane.pane_id);
        let rect = placed.map_or(&layout.area, |placed| &placed.rect);
        let rows = rows_of(&pane).unwrap_or(rect.height);
        // A pane that was fitted to a split has lost rows to its border.
        let fitted = rows < rect.height && !layout.zoomed;
        let cols = if fitted {
            rect.width
        } else {
            layout.area.width
        };
        Ok(Size {
            cols: cols.max(1),
            rows: rows.max(1),
        })
    }
}

async fn device(client: &Client, pane: &PaneInfo) -> Option<PathBuf> {
    let params = PaneProcessInfoParams {
        pane_id: Some(pane.pane_id.clone()),
        ..Default::default()
    };
    let pid = client
        .call(call::PaneProcessInfo(params))
        .await
        .ok()?
        .process_info
        .shell_pid?;
    let device = std::fs::read_link(format!("/proc/{pid}/fd/0")).ok()?;
    // The rows are compared because a server in a container names processes that are not ours.
    (device.starts_with("/dev/pts") && size_of(&device)?.rows == rows_of(pane)?).then_some(device)
}

fn rows_of(pane: &PaneInfo) -> Option<u16> {
    pane.scroll.as_ref()?.viewport_rows.try_into().ok()
}

/// The device is not kept open, because Herdr learns that a pane ended from its last close.
fn size_of(device: &Path) -> Option<Size> {
    let flags = OFlags::RDONLY | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let terminal = rustix::fs::open(device, flags, Mode::empty()).ok()?;
    let size = rustix::termios::tcgetwinsize(terminal).ok()?;
    (size.ws_col > 0 && size.ws_row > 0).then_some(Size {
        cols: size.ws_col,
        rows: size.ws_row,
    })
}
