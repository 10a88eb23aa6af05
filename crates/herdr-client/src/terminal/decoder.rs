//! Cuts what a terminal sends into whole keys and pastes, however it was split on its way.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

const ESC: u8 = 0x1b;
pub(super) const PASTE_START: &str = "\x1b[200~";
pub(super) const PASTE_END: &str = "\x1b[201~";

/// How long a lone ESC may be the start of a sequence. After that it is the Esc key.
const ESC_TIME: Duration = Duration::from_millis(50);
/// How long any other beginning waits for its rest: enough for a lost packet to be sent again.
const REST_TIME: Duration = Duration::from_secs(1);
/// Bytes in a sequence that is held back. The longest key or mouse report has about half as many.
const SEQUENCE_BYTES: usize = 64;
/// Bytes of one paste that are held back. A longer one is passed on as it comes.
const PASTE_BYTES: usize = 4 << 20;

/// A piece of input for [`TerminalHandle::press`](super::TerminalHandle::press).
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum TerminalInput {
    /// Whole characters and escape sequences.
    Text(String),
    /// A key whose bytes depend on a mode that the sender may not know.
    Cursor(CursorKey),
    /// What stood between the two marks of a bracketed paste.
    Paste(String),
    /// Input that is not UTF-8.
    Bytes(Vec<u8>),
}

/// A key that is `ESC [ x` by default and `ESC O x` once a program asks for application cursor keys.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum CursorKey {
    /// The up arrow.
    Up = b'A',
    /// The down arrow.
    Down = b'B',
    /// The right arrow.
    Right = b'C',
    /// The left arrow.
    Left = b'D',
    /// End.
    End = b'F',
    /// Home.
    Home = b'H',
}

/// Turns one client's bytes into [`TerminalInput`]. No byte is lost, added or reordered.
#[derive(Debug, Default)]
pub struct InputDecoder {
    /// The beginning of a character, a sequence or a paste.
    held: Vec<u8>,
    /// When `held` stops waiting for its rest.
    due: Option<Instant>,
}

impl InputDecoder {
    /// The input that these bytes complete.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<TerminalInput> {
        // A paste that comes in many parts is searched for its end only once.
        let searched = self.held.len().saturating_sub(PASTE_END.len());
        self.held.extend_from_slice(bytes);
        let mut inputs = Vec::new();
        let (mut plain, mut at) = (0, 0);
        while let Some((length, special)) = token(&self.held[at..], searched.saturating_sub(at)) {
            if let Some(special) = special {
                inputs.extend(exactly(&self.held[plain..at]));
                inputs.push(special);
                plain = at + length;
            }
            at += length;
        }
        inputs.extend(exactly(&self.held[plain..at]));
        self.held.drain(..at);
        self.due = match self.held[..] {
            [] => None,
            [ESC] => Some(Instant::now() + ESC_TIME),
            _ => Some(Instant::now() + REST_TIME),
        };
        inputs
    }

    /// What was held back, as it is, once its rest is overdue. It never completes while nothing is
    /// held, and loses nothing when it is cancelled.
    pub async fn overdue(&mut self) -> Vec<TerminalInput> {
        match self.due {
            Some(due) => sleep_until(due).await,
            None => std::future::pending().await,
        }
        self.flush()
    }

    /// What was held back, as it is.
    pub fn flush(&mut self) -> Vec<TerminalInput> {
        exactly(&std::mem::take(self).held).into_iter().collect()
    }
}

fn exactly(bytes: &[u8]) -> Option<TerminalInput> {
    (!bytes.is_empty()).then(|| match std::str::from_utf8(bytes) {
        Ok(text) => TerminalInput::Text(text.to_owned()),
        Err(_) => TerminalInput::Bytes(bytes.to_vec()),
    })
}

/// The length of what `bytes` begins with, and its meaning unless it goes on as it is. It is `None`
/// while that is incomplete. No paste ends within the first `searched` bytes.
fn token(bytes: &[u8], searched: usize) -> Option<(usize, Option<TerminalInput>)> {
    use CursorKey::{Down, End, Home, Left, Right, Up};

    if bytes.starts_with(PASTE_START.as_bytes()) {
        let mut windows = bytes[searched..].windows(PASTE_END.len());
        let Some(found) = windows.position(|window| window == PASTE_END.as_bytes()) else {
            // The last character may be incomplete, so it is left for the next token.
            let last = bytes.iter().rposition(|byte| !matches!(byte, 0x80..=0xbf));
            return last
                .filter(|_| bytes.len() > PASTE_BYTES)
                .map(|last| (last.max(1), None));
        };
        let end = searched + found;
        let text = std::str::from_utf8(&bytes[PASTE_START.len()..end]).ok();
        let paste = text.map(|text| TerminalInput::Paste(text.to_owned()));
        return Some((end + PASTE_END.len(), paste));
    }
    let length = match bytes {
        [ESC, b'[', rest @ ..] => {
            let mut keys = [Up, Down, Right, Left, End, Home].into_iter();
            if let Some(key) = keys.find(|key| rest.first() == Some(&(*key as u8))) {
                return Some((3, Some(TerminalInput::Cursor(key))));
            }
            let parameters = rest.iter().take_while(|byte| matches!(byte, 0x20..=0x3f));
            match parameters.count() {
                count if count < rest.len() || count > SEQUENCE_BYTES => 2 + count,
                _ => return None,
            }
        }
        [ESC, b'O', rest @ ..] => rest.first().map(|_| 2)?,
        // An Alt chord is held whole, or the program would take its ESC for the Esc key.
        [ESC, rest @ ..] => character(rest).map(|_| 1)?,
        _ => character(bytes)?,
    };
    Some((length, None))
}

/// The length of the first character, or of bytes that can never be one.
fn character(bytes: &[u8]) -> Option<usize> {
    let head = &bytes[..bytes.len().min(4)];
    match head.utf8_chunks().next()?.valid().chars().next() {
        Some(character) => Some(character.len_utf8()),
        None => std::str::from_utf8(head).err()?.error_len(),
    }
}
