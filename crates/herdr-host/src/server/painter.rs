//! One client's frames.
//!
//! Nothing is queued for a client. Each frame is the difference between what that client last got and
//! the screen as it is now, so a slow one skips states and delays nobody.
//!
//! While the client keeps up and the rate allows, the terminal's own thread sends each frame, which
//! spares an echo the waking of another. Otherwise it hands over to the connection's task.

use std::{io, pin::pin, sync::Arc};

use herdr_proto::terminal::ServerMessage;
use parking_lot::Mutex;
use tokio::{
    sync::Notify,
    time::{Instant, sleep_until},
};

use super::{connection::Outgoing, wire::Wire};
use crate::{
    limits::FRAME_INTERVAL,
    terminal::{Picture, Size, Terminal, Watcher},
};

/// Frames that may follow each other at once, so that the rate never delays an echo that an
/// editor draws in several steps.
const FRAME_BURST: u32 = 4;

struct Painter {
    wire: Wire,
    canvas: Mutex<Canvas>,
    handed_over: Notify,
}

struct Canvas {
    shown: Option<Arc<Picture>>,
    /// The terminal's revision, no later than that of `shown`.
    revision: u64,
    seq: u64,
    /// The time by which the frames sent so far would have been due at the steady rate.
    earned: Instant,
    /// What the socket has yet to take of the last frame.
    unsent: Vec<u8>,
    /// Whether the task waits, and leaves the socket to the terminal's thread.
    is_lent: bool,
}

impl Canvas {
    /// Makes the next frame, if the screen has changed. The last one must be out.
    fn paint(&mut self, terminal: &Terminal) {
        self.revision = terminal.revision();
        self.earned = self.earned.max(Instant::now()) + FRAME_INTERVAL;
        let picture = terminal.picture();
        if self.shown.as_ref() != Some(&picture) {
            let base = self.shown.as_deref().filter(|it| it.size == picture.size);
            let Size { cols, rows } = picture.size;
            self.seq += 1;
            let frame =
                ServerMessage::frame(self.seq, cols, rows, base.is_none(), picture.paint(base));
            self.unsent = frame.to_json().expect("a frame is plain JSON");
            self.unsent.push(b'\n');
            self.shown = Some(picture);
        }
    }

    /// When the rate allows the next frame, unless that is now.
    fn pause(&self) -> Option<Instant> {
        let ahead = FRAME_INTERVAL * FRAME_BURST;
        (self.earned > Instant::now() + ahead).then(|| self.earned - ahead)
    }
}

impl Watcher for Painter {
    fn changed(&self, terminal: &Terminal) {
        let mut canvas = self.canvas.lock();
        if !canvas.is_lent {
            return;
        }
        canvas.paint(terminal);
        if !canvas.unsent.is_empty() {
            let taken = self.wire.offer(&canvas.unsent);
            canvas.unsent = canvas.unsent.split_off(taken);
        }
        if !canvas.unsent.is_empty() || canvas.pause().is_some() {
            canvas.is_lent = false;
            self.handed_over.notify_one();
        }
    }
}

/// Sends frames until the terminal has ended and its last screen is out, or until `stop`. Unless it is
/// dropped, it ends between frames.
pub(super) async fn draw(
    terminal: &Terminal,
    outgoing: &mut Outgoing,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    let painter = Arc::new(Painter {
        wire: outgoing.wire(),
        canvas: Mutex::new(Canvas {
            shown: None,
            revision: 0,
            seq: 0,
            earned: Instant::now(),
            unsent: Vec::new(),
            is_lent: false,
        }),
        handed_over: Notify::new(),
    });
    terminal.watch(Arc::<Painter>::downgrade(&painter));
    let (canvas, mut stop) = (&painter.canvas, pin!(stop));
    let mut finish = async || {
        let unsent = std::mem::take(&mut canvas.lock().unsent);
        outgoing.write_patiently(&unsent).await?;
        let pause = canvas
            .lock()
            .pause()
            .filter(|_| terminal.ending().is_none());
        if let Some(pause) = pause {
            sleep_until(pause).await;
        }
        io::Result::Ok(())
    };
    loop {
        let ended = terminal.ending().is_some();
        canvas.lock().paint(terminal);
        finish().await?;
        if ended {
            return Ok(());
        }
        // A change from here on finds the socket lent, or is seen here.
        let is_current = {
            let mut canvas = canvas.lock();
            canvas.is_lent = canvas.revision == terminal.revision();
            canvas.is_lent
        };
        let stopped = tokio::select! {
            biased;
            () = &mut stop => true,
            () = async {}, if !is_current => false,
            () = painter.handed_over.notified() => false,
            () = terminal.ended() => false,
        };
        canvas.lock().is_lent = false;
        finish().await?;
        if stopped {
            return Ok(());
        }
    }
}
