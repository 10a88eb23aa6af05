//! The frame socket: a pane's screen to a client, and the client's keys and size to the pane.
//!
//! Nothing is queued for a client. Each frame is the difference between what that client last
//! got and the screen as it is now, so a slow one skips states and delays nobody.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use herdr_proto::terminal::{Base64, ClientMessage, ServerMessage};
use herdr_proto::{ErrorBody, Extra};
use tokio::time::{Instant, sleep_until};

use super::{
    Server,
    connection::{Connection, Incoming, Outgoing},
};
use crate::{
    answer::{Outcome, unknown},
    limits::FRAME_INTERVAL,
    terminal::{Ending, Picture, Size, Terminal},
};

/// Frames that may follow each other at once, so that the rate never delays an echo that an
/// editor draws in several steps.
const FRAME_BURST: u32 = 4;

/// What a client's first line asks for.
enum Use {
    Screen,
    Keyboard,
}

/// One client's attachment. Dropping it gives back any size that the client holds.
struct Seat {
    terminal: Arc<Terminal>,
    number: u64,
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.terminal.hold_size(self.number, None);
    }
}

impl Server {
    /// Serves one connection to the frame socket.
    pub(super) async fn stream(&self, mut connection: Connection) {
        static SEATS: AtomicU64 = AtomicU64::new(0);
        let opened = self.open(&mut connection.incoming);
        let terminal = match self.stop.run_until_cancelled(opened).await {
            Some(Ok(Some((terminal, Use::Screen)))) => terminal,
            Some(Ok(Some((terminal, Use::Keyboard)))) => {
                let typed = take_keys(terminal, &mut connection);
                if let Some(Err(error)) = self.stop.run_until_cancelled(typed).await {
                    connection.refuse(&refusal(error)).await;
                }
                return;
            }
            Some(Err(error)) => return connection.refuse(&refusal(error)).await,
            Some(Ok(None)) | None => return,
        };
        let seat = Seat {
            terminal,
            number: SEATS.fetch_add(1, Ordering::Relaxed),
        };
        // Drawing is stopped between frames, never inside one, so the last line is whole.
        let ending = self.stop.child_token();
        let Connection { incoming, outgoing } = &mut connection;
        let mut complaint = None;
        let drawn = {
            let draw = draw(&seat.terminal, outgoing, ending.cancelled());
            let listen = async {
                complaint = listen(&seat, incoming).await.err();
                seat.terminal.hold_size(seat.number, None);
                ending.cancel();
                if complaint.is_some() {
                    incoming.left().await;
                }
            };
            let mut listen = std::pin::pin!(listen);
            tokio::select! {
                drawn = draw => {
                    // What a client typed just before it left is still in the socket.
                    if drawn.is_err() {
                        listen.await;
                    }
                    drawn.is_ok()
                }
                () = &mut listen => false,
            }
        };
        let reason = match (complaint, seat.terminal.ending()) {
            (Some(error), _) => error.message,
            (None, Some(Ending::Exited)) => "the pane's program exited".into(),
            (None, Some(Ending::Closed)) => "the pane was closed".into(),
            (None, Some(Ending::HostStopped) | None) => "the host stopped".into(),
        };
        drop(seat);
        if drawn {
            let farewell = ServerMessage::closed(reason);
            match self.stop.is_cancelled() {
                true => drop(connection.outgoing.send(&farewell).await),
                false => connection.refuse(&farewell).await,
            }
        }
    }

    async fn open(&self, incoming: &mut Incoming) -> Outcome<Option<(Arc<Terminal>, Use)>> {
        let Some(line) = incoming.first_line().await? else {
            return Ok(None);
        };
        let (pane_id, wanted) = match parse(&line)? {
            ClientMessage::Open { pane_id, .. } => (pane_id, Use::Screen),
            ClientMessage::Keyboard { pane_id, .. } => (pane_id, Use::Keyboard),
            _ => {
                return Err(refusal!(
                    InvalidRequest,
                    "the first line must be terminal.open or terminal.keyboard"
                ));
            }
        };
        Ok(Some((self.source(pane_id).await?.terminal, wanted)))
    }
}

