//! A program on a PTY behind an emulator.
//!
//! Each terminal has its own thread and its own locks, so one that floods delays no other. It
//! knows nothing of the workspace that shows it.

mod bounded;
mod emulator;
mod input;
pub(crate) mod keys;
mod observer;
mod picture;
pub(crate) mod process;
mod render;
mod runner;

use std::{
    os::{
        fd::{AsFd, OwnedFd},
        unix::net::UnixStream,
    },
    sync::{Arc, OnceLock, Weak},
    time::Instant,
};

use alacritty_terminal::{grid::Dimensions, term::TermMode};
use bytes::Bytes;
use herdr_proto::PaneScrollInfo;
use parking_lot::{Mutex, MutexGuard};
use rustix::{
    io::{Errno, read, write},
    process::Pid,
    termios::{LocalModes, Winsize, tcgetattr, tcgetpgrp, tcsetwinsize},
};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

#[cfg(any(test, fuzzing))]
pub(crate) use self::runner::spawn_nothing;
use self::{emulator::Emulator, input::InputQueue};
pub(crate) use self::{
    observer::{AgentProcess, Observation},
    picture::Picture,
    render::{Span, View},
    runner::{News, Program, spawn},
};
use crate::limits::{INPUT_BYTES, TERMINAL_SIDE};

/// Output taken in under one hold of the emulator's lock: what a PTY buffers on Linux.
const CHUNK_BYTES: usize = 4096;

pub(crate) struct Terminal {
    /// The program that was started. It leads the terminal's session.
    pub(crate) pid: Pid,
    pty: OwnedFd,
    /// A byte written here wakes the terminal's thread.
    bell: UnixStream,
    screen: Mutex<Screen>,
    input: Mutex<InputQueue>,
    sizes: Mutex<Sizes>,
    facts: Mutex<Facts>,
    /// Counts changes of the screen, and also wakes its receivers when the terminal ends.
    revision: watch::Sender<u64>,
    watchers: Mutex<Vec<Weak<dyn Watcher>>>,
    ending: OnceLock<Ending>,
    ended: CancellationToken,
}

/// Is called on a terminal's own thread after its screen has changed, and so must not wait.
pub(crate) trait Watcher: Send + Sync {
    fn changed(&self, terminal: &Terminal);
}

struct Screen {
    emulator: Emulator,
    /// Shared by the frame clients until the next change.
    picture: Option<Arc<Picture>>,
}

/// A terminal's size in cells.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Size {
    pub(crate) cols: u16,
    pub(crate) rows: u16,
}

impl Size {
    /// The nearest size that the emulator can hold. A wide character needs two columns.
    pub(crate) fn clamped(cols: u16, rows: u16) -> Self {
        Self {
            cols: cols.clamp(2, TERMINAL_SIDE),
            rows: rows.clamp(1, TERMINAL_SIDE),
        }
    }
}

/// The size that the layout gives, and those that clients hold. The newest hold wins.
struct Sizes {
    layout: Size,
    held: Vec<(u64, Size)>,
    applied: Size,
}

/// What the writer needs from the emulator, copied out so that it never waits on a flood.
struct Facts {
    mode: TermMode,
    scrollback: usize,
    rows: u16,
    title: Option<String>,
}

impl Facts {
    fn of(emulator: &Emulator) -> Self {
        Self {
            mode: *emulator.term.mode(),
            scrollback: emulator.term.history_size(),
            rows: emulator.size().rows,
            title: emulator.title.clone(),
        }
    }
}

/// Why a terminal is no more.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Ending {
    Exited,
    Closed,
    HostStopped,
}

/// The result of a read.
pub(crate) struct Text {
    pub(crate) text: String,
    pub(crate) truncated: bool,
    pub(crate) revision: u64,
}

/// The program has left so much input unread that no more is taken.
#[derive(Debug, thiserror::Error)]
#[error("the pane's program is not reading its input, of which at most {} MiB may wait", INPUT_BYTES >> 20)]
pub(crate) struct InputFull;

#[derive(PartialEq)]
enum Flow {
    More,
    Dry,
    Ended,
}

