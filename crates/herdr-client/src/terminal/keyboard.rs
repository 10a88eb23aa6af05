//! Types through the API or a keyboard link, whose reply says that the input is in the pane's queue.
//!
//! A terminal chooses the bytes of some keys by modes that the program has set. Herdr's frames do
//! not carry those modes, and a row of on-screen keys ignores them, so the choice is made here.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use herdr_proto::{PaneId, PaneProcessInfoParams, PaneSendInputParams, PaneSendTextParams, call};

use super::decoder::{PASTE_END, PASTE_START};
use super::key_link::KeyLink;
use super::link::INPUT_PIECE;
use super::{CursorKey, Frame};
use crate::{Client, Error};

/// Programs that know Home and End only by their terminfo entries, which are the application ones.
/// Shells and agents know both kinds.
const TERMINFO_PROGRAMS: [&str; 16] = [
    "less", "pager", "man", "more", "most", "top", "htop", "nano", "vi", "vim", "view", "tig",
    "ncdu", "mc", "mutt", "ranger",
];

#[derive(Debug, Clone)]
pub(super) struct Keyboard {
    pub(super) client: Client,
    pane: PaneId,
    /// Whether the program has asked for application cursor keys. `None` where frames have no modes.
    application_keys: Option<Arc<AtomicBool>>,
    /// The quicker way for text, where the server has it.
    pub(super) link: Option<Arc<KeyLink>>,
}

impl Keyboard {
    pub(super) fn new(client: &Client, pane: &PaneId, frames_have_modes: bool) -> Self {
        Self {
            client: client.clone(),
            pane: pane.clone(),
            application_keys: frames_have_modes.then(Arc::default),
            link: None,
        }
    }

    /// Notes a frame's modes, and makes a full frame right for any terminal.
    pub(super) fn adapt(&self, mut frame: Frame) -> Frame {
        let mut ask_for_marks = "";
        match &self.application_keys {
            Some(on) => {
                let mut windows = frame.bytes.windows(5);
                if let Some(mode) = windows.rfind(|at| matches!(*at, b"\x1b[?1h" | b"\x1b[?1l")) {
                    on.store(mode.ends_with(b"h"), Ordering::Relaxed);
                }
            }
            // The terminal then marks every paste, and `paste` lets the server decide.
            None => ask_for_marks = "\x1b[?2004h",
        }
        if frame.full {
            // A terminal larger than the pane would keep old text around it. Erasing downwards
            // leaves the scrollback alone, which `ESC [ 2 J` does not in every terminal.
            let erase = "\x1b[?2026h\x1b[0m\x1b[H\x1b[J";
            let parts = [
                erase.as_bytes(),
                ask_for_marks.as_bytes(),
                &frame.bytes,
                b"\x1b[?2026l",
            ];
            frame.bytes = parts.concat().into();
        }
        frame
    }

    /// Writes exactly this text.
    pub(super) async fn text(&self, text: &str) -> Result<(), Error> {
        for piece in pieces(text) {
            if let Some(link) = &self.link {
                let sent = link.send(piece, self.client.timeout()).await;
                sent.map_err(|kind| self.client.error("terminal.input", kind))?;
                continue;
            }
            let params = PaneSendTextParams {
                pane_id: self.pane.clone(),
                text: piece.to_owned(),
                ..Default::default()
            };
            self.client.call(call::PaneSendText(params)).await?;
        }
        Ok(())
    }

    pub(super) async fn paste(&self, text: &str) -> Result<(), Error> {
        if self.application_keys.is_some() {
            return self.text(&[PASTE_START, text, PASTE_END].concat()).await;
        }
        for piece in pieces(text) {
            self.encoded(piece, None).await?;
        }
        Ok(())
    }

    pub(super) async fn cursor(&self, key: CursorKey) -> Result<(), Error> {
        let name = match key {
            CursorKey::Up => "up",
            CursorKey::Down => "down",
            CursorKey::Right => "right",
            CursorKey::Left => "left",
            // The API has no names for these two.
            CursorKey::Home | CursorKey::End => {
                let kind = if self.wants_application_keys().await {
                    'O'
                } else {
                    '['
                };
                return self
                    .text(&format!("\x1b{kind}{}", char::from(key as u8)))
                    .await;
            }
        };
        self.encoded("", Some(name)).await
    }

    /// Lets the server, which knows the modes, encode a paste or a key.
    async fn encoded(&self, paste: &str, key: Option<&str>) -> Result<(), Error> {
        let params = PaneSendInputParams {
            pane_id: self.pane.clone(),
            text: paste.to_owned(),
            keys: key.into_iter().map(str::to_owned).collect(),
            ..Default::default()
        };
        self.client.call(call::PaneSendInput(params)).await?;
        Ok(())
    }

    /// Herdr tells the mode to nobody, so there it is judged by the program in the foreground.
    async fn wants_application_keys(&self) -> bool {
        if let Some(on) = &self.application_keys {
            return on.load(Ordering::Relaxed);
        }
        let params = PaneProcessInfoParams {
            pane_id: Some(self.pane.clone()),
            ..Default::default()
        };
        let reply = self.client.call(call::PaneProcessInfo(params)).await;
        reply.is_ok_and(|reply| {
            let mut running = reply.process_info.foreground_processes.iter();
            running.any(|process| TERMINFO_PROGRAMS.contains(&process.name.as_str()))
        })
    }
}

fn pieces(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let piece;
        (piece, rest) = rest.split_at(rest.floor_char_boundary(INPUT_PIECE));
        (!piece.is_empty()).then_some(piece)
    })
}
