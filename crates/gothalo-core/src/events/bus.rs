//! Numbers each event, serialises it once, and fans it out.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::{Notify, broadcast};
use tokio::time::Instant;

use super::{BridgeEvent, Frame};
use crate::clock::unix_ms;

/// Events a client may fall behind by. Past this it is dropped: a fresh snapshot costs less than
/// catching up.
const BACKLOG: usize = 256;

/// The Flutter app fetches the snapshot only after 250 ms without a delta. Deltas closer than this
/// therefore count as one unbroken run.
const CLIENT_PAUSE: Duration = Duration::from_millis(300);
/// How long a run may last before clients are sent the snapshot that they cannot fetch.
const LONGEST_RUN: Duration = Duration::from_secs(1);

/// What subscribers receive.
#[derive(Clone)]
pub(crate) enum Item {
    Delta {
        seq: u64,
        frame: Frame,
    },
    /// Time to send a snapshot in mid-stream.
    Snapshot,
}

pub(crate) struct Bus {
    items: broadcast::Sender<Item>,
    state: Mutex<State>,
    pub(super) nudged: Notify,
}

#[derive(Default)]
struct State {
    seq: u64,
    /// When the present run of deltas began, and when its latest was sent.
    run: Option<(Instant, Instant)>,
    /// Whether the snapshot has changed since the latest delta.
    untold: bool,
}

impl Default for Bus {
    fn default() -> Self {
        Self {
            items: broadcast::Sender::new(BACKLOG),
            state: Mutex::default(),
            nudged: Notify::new(),
        }
    }
}

impl Bus {
    pub(crate) fn publish(&self, event: &BridgeEvent) {
        self.send("gothalo", json!(event));
    }

    /// Passes on one of Herdr's events, whose ids are already qualified.
    pub(crate) fn forward(&self, kind: &str, payload: Value) {
        self.send("herdr", json!({ "type": kind, "payload": payload }));
    }

    /// Notes that the snapshot changed. If no delta follows soon, one is made to say so.
    pub(crate) fn nudge(&self) {
        self.state.lock().untold = true;
        self.nudged.notify_one();
    }

    pub(super) fn is_untold(&self) -> bool {
        self.state.lock().untold
    }

    /// A receiver, and the number of the last event that it will not see.
    pub(crate) fn subscribe(&self) -> (u64, broadcast::Receiver<Item>) {
        let state = self.state.lock();
        (state.seq, self.items.subscribe())
    }

    /// Numbering and sending happen under one lock, so every client sees the numbers in order.
    fn send(&self, source: &str, mut envelope: Value) {
        let mut state = self.state.lock();
        state.seq += 1;
        state.untold = false;
        envelope["source"] = source.into();
        envelope["seq"] = state.seq.into();
        envelope["ts"] = unix_ms().into();
        let frame = Frame(Arc::from(envelope.to_string()));
        // Sending fails only when nobody listens.
        let _ = self.items.send(Item::Delta {
            seq: state.seq,
            frame,
        });

        let now = Instant::now();
        let mut began = match state.run {
            Some((began, latest)) if now - latest < CLIENT_PAUSE => began,
            _ => now,
        };
        if now - began >= LONGEST_RUN {
            let _ = self.items.send(Item::Snapshot);
            began = now;
        }
        state.run = Some((began, now));
    }
}
