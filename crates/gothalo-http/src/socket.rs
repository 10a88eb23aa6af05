//! What all WebSocket routes share: the upgrade, its limits, and how a socket ends.
//!
//! It uses tungstenite directly, because axum's wrapper cannot send a message in fragments.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::FromRequestParts;
use axum::response::Response;
use futures_util::{SinkExt, StreamExt};
use gothalo_core::{Bridge, Caller};
use http::request::Parts;
use http::{Request, StatusCode};
use hyper::upgrade::{OnUpgrade, Upgraded};
use hyper_util::rt::TokioIo;
use tokio::task::yield_now;
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
pub(crate) use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::server::create_response;
use tokio_tungstenite::tungstenite::protocol::frame::Frame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};
use tokio_util::task::TaskTracker;

use crate::auth::unauthorized;
use crate::front::Front;
use crate::problem::{Problem, Reply};

/// Bytes in one inbound message. The largest real one is a paste.
const MAX_MESSAGE: usize = 1024 * 1024;
/// Most sockets receive next to nothing, and the library's default buffer is 128 KiB each.
const READ_BUFFER: usize = 4096;
/// Bytes in one fragment of a text. Each socket keeps a buffer as large as the largest that it has sent.
const FRAGMENT: usize = 16 * 1024;
/// For a client to take one frame.
const WRITE_TIME: Duration = Duration::from_secs(10);
/// For a client to take the close. One that has stalled learns why when it wakes.
const CLOSE_TIME: Duration = Duration::from_secs(60);
/// For a client to answer the close.
const LINGER: Duration = Duration::from_secs(1);
/// WebSockets at once: a hundred phones with ten each.
const MAX_SOCKETS: usize = 1024;
/// Bytes in a close reason, by the protocol.
const MAX_REASON: usize = 123;

/// The code and the reason with which a socket is closed.
pub(crate) struct Close(pub(crate) u16, pub(crate) String);

impl Close {
    pub(crate) fn normal(reason: impl ToString) -> Self {
        Self(1000, reason.to_string())
    }

    pub(crate) fn failed(reason: impl ToString) -> Self {
        Self(1011, reason.to_string())
    }

    /// The client fell behind, and must start afresh.
    pub(crate) fn lagged() -> Self {
        Self(4000, "resync: subscriber lagged".to_owned())
    }
}

/// A request to upgrade, from a known caller. Put it last among a handler's arguments but the body.
pub(crate) struct Upgrade {
    /// The reply that agrees, and the connection once it has been sent.
    upgrade: Reply<(Response, OnUpgrade)>,
    caller: Caller,
    bridge: Bridge,
    open: TaskTracker,
}

impl FromRequestParts<Bridge> for Upgrade {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, bridge: &Bridge) -> Reply<Self> {
        let caller = parts.extensions.get().cloned().ok_or_else(unauthorized)?;
        // Held back so that a route's own refusals, such as an unknown pane, come first.
        let agreed = create_response(&Request::from_parts(parts.clone(), ())).ok();
        let upgrade = agreed
            .map(|response| response.map(|()| Body::empty()))
            .zip(parts.extensions.remove())
            .ok_or_else(|| Problem::new(StatusCode::UPGRADE_REQUIRED, "want a WebSocket upgrade"));
        let front = parts.extensions.get::<Arc<Front>>();
        Ok(Self {
            upgrade,
            caller,
            bridge: bridge.clone(),
            open: front.map(|front| front.sockets.clone()).unwrap_or_default(),
        })
    }
}

impl Upgrade {
    /// Upgrades, and runs `talk` until it ends, the device is revoked or the bridge stops.
    pub(crate) fn run<F>(self, talk: F) -> Reply
    where
        F: for<'a> FnOnce(&'a mut Socket) -> futures_util::future::BoxFuture<'a, Close>
            + Send
            + 'static,
    {
        let Self {
            upgrade,
            caller,
            bridge,
            open,
        } = self;
        if open.len() >= MAX_SOCKETS {
            return Err(Problem::new(
                StatusCode::TOO_MANY_REQUESTS,
                format_args!("{MAX_SOCKETS} WebSockets are open already"),
            ));
        }
        let counted = open.token();
        let (response, upgraded) = upgrade?;
        let config = WebSocketConfig::default()
            .max_message_size(Some(MAX_MESSAGE))
            .max_frame_size(Some(MAX_MESSAGE))
            .read_buffer_size(READ_BUFFER);
        tokio::spawn(async move {
            // This fails if the client has left before the reply.
            let Ok(link) = upgraded.await.map(TokioIo::new) else {
                return;
            };
            let socket = WebSocketStream::from_raw_socket(link, Role::Server, Some(config)).await;
            let (mut socket, _counted) = (Socket(socket), counted);
            let Close(code, reason) = tokio::select! {
                biased;
                () = caller.revoked() => Close(1008, "this device was revoked".to_owned()),
                () = bridge.stopping() => Close(1001, "the bridge is stopping".to_owned()),
                close = talk(&mut socket) => close,
            };
            let reason = reason[..reason.floor_char_boundary(MAX_REASON)].into();
            // The client may be gone already.
            let _ = timeout(
                CLOSE_TIME,
                socket.0.send(Message::Close(Some(CloseFrame {
                    code: code.into(),
                    reason,
                }))),
            )
            .await;
            // Unread input would turn the close into a reset, which can lose the reason on the way.
            let _ = timeout(LINGER, async { while socket.recv().await.is_ok() {} }).await;
        });
        Ok(response)
    }
}

/// An open WebSocket.
pub(crate) struct Socket(WebSocketStream<TokioIo<Upgraded>>);

impl Socket {
    pub(crate) async fn send(&mut self, message: Message) -> Result<(), Close> {
        let sent = timeout(WRITE_TIME, self.0.send(message))
            .await
            .map_err(|_| Close::lagged())?;
        sent.map_err(|_| Close::normal(""))
    }

    /// Sends these pieces as one text message.
    pub(crate) async fn send_text(&mut self, pieces: &[&str]) -> Result<(), Close> {
        let mut left: usize = pieces.iter().map(|piece| piece.len()).sum();
        if left <= FRAGMENT {
            return self.send(Message::text(pieces.concat())).await;
        }
        let mut kind = Data::Text;
        for piece in pieces {
            for fragment in piece.as_bytes().chunks(FRAGMENT) {
                left -= fragment.len();
                let kind = OpCode::Data(std::mem::replace(&mut kind, Data::Continue));
                let frame = Frame::message(fragment.to_vec(), kind, left == 0);
                self.send(Message::Frame(frame)).await?;
                // A terminal's echo may be waiting behind this.
                yield_now().await;
            }
        }
        Ok(())
    }

    /// The next text, binary or pong message. Dropping the future loses nothing.
    pub(crate) async fn recv(&mut self) -> Result<Message, Close> {
        loop {
            match self.0.next().await {
                Some(Ok(Message::Ping(_))) => {}
                None | Some(Ok(Message::Close(_))) => return Err(Close::normal("")),
                Some(Ok(message)) => return Ok(message),
                Some(Err(error)) => return Err(Close(1002, error.to_string())),
            }
        }
    }
}
