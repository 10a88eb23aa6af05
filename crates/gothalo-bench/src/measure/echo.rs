//! From sending a key until the client has read it back from `cat`.

use std::io::{Read, Write, stdin, stdout};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use futures_util::future::try_join_all;
use futures_util::{SinkExt, StreamExt};
use herdr_client::{Client, HerdrCli, TerminalInput, TerminalStream, TerminalUpdate};
use serde_json::json;
use tokio::runtime::Builder;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, sleep_until, timeout};
use tokio_tungstenite::tungstenite::Message;

use super::{milliseconds, uneven};
use crate::contender::{Contender, Kind};
use crate::stage::{Pane, Stage};
use crate::wire::{Address, Http, PATIENCE, Socket};

/// Between the keys of a very fast typist. It is longer than Herdr's 16 ms between frames.
pub(crate) const TYPING: Duration = Duration::from_millis(30);

/// Between the keys of an ordinary typist.
const EASY_TYPING: Duration = Duration::from_millis(200);
/// Keys that are not timed, while a terminal opens and takes its size.
const WARM_UP: usize = 3;

/// One open terminal.
pub(crate) enum Terminal {
    /// A WebSocket, and what goes before each key.
    Streamed(Box<Socket>, &'static str),
    /// Collie's routes, and the pane's path.
    Polled(Http, String),
    /// The host's own stream, with no bridge.
    Direct(TerminalStream),
}

/// Through what terminals are reached.
#[derive(Clone)]
pub(crate) enum Way {
    Bridge(Address),
    Direct(Client, HerdrCli),
}

impl Way {
    pub(crate) fn direct(stage: &Stage) -> Self {
        Self::Direct(stage.client.clone(), stage.cli())
    }

    /// Opens it at 80 by 24, and types until it echoes.
    pub(crate) async fn open(&self, pane: &Pane) -> Result<Terminal> {
        let mut terminal = match self {
            Self::Bridge(address) => Terminal::resized(address, &attach_path(pane)).await?,
            Self::Direct(client, cli) => {
                let stream =
                    TerminalStream::open(client, Some(cli), &pane.id.as_str().into()).await?;
                stream.handle().resize(80, 24).await?;
                Terminal::Direct(stream)
            }
        };
        terminal.type_keys(WARM_UP, TYPING).await?;
        Ok(terminal)
    }
}

impl Terminal {
    /// Opens it at 80 by 24, as every app sets a size, and types until it echoes.
    pub(crate) async fn open(server: &Contender<'_>, pane: &Pane) -> Result<Self> {
        let address = &server.address;
        let mut terminal = match server.kind {
            Kind::Collie { .. } => {
                Self::Polled(address.http().await?, format!("/api/pane/{}", pane.id))
            }
            Kind::Ttyd(_) => {
                let mut socket = address.socket("/ws", Some("tty")).await?;
                let size = json!({ "columns": 80, "rows": 24 });
                socket.send(Message::text(size.to_string())).await?;
                let mut terminal = Self::Streamed(Box::new(socket), "0");
                // Until `stty` has run, the kernel would echo in place of `cat`.
                terminal.read_until("<ready>").await?;
                terminal
            }
            Kind::Webui(_) => {
                let path = format!("/ws/terminal?terminal_id={}", pane.terminal_id);
                Self::resized(address, &path).await?
            }
            _ => Self::resized(address, &attach_path(pane)).await?,
        };
        terminal.type_keys(WARM_UP, TYPING).await?;
        Ok(terminal)
    }

    async fn resized(address: &Address, path: &str) -> Result<Self> {
        let mut socket = address.socket(path, None).await?;
        let size = json!({ "type": "resize", "cols": 80, "rows": 24 });
        socket.send(Message::text(size.to_string())).await?;
        Ok(Self::Streamed(Box::new(socket), ""))
    }