impl Terminal {
    fn new(pty: OwnedFd, pid: Pid, bell: UnixStream, size: Size) -> Self {
        let emulator = Emulator::new(size);
        Self {
            pid,
            pty,
            bell,
            facts: Mutex::new(Facts::of(&emulator)),
            screen: Mutex::new(Screen {
                emulator,
                picture: None,
            }),
            input: Mutex::default(),
            sizes: Mutex::new(Sizes {
                layout: size,
                held: Vec::new(),
                applied: size,
            }),
            revision: watch::Sender::new(0),
            watchers: Mutex::default(),
            ending: OnceLock::new(),
            ended: CancellationToken::new(),
        }
    }

    /// The modes that the program has asked for, which decide how keys and pastes are sent.
    pub(crate) fn mode(&self) -> TermMode {
        self.facts.lock().mode
    }

    /// The host has no viewport of its own, so a pane is never scrolled back.
    pub(crate) fn scroll(&self) -> PaneScrollInfo {
        let facts = self.facts.lock();
        wire!(PaneScrollInfo {
            offset_from_bottom: 0,
            max_offset_from_bottom: facts.scrollback as u64,
            viewport_rows: facts.rows.into(),
        })
    }

    /// Whether a line this long arrives whole. Unless the program edits lines itself, the kernel
    /// does, and it drops what does not fit.
    pub(crate) fn takes_line_of(&self, bytes: usize) -> bool {
        const KERNEL_LINE_BYTES: usize = if cfg!(target_os = "linux") {
            4096
        } else {
            1024
        };
        bytes < KERNEL_LINE_BYTES
            || tcgetattr(&self.pty)
                .is_ok_and(|modes| !modes.local_modes.contains(LocalModes::ICANON))
    }

    pub(crate) fn revision(&self) -> u64 {
        *self.revision.borrow()
    }

    /// Wakes on every later change of the screen, and when the terminal ends.
    pub(crate) fn changes(&self) -> watch::Receiver<u64> {
        self.revision.subscribe()
    }

    /// Tells `watcher` of every later change of the screen, for as long as it exists.
    pub(crate) fn watch(&self, watcher: Weak<dyn Watcher>) {
        let mut watchers = self.watchers.lock();
        watchers.retain(|watcher| watcher.strong_count() > 0);
        watchers.push(watcher);
    }

    fn tell_watchers(&self) {
        let watchers: Vec<_> = self
            .watchers
            .lock()
            .iter()
            .flat_map(Weak::upgrade)
            .collect();
        watchers.iter().for_each(|watcher| watcher.changed(self));
    }

    #[cfg(test)]
    pub(crate) fn subscribers(&self) -> usize {
        self.revision.receiver_count()
    }

    /// The process group that has the keyboard.
    pub(crate) fn foreground(&self) -> Option<Pid> {
        tcgetpgrp(&self.pty).ok()
    }

    /// The text as of now, with whatever the program has written and the thread has yet to read.
    pub(crate) fn read(&self, view: View) -> Text {
        self.catch_up();
        let screen = self.screen.lock();
        let (text, truncated) = render::read(screen.emulator.term.grid(), view);
        Text {
            text,
            truncated,
            revision: self.revision(),
        }
    }

    pub(crate) fn picture(&self) -> Arc<Picture> {
        let Screen { emulator, picture } = &mut *self.screen.lock();
        picture
            .get_or_insert_with(|| Arc::new(Picture::of(emulator)))
            .clone()
    }

    /// Writes exactly these bytes, after all that were sent before.
    pub(crate) fn send(&self, bytes: impl Into<Bytes>) -> Result<(), InputFull> {
        self.enqueue(bytes.into(), None)
    }

    /// Writes `text` now and Enter at `enter_at`. Nothing sent later comes between them.
    pub(crate) fn submit(&self, text: String, enter_at: Instant) -> Result<(), InputFull> {
        self.enqueue(text.into(), Some(enter_at))
    }

    /// Takes back any Enter of [`Self::submit`] that has not been written.
    pub(crate) fn cancel_submit(&self) {
        self.input.lock().drop_delayed();
        self.wake();
    }

