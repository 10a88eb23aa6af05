//! The stream that tells clients what changed: a snapshot, then numbered deltas.

mod bus;
mod frame;
mod kinds;
mod relief;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::broadcast::{self, error::RecvError};
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at, sleep, sleep_until};

pub(crate) use bus::Bus;
use bus::Item;
pub use frame::Frame;
pub use kinds::BridgeEvent;
use relief::Relief;

use crate::{Bridge, Result, Snapshot};

/// Lets a client tell a quiet herd from a dead link.
const HEARTBEAT: Duration = Duration::from_secs(20);
/// Changes that need nobody at once, such as titles, are told at most this often.
pub(crate) const NOISE_INTERVAL: Duration = Duration::from_secs(1);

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
    relief: Relief,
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
            relief: Relief::new(),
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
            return Ok(self.snapshot_frame(snapshot));
        }
        loop {
            let due = self.relief.due();
            let item = tokio::select! {
                item = self.items.recv() => item,
                () = self.bridge.stopping() => return Err(StreamEnd::Stopping),
                _ = self.heartbeat.tick() => return Ok(Frame::heartbeat()),
                () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => {
                    self.relief.advance(Instant::now());
                    match self.bridge.0.model.snapshot() {
                        Ok(snapshot) => return Ok(self.snapshot_frame(snapshot)),
                        Err(_) => continue,
                    }
                }
            };
            return match item {
                Ok((seq, frame)) => {
                    self.seq = seq;
                    self.relief.note_delta(Instant::now());
                    Ok(frame)
                }
                Err(RecvError::Lagged(_)) => Err(StreamEnd::Lagged),
                Err(RecvError::Closed) => Err(StreamEnd::Stopping),
            };
        }
    }

    fn snapshot_frame(&mut self, snapshot: Arc<Snapshot>) -> Frame {
        self.relief.note_snapshot(snapshot.json().len());
        Frame::snapshot(self.seq, snapshot)
    }
}
