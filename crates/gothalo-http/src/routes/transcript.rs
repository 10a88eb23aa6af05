//! The conversation stream.

use std::convert::Infallible;

use axum::extract::State;
use futures_util::FutureExt;
use gothalo_core::Bridge;
use gothalo_core::transcript::{ClientFrame, Frame, StreamRequest, TranscriptStream};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Access, Route};
use crate::extract::{Pane, Params, Shape};
use crate::problem::Reply;
use crate::socket::{Close, Message, Socket, Upgrade};

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/agent-transcript", Access::Device, transcript)
            .socket::<Frame, ClientFrame>()
            .about("An agent's conversation, as it grows"),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Wanted {
    pane: Pane,
    /// Follow this subagent's conversation.
    subagent: Option<String>,
    /// With `after_seq`: the session that the client holds entries of.
    #[serde(alias = "session")]
    session_id: Option<String>,
    /// The last entry that the client holds.
    after_seq: Option<u64>,
}

impl Shape for Wanted {
    const WANT: &'static str =
        "?pane=<pane_id>[&subagent=<agent_id>][&session_id=<id>&after_seq=<number>]";
}

async fn transcript(
    State(bridge): State<Bridge>,
    Params(wanted): Params<Wanted>,
    upgrade: Upgrade,
) -> Reply {
    let mut request = StreamRequest::new(wanted.pane.0);
    request.subagent = wanted.subagent.filter(|id| !id.is_empty());
    request.resume = wanted.session_id.zip(wanted.after_seq);
    let frames = bridge.transcript(request).await?;
    upgrade.run(|socket| stream(frames, socket).map(|Err(close)| close).boxed())
}

async fn stream(mut frames: TranscriptStream, socket: &mut Socket) -> Result<Infallible, Close> {
    loop {
        tokio::select! {
            frame = frames.next() => {
                let frame = frame.ok_or_else(|| Close::normal("the agent has gone"))?;
                socket.send_text(&[&serde_json::to_string(&frame).map_err(Close::failed)?]).await?;
            }
            inbound = socket.recv() => {
                let request = match inbound? {
                    Message::Pong(_) => continue,
                    Message::Text(text) => serde_json::from_str(&text).ok(),
                    _ => None,
                };
                if !frames.request(request.ok_or_else(|| Close::normal("want {type:\"load_older\",before_seq,limit}"))?) {
                    return Err(Close::lagged());
                }
            }
        }
    }
}