    /// Types nothing for this long.
    pub(crate) async fn rest(&mut self, time: Duration) -> Result<()> {
        if let Self::Polled(..) = self {
            sleep(time).await;
            return Ok(());
        }
        // Nothing contains NUL, so this only answers pings and drains repaints.
        timeout(time, self.read_until("\0")).await.unwrap_or(Ok(()))
    }

    /// Milliseconds for each key.
    pub(crate) async fn type_keys(&mut self, keys: usize, gap: Duration) -> Result<Vec<f64>> {
        let mut samples = Vec::new();
        for _ in 0..keys {
            let (n, key) = fresh_key();
            self.rest(uneven(gap, n)).await?;
            let sent = Instant::now();
            match self {
                Self::Streamed(socket, prefix) => {
                    let frame = Message::binary(format!("{prefix}{key}"));
                    socket.send(frame).await?;
                }
                Self::Polled(http, path) => {
                    let keys = json!({ "keys": [key] });
                    http.post(&format!("{path}/keys"), &keys).await?;
                }
                Self::Direct(stream) => {
                    stream
                        .handle()
                        .press(TerminalInput::Text(key.clone()))
                        .await?
                }
            }
            let echo = timeout(PATIENCE, self.read_until(&key)).await;
            echo.context("a key never came back")??;
            samples.push(milliseconds(sent, Instant::now()));
        }
        Ok(samples)
    }

    /// A polled pane is asked without a pause, which is the best that its app could do.
    async fn read_until(&mut self, text: &str) -> Result<()> {
        loop {
            let bytes = match self {
                Self::Streamed(socket, _) => match socket.next().await.context("it closed")?? {
                    Message::Binary(bytes) => bytes,
                    _ => continue,
                },
                Self::Polled(http, path) => http.get(path).await?.into_body(),
                Self::Direct(stream) => match stream.next().await {
                    Some(TerminalUpdate::Frame(frame)) => frame.bytes,
                    end => bail!("the stream ended: {end:?}"),
                },
            };
            if String::from_utf8_lossy(&bytes).contains(text) {
                return Ok(());
            }
        }
    }
}

/// Opens all these terminals, waits for `settle`, and types in each for `time`. It has a
/// thread of its own, or an echo would be timed only once a hundred phones had read their frames.
pub(crate) async fn type_in_all(
    way: Way,
    panes: &[Pane],
    settle: Duration,
    time: Duration,
) -> Result<Vec<f64>> {
    let panes = panes.to_vec();
    let (start, keys) = (
        Instant::now() + settle,
        time.div_duration_f64(EASY_TYPING).ceil(),
    );
    let all = async move {
        let (way, count) = (&way, panes.len() as f64);
        let typists = panes.iter().zip(0..).map(|(pane, n)| async move {
            let mut terminal = way.open(pane).await?;
            sleep_until((start + EASY_TYPING.mul_f64(f64::from(n) / count)).into()).await;
            terminal.type_keys(keys as usize, EASY_TYPING).await
        });
        Ok(try_join_all(typists).await?.concat())
    };
    spawn_blocking(|| {
        Builder::new_current_thread()
            .enable_all()
            .build()?
            .block_on(all)
    })
    .await?
}

/// Is `cat`, but takes as long over a key as a program might that draws its screen anew.
pub(crate) fn slowly() -> Result<()> {
    let mut keys = [0; 64];
    while let count @ 1.. = stdin().read(&mut keys)? {
        std::thread::sleep(Duration::from_millis(2));
        stdout().write_all(&keys[..count])?;
        stdout().flush()?;
    }
    Ok(())
}

fn attach_path(pane: &Pane) -> String {
    format!("/attach?pane={}", pane.id)
}

/// How many keys came before, and a character that no screen shows yet, so that a repaint is not taken
/// for the echo.
fn fresh_key() -> (usize, String) {
    static TYPED: AtomicUsize = AtomicUsize::new(0);
    let mut ideographs = ('\u{4e00}'..='\u{9fff}').cycle();
    let typed = TYPED.fetch_add(1, Ordering::Relaxed);
    (typed, ideographs.nth(typed).into_iter().collect())
}
