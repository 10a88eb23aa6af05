//! A temporary directory with sockets and programs in it, and the server's side of a connection.

use std::path::PathBuf;
use std::time::Duration;

use futures_util::StreamExt;
use herdr_client::{Client, Frame, HerdrCli, TerminalStream, TerminalUpdate};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};

/// Long enough for a loaded machine. Only a failing test waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) struct Stage {
    dir: TempDir,
    pub(crate) client: Client,
}

impl Stage {
    pub(crate) fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let client = Client::new("lab", dir.path().join("api.sock")).with_timeout(PATIENCE);
        Self { dir, client }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub(crate) fn listen(&self, name: &str) -> UnixListener {
        UnixListener::bind(self.path(name)).unwrap()
    }

    /// A `herdr` that is this shell script, with the directory as its home.
    ///
    /// A child writes the file. Were it open here, a fork by another test could hold it open for
    /// writing, and running it would fail as busy.
    pub(crate) fn program(&self, script: &str) -> HerdrCli {
        let status = std::process::Command::new("/bin/sh")
            .args([
                "-c",
                r#"printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""#,
            ])
            .arg(self.path("herdr"))
            .arg(script)
            .status();
        assert!(status.unwrap().success());
        let env = [
            ("HOME", self.dir.path().to_str().unwrap()),
            ("PATH", "/usr/bin:/bin"),
        ];
        HerdrCli::new(self.path("herdr"), env).with_timeout(PATIENCE)
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_default()
    }
}

pub(crate) struct Peer(BufReader<UnixStream>);

impl Peer {
    pub(crate) async fn accept(listener: &UnixListener) -> Self {
        Self(BufReader::new(soon(listener.accept()).await.unwrap().0))
    }

    /// The next line, or null once the client has hung up.
    pub(crate) async fn read(&mut self) -> Value {
        let mut line = String::new();
        match soon(self.0.read_line(&mut line)).await {
            Ok(0) | Err(_) => Value::Null,
            Ok(_) => serde_json::from_str(&line).unwrap(),
        }
    }

    /// A client that has seen enough may hang up in the middle.
    pub(crate) async fn write_bytes(&mut self, bytes: &[u8]) {
        let _ = soon(self.0.write_all(bytes)).await;
    }

    pub(crate) async fn write(&mut self, message: Value) {
        self.write_bytes(format!("{message}\n").as_bytes()).await;
    }

    /// Accepts a call and answers it; gives back the request and the open connection.
    pub(crate) async fn answer(listener: &UnixListener, result: Value) -> (Value, Self) {
        let mut peer = Self::accept(listener).await;
        let request = peer.read().await;
        peer.write(json!({"id": request["id"], "result": result}))
            .await;
        (request, peer)
    }
}

pub(crate) async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.unwrap()
}

pub(crate) async fn until(mut condition: impl AsyncFnMut() -> bool) {
    soon(async {
        while !condition().await {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    })
    .await;
}

/// Skips to the first frame that fits.
pub(crate) async fn frame(stream: &mut TerminalStream, fits: impl Fn(&Frame) -> bool) -> Frame {
    loop {
        match soon(stream.next()).await {
            Some(TerminalUpdate::Frame(frame)) if fits(&frame) => return frame,
            Some(TerminalUpdate::Frame(_)) => {}
            end => panic!("the stream ended: {end:?}"),
        }
    }
}

/// Skips to the end of the stream, and gives its reason.
pub(crate) async fn closing_reason(stream: &mut TerminalStream) -> String {
    match soon(stream.collect::<Vec<_>>()).await.pop() {
        Some(TerminalUpdate::Closed(reason)) => reason,
        last => panic!("the stream ended with {last:?}"),
    }
}
