//! A rollout together with the earlier ones that it continues.
//!
//! When a session is forked, or taken back to an earlier turn, Codex starts a new file that names the
//! old one and how much of it still counts.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::{Codex, ends_in, id_parts, live_form, rollouts};
use crate::transcript::TranscriptError;
use crate::transcript::entry::Entry;
use crate::transcript::json::Json;
use crate::transcript::lines::LastLine;
use crate::transcript::log::Log;
use crate::transcript::store::{Head, Store};

/// How many earlier files are followed, which is one for each time that a person went back. It also
/// ends a chain that goes round in a circle.
const ANCESTORS: usize = 256;

/// The start of an earlier rollout.
#[derive(Clone, PartialEq)]
pub(in crate::transcript) struct Base {
    rollout: String,
    bytes: u64,
}

impl Base {
    pub(super) fn of(line: Json<'_>) -> Option<Self> {
        let base = Some(line)
            .filter(|line| line.get("type").word() == "session_meta")?
            .get("payload")
            .get("history_base");
        let bytes = base.get("end_byte_offset").integer()?.try_into().ok()?;
        Some(Self {
            rollout: base.get("thread_id").text().into_owned(),
            bytes,
        })
    }
}

pub(in crate::transcript) struct Lineage {
    path: PathBuf,
    own: Log<Codex>,
    /// What `ancestors` were traced from.
    base: Option<Base>,
    /// The nearest first. They never change, except that Codex may compress them.
    ancestors: Vec<Log<Codex>>,
    epoch: u64,
}

impl Lineage {
    pub(in crate::transcript) fn new(path: PathBuf, last_line: LastLine) -> Self {
        // A session that was taken back keeps its id, so a client may hold numbers from before.
        let epoch = u64::from(id_parts(&path).count() > 1);
        Self {
            own: Log::new(path.clone(), last_line),
            path,
            base: None,
            ancestors: Vec::new(),
            epoch,
        }
    }

    /// An ancestor that has been deleted leaves the conversation without its start.
    fn trace(&self) -> Result<Vec<Log<Codex>>, TranscriptError> {
        let store = self.path.ancestors().find(|directory| {
            directory.ends_with("sessions") || directory.ends_with("archived_sessions")
        });
        let (mut ancestors, mut next) = (Vec::new(), self.own.notes().clone());
        while let Some((base, home)) = next.zip(store.and_then(Path::parent))
            && ancestors.len() < ANCESTORS
            && let Some(file) = rollouts(home).find(|file| {
                id_parts(file)
                    .last()
                    .is_some_and(|part| ends_in(part, &base.rollout))
            })
        {
            let mut log = Log::<Codex>::new(live_form(file), LastLine::Waits).up_to(base.bytes);
            log.refresh()?;
            next = log.notes().clone();
            ancestors.push(log);
        }
        Ok(ancestors)
    }
}

impl Store for Lineage {
    fn refresh(&mut self) -> Result<(), TranscriptError> {
        let before = self.head().total;
        self.own.refresh()?;
        let moved = self
            .ancestors
            .iter()
            .flat_map(Log::paths)
            .any(|path| !path.exists());
        if moved || self.base != *self.own.notes() {
            let ancestors = self.trace()?;
            self.epoch += u64::from(before > 0 && total(&ancestors) != total(&self.ancestors));
            (self.ancestors, self.base) = (ancestors, self.own.notes().clone());
        }
        Ok(())
    }

    fn head(&self) -> Head {
        let own = self.own.head();
        Head {
            epoch: self.epoch + own.epoch,
            total: total(&self.ancestors) + own.total,
            ..own
        }
    }

    fn read(&mut self, range: Range<u64>) -> Result<Vec<Entry>, TranscriptError> {
        let (mut entries, mut before) = (Vec::new(), 0);
        for log in self.ancestors.iter_mut().rev().chain([&mut self.own]) {
            let count = log.head().total;
            let within = |seq: u64| seq.saturating_sub(before).clamp(1, count + 1);
            let wanted = within(range.start)..within(range.end);
            if !wanted.is_empty() {
                entries.extend(log.read(wanted)?.into_iter().map(|entry| Entry {
                    seq: entry.seq + before,
                    ..entry
                }));
            }
            before += count;
        }
        Ok(entries)
    }

    fn paths(&self) -> Vec<PathBuf> {
        self.own.paths()
    }
}

fn total(logs: &[Log<Codex>]) -> u64 {
    logs.iter().map(|log| log.head().total).sum()
}
