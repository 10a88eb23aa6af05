//! A pane's screen as a stream of frames, with input and resizing, the same on both backends.

mod decoder;
mod driver;
mod herdr;
mod host;
mod key_link;
mod keyboard;
mod link;
mod pane_size;
mod poll;

use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use futures_util::Stream;
use herdr_proto::PaneId;
use tokio::sync::{mpsc, oneshot};

pub use self::decoder::{CursorKey, InputDecoder, TerminalInput};
use self::driver::{Command, Driver, Order};
use self::keyboard::Keyboard;
use self::poll::Poller;
use crate::{Client, Error, ErrorKind, HerdrCli};

/// Frames read ahead of the consumer. It is small so that a slow consumer slows the server, which
/// then folds its changes into one frame.
const FRAME_BACKLOG: usize = 2;

/// Commands that may wait their turn before senders have to. Each sender awaits its own.
const COMMAND_BACKLOG: usize = 16;

/// One pane's screen, live. Agent panes stream like any other.
///
/// The first update is a full frame and the last is [`TerminalUpdate::Closed`]. Opening a stream
/// and typing into it never resize the pane. Dropping it gives back any size that it holds, in a
/// task that ends within the client's time limit.
///
/// Herdr's frames hold cells and the cursor only. They do not pass on a program's modes, such as
/// application cursor keys or mouse reporting; [`TerminalHandle::press`] makes up for the keys.
/// Frames leave no scrollback on either backend.
#[derive(Debug)]
pub struct TerminalStream {
    updates: mpsc::Receiver<TerminalUpdate>,
    handle: TerminalHandle,
}

/// An item of a [`TerminalStream`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TerminalUpdate {
    /// The screen changed.
    Frame(Frame),
    /// The stream is over, for this reason: the pane closed, or another client took it over.
    Closed(String),
}

/// ANSI bytes that draw on a terminal of the given size.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Frame {
    /// The screen's width.
    pub cols: u16,
    /// The screen's height.
    pub rows: u16,
    /// Whether it repaints everything. Any other frame needs all those since the last full one.
    pub full: bool,
    /// What to feed to the terminal.
    pub bytes: Bytes,
}

/// The writing side of a [`TerminalStream`]. Commands take effect in the order they are given.
#[derive(Debug, Clone)]
pub struct TerminalHandle {
    keyboard: Keyboard,
    orders: mpsc::Sender<Order>,
}

impl TerminalStream {
    /// Streams a pane from the server's terminal socket if it has one, and otherwise through `cli`.
    ///
    /// With neither, or with a Herdr too old to stream, the error is
    /// [`ErrorKind::NoTerminalStreams`].
    pub async fn open(
        client: &Client,
        cli: Option<&HerdrCli>,
        pane: &PaneId,
    ) -> Result<Self, Error> {
        let driver = Driver::open(client, cli, pane).await?;
        Ok(Self::driven(driver.keyboard.clone(), |orders, updates| {
            driver.run(orders, updates)
        }))
    }

    /// Like [`open`](Self::open), but where there are no streams it reads the screen five times a
    /// second. Those frames are all full and show no cursor, and the pane cannot be resized.
    pub async fn open_or_poll(
        client: &Client,
        cli: Option<&HerdrCli>,
        pane: &PaneId,
    ) -> Result<Self, Error> {
        match Self::open(client, cli, pane).await {
            Err(error) if matches!(error.kind(), ErrorKind::NoTerminalStreams) => {
                let poller = Poller::open(client, pane).await?;
                Ok(Self::driven(poller.keyboard.clone(), |orders, updates| {
                    poller.run(orders, updates)
                }))
            }
            opened => opened,
        }
    }

    fn driven<F: Future<Output = ()> + Send + 'static>(
        keyboard: Keyboard,
        run: impl FnOnce(mpsc::Receiver<Order>, mpsc::Sender<TerminalUpdate>) -> F,
    ) -> Self {
        let (updates_in, updates) = mpsc::channel(FRAME_BACKLOG);
        let (orders, orders_out) = mpsc::channel(COMMAND_BACKLOG);
        tokio::spawn(run(orders_out, updates_in));
        Self {
            updates,
            handle: TerminalHandle { keyboard, orders },
        }
    }

    /// The writing side, which works until the stream ends or is dropped.
    pub fn handle(&self) -> TerminalHandle {
        self.handle.clone()
    }
}

impl Stream for TerminalStream {
    type Item = TerminalUpdate;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<TerminalUpdate>> {
        self.updates.poll_recv(cx)
    }
}

impl TerminalHandle {
    /// Types these bytes. A character or an escape sequence may be split between calls.
    ///
    /// Herdr has two exceptions. Until the stream holds the size, bytes that cannot be UTF-8 are
    /// refused. While it does, a call that is exactly one bracketed paste loses its brackets
    /// unless the program asked for them.
    pub async fn send(&self, bytes: impl Into<Vec<u8>>) -> Result<(), Error> {
        self.order("terminal.input", Command::Input(bytes.into()))
            .await
    }

    /// Types what a person pressed, in the form that the pane's program expects.
    ///
    /// Unlike [`send`](Self::send), it completes only once the server has taken the input, so no
    /// later call to the API can overtake it.
    pub async fn press(&self, input: TerminalInput) -> Result<(), Error> {
        let name = "terminal.input";
        // After a restart of the server, the pane's id may name another pane.
        if self.orders.is_closed() {
            return Err(self.keyboard.client.error(name, ErrorKind::Closed));
        }
        match input {
            TerminalInput::Text(text) => self.keyboard.text(&text).await,
            TerminalInput::Cursor(key) => self.keyboard.cursor(key).await,
            TerminalInput::Paste(text) => self.keyboard.paste(&text).await,
            TerminalInput::Bytes(bytes) => self.order(name, Command::Deliver(bytes)).await,
        }
    }

    /// Asks for a full frame, which follows any frames that are already on their way.
    pub async fn repaint(&self) -> Result<(), Error> {
        self.order("terminal.repaint", Command::Repaint).await
    }

    /// Sets the pane's size, until [`release`](Self::release) or the end of the stream.
    ///
    /// On Herdr this fails, and the stream goes on, while another client is attached to the pane.
    pub async fn resize(&self, cols: u16, rows: u16) -> Result<(), Error> {
        self.order("terminal.resize", Command::Resize(Size { cols, rows }))
            .await
    }

    /// Gives the pane its own size back. The stream goes on.
    pub async fn release(&self) -> Result<(), Error> {
        self.order("terminal.release", Command::Release).await
    }

    async fn order(&self, name: &'static str, command: Command) -> Result<(), Error> {
        let (done, outcome) = oneshot::channel();
        // If the driver is gone, the order is dropped with `done`, which the next line reports.
        let _ = self
            .orders
            .send(Order {
                name,
                command,
                done,
            })
            .await;
        outcome
            .await
            .unwrap_or_else(|_| Err(self.keyboard.client.error(name, ErrorKind::Closed)))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Size {
    cols: u16,
    rows: u16,
}
