//! The frame socket: a pane's screen to a client, and the client's keys and size to the pane.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use herdr_proto::terminal::{Base64, ClientMessage, ServerMessage};
use herdr_proto::{ErrorBody, Extra};
use tokio::time::{Instant, sleep};

use super::{
    Server,
    connection::{Connection, Incoming},
    painter::draw,
};
use crate::{
    answer::{Outcome, unknown},
    terminal::{Ending, Size, Terminal},
};

/// A key that comes this long after the last is a person's, and not part of a run.
const LONE_KEY: Duration = Duration::from_millis(10);
/// How long the receipt for such a key waits, so that its echo has the cores to itself.
const ECHO_TIME: Duration = Duration::from_millis(1);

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
    ClientMessage::from_json(line)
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
        && let idle_since = Instant::now()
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
        if idle_since.elapsed() > LONE_KEY {
            sleep(ECHO_TIME).await;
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
