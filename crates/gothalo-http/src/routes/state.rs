//! What is true now, and the stream of what changes.

use std::convert::Infallible;
use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::extract::ws::Message;
use axum::response::IntoResponse;
use axum::routing::{any, get};
use bytes::Bytes;
use futures_util::FutureExt;
use gothalo_core::events::StreamEnd;
use gothalo_core::{Bridge, Info, Snapshot};
use http::header::CONTENT_TYPE;

use super::{Access, Route};
use crate::problem::Reply;
use crate::socket::{Close, Socket, Upgrade};

pub(super) fn routes() -> Vec<Route> {
    vec![
        ("/info", Access::Device, any(info)),
        ("/snapshot", Access::Device, any(snapshot)),
        ("/events", Access::Device, get(events)),
    ]
}

async fn info(State(bridge): State<Bridge>) -> Json<Info> {
    Json(bridge.info())
}

async fn snapshot(State(bridge): State<Bridge>) -> Reply {
    /// Lets every reply share the model's bytes.
    struct Shared(Arc<Snapshot>);
    impl AsRef<[u8]> for Shared {
        fn as_ref(&self) -> &[u8] {
            self.0.json().as_bytes()
        }
    }
    let body = Bytes::from_owner(Shared(bridge.snapshot().await?));
    Ok(([(CONTENT_TYPE, "application/json")], body).into_response())
}

async fn events(State(bridge): State<Bridge>, upgrade: Upgrade) -> Reply {
    upgrade.run(|socket| stream(bridge, socket).map(|Err(close)| close).boxed())
}

async fn stream(bridge: Bridge, socket: &mut Socket) -> Result<Infallible, Close> {
    let mut events = bridge
        .events()
        .await
        .map_err(|_| Close::failed("snapshot failed"))?;
    loop {
        let frame = tokio::select! {
            frame = events.next() => frame,
            // Reading answers pings and notices a close. What a client says here means nothing.
            inbound = socket.recv() => {
                inbound?;
                continue;
            }
        };
        match frame {
            Ok(frame) => socket.send(Message::text(frame.as_str())).await?,
            Err(StreamEnd::Lagged) => return Err(Close::lagged()),
            Err(end) => return Err(Close(1001, end.to_string())),
        }
    }
}
