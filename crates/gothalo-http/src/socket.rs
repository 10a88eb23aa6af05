//! What all WebSocket routes share: the upgrade, its limits, and how a socket ends.

use std::time::Duration;

use axum::extract::FromRequestParts;
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use gothalo_core::{Bridge, Caller};
use http::StatusCode;
use http::request::Parts;
use tokio::time::timeout;
use tokio_util::task::TaskTracker;

use crate::problem::{Problem, Reply};

/// Bytes in one inbound message. The largest real one is a paste.
const MAX_MESSAGE: usize = 1024 * 1024;
/// Most sockets receive next to nothing, and the library's default buffer is 128 KiB each.
const READ_BUFFER: usize = 4096;
/// For a client to take one frame.
const WRITE_TIME: Duration = Duration::from_secs(10);
/// For a client to take the close. One that has stalled learns why when it wakes.
const CLOSE_TIME: Duration = Duration::from_secs(60);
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
    upgrade: Reply<WebSocketUpgrade>,
    caller: Caller,
    bridge: Bridge,
    open: TaskTracker,
}

impl FromRequestParts<Bridge> for Upgrade {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, bridge: &Bridge) -> Reply<Self> {
        let caller = parts
            .extensions
            .get()
            .cloned()
            .ok_or_else(|| Problem::new(StatusCode::UNAUTHORIZED, "unauthorized"))?;
        // Held back so that a route's own refusals, such as an unknown pane, come first.
        let upgrade = WebSocketUpgrade::from_request_parts(parts, bridge).await;
        let upgrade = upgrade
            .map_err(|_| Problem::new(StatusCode::UPGRADE_REQUIRED, "want a WebSocket upgrade"));
        Ok(Self {
            upgrade,
            caller,
            bridge: bridge.clone(),
            open: parts.extensions.get().cloned().unwrap_or_default(),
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
        let upgrade = upgrade?
            .max_message_size(MAX_MESSAGE)
            .max_frame_size(MAX_MESSAGE)
            .read_buffer_size(READ_BUFFER);
        let response: Response = upgrade.on_upgrade(|socket| async move {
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
                socket
                    .0
                    .send(Message::Close(Some(CloseFrame { code, reason }))),
            )
            .await;
            // Unread input would turn the close into a reset, which can lose the reason on the way.
            let _ = timeout(Duration::from_secs(1), async {
                while socket.recv().await.is_ok() {}
            })
            .await;
        });
        Ok(response)
    }
}

/// An open WebSocket.
pub(crate) struct Socket(WebSocket);

impl Socket {
    pub(crate) async fn send(&mut self, message: Message) -> Result<(), Close> {
        let sent = timeout(WRITE_TIME, self.0.send(message))
            .await
            .map_err(|_| Close::lagged())?;
        sent.map_err(|_| Close::normal(""))
    }

    /// The next text, binary or pong message. Dropping the future loses nothing.
    pub(crate) async fn recv(&mut self) -> Result<Message, Close> {
        loop {
            match self.0.recv().await {
                Some(Ok(Message::Ping(_))) => {}
                None | Some(Ok(Message::Close(_))) => return Err(Close::normal("")),
                Some(Ok(message)) => return Ok(message),
                Some(Err(error)) => return Err(Close(1002, error.to_string())),
            }
        }
    }
}
