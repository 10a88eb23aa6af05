//! What one client has been sent, so that a rewritten store does not send it the same again.
//!
//! A client drops an entry whose `seq` it holds, and starts afresh only for a new session. So when
//! a file is replaced or shrinks, the numbers that this client sees carry on upwards.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::entry::Entry;
use super::text;

/// How many entries are remembered: twice what is looked through after a rewrite.
const REMEMBERED: usize = 1_000;

#[derive(Default)]
pub(super) struct Sent {
    last_seq: u64,
    recent: VecDeque<Trace>,
    /// Whether there are entries older than those remembered.
    partial: bool,
    /// Entries from before the last rewrite, which may come by again if it is still under way.
    earlier: HashSet<u64>,
    /// After a rewrite, anything older than this is from the part that is not remembered.
    horizon: Option<i64>,
}

struct Trace {
    /// Of what the entry says, which survives being stored again under a new id.
    content: u64,
    /// Of that, its id and its time.
    exact: u64,
    time: Option<i64>,
}

impl Trace {
    fn of(entry: &Entry) -> Self {
        let mut hasher = DefaultHasher::new();
        (
            entry.role,
            entry.kind,
            &entry.text,
            &entry.tool,
            &entry.result,
        )
            .hash(&mut hasher);
        let content = hasher.finish();
        (&entry.id, &entry.ts).hash(&mut hasher);
        Self {
            content,
            exact: hasher.finish(),
            time: text::milliseconds(&entry.ts),
        }
    }
}

impl Sent {
    /// For a client that holds, or can page through, everything up to `seq`.
    pub(super) fn after(seq: u64) -> Self {
        Self {
            last_seq: seq,
            partial: seq > 0,
            ..Self::default()
        }
    }

    /// The entry as this client is to see it, unless it has seen it.
    pub(super) fn admit(&mut self, mut entry: Arc<Entry>) -> Option<Arc<Entry>> {
        let trace = Trace::of(&entry);
        let ancient = trace
            .time
            .zip(self.horizon)
            .is_some_and(|(time, horizon)| time < horizon);
        if ancient || self.earlier.remove(&trace.exact) {
            return None;
        }
        self.last_seq = entry.seq.max(self.last_seq + 1);
        if entry.seq != self.last_seq {
            Arc::make_mut(&mut entry).seq = self.last_seq;
        }
        if self.recent.len() == REMEMBERED {
            self.recent.pop_front();
            self.partial = true;
        }
        self.recent.push_back(trace);
        Some(entry)
    }

    /// Picks, from the end of a store that was rewritten, what is new to this client.
    pub(super) fn news(&mut self, entries: Vec<Arc<Entry>>) -> Vec<Arc<Entry>> {
        let mut known = HashMap::<u64, usize>::new();
        self.recent
            .iter()
            .for_each(|trace| *known.entry(trace.content).or_default() += 1);
        self.earlier = self.recent.iter().map(|trace| trace.exact).collect();
        self.horizon = self
            .recent
            .iter()
            .filter_map(|trace| trace.time)
            .min()
            .filter(|_| self.partial);
        let (mut news, mut recognised) = (Vec::new(), false);
        for entry in entries {
            let trace = Trace::of(&entry);
            match known.get_mut(&trace.content).filter(|count| **count > 0) {
                Some(count) => {
                    *count -= 1;
                    self.earlier.remove(&trace.exact);
                    if self.partial && !std::mem::replace(&mut recognised, true) {
                        news.clear();
                    }
                }
                None => news.push(entry),
            }
        }
        news
    }
}