    fn enqueue(&self, bytes: Bytes, enter_at: Option<Instant>) -> Result<(), InputFull> {
        let mut input = self.input.lock();
        if !input.has_room(bytes.len()) {
            return Err(InputFull);
        }
        input.push(bytes, None);
        if enter_at.is_some() {
            input.push(Bytes::from_static(b"\r"), enter_at);
        }
        if input.flush(self.pty.as_fd()).is_some() {
            self.wake();
        }
        Ok(())
    }

    /// Sets the size that applies while no client holds another.
    pub(crate) fn set_layout_size(&self, size: Size) {
        self.change_sizes(|sizes| sizes.layout = size);
    }

    /// Holds a size for `client`, or with `None` lets go of it.
    pub(crate) fn hold_size(&self, client: u64, size: Option<Size>) {
        self.change_sizes(|sizes| {
            sizes.held.retain(|(holder, _)| *holder != client);
            sizes.held.extend(size.map(|size| (client, size)));
        });
    }

    fn change_sizes(&self, change: impl FnOnce(&mut Sizes)) {
        let mut sizes = self.sizes.lock();
        change(&mut sizes);
        let size = sizes.held.last().map_or(sizes.layout, |(_, size)| *size);
        if size == std::mem::replace(&mut sizes.applied, size) {
            return;
        }
        let mut screen = self.screen.lock();
        screen.emulator.resize(size);
        let window = Winsize {
            ws_row: size.rows,
            ws_col: size.cols,
            ws_xpixel: 0,
            ws_ypixel: 0,
        };
        let _ = tcsetwinsize(&self.pty, window);
        self.publish(&mut screen);
        self.wake();
    }

    /// Why the terminal ended, once it has.
    pub(crate) fn ending(&self) -> Option<Ending> {
        self.ending.get().copied()
    }

    pub(crate) async fn ended(&self) {
        self.ended.cancelled().await;
    }

    /// Has the terminal's thread end its processes, and tells everyone who watches.
    pub(crate) fn end(&self, why: Ending) {
        if why == Ending::Exited {
            self.catch_up();
        }
        let _ = self.ending.set(why);
        self.ended.cancel();
        self.revision.send_modify(|_| {});
        self.wake();
    }

    fn wake(&self) {
        let _ = write(&self.bell, &[0]);
    }

    /// Takes in the output that is waiting. The bound is more than a kernel holds for one PTY,
    /// unless the program is still writing, and then no read can be the last word.
    fn catch_up(&self) {
        const CHUNKS: usize = 20;
        if (0..CHUNKS)
            .take_while(|_| self.pump() == Flow::More)
            .count()
            > 0
        {
            self.wake();
        }
    }

    /// Moves one chunk of output into the emulator. Reading under the lock keeps chunks in order.
    fn pump(&self) -> Flow {
        let mut chunk = [0; CHUNK_BYTES];
        let mut screen = self.screen.lock();
        let length = match read(&self.pty, &mut chunk) {
            Err(Errno::AGAIN | Errno::INTR) => return Flow::Dry,
            Ok(0) | Err(_) => return Flow::Ended,
            Ok(length) => length,
        };
        if screen.emulator.feed(&mut chunk[..length]) {
            self.publish(&mut screen);
        }
        MutexGuard::unlock_fair(screen);
        Flow::More
    }

    /// Shows a synchronized update that has outstayed its time; otherwise says when that will be.
    fn expire_sync(&self) -> Option<Instant> {
        let mut screen = self.screen.lock();
        let deadline = screen.emulator.sync_deadline()?;
        if deadline > Instant::now() {
            return Some(deadline);
        }
        screen.emulator.end_sync();
        self.publish(&mut screen);
        None
    }

    fn publish(&self, screen: &mut Screen) {
        let answers = screen.emulator.answers();
        screen.picture = None;
        *self.facts.lock() = Facts::of(&screen.emulator);
        if !answers.is_empty() {
            // A program that asks without reading does without the answer.
            let _ = self.send(answers);
        }
        self.revision.send_modify(|revision| *revision += 1);
    }
}
