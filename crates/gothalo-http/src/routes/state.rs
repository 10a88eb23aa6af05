//! What is true now, and the stream of what changes.

use std::convert::Infallible;
use std::sync::Arc;

use axum::extract::State;
use axum::{Extension, Json};
use futures_util::FutureExt;
use gothalo_core::events::StreamEnd;
use gothalo_core::{Bridge, Caller, Info};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::{Access, Route};
use crate::front::Front;
use crate::openapi::Holding;
use crate::openapi::streamed::{EventFrame, SnapshotReply};
use crate::problem::Reply;
use crate::socket::{Close, Socket, Upgrade};

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/info", Access::Device, info)
            .any_method()
            .about("Which bridge this is, what it can do, and what the caller may"),
        Route::get("/snapshot", Access::Device, snapshot)
            .any_method()
            .about("Every agent, pane, tab and workspace"),
        Route::get("/events", Access::Device, events)
            .socket::<EventFrame, Value>()
            .about("A snapshot, and then each change"),
    ]
}

#[derive(Serialize, JsonSchema)]
struct InfoReply {
    #[serde(flatten)]
    bridge: Info,
    /// Whether the caller may only watch.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    read_only: bool,
    /// When the caller will be revoked.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("format" = "date-time"))]
    expires_at: Option<String>,
}

async fn info(
    State(bridge): State<Bridge>,
    Extension(caller): Extension<Caller>,
) -> Json<InfoReply> {
    Json(InfoReply {
        bridge: bridge.info(),
        read_only: caller.is_read_only(),
        expires_at: caller.expires_at().map(|at| at.to_string()),
    })
}

async fn snapshot(
    State(bridge): State<Bridge>,
    Extension(front): Extension<Arc<Front>>,
) -> Reply<Holding<SnapshotReply>> {
    let snapshot = bridge.snapshot().await?;
    Ok(front.latest.prepare(snapshot).response().into())
}

async fn events(Extension(front): Extension<Arc<Front>>, upgrade: Upgrade) -> Reply {
    upgrade.run(|socket| stream(front, socket).map(|Err(close)| close).boxed())
}

async fn stream(front: Arc<Front>, socket: &mut Socket) -> Result<Infallible, Close> {
    let mut events = front
        .bridge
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
        front.turnstile.pass().await;
        match frame {
            Ok(frame) => socket.send_text(&frame.pieces()).await?,
            Err(StreamEnd::Lagged) => return Err(Close::lagged()),
            Err(end) => return Err(Close(1001, end.to_string())),
        }
    }
}
