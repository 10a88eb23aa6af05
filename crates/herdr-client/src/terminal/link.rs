//! One conversation in the terminal protocol, over a socket or a child's standard streams.

use std::path::Path;
use std::time::Duration;

use futures_util::StreamExt;
use herdr_proto::PaneId;
use herdr_proto::terminal::{ClientMessage, ServerMessage};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::process::{Child, Command};

use super::Frame;
use crate::connection::{self, Lines};
use crate::{ErrorKind, cli};

/// Input goes in pieces of this size, so that a piece fits in a request even when JSON spends six
/// bytes on each of its own.
pub(super) const INPUT_PIECE: usize = 128 * 1024;

/// How `herdr` exits when it does not know a command.
const USAGE_EXIT: i32 = 2;

/// A link that has delivered its first frame. Dropping it closes the socket or kills the child.
pub(super) struct Link {
    first: Option<Frame>,
    lines: Lines<Box<dyn AsyncRead + Send + Sync + Unpin>>,
    writer: Box<dyn AsyncWrite + Send + Sync + Unpin>,
    child: Option<Child>,
    limit: Duration,
}

impl Link {
    /// Opens a pane on the built-in host's terminal socket.
    pub(super) async fn connect(
        socket: &Path,
        pane: &PaneId,
        limit: Duration,
    ) -> Result<Self, ErrorKind> {
        let open = connection::line(&ClientMessage::open(pane.clone()))?;
        let mut connected = false;
        let stream =
            tokio::time::timeout(limit, connection::send(socket, &open, 0, &mut connected)).await;
        let (reader, writer) = stream
            .map_err(|_| connection::timed_out(limit, connected))??
            .into_split();
        Self::begin(Box::new(reader), Box::new(writer), None, limit).await
    }

    /// Runs `herdr terminal session observe` or `control`.
    pub(super) async fn spawn(mut command: Command, limit: Duration) -> Result<Self, ErrorKind> {
        let mut child = command
            .stdin(std::process::Stdio::piped())
            .spawn()
            .map_err(|error| ErrorKind::Terminal(format!("cannot run herdr: {error}")))?;
        let (reader, writer) = child
            .stdout
            .take()
            .zip(child.stdin.take())
            .ok_or(ErrorKind::Closed)?;
        Self::begin(Box::new(reader), Box::new(writer), Some(child), limit).await
    }

    /// Neither backend says yes in words: the first line is a frame, or the reason for a refusal.
    async fn begin(
        reader: Box<dyn AsyncRead + Send + Sync + Unpin>,
        writer: Box<dyn AsyncWrite + Send + Sync + Unpin>,
        child: Option<Child>,
        limit: Duration,
    ) -> Result<Self, ErrorKind> {
        let mut link = Self {
            first: None,
            lines: connection::lines(reader),
            writer,
            child,
            limit,
        };
        let first = async {
            match link.next().await {
                Err(ErrorKind::Closed) => Err(link.exit_cause().await),
                outcome => outcome,
            }
        };
        let first = tokio::time::timeout(limit, first).await;
        link.first = Some(first.map_err(|_| ErrorKind::Timeout(limit))??);
        Ok(link)
    }

    /// The next frame, or why there are no more. It loses nothing when it is cancelled.
    ///
    /// An unreadable line ends the link, since later frames would draw on a wrong screen.
    pub(super) async fn next(&mut self) -> Result<Frame, ErrorKind> {
        if let Some(first) = self.first.take() {
            return Ok(first);
        }
        loop {
            let line = self.lines.next().await.ok_or(ErrorKind::Closed)???;
            match ServerMessage::from_json(&line)? {
                ServerMessage::Frame { encoding, .. } if encoding != "ansi" => {
                    return Err(ErrorKind::Terminal(format!(
                        "unknown frame encoding {encoding:?}"
                    )));
                }
                ServerMessage::Frame {
                    width,
                    height,
                    full,
                    bytes,
                    ..
                } => {
                    return Ok(Frame {
                        cols: width,
                        rows: height,
                        full,
                        bytes: bytes.0.into(),
                    });
                }
                ServerMessage::Closed { reason, .. } => {
                    return Err(ErrorKind::Terminal(
                        reason.unwrap_or_else(|| "the server ended the stream".to_owned()),
                    ));
                }
                _ => {}
            }
        }
    }

    pub(super) async fn write(&mut self, message: &ClientMessage) -> Result<(), ErrorKind> {
        let line = connection::line(message)?;
        let written = tokio::time::timeout(self.limit, self.writer.write_all(&line)).await;
        Ok(written.map_err(|_| ErrorKind::Timeout(self.limit))??)
    }

    pub(super) async fn write_input(&mut self, bytes: &[u8]) -> Result<(), ErrorKind> {
        for piece in bytes.chunks(INPUT_PIECE) {
            self.write(&ClientMessage::input(piece)).await?;
        }
        Ok(())
    }

    /// Discards frames until a full one, which is then the next.
    pub(super) async fn skip_to_full(&mut self) -> Result<(), ErrorKind> {
        let limit = self.limit;
        self.first = None;
        let skip = async {
            while self.first.is_none() {
                self.first = Some(self.next().await?).filter(|frame| frame.full);
            }
            Ok(())
        };
        tokio::time::timeout(limit, skip)
            .await
            .map_err(|_| ErrorKind::Timeout(limit))?
    }

    /// Says that nothing more will be written, and waits for the other side to end the link.
    pub(super) async fn hang_up(mut self) -> Result<(), ErrorKind> {
        self.writer.shutdown().await?;
        self.drain().await
    }

    /// Discards frames until the other side ends the link.
    pub(super) async fn drain(&mut self) -> Result<(), ErrorKind> {
        let limit = self.limit;
        let drain = async { while self.next().await.is_ok() {} };
        tokio::time::timeout(limit, drain)
            .await
            .map_err(|_| ErrorKind::Timeout(limit))
    }

    /// Why a child printed nothing.
    async fn exit_cause(&mut self) -> ErrorKind {
        let Some(child) = &mut self.child else {
            return ErrorKind::Closed;
        };
        let stderr = cli::read_capped(child.stderr.take())
            .await
            .unwrap_or_default();
        match child.wait().await {
            Ok(status) if status.code() == Some(USAGE_EXIT) => ErrorKind::NoTerminalStreams,
            Ok(status) => ErrorKind::Terminal(format!("{} ({status})", cli::complaint(&stderr))),
            Err(error) => error.into(),
        }
    }
}
