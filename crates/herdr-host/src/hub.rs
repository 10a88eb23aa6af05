//! The event hub: a numbered, bounded history that readers follow at their own pace.
//!
//! Publishing never waits for a reader. One that falls too far behind is told of the gap.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use herdr_proto::EventEnvelope;
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::{limits::HISTORY, state::Sighting};

#[derive(Default)]
pub(crate) struct Hub {
    history: Mutex<History>,
    everything: Arc<Topic>,
}

#[derive(Default)]
struct History {
    sequence: u64,
    records: VecDeque<Arc<Record>>,
}

/// The records about one terminal. A wait follows only its own, so a change wakes only the waits
/// that it concerns, and can never reach a wait on another pane that had the same name.
#[derive(Default)]
pub(crate) struct Topic {
    /// The sequence number of its newest record.
    newest: watch::Sender<u64>,
    /// The sequence number of the newest of its records that the history has let go.
    forgotten: AtomicU64,
}

#[cfg(test)]
impl Topic {
    pub(crate) fn followers(&self) -> usize {
        self.newest.receiver_count()
    }
}

pub(crate) struct Record {
    topic: Option<Arc<Topic>>,
    pub(crate) change: Change,
}

impl Record {
    pub(crate) fn is_about(&self, topic: &Arc<Topic>) -> bool {
        self.topic
            .as_ref()
            .is_some_and(|own| Arc::ptr_eq(own, topic))
    }

    /// The public event, if the change has one.
    pub(crate) fn event(&self) -> Option<&EventEnvelope> {
        match &self.change {
            Change::Event(event) => Some(event),
            Change::Agent(_) | Change::Gone => None,
        }
    }
}

#[allow(clippy::large_enum_variant, reason = "records are shared, never moved")]
pub(crate) enum Change {
    Event(EventEnvelope),
    /// The agent as it was just after its status changed, so that a wait can answer with a status
    /// that has already passed.
    Agent(Sighting),
    /// The pane is no more. Closing a tab or a workspace has no public event for each pane.
    Gone,
}

impl Hub {
    pub(crate) fn publish(&self, topic: Option<&Arc<Topic>>, change: Change) {
        let mut history = self.history.lock();
        history.sequence += 1;
        let sequence = history.sequence;
        history.records.push_back(Arc::new(Record {
            topic: topic.cloned(),
            change,
        }));
        if history.records.len() > HISTORY
            && let Some(oldest) = history.records.pop_front()
        {
            for topic in oldest.topic.iter().chain([&self.everything]) {
                topic
                    .forgotten
                    .store(sequence - HISTORY as u64, Ordering::Relaxed);
            }
        }
        drop(history);
        for topic in topic.into_iter().chain([&self.everything]) {
            topic.newest.send_replace(sequence);
        }
    }

    /// Notes the current sequence number, to read what comes after it: about one topic, or all.
    ///
    /// Called in the same job of the writer as a probe, it is the exact boundary of that probe:
    /// every change is either in the probe or after the cursor, and none is in both.
    pub(crate) fn follow(self: &Arc<Self>, topic: Option<&Arc<Topic>>) -> Cursor {
        let topic = topic.unwrap_or(&self.everything).clone();
        Cursor {
            hub: self.clone(),
            newest: topic.newest.subscribe(),
            topic,
            position: self.history.lock().sequence,
        }
    }
}

/// A reader's place in the history.
pub(crate) struct Cursor {
    hub: Arc<Hub>,
    topic: Arc<Topic>,
    newest: watch::Receiver<u64>,
    position: u64,
}

/// The records that a cursor has passed.
pub(crate) struct Batch {
    /// Records before these were lost.
    pub(crate) gap: bool,
    pub(crate) records: Vec<Arc<Record>>,
}

impl Cursor {
    /// Returns when there is something to take.
    pub(crate) async fn ready(&mut self) {
        let position = self.position;
        // The sender lives in `self.topic`, so the channel cannot close.
        let _ = self.newest.wait_for(|newest| *newest > position).await;
    }

    pub(crate) fn take(&mut self) -> Batch {
        let history = self.hub.history.lock();
        let unread = (history.sequence - self.position).min(history.records.len() as u64) as usize;
        let all = Arc::ptr_eq(&self.topic, &self.hub.everything);
        let records = history.records.range(history.records.len() - unread..);
        let batch = Batch {
            gap: self.topic.forgotten.load(Ordering::Relaxed) > self.position,
            records: records
                .filter(|record| all || record.is_about(&self.topic))
                .cloned()
                .collect(),
        };
        self.position = history.sequence;
        batch
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_is_told_only_to_readers_that_lost_something() {
        let hub = Arc::new(Hub::default());
        let (lost, quiet) = (Arc::default(), Arc::default());
        let mut cursors = [None, Some(&lost), Some(&quiet)].map(|topic| hub.follow(topic));
        hub.publish(Some(&lost), Change::Gone);
        for _ in 1..HISTORY {
            hub.publish(None, Change::Gone);
        }
        hub.publish(Some(&quiet), Change::Gone);

        let mut take = || {
            let batches = cursors.each_mut().map(Cursor::take);
            batches.map(|batch| (batch.gap, batch.records.len()))
        };
        assert_eq!(take(), [(true, HISTORY), (true, 0), (false, 1)]);
        assert_eq!(take(), [(false, 0); 3]);
    }
}
