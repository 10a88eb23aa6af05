//! Live terminals: binary frames are the terminal's bytes, and text frames are about it.

use std::convert::Infallible;
use std::time::Duration;

use axum::extract::State;
use axum::extract::ws::Message;
use axum::routing::get;
use bytes::Bytes;
use futures_util::FutureExt;
use gothalo_core::Bridge;
use gothalo_core::terminal::{End, Output, Size, Viewer};
use serde::Deserialize;
use serde_json::json;
use tokio::time::{Instant, MissedTickBehavior, interval_at};

use super::{Access, Route};
use crate::extract::{Pane, Params, Shape, is_on};
use crate::problem::Reply;
use crate::socket::{Close, Socket, Upgrade};

/// Bytes in one frame of screen output, so that each passes a slow link quickly.
const FRAME_BYTES: usize = 32 * 1024;
/// Bytes sent and not yet known to have been read, past which output waits and screens are skipped.
/// Without this, the system's buffers would hold megabytes of old screens for a slow client.
const UNREAD_BYTES: u64 = 128 * 1024;
/// How often a client is pinged. It is also pinged after every [`FRAME_BYTES`] of output.
const PING_EVERY: Duration = Duration::from_secs(5);
/// After this much silence the pane gets its own size back, until the client is heard again.
const ABSENT: Duration = Duration::from_secs(12);
/// After this much silence the link is taken for dead.
const DEAD: Duration = Duration::from_secs(60);

pub(super) fn routes() -> Vec<Route> {
    vec![("/attach", Access::Device, get(attach))]
}

#[derive(Deserialize)]
struct Query {
    pane: Pane,
    /// Asks for `size` frames, which older clients do not know.
    sizes: Option<String>,
}

impl Shape for Query {
    const WANT: &'static str = "?pane=<pane_id>";
}

/// A text frame from the client.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Control {
    Resize { cols: u16, rows: u16 },
}

async fn attach(
    State(bridge): State<Bridge>,
    Params(query): Params<Query>,
    upgrade: Upgrade,
) -> Reply {
    let viewer = bridge.attach(&query.pane.0).await?;
    let tell_sizes = is_on(query.sizes.as_deref());
    upgrade.run(move |socket| {
        let link = Link {
            socket,
            tell_sizes,
            sent: 0,
            pinged: 0,
            read: 0,
        };
        link.talk(viewer).map(|Err(close)| close).boxed()
    })
}

/// A socket, and how many bytes of output have been sent, followed by a ping, and read.
struct Link<'a> {
    socket: &'a mut Socket,
    tell_sizes: bool,
    sent: u64,
    pinged: u64,
    read: u64,
}

impl Link<'_> {
    async fn talk(mut self, mut viewer: Viewer) -> Result<Infallible, Close> {
        let mut pulse = interval_at(Instant::now() + PING_EVERY, PING_EVERY);
        pulse.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut heard, mut absent, mut size) = (Instant::now(), false, None);
        loop {
            tokio::select! {
                output = viewer.next(), if self.sent - self.read < UNREAD_BYTES => self.show(output?).await?,
                message = self.socket.recv() => {
                    heard = Instant::now();
                    let message = message?;
                    if std::mem::take(&mut absent) {
                        viewer.resize(size)?;
                    }
                    match message {
                        Message::Binary(bytes) => viewer.send(bytes)?,
                        Message::Text(text) => if let Some(wanted) = wanted_size(&text) {
                            size = Some(wanted);
                            viewer.resize(size)?;
                        },
                        Message::Pong(echo) => if let Ok(read) = echo[..].try_into() {
                            self.read = u64::from_be_bytes(read).clamp(self.read, self.sent);
                        },
                        _ => {}
                    }
                }
                _ = pulse.tick() => {
                    if heard.elapsed() > DEAD {
                        return Err(Close(1001, "no answer to pings".to_owned()));
                    }
                    if heard.elapsed() > ABSENT && !std::mem::replace(&mut absent, true) {
                        viewer.resize(None)?;
                    }
                    self.ping().await?;
                }
            }
        }
    }

    async fn show(&mut self, output: Output) -> Result<(), Close> {
        let control = match output {
            Output::Seed(bytes) => return self.send(bytes).await,
            Output::Screen(mut bytes) => {
                while !bytes.is_empty() {
                    self.send(bytes.split_to(FRAME_BYTES.min(bytes.len())))
                        .await?;
                }
                return Ok(());
            }
            Output::Mode { agent } => json!({"type": "mode", "agent": agent}),
            Output::Size(size) if self.tell_sizes => {
                json!({"type": "size", "cols": size.cols(), "rows": size.rows()})
            }
            _ => return Ok(()),
        };
        self.socket.send(Message::text(control.to_string())).await
    }

    async fn send(&mut self, bytes: Bytes) -> Result<(), Close> {
        self.sent += bytes.len() as u64;
        self.socket.send(Message::Binary(bytes)).await?;
        if self.sent - self.pinged >= FRAME_BYTES as u64 {
            self.ping().await?;
        }
        Ok(())
    }

    /// A pong repeats the ping's payload, and so says how much the client has read.
    async fn ping(&mut self) -> Result<(), Close> {
        self.pinged = self.sent;
        self.socket
            .send(Message::Ping(self.sent.to_be_bytes().to_vec().into()))
            .await
    }
}

/// Any other text frame is ignored, so that newer clients can talk to this bridge.
fn wanted_size(text: &str) -> Option<Size> {
    let Control::Resize { cols, rows } = serde_json::from_str(text).ok()?;
    Size::new(cols, rows)
}

impl From<End> for Close {
    fn from(end: End) -> Self {
        match end {
            End::Closed(reason) => Self::normal(reason),
            failure => Self::failed(failure),
        }
    }
}
