//! A lasting link on which the built-in host takes one pane's keys, and acknowledges each.

use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures_util::StreamExt;
use herdr_proto::terminal::{ClientMessage, ServerMessage};
use herdr_proto::{ErrorBody, Extra, PaneId};
use tokio::io::AsyncWriteExt;
use tokio::net::UnixStream;
use tokio::net::unix::pipe::Receiver;
use tokio::sync::Mutex;

use crate::ErrorKind;
use crate::connection::{self, Lines};

#[derive(Debug)]
pub(super) struct KeyLink {
    socket: PathBuf,
    pane: PaneId,
    /// Opened for the first key. It is taken out while in use, so that after a failure or a dropped
    /// call no late receipt can pass for the next key's.
    open: Mutex<Option<Lines<Receiver>>>,
}

impl KeyLink {
    pub(super) fn new(socket: &Path, pane: &PaneId) -> Self {
        Self {
            socket: socket.to_owned(),
            pane: pane.clone(),
            open: Mutex::default(),
        }
    }

    /// Returns once the host has taken the text. Nothing is ever sent twice.
    pub(super) async fn send(&self, text: &str, limit: Duration) -> Result<(), ErrorKind> {
        let mut connected = false;
        let exchange = async {
            let mut open = self.open.lock().await;
            let link = match open.take() {
                Some(link) => link,
                None => self.connect().await?,
            };
            connected = true;
            let line = connection::ended(ClientMessage::text(text).to_json()?)?;
            write(link.get_ref(), &line).await?;
            *open = Some(receipt(link).await?);
            Ok(())
        };
        let outcome = tokio::time::timeout(limit, exchange).await;
        outcome.unwrap_or_else(|_| Err(connection::timed_out(limit, connected)))
    }

    async fn connect(&self) -> Result<Lines<Receiver>, ErrorKind> {
        let first = connection::line(&ClientMessage::Keyboard {
            pane_id: self.pane.clone(),
            extra: Extra::new(),
        })?;
        let stream = connection::send(&self.socket, &first, 0, &mut false).await?;
        // The runtime watches this for input alone. A socket that it also watches for room wakes it
        // each time the host reads a key, just as the echo needs the cores.
        let reader = Receiver::from_owned_fd_unchecked(stream.into_std()?.into())?;
        receipt(connection::lines(reader)).await
    }
}

async fn write(link: &Receiver, line: &[u8]) -> io::Result<()> {
    // A lasting failure shows again in the write below.
    let written = rustix::io::write(link, line).unwrap_or(0);
    if written < line.len() {
        let twin = link.as_fd().try_clone_to_owned()?;
        UnixStream::from_std(twin.into())?
            .write_all(&line[written..])
            .await?;
    }
    Ok(())
}

async fn receipt(mut link: Lines<Receiver>) -> Result<Lines<Receiver>, ErrorKind> {
    let line = link.next().await.ok_or(ErrorKind::Closed)???;
    match serde_json::from_slice(&line)? {
        ServerMessage::Taken { .. } => Ok(link),
        ServerMessage::Closed { reason, extra } => {
            let code = extra.get("code").and_then(|code| code.as_str());
            let error = ErrorBody::new(code.unwrap_or_default().into(), reason.unwrap_or_default());
            Err(ErrorKind::Api(error))
        }
        other => Err(ErrorKind::UnexpectedResult(other.tag().to_owned())),
    }
}