/// The last line for a client that is refused, with the code that the API would have given it.
fn refusal(error: ErrorBody) -> ServerMessage {
    ServerMessage::Closed {
        reason: Some(error.message),
        extra: Extra::from_iter([("code".to_owned(), error.code.as_str().into())]),
    }
}

fn parse(line: &[u8]) -> Outcome<ClientMessage> {
    serde_json::from_slice(line)
        .map_err(|error| refusal!(InvalidRequest, "invalid message: {error}"))
}

fn type_into(terminal: &Terminal, text: Option<String>, bytes: Option<Base64>) -> Outcome<()> {
    ensure!(
        text.is_none() || bytes.is_none(),
        InvalidRequest,
        "terminal.input takes text or bytes, not both"
    );
    let input = text.map(String::into_bytes).or(bytes.map(|bytes| bytes.0));
    let sent = terminal.send(input.unwrap_or_default());
    sent.map_err(|full| refusal!(PaneSendFailed, "{full}"))
}

/// Serves a keyboard link, which spares each key a connection and a turn at the writer.
async fn take_keys(terminal: Arc<Terminal>, connection: &mut Connection) -> Outcome<()> {
    let taken = wire!(terminal::ServerMessage::Taken {});
    while connection.outgoing.send(&taken).await.is_ok()
        && let Some(line) = connection.incoming.line().await?
    {
        ensure!(
            terminal.ending().is_none(),
            PaneNotFound,
            "the pane has ended"
        );
        match parse(&line)? {
            ClientMessage::Input { text, bytes, .. } => type_into(&terminal, text, bytes)?,
            other => return Err(unknown("message", other.tag())),
        }
    }
    Ok(())
}

/// Applies the client's messages until it leaves, or sends one that cannot be applied.
async fn listen(seat: &Seat, incoming: &mut Incoming) -> Outcome<()> {
    while let Some(line) = incoming.line().await? {
        match parse(&line)? {
            ClientMessage::Input { text, bytes, .. } => type_into(&seat.terminal, text, bytes)?,
            ClientMessage::Resize { cols, rows, .. } => {
                ensure!(
                    cols > 0 && rows > 0,
                    InvalidRequest,
                    "terminal.resize needs at least one column and row"
                );
                seat.terminal
                    .hold_size(seat.number, Some(Size::clamped(cols, rows)));
            }
            ClientMessage::Release { .. } => seat.terminal.hold_size(seat.number, None),
            other => return Err(unknown("message", other.tag())),
        }
    }
    Ok(())
}

/// Sends frames until the terminal has ended and its last screen is out, or until `stop`.
async fn draw(
    terminal: &Terminal,
    outgoing: &mut Outgoing,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    let mut stop = std::pin::pin!(stop);
    let mut changes = terminal.changes();
    let mut shown: Option<Arc<Picture>> = None;
    let mut seq = 0;
    // The time by which the frames sent so far would have been due at the steady rate.
    let mut earned = Instant::now();
    loop {
        changes.mark_unchanged();
        let ended = terminal.ending().is_some();
        let picture = terminal.picture();
        if shown.as_ref() != Some(&picture) {
            let base = shown.as_deref().filter(|shown| shown.size == picture.size);
            let Size { cols, rows } = picture.size;
            seq += 1;
            let frame = ServerMessage::frame(seq, cols, rows, base.is_none(), picture.paint(base));
            outgoing.send_patiently(&frame).await?;
            shown = Some(picture);
        }
        if ended {
            return Ok(());
        }
        earned = earned.max(Instant::now()) + FRAME_INTERVAL;
        if earned > Instant::now() + FRAME_INTERVAL * FRAME_BURST {
            sleep_until(earned - FRAME_INTERVAL * FRAME_BURST).await;
        }
        tokio::select! {
            biased;
            () = &mut stop => return Ok(()),
            _ = changes.changed() => {}
        }
    }
}
