//! Keeps text from acting as keys.

use crate::{ErrorKind, Result};

/// Bytes in one message. Even if JSON doubles them, they fit Herdr's request of 1 MiB.
const MAX_TEXT: usize = 256 * 1024;

pub(crate) fn check_size(text: &str) -> Result<()> {
    if text.len() > MAX_TEXT {
        return Err(
            ErrorKind::TooLarge.because(format_args!("text is over {} KiB", MAX_TEXT / 1024))
        );
    }
    Ok(())
}

/// The text with its line ends made LF and without control characters other than LF and Tab.
///
/// Without ESC and the 8-bit CSI it cannot hold the marker that ends a bracketed paste.
pub(crate) fn inert(text: &str) -> String {
    let mut text = text.replace("\r\n", "\n").replace('\r', "\n");
    text.retain(|c| !c.is_control() || matches!(c, '\n' | '\t'));
    text
}
