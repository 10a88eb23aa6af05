//! The stream that tells clients what changed: a snapshot, then numbered deltas.

mod bus;
mod kinds;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::broadcast::{self, error::RecvError};
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at, sleep};

pub(crate) use bus::Bus;
use bus::Item;
pub use kinds::BridgeEvent;

use crate::clock::unix_ms;
use crate::{Bridge, Result, Snapshot};

/// Lets a client tell a quiet herd from a dead link.
const HEARTBEAT: Duration = Duration::from_secs(20);
/// Changes that need nobody at once, such as titles, are told at most this often.
pub(crate) const NOISE_INTERVAL: Duration = Duration::from_secs(1);

/// One frame of the stream, as JSON text that all clients share.
#[derive(Debug, Clone)]
pub struct Frame(Arc<str>);

impl Frame {
    /// The JSON text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Why a stream ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StreamEnd {
    /// The client fell too far behind, and must start again from a snapshot.
    #[error("resync: subscriber lagged")]
    Lagged,
    /// The bridge is shutting down.
    #[error("the bridge is stopping")]
    Stopping,
}

/// One client's view of the stream.
pub struct EventStream {
    bridge: Bridge,
    opening: Option<Arc<Snapshot>>,
    items: broadcast::Receiver<Item>,
    seq: u64,
    heartbeat: Interval,
}

impl Bridge {
    /// Starts a stream. It fails when there is no snapshot to open it with.
    pub async fn events(&self) -> Result<EventStream> {
        self.snapshot().await?;
        // The model changes before its event is sent. So a snapshot taken after subscribing holds
        // everything up to `seq`, and whatever more it holds is told again.
        let (seq, items) = self.0.events.subscribe();
        let opening = Some(self.snapshot().await?);
        let mut heartbeat = interval_at(Instant::now() + HEARTBEAT, HEARTBEAT);
        heartbeat.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Ok(EventStream {
            bridge: self.clone(),
            opening,
            items,
            seq,
            heartbeat,
        })
    }

    /// Makes a delta for each change of the snapshot that no event tells.
    pub(crate) async fn tell_untold_changes(self) {
        loop {
            self.0.events.nudged.notified().await;
            sleep(NOISE_INTERVAL).await;
            if self.0.events.is_untold() {
                self.0.events.publish(&BridgeEvent::SnapshotChanged {});
            }
        }
    }
}

impl EventStream {
    /// The next frame. Dropping the future loses nothing.
    pub async fn next(&mut self) -> Result<Frame, StreamEnd> {
        if let Some(snapshot) = self.opening.take() {
            return Ok(self.snapshot_frame(&snapshot));
        }
        loop {
            let item = tokio::select! {
                item = self.items.recv() => item,
                () = self.bridge.stopping() => return Err(StreamEnd::Stopping),
                _ = self.heartbeat.tick() => {
                    return Ok(Frame(format!(r#"{{"type":"heartbeat","ts":{}}}"#, unix_ms()).into()));
                }
            };
            match item {
                Ok(Item::Delta { seq, frame }) => {
                    self.seq = seq;
                    return Ok(frame);
                }
                Ok(Item::Snapshot) => {
                    if let Ok(snapshot) = self.bridge.0.model.snapshot() {
                        return Ok(self.snapshot_frame(&snapshot));
                    }
                }
                Err(RecvError::Lagged(_)) => return Err(StreamEnd::Lagged),
                Err(RecvError::Closed) => return Err(StreamEnd::Stopping),
            }
        }
    }

    fn snapshot_frame(&self, snapshot: &Snapshot) -> Frame {
        let (seq, ts, snapshot) = (self.seq, unix_ms(), snapshot.json());
        let text = format!(
            r#"{{"type":"snapshot","source":"gothalo","seq":{seq},"ts":{ts},"snapshot":{snapshot}}}"#
        );
        Frame(text.into())
    }
}
