//! The stream that follows a subscription.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_util::{Stream, StreamExt};
use herdr_proto::Event;
use tokio::net::UnixStream;

use crate::connection::Lines;

/// What a server sends after [`Client::subscribe`](crate::Client::subscribe).
///
/// The stream ends when the connection does, and only then. Dropping it unsubscribes.
#[derive(Debug)]
pub struct Events {
    lines: Lines<UnixStream>,
}

/// One line of a subscription.
#[derive(Debug, Clone, PartialEq)]
#[allow(
    clippy::large_enum_variant,
    reason = "the large variant is the usual one"
)]
pub enum Notice {
    /// An event, perhaps of a kind that this version does not know.
    Event(Event),
    /// Something happened, but its line could not be read, for this reason.
    Unreadable(String),
}

impl Events {
    pub(crate) fn new(lines: Lines<UnixStream>) -> Self {
        Self { lines }
    }
}

impl Stream for Events {
    type Item = Notice;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Notice>> {
        Poll::Ready(match ready!(self.lines.poll_next_unpin(cx)) {
            Some(Ok(line)) => {
                let event = line.and_then(|line| Ok(serde_json::from_slice(&line)?));
                Some(
                    event.map_or_else(|cause| Notice::Unreadable(cause.to_string()), Notice::Event),
                )
            }
            Some(Err(error)) => {
                tracing::debug!(%error, "a subscription broke");
                None
            }
            None => None,
        })
    }
}
