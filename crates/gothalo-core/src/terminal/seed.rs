//! A plain pane's recent lines, for a new viewer's scrollback. Frames never scroll, so they leave none.

use bytes::Bytes;
use herdr_proto::{PaneReadParams, ReadFormat, ReadSource, call};

use crate::{Bridge, PaneRef};

/// The most rows that Herdr gives in one read.
const ROWS: u32 = 1000;

/// The seed, unless the pane is blank or cannot be read.
pub(super) async fn read(bridge: &Bridge, pane: &PaneRef) -> Option<Bytes> {
    let client = bridge.client(pane.session()).ok()?;
    let read = |source, lines| {
        client.call(call::PaneRead(PaneReadParams {
            pane_id: pane.pane_id(),
            source,
            lines,
            // Herdr scrolls a pane to read recent plain text, but never for this format.
            format: ReadFormat::Ansi,
            strip_ansi: false,
            ..Default::default()
        }))
    };
    let (recent, visible, info) = tokio::join!(
        read(ReadSource::RecentUnwrapped, Some(ROWS)),
        read(ReadSource::Visible, None),
        client.call(call::PaneGet(pane.pane_id().into())),
    );
    let recent = recent
        .ok()
        .filter(|reply| !reply.read.text.trim().is_empty())?
        .read
        .text;
    // A read leaves out the blank rows at the bottom. Without them, the last lines of the
    // scrollback would still be on the client's screen when the first frame draws over it.
    let rows = info
        .ok()
        .and_then(|reply| usize::try_from(reply.pane.scroll?.viewport_rows).ok());
    let used = visible.ok().map(|reply| reply.read.text.lines().count());
    let blank = rows
        .zip(used)
        .map_or(0, |(rows, used)| rows.saturating_sub(used));
    let lines: Vec<_> = recent
        .lines()
        .chain(std::iter::repeat_n("", blank.min(ROWS as usize)))
        .collect();
    Some((lines.join("\r\n") + "\x1b[0m").into())
}
