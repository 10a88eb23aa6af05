//! The network between the clients and the bridge. Unlike a testkit phone, it takes failure calmly.

use std::cell::Cell;
use std::io;
use std::net::SocketAddr;

use futures_util::StreamExt;
use gothalo_testkit::{Message, PATIENCE};
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::{RwLock, watch};
use tokio::time::timeout;
use tokio_tungstenite::{WebSocketStream, client_async};

use super::until;

pub(super) const ADMIN: &str = "operator-of-the-fault-suite";

#[derive(Default)]
pub(super) struct Wire {
    /// Held while connecting, and emptied before a kill, since a dead bridge's port may become anyone's.
    pub(super) address: RwLock<Option<SocketAddr>>,
    /// While it is set, no WebSocket is read.
    pub(super) stalled: Cell<bool>,
    /// While it is set, every second request is followed at once by the end of its stream.
    pub(super) half_closing: Cell<bool>,
    /// What last happened to every open WebSocket.
    pub(super) jolt: watch::Sender<Jolt>,
    requests: Cell<u64>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Jolt {
    #[default]
    Dropped,
    HalfClosed,
}

/// A whole reply. The body of an error is its text.
#[derive(Debug)]
pub(super) struct Reply {
    pub(super) status: u16,
    pub(super) body: Value,
}

impl Wire {
    pub(super) async fn connect(&self) -> io::Result<TcpStream> {
        let address = self.address.read().await;
        TcpStream::connect(address.ok_or(io::ErrorKind::NotConnected)?).await
    }

    pub(super) async fn get(&self, token: &str, path: &str) -> Option<Reply> {
        self.request("GET", token, path, "").await
    }

    pub(super) async fn post(&self, token: &str, path: &str, body: Value) -> Option<Reply> {
        self.request("POST", token, path, &body.to_string()).await
    }

    /// `None` means that the request may or may not have been carried out.
    async fn request(&self, method: &str, token: &str, path: &str, body: &str) -> Option<Reply> {
        let mut stream = self.connect().await.ok()?;
        let request = head(method, token, path, body.len(), "close") + body;
        stream.write_all(request.as_bytes()).await.ok()?;
        self.requests.update(|count| count + 1);
        if self.half_closing.get() && self.requests.get().is_multiple_of(2) {
            stream.shutdown().await.ok()?;
        }
        let mut reply = String::new();
        let read = timeout(PATIENCE * 2, stream.read_to_string(&mut reply)).await;
        read.unwrap_or_else(|_| panic!("{method} {path} hangs"))
            .ok()?;
        let (head, body) = reply.split_once("\r\n\r\n")?;
        let status = head.split(' ').nth(1)?.parse().ok()?;
        let body = match status {
            200 => serde_json::from_str(body).ok()?,
            _ => body.into(),
        };
        Some(Reply { status, body })
    }

    /// `path` ends in `?` or `&`.
    pub(super) async fn socket(&self, token: &str, path: &str) -> Option<Socket<'_>> {
        let url = format!("ws://localhost{path}token={token}");
        let (stream, _) = client_async(url, self.connect().await.ok()?).await.ok()?;
        Some(Socket {
            stream,
            jolt: self.jolt.subscribe(),
            wire: self,
        })
    }
}

impl Reply {
    pub(super) fn ok(self) -> Option<Value> {
        (self.status == 200).then_some(self.body)
    }
}

/// The head of a request with a body of `length` bytes.
pub(super) fn head(
    method: &str,
    token: &str,
    path: &str,
    length: usize,
    connection: &str,
) -> String {
    format!(
        "{method} {path} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}\r\n\
         content-length: {length}\r\nconnection: {connection}\r\n\r\n"
    )
}

pub(super) struct Socket<'a> {
    stream: WebSocketStream<TcpStream>,
    jolt: watch::Receiver<Jolt>,
    wire: &'a Wire,
}

impl Socket<'_> {
    /// The next message, or `None` once the connection is over.
    pub(super) async fn next(&mut self) -> Option<Message> {
        loop {
            until(|| !self.wire.stalled.get()).await;
            tokio::select! {
                message = self.stream.next() => return message?.ok().filter(|it| !it.is_close()),
                _ = self.jolt.changed() => {}
            }
            if *self.jolt.borrow() == Jolt::Dropped {
                return None;
            }
            // It reads on, so it is for the bridge to end the connection or to keep it fed.
            self.stream.get_mut().shutdown().await.ok()?;
        }
    }
}
