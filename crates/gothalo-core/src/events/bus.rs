//! Numbers each event, serialises it once, and fans it out.

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::{Notify, broadcast};

use super::{BridgeEvent, Frame};
use crate::clock::unix_ms;

/// Events a client may fall behind by. Past this it is dropped: a fresh snapshot costs less than
/// catching up. One snapshot can find a change in every agent, and no client reads in between.
const BACKLOG: usize = 1024;

/// A delta, and its number.
pub(super) type Item = (u64, Frame);

pub(crate) struct Bus {
    items: broadcast::Sender<Item>,
    state: Mutex<State>,
    pub(super) nudged: Notify,
}

#[derive(Default)]
struct State {
    seq: u64,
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
    pub(super) fn subscribe(&self) -> (u64, broadcast::Receiver<Item>) {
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
        // Sending fails only when nobody listens.
        let _ = self
            .items
            .send((state.seq, Frame::new(envelope.to_string())));
    }
}
