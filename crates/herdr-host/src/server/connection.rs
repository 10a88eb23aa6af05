//! Lines of JSON on a socket, bounded in size and in time.

use std::io;

use serde::Serialize;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader, copy_buf, sink},
    net::UnixStream,
    time::timeout,
};

use super::wire::Wire;
use crate::{
    answer::Outcome,
    limits::{REQUEST_BYTES, REQUEST_TIME, WRITE_TIME},
};

pub(super) struct Connection {
    pub(super) incoming: Incoming,
    pub(super) outgoing: Outgoing,
}

pub(super) struct Incoming(BufReader<Wire>);

/// Dropping it tells the client that no more will come.
pub(super) struct Outgoing(Wire);

impl Connection {
    pub(super) fn new(stream: UnixStream) -> io::Result<Self> {
        let wire = Wire::new(stream)?;
        Ok(Self {
            incoming: Incoming(BufReader::new(wire.clone())),
            outgoing: Outgoing(wire),
        })
    }

    /// Sends a last line to a client that may still be writing. Closing a socket with unread
    /// input resets it, and the client would never learn why.
    pub(super) async fn refuse(mut self, message: &impl Serialize) {
        if self.outgoing.send(message).await.is_ok() {
            drop(self.outgoing);
            let _ = timeout(REQUEST_TIME, self.incoming.left()).await;
        }
    }
}

impl Incoming {
    /// The first line, which must come in time.
    pub(super) async fn first_line(&mut self) -> Outcome<Option<Vec<u8>>> {
        let late = |_| {
            refusal!(
                Timeout,
                "no whole request arrived within {} s",
                REQUEST_TIME.as_secs()
            )
        };
        timeout(REQUEST_TIME, self.line()).await.map_err(late)?
    }

    /// The next line that is not blank, or `None` when the client has no more.
    pub(super) async fn line(&mut self) -> Outcome<Option<Vec<u8>>> {
        loop {
            let mut line = Vec::new();
            let mut bounded = (&mut self.0).take(REQUEST_BYTES as u64 + 1);
            if !matches!(bounded.read_until(b'\n', &mut line).await, Ok(1..)) {
                return Ok(None);
            }
            let whole = line.len() <= REQUEST_BYTES || line.ends_with(b"\n");
            ensure!(
                whole,
                InvalidRequest,
                "invalid request: longer than {REQUEST_BYTES} bytes"
            );
            let text = line
                .strip_prefix("\u{feff}".as_bytes())
                .unwrap_or(&line)
                .trim_ascii();
            if !text.is_empty() {
                return Ok(Some(text.to_vec()));
            }
        }
    }

    /// Returns when the client has left. Whatever else it sends is ignored.
    pub(super) async fn left(&mut self) {
        let _ = copy_buf(&mut self.0, &mut sink()).await;
    }
}

impl Outgoing {
    /// Writes one line, and fails if the client takes none of it for too long.
    pub(super) async fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let line = line(message);
        let mut rest = &line[..];
        while !rest.is_empty() {
            rest = &rest[timeout(WRITE_TIME, self.0.write(rest)).await??..];
        }
        Ok(())
    }

    /// Writes these bytes, however long the client takes.
    pub(super) async fn write_patiently(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            bytes = &bytes[self.0.write(bytes).await?..];
        }
        Ok(())
    }

    /// The socket, for another thread to write to while this one does not.
    pub(super) fn wire(&self) -> Wire {
        self.0.clone()
    }
}

impl Drop for Outgoing {
    fn drop(&mut self) {
        self.0.end_output();
    }
}

pub(super) fn line(message: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).expect("the protocol's types are plain JSON");
    line.push(b'\n');
    line
}
