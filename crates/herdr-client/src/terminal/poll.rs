//! The stand-in for a stream on a Herdr that has none: it reads the screen again and again.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use herdr_proto::{PaneId, PaneReadParams, ReadFormat, ReadSource, call};
use tokio::sync::mpsc;

use super::driver::{Command, Order, reason};
use super::herdr::Partial;
use super::keyboard::Keyboard;
use super::pane_size::Gauge;
use super::{Frame, Size, TerminalUpdate};
use crate::{Client, Error, ErrorKind};

/// The pause between two reads: short enough to type by, and cheap enough for an old server.
const PAUSE: Duration = Duration::from_millis(200);

pub(super) struct Poller {
    pub(super) keyboard: Keyboard,
    pane: PaneId,
    size: Size,
    /// Whether the next read is to be sent even if the screen has not changed.
    repaint: AtomicBool,
}

impl Poller {
    pub(super) async fn open(client: &Client, pane: &PaneId) -> Result<Self, Error> {
        let info = client.call(call::PaneGet(pane.clone().into())).await?.pane;
        // A server this old may also lack the methods that measure a pane.
        let size = Gauge::new(client, &info).await.read(client).await;
        Ok(Self {
            keyboard: Keyboard::new(client, pane, false),
            pane: pane.clone(),
            size: size.unwrap_or(Size { cols: 80, rows: 24 }),
            repaint: AtomicBool::new(false),
        })
    }

    pub(super) async fn run(
        self,
        mut orders: mpsc::Receiver<Order>,
        updates: mpsc::Sender<TerminalUpdate>,
    ) {
        let obey = async {
            let mut partial = Partial::default();
            while let Some(order) = orders.recv().await {
                let outcome = self.obey(order.name, order.command, &mut partial).await;
                let _ = order.done.send(outcome);
            }
        };
        tokio::select! {
            () = updates.closed() => {}
            () = obey => {}
            () = self.draw(&updates) => {}
        }
    }

    async fn draw(&self, updates: &mpsc::Sender<TerminalUpdate>) {
        let mut shown = None;
        while let Ok(room) = updates.reserve().await {
            let params = PaneReadParams {
                pane_id: self.pane.clone(),
                source: ReadSource::Visible,
                format: ReadFormat::Ansi,
                strip_ansi: false,
                ..Default::default()
            };
            let text = match self.keyboard.client.call(call::PaneRead(params)).await {
                Ok(reply) => reply.read.text,
                Err(error) => return room.send(TerminalUpdate::Closed(reason(error.kind()))),
            };
            if self.repaint.swap(false, Ordering::Relaxed) || shown.as_ref() != Some(&text) {
                room.send(TerminalUpdate::Frame(self.keyboard.adapt(Frame {
                    cols: self.size.cols,
                    rows: self.size.rows,
                    full: true,
                    bytes: text.lines().collect::<Vec<_>>().join("\r\n").into(),
                })));
                shown = Some(text);
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    async fn obey(&self, name: &str, command: Command, partial: &mut Partial) -> Result<(), Error> {
        let refused = |reason: &str| {
            self.keyboard
                .client
                .error(name, ErrorKind::Terminal(reason.to_owned()))
        };
        match command {
            Command::Input(bytes) | Command::Deliver(bytes) => match partial.whole_text(bytes) {
                Some(text) => self.keyboard.text(&text).await,
                None => Err(refused("this Herdr takes only input that is UTF-8")),
            },
            Command::Resize(_) => Err(refused("this Herdr cannot resize a pane")),
            // No size is ever held.
            Command::Release => Ok(()),
            Command::Repaint => {
                self.repaint.store(true, Ordering::Relaxed);
                Ok(())
            }
        }
    }
}
