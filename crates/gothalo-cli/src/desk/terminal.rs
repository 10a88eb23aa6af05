//! The terminal that the person sits at.

use std::io::{self, IsTerminal, Read, Write, stdin, stdout};

use rustix::termios::{OptionalActions, Termios, tcgetattr, tcgetwinsize, tcsetattr};
use tokio::sync::mpsc;

/// Undoes whatever a frame can set: a synchronized update, colours, a link, the input modes, the
/// cursor's shape and visibility, and wrapping. The shell then goes on below the pane's cursor.
const RESET: &str = "\x1b[?2026l\x1b[0m\x1b]8;;\x1b\\\x1b[?1l\x1b>\x1b[?1000l\x1b[?1002l\x1b[?1003l\
    \x1b[?1004l\x1b[?1005l\x1b[?1006l\x1b[?2004l\x1b[0 q\x1b[?25h\x1b[?7h\r\n\x1b[J";
/// Bytes read from the keyboard at once, which is more than a terminal's driver hands over.
const READ_BYTES: usize = 16 * 1024;

pub(crate) fn is_present() -> bool {
    stdin().is_terminal() && stdout().is_terminal()
}

/// Columns and rows, unless the terminal has never been given any.
pub(crate) fn size() -> Option<(u16, u16)> {
    let size = tcgetwinsize(stdout()).ok()?;
    (size.ws_col > 0 && size.ws_row > 0).then_some((size.ws_col, size.ws_row))
}

/// The terminal in raw mode. Dropping it puts everything back.
///
/// The alternate screen is not used: it would take a program's last words away with it, and there
/// the mouse wheel sends arrow keys, which move the highlight of a dialog.
pub(crate) struct Raw(Termios);

impl Raw {
    pub(crate) fn enter() -> io::Result<Self> {
        let this = Self(tcgetattr(stdin())?);
        let mut raw = this.0.clone();
        raw.make_raw();
        tcsetattr(stdin(), OptionalActions::Now, &raw)?;
        // What was on screen moves into the scrollback instead of being drawn over.
        this.draw(
            "\n".repeat(size().map_or(0, |(_, rows)| rows.into()))
                .as_bytes(),
        )?;
        Ok(this)
    }

    pub(crate) fn draw(&self, bytes: &[u8]) -> io::Result<()> {
        let mut out = stdout().lock();
        out.write_all(bytes)?;
        out.flush()
    }

    /// What is typed, until the terminal goes away. The thread that reads ends with the process.
    pub(crate) fn keys(&self) -> mpsc::Receiver<Vec<u8>> {
        let (typed, keys) = mpsc::channel(1);
        std::thread::spawn(move || {
            let mut buffer = vec![0; READ_BYTES];
            loop {
                match stdin().read(&mut buffer) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    Ok(read @ 1..) if typed.blocking_send(buffer[..read].to_vec()).is_ok() => {}
                    _ => return,
                }
            }
        });
        keys
    }
}

impl Drop for Raw {
    fn drop(&mut self) {
        // These fail only when the terminal has gone.
        let _ = self.draw(RESET.as_bytes());
        let _ = tcsetattr(stdin(), OptionalActions::Now, &self.0);
    }
}
