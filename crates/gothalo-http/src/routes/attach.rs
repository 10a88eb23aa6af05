//! Live terminals: binary frames are the terminal's bytes, and text frames are about it.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use bytes::Bytes;
use futures_util::FutureExt;
use gothalo_core::PaneRef;
use gothalo_core::audit::Outcome;
use gothalo_core::terminal::{End, Output, Size, Viewer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, MissedTickBehavior, interval_at};

use super::{Access, Route};
use crate::auth::Writer;
use crate::extract::{Pane, Params, Shape, is_on};
use crate::front::Front;
use crate::problem::Reply;
use crate::socket::{Close, Message, Socket, Upgrade};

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
/// How often one socket's input, and its sizes, go into the audit log while they go on.
const AUDIT_EVERY: Duration = Duration::from_secs(60);

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/attach", Access::Device, attach)
            .socket::<Notice, Control>()
            .about("A pane's terminal, whose bytes are the binary frames"),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Query {
    pane: Pane,
    /// Asks for `size` frames, which older clients do not know.
    sizes: Option<String>,
}

impl Shape for Query {
    const WANT: &'static str = "?pane=<pane_id>";
}

/// A text frame from the client.
#[derive(Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Control {
    /// Sets the pane's size. Each side is 1 to 1000.
    Resize { cols: u16, rows: u16 },
}

/// A text frame to the client.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[schemars(rename = "TerminalFrame")]
enum Notice {
    /// The pane has another occupant, so reset the emulator.
    Mode { agent: bool },
    /// The size of the screen that the following bytes draw.
    Size { cols: u16, rows: u16 },
    /// Input or a size was dropped, because the device may only watch. It is said once.
    ReadOnly,
}

async fn attach(
    Extension(front): Extension<Arc<Front>>,
    writer: Writer,
    Params(query): Params<Query>,
    upgrade: Upgrade,
) -> Reply {
    let viewer = writer.bridge.attach(&query.pane.0).await?;
    let tell_sizes = is_on(query.sizes.as_deref());
    upgrade.run(move |socket| {
        let link = Link {
            socket,
            front,
            writer,
            pane: query.pane.0,
            audited: HashMap::new(),
            told_read_only: false,
            tell_sizes,
            awaits_echo: false,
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
    front: Arc<Front>,
    writer: Writer,
    pane: PaneRef,
    /// When each kind of write last went into the audit log.
    audited: HashMap<&'static str, Instant>,
    told_read_only: bool,
    tell_sizes: bool,
    awaits_echo: bool,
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
                        Message::Binary(bytes) if self.may("attach input").await? => {
                            viewer.send(bytes)?;
                            self.front.turnstile.note_key();
                            self.awaits_echo = true;
                            // The key goes on its way before this task waits for everything anew.
                            tokio::task::yield_now().await;
                        }
                        Message::Text(text) => if let Some(wanted) = wanted_size(&text) && self.may("attach resize").await? {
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

    /// Whether the client may write. A refusal leaves the socket open, because an app sends its size,
    /// and an emulator answers queries, without anybody asking it to.
    async fn may(&mut self, action: &'static str) -> Result<bool, Close> {
        let Writer { bridge, caller, .. } = &self.writer;
        let last = self.audited.get(action);
        if last.is_none_or(|at| at.elapsed() >= AUDIT_EVERY) {
            self.audited.insert(action, Instant::now());
            if bridge.permit(caller, action, self.pane.as_str()).is_ok() {
                bridge.record(caller, action, self.pane.as_str(), Outcome::Done);
            }
        }
        let may = caller.may_write().is_ok();
        if caller.is_read_only() && !std::mem::replace(&mut self.told_read_only, true) {
            self.tell(Notice::ReadOnly).await?;
        }
        Ok(may)
    }

    async fn tell(&mut self, notice: Notice) -> Result<(), Close> {
        let text = serde_json::to_string(&notice).map_err(Close::failed)?;
        self.socket.send_text(&[&text]).await
    }

    async fn show(&mut self, output: Output) -> Result<(), Close> {
        let notice = match output {
            Output::Seed(bytes) => return self.send(bytes).await,
            Output::Screen(mut bytes) => {
                while !bytes.is_empty() {
                    self.send(bytes.split_to(FRAME_BYTES.min(bytes.len())))
                        .await?;
                }
                if std::mem::take(&mut self.awaits_echo) {
                    self.front.turnstile.note_screen();
                }
                return Ok(());
            }
            Output::Mode { agent } => Notice::Mode { agent },
            Output::Size(size) if self.tell_sizes => Notice::Size {
                cols: size.cols(),
                rows: size.rows(),
            },
            _ => return Ok(()),
        };
        self.tell(notice).await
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
