//! A lasting link on which the built-in host takes one pane's keys, and acknowledges each.

use std::path::{Path, PathBuf};
use std::time::Duration;

use futures_util::StreamExt;
use herdr_proto::terminal::{ClientMessage, ServerMessage};
use herdr_proto::{ErrorBody, Extra, PaneId};
use tokio::io::AsyncWriteExt;
use tokio::net::UnixStream;
use tokio::sync::Mutex;

use crate::ErrorKind;
use crate::connection::{self, Lines};

#[derive(Debug)]
pub(super) struct KeyLink {
    socket: PathBuf,
    pane: PaneId,
    /// Opened for the first key. It is taken out while in use, so that after a failure or a dropped
    /// call no late receipt can pass for the next key's.
    open: Mutex<Option<Lines<UnixStream>>>,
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
            let mut link = match open.take() {
                Some(link) => link,
                None => self.connect().await?,
            };
            connected = true;
            let line = connection::line(&ClientMessage::Input {
                text: Some(text.to_owned()),
                bytes: None,
                extra: Extra::new(),
            })?;
            link.get_mut().write_all(&line).await?;
            *open = Some(receipt(link).await?);
            Ok(())
        };
        let outcome = tokio::time::timeout(limit, exchange).await;
        outcome.unwrap_or_else(|_| Err(connection::timed_out(limit, connected)))
    }

    async fn connect(&self) -> Result<Lines<UnixStream>, ErrorKind> {
        let first = connection::line(&ClientMessage::Keyboard {
            pane_id: self.pane.clone(),
            extra: Extra::new(),
        })?;
        let stream = connection::send(&self.socket, &first, 0, &mut false).await?;
        receipt(connection::lines(stream)).await
    }
}

async fn receipt(mut link: Lines<UnixStream>) -> Result<Lines<UnixStream>, ErrorKind> {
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
